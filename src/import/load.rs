//! One file on its way into a table.

use std::sync::Arc;

use super::readers::{self, Reader};
use super::shape::Families;
use super::staging::Staging;
use super::{EarlyWrites, Loaded, Options};
use crate::disk::Scratch;
use crate::error::Result;
use crate::model::{TableName, Tables};
use crate::sort::Allowance;

/// Dropping it discards what is not committed. After an error it must not be used again.
pub struct Import {
    tables: Arc<dyn Tables>,
    table: TableName,
    reader: Box<dyn Reader>,
    size: u64,
    early: EarlyWrites,
    staging: Staging,
}

impl Import {
    /// The file's `name` picks its format, unless the options do.
    pub fn begin(
        tables: Arc<dyn Tables>,
        scratch: Scratch,
        table: TableName,
        name: &[u8],
        options: &Options,
        memory: &Allowance,
    ) -> Result<Self> {
        let kind = options.kind_of(name)?;
        let mut families = Families::new(tables.view(&table)?.schema());
        if let Some(family) = options.family.as_ref().filter(|_| !families.schema().families.is_empty()) {
            families.schema().require(family.as_bytes())?;
        }
        let reader = readers::open(kind, options, &mut families, &scratch)?;
        let staging = Staging::new(kind.format, options, families, scratch.clone(), memory);
        Ok(Self { tables, table, reader, size: 0, early: EarlyWrites::new(scratch), staging })
    }

    /// Takes the next bytes of the file, cut anywhere, and reports every fault that can be known by now.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.write_at(self.size, bytes)
    }

    /// Any writer may run ahead for a while, but only a format that is read as a whole lets its writer go back.
    pub fn write_at(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        // A load bypasses the log, so this asks only whether the store still takes writes.
        self.tables.reserve(0)?;
        let read = self.early.write(self.size, offset, bytes, |offset, bytes| {
            self.size = self.size.max(offset + bytes.len() as u64);
            self.reader.write(offset, bytes, &mut self.staging)
        });
        // Of two faults, the repeat is on the earlier line.
        self.staging.check().and(read)
    }

    /// Of the file so far.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Loads what was written since the last commit, whole or not at all, with a last line that has no
    /// line end. More lines may follow under the same header.
    pub fn commit(&mut self) -> Result<Loaded> {
        self.early.check_no_gap()?;
        if self.size > 0 {
            self.reader.finish(&mut self.staging)?;
        }
        self.staging.commit(&*self.tables, &self.table)
    }
}
