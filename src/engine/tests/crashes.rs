//! Each I/O call fails in turn, and the power is cut at each.

use std::sync::Arc;
use std::sync::atomic::AtomicI64;

use fastrand::Rng;

use super::model::{Model, Write, random_load};
use super::{Fixture, Line, configure};
use crate::disk::SimDisk;
use crate::error::Result;
use crate::model::{Admin, Bounds, Compaction, Inspect, Scope, Tables};

const ROWS: u32 = 6;

/// What a crash may leave: any state from the last one that was synced to the last one attempted.
struct Outcomes(Vec<Vec<Line>>);

/// Stops at the first error if `stop` is set, and otherwise carries on as a daemon would.
fn workload(store: &Fixture, seed: u64, stop: bool) -> Outcomes {
    let (random, mut model, scope) = (&mut Rng::with_seed(seed), Model::new(3), Scope::table(&store.table));
    let mut possible = vec![model.lines()];
    let mut kept = model.clone();
    for step in 0..24 {
        let (mut next, mut synced) = (model.clone(), false);
        let result = match step % 12 {
            _ if step == 3 => store.engine.split(&scope, &[b"r03".to_vec()]).map(drop),
            _ if step == 8 => store.engine.take_snapshot(&store.table, "s").map(|()| kept = model.clone()),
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
            _ if step == 20 => store.engine.delete_snapshot("s"),
            2 | 7 => store.engine.flush(&scope).map(|files| synced = files > 0),
            4 => store.engine.sync().map(|()| synced = true),
            5 => {
                let puts = random_load(random, ROWS);
                next.apply(&puts, 20);
                store.engine.sync().and_then(|()| store.load(&puts)).map(|()| synced = true)
            }
            9 => store.engine.compact(&scope, Compaction::Major).map(drop),
            10 => store.engine.alter(&store.table, &|schema| configure(schema, &format!("h{step}"))),
            _ => {
                let writes: Vec<_> = (0..4).map(|_| Write::random(random, ROWS)).collect();
                if next.apply(&writes, 20) { store.write(&writes) } else { Ok(()) }
            }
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
    Outcomes(possible)
}

fn merge_all(store: &Fixture) -> Result<()> {
    let regions = store.engine.regions(&Scope::table(&store.table))?;
    store
        .engine
        .merge(&store.table, &regions.into_iter().map(|region| region.encoded_name).collect::<Vec<_>>())
        .map(drop)
}

fn for_each_call(seed: u64, fails_for: u64, mut check: impl FnMut(&Fixture, Outcomes, u64)) {
    let clean = Fixture::new("f; g");
    let first = clean.disk.calls();
    workload(&clean, seed, true);
    for call in first..clean.disk.calls() {
        let store = Fixture::new("f; g");
        store.disk.fail_calls(call..call.saturating_add(fails_for));
        let outcomes = workload(&store, seed, fails_for > 1);
        store.disk.fail_calls(0..0);
        check(&store, outcomes, call);
    }
}

fn assert_recovers(store: &Fixture, outcomes: Outcomes, call: u64) {
    for seed in call..call + 2 {
        let recovered = store.after_power_loss(seed).unwrap_or_else(|error| panic!("call {call}: {error}"));
        assert!(outcomes.0.contains(&recovered.all().unwrap()), "call {call}, seed {seed}");
        recovered.assert_meta_is_true();
        recovered.put("r", "f:q", "still writable");
    }
}

#[test]
fn power_loss_at_any_call_keeps_what_was_synced_and_tears_nothing() {
    for_each_call(0, u64::MAX, assert_recovers);
}

#[test]
fn one_failed_call_changes_nothing_or_stops_writes() {
    for_each_call(2, 1, assert_recovers);
}

#[test]
fn a_second_crash_during_recovery_loses_nothing() {
    for_each_call(3, u64::MAX, |store, outcomes, call| {
        let disk = store.disk.after_power_loss(call);
        disk.fail_calls(Rng::with_seed(call).u64(..90)..u64::MAX);
        drop(Fixture::open(disk.clone(), store.clock.clone()));
        let recovered = Fixture::open(disk.after_power_loss(call), store.clock.clone()).unwrap();
        assert!(outcomes.0.contains(&recovered.all().unwrap()), "call {call}");
    });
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
