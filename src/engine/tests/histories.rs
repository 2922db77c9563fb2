//! Random histories give the model's answers, whatever upkeep runs and however files are tuned.

use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use fastrand::Rng;
use strum::VariantNames;

use super::model::{Model, Write, random_column, random_load, random_row};
use super::{Fixture, Line, configure, lines};
use crate::disk::Disk;
use crate::layout::paths;
use crate::model::{
    Admin, BloomKind, Bounds, Column, Compaction, Compression, Encoding, Inspect, KeepDeleted, Pick,
    RowRange, Scan, Scope, Selection, TableName, Tables, Timestamp,
};

fn random_tuning(random: &mut Rng) -> String {
    let mut pick = |names: &[&'static str]| *random.choice(names).unwrap();
    format!(
        "BLOCKSIZE={} COMPRESSION={} DATA_BLOCK_ENCODING={} BLOOMFILTER={} KEEP_DELETED_CELLS={} BLOCKCACHE={}",
        pick(&["1K", "1K", "64K"]),
        pick(&Compression::VARIANTS[..7]),
        pick(Encoding::VARIANTS),
        pick(BloomKind::VARIANTS),
        pick(&["FALSE", "FALSE", "TRUE"]),
        pick(&["true", "false"]),
    )
}

/// Whole scans, ranges, gets, and listings all agree with the model.
fn check(store: &Fixture, model: &Model, random: &mut Rng, rows: u32) {
    let expected = model.lines();
    let those =
        |keep: &dyn Fn(&Line) -> bool| expected.iter().filter(|line| keep(line)).cloned().collect::<Vec<_>>();
    assert_eq!(store.all().unwrap(), expected);

    let (row, column, since) = (random_row(random, rows), random_column(random), random.i64(5..30));
    // A family that keeps deleted cells shows them to a read of the past, which the model does not know of.
    let keeps_deleted =
        store.engine.schema(&store.table).unwrap().families[0].keep_deleted != KeepDeleted::False;
    let until = if keeps_deleted { i64::MAX } else { since + random.i64(0..30) };
    let get = Scan {
        since: Timestamp(since),
        until: Timestamp(until),
        ..Scan::cell(row.as_bytes(), Column::parse(column.as_bytes()).unwrap())
    };
    let mut versions = those(&|line| line.0 == row && line.1 == column && (since..=until).contains(&line.2));
    assert_eq!(store.scan(&get.clone().all_versions()).unwrap(), versions);
    versions.truncate(1);
    assert_eq!(store.scan(&get).unwrap(), versions);

    let range = RowRange { start: row.into_bytes(), stop: random_row(random, rows + 2).into_bytes() };
    let mut newest = those(&|line| range.contains(line.0.as_bytes()));
    newest.dedup_by(|a, b| (&a.0, &a.1) == (&b.0, &b.1));
    assert_eq!(store.scan(&Scan::new(range.clone())).unwrap(), newest);

    let picks: Vec<_> = (0..random.usize(..4))
        .map(|_| if random.u8(..4) == 0 { "f".to_owned() } else { random_column(random) })
        .collect();
    let (columns, reverse, offset) = (
        Selection::new(picks.iter().map(|pick| Pick::parse(pick.as_bytes()))),
        random.bool(),
        random.usize(..3),
    );
    let mut picked = newest.clone();
    picked.retain(|line| {
        picks.is_empty() || picks.contains(&line.1) || picks.contains(&line.1[..1].to_owned())
    });
    let mut by_row: Vec<_> = picked.chunk_by(|a, b| a.0 == b.0).collect();
    if reverse {
        by_row.reverse();
    }
    let scan = Scan { columns, reverse, offset: offset as u64, limit: Some(20), ..Scan::new(range.clone()) };
    assert_eq!(
        store.scan(&scan).unwrap(),
        by_row.into_iter().skip(offset).take(20).flatten().cloned().collect::<Vec<_>>(),
        "{scan:?}"
    );

    let mut keys: Vec<_> = newest.into_iter().map(|line| line.0).collect();
    keys.dedup();
    keys.truncate(3);
    let listed = store.scan(&Scan { limit: Some(3), ..Scan::keys(range) }).unwrap();
    assert_eq!(listed.into_iter().map(|line| line.0).collect::<Vec<_>>(), keys);

    let recorded = store.engine.view(&store.table).unwrap().recorded_columns().unwrap();
    let is_visible = |column: &Column| expected.iter().any(|line| line.1 == column.to_string());
    assert!(expected.iter().all(|line| recorded.columns.iter().any(|column| column.to_string() == line.1)));
    assert!(!recorded.exact || recorded.columns.iter().all(is_visible));
}

fn run(seed: u64) {
    let random = &mut Rng::with_seed(seed);
    let (rows, mut model) = (
        *random.choice(&[1, 3, 30]).unwrap(),
        Model::new(*random.choice(&[1, 2, 3, 2_147_483_647]).unwrap()),
    );
    let mut store =
        Fixture::new(&format!("f VERSIONS={0} {1}; g VERSIONS={0}", model.versions, random_tuning(random)));
    let scope = Scope::table(&store.table);
    let mut pinned = None;
    let mut snapshots = Vec::new();
    for _ in 0..300 {
        let now = store.clock.load(Relaxed);
        match random.u32(..100) {
            0..=11 => drop(
                store
                    .engine
                    .flush(&Scope { family: random.bool().then(|| "f".into()), ..scope.clone() })
                    .unwrap(),
            ),
            12..=14 => store.compact_some_files(random),
            15 => drop(
                store
                    .engine
                    .compact(&scope, *random.choice(&[Compaction::Major, Compaction::Minor]).unwrap())
                    .unwrap(),
            ),
            16..=17 => (pinned, store) = (None, store.reopen()),
            18..=19 => {
                let puts = random_load(random, rows);
                store.load(&puts).unwrap();
                model.apply(&puts, now);
            }
            20 => store
                .engine
                .alter(&store.table, &|schema| {
                    configure(
                        schema,
                        &format!(
                            "g {}",
                            random_tuning(&mut Rng::with_seed(now as u64)).replace("TRUE", "FALSE")
                        ),
                    )
                })
                .unwrap(),
            21 if model.versions < 4 => {
                model.versions += 1;
                store
                    .engine
                    .alter(&store.table, &|schema| {
                        configure(schema, &format!("f VERSIONS={0}; g VERSIONS={0}", model.versions))
                    })
                    .unwrap();
            }
            22..=23 => store.clock.store(random.i64(15..35), Relaxed),
            24 => pinned = Some((store.engine.view(&store.table).unwrap(), model.lines())),
            25..=29 => store.reshape_somehow(random, rows),
            30 => {
                store.engine.take_snapshot(&store.table, &format!("s{}", snapshots.len())).unwrap();
                snapshots.push(model.clone());
            }
            31 if !snapshots.is_empty() => {
                let number = random.usize(..snapshots.len());
                let view =
                    store.engine.view(&TableName::of_snapshot(&format!("s{number}")).unwrap()).unwrap();
                assert_eq!(
                    lines(&*view, &Scan::new(RowRange::default()).all_versions()).unwrap(),
                    snapshots[number].lines()
                );
                if random.bool() {
                    store.engine.restore(&store.table, &format!("s{number}")).unwrap();
                    model = snapshots[number].clone();
                }
            }
            32 if random.u32(..4) == 0 => {
                store.engine.truncate(&store.table, Bounds::Keep).unwrap();
                model = Model::new(model.versions);
            }
            33 => store.upkeep().unwrap(),
            _ => {
                let mut writes: Vec<_> =
                    (0..random.usize(1..4)).map(|_| Write::random(random, rows)).collect();
                // Reads take short cuts where there is no marker.
                writes.retain(|write| !seed.is_multiple_of(5) || matches!(write, Write::Put(..)));
                assert_eq!(store.write(&writes).is_ok(), model.apply(&writes, now), "{writes:?}");
            }
        }
        check(&store, &model, random, rows);
        if let Some((view, expected)) = pinned.take_if(|_| random.u32(..20) == 0) {
            assert_eq!(lines(&*view, &Scan::new(RowRange::default()).all_versions()).unwrap(), expected);
        }
    }
    drop(pinned);
    store.assert_meta_is_true();
    store.engine.snapshots().iter().for_each(|name| store.engine.delete_snapshot(name).unwrap());
    check(&store, &model, random, rows);
    store.engine.compact(&scope, Compaction::Major).unwrap();
    check(&store, &model, random, rows);
    store.assert_meta_is_true();
    assert_eq!(store.disk.list(Path::new(paths::ARCHIVE)).unwrap(), [], "nothing needs the archive now");
}

impl Fixture {
    fn reshape_somehow(&self, random: &mut Rng, rows: u32) {
        let scope = Scope::table(&self.table);
        let names: Vec<_> =
            self.engine.regions(&scope).unwrap().into_iter().map(|region| region.encoded_name).collect();
        if names.len() > 1 && random.bool() {
            let first = random.usize(..names.len() - 1);
            self.engine
                .merge(&self.table, &names[first..names.len().min(first + random.usize(2..4))])
                .unwrap();
        } else {
            let keys: Vec<_> =
                (0..random.usize(..4)).map(|_| random_row(random, rows + 1).into_bytes()).collect();
            match self.engine.split(&scope, &keys) {
                Err(error) => {
                    assert!(keys.is_empty() && error.to_string().contains("no midpoint"), "{error}")
                }
                Ok(gained) => assert_eq!(self.engine.regions(&scope).unwrap().len(), names.len() + gained),
            }
        }
        self.assert_meta_is_true();
    }

    /// Any adjacent run, where the policy would take all of such small files.
    fn compact_some_files(&self, random: &mut Rng) {
        let (table, start, length) =
            (self.engine.table(&self.table).unwrap(), random.usize(..100), random.usize(1..4));
        let some = |files: usize| start % files..files.min(start % files + length);
        self.engine.compact_stores(&table, |_, store| Some(some(store.files.len()))).unwrap();
    }
}

#[test]
fn random_histories_agree_with_the_model() {
    for seed in 0..120 {
        println!("seed {seed}");
        run(seed);
    }
}
