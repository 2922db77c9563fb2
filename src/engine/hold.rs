//! The engine's side of [`Hold`].

use super::Engine;
use crate::error::{Error, Result};
use crate::model::{Hold, Reservation};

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
        let (_mending, _ddl, tables) = (self.mending.write(), self.ddl.lock(), self.open_tables());
        let _shapes: Vec<_> = tables.iter().map(|table| table.shape.write()).collect();
        let _gates =
            tables.iter().map(|table| self.quiesce(table, |_, _| true)).collect::<Result<Vec<_>>>()?;
        let reread = {
            let (_archiving, _committing) = (self.archiving.lock(), self.committing.lock());
            let log_is_still = (self.syncing.lock(), self.writer.lock());
            self.heed(mend())?;
            drop(log_is_still);
            self.files.forget_all();
            self.read_directories().and_then(|()| self.read_snapshots())
        };
        self.heed(reread.and_then(|()| self.replay_logs()).map_err(Error::fatal))
    }
}
