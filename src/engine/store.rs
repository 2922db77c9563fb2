//! One family of one region, and the sources that a read of it needs.

use std::sync::Arc;

use super::files::StoreFile;
use super::memstore::{MemCursor, MemStore};
use super::mob::MobValues;
use crate::error::Result;
use crate::hfile::{self, Caching, Stretch};
use crate::layout::FileKind;

use crate::model::{Address, Cell, FamilySchema, Key, KeyBuf, RowOrder, Scan, SeqId, Timestamp};
use crate::read::Source;

#[derive(Clone)]
pub(super) struct Store {
    pub family: String,
    /// Takes the writes.
    pub active: Arc<MemStore>,
    /// Being flushed, or left by a flush that failed. Oldest first.
    pub frozen: Vec<Arc<MemStore>>,
    /// In sequence order, oldest first.
    pub files: Vec<Arc<StoreFile>>,
}

impl Store {
    /// Those that hold anything, newest first.
    pub fn memstores(&self) -> impl Iterator<Item = &Arc<MemStore>> {
        std::iter::once(&self.active).chain(self.frozen.iter().rev()).filter(|memstore| memstore.bytes() > 0)
    }

    pub fn memstore_bytes(&self) -> usize {
        self.memstores().map(|memstore| memstore.bytes()).sum()
    }

    pub fn data_bytes(&self) -> u64 {
        self.files.iter().map(|file| file.data_bytes()).sum()
    }

    pub fn has_references(&self) -> bool {
        self.files.iter().any(|file| file.kind == FileKind::Reference)
    }

    /// Adds the sources that can bear on `scan`, newest first. Returns whether any may hold a marker.
    pub fn add_sources(
        &self,
        sources: &mut Vec<StoreSource>,
        family: &FamilySchema,
        scan: &Scan,
        now: Timestamp,
        read_point: SeqId,
    ) -> Result<bool> {
        let mut has_markers = self.memstores().any(|memstore| memstore.summary().has_markers);
        sources.extend(
            self.memstores()
                .map(|memstore| StoreSource::Memory(memstore.cursor(read_point, &scan.rows.stop))),
        );
        let caching = match family {
            FamilySchema { block_cache: false, .. } => Caching::Never,
            FamilySchema { in_memory: true, .. } => Caching::Keep,
            _ => Caching::Normal,
        };
        let since = if scan.raw { scan.since } else { scan.since.max(family.dead_before(now)) };
        for file in self.files.iter().rev() {
            if may_bear_on(file, scan, since)? {
                sources.push(StoreSource::file(file, caching)?);
                has_markers |= file.reader()?.summary().has_markers;
            }
        }
        Ok(has_markers)
    }

    /// No put or marker has a higher timestamp.
    pub fn max_timestamp(&self) -> Result<Timestamp> {
        let in_memory = self.memstores().map(|memstore| memstore.summary().max_timestamp).max();
        let on_disk =
            |max: Timestamp, file: &Arc<StoreFile>| Ok(max.max(file.reader()?.summary().max_timestamp));
        self.files.iter().try_fold(in_memory.unwrap_or(Timestamp::EARLIEST), on_disk)
    }

    /// The highest timestamp of any put or marker in a column, if that is `floor` or later. With the clock as
    /// floor, this hardly ever reads a file.
    pub fn latest_write(&self, cell: Address<'_>, floor: Timestamp) -> Result<Option<Timestamp>> {
        let mut latest = self.memstores().filter_map(|memstore| memstore.latest_write(cell, floor)).max();
        for file in &self.files {
            let reader = file.reader()?;
            if reader.summary().max_timestamp >= floor
                && reader.may_contain(cell.row, Some(cell.qualifier))?
            {
                let mut cursor = hfile::Cursor::new(reader.clone(), Caching::Normal);
                cursor.seek(KeyBuf::first_on_column(cell.row, cell.family, cell.qualifier).as_key())?;
                latest = latest.max(cursor.current().and_then(|found| found.key.timestamp_in(cell)));
            }
        }
        Ok(latest.filter(|&latest| latest >= floor))
    }
}

/// Skips a file by time range, key range and Bloom filter. Only a file that is too old can be skipped by time:
/// a newer cell may delete or push out an older one.
pub(super) fn may_bear_on(file: &StoreFile, scan: &Scan, since: Timestamp) -> Result<bool> {
    let reader = file.reader()?;
    let summary = reader.summary();
    let Some((first, last)) = summary.keys.as_ref().filter(|_| summary.max_timestamp >= since) else {
        return Ok(false);
    };
    let (first, last, rows) = (first.as_key().row(), last.as_key().row(), &scan.rows);
    if summary.order == RowOrder::Plain
        && (*last < *rows.start || (!rows.stop.is_empty() && *first >= *rows.stop))
    {
        return Ok(false);
    }
    let qualifier = scan.columns.as_single().map(|(_, qualifier)| qualifier);
    rows.as_single().map_or(Ok(true), |row| reader.may_contain(row, qualifier))
}

pub(super) enum StoreSource {
    Memory(MemCursor),
    File { cursor: hfile::Cursor, bulk_load_seq: Option<SeqId>, mobs: Option<Arc<MobValues>> },
}

impl StoreSource {
    /// Gives all of the HFile, also for a reference: readers keep to their region's rows.
    pub fn file(file: &StoreFile, caching: Caching) -> Result<Self> {
        Ok(Self::File {
            cursor: hfile::Cursor::new(file.reader()?.clone(), caching),
            bulk_load_seq: file.bulk_load_seq,
            mobs: file.mobs.clone(),
        })
    }
}

impl Source for StoreSource {
    #[inline]
    fn stretch(&self) -> Option<Stretch<'_>> {
        match self {
            Self::Memory(cursor) => cursor.stretch(),
            Self::File { cursor, bulk_load_seq, .. } => Some(cursor.stretch()?.with_seq(*bulk_load_seq)),
        }
    }

    #[inline]
    fn advance_by(&mut self, cells: usize) -> Result<()> {
        match self {
            Self::Memory(cursor) => cursor.advance_by(cells),
            Self::File { cursor, .. } => cursor.advance_by(cells),
        }
    }

    fn mob_value(&self, reference: Cell<'_>) -> Result<Option<Vec<u8>>> {
        match self {
            Self::File { mobs: Some(mobs), .. } => mobs.of(reference),
            _ => Ok(Some(reference.value.to_vec())),
        }
    }

    fn seek(&mut self, key: Key<'_>) -> Result<()> {
        match self {
            Self::Memory(cursor) => cursor.seek(key),
            Self::File { cursor, .. } => cursor.seek(key),
        }
    }
}
