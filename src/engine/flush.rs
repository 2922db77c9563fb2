//! Turning memstores into HFiles, which frees memory and lets the log be trimmed.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashSet;

use super::Engine;
use super::change::Change;
use super::memstore::MemStore;
use super::region::Region;
use super::store::Store;
use super::table::{Table, TableState};
use super::write::Writer;
use crate::error::Result;
use crate::hfile::{Origin, WriterOptions};
use crate::layout::{FileId, NewFile};
use crate::model::{SeqId, Tables};
use crate::read::{self, Rewrite};
use parking_lot::RwLockWriteGuard;

impl Engine {
    /// Flushes the chosen stores in one commit, and returns the number of files written. Writes go on meanwhile.
    pub(super) fn flush_stores(
        &self,
        table: &Table,
        chosen: impl Fn(&Region, &Store) -> bool,
    ) -> Result<usize> {
        let _flushing = table.flushing.lock();
        let state = self.freeze(table, &chosen)?;
        let (mut change, mut files, now) = (Change::new(&self.disk), 0, self.now());
        for region in &state.regions {
            for (store, family) in region.stores.iter().zip(&state.schema.families) {
                let Some(newest) = store.frozen.last().filter(|_| chosen(region, store)) else { continue };
                let order = table.name.row_order();
                let mut file = NewFile::create(&self.disk, WriterOptions::new(family, order))?;
                let sources =
                    store.frozen.iter().rev().map(|memstore| memstore.cursor(SeqId::MAX, b"")).collect();
                let extent = Rewrite::Part {
                    has_markers: store.frozen.iter().any(|frozen| frozen.summary().has_markers),
                };
                read::rewrite(
                    sources,
                    order,
                    state.schema.clone(),
                    now,
                    &region.info.rows,
                    extent,
                    |cell| file.append(cell),
                )?;
                let file = file.finish(Origin {
                    max_seq: Some(newest.summary().last_seq),
                    major: false,
                    created: now,
                })?;
                change.add_file(region.file_id(&store.family, FileId::new_name(None)), file);
                change.mark_flushed(region, &store.frozen);
                files += 1;
            }
        }
        if files > 0 {
            // A write may span stores. Power loss must not keep the part in these files and lose the rest.
            self.sync()?;
            self.commit(change)?;
            self.counters.flushes.fetch_add(files as u64, Relaxed);
            self.trim_log();
        }
        Ok(files)
    }

    /// Holds the table's writers off until the guard is dropped, with all that they wrote to the chosen stores
    /// in files. Most of that is flushed while they still write.
    pub(super) fn quiesce<'a>(
        &self,
        table: &'a Table,
        chosen: impl Fn(&Region, &Store) -> bool,
    ) -> Result<RwLockWriteGuard<'a, ()>> {
        self.flush_stores(table, &chosen)?;
        let gate = table.gate.write();
        self.flush_stores(table, chosen).map(|_| gate)
    }

    fn freeze(&self, table: &Table, chosen: impl Fn(&Region, &Store) -> bool) -> Result<Arc<TableState>> {
        let _committing = self.committing.lock();
        let mut state = TableState::clone(&*table.state()?);
        for region in &mut state.regions {
            for position in 0..region.stores.len() {
                if region.stores[position].active.bytes() > 0 && chosen(region, &region.stores[position]) {
                    let store = &mut Arc::make_mut(region).stores[position];
                    store
                        .frozen
                        .push(std::mem::replace(&mut store.active, MemStore::new(&self.memstore_bytes)));
                }
            }
        }
        self.publish(table, Some(state));
        table.state()
    }

    /// Removes the log segments that no memstore needs.
    pub(super) fn trim_log(&self) {
        let Writer { log: Some(log), last_seq, .. } = &mut *self.writer.lock() else { return };
        if self.check_writable().is_err() {
            return;
        }
        let states = self.open_tables().into_iter().filter_map(|table| table.state().ok());
        let unflushed =
            states.filter_map(|state| state.regions.iter().map(|region| region.oldest_unflushed_seq()).min());
        let trimmed = log.trim(unflushed.min().unwrap_or(SeqId::MAX), *last_seq);
        self.wal_bytes.store(log.size(), Relaxed);
        // A log that is longer than it need be is no reason to fail a flush or a mount.
        self.heed(trimmed).unwrap_or_else(|error| (self.options.report)(&error));
    }

    /// Whether it is time for a flush in the background.
    pub(super) fn is_filling_up(&self) -> bool {
        self.memstore_bytes.load(Relaxed) >= self.options.memstore_bytes / 2
            || self.wal_bytes.load(Relaxed) >= self.options.wal_bytes / 4 * 3
    }

    /// Back-pressure: a writer that finds memory or the log full joins in the flushing, and so waits for it.
    pub(super) fn make_room(&self) -> Result<()> {
        let is_full = || {
            self.memstore_bytes.load(Relaxed) >= self.options.memstore_bytes
                || self.wal_bytes.load(Relaxed) >= self.options.wal_bytes
        };
        if is_full() {
            self.counters.stalls.fetch_add(1, Relaxed);
            while is_full() && self.flush_due()? {}
        }
        Ok(())
    }

    /// Flushes regions that are full or that pin the oldest part of a long log, and the largest ones if memory
    /// is short. Returns false if there were none.
    pub(super) fn flush_due(&self) -> Result<bool> {
        let _choosing = self.choosing_flushes.lock();
        let mut pinned_up_to = None;
        if self.wal_bytes.load(Relaxed) >= self.options.wal_bytes / 4 * 3 {
            self.trim_log();
            pinned_up_to = self.writer.lock().log.as_ref().and_then(|log| log.oldest_sealed_seq());
        }
        let tables = self.open_tables();
        let mut candidates = Vec::new();
        for state in tables.iter().filter_map(|table| table.state().ok()) {
            candidates.extend(state.regions.iter().map(|region| {
                let bytes = region.memstore_bytes();
                let due = bytes as u64 >= state.schema.flush_size_bytes
                    || Some(region.oldest_unflushed_seq()) <= pinned_up_to;
                (due, bytes, region.name.clone())
            }));
        }
        candidates.sort_by(|a, b| b.cmp(a));

        let mut left = self.memstore_bytes.load(Relaxed);
        let goal = if left >= self.options.memstore_bytes / 2 {
            self.options.memstore_bytes / 4
        } else {
            usize::MAX
        };
        let mut chosen = HashSet::default();
        for (due, bytes, name) in candidates {
            if bytes > 0 && (due || left > goal) {
                left = left.saturating_sub(bytes);
                chosen.insert(name);
            }
        }
        let is_chosen = |region: &Region| chosen.contains(&region.name);
        for table in tables
            .iter()
            .filter(|table| table.state().is_ok_and(|state| state.regions.iter().any(|r| is_chosen(r))))
        {
            self.compact_if_crowded(table, is_chosen);
            match self.flush_stores(table, |region, _| is_chosen(region)) {
                Err(error) if table.state().is_ok() => return Err(error),
                // The table may have been dropped meanwhile.
                _ => {}
            }
        }
        Ok(!chosen.is_empty())
    }
}
