//! The write path: from mutations to the log and the memstores.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, Release};

use super::Engine;
use super::edit::Edit;
use super::view::View;
use crate::error::Result;
use crate::model::{Applied, LoadPart, Mutation, Reservation, SeqId, TableName, TableView, Tables};
use crate::wal::{Log, Record};

/// What one writer at a time may touch.
pub(super) struct Writer {
    /// `None` in a read-only store.
    pub log: Option<Log>,
    pub last_seq: SeqId,
    pub record: Record,
}

impl Tables for Engine {
    fn view(&self, table: &TableName) -> Result<Arc<dyn TableView>> {
        Ok(Arc::new(match table.as_snapshot() {
            Some(name) => self.view_of_snapshot(&*self.snapshot_named(name)?),
            None => self.view_of(&*self.table(table)?)?,
        }))
    }

    /// Cells enter the memstores first, above the read point, so that each mutation sees the ones before it.
    /// Once they are logged, the read point passes them all at once.
    fn mutate(&self, table: &TableName, mutations: &[Mutation<'_>]) -> Result<Applied> {
        let table = self.user_table(table)?;
        self.make_room()?;
        let outcome = {
            let _gate = table.gate.read();
            let Writer { log, last_seq, record } = &mut *self.writer.lock();
            self.check_writable()?;
            let log = log.as_mut().expect("a writable store has a log");
            let logged_seq = *last_seq;
            let view = View { state: table.state()?, read_point: SeqId::MAX, now: self.now() };

            view.state.schema.check_enabled(&table.name)?;
            let mut edit = Edit::new(&view, record, last_seq);
            let applied = edit.apply_all(mutations);
            let outcome = edit.outcome;
            let logged = applied
                .and_then(|()| if outcome.needs_log { log.append(record, logged_seq) } else { Ok(()) });
            let logged = self.heed(logged);
            if logged.is_err() || outcome.applied.unmet.is_some() {
                Edit::roll_back(&view, record);
                return logged.map(|()| outcome.applied);
            }
            self.read_point.store(last_seq.0, Release);
            self.wal_bytes.store(log.size(), Relaxed);
            outcome
        };
        if outcome.fills_region || self.is_filling_up() {
            self.workers.wake_flusher();
        }
        if outcome.needs_sync {
            self.sync()?;
        }
        Ok(outcome.applied)
    }

    fn reserve(&self, bytes: usize) -> Result<Reservation> {
        self.check_writable()?;
        self.make_room()?;
        let Writer { log, last_seq, .. } = &mut *self.writer.lock();
        self.check_writable()?;
        self.heed(log.as_mut().expect("a writable store has a log").reserve(bytes, *last_seq))
    }

    fn sync(&self) -> Result<()> {
        // One at a time: the kernel reports a lost write to only one of two syncs that overlap. Those who
        // waited often find their records synced already.
        let _syncing = self.syncing.lock();
        self.failure.get().cloned().map_or(Ok(()), Err)?;
        let Some(sync) = self.writer.lock().log.as_ref().and_then(Log::begin_sync) else { return Ok(()) };
        self.heed(sync.run())?;
        let mut writer = self.writer.lock();
        self.check_writable()?;
        self.heed(writer.log.as_mut().map_or(Ok(()), |log| log.end_sync(sync)))
    }

    fn load(&self, table: &TableName, new_families: &[String], parts: Vec<LoadPart<'_>>) -> Result<()> {
        self.bulk_load(&*self.user_table(table)?, new_families, parts)
    }
}

impl Engine {
    /// Makes every later id higher than one that a file brings with it.
    pub(super) fn note_seq(&self, seq: SeqId) {
        let mut writer = self.writer.lock();
        writer.last_seq = writer.last_seq.max(seq);
    }

    /// An id for cells that reach the store as a file, and not through the log.
    pub(super) fn take_seq(&self) -> SeqId {
        let mut writer = self.writer.lock();
        writer.last_seq.0 += 1;
        self.read_point.store(writer.last_seq.0, Release);
        writer.last_seq
    }
}
