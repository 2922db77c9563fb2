//! Upkeep that time or size makes due, and what keeps a file in the archive.

use std::sync::atomic::Ordering::Relaxed;

use super::{Fixture, configure, lines};
use crate::disk::Disk;
use crate::error::Error;
use crate::layout::paths;
use crate::model::options::Options;
use crate::model::{
    Admin, Compaction, Inspect, Mutation, RowRange, Scan, Scope, TableName, Tables, Timestamp,
};

const DAY: i64 = 86_400_000;

impl Fixture {
    pub(super) fn file_names(&self) -> Vec<String> {
        let state = self.engine.table(&self.table).unwrap().state().unwrap();
        state.files().map(|file| file.id.name.clone()).collect()
    }

    pub(super) fn tend_at(&self, clock: i64) {
        self.clock.store(clock, Relaxed);
        self.upkeep().unwrap();
    }

    fn has_archive(&self) -> bool {
        self.disk.exists(&paths::archived(&paths::table(&self.table))).unwrap()
    }

    pub(super) fn compact_all(&self) {
        self.engine.flush(&Scope::default()).unwrap();
        self.engine.compact(&Scope::default(), Compaction::Major).unwrap();
    }
}

#[test]
fn references_are_rewritten_after_a_while_and_their_parent_goes() {
    let store = Fixture::new("f");
    ["a", "b"].into_iter().for_each(|row| store.put(row, "f:q", "v"));
    store.engine.split(&Scope::table(&store.table), &[]).unwrap();
    store.tend_at(5_000);
    assert_eq!(store.file_names().iter().filter(|name| name.contains('.')).count(), 2);
    store.tend_at(15_000);
    assert!(store.file_names().iter().all(|name| paths::is_hex(name)) && !store.has_archive());
    assert_eq!(store.engine.table(&store.table).unwrap().state().unwrap().retired, []);
    assert_eq!(store.all().unwrap().len(), 2);
}

#[test]
fn a_region_of_any_size_is_split_until_each_part_is_under_the_limit() {
    for rows in [300, 2000] {
        let store = Fixture::new("f");
        store.engine.alter(&store.table, &|schema| schema.set("MAX_FILESIZE", "2M")).unwrap();
        (0..rows).for_each(|row| store.put(&format!("r{row}"), "f:q", &format!("{row:10000}")));
        store.compact_all();
        store.tend_at(20);
        let regions = store.engine.regions(&Scope::table(&store.table)).unwrap();
        let sizes = regions
            .iter()
            .map(|region| region.stores[0].files.iter().map(|file| file.data_bytes).sum::<u64>());
        assert!(
            sizes.clone().all(|size| size <= 2 << 20) && regions.len() <= rows / 80,
            "{:?}",
            sizes.collect::<Vec<_>>()
        );
        assert_eq!(store.all().unwrap().len(), rows);
    }
}

#[test]
fn expired_and_deleted_cells_leave_the_disk_unasked() {
    let store = Fixture::new("f TTL=1d");
    store.put("r", "f:q", "v");
    store.engine.flush(&Scope::default()).unwrap();
    let cells = || {
        let state = store.engine.table(&store.table).unwrap().state().unwrap();
        state.files().map(|file| file.reader().unwrap().summary().cell_count).sum::<u64>()
    };
    store.tend_at(DAY);
    assert_eq!(cells(), 1);
    store.tend_at(2 * DAY);
    assert_eq!(cells(), 0);

    store.engine.alter(&store.table, &|schema| configure(schema, "f TTL=FOREVER")).unwrap();
    store.put("r", "f:q", "v");
    store.mutate(Mutation::DeleteFamily { row: b"r", family: b"f", until: None }).unwrap();
    store.engine.flush(&Scope::default()).unwrap();
    store.tend_at(3 * DAY);
    assert_eq!(cells(), 2);
    store.tend_at(14 * DAY);
    assert_eq!(cells(), 0);
}

#[test]
fn the_archive_keeps_a_file_for_a_view_a_snapshot_and_a_link() {
    let mut store = Fixture::new("f");
    store.put("r", "f:q", "v");
    store.compact_all();
    let (view, expected) = (store.engine.view(&store.table).unwrap(), store.all().unwrap());
    store.compact_all();
    assert_eq!(lines(&*view, &Scan::new(RowRange::default())).unwrap(), expected);
    drop(view);
    store.tend_at(20);
    assert!(!store.has_archive());

    store.engine.take_snapshot(&store.table, "s").unwrap();
    store.compact_all();
    let clone = TableName::parse("clone").unwrap();
    store.engine.create_table(&clone, Default::default(), &[]).unwrap();
    store = store.reopen();
    store.tend_at(20);
    store.engine.restore(&clone, "s").unwrap();
    store.engine.delete_snapshot("s").unwrap();
    store = store.reopen();
    store.tend_at(20);
    assert_eq!(
        lines(&*store.engine.view(&clone).unwrap(), &Scan::new(RowRange::default())).unwrap(),
        expected
    );
    store.compact_all();
    assert!(!store.has_archive());
}

#[test]
fn a_damaged_snapshot_is_an_error_and_its_files_are_kept() {
    let store = Fixture::new("f");
    store.put("r", "f:q", "v");
    store.engine.take_snapshot(&store.table, "s").unwrap();
    store.compact_all();
    let (snapshot, expected) = (TableName::of_snapshot("s").unwrap(), store.all().unwrap());
    for name in [".snapshotinfo", "data.manifest"] {
        let path = paths::snapshot("s").join(name);
        for offset in 0..store.disk.open(&path).unwrap().size() as usize {
            let disk = store.disk.after_power_loss(0);
            disk.damage(&path, |bytes| bytes[offset] ^= 1 << (offset % 8));
            let damaged = Fixture::open(disk, store.clock.clone()).unwrap();
            damaged.tend_at(20);
            match damaged.engine.view(&snapshot) {
                Ok(view) => assert_eq!(lines(&*view, &Scan::new(RowRange::default())).unwrap(), expected),
                Err(error) => {
                    assert!(matches!(error, Error::Corrupt { .. }) && damaged.has_archive(), "{error}")
                }
            }
        }
    }
}

#[test]
fn a_name_that_no_file_can_have_is_refused_before_the_commit() {
    let mut store = Fixture::new("f");
    let schema = store.engine.schema(&store.table).unwrap();
    store.table = TableName::parse(&"t".repeat(230)).unwrap();
    store.engine.create_table(&store.table, (*schema).clone(), &[]).unwrap();
    store.put("r", "f:q", "v");
    store.engine.take_snapshot(&store.table, "s").unwrap();
    assert!(matches!(store.engine.restore(&store.table, "s"), Err(Error::TooLarge(_))));
    store.put("r", "f:q", "still writable");
}

#[test]
fn a_commit_for_hundreds_of_regions_survives_power_loss() {
    let store = Fixture::new("f");
    let rows: Vec<_> = (0..150).map(|row| format!("r{row}")).collect();
    rows.iter().for_each(|row| store.put(row, "f:q", "v"));
    let keys: Vec<_> = rows.into_iter().map(String::into_bytes).collect();
    store.engine.split(&Scope::table(&store.table), &keys).unwrap();
    let recovered = store.after_power_loss(0).unwrap();
    assert_eq!(recovered.all().unwrap(), store.all().unwrap());
    recovered.assert_meta_is_true();
}

#[test]
fn a_read_skips_files_by_key_range_time_range_and_bloom_filter() {
    for (bloom, reads_for_absent_row) in [("NONE", true), ("ROW", false)] {
        let store = Fixture::new(&format!("f BLOCKCACHE=false BLOOMFILTER={bloom}"));
        ["b", "d"].into_iter().for_each(|row| store.put(row, "f:q", "v"));
        store.compact_all();
        let get = |row: &str| Scan::new(RowRange::single(row.as_bytes()));
        let reads_disk = |scan: Scan| store.disk_calls_of(|| drop(store.scan(&scan).unwrap())) > 0;
        // This also brings the filter into the cache.
        assert!(reads_disk(get("b")));
        assert!(
            !reads_disk(Scan::new(RowRange::prefix(b"a"))) && !reads_disk(Scan::new(RowRange::prefix(b"e")))
        );
        assert!(!reads_disk(Scan { since: Timestamp(21), ..get("b") }));
        assert_eq!(reads_disk(get("c")), reads_for_absent_row);
    }
}

#[test]
fn meta_forgets_the_parents_of_a_merged_region_that_is_split_again() {
    let store = Fixture::new("f");
    let scope = Scope::table(&store.table);
    store.engine.split(&scope, &[b"m".to_vec()]).unwrap();
    store.put("z", "f:q", "v");
    let regions = store.engine.regions(&scope).unwrap().into_iter().map(|region| region.encoded_name);
    store.engine.merge(&store.table, &regions.collect::<Vec<_>>()).unwrap();
    store.clock.store(15_000, Relaxed);
    store.engine.split_and_compact().unwrap();
    store.engine.split(&scope, &[b"m".to_vec()]).unwrap();
    store.engine.clean().unwrap();
    store.assert_meta_is_true();
}
