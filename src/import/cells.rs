//! Files of one cell a line.
//!
//! The sort key orders cells as a store does: row, family and qualifier, each ended by `00 00` with
//! `00 01` for a zero within it, then the timestamp inverted. The rest is the value.

use super::Loaded;
use super::fingerprints::{Fingerprints, Sighting};
use super::shape::{Distinct, Families, Shape};
use crate::error::{Result, fail};
use crate::formats::lines::parse_put;
use crate::formats::splitter::Record;
use crate::model::text::Printable;
use crate::model::{Address, CellSink, Timestamp};

const END: [u8; 2] = [0, 0];
const TIMESTAMP_BYTES: usize = 8;

pub struct Cells {
    /// How many more versions each column has room for.
    room: Fingerprints<u32>,
    /// What the cell just packed allows its column: one with no timestamp must be alone.
    most_versions: u32,
}

impl Cells {
    pub fn new(memory_bytes: usize) -> Self {
        Self { room: Fingerprints::new(memory_bytes), most_versions: 0 }
    }
}

impl Shape for Cells {
    fn pack(
        &mut self,
        record: &Record<'_>,
        families: &mut Families,
        key: &mut Vec<u8>,
        rest: &mut Vec<u8>,
    ) -> Result<bool> {
        let put = parse_put(record.text)?;
        let versions = families.admit(&put.family)?;
        self.most_versions = if put.timestamp.is_some() { versions } else { 1 };
        for name in [&put.row, &put.family, &put.qualifier] {
            for piece in name.split_inclusive(|&byte| byte == 0) {
                key.extend_from_slice(piece);
                key.extend(piece.ends_with(&[0]).then_some(1));
            }
            key.extend_from_slice(&END);
        }
        key.extend_from_slice(&(!put.timestamp.unwrap_or(Timestamp::LATEST).0).to_be_bytes());
        rest.extend_from_slice(&put.value);
        Ok(true)
    }

    fn suspect<'k>(&mut self, key: &'k [u8]) -> Option<&'k [u8]> {
        let (column, _) = split_key(key);
        let Sighting::Again(room) = self.room.sight(column, self.most_versions.saturating_sub(1)) else {
            return None;
        };
        let full = *room == 0 || self.most_versions == 1;
        *room = room.saturating_sub(1);
        full.then_some(column)
    }

    fn forget(&mut self) {
        self.room.clear();
    }

    fn unpack(&self, records: Distinct<'_>, families: &Families, sink: &mut dyn CellSink) -> Result<Loaded> {
        let (mut loaded, mut names, mut column) = (Loaded::default(), Names::default(), Vec::new());
        let (mut versions, mut last_line, mut has_untimed) = (0, 0, false);
        records.for_each(|key, line, value| {
            let (this_column, timestamp) = split_key(key);
            if this_column != column {
                loaded.rows += u64::from(!column.starts_with(self.row_prefix(key)));
                this_column.clone_into(&mut column);
                names.read(key);
                (versions, last_line, has_untimed) = (0, 0, timestamp.is_none());
            }
            (versions, last_line) = (versions + 1, line.max(last_line));
            let cell = names.address();
            if versions > 1 && has_untimed {
                fail!(Invalid, "line {last_line}: {names} comes both with and without a timestamp: give each line one");
            }
            if versions > 1 && versions > families.versions(cell.family)? {
                fail!(
                    Invalid,
                    "line {last_line}: {names} has more versions than the {} that its family keeps: echo '{} VERSIONS=all' >> schema",
                    families.versions(cell.family)?,
                    Printable(cell.family)
                );
            }
            loaded.cells += 1;
            sink.put(cell, timestamp, value)
        })?;
        Ok(loaded)
    }

    fn row_prefix<'k>(&self, key: &'k [u8]) -> &'k [u8] {
        let end = key.array_windows().position(|&pair| pair == END);
        &key[..end.expect("a packed key") + END.len()]
    }

    fn describe(&self, key: &[u8]) -> String {
        let mut names = Names::default();
        names.read(key);
        match split_key(key) {
            (_, Some(timestamp)) => format!("version {timestamp} of {names}"),
            (_, None) => names.to_string(),
        }
    }
}

/// The part that names the cell, and the timestamp.
fn split_key(key: &[u8]) -> (&[u8], Option<Timestamp>) {
    let (column, &inverted) = key.split_last_chunk::<TIMESTAMP_BYTES>().expect("a packed key");
    (
        column,
        Some(Timestamp(!i64::from_be_bytes(inverted))).filter(|&timestamp| timestamp != Timestamp::LATEST),
    )
}

/// Row, family and qualifier.
#[derive(Default)]
struct Names([Vec<u8>; 3]);

impl Names {
    fn read(&mut self, mut key: &[u8]) {
        for name in &mut self.0 {
            name.clear();
            loop {
                let zero = memchr::memchr(0, key).expect("a packed key");
                let ended = key[zero..].starts_with(&END);
                name.extend_from_slice(&key[..zero + usize::from(!ended)]);
                key = &key[zero + END.len()..];
                if ended {
                    break;
                }
            }
        }
    }

    fn address(&self) -> Address<'_> {
        let [row, family, qualifier] = &self.0;
        Address { row, family, qualifier }
    }
}

impl std::fmt::Display for Names {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let cell = self.address();
        write!(f, "{} in row '{}'", cell.column(), Printable(cell.row))
    }
}
