//! The names of a file's fields, as a row key and columns. Every format of rows passes through here.

use super::Options;
use super::key::{Key, MODIFIERS, Template};
use super::rows::{self, Rows};
use super::shape::Families;
use super::staging::Staging;
use crate::error::{Error, Result, fail};
use crate::formats::splitter::Record;
use crate::model::text::Printable;
use crate::model::{Address, Column, Packing, Timestamp, Types, limits};
use crate::sort::record::put_field;

pub struct Header {
    pub names: Vec<Vec<u8>>,
    key: Key,
    key_packing: Option<Packing>,
    timestamp_field: Option<usize>,
    /// In the order of their columns.
    stored: Vec<Stored>,
    /// Fields that must stay empty. Spreadsheets leave them beside a table.
    unnamed_fields: Vec<usize>,
    /// Every record of the file has these columns, so their names need not be sorted with it.
    is_the_only_one: bool,
    row: Vec<u8>,
    buffer: Vec<u8>,
}

struct Stored {
    column: Column,
    field: usize,
    packing: Option<Packing>,
}

impl Header {
    pub fn new(names: Vec<Vec<u8>>, options: &Options, families: &mut Families) -> Result<Self> {
        let bind = |template: &Template| template.bind(|name| find_field(&names, "key=", name));
        let key = options.key.as_ref().map_or(Ok(Key::Field(0)), bind)?;
        let timestamp_field = options.timestamp.as_ref().map(|name| find_field(&names, "timestamp=", name));
        let timestamp_field = timestamp_field.transpose()?;
        let no_types = Types::default();
        let types = options.types.as_ref().unwrap_or(&no_types);
        let (mut key_packing, is_ours) = (types.row.clone(), is_ours(&names));

        let (mut stored, mut unnamed_fields) = (Vec::new(), Vec::new());
        for (field, name) in names.iter().enumerate() {
            if matches!(key, Key::Field(own) if own == field) {
                key_packing = key_packing.or_else(|| packing_named(types, name));
            } else if timestamp_field == Some(field) && !key.uses(field) {
                continue;
            } else if name.is_empty() {
                unnamed_fields.push(field);
            } else {
                let column = column_named(name, is_ours, options, families)?;
                let packing = types.of_column(&column).cloned().or_else(|| packing_named(types, name));
                stored.push(Stored { column, field, packing });
            }
        }
        stored.sort_by(|left, right| left.column.cmp(&right.column));
        for Stored { column, field, .. } in &stored {
            families.admit(&column.family).map_err(in_column(&names[*field]))?;
        }
        if let Some([first, second]) =
            stored.array_windows().find(|[left, right]| left.column == right.column)
        {
            fail!(
                Invalid,
                "fields {} and {} are both the column {}: rename one",
                first.field + 1,
                second.field + 1,
                first.column
            );
        }
        let (row, buffer) = Default::default();
        Ok(Self {
            names,
            key,
            key_packing,
            timestamp_field,
            stored,
            unnamed_fields,
            is_the_only_one: false,
            row,
            buffer,
        })
    }

    /// Declares that the file has no other header. To be called once it is known to hold data.
    pub fn settle(&mut self, options: &Options, staging: &mut Staging) -> Result<()> {
        if self.stored.is_empty() {
            fail!(Invalid, "the file has a key and no other column, so there is no cell to store");
        }
        let is_known = |name: &[u8]| {
            self.names.iter().any(|known| is_like(known, name))
                || self
                    .stored
                    .iter()
                    .any(|stored| stored.column.name() == name || stored.column.qualifier == name)
        };
        let mut typed = options.types.iter().flat_map(|types| &types.columns);
        if let Some((name, _)) = typed.find(|(name, _)| !is_known(name)) {
            return Err(no_such_column(&self.names, "types=", name));
        }
        if self.timestamp_field.is_none() {
            staging.reshape(Box::new(Rows::of(self.stored.iter().map(|stored| stored.column.clone()))));
            self.is_the_only_one = true;
        }
        Ok(())
    }

    pub fn has_columns(&self) -> bool {
        !self.stored.is_empty()
    }

    /// The first field that has a value but no name.
    #[inline]
    pub fn stray_field(&self, record: &Record<'_>) -> Option<usize> {
        self.unnamed_fields.iter().copied().find(|&field| !record.is_blank(field))
    }

    #[inline]
    pub fn check_all_named(&self, record: &Record<'_>) -> Result<()> {
        if let Some(field) = self.stray_field(record) {
            fail!(Invalid, "field {} has a value, but an empty name: name it", field + 1);
        }
        Ok(())
    }

    /// `record` has a field for each name.
    #[inline]
    pub fn stage(&mut self, record: &Record<'_>, staging: &mut Staging) -> Result<()> {
        self.make_row(record)?;
        let Self { names, stored, row, buffer, .. } = self;
        if let Some(field) = self.timestamp_field {
            let timestamp = version_at(&record.field(field)?).map_err(in_column(&names[field]))?;
            return stored.iter().try_for_each(|stored| {
                let text = record.field(stored.field)?;
                match stored.value(&text, buffer)? {
                    [] => Ok(()),
                    value => staging.add_cell(Address::new(row, &stored.column), Some(timestamp), value),
                }
            });
        }
        staging.add(|key, rest| {
            key.extend_from_slice(row);
            for stored in &*stored {
                let text = record.field(stored.field)?;
                let value = stored.value(&text, buffer)?;
                if self.is_the_only_one {
                    put_field(rest, value);
                } else {
                    rows::put_named(rest, &stored.column, value);
                }
            }
            Ok(())
        })
    }

    #[inline]
    fn make_row(&mut self, record: &Record<'_>) -> Result<()> {
        self.row.clear();
        self.key.write(&mut self.row, record, &self.names)?;
        if let Some(packing) = &self.key_packing {
            std::mem::swap(&mut self.row, &mut self.buffer);
            self.row.clear();
            packing.encode(&mut self.row, &self.buffer).map_err(|error| error.at("the key"))?;
        }
        limits::check_row(&self.row)
    }
}

impl Stored {
    /// Empty if the field stores no cell.
    #[inline]
    fn value<'a>(&self, text: &'a [u8], buffer: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        limits::check_value_size(text.len())?;
        let Some(packing) = self.packing.as_ref().filter(|_| !text.is_empty()) else { return Ok(text) };
        buffer.clear();
        packing.encode(buffer, text).map_err(|error| error.at(&self.column))?;
        Ok(buffer)
    }
}

pub fn version_at(text: &[u8]) -> Result<Timestamp> {
    let timestamp = Timestamp::parse_moment(text)?;
    if timestamp.0 < 0 {
        fail!(Invalid, "'{}' is before 1970, which no version can be", Printable(text));
    }
    Ok(timestamp)
}

/// Whether the names are those of a `rows.*` file.
pub fn is_ours(names: &[Vec<u8>]) -> bool {
    matches!(names, [key, columns @ ..] if key == b"row" && columns.iter().all(|name| name.contains(&b':')))
}

/// Equal but for letter case and the spaces around them.
pub fn is_like(left: &[u8], right: &[u8]) -> bool {
    let plain = |name| String::from_utf8_lossy(name).trim().to_lowercase();
    plain(left) == plain(right)
}

pub fn in_column(name: &[u8]) -> impl Fn(Error) -> Error {
    move |error| error.at(format_args!("column '{}'", Printable(name)))
}

/// An exact name wins over one in another case, and that over a column's qualifier alone.
fn find_field(names: &[Vec<u8>], option: &str, wanted: &[u8]) -> Result<usize> {
    type Test = fn(&[u8], &[u8]) -> bool;
    let tests: [Test; 3] = [<[u8]>::eq, is_like, |name, wanted| {
        name.splitn(2, |&byte| byte == b':').nth(1).is_some_and(|qualifier| is_like(qualifier, wanted))
    }];
    for test in tests {
        let mut fields = (0..names.len()).filter(|&field| test(&names[field], wanted));
        match (fields.next(), fields.next()) {
            (Some(field), None) => return Ok(field),
            (Some(first), Some(second)) => fail!(
                Invalid,
                "{option}{} fits both field {} and field {}: spell it exactly, or rename one",
                Printable(wanted),
                first + 1,
                second + 1
            ),
            (None, _) => {}
        }
    }
    Err(no_such_column(names, option, wanted))
}

fn no_such_column(names: &[Vec<u8>], option: &str, wanted: &[u8]) -> Error {
    let may_be_modifier = option == "key=" && wanted.contains(&b':');
    let hint = if may_be_modifier { format!(", and the modifiers are {MODIFIERS}") } else { String::new() };
    let known = names.join(&b", "[..]);
    Error::Invalid(format!(
        "{option}{} names none of the columns ({}){hint}",
        Printable(wanted),
        Printable(&known)
    ))
}

fn packing_named(types: &Types, name: &[u8]) -> Option<Packing> {
    types.columns.iter().find(|(typed, _)| is_like(typed, name)).map(|(_, packing)| packing.clone())
}

fn column_named(name: &[u8], is_ours: bool, options: &Options, families: &Families) -> Result<Column> {
    if let Ok((family, _)) = Column::split(name)
        && (is_ours || !is_prose(family) || families.schema().position(family).is_some())
    {
        return Column::parse(name);
    }
    limits::check_qualifier(name)?;
    let Some(family) = options.family.as_deref().or(families.default()) else {
        fail!(
            Invalid,
            "the column '{}' names no family, and the table has several: import under family={}/ or write family:qualifier",
            Printable(name),
            families.schema().families[0].name
        );
    };
    Ok(Column::new(family.as_bytes(), name))
}

/// Whether what comes before a colon is the start of a heading such as `Time (hh:mm)`, or pandas's `Unnamed: 0`.
fn is_prose(before_colon: &[u8]) -> bool {
    before_colon == b"Unnamed" || before_colon.iter().any(|byte| b" ([".contains(byte))
}
