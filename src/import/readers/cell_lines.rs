//! One cell a line: `cells.tsv` and `cells.jsonl`.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::json::for_each_field;
use super::text::Lines;
use crate::error::{Error, Result, fail};
use crate::formats::lines::parse_put;
use crate::formats::splitter::Record;
use crate::import::Options;
use crate::import::header::version_at;
use crate::import::staging::Staging;
use crate::model::text::Printable;
use crate::model::{Address, Column, Packing, Timestamp, Types};

/// Stages cells, with their keys and values encoded as `types=` says.
struct Typed {
    types: Types,
    row: Vec<u8>,
    value: Vec<u8>,
}

impl Typed {
    fn new(options: &Options) -> Self {
        Self { types: options.types.clone().unwrap_or_default(), row: Vec::new(), value: Vec::new() }
    }

    #[inline]
    fn stage(
        &mut self,
        cell: Address<'_>,
        timestamp: Option<Timestamp>,
        value: &[u8],
        staging: &mut Staging,
    ) -> Result<()> {
        let row =
            encoded(self.types.row.as_ref(), cell.row, &mut self.row).map_err(|error| error.at("the key"))?;
        let value = encoded(self.types.of(cell.family, cell.qualifier), value, &mut self.value);
        staging.add_cell(Address { row, ..cell }, timestamp, value.map_err(|error| error.at(cell.column()))?)
    }
}

#[inline]
fn encoded<'a>(packing: Option<&Packing>, text: &'a [u8], buffer: &'a mut Vec<u8>) -> Result<&'a [u8]> {
    // A query shows an empty value as empty, whatever its type.
    let Some(packing) = packing.filter(|_| !text.is_empty()) else { return Ok(text) };
    buffer.clear();
    packing.encode(buffer, text)?;
    Ok(buffer)
}

fn from_raw_scan() -> Error {
    Error::Invalid("the cell has a kind, as in a raw scan, which also holds delete markers and deleted cells: export again without raw/".to_owned())
}

pub struct TsvCells(Typed);

impl TsvCells {
    pub fn new(options: &Options) -> Self {
        Self(Typed::new(options))
    }
}

impl Lines for TsvCells {
    #[inline]
    fn read(&mut self, line: &Record<'_>, staging: &mut Staging) -> Result<()> {
        let put = match parse_put(line.text) {
            Ok(put) => put,
            Err(_) if line.text.trim_ascii().is_empty() => return Ok(()),
            Err(error) => {
                let fifth = line.text.split(|&byte| byte == b'\t').nth(4);
                let is_raw = fifth.is_some_and(|kind| kind == b"Put" || kind.starts_with(b"Delete"));
                return Err(if is_raw { from_raw_scan() } else { error });
            }
        };
        let cell = Address { row: &put.row, family: &put.family, qualifier: &put.qualifier };
        self.0.stage(cell, put.timestamp, &put.value, staging)
    }
}

const JSON_FIELDS: [&str; 4] = ["row", "column", "value", "timestamp"];

pub struct JsonCells {
    typed: Typed,
    /// In the order of [`JSON_FIELDS`].
    fields: [Vec<u8>; 4],
}

impl JsonCells {
    pub fn new(options: &Options) -> Self {
        Self { typed: Typed::new(options), fields: Default::default() }
    }
}

impl Lines for JsonCells {
    fn read(&mut self, line: &Record<'_>, staging: &mut Staging) -> Result<()> {
        let (mut given, mut is_blank) = ([false; 4], true);
        for_each_field(line.text, |name, text| {
            is_blank = false;
            let in_base64 = name.strip_suffix(b"_base64");
            let plain_name = in_base64.unwrap_or(name).trim_ascii();
            let Some(position) =
                JSON_FIELDS.iter().position(|known| known.as_bytes().eq_ignore_ascii_case(plain_name))
            else {
                if name == b"kind" {
                    return Err(from_raw_scan());
                }
                fail!(
                    Invalid,
                    "a cell has the fields row, column, timestamp and value, but no '{}': if these are rows, rename the file",
                    Printable(name)
                );
            };
            let (Some(text), field) = (text, &mut self.fields[position]) else { return Ok(()) };
            if std::mem::replace(&mut given[position], true) {
                fail!(Invalid, "the cell's {} is given twice", JSON_FIELDS[position]);
            }
            field.clear();
            if in_base64.is_none() {
                field.extend_from_slice(text);
            } else if let Err(cause) = BASE64_STANDARD.decode_vec(text, field) {
                fail!(Invalid, "{} is not base64: {cause}", Printable(name));
            }
            Ok(())
        })?;
        if is_blank {
            return Ok(());
        }
        let ([required @ .., has_timestamp], [row, column, value, timestamp]) = (given, &self.fields);
        if let Some(missing) = required.iter().position(|is_given| !is_given) {
            fail!(Invalid, "the cell has no {}", JSON_FIELDS[missing]);
        }
        let (family, qualifier) = Column::split(column)?;
        let timestamp = has_timestamp.then(|| version_at(timestamp)).transpose()?;
        self.typed.stage(Address { row, family, qualifier }, timestamp, value, staging)
    }
}
