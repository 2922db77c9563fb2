//! Damage is an error that names the file, and stays with the rows that it concerns.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Fixture, configure, options};
use crate::disk::{Disk, SimDisk};
use crate::engine::{Engine, Options};
use crate::error::Error;
use crate::layout::paths;
use crate::model::{Admin, Scope, TableName, TableSchema, Tables};

fn files_under(disk: &SimDisk, dir: &Path) -> Vec<PathBuf> {
    let visit = |entry: crate::disk::DirEntry| {
        if entry.is_dir { files_under(disk, &dir.join(entry.name)) } else { vec![dir.join(entry.name)] }
    };
    disk.list(dir).unwrap().into_iter().flat_map(visit).collect()
}

/// Has a store file and a logged edit.
fn small_store() -> Fixture {
    let store = Fixture::new("f");
    (0..3).for_each(|version| store.put("flushed", "f:q", &format!("v{version}")));
    store.engine.flush(&Scope::default()).unwrap();
    store.put("logged", "f:q", "v");
    store.engine.sync().unwrap();
    store
}

#[test]
fn a_flipped_bit_in_a_table_gives_an_error_or_the_right_answer() {
    let store = small_store();
    let expected = store.all().unwrap();
    for path in files_under(&store.disk, &paths::table(&store.table)) {
        // The far end of a store file is its trailer's padding.
        for offset in 0..store.disk.open(&path).unwrap().size().min(1200) as usize {
            let disk = store.disk.after_power_loss(0);
            disk.damage(&path, |bytes| bytes[offset] ^= 1 << (offset % 8));
            match Fixture::open(disk, store.clock.clone()).unwrap().all() {
                Ok(lines) => assert_eq!(lines, expected, "{path:?} at {offset}"),
                Err(error) => {
                    assert!(error.to_string().contains("data/default/t"), "{path:?} at {offset}: {error}")
                }
            }
        }
    }
}

#[test]
fn logged_edits_of_a_damaged_region_outlast_the_damage() {
    let store = small_store();
    let expected = store.all().unwrap();
    let info = files_under(&store.disk, &paths::table(&store.table))
        .into_iter()
        .find(|path| path.ends_with(paths::REGION_INFO))
        .unwrap();
    store.disk.damage(&info, |bytes| bytes[0] ^= 1);

    let mut store = store.reopen();
    assert!(matches!(store.all(), Err(Error::Corrupt { .. })));
    let (mut schema, damaged) =
        (TableSchema::default(), std::mem::replace(&mut store.table, TableName::parse("other").unwrap()));
    configure(&mut schema, "f").unwrap();
    store.engine.create_table(&store.table, schema, &[]).unwrap();
    (0..1000).for_each(|row| store.put(&format!("r{row}"), "f:q", "enough to fill the log"));
    store.engine.close().unwrap();
    assert!(
        store.disk.list(Path::new(paths::WALS)).unwrap().iter().all(|entry| entry.size < 100),
        "the log is pinned"
    );

    store.disk.damage(&info, |bytes| bytes[0] ^= 1);
    let store = store.reopen();
    assert_eq!((&store.table, store.all().unwrap()), (&damaged, expected.clone()));
    assert!(!store.disk.exists(Path::new(paths::ORPHANED_EDITS)).unwrap());
    assert_eq!(store.reopen().all().unwrap(), expected);
}

#[test]
fn a_store_without_meta_still_works() {
    let store = small_store();
    store.disk.remove(Path::new("data/hbase/meta")).unwrap();
    let store = store.reopen();
    store.engine.create_table(&TableName::parse("other").unwrap(), TableSchema::default(), &[]).unwrap();
    assert_eq!(store.all().unwrap().len(), 4);
}

#[test]
fn a_store_is_opened_once_and_a_stranger_directory_never() {
    let store = small_store();
    assert!(matches!(Fixture::open(store.disk.clone(), store.clock.clone()), Err(Error::Busy(_))));
    let disk = SimDisk::default();
    disk.write(Path::new("thesis.tex"), b"").unwrap();
    assert!(
        Fixture::open(disk.clone(), store.clock.clone())
            .err()
            .unwrap()
            .to_string()
            .contains("not a cellfs store")
    );
    assert_eq!(files_under(&disk, Path::new("")), [Path::new("thesis.tex")]);
}

#[test]
fn a_read_only_store_replays_its_log_and_changes_no_file() {
    let store = small_store();
    let disk = store.disk.after_power_loss(0);
    let contents = || {
        files_under(&disk, Path::new(""))
            .into_iter()
            .map(|path| (disk.read(&path).unwrap(), path))
            .collect::<Vec<_>>()
    };
    let before = contents();
    let engine =
        Engine::open(Arc::new(disk.clone()), Options { read_only: true, ..options(&store.clock) }).unwrap();
    let reader =
        Fixture { engine, disk: disk.clone(), clock: store.clock.clone(), table: store.table.clone() };
    assert_eq!(reader.all().unwrap(), store.all().unwrap());
    assert!(matches!(reader.engine.flush(&Scope::default()), Err(Error::ReadOnly(_))));
    reader.engine.close().unwrap();
    assert_eq!(contents(), before);
}
