//! Damage is an error that names the file, and stays with the rows that it concerns.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::model::random_load;
use super::{Fixture, configure, options};
use crate::disk::{Disk, SimDisk};
use crate::engine::{Engine, Options};
use crate::error::{Error, Result};
use crate::layout::paths;
use crate::model::{Admin, Cell, Compaction, RowRange, Scan, Scope, TableName, TableSchema, Tables};

fn files_under(disk: &SimDisk, dir: &Path) -> Vec<PathBuf> {
    let visit = |entry: crate::disk::DirEntry| {
        if entry.is_dir { files_under(disk, &dir.join(entry.name)) } else { vec![dir.join(entry.name)] }
    };
    disk.list(dir).unwrap().into_iter().flat_map(visit).collect()
}

/// Has a store file and a logged edit.
fn small_store() -> Fixture {
    let store = Fixture::new("f; g");
    (0..3).for_each(|version| store.put("flushed", "f:q", &format!("v{version}")));
    store.engine.flush(&Scope::default()).unwrap();
    store.put("logged", "f:q", "v");
    store.engine.sync().unwrap();
    store
}

/// Has a file of every kind: with a snapshot, its clone, a split's references, an import and a log.
fn store_of_every_kind() -> Fixture {
    let (store, clone) = (small_store(), &TableName::parse("clone").unwrap());
    store.load(&random_load(&mut fastrand::Rng::with_seed(1), 4)).unwrap();
    store.engine.take_snapshot(&store.table, "s").unwrap();
    store.engine.create_table(clone, TableSchema::default(), &[]).unwrap();
    store.engine.restore(clone, "s").unwrap();
    store.engine.compact(&Scope::table(&store.table), Compaction::Major).unwrap();
    store.engine.split(&Scope::table(&store.table), &[b"g".into()]).unwrap();
    store.put("logged", "f:q", "again");
    store.engine.sync().unwrap();
    files_under(&store.disk, Path::new(paths::WALS))
        .iter()
        .for_each(|log| store.disk.sync_file(log).unwrap());
    store
}

/// Every table's schema and cells.
fn everything(store: &Fixture) -> Result<String> {
    let snapshots = store.engine.snapshots().into_iter().map(|name| TableName::of_snapshot(&name).unwrap());
    let read = |table: TableName| {
        let mut cells = Vec::new();
        let note = &mut |cell: Cell<'_>| cells.extend([cell.key.bytes(), cell.value].concat());
        store.engine.view(&table)?.visit(&Scan::new(RowRange::default()).all_versions(), note)?;
        Ok(format!("{table} {:?} {}\n", store.engine.schema(&table)?, cells.escape_ascii()))
    };
    store.engine.tables().into_iter().chain(snapshots).map(read).collect()
}

#[test]
fn a_flipped_bit_or_a_cut_in_any_file_gives_an_error_or_the_right_answer() {
    let (store, mut faults) = (store_of_every_kind(), Vec::new());
    let expected = everything(&store).unwrap();
    let newest_log = files_under(&store.disk, Path::new(paths::WALS)).pop().unwrap();
    for path in files_under(&store.disk, Path::new("")) {
        let (bytes, is_catalog) =
            (store.disk.read(&path).unwrap(), path.to_str().unwrap().contains("data/hbase"));
        // Most of a store file's trailer is padding.
        let offsets = (0..bytes.len())
            .filter(|&offset| bytes[offset..].iter().take(32).any(|&byte| byte != 0) || offset % 256 == 0);
        for (offset, cut) in offsets
            .step_by(if is_catalog { 13 } else { 1 })
            .flat_map(|offset| [(offset, false), (offset, true)])
        {
            // A cut there cannot be told from the power failing earlier.
            if cut && (path == newest_log || offset % 7 != 0) {
                continue;
            }
            let disk = store.disk.after_power_loss(0);
            disk.damage(
                &path,
                |bytes| if cut { bytes.truncate(offset) } else { bytes[offset] ^= 1 << (offset % 8) },
            );
            let place = path.iter().take(3).collect::<PathBuf>();
            let names_it = |error: &Error| {
                [place.to_str().unwrap(), ".hbase-snapshot/s", "format version"]
                    .iter()
                    .any(|name| error.to_string().contains(name))
            };
            match Fixture::open(disk, store.clock.clone()).and_then(|store| everything(&store)) {
                Ok(found) if found == expected => {}
                Err(error) if names_it(&error) => {}
                other => faults
                    .push(format!("{path:?} at {offset}, cut: {cut}: {:?}", other.map(|_| "a wrong answer"))),
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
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
