use std::path::Path;
use std::sync::Arc;

use super::*;
use crate::disk::{Disk, Scratch, SimDisk};
use crate::error::{Error, Result};
use crate::model::RowRange;

type Records = Vec<(Vec<u8>, Vec<u8>)>;

fn sorter_of(disk: &SimDisk, memory_bytes: usize, records: &Records) -> Result<Sorter> {
    let mut sorter =
        Sorter::new(Scratch::new(Arc::new(disk.clone()), ""), super::Allowance::fixed(memory_bytes));
    records.iter().try_for_each(|(key, value)| sorter.push(key, value))?;
    Ok(sorter)
}

fn read(sorter: &mut Sorter, keys: &RowRange) -> Result<Records> {
    let (mut merge, mut records) = (sorter.sorted()?.range(keys)?, Vec::new());
    while let Some(record) = merge.next_record()? {
        records.push((record.key.to_vec(), record.value.to_vec()));
    }
    assert!(merge.next_record()?.is_none());
    Ok(records)
}

/// Keys that repeat, end in zeros, and share prefixes of many lengths.
fn random_records(random: &mut fastrand::Rng, count: usize) -> Records {
    let common = vec![b'p'; random.choice([0, 3, 200]).unwrap()];
    let record = |number: usize| {
        let mut key = common.clone();
        for _ in 0..random.usize(..5) {
            key.extend(vec![random.choice([0, 1, 0xff]).unwrap(); random.choice([1, 2, 7, 20]).unwrap()]);
        }
        (key, number.to_string().repeat(random.usize(1..20)).into_bytes())
    };
    (0..count).map(record).collect()
}

#[test]
fn any_range_comes_in_order_with_the_latest_first_under_any_budget() {
    for (seed, (count, memory_bytes)) in
        [(0, 0), (1, 0), (300, 0), (1500, 2000), (9000, 400_000), (9000, 1 << 30)]
            .repeat(3)
            .into_iter()
            .enumerate()
    {
        let mut random = fastrand::Rng::with_seed(seed as u64);
        let mut records = random_records(&mut random, count);
        let disk = SimDisk::default();
        let mut sorter = sorter_of(&disk, memory_bytes, &records).unwrap();
        records.reverse();
        records.sort_by(|left, right| left.0.cmp(&right.0));
        assert!(read(&mut sorter, &RowRange::default()).unwrap() == records, "seed {seed}");
        for _ in 0..count.min(10) {
            let [start, stop] = [(); 2].map(|()| records[random.usize(..count)].0.clone());
            let keys = RowRange { start, stop };
            let expected: Records = records.iter().filter(|(key, _)| keys.contains(key)).cloned().collect();
            assert!(read(&mut sorter, &keys).unwrap() == expected, "seed {seed}");
        }
        assert!(disk.list(Path::new("")).unwrap().len() < 64, "seed {seed}");
        drop(sorter);
        assert_eq!(disk.list(Path::new("")).unwrap(), []);
    }
}

#[test]
fn the_middle_key_halves_the_records() {
    let records =
        (0..50_000u32).map(|n| ((n * 7919 % 50_000).to_be_bytes().to_vec(), vec![0; 500])).collect();
    for memory_bytes in [8 << 20, 1 << 30] {
        let mut sorter = sorter_of(&SimDisk::default(), memory_bytes, &records).unwrap();
        let middle = sorter.sorted().unwrap().middle_key().unwrap();
        assert!((20_000..30_000).contains(&u32::from_be_bytes(middle.try_into().unwrap())));
    }
}

#[test]
fn a_damaged_run_is_an_error() {
    let records = random_records(&mut fastrand::Rng::with_seed(1), 200);
    for damaged_byte in [0, 3, 5, 100] {
        let disk = SimDisk::default();
        let mut sorter = sorter_of(&disk, 8000, &records).unwrap();
        let file = disk.list(Path::new("")).unwrap().remove(0).name;
        disk.damage(Path::new(&file), |bytes| bytes[damaged_byte] ^= 0x10);
        assert!(matches!(read(&mut sorter, &RowRange::default()), Err(Error::Corrupt { .. })));
    }
}
