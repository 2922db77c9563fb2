//! `db_bench`'s workloads as calls of the library. A key is a row, and its value is that row's one cell.

use std::iter::repeat_with;
use std::path::Path;

use anyhow::{Result, ensure};
use cellfs::engine::Options;
use cellfs::model::{Address, Batch, Compression, Mutation, RowRange, Scan, TableSchema, Tables, When};
use fastrand::Rng;

use super::{CACHE_BYTES, KEY_BYTES, VALUE_BYTES, WRITE_BUFFER_BYTES};
use crate::figures::{Figures, rate};
use crate::library::{FAMILY, Store};
use crate::plan::Plan;
use crate::values::Values;
use crate::workload::Workload::{FillRandom, ReadRandom, SeekRandom};

type Key = [u8; KEY_BYTES];
type Entry<'a> = (Key, &'a [u8]);

pub fn measure(plan: &Plan, dir: &Path, figures: &mut Figures) -> Result<()> {
    let (count, values, mut rng) = (super::count(plan), Values::new(VALUE_BYTES), Rng::with_seed(1));
    let mut filled = None;
    for step in super::steps(plan) {
        let keys: Vec<Key> = repeat_with(|| key(rng.usize(..count))).take(count).collect();
        if step == FillRandom {
            drop(filled.take());
            let writes: Vec<Entry> = keys.into_iter().zip((0..).map(|number| values.get(number))).collect();
            let store = create(dir)?;
            figures.record(step, fill(&store, &writes)?)?;
            let entries = newest(writes);
            expect_entries(&store, &entries)?;
            filled = Some((store, entries));
            continue;
        }
        let (store, entries) = filled.as_ref().expect("a fill comes first");
        let figure = match step {
            ReadRandom => get(store, &with_answers(keys, entries))?,
            SeekRandom => seek(store, &with_answers(keys, entries))?,
            _ => scan(store, entries.len())?,
        };
        figures.record(step, figure)?;
    }
    Ok(())
}

/// As `db_bench` lays it out: the number in eight bytes, high end first, and then the digit 0.
fn key(number: usize) -> Key {
    let mut key = [b'0'; KEY_BYTES];
    key[..8].copy_from_slice(&(number as u64).to_be_bytes());
    key
}

fn address(row: &Key) -> Address<'_> {
    Address { row, family: FAMILY.as_bytes(), qualifier: b"" }
}

fn create(dir: &Path) -> Result<Store> {
    let mut schema = TableSchema { flush_size_bytes: WRITE_BUFFER_BYTES as u64, ..TableSchema::default() };
    // RocksDB keeps no older values either, and has no codec here.
    let family = schema.family_or_new(FAMILY);
    (family.versions, family.compression) = (1, Compression::None);
    let options = Options {
        memstore_bytes: 2 * WRITE_BUFFER_BYTES,
        block_cache_bytes: CACHE_BYTES,
        ..Options::default()
    };
    Store::create(dir, options, schema)
}

/// What the writes leave, in order of key.
fn newest(mut writes: Vec<Entry>) -> Vec<Entry> {
    writes.reverse();
    writes.sort_by_key(|&(key, _)| key);
    writes.dedup_by_key(|&mut (key, _)| key);
    writes
}

/// Each key with the first entry at or after it, so that no timed loop has to search for that.
fn with_answers<'a>(keys: Vec<Key>, entries: &[Entry<'a>]) -> Vec<(Key, Option<Entry<'a>>)> {
    let answer = |key: Key| entries.get(entries.partition_point(|entry| entry.0 < key)).copied();
    keys.into_iter().map(|key| (key, answer(key))).collect()
}

fn fill(store: &Store, writes: &[Entry]) -> Result<f64> {
    rate(writes.len(), || {
        for (key, value) in writes {
            store
                .engine
                .mutate(&store.table, &[Mutation::Put { cell: address(key), when: When::Now, value }])?;
        }
        Ok(())
    })
}

fn get(store: &Store, reads: &[(Key, Option<Entry>)]) -> Result<f64> {
    rate(reads.len(), || {
        for (key, answer) in reads {
            let found = store.view()?.get(address(key))?;
            let expected = answer.filter(|entry| entry.0 == *key).map(|entry| entry.1);
            ensure!(found.as_ref().map(|version| &version.value[..]) == expected, "{key:?} is wrong");
        }
        Ok(())
    })
}

/// Each seek has a new view and cursor, as it has a new iterator in `db_bench`.
fn seek(store: &Store, reads: &[(Key, Option<Entry>)]) -> Result<f64> {
    let (mut scan, mut batch) = (Scan { limit: Some(1), ..Scan::new(RowRange::default()) }, Batch::default());
    rate(reads.len(), || {
        for (key, answer) in reads {
            key[..].clone_into(&mut scan.rows.start);
            store.view()?.scan(&scan)?.fill(&mut batch)?;
            let found = batch.cells().next().map(|cell| (cell.key.row(), cell.value));
            ensure!(
                found == answer.as_ref().map(|(key, value)| (&key[..], *value)),
                "{key:?} leads elsewhere"
            );
        }
        Ok(())
    })
}

/// Adds up sizes, as `db_bench` does. The contents were compared after the fill.
fn scan(store: &Store, rows: usize) -> Result<f64> {
    rate(rows, || {
        let (mut cursor, mut batch) =
            (store.view()?.scan(&Scan::new(RowRange::default()))?, Batch::default());
        let mut bytes = 0;
        while cursor.fill(&mut batch)? {
            bytes += batch.cells().map(|cell| cell.key.row().len() + cell.value.len()).sum::<usize>();
        }
        ensure!(bytes == rows * (KEY_BYTES + VALUE_BYTES), "{bytes} bytes are not {rows} rows");
        Ok(())
    })
}

fn expect_entries(store: &Store, entries: &[Entry]) -> Result<()> {
    let (mut expected, mut right) = (entries.iter(), true);
    store.view()?.visit(&Scan::new(RowRange::default()), &mut |cell| {
        right &= expected.next().is_some_and(|(key, value)| key == cell.key.row() && *value == cell.value);
    })?;
    ensure!(right && expected.next().is_none(), "the table does not hold what was written");
    Ok(())
}
