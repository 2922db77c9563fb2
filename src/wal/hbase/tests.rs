//! The dictionary against a plain list, and logs that are cut or damaged at every byte.

use std::path::Path;

use bytes::BufMut;

use super::dictionary::Dictionary;
use super::*;
use crate::disk::{Disk, LocalDisk, Overlay};
use crate::model::{KeyBuf, Kind, Timestamp};
use crate::proto::hbase_root::LogKey;

const ENTRIES: u64 = 5;

fn header(header: LogHeader) -> Vec<u8> {
    [MAGIC, &header.encode_length_delimited_to_vec()].concat()
}

/// The log, and where each entry starts and the last ends.
fn plain_log() -> (Vec<u8>, Vec<usize>) {
    let mut log = header(LogHeader::default());
    let mut bounds = vec![log.len()];
    for seq in 0..ENTRIES {
        let (region, table) = (b"1588230740".into(), b"t".into());
        let key = LogKey {
            region,
            table,
            seq: Some(seq),
            write_time: Some(1),
            cell_count: Some(2),
            ..LogKey::default()
        };
        log.extend(key.encode_length_delimited_to_vec());
        for row in [b"a", b"b"] {
            let key = KeyBuf::new(row, b"f", b"q", Timestamp(7), Kind::Put);
            let key = key.as_key().bytes();
            [8 + key.len() + 1, key.len(), 1].into_iter().for_each(|length| log.put_u32(length as u32));
            log.extend([key, b"v"].concat());
        }
        bounds.push(log.len());
    }
    (log, bounds)
}

/// The ids of the entries that were read, and the errors.
fn read(log: &[u8]) -> Result<(Vec<u64>, Vec<Error>)> {
    let (disk, path) = (Overlay::new(Arc::new(LocalDisk::new("/nonexistent")))?, Path::new("log"));
    disk.write(path, log)?;
    let (mut reader, mut ids, mut errors) = (LogReader::open(disk.open(path)?)?, Vec::new(), Vec::new());
    while let Some(entry) = reader.next_entry().transpose() {
        entry.map_or_else(|error| errors.push(error), |entry| ids.push(entry.seq.0));
    }
    Ok((ids, errors))
}

#[test]
fn a_torn_tail_is_dropped_whole_and_is_damage_only_in_a_closed_log() {
    let (log, bounds) = plain_log();
    for end in bounds[0]..=log.len() {
        let whole = Vec::from_iter(0..bounds.partition_point(|&bound| bound <= end) as u64 - 1);
        let (ids, errors) = read(&log[..end]).unwrap();
        assert_eq!((&ids, errors.len()), (&whole, 0), "cut at {end}");
        let (ids, errors) = read(&[&log[..end], TRAILER].concat()).unwrap();
        assert_eq!((&ids, errors.is_empty()), (&whole, bounds.contains(&end)), "closed at {end}");
    }
    assert!(read(&[&log[..], &[0; 100]].concat()).unwrap().1.is_empty());
}

#[test]
fn damage_in_the_middle_costs_one_entry_and_is_never_taken_for_the_end() {
    let (log, bounds) = plain_log();
    for (at, bit) in (bounds[2]..bounds[3]).flat_map(|at| (0..8).map(move |bit| (at, bit))) {
        let mut damaged = log.clone();
        damaged[at] ^= 1 << bit;
        let (ids, errors) = read(&damaged).unwrap();
        assert!(ids.starts_with(&[0, 1]) && ids.ends_with(&[3, 4]), "bit {bit} at {at}: {ids:?}");
        assert!(ids.len() == ENTRIES as usize || !errors.is_empty(), "bit {bit} at {at}");
    }
}

#[test]
fn logs_that_cannot_be_read_are_refused_by_name() {
    for (log, reason) in [
        (header(LogHeader { encryption_key: Some(vec![1]), ..LogHeader::default() }), "log is an encrypted"),
        (
            header(LogHeader { cell_codec: Some("a.IndexedWALEditCodec".into()), ..LogHeader::default() }),
            "a.IndexedWAL",
        ),
        (b"SEQ\x06".to_vec(), "log is a log of HBase before 0.96"),
        (Vec::new(), "no header"),
    ] {
        let error = read(&log).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn a_full_dictionary_forgets_what_was_used_longest_ago() {
    let mut random = fastrand::Rng::with_seed(1);
    for capacity in 1..6 {
        // Slots and their strings, the oldest first.
        let (mut dictionary, mut recent) = (Dictionary::new(capacity), Vec::<(u8, u8)>::new());
        for _ in 0..1000 {
            let string = random.u8(..8);
            let (slot, item) = match recent.iter().position(|&(_, known)| known == string) {
                Some(at) => (recent[at].0, vec![0, recent.remove(at).0]),
                None if recent.len() == capacity => (recent.remove(0).0, vec![0xff, 1, string]),
                None => (recent.len() as u8, vec![0xff, 1, string]),
            };
            recent.push((slot, string));
            assert_eq!(dictionary.expand(&item).ok(), Some(&[string][..]));
        }
    }
}
