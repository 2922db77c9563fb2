//! The names of a file's fields, as a row key and columns.

use super::Options;
use super::options::SEPARATORS;
use super::shape::Families;
use crate::error::{Result, fail};
use crate::formats::splitter::Record;
use crate::model::text::Printable;
use crate::model::{Column, Timestamp, limits};

const DEFAULT_FAMILY: &str = "info";
pub const IF_TITLE: &str =
    "if lines such as a title stand above the header, import under skip=1/ (or their number)";

pub struct Header {
    pub names: Vec<Vec<u8>>,
    pub key_field: usize,
    /// In order, each with its field.
    pub columns: Vec<(Column, usize)>,
    /// Fields that must stay empty. Spreadsheets leave them to the right of a table.
    pub unnamed_fields: Vec<usize>,
}

impl Header {
    /// Reads a file's first record, unless it seems to be something else.
    pub fn read(record: &Record<'_>, options: &Options, families: &mut Families) -> Result<Self> {
        if record.text.contains(&0) {
            fail!(Invalid, "the header holds a NUL: if the file is UTF-16, import under encoding=utf-16le/");
        }
        let names = (0..record.field_count()).map(|field| Ok(record.trimmed_field(field)?.into_owned()));
        let names = names.collect::<Result<Vec<_>>>()?;
        if let [_, column, timestamp, _] = &names[..]
            && column.contains(&b':')
            && Timestamp::parse(timestamp).is_some()
        {
            fail!(
                Invalid,
                "this is a cell, not a header: name the file cells.tsv or *.cells.tsv, or name its columns with header="
            );
        }
        if names[0].iter().any(u8::is_ascii_digit)
            && str::from_utf8(&names[0]).is_ok_and(|name| name.parse::<f64>().is_ok())
        {
            fail!(
                Invalid,
                "'{}' is a number, not a column's name: if the file has no header, name its columns as in header=id,name/; {IF_TITLE}",
                Printable(&names[0])
            );
        }
        if options.separator.is_none()
            && let Some((separator, _)) = SEPARATORS.iter().find(|(_, byte)| names[0].contains(byte))
            && !record.raw_field(0).starts_with(b"\"")
        {
            fail!(
                Invalid,
                "the first column is named '{}': import under separator={separator}/ if that separates the fields; {IF_TITLE}",
                Printable(&names[0])
            );
        }
        Self::new(names, options, families)
    }

    pub fn new(names: Vec<Vec<u8>>, options: &Options, families: &mut Families) -> Result<Self> {
        let key_field = options.key.as_ref().map_or(Ok(0), |key| find_key(&names, key))?;
        let (mut columns, mut unnamed_fields) = (Vec::new(), Vec::new());
        for (field, name) in names.iter().enumerate().filter(|&(field, _)| field != key_field) {
            if name.is_empty() {
                unnamed_fields.push(field);
            } else {
                columns.push((column_named(name, options, families)?, field));
            }
        }
        columns.sort_unstable();
        for (column, field) in &columns {
            families
                .admit(&column.family)
                .map_err(|error| error.at(format_args!("column '{}'", Printable(&names[*field]))))?;
        }
        if let Some([(column, first), (_, second)]) =
            columns.array_windows().find(|[left, right]| left.0 == right.0)
        {
            fail!(
                Invalid,
                "fields {} and {} are both the column {column}: rename one",
                first + 1,
                second + 1
            );
        }
        Ok(Self { names, key_field, columns, unnamed_fields })
    }

    /// Whether it has the form that `rows.*` files have.
    pub fn is_ours(&self) -> bool {
        self.names[0] == b"row" && self.names[1..].iter().all(|name| name.contains(&b':'))
    }
}

fn find_key(names: &[Vec<u8>], key: &[u8]) -> Result<usize> {
    let mut fields = (0..names.len()).filter(|&field| names[field] == key);
    match (fields.next(), fields.next()) {
        (Some(field), None) => Ok(field),
        (Some(_), Some(_)) => fail!(Invalid, "key={} names two columns: rename one", Printable(key)),
        (None, _) => fail!(
            Invalid,
            "key={} names none of the columns ({}); {IF_TITLE}",
            Printable(key),
            Printable(&names.join(&b", "[..]))
        ),
    }
}

fn column_named(name: &[u8], options: &Options, families: &Families) -> Result<Column> {
    if name.contains(&b':') {
        return Column::parse(name);
    }
    limits::check_qualifier(name)?;
    let family = match (&options.family, &families.schema().families[..]) {
        (Some(family), _) => family,
        (None, []) => DEFAULT_FAMILY,
        (None, [only]) => &only.name,
        (None, [first, ..]) => fail!(
            Invalid,
            "the column '{}' names no family, and the table has several: import under family={}/ or write family:qualifier",
            Printable(name),
            first.name
        ),
    };
    Ok(Column::new(family.as_bytes(), name))
}
