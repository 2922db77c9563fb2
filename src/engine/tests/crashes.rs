//! Each I/O call fails in turn, and the power is cut at each. `CELLFS_SEEDS` asks for more than one history.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicI64;

use fastrand::Rng;

use super::model::{Model, Write, random_load};
use super::{Fixture, Line, configure, lines};
use crate::disk::SimDisk;
use crate::error::{Result, fail};
use crate::hbck;
use crate::layout::paths;
use crate::model::{
    Admin, Bounds, Compaction, Inspect, RowRange, Scan, Scope, TableName, TableSchema, Tables,
};

const ROWS: u32 = 6;

/// What a crash may leave.
struct Outcomes {
    /// Any state from the last one that was synced to the last one attempted.
    table: Vec<Vec<Line>>,
    /// What the snapshot and its clone hold, if they hold anything.
    kept: Vec<Line>,
}

/// Stops at the first error if `stop` is set, and otherwise carries on as a daemon would.
fn workload(store: &Fixture, seed: u64, stop: bool) -> Outcomes {
    let (random, mut model, scope) = (&mut Rng::with_seed(seed), Model::new(3), Scope::table(&store.table));
    let mut possible = vec![model.lines()];
    let mut kept = model.clone();
    let clone = &TableName::parse("clone").unwrap();
    for step in 0..28 {
        let (mut next, mut synced) = (model.clone(), false);
        let result = match step % 12 {
            _ if step == 3 => store.engine.split(&scope, &[b"r03".to_vec()]).map(drop),
            _ if step == 8 => {
                kept = model.clone();
                store.engine.take_snapshot(&store.table, "s")
            }
            _ if step == 11 => merge_all(store),
            _ if step == 13 => store.engine.split(&scope, &[b"r02".to_vec(), b"r04".to_vec()]).map(drop),
            _ if step == 15 => {
                next = Model::new(3);
                store.engine.truncate(&store.table, Bounds::Keep).map(|_| synced = true)
            }
            _ if step == 18 && store.engine.snapshot("s").is_ok() => {
                next = kept.clone();
                store.engine.restore(&store.table, "s").map(|_| synced = true)
            }
            _ if step == 20 => store.engine.create_table(clone, TableSchema::default(), &[]),
            _ if step == 23 => store.engine.restore(clone, "s").map(drop),
            _ if step == 24 => store.engine.delete_snapshot("s"),
            _ if step == 25 => store.engine.drop_table(clone).map(drop),
            2 | 7 => store.engine.flush(&scope).map(|files| synced = files > 0),
            4 => write_some(store, random, &mut next)
                .and_then(|()| store.engine.sync())
                .map(|()| synced = true),
            5 => {
                let puts = random_load(random, ROWS);
                next.apply(&puts, 20);
                store.engine.sync().and_then(|()| store.load(&puts)).map(|()| synced = true)
            }
            9 => store.engine.compact(&scope, Compaction::Major).map(drop),
            10 => store.engine.alter(&store.table, &|schema| configure(schema, &format!("h{step}"))),
            _ => write_some(store, random, &mut next),
        };
        if synced {
            possible.clear();
        }
        match result {
            Ok(()) => model = next,
            Err(_) if stop || store.engine.check_writable().is_err() => {
                possible.push(next.lines());
                break;
            }
            Err(_) => assert_eq!(store.all().unwrap(), model.lines(), "a failed step changed the table"),
        }
        possible.push(model.lines());
    }
    Outcomes { table: possible, kept: kept.lines() }
}

fn write_some(store: &Fixture, random: &mut Rng, model: &mut Model) -> Result<()> {
    let writes: Vec<_> = (0..4).map(|_| Write::random(random, ROWS)).collect();
    if model.apply(&writes, 20) { store.write(&writes) } else { Ok(()) }
}

fn merge_all(store: &Fixture) -> Result<()> {
    let regions = store.engine.regions(&Scope::table(&store.table))?;
    store
        .engine
        .merge(&store.table, &regions.into_iter().map(|region| region.encoded_name).collect::<Vec<_>>())
        .map(drop)
}

/// Stops at the first point that `check` finds fault with, and gives its reason.
fn for_each_call(
    first_seed: u64,
    fails_for: u64,

    check: impl Fn(&Fixture, &Outcomes, u64) -> Result<()>,
) -> Result<()> {
    let (seeds, mut points) = (std::env::var("CELLFS_SEEDS").map_or(1, |seeds| seeds.parse().unwrap()), 0);
    for seed in (0..seeds).map(|number: u64| first_seed + number * 10) {
        let clean = Fixture::new("f; g");
        let first = clean.disk.calls();
        workload(&clean, seed, true);
        for call in first..clean.disk.calls() {
            let store = Fixture::new("f; g");

            store.disk.fail_calls(call..call.saturating_add(fails_for));
            let outcomes = workload(&store, seed, fails_for > 1);
            store.disk.fail_calls(0..0);
            check(&store, &outcomes, seed << 32 | call)
                .map_err(|error| error.at(format_args!("seed {seed}, call {call}")))?;
            points += 1;
        }
    }
    println!("{points} crash points");
    Ok(())
}

fn recovers(store: &Fixture, outcomes: &Outcomes, seed: u64) -> Result<()> {
    check_recovered(&store.after_power_loss(seed)?, outcomes)
}

fn check_recovered(store: &Fixture, outcomes: &Outcomes) -> Result<()> {
    if !outcomes.table.contains(&store.all()?) {
        fail!(Invalid, "the table is in no state that it passed through since its last sync");
    }
    let snapshots = store.engine.snapshots().into_iter().filter(|name| name == "s" || name.contains("clone"));
    let clones = store.engine.tables().into_iter().filter(|table| table.table() == "clone");
    for copy in snapshots.map(|name| TableName::of_snapshot(&name).unwrap()).chain(clones) {
        let found = lines(&*store.engine.view(&copy)?, &Scan::new(RowRange::default()).all_versions())?;
        if found != outcomes.kept && !(found.is_empty() && copy.table().contains("clone")) {
            fail!(Invalid, "{copy} is not whole");
        }
    }
    let report = hbck::check(&store.disk, &*store.engine, None, true)?;
    if report.is_inconsistent() {
        fail!(Unclean, "{}", report.text(true));
    }
    store.assert_meta_is_true();
    store.put("r", "f:q", "still writable");
    Ok(())
}

#[test]
fn power_loss_at_any_call_keeps_what_was_synced_and_tears_nothing() {
    for_each_call(0, u64::MAX, recovers).unwrap();
}

#[test]
fn one_failed_call_changes_nothing_or_stops_writes() {
    for_each_call(2, 1, recovers).unwrap();
}

#[test]
fn a_second_crash_during_recovery_loses_nothing() {
    let crash_twice = |store: &Fixture, outcomes: &Outcomes, seed| {
        let disk = store.disk.after_power_loss(seed);
        disk.fail_calls(Rng::with_seed(seed).u64(..120)..u64::MAX);
        drop(Fixture::open(disk.clone(), store.clock.clone()));
        check_recovered(&Fixture::open(disk.after_power_loss(seed), store.clock.clone())?, outcomes)
    };
    for_each_call(3, u64::MAX, crash_twice).unwrap();
}

#[test]
fn these_tests_notice_a_missing_sync() {
    let forgotten: [fn(&Path) -> bool; 5] = [
        |path| path.parent().is_some_and(|dir| dir.ends_with(paths::WALS)),
        |path| path.ends_with(paths::WALS),
        |path| path.parent().is_some_and(|dir| dir.ends_with(paths::TMP)),
        |path| path.as_os_str().is_empty(),
        |path| path.ends_with("f"),
    ];
    for (number, of) in forgotten.into_iter().enumerate() {
        let crash_at = |call: u64| {
            let store = Fixture::new("f; g");
            store.disk.ignore_syncs(of);
            store.disk.fail_calls(store.disk.calls() + call..u64::MAX);
            recovers(&store, &workload(&store, 0, true), call)
        };
        assert!((0..2400).step_by(3).any(|call| crash_at(call).is_err()), "sync {number}");
    }
}

#[test]
fn a_store_whose_creation_was_cut_short_opens() {
    let clock = Arc::new(AtomicI64::new(20));
    let calls = Fixture::open(SimDisk::default(), clock.clone()).unwrap().disk.calls();
    for call in 0..calls {
        let disk = SimDisk::default();
        disk.fail_calls(call..u64::MAX);
        assert!(Fixture::open(disk.clone(), clock.clone()).is_err());
        let store = Fixture::open(disk.after_power_loss(call), clock.clone())
            .unwrap_or_else(|error| panic!("call {call}: {error}"));
        assert_eq!((store.engine.namespaces().len(), store.engine.tables().len()), (2, 2), "call {call}");
    }
}
