//! Putting logged edits back into the memstores.
//!
//! An edit whose table or region is damaged has nowhere to go. It is copied to a second log, which is replayed at
//! every start until the damage is mended, so that the main log can be trimmed as usual.

use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use super::Engine;
use super::change::Change;
use crate::error::{Error, Result};
use crate::layout::paths;
use crate::model::{Scope, SeqId, TableName};
use crate::wal::{self, Log, Record, RecordRef};

/// Segments are small beside the log's cap, so that trimming can follow flushes closely.
const SEGMENTS_PER_LOG: u64 = 8;

impl Engine {
    pub(super) fn replay_logs(&self) -> Result<()> {
        let (main_dir, orphans_dir) = (Path::new(paths::WALS), Path::new(paths::ORPHANED_EDITS));
        let (mut still_orphaned, mut new_orphans) = (false, Vec::new());
        let orphans = wal::replay(&*self.disk, orphans_dir, |record| {
            self.replay_record(record).map(|placed| still_orphaned |= !placed)
        })?;
        let main = wal::replay(&*self.disk, main_dir, |record| {
            self.replay_record(record)
                .map(|placed| new_orphans.extend((!placed).then(|| Record::from(record))))
        })?;

        let mut last_seq = main.last_seq().max(orphans.last_seq()).max(self.writer.lock().last_seq);
        for table in self.open_tables() {
            for region in &table.state()?.regions {
                last_seq = region
                    .stores
                    .iter()
                    .map(|store| region.flushed_seq(store))
                    .fold(last_seq.max(region.floor), SeqId::max);
            }
        }
        self.read_point.store(last_seq.0, Relaxed);
        self.writer.lock().last_seq = last_seq;
        if self.options.read_only {
            return Ok(());
        }

        let resume = |dir, replayed| {
            Log::resume(self.disk.clone(), dir, replayed, self.options.wal_bytes / SEGMENTS_PER_LOG)
        };
        self.writer.lock().log = Some(resume(main_dir, main)?);
        if !new_orphans.is_empty() {
            self.disk.create_dirs(orphans_dir)?;
            let mut log = resume(orphans_dir, orphans)?;
            new_orphans.iter_mut().try_for_each(|record| log.append(record, last_seq))?;
            log.begin_sync().map_or(Ok(()), |sync| sync.run().and_then(|()| log.end_sync(sync)))?;
        } else if !still_orphaned && self.disk.exists(orphans_dir)? {
            self.flush_scope(&Scope::default())?;
            let mut change = Change::new(&self.disk);
            change.commit.remove(orphans_dir);
            self.commit(change)?;
        }
        Ok(())
    }

    /// Returns false if any of its cells is for a store that is damaged.
    fn replay_record(&self, record: RecordRef<'_>) -> Result<bool> {
        let state = match self.table(&TableName::new(record.namespace, record.table)?) {
            Ok(table) => table.state()?,
            // A table that is not there at all has been dropped.
            Err(error) => return Ok(matches!(error, Error::NotFound(_))),
        };
        let mut all_placed = true;
        for cell in record.cells() {
            let region = &state.regions[state.position(cell.key.row())];
            match state.schema.position(cell.key.family()).map(|position| &region.stores[position]) {
                _ if region.damage.is_some() => all_placed = false,
                Some(store) if cell.seq > region.flushed_seq(store) => store.active.insert(cell),
                Some(_) => {}
                None => all_placed &= cell.seq <= region.floor,
            }
        }
        Ok(all_placed)
    }
}
