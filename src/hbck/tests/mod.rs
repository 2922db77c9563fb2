//! Each kind of damage is named, mended and brought back; a sound store has no findings.

mod damage;
mod store;
mod undoing;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use self::damage::Damage;
use self::store::{Cells, MAP, bytes, cells, copy_of, dir, name, new_file, open, put, sound};
use super::{Fault, Report, check, repair, undo};
use crate::disk::{Disk, SimDisk};
use crate::error::Error;
use crate::layout::{meta, paths, root};
use crate::model::{Admin, Bounds, Compaction, Hold, Scope, TableName, Tables, Unheld};

fn shared(disk: &SimDisk) -> Arc<dyn Disk> {
    Arc::new(disk.clone())
}

fn damaged(damages: &[&Damage]) -> SimDisk {
    let disk = sound();
    damages.iter().for_each(|damage| (damage.inflict)(&disk));
    copy_of(&bytes(&disk))
}

fn damaged_by(names: &[&str]) -> SimDisk {
    let all = damage::all();
    damaged(&Vec::from_iter(names.iter().map(|name| all.iter().find(|damage| damage.name == *name).unwrap())))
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
    for damage in damage::all().iter().filter(|damage| damage.fault != Fault::CorruptLog) {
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
    let tries_all = std::env::var_os("CELLFS_ALL_PAIRS").is_some();
    let stops = Vec::from_iter((start..end).filter(|stop| tries_all || end - stop < 150 || stop % 40 == 0));
    println!("{} crash points", stops.len());
    for stop in stops {
        let disk = copy_of(&before);
        // One call fails, or all from it on; and the power may go again during recovery.
        let is_single = stop % 3 == 0;
        disk.fail_calls(stop..if is_single { stop + 1 } else { u64::MAX });
        assert!(repair(&shared(&disk), &Unheld, None).is_err() || is_single, "call {stop}");
        let mut disk = disk.after_power_loss(stop);
        if stop % 3 == 1 {
            disk.fail_calls(stop % 50..u64::MAX);
            _ = root::prepare_for_writing(&disk);
            disk = disk.after_power_loss(stop);
        }
        root::prepare_for_writing(&disk).unwrap();
        repair(&shared(&disk), &Unheld, None).unwrap();
        assert_clean(&disk, &Unheld, &format!("call {stop}"));
        assert!(cells(&open(&disk)) == expected, "call {stop}");
    }
}

#[test]
fn a_check_or_a_repair_of_one_table_leaves_the_others() {
    let disk = damaged_by(&["a descriptor is cut", "a region has a twin"]);
    let tables =
        |report: Report| Vec::from_iter(report.findings.into_iter().filter_map(|finding| finding.table));
    assert_eq!(tables(repair(&shared(&disk), &Unheld, Some(&name("t"))).unwrap()), [name("t")]);
    assert_eq!(tables(check(&disk, &Unheld, None, true).unwrap()), [name("ns:copy")]);
    assert!(matches!(check(&disk, &Unheld, Some(&name("other")), false), Err(Error::NotFound(_))));
}

#[test]
fn a_repair_of_one_table_keeps_what_meta_says_of_another() {
    let disk = damaged_by(&["a parent is online"]);
    disk.remove(&dir(MAP.region("ns:copy", "100")).join(paths::REGION_INFO)).unwrap();
    repair(&shared(&disk), &Unheld, Some(&name("ns:copy"))).unwrap();
    let faults = check(&disk, &Unheld, None, true).unwrap().findings.into_iter().map(|finding| finding.fault);
    let faults = Vec::from_iter(faults);
    assert!(faults.contains(&Fault::UnfinishedSplit) && !faults.contains(&Fault::Overlap), "{faults:?}");
}

/// Returns the store, and the file that the first region has flushed after the second's edits were logged.
fn with_a_late_flush() -> (SimDisk, std::path::PathBuf) {
    let (disk, first) = (sound(), MAP.region("t", ""));
    let engine = open(&disk);
    put(&engine, &name("t"), 1, "late");
    engine.flush(&Scope { region: Some(first.encoded_name()), ..Scope::table(&name("t")) }).unwrap();
    let (after, store) = (bytes(&disk), dir(first).join("f"));
    let late = after
        .keys()
        .find(|file| file.parent() == Some(&store) && !MAP.files(&store).contains(&file.as_path()));
    (copy_of(&after), late.unwrap().clone())
}

#[test]
fn a_region_made_of_two_has_the_logged_edits_of_both() {
    let (disk, _) = with_a_late_flush();
    let mut expected = cells(&open(&copy_of(&bytes(&disk))));
    for lost in [paths::table(&meta::meta_table()), paths::snapshot("s"), dir(MAP.region("t", "100"))] {
        disk.remove(&lost).unwrap();
    }
    disk.remove(&dir(MAP.region("t", "")).join(paths::REGION_INFO)).unwrap();
    repair(&shared(&disk), &Unheld, None).unwrap();
    expected.retain(|(.., value)| value == b"only in the log");
    assert!(expected.len() == 20 && expected.is_subset(&cells(&open(&disk))));
}

#[test]
fn a_stray_file_hides_no_logged_edit() {
    let (disk, t) = (sound(), &name("t"));
    let engine = open(&disk);
    let (before, second) = (bytes(&disk), MAP.region("t", "100"));
    engine.merge(t, &[MAP.region("t", "").encoded_name(), second.encoded_name()]).unwrap();
    engine.compact(&Scope::table(t), Compaction::Major).unwrap();
    let merged = super::survey::Survey::take(&disk).unwrap().tables.remove(t).unwrap().regions;
    let merged = merged
        .iter()
        .find(|dir| dir.info.as_ref().is_ok_and(|info| info.rows.start.is_empty() && !info.retired));
    let stray = merged.unwrap().files.iter().find(|file| file.family == "f").unwrap().path();

    let (stray, disk) = (disk.read(&stray).unwrap(), copy_of(&before));
    disk.write(&new_file(second, "f"), &stray).unwrap();
    let report = repair(&shared(&disk), &Unheld, None).unwrap();
    assert_mended(&cells(&open(&disk)), &report, true, "a stray file");
    // The stray file has those edits too, so they must be looked for in the files made from the log.
    let journal = super::journal::Journal::read(&disk, &report.set_aside_in.unwrap()).unwrap();
    assert!(journal.from_log.iter().any(|file| file.starts_with(dir(second))));
}

#[test]
fn the_log_makes_up_for_damaged_blocks() {
    let (disk, late) = with_a_late_flush();
    let expected = cells(&open(&copy_of(&bytes(&disk))));
    disk.damage(&late, |bytes| bytes[45] ^= 1);
    repair(&shared(&disk), &Unheld, None).unwrap();
    assert!(cells(&open(&disk)) == expected);
}

#[test]
fn a_region_that_is_lost_under_an_open_store_is_reported_as_lost() {
    let (disk, region) = (sound(), MAP.region("t", "200"));
    let engine = open(&disk);
    disk.remove(&dir(region)).unwrap();
    let report = repair(&shared(&disk), &*engine, None).unwrap();
    let is_hole =
        |finding: &super::Finding| finding.fault == Fault::Hole && finding.rows == [region.rows.clone()];
    assert!(report.findings.iter().any(is_hole), "{}", report.text(true));
    assert_clean(&disk, &*engine, "after the repair");
}

#[test]
fn no_change_to_a_sound_store_leaves_a_finding() {
    let (disk, t, copy) = (sound(), &name("t"), &name("ns:copy"));
    let engine = open(&disk);
    let regions = ["", "100"].map(|start| MAP.region("t", start).encoded_name());
    let changes: [&dyn Fn() -> crate::error::Result<()>; 9] = [
        &|| engine.merge(t, &regions).map(drop),
        &|| engine.take_snapshot(t, "merged"),
        &|| engine.split(&Scope::table(copy), &[b"010".into(), b"020".into(), b"150".into()]).map(drop),
        &|| {
            engine.alter(t, &|schema| {
                schema.families.truncate(1);
                Ok(())
            })
        },
        &|| engine.restore(t, "merged").map(drop),
        &|| {
            engine.alter(copy, &|schema| {
                schema.disabled = true;
                Ok(())
            })
        },
        &|| engine.truncate(t, Bounds::Forget).map(drop),
        &|| engine.drop_table(t).map(drop),
        &|| engine.delete_snapshot("s").and_then(|()| engine.close()),
    ];
    for (number, change) in changes.iter().enumerate() {
        change().and_then(|()| engine.sync()).unwrap();
        assert_clean(&disk, &Unheld, &format!("change {number}"));
    }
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
    let disk = damaged_by(&["a region is gone", "a region straddles two"]);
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
