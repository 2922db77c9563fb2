//! The records written since the last commit: sorted as they come, and watched for repeats.

use super::cells::{self, Cells};
use super::file_kind::Format;
use super::fingerprints::{Fingerprints, Sighting};
use super::options::Duplicates;
use super::rows::Rows;
use super::shape::{Distinct, Families, Shape};
use super::{Loaded, Options};
use crate::disk::Scratch;
use crate::error::Result;
use crate::model::{Address, CellSink, LoadPart, RowRange, TableName, Tables, Tags, Timestamp, limits};
use crate::sort::record::{put_field, put_number, take_field};
use crate::sort::{Allowance, Sorter};

/// A smaller load is not worth a second thread and a second set of files.
const MIN_BYTES_TO_HALVE: u64 = 4 << 20;

const MAX_UNCHECKED_BYTES: usize = 8 << 10;

pub struct Staging {
    pub families: Families,
    shape: Box<dyn Shape>,
    duplicates: Duplicates,
    /// What a message calls a record, and the number of the one being read.
    unit: &'static str,
    number: u64,
    sorter: Sorter,
    keys: Fingerprints<()>,
    unchecked_keys: Vec<u8>,
    last_checked_key: Vec<u8>,
    key: Vec<u8>,
    value: Vec<u8>,
}

impl Staging {
    pub fn new(
        format: Format,
        options: &Options,
        families: Families,
        scratch: Scratch,
        memory: &Allowance,
    ) -> Self {
        // A row with versions is sorted cell by cell, since it can be of any size.
        let (shape, memory): (Box<dyn Shape>, _) = if format.holds_rows() && options.timestamp.is_none() {
            (Box::new(Rows::default()), memory.clone())
        } else {
            (Box::new(Cells::new(memory.quarters(1))), memory.quarters(3))
        };
        Self {
            families,
            shape,
            duplicates: options.duplicates(),
            unit: format.unit(),
            number: 0,
            sorter: Sorter::new(scratch, memory.quarters(3)),
            keys: Fingerprints::new(memory.quarters(1)),
            unchecked_keys: Vec::new(),
            last_checked_key: Vec::new(),
            key: Vec::new(),
            value: Vec::new(),
        }
    }

    /// Only before the first record is added.
    pub fn reshape(&mut self, shape: Box<dyn Shape>) {
        self.shape = shape;
    }

    /// Lets `read` add what one record of the file holds, and says in an error which record that was.
    #[inline]
    pub fn record(&mut self, number: u64, read: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.number = number;
        read(self).map_err(|error| error.at(format_args!("{} {number}", self.unit)))?;
        if self.unchecked_keys.len() > MAX_UNCHECKED_BYTES { self.check() } else { Ok(()) }
    }

    /// `pack` appends a sort key and the rest, as the shape has them.
    #[inline]
    pub fn add(&mut self, pack: impl FnOnce(&mut Vec<u8>, &mut Vec<u8>) -> Result<()>) -> Result<()> {
        self.key.clear();
        self.value.clear();
        put_number(&mut self.value, self.number);
        pack(&mut self.key, &mut self.value)?;
        self.sorter.push(&self.key, &self.value)?;
        put_field(&mut self.unchecked_keys, &self.key);
        Ok(())
    }

    /// The timestamp is not negative.
    #[inline]
    pub fn add_cell(&mut self, cell: Address<'_>, timestamp: Option<Timestamp>, value: &[u8]) -> Result<()> {
        self.add_tagged_cell(cell, timestamp, value, None)
    }

    /// Only before the first record is added. Every cell must then come with `Some` tags.
    pub fn expect_tags(&mut self) {
        self.shape.expect_tags();
    }

    #[inline]
    pub fn add_tagged_cell(
        &mut self,
        cell: Address<'_>,
        timestamp: Option<Timestamp>,
        value: &[u8],
        tags: Option<Tags<'_>>,
    ) -> Result<()> {
        limits::check_row(cell.row)?;
        limits::check_qualifier(cell.qualifier)?;
        limits::check_value_size(value.len())?;
        self.families.admit(cell.family)?;
        self.add(|key, rest| {
            cells::put_key(key, cell, timestamp);
            if let Some(tags) = tags {
                put_field(rest, tags.bytes());
            }
            rest.extend_from_slice(value);
            Ok(())
        })
    }

    /// Looks for repeats among the records added since the last call. Each look-up misses the
    /// processor's cache, and only in a tight loop do the misses overlap.
    pub fn check(&mut self) -> Result<()> {
        let mut taken = std::mem::take(&mut self.unchecked_keys);
        let (mut unchecked, mut previous) = (taken.as_slice(), self.last_checked_key.as_slice());
        while !unchecked.is_empty() {
            let key = take_field(&mut unchecked);
            let suspects = match self.keys.sight(key, ()) {
                Sighting::First => self.shape.suspect(key, &self.families).map(RowRange::prefix),
                // Past the budget, a repeat can still be noticed in a file that is sorted.
                Sighting::Unknown if key != previous => None,
                _ => (self.duplicates == Duplicates::Refuse).then(|| RowRange::single(key)),
            };
            previous = key;
            if let Some(keys) = suspects {
                // Loading those keys into nothing settles it, and fails as the commit would.
                let (merge, shape) = (self.sorter.sorted()?.range(&keys)?, &*self.shape);
                shape.unpack(
                    Distinct { merge, duplicates: self.duplicates, shape, unit: self.unit },
                    &self.families,
                    &mut Nowhere,
                )?;
            }
        }
        self.last_checked_key = previous.to_vec();
        taken.clear();
        self.unchecked_keys = taken;
        Ok(())
    }

    pub fn commit(&mut self, tables: &dyn Tables, table: &TableName) -> Result<Loaded> {
        self.unchecked_keys.clear();
        self.keys.clear();
        self.shape.forget();
        let (shape, families, duplicates, unit) = (&*self.shape, &self.families, self.duplicates, self.unit);
        let sorted = self.sorter.sorted()?;
        let ranges = match sorted.middle_key().map(|key| shape.row_prefix(key)) {
            None => return Ok(Loaded::default()),
            Some(_) if sorted.size_bytes() < MIN_BYTES_TO_HALVE => vec![RowRange::default()],
            Some(middle) => vec![
                RowRange { start: Vec::new(), stop: middle.to_vec() },
                RowRange { start: middle.to_vec(), stop: Vec::new() },
            ],
        };
        let mut counts = vec![Loaded::default(); ranges.len()];
        let parts = ranges.iter().zip(&mut counts).map(|(keys, count)| -> LoadPart<'_> {
            Box::new(move |sink| {
                *count = shape.unpack(
                    Distinct { merge: sorted.range(keys)?, duplicates, shape, unit },
                    families,
                    sink,
                )?;
                Ok(())
            })
        });
        tables.load(table, &families.added(), parts.collect())?;
        self.sorter.clear();
        self.families.close();
        Ok(Loaded {
            rows: counts.iter().map(|count| count.rows).sum(),
            cells: counts.iter().map(|count| count.cells).sum(),
        })
    }
}

struct Nowhere;

impl CellSink for Nowhere {
    fn put_tagged(
        &mut self,
        _: Address<'_>,
        _: Option<Timestamp>,
        _: &[u8],
        _: Option<Tags<'_>>,
    ) -> Result<()> {
        Ok(())
    }
}
