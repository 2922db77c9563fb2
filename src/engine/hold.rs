//! The engine's side of [`Hold`].

use std::sync::atomic::Ordering::Relaxed;

use super::Engine;
use crate::error::{Error, Result};
use crate::layout::paths;
use crate::model::{Hold, Reservation};

const REST_AFTER_REPAIR_MS: u64 = 3_600_000;

impl Engine {
    /// A repair can be undone only while the files that it wrote and read are there, so for a while nothing replaces or
    /// deletes a file unasked. Removing the repair's directory ends that.
    pub(super) fn rests_after_repair(&self) -> Result<bool> {
        let recent =
            self.last_repair.lock().filter(|repair| self.now().0.abs_diff(repair.0) < REST_AFTER_REPAIR_MS);
        recent.map_or(Ok(false), |repair| self.disk.exists(&paths::repair(repair)))
    }
}

impl Hold for Engine {
    fn keep_files(&self) -> Reservation {
        let _archiving = self.archiving.lock();
        Reservation::new(&self.checks, 1)
    }

    fn between_commits(&self, look: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        let _committing = self.committing.lock();
        look()
    }

    fn reopen_after(&self, mend: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        self.check_writable()?;
        // A flush in the background would freeze memstores, and trim the log, in the middle of the replay.
        let (_mending, _choosing) = (self.mending.write(), self.choosing_flushes.lock());
        let (_ddl, tables) = (self.ddl.lock(), self.open_tables());
        let _shapes: Vec<_> = tables.iter().map(|table| table.shape.write()).collect();
        let _gates =
            tables.iter().map(|table| self.quiesce(table, |_, _| true)).collect::<Result<Vec<_>>>()?;
        let reread = {
            let (_archiving, _committing) = (self.archiving.lock(), self.committing.lock());
            let log_is_still = (self.syncing.lock(), self.writer.lock());
            self.heed(mend())?;
            drop(log_is_still);
            self.files.forget_all();
            // Damage may have kept the archive from being cleaned.
            self.archive_is_stale.store(true, Relaxed);
            self.read_directories().and_then(|()| self.read_snapshots())
        };
        self.heed(reread.and_then(|()| self.replay_logs()).map_err(Error::fatal))
    }
}
