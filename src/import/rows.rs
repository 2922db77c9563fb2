//! Files of one row a record, under a header.
//!
//! The sort key is the row key. The rest is a field for each column, in the columns' order.

use super::header::{Header, IF_TITLE};
use super::shape::{Distinct, Families, Shape};
use super::{Loaded, Options};
use crate::error::{Result, fail};
use crate::formats::splitter::{Quoting, Record, Syntax};
use crate::model::text::Printable;
use crate::model::{Address, CellSink, limits};
use crate::sort::record::{put_field, take_field};

pub struct Rows {
    options: Options,
    header: Option<Header>,
    /// In a TSV file of unknown origin, a leading quote may be text or a spreadsheet's quoting.
    quotes_are_ambiguous: bool,
    /// Until a record fits the header, the fault may be the header's.
    header_is_proven: bool,
}

impl Rows {
    pub fn new(options: &Options, syntax: Syntax, families: &mut Families) -> Result<Self> {
        if let Some(family) = &options.family
            && !families.schema().families.is_empty()
        {
            families.schema().require(family.as_bytes())?;
        }
        Ok(Self {
            options: options.clone(),
            header: options.header.clone().map(|names| Header::new(names, options, families)).transpose()?,
            quotes_are_ambiguous: options.quoting.is_none() && syntax.quoting == Quoting::Backslash,
            header_is_proven: false,
        })
    }

    fn check_fit(&self, header: &Header, record: &Record<'_>) -> Result<()> {
        let (found, expected) = (record.field_count(), header.names.len());
        let advice =
            |usual| if self.header_is_proven || self.options.header.is_some() { usual } else { IF_TITLE };
        if found != expected {
            let advice =
                advice("give every record all its fields, and quote or escape a separator within one");
            fail!(Invalid, "expected {expected} fields, as in the header, but found {found}: {advice}");
        }
        for &field in &header.unnamed_fields {
            if !record.field(field)?.is_empty() {
                let advice = advice("name it");
                fail!(Invalid, "field {} has a value, but no name in the header: {advice}", field + 1);
            }
        }
        if header.columns.is_empty() {
            fail!(
                Invalid,
                "the file has a key and no other column: name its separator, as in separator=semicolon/; {IF_TITLE}"
            );
        }
        Ok(())
    }
}

impl Shape for Rows {
    fn pack(
        &mut self,
        record: &Record<'_>,
        families: &mut Families,
        key: &mut Vec<u8>,
        rest: &mut Vec<u8>,
    ) -> Result<bool> {
        let fields = || (0..record.field_count()).map(|field| record.raw_field(field));
        let only_spaces = record.field_count() == 1 && record.text.trim_ascii().is_empty();
        if only_spaces || fields().all(|field| matches!(field, b"" | b"\"\"")) {
            return Ok(false);
        }
        if self.quotes_are_ambiguous
            && let Some(field) = fields().position(|field| field.starts_with(b"\""))
        {
            fail!(
                Invalid,
                "field {} starts with a quote: import under quoting=csv/ if a spreadsheet quoted it, or quoting=none/ if it is text",
                field + 1
            );
        }
        let Some(header) = &self.header else {
            let header = Header::read(record, &self.options, families)?;
            self.quotes_are_ambiguous &= !header.is_ours();
            self.header = Some(header);
            return Ok(false);
        };
        self.check_fit(header, record)?;
        self.header_is_proven = true;

        key.extend_from_slice(&record.field(header.key_field)?);
        limits::check_row(key)?;
        let repeats_name = |(field, name): (usize, &Vec<u8>)| {
            record.trimmed_field(field).is_ok_and(|field| *field == **name)
        };
        if key.trim_ascii() == header.names[header.key_field]
            && header.names.iter().enumerate().all(repeats_name)
        {
            fail!(
                Invalid,
                "the header is repeated: leave it out of all files but the first, as `tail -n +2` does"
            );
        }
        for (_, field) in &header.columns {
            let value = record.field(*field)?;
            limits::check_value_size(value.len())?;
            put_field(rest, &value);
        }
        Ok(true)
    }

    fn unpack(&self, records: Distinct<'_>, _: &Families, sink: &mut dyn CellSink) -> Result<Loaded> {
        let columns = self.header.as_ref().map_or(&[][..], |header| &header.columns);
        let mut loaded = Loaded::default();
        records.for_each(|row, _, mut rest| {
            let cells_before = loaded.cells;
            for (column, _) in columns {
                let value = take_field(&mut rest);
                if !value.is_empty() {
                    sink.put(Address::new(row, column), None, value)?;
                    loaded.cells += 1;
                }
            }
            loaded.rows += u64::from(loaded.cells > cells_before);
            Ok(())
        })?;
        Ok(loaded)
    }

    fn row_prefix<'k>(&self, key: &'k [u8]) -> &'k [u8] {
        key
    }

    fn describe(&self, key: &[u8]) -> String {
        format!("the key '{}'", Printable(key))
    }
}
