//! Each kind of damage is named, mended and brought back; a sound store has no findings.

mod damage;
mod store;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use self::damage::Damage;
use self::store::{Cells, bytes, cells, copy_of, name, open, put, sound};
use super::{Report, check, repair, undo};
use crate::disk::{Disk, SimDisk};
use crate::error::Error;
use crate::layout::root;
use crate::model::{Admin, Compaction, Hold, Scope, TableName, Unheld};

fn shared(disk: &SimDisk) -> Arc<dyn Disk> {
    Arc::new(disk.clone())
}

fn damaged(damages: &[&Damage]) -> SimDisk {
    let disk = sound();
    damages.iter().for_each(|damage| (damage.inflict)(&disk));
    copy_of(&bytes(&disk))
}

#[track_caller]
fn assert_clean(disk: &SimDisk, holder: &dyn Hold, case: &str) {
    let report = check(disk, holder, None, true).unwrap();
    assert!(report.findings.is_empty(), "{case}:\n{}", report.text(true));
}

/// Any cell that has gone or come is in rows that the report names.
#[track_caller]
fn assert_mended(after: &Cells, report: &Report, loses_nothing: bool, case: &str) {
    // A file's finding names the table that the file is in, and a clone shares it.
    let is_announced =
        |row: &[u8]| report.findings.iter().flat_map(|finding| &finding.rows).any(|rows| rows.contains(row));
    let before = cells(&open(&sound()));
    let unexpected =
        before.symmetric_difference(after).find(|(_, row, ..)| loses_nothing || !is_announced(row));
    assert!(
        unexpected.is_none(),
        "{case}: {unexpected:?}, of {} cells and {}\n{}",
        before.len(),
        after.len(),
        report.text(true)
    );
    assert!(after.len() * 2 > before.len(), "{case}: only {} cells are left", after.len());
}

fn mend_and_undo(damages: &[&Damage], loses_nothing: bool) -> Report {
    let (disk, case) =
        (damaged(damages), &Vec::from_iter(damages.iter().map(|damage| damage.name)).join(", and "));
    let before = bytes(&disk);
    assert!(check(&disk, &Unheld, None, true).unwrap().is_inconsistent(), "{case}");
    assert!(bytes(&disk) == before, "{case}: a check wrote");

    let report = repair(&shared(&disk), &Unheld, None).unwrap_or_else(|error| panic!("{case}: {error}"));
    assert_clean(&disk, &Unheld, case);
    assert_mended(&cells(&open(&copy_of(&bytes(&disk)))), &report, loses_nothing, case);

    undo(&shared(&disk), &Unheld).unwrap_or_else(|error| panic!("{case}: {error}"));
    let after = bytes(&disk);
    let differing: Vec<_> =
        before.keys().chain(after.keys()).filter(|path| before.get(*path) != after.get(*path)).collect();
    assert!(differing.is_empty(), "{case}: undo left {differing:?}");
    report
}

#[test]
fn each_kind_of_damage_is_named_mended_and_undone() {
    for damage in &damage::all() {
        let report = mend_and_undo(&[damage], damage.loses_nothing);
        assert!(
            report.findings.iter().any(|finding| finding.fault == damage.fault),
            "{}:\n{}",
            damage.name,
            report.text(true)
        );
    }
}

/// `CELLFS_ALL_PAIRS=1` tries them all.
#[test]
fn pairs_of_damage_are_mended_and_undone() {
    let (all, mut random) = (damage::all(), fastrand::Rng::with_seed(7));
    let mut pairs: Vec<_> = all
        .iter()
        .enumerate()
        .flat_map(|(at, first)| all[at + 1..].iter().map(move |second| [first, second]))
        .collect();
    random.shuffle(&mut pairs);
    pairs.truncate(if std::env::var_os("CELLFS_ALL_PAIRS").is_some() { usize::MAX } else { 80 });
    pairs.iter().for_each(|pair| _ = mend_and_undo(pair, pair.iter().all(|damage| damage.loses_nothing)));
}

#[test]
fn an_open_store_is_mended_and_goes_on() {
    for damage in damage::all().iter().filter(|damage| damage.name != "the log is damaged") {
        let disk = damaged(&[damage]);
        let engine = open(&disk);
        let report =
            repair(&shared(&disk), &*engine, None).unwrap_or_else(|error| panic!("{}: {error}", damage.name));
        assert_clean(&disk, &*engine, damage.name);
        assert_mended(&cells(&engine), &report, damage.loses_nothing, damage.name);

        (0..500).step_by(90).for_each(|row| put(&engine, &name("t"), row, "after the repair"));
        let expected = cells(&engine);
        assert!(cells(&open(&copy_of(&bytes(&disk)))) == expected, "{}: after a crash", damage.name);
        engine.compact(&Scope::default(), Compaction::Major).unwrap();
        engine.close().unwrap();
        assert!(cells(&engine) == expected, "{}: after a compaction", damage.name);
        assert_clean(&disk, &*engine, damage.name);
    }
}

#[test]
fn a_repair_stopped_at_any_step_can_be_run_again() {
    let all = damage::all();
    let chosen = ["meta is gone", "a region straddles two", "a file's tail is cut"];
    let before = bytes(&damaged(&Vec::from_iter(all.iter().filter(|damage| chosen.contains(&damage.name)))));
    // The calls before the commit only read, or write to `.tmp/`.
    let (disk, expected) = (copy_of(&before), cells(&open(&sound())));
    let start = disk.calls();
    repair(&shared(&disk), &Unheld, None).unwrap();
    let end = disk.calls();
    for stop in (start..end).filter(|stop| end - stop < 150 || stop % 40 == 0) {
        let disk = copy_of(&before);
        disk.fail_calls(stop..u64::MAX);
        assert!(repair(&shared(&disk), &Unheld, None).is_err(), "call {stop}");
        let disk = disk.after_power_loss(stop);
        root::prepare_for_writing(&disk).unwrap();
        repair(&shared(&disk), &Unheld, None).unwrap();
        assert_clean(&disk, &Unheld, &format!("call {stop}"));
        assert!(cells(&open(&disk)) == expected, "call {stop}");
    }
}

#[test]
fn undo_never_discards_a_later_write() {
    let disk = damaged(&[damage::all().iter().find(|damage| damage.name == "a region is gone").unwrap()]);
    let engine = open(&disk);
    repair(&shared(&disk), &*engine, None).unwrap();
    put(&engine, &name("t"), 250, "in the new region");
    let expected = cells(&engine);
    assert!(matches!(undo(&shared(&disk), &*engine), Err(Error::Refused(_))));
    assert!(cells(&engine) == expected);
}

#[test]
fn a_check_or_a_repair_of_one_table_leaves_the_others() {
    let all = damage::all();
    let disk = damaged(&Vec::from_iter(
        all.iter().filter(|damage| ["a descriptor is cut", "a region has a twin"].contains(&damage.name)),
    ));
    let tables =
        |report: Report| Vec::from_iter(report.findings.into_iter().filter_map(|finding| finding.table));
    assert_eq!(tables(repair(&shared(&disk), &Unheld, Some(&name("t"))).unwrap()), [name("t")]);
    assert_eq!(tables(check(&disk, &Unheld, None, true).unwrap()), [name("ns:copy")]);
    assert!(matches!(check(&disk, &Unheld, Some(&name("other")), false), Err(Error::NotFound(_))));
}

#[test]
fn a_sound_store_has_no_findings_while_it_changes() {
    let (disk, is_done, t): (_, _, &TableName) = (sound(), AtomicBool::new(false), &name("t"));
    let engine = open(&disk);
    std::thread::scope(|scope| {
        let checks = scope.spawn(|| {
            while !is_done.load(Relaxed) {
                assert_clean(&disk, &*engine, "under load");
            }
        });
        for round in (0..20).take_while(|_| !checks.is_finished()) {
            (0..500).step_by(11).for_each(|row| put(&engine, t, row, "more"));
            engine.split(&Scope::table(t), &[format!("{:03}", round * 23 + 1).into()]).unwrap();
            engine.compact(&Scope::default(), Compaction::Major).unwrap();
            engine.restore(&name("ns:copy"), "s").unwrap();
        }
        is_done.store(true, Relaxed);
    });
    assert_clean(&disk, &*engine, "at rest");
    assert!(repair(&shared(&disk), &*engine, None).unwrap().set_aside_in.is_none());
}

#[test]
fn the_drawing_shows_a_hole_and_an_overlap() {
    let all = damage::all();
    let disk = damaged(&Vec::from_iter(
        all.iter().filter(|damage| ["a region is gone", "a region straddles two"].contains(&damage.name)),
    ));
    let text = check(&disk, &Unheld, Some(&name("t")), false).unwrap().text(false);
    let drawing =
        regex::Regex::new("[0-9a-f]{32}").unwrap().replace_all(text.split("\n\n").next().unwrap(), "R");
    let expected = "Table t
  +- (start)
  ||    OVERLAP R R
  +- '100'
  ||    OVERLAP R R
  +- '150'
  |     R
  +- '200'
  .     HOLE
  +- '300'
  |     R
  +- '400'
  |     R
  +- (end)";
    assert_eq!(drawing, expected);
}
