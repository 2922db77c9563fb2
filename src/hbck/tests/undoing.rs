//! An undo never loses a cell, whatever has happened since the repair.

use super::*;

#[track_caller]
fn assert_refused(disk: &SimDisk, holder: &dyn Hold, reason: &str) {
    let outcome = undo(&shared(disk), holder);
    assert!(matches!(&outcome, Err(Error::Refused(message)) if message.contains(reason)), "{outcome:?}");
}

/// With nothing in its log.
fn flushed() -> SimDisk {
    let disk = sound();
    open(&disk).close().unwrap();
    disk
}

#[test]
fn a_later_write_is_not_discarded() {
    let disk = damaged_by(&["a region is gone"]);
    let engine = open(&disk);
    repair(&shared(&disk), &*engine, None).unwrap();
    put(&engine, &name("t"), 250, "in the new region");
    let expected = cells(&engine);
    assert_refused(&disk, &*engine, "was written after it");
    assert!(cells(&engine) == expected);
}

#[test]
fn edits_that_were_only_in_the_log_outlive_an_undo() {
    for damage in damage::all().iter().filter(|damage| damage.loses_nothing) {
        let disk = damaged(&[damage]);
        let engine = open(&disk);
        repair(&shared(&disk), &*engine, None).unwrap();
        let undone = undo(&shared(&disk), &*engine);
        assert!(undone.is_ok() || damage.name == "a half is gone", "{}: {undone:?}", damage.name);
        let report = repair(&shared(&disk), &*engine, None).unwrap();
        assert_mended(&cells(&engine), &report, true, damage.name);
    }
}

#[test]
fn an_old_log_is_not_put_beside_a_new_one() {
    let disk = damaged_by(&["the log is damaged"]);
    repair(&shared(&disk), &Unheld, None).unwrap();
    let engine = open(&disk);
    put(&engine, &name("t"), 1, "in the new log");
    assert_refused(&disk, &*engine, "a log that has been replaced");
}

#[test]
fn the_last_copy_of_a_parents_cells_is_not_discarded() {
    let disk = flushed();
    disk.remove(&dir(MAP.region("t", "300"))).unwrap();
    let engine = open(&disk);
    repair(&shared(&disk), &*engine, None).unwrap();
    let sibling = Scope { region: Some(MAP.region("t", "400").encoded_name()), ..Scope::table(&name("t")) };
    engine.compact(&sibling, Compaction::Major).unwrap();
    assert!(!disk.exists(&dir(MAP.parent())).unwrap());
    assert_refused(&disk, &*engine, "has gone");
}

#[test]
fn a_later_snapshot_keeps_its_files() {
    let disk = damaged_by(&["a region has a twin"]);
    let engine = open(&disk);
    repair(&shared(&disk), &*engine, None).unwrap();
    engine.take_snapshot(&name("t"), "later").unwrap();
    assert_refused(&disk, &*engine, "needed by a snapshot");
    engine.delete_snapshot("later").unwrap();
    undo(&shared(&disk), &*engine).unwrap();
}

#[test]
fn the_archive_is_left_alone_until_the_repair_is_accepted() {
    let disk = damaged_by(&["a manifest is cut"]);
    let (engine, archived) = (open(&disk), paths::archived(MAP.older_file(MAP.region("t", ""), "f")));
    engine.compact(&Scope::default(), Compaction::Major).unwrap();
    let report = repair(&shared(&disk), &*engine, None).unwrap();
    engine.close().unwrap();
    assert!(disk.exists(&archived).unwrap());
    disk.remove(&report.set_aside_in.unwrap()).unwrap();
    engine.close().unwrap();
    assert!(!disk.exists(&archived).unwrap());
}

#[test]
fn a_journal_names_nothing_outside_the_store() {
    let disk = damaged_by(&["meta is gone"]);
    let journal = repair(&shared(&disk), &Unheld, None).unwrap().set_aside_in.unwrap().join("journal");
    for path in ["../x", "/x", "data/../../x", "", "."] {
        disk.damage(&journal, |bytes| *bytes = format!(r#"[[], ["{path}"], [], [], [], []]"#).into());
        let outcome = undo(&shared(&disk), &Unheld);
        assert!(outcome.is_err_and(|error| error.to_string().contains("not within the store")), "{path}");
    }
}
