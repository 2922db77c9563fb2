use std::path::Path;
use std::sync::Arc;

use super::*;
use crate::disk::{Disk, SimDisk};
use crate::error::{Error, Result};
use crate::model::{KeyBuf, Kind, SeqId, TableName, Timestamp};

const DIR: &str = "WALs";

/// Logs records 1 to `count`, and syncs the first `synced` of them.
fn write(count: u64, synced: u64, segment_bytes: u64) -> (SimDisk, Log) {
    let disk = SimDisk::default();
    disk.create_dirs(Path::new(DIR)).unwrap();
    let mut log =
        Log::resume(Arc::new(disk.clone()), Path::new(DIR), Replayed::default(), segment_bytes).unwrap();
    for seq in 1..=count {
        let mut record = Record::default();
        record.begin(&TableName::parse("t").unwrap(), SeqId(seq));
        record.push(KeyBuf::new(b"row", b"f", b"q", Timestamp(1), Kind::Put).as_key(), &[seq as u8; 100]);
        log.append(&mut record, SeqId(seq - 1)).unwrap();
        if seq == synced {
            let sync = log.begin_sync().unwrap();
            sync.run().unwrap();
            log.end_sync(sync).unwrap();
        }
    }
    (disk, log)
}

fn read(disk: &SimDisk) -> Result<Vec<u64>> {
    let mut ids = Vec::new();
    replay(disk, Path::new(DIR), |record| {
        assert!(record.cells().all(|cell| cell.value == [cell.seq.0 as u8; 100]));
        ids.extend(record.cells().map(|cell| cell.seq.0));
        Ok(())
    })?;
    Ok(ids)
}

#[test]
fn power_loss_leaves_a_prefix_that_holds_all_that_was_synced() {
    let (disk, _) = write(60, 40, 6000);
    let mut lengths = std::collections::BTreeSet::new();
    for seed in 0..200 {
        let ids = read(&disk.after_power_loss(seed)).unwrap();
        assert!(ids.len() >= 40 && ids.iter().copied().eq(1..=ids.len() as u64), "seed {seed}: {ids:?}");
        lengths.insert(ids.len());
    }
    assert!(lengths.len() > 5, "the unsynced tail should be cut in many places");
}

#[test]
fn a_flipped_bit_is_an_error_or_harmless() {
    let (disk, _) = write(8, 8, 600);
    for segment in disk.list(Path::new(DIR)).unwrap() {
        let path = Path::new(DIR).join(&segment.name);
        for offset in 0..segment.size as usize {
            disk.damage(&path, |bytes| bytes[offset] ^= 4);
            match read(&disk) {
                Ok(ids) => assert_eq!(ids.len(), 8, "{path:?} at {offset}"),
                Err(error) => {
                    assert!(matches!(&error, Error::Corrupt { path: named, .. } if *named == path), "{error}")
                }
            }
            disk.damage(&path, |bytes| bytes[offset] ^= 4);
        }
    }
}

#[test]
fn a_cut_or_missing_sealed_segment_is_an_error() {
    let (disk, _) = write(12, 12, 600);
    let second = frame::segment_path(Path::new(DIR), 2);
    disk.damage(&second, |bytes| bytes.truncate(frame::SegmentHeader::BYTES));
    assert!(read(&disk).unwrap_err().to_string().contains("was synced"));
    disk.remove(&second).unwrap();
    assert!(read(&disk).unwrap_err().to_string().contains("missing"));
}

#[test]
fn trimming_keeps_every_needed_record() {
    let (disk, mut log) = write(12, 12, 600);
    log.trim(SeqId(8), SeqId(12)).unwrap();
    assert_eq!(read(&disk).unwrap(), (5..=12).collect::<Vec<_>>());
}
