//! Deleting the replaced files that no view, snapshot, link or reference needs.
//!
//! Nothing is counted: what is needed is worked out afresh each time, so a crash cannot leave a count wrong.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashSet;

use super::Engine;
use crate::error::Result;
use crate::layout::{FileId, paths};

impl Engine {
    pub(super) fn clean_archive(&self) -> Result<()> {
        let _archiving = self.archiving.lock();
        // After a failed commit, the tables in memory may not be those on disk.
        if self.check_writable().is_err()
            || self.checks.load(Relaxed) > 0
            || self.rests_after_repair()?
            || !self.archive_is_stale.swap(false, Relaxed)
        {
            return Ok(());
        }
        let cleaned = self.remove_unneeded_files();
        self.archive_is_stale.fetch_or(!matches!(cleaned, Ok(true)), Relaxed);
        cleaned.map(drop)
    }

    /// Returns false if some had to be left for a reader.
    fn remove_unneeded_files(&self) -> Result<bool> {
        let (mut files, mut dirs) = (Vec::new(), Vec::new());
        self.list_archive(Path::new(paths::DATA), &mut files, &mut dirs)?;
        let Some(needed) = self.needed_files() else { return Ok(true) };

        let (mut all_gone, mut in_use) = (true, HashSet::default());
        for file in &files {
            let (path, is_needed) = (paths::archived(&file.path()), needed.contains(file));
            // A file that a commit has only just moved here is still open in its table.
            if is_needed || self.files.is_open(file) {
                all_gone &= is_needed;
                in_use.extend(path.ancestors().skip(1).map(Path::to_owned));
            } else {
                self.disk.remove(&path)?;
            }
        }
        for dir in dirs.iter().filter(|dir| !in_use.contains(*dir)) {
            // A commit makes its directories before it moves files into them.
            let _committing = self.committing.lock();
            if self.check_writable().is_ok() && self.disk.list(dir)?.is_empty() {
                self.disk.remove(dir)?;
            }
        }
        Ok(all_gone)
    }

    /// `None` if damage hides what some table or snapshot needs.
    fn needed_files(&self) -> Option<HashSet<FileId>> {
        let mut needed = HashSet::default();
        for table in self.tables.read().values() {
            let state = table.as_ref().ok()?.state().ok().filter(|state| state.check_intact().is_ok())?;
            needed
                .extend(state.files().filter(|file| file.id != file.target).map(|file| file.target.clone()));
        }
        for snapshot in self.snapshots.read().values() {
            needed.extend(snapshot.as_ref().ok()?.manifest.targets());
        }
        Some(needed)
    }

    /// Finds the store files beneath a directory of the archive, and its directories, deepest first.
    fn list_archive(&self, dir: &Path, files: &mut Vec<FileId>, dirs: &mut Vec<PathBuf>) -> Result<()> {
        let entries = self.disk.list(&paths::archived(dir))?;
        for entry in &entries {
            if entry.is_dir {
                self.list_archive(&dir.join(&entry.name), files, dirs)?;
            } else {
                // Only reading every cell would tell whether a MOB file is needed.
                let is_mob = |file: &FileId| {
                    !file.table.is_system() && paths::mob_region(&file.table).ends_with(&file.region)
                };
                files.extend(FileId::of_path(&dir.join(&entry.name)).filter(|file| !is_mob(file)));
            }
        }
        dirs.push(paths::archived(dir));
        Ok(())
    }
}
