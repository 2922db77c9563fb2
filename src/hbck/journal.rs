//! What a repair leaves so that it can be undone: `.hbck/<time>/`, with `report`, `journal`, and under `files/` all that
//! it set aside.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::disk::Disk;
use crate::error::{Error, Result, fail};
use crate::layout::{Commit, INTENT, paths};
use crate::model::{TableName, Timestamp};

const JOURNAL: &str = "journal";
const FILES: &str = "files";

/// As JSON, three lists of paths.
#[derive(Default)]
struct Journal {
    /// None lies within another.
    set_aside: BTreeSet<PathBuf>,
    written: BTreeSet<PathBuf>,
    /// The directories that were made for those.
    made: BTreeSet<PathBuf>,
}

/// Runs the commit, with the journal as part of it.
pub(super) fn commit(
    disk: &dyn Disk,
    mut commit: Commit,
    set_aside: Vec<PathBuf>,
    report: &str,
) -> Result<PathBuf> {
    let time = Timestamp::now().max(paths::last_repair(disk)?.unwrap_or_default().next());
    let (dir, all) = (paths::repair(time), BTreeSet::from_iter(set_aside));
    let is_within = |path: &Path| path.ancestors().any(|dir| all.contains(dir));
    let set_aside = all.iter().filter(|path| !path.parent().is_some_and(is_within)).cloned().collect();
    let mut journal =
        Journal { set_aside, written: commit.targets().map(Path::to_owned).collect(), ..Journal::default() };
    for made in journal.written.iter().flat_map(|file| file.ancestors().skip(1)).collect::<BTreeSet<_>>() {
        journal.made.extend((is_within(made) || !disk.exists(made)?).then(|| made.to_owned()));
    }
    journal.set_aside.iter().for_each(|path| commit.set_aside(path, &dir.join(FILES).join(path)));
    let json = serde_json::to_vec_pretty(&[&journal.set_aside, &journal.written, &journal.made])
        .expect("every name in a store is text");
    commit.write(&dir.join(JOURNAL), &json)?;
    commit.write(&dir.join("report"), report.as_bytes())?;
    commit.run().map(|()| dir)
}

/// Returns the time of the repair.
pub(super) fn undo(disk: &Arc<dyn Disk>) -> Result<String> {
    let Some(time) = paths::last_repair(&**disk)? else { fail!(NotFound, "there is no repair to undo") };
    let (dir, mut commit) = (paths::repair(time), Commit::new(disk));
    let lists: [BTreeSet<PathBuf>; 3] = serde_json::from_slice(&disk.read(&dir.join(JOURNAL))?)
        .map_err(|cause| Error::corrupt(&dir.join(JOURNAL), 0, cause))?;
    let [set_aside, written, made] = lists;
    let journal = Journal { set_aside, written, made };
    let discarded = journal.discards(&**disk)?;

    let bin = Path::new(paths::TMP).join(format!("undone-{:032x}", fastrand::u128(..)));
    discarded
        .iter()
        .enumerate()
        .for_each(|(number, path)| commit.set_aside(path, &bin.join(number.to_string())));
    for path in &journal.set_aside {
        if !disk.exists(&dir.join(FILES).join(path))? || (disk.exists(path)? && !discarded.contains(&**path))
        {
            fail!(
                Refused,
                "the repair cannot be undone: {} is no longer set aside, or something else has its place",
                path.display()
            );
        }
        commit.rename(&dir.join(FILES).join(path), path);
    }
    commit.remove(&dir);
    commit.run()?;
    disk.remove(&bin)?;
    let emptied =
        journal.made.iter().rev().filter(|made| !made.ancestors().any(|dir| journal.set_aside.contains(dir)));
    for made in emptied.map(PathBuf::as_path).chain([Path::new(paths::REPAIRS)]) {
        if disk.list(made)?.is_empty() {
            disk.remove(made)?;
        }
    }
    Ok(jiff::Timestamp::from_millisecond(time.0).map_or(time.to_string(), |time| time.to_string()))
}

impl Journal {
    /// What the repair added, unless that now holds later writes, or a compaction has mixed it with other cells.
    fn discards(&self, disk: &dyn Disk) -> Result<BTreeSet<&Path>> {
        // The catalog changes all the time, and it and the archive hold nothing that is not elsewhere.
        let is_derived = |path: &Path| {
            path.starts_with(paths::namespace(TableName::SYSTEM_NAMESPACE))
                || path.starts_with(paths::ARCHIVE)
        };
        let is_region = |dir: &Path| self.written.contains(&dir.join(paths::REGION_INFO));
        let whole: BTreeSet<_> = self
            .made
            .iter()
            .filter(|dir| is_region(dir) || self.set_aside.contains(*dir))
            .map(PathBuf::as_path)
            .collect();
        let in_whole = |path: &Path| path.ancestors().any(|dir| whole.contains(dir));
        let changed = |path: &Path| {
            let advice =
                "what it set aside is still in the store's .hbck/, and an HFile can be copied to import/";
            Error::Refused(format!(
                "the repair cannot be undone, since {} has come or gone after it: {advice}",
                path.display()
            ))
        };
        for file in self.written.iter().filter(|file| !is_derived(file)) {
            disk.exists(file)?.then_some(()).ok_or_else(|| changed(file))?;
        }
        for dir in self.made.iter().filter(|dir| in_whole(dir) && !is_derived(dir)) {
            let mut paths = disk.list(dir)?.into_iter().map(|entry| dir.join(entry.name));
            paths
                .find(|path| !self.written.contains(path) && !self.made.contains(path))
                .map_or(Ok(()), |later| Err(changed(&later)))?;
        }
        let outermost = whole.iter().copied().filter(|dir| !dir.parent().is_some_and(in_whole));
        Ok(outermost
            .chain(self.written.iter().map(PathBuf::as_path).filter(|file| !in_whole(file)))
            .collect())
    }
}

/// What such a commit has done shows as other faults. Its new files are kept, since one may be the only copy of its cells.
pub(super) fn set_aside_commit(disk: &dyn Disk) -> Result<PathBuf> {
    let dir = Path::new(paths::REPAIRS).join(format!("commit-{}", Timestamp::now()));
    disk.create_dirs(&dir)?;
    for name in [paths::TMP, INTENT].map(Path::new) {
        if disk.exists(name)? {
            disk.rename(name, &dir.join(name))?;
            disk.sync_dir(&dir)?;
        }
    }
    disk.sync_dir(Path::new("")).map(|()| dir)
}
