//! Checking a store's directories, and mending them. It needs no engine, so it works on what the engine cannot open.
//!
//! 1. A `survey` lists the directories and reads the small files, all at one moment.
//! 2. `health` opens each store file, or reads all of it.
//! 3. A `diagnosis` is a function of those two. For each fault it makes a [`Finding`], and the `steps` that mend it:
//!    `chain` for a table's regions, `files` for their store files, `snapshots`, and `catalog` for meta.
//! 4. [`repair`] takes the steps in one commit. What they replace is set aside, and a `journal` lets [`undo()`] put it back.

mod catalog;
mod chain;
mod diagnosis;
mod drawing;
mod files;
mod health;
mod journal;
mod logs;
mod notes;
mod parallel;
mod report;
mod request;
mod snapshots;
mod steps;
mod survey;
#[cfg(test)]
mod tests;
mod undo;

use std::path::PathBuf;
use std::sync::Arc;

pub use report::{Fault, Finding, Report};
pub use request::{Outcome, Request, Task};

use self::diagnosis::Diagnosis;
use self::health::Depth;
use crate::disk::Disk;
use crate::error::{Error, Result};
use crate::layout::root;
use crate::model::{Hold, TableName, Unheld};

/// With a table, only that table is checked, and not the log or the snapshots.
pub fn check(disk: &dyn Disk, holder: &dyn Hold, table: Option<&TableName>, deep: bool) -> Result<Report> {
    Diagnosis::make(disk, holder, table, if deep { Depth::All } else { Depth::None })
        .map(|diagnosis| diagnosis.report)
}

/// Finishes the last commit of a store that is not open, as opening it would. If its intent is unreadable, the commit is
/// set aside in the directory that this returns.
pub fn prepare_for_repair(disk: &dyn Disk) -> Result<Option<PathBuf>> {
    match root::prepare_for_writing(disk) {
        Err(Error::Corrupt { .. }) if root::check_version(disk).is_ok() => {
            let dir = journal::set_aside_commit(disk)?;
            root::prepare_for_writing(disk).map(|_| Some(dir))
        }
        prepared => prepared.map(|_| None),
    }
}

/// Mends all that a deep check finds, whole or not at all. The store has no unfinished commit.
pub fn repair(disk: &Arc<dyn Disk>, holder: &dyn Hold, table: Option<&TableName>) -> Result<Report> {
    // Reading every block takes long, so it is done while the store still serves.
    let Diagnosis { mut report, damaged, .. } = Diagnosis::make(&**disk, holder, table, Depth::All)?;
    if !report.findings.is_empty() {
        holder.reopen_after(&mut || {
            let diagnosis = Diagnosis::make(&**disk, &Unheld, table, Depth::Only(&damaged))?;
            let earlier = std::mem::replace(&mut report, diagnosis.report);
            report.keep_losses_of(earlier);
            report.set_aside_in = steps::take(disk, diagnosis.steps, &report)?;
            Ok(())
        })?;
    }
    Ok(report)
}

/// Takes back the last repair that has not been undone, and says which that was.
pub fn undo(disk: &Arc<dyn Disk>, holder: &dyn Hold) -> Result<String> {
    let mut said = String::new();
    holder.reopen_after(&mut || {
        undo::last_repair(disk).map(|time| said = format!("The repair of {time} is undone.\n"))
    })?;
    Ok(said)
}
