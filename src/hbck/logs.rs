//! The store's own logs: whether they are sound, and the edits in them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::disk::Disk;
use crate::error::{Error, Result};
use crate::layout::paths;
use crate::model::{Cell, TableName};
use crate::wal::{self, RecordRef};

const DIRS: [&str; 2] = [paths::ORPHANED_EDITS, paths::WALS];
/// A daemon may trim the log while it is being read, which looks like damage once.
const TRIES: usize = 3;

#[derive(Default)]
pub(super) struct Logs {
    pub damage: Vec<Error>,
    /// The families that have logged edits.
    pub families: BTreeMap<TableName, BTreeSet<String>>,
    pub files: Vec<PathBuf>,
}

impl Logs {
    pub fn read(disk: &dyn Disk) -> Result<Self> {
        let mut tries = (0..TRIES).map(|_| Self::read_once(disk));
        let sound = tries.by_ref().take(TRIES - 1).flatten().find(|logs| logs.damage.is_empty());
        sound.map_or_else(|| tries.next().expect("one try is left"), Ok)
    }

    fn read_once(disk: &dyn Disk) -> Result<Self> {
        let (mut logs, mut last) = (Self::default(), None::<(TableName, Vec<u8>)>);
        logs.damage = visit(disk, &mut |table, cell| {
            if last.as_ref().is_none_or(|last| (&last.0, &*last.1) != (table, cell.key.family())) {
                logs.families
                    .entry(table.clone())
                    .or_default()
                    .insert(String::from_utf8_lossy(cell.key.family()).into_owned());
                last = Some((table.clone(), cell.key.family().to_vec()));
            }
        })?;
        logs.files = files(disk)?;
        Ok(logs)
    }
}

pub(super) fn files(disk: &dyn Disk) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for dir in DIRS.map(Path::new) {
        files.extend(disk.list(dir)?.iter().filter(|entry| !entry.is_dir).map(|entry| dir.join(&entry.name)));
    }
    Ok(files)
}

/// Gives every cell that can be read, and returns the damage that was passed.
pub(super) fn visit(disk: &dyn Disk, visit: &mut dyn FnMut(&TableName, Cell<'_>)) -> Result<Vec<Error>> {
    let mut damage = Vec::new();
    for dir in DIRS {
        let apply = |record: RecordRef<'_>| {
            TableName::new(record.namespace, record.table)
                .map(|table| record.cells().for_each(|cell| visit(&table, cell)))
        };
        wal::replay_past_damage(disk, Path::new(dir), apply, |fault| {
            damage.push(fault);
            Ok(())
        })?;
    }
    Ok(damage)
}
