//! Single cells in the sort.
//!
//! The sort key orders cells as a store does: row, family and qualifier, each ended by `00 00` with
//! `00 01` for a zero within it, then the timestamp inverted. The rest is the value, after a field of tags
//! if the file has any.

use super::Loaded;
use super::fingerprints::{Fingerprints, Sighting};
use super::shape::{Distinct, Families, Shape};
use crate::error::{Result, fail};
use crate::sort::record::take_field;

use crate::model::text::Printable;
use crate::model::{Address, CellSink, Tags, Timestamp};
use crate::sort::Allowance;

const END: [u8; 2] = [0, 0];
const TIMESTAMP_BYTES: usize = 8;

pub struct Cells {
    /// How many each column has.
    versions: Fingerprints<u32>,
    names: Names,
    has_tags: bool,
}

impl Cells {
    pub fn new(memory: Allowance) -> Self {
        Self { versions: Fingerprints::new(memory), names: Names::default(), has_tags: false }
    }
}

#[inline]
pub fn put_key(key: &mut Vec<u8>, cell: Address<'_>, timestamp: Option<Timestamp>) {
    for name in [cell.row, cell.family, cell.qualifier] {
        for piece in name.split_inclusive(|&byte| byte == 0) {
            key.extend_from_slice(piece);
            key.extend(piece.ends_with(&[0]).then_some(1));
        }
        key.extend_from_slice(&END);
    }
    key.extend_from_slice(&(!timestamp.unwrap_or(Timestamp::LATEST).0).to_be_bytes());
}

impl Shape for Cells {
    fn suspect<'k>(&mut self, key: &'k [u8], families: &Families) -> Option<&'k [u8]> {
        let (column, timestamp) = split_key(key);
        // A cell with no timestamp must be alone, so it counts as too many for any family.
        let weight = if timestamp.is_some() { 1 } else { u32::MAX };
        let Sighting::Again(versions) = self.versions.sight(column, weight) else { return None };
        *versions = versions.saturating_add(weight);
        self.names.read(key);
        (*versions > families.versions(self.names.address().family).ok()?).then_some(column)
    }

    fn expect_tags(&mut self) {
        self.has_tags = true;
    }

    fn forget(&mut self) {
        self.versions.clear();
    }

    fn unpack(&self, records: Distinct<'_>, families: &Families, sink: &mut dyn CellSink) -> Result<Loaded> {
        let (mut loaded, mut names, mut column) = (Loaded::default(), Names::default(), Vec::new());
        let (mut versions, mut last_line, mut has_untimed) = (0, 0, false);
        let unit = records.unit;
        records.for_each(|key, line, mut value| {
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
                fail!(Invalid, "{unit} {last_line}: {names} comes both with and without a timestamp: give each line one");
            }
            if versions > 1 && versions > families.versions(cell.family)? {
                fail!(
                    Invalid,
                    "{unit} {last_line}: {names} has more versions than the {} that its family keeps: echo '{} VERSIONS=all' >> schema",
                    families.versions(cell.family)?,
                    Printable(cell.family)
                );
            }
            loaded.cells += 1;
            let tags = self.has_tags.then(|| Tags::trusted(take_field(&mut value)));
            sink.put_tagged(cell, timestamp, value, tags)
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
