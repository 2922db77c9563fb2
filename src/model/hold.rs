//! What a check or a repair, which goes straight to a store's directories, needs of whoever has the store open.

use super::Reservation;
use crate::error::Result;

pub trait Hold: Send + Sync {
    /// Until the result is dropped, a store file may move to the archive but is not deleted.
    fn keep_files(&self) -> Reservation;

    /// No file or directory comes or goes while `look` runs.
    fn between_commits(&self, look: &mut dyn FnMut() -> Result<()>) -> Result<()>;

    /// Flushes everything, holds all changes off while `mend` runs, and then reads the directories afresh.
    fn reopen_after(&self, mend: &mut dyn FnMut() -> Result<()>) -> Result<()>;
}

/// For a caller who has the store's lock, and no engine.
pub struct Unheld;

impl Hold for Unheld {
    fn keep_files(&self) -> Reservation {
        Reservation::default()
    }

    fn between_commits(&self, look: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        look()
    }

    fn reopen_after(&self, mend: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        mend()
    }
}
