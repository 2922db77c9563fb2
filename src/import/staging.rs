//! The records written since the last commit: sorted as they come, and watched for repeats.

use super::Loaded;
use super::fingerprints::{Fingerprints, Sighting};
use super::options::Duplicates;
use super::shape::{Distinct, Families, Shape};
use crate::disk::Scratch;
use crate::error::Result;
use crate::formats::splitter::Record;
use crate::model::{Address, CellSink, LoadPart, RowRange, TableName, Tables, Timestamp};
use crate::sort::record::{put_field, put_number, take_field};
use crate::sort::{Allowance, Sorter};

/// A smaller load is not worth a second thread and a second set of files.
const MIN_BYTES_TO_HALVE: u64 = 4 << 20;

pub struct Staging {
    shape: Box<dyn Shape>,
    families: Families,
    duplicates: Duplicates,
    sorter: Sorter,
    keys: Fingerprints<()>,
    unchecked_keys: Vec<u8>,
    key: Vec<u8>,
    value: Vec<u8>,
}

impl Staging {
    pub fn new(
        shape: Box<dyn Shape>,
        families: Families,
        duplicates: Duplicates,
        scratch: Scratch,
        memory: &Allowance,
    ) -> Self {
        Self {
            shape,
            families,
            duplicates,
            sorter: Sorter::new(scratch, memory.quarters(3)),
            keys: Fingerprints::new(memory.quarters(1)),
            unchecked_keys: Vec::new(),
            key: Vec::new(),
            value: Vec::new(),
        }
    }

    #[inline]
    pub fn add(&mut self, record: &Record<'_>) -> Result<()> {
        self.key.clear();
        self.value.clear();
        put_number(&mut self.value, record.line);
        let packed = self.shape.pack(record, &mut self.families, &mut self.key, &mut self.value);
        if !packed.map_err(|error| error.at(format_args!("line {}", record.line)))? {
            return Ok(());
        }
        self.sorter.push(&self.key, &self.value)?;
        put_field(&mut self.unchecked_keys, &self.key);
        Ok(())
    }

    /// Looks for repeats among the records added since the last call. Each look-up misses the
    /// processor's cache, and only in a tight loop do the misses overlap.
    pub fn check(&mut self) -> Result<()> {
        let mut unchecked = self.unchecked_keys.as_slice();
        while !unchecked.is_empty() {
            let key = take_field(&mut unchecked);
            let suspects = match self.keys.sight(key, ()) {
                Sighting::First => self.shape.suspect(key, &self.families).map(RowRange::prefix),
                Sighting::Again(()) if self.duplicates == Duplicates::Refuse => Some(RowRange::single(key)),
                Sighting::Again(()) | Sighting::Unknown => None,
            };
            if let Some(keys) = suspects {
                // Loading those keys into nothing settles it, and fails as the commit would.
                let (merge, shape) = (self.sorter.sorted()?.range(&keys)?, &*self.shape);
                shape.unpack(
                    Distinct { merge, duplicates: self.duplicates, shape },
                    &self.families,
                    &mut Nowhere,
                )?;
            }
        }
        self.unchecked_keys.clear();
        Ok(())
    }

    pub fn commit(&mut self, tables: &dyn Tables, table: &TableName) -> Result<Loaded> {
        self.unchecked_keys.clear();
        self.keys.clear();
        self.shape.forget();
        let (shape, families, duplicates) = (&*self.shape, &self.families, self.duplicates);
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
                    Distinct { merge: sorted.range(keys)?, duplicates, shape },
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
    fn put(&mut self, _: Address<'_>, _: Option<Timestamp>, _: &[u8]) -> Result<()> {
        Ok(())
    }
}
