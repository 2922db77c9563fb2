//! Records under a header line, as in CSV, TSV and spreadsheets. People edit these, so little is taken on trust.

use super::text::Lines;
use crate::error::{Error, Result, fail};
use crate::formats::splitter::{Fields, Quoting, Record};
use crate::import::Options;
use crate::import::file_kind::Format;
use crate::import::header::{Header, is_ours};
use crate::import::key::Template;
use crate::import::options::SEPARATORS;
use crate::import::shape::Families;
use crate::import::staging::Staging;
use crate::model::Timestamp;
use crate::model::text::Printable;

const IF_TITLE: &str =
    "if lines such as a title stand above the header, import under skip=1/ (or their number)";
/// A fault this early may come from notes above the header that happen to look like a table.
const MAX_TITLE_LINES: u64 = 10;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub struct Tabular {
    options: Options,
    is_text: bool,
    header: Option<Header>,
    /// In a TSV file of unknown origin, a leading quote may be text or a spreadsheet's quoting.
    quotes_are_ambiguous: bool,
    /// Until a record fits the header, the fault may be the header's.
    header_is_proven: bool,
    /// Those whose names have spaces around them, unless `spaces=` says what that means for their values.
    padded_fields: Vec<usize>,
    trimmed: Fields,
}

impl Tabular {
    pub fn new(format: Format, options: &Options, families: &mut Families) -> Result<Self> {
        Ok(Self {
            options: options.clone(),
            is_text: format.is_text(),
            header: options.header.clone().map(|names| Header::new(names, options, families)).transpose()?,
            quotes_are_ambiguous: options.quoting.is_none()
                && options.syntax(format).quoting == Quoting::Backslash,
            header_is_proven: false,
            padded_fields: Vec::new(),
            trimmed: Fields::default(),
        })
    }

    /// How many fields a record must have, or 0 before the header.
    pub fn width(&self) -> usize {
        self.header.as_ref().map_or(0, |header| header.names.len())
    }

    /// Reads a file's first record, unless it seems to be something else.
    fn read_header(&self, record: &Record<'_>, families: &mut Families) -> Result<Header> {
        let fields = 0..record.field_count();
        let mut names: Vec<_> = fields.clone().map(|field| record.raw_field(field).to_vec()).collect();
        // A spreadsheet has no quotes with which our own files could protect the spaces in a name.
        if self.is_text || !is_ours(&names) {
            names =
                fields.map(|field| Ok(record.trimmed_field(field)?.into_owned())).collect::<Result<_>>()?;
        }
        if self.is_text {
            self.check_text_header(record, &names)?;
        }
        let first = &names[0];
        if first.iter().any(u8::is_ascii_digit)
            && (str::from_utf8(first).is_ok_and(|name| name.parse::<f64>().is_ok())
                || Timestamp::parse_moment(first).is_ok())
        {
            fail!(
                Invalid,
                "'{}' is a number or a date, not a column's name: if the file has no header, name its columns as in header=id,name/; {IF_TITLE}",
                Printable(first)
            );
        }
        Header::new(names, &self.options, families).map_err(|error| match error {
            Error::Invalid(cause) => Error::Invalid(format!("{cause}; {IF_TITLE}")),
            other => other,
        })
    }

    fn check_text_header(&self, record: &Record<'_>, names: &[Vec<u8>]) -> Result<()> {
        if record.text.contains(&0) {
            fail!(Invalid, "the header holds a NUL: if the file is UTF-16, import under encoding=utf-16le/");
        }
        if let [_, column, timestamp, _] | [_, column, timestamp, _, _] = names
            && column.contains(&b':')
            && Timestamp::parse(timestamp).is_some()
        {
            fail!(
                Invalid,
                "this is a cell, not a header: name the file cells.tsv or *.cells.tsv, or name its columns with header="
            );
        }
        if let Some((separator, _)) = self.other_separator(record) {
            fail!(
                Invalid,
                "the first column is named '{}': import under separator={separator}/ if that separates the fields; {IF_TITLE}",
                Printable(&names[0])
            );
        }
        Ok(())
    }

    /// One that the first field holds, unless the user has named the separator.
    fn other_separator(&self, record: &Record<'_>) -> Option<(&'static str, u8)> {
        let first = record.raw_field(0);
        let is_in_doubt = self.options.separator.is_none() && !first.starts_with(b"\"");
        SEPARATORS.into_iter().find(|(_, byte)| is_in_doubt && first.contains(byte))
    }

    /// Under `header=`, only the first record can show the separator. Between semicolons, decimal commas may
    /// happen to give it as many fields as there are names.
    #[cold]
    fn check_first_record(&self, record: &Record<'_>) -> Result<()> {
        if let Some((separator, byte)) = self.other_separator(record)
            && (byte == b';' || record.field_count() != self.width())
        {
            fail!(
                Invalid,
                "the first field is '{}': import under separator={separator}/ if that separates the fields, or else name the one that does",
                Printable(record.raw_field(0))
            );
        }
        Ok(())
    }

    #[inline]
    fn check_fit(&self, header: &Header, record: &Record<'_>) -> Result<()> {
        let (found, expected) = (record.field_count(), header.names.len());
        let advice = |usual: &str| match self.options.header {
            None if !self.header_is_proven => IF_TITLE.to_owned(),
            None if record.line <= MAX_TITLE_LINES => format!("{usual}; {IF_TITLE}"),
            _ => usual.to_owned(),
        };
        if found != expected && self.is_text {
            let advice =
                advice("give every record all its fields, and quote or escape a separator within one");
            fail!(Invalid, "expected {expected} fields, as in the header, but found {found}: {advice}");
        }
        if let Some(field) = header.stray_field(record).or((found > expected).then_some(found - 1)) {
            let advice = if field == 0 {
                "name it, or in pandas write with index=False".to_owned()
            } else {
                advice("name it")
            };
            fail!(Invalid, "field {} has a value, but no name in the header: {advice}", field + 1);
        }
        let repeats_name = |field: usize| {
            record.trimmed_field(field).is_ok_and(|text| {
                text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&text).eq_ignore_ascii_case(&header.names[field])
            })
        };
        // The last field mostly settles it, and by its length alone.
        if record.raw_field(found - 1).len() >= header.names[found - 1].len()
            && (0..found).rev().all(repeats_name)
        {
            if self.options.header.is_some() && !self.header_is_proven {
                fail!(
                    Invalid,
                    "the file has a header of its own: import under skip={}/ to replace it",
                    record.line
                );
            }
            fail!(
                Invalid,
                "the header is repeated: leave it out of all files but the first, as `tail -n +2` does"
            );
        }
        Ok(())
    }

    /// The first record fits the header, which can now be trusted.
    #[cold]
    fn prove_header(&mut self, record: &Record<'_>, staging: &mut Staging) -> Result<()> {
        let header = self.header.as_mut().expect("a header was read");
        // An unnamed first column is the index of a data frame if it has values, and else a margin.
        if self.options.key.is_none()
            && header.names[0].is_empty()
            && record.is_blank(0)
            && let Some(first) = header.names.iter().find(|name| !name.is_empty())
        {
            self.options.key = Some(Template::Column(first.clone()));
            *header = Header::new(header.names.clone(), &self.options, &mut staging.families)?;
        }
        // Row numbers start afresh in each file, so as keys they would have it overwrite the last.
        if self.options.key.is_none()
            && header.names[0].is_empty()
            && record.trimmed_field(0)?.iter().all(u8::is_ascii_digit)
        {
            fail!(
                Invalid,
                "the first column has numbers and no name: if they are row numbers, write the file without them, as with pandas's index=False; if they are the keys, name the column, or give header= and skip=1"
            );
        }
        if !header.has_columns() {
            let if_text = if self.is_text { "name its separator, as in separator=semicolon/; " } else { "" };
            fail!(Invalid, "the file has a key and no other column: {if_text}{IF_TITLE}");
        }
        if let Some(field) = self.padded_fields.iter().find(|&&field| is_padded(record, field)) {
            fail!(
                Invalid,
                "field {} has spaces around both its name and its value: import under spaces=trim/ if they are padding, or spaces=keep/",
                field + 1
            );
        }
        self.header_is_proven = true;
        header.settle(&self.options, staging)
    }
}

impl Lines for Tabular {
    #[inline]
    fn read(&mut self, record: &Record<'_>, staging: &mut Staging) -> Result<()> {
        let fields = || 0..record.field_count();
        let only_spaces = record.field_count() == 1 && record.text.trim_ascii().is_empty();
        if only_spaces || fields().all(|field| record.is_blank(field)) {
            return Ok(());
        }
        if self.quotes_are_ambiguous
            && let Some(field) = fields().find(|&field| record.raw_field(field).starts_with(b"\""))
        {
            fail!(
                Invalid,
                "field {} starts with a quote: import under quoting=csv/ if a spreadsheet quoted it, or quoting=none/ if it is text",
                field + 1
            );
        }
        let Some(header) = &self.header else {
            let header = self.read_header(record, &mut staging.families)?;
            self.quotes_are_ambiguous &= !is_ours(&header.names);
            if self.options.trims_spaces.is_none() && !is_ours(&header.names) {
                self.padded_fields = fields().filter(|&field| is_padded(record, field)).collect();
            }
            self.header = Some(header);
            return Ok(());
        };
        if !self.header_is_proven && self.is_text && self.options.header.is_some() {
            self.check_first_record(record)?;
        }
        self.check_fit(header, record)?;
        if !self.header_is_proven {
            self.prove_header(record, staging)?;
        }
        let header = self.header.as_mut().expect("a header was read");
        if self.options.trims_spaces != Some(true) {
            return header.stage(record, staging);
        }
        self.trimmed.clear();
        for field in fields() {
            self.trimmed.text.extend_from_slice(&record.trimmed_field(field)?);
            self.trimmed.end_field();
        }
        header.stage(&self.trimmed.as_record(record.line), staging)
    }
}

fn is_padded(record: &Record<'_>, field: usize) -> bool {
    matches!(record.raw_field(field), [b' ', ..] | [.., b' '])
}
