//! One file on its way into a table.

use std::sync::Arc;

use super::cells::Cells;
use super::file_kind::FileKind;
use super::rows::Rows;
use super::shape::{Families, Shape};
use super::staging::Staging;
use super::{Loaded, Options};
use crate::disk::Scratch;
use crate::error::Result;
use crate::formats::splitter::Splitter;
use crate::model::{TableName, Tables};
use crate::sort::Allowance;

const CHECK_EVERY_BYTES: usize = 32 << 10;

/// Dropping it discards what is not committed. After an error it must not be used again.
pub struct Import {
    tables: Arc<dyn Tables>,
    table: TableName,
    splitter: Splitter,
    staging: Staging,
}

impl Import {
    /// The file's `name` picks its format.
    pub fn begin(
        tables: Arc<dyn Tables>,
        scratch: Scratch,
        table: TableName,
        name: &[u8],
        options: &Options,
        memory: &Allowance,
    ) -> Result<Self> {
        let kind = FileKind::of(name)?;
        let syntax = options.syntax(kind)?;
        let mut families = Families::new(tables.view(&table)?.schema());
        let (shape, quarters_left): (Box<dyn Shape>, _) = match kind {
            FileKind::Rows(_) => (Box::new(Rows::new(options, syntax, &mut families)?), 4),
            FileKind::Cells => (Box::new(Cells::new(memory.quarters(1))), 3),
        };
        let staging =
            Staging::new(shape, families, options.duplicates(), scratch, &memory.quarters(quarters_left));
        Ok(Self { tables, table, splitter: Splitter::new(syntax), staging })
    }

    /// Takes the next bytes of the file, cut anywhere, and reports every fault that can be known by now.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        // A load bypasses the log, so this asks only whether the store still takes writes.
        self.tables.reserve(0)?;
        bytes.chunks(CHECK_EVERY_BYTES).try_for_each(|piece| {
            let split = self.splitter.push(piece, |record| self.staging.add(record));
            // Of two faults, the repeat is on the earlier line.
            self.staging.check().and(split)
        })
    }

    /// Loads what was written since the last commit, whole or not at all, with a last line that has no
    /// line end. More lines may follow under the same header.
    pub fn commit(&mut self) -> Result<Loaded> {
        self.splitter.flush(|record| self.staging.add(record))?;
        self.staging.commit(&*self.tables, &self.table)
    }
}
