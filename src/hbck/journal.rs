//! What a repair leaves so that it can be undone: `.hbck/<time>/`, with `report`, `journal`, and under `files/` all that
//! it set aside.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use super::logs;
use crate::disk::Disk;
use crate::error::{Error, Result};
use crate::layout::{Commit, INTENT, paths};
use crate::model::Timestamp;

const JOURNAL: &str = "journal";
pub(super) const FILES: &str = "files";

pub(super) type Paths = BTreeSet<PathBuf>;

/// As JSON, a list for each field.
#[derive(Default)]
pub(super) struct Journal {
    /// Once it is committed, none lies within another.
    pub set_aside: Paths,
    pub written: Paths,
    /// The directories that were made for those.
    pub made: Paths,
    /// The HFiles that cells were copied from, and that stayed where they were.
    pub sources: Paths,
    /// The written files that hold edits from the log.
    pub from_log: Paths,
    /// What [`list_bystanders`](Self::list_bystanders) gave at the repair.
    pub bystanders: Paths,
}

impl Journal {
    /// Fills in what the commit tells, and runs it with the journal as part of it.
    pub fn commit(mut self, disk: &dyn Disk, mut commit: Commit, report: &str) -> Result<PathBuf> {
        let time = Timestamp::now().max(paths::last_repair(disk)?.unwrap_or_default().next());
        let (dir, all) = (paths::repair(time), self.set_aside.clone());
        self.set_aside.retain(|path| !path.parent().is_some_and(|parent| is_within(parent, &all)));
        self.sources.retain(|path| !is_within(path, &all));
        self.written = commit.targets().map(Path::to_owned).collect();
        for made in self.written.iter().flat_map(|file| file.ancestors().skip(1)).collect::<BTreeSet<_>>() {
            self.made.extend((is_within(made, &all) || !disk.exists(made)?).then(|| made.to_owned()));
        }
        self.bystanders = self.list_bystanders(disk)?;
        self.set_aside.iter().for_each(|path| commit.set_aside(path, &dir.join(FILES).join(path)));
        let json = serde_json::to_vec_pretty(&self.lists()).expect("every name in a store is text");
        commit.write(&dir.join(JOURNAL), &json)?;
        commit.write(&dir.join("report"), report.as_bytes())?;
        commit.run().map(|()| dir)
    }

    pub fn read(disk: &dyn Disk, dir: &Path) -> Result<Self> {
        let (path, mut journal) = (dir.join(JOURNAL), Self::default());
        let lists: [Paths; 6] =
            serde_json::from_slice(&disk.read(&path)?).map_err(|cause| Error::corrupt(&path, 0, cause))?;
        let is_inside = |listed: &PathBuf| {
            listed.file_name().is_some()
                && listed.components().all(|part| matches!(part, Component::Normal(_)))
        };
        if !lists.iter().flatten().all(is_inside) {
            return Err(Error::corrupt(&path, 0, "it names a path that is not within the store"));
        }
        journal.lists().into_iter().zip(lists).for_each(|(field, list)| *field = list);
        Ok(journal)
    }

    /// The files that the repair did not touch, in the log and in the stores that got edits from it. While they are the
    /// same, the log has not been trimmed and no newer store file hides its edits from replay.
    pub fn list_bystanders(&self, disk: &dyn Disk) -> Result<Paths> {
        let mut files = Paths::from_iter(logs::files(disk)?);
        for store in self.from_log.iter().filter_map(|file| file.parent()) {
            files.extend(disk.list(store)?.iter().map(|entry| store.join(&entry.name)));
        }
        files.retain(|file| !self.written.contains(file) && !is_within(file, &self.set_aside));
        Ok(files)
    }

    fn lists(&mut self) -> [&mut Paths; 6] {
        let Self { set_aside, written, made, sources, from_log, bystanders } = self;
        [set_aside, written, made, sources, from_log, bystanders]
    }
}

/// Whether it is one of the paths, or lies beneath one.
pub(super) fn is_within(path: &Path, paths: &Paths) -> bool {
    path.ancestors().any(|dir| paths.contains(dir))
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
