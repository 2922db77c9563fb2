//! HBase's own logs.

use std::path::Path;

use prost::Message;

use crate::codec::Compressor;
use crate::disk::{Disk, SimDisk};
use crate::error::Result;
use crate::model::{Compression, KeyBuf, Kind, Timestamp};
use crate::proto::hbase_root::{LogHeader, LogKey};
use crate::wal::hbase::LogReader;

fn log(header: LogHeader, entries: &[(&[u8], &[u8], &[u8])]) -> Vec<u8> {
    let mut log = [b"PWAL", &*header.encode_length_delimited_to_vec()].concat();
    for &(region, table, cell) in entries {
        let (seq, write_time, cell_count) = (Some(1), Some(1), Some(1));
        let (region, table) = (region.to_vec(), table.to_vec());
        let key = LogKey { region, table, seq, write_time, cell_count, ..LogKey::default() };
        log.extend([&key.encode_length_delimited_to_vec(), cell].concat());
    }
    log
}

pub fn hbase_logs() -> Vec<Vec<u8>> {
    let key = KeyBuf::new(b"r", b"f", b"q", Timestamp(7), Kind::Put);
    let (key, mut gzipped) = (key.as_key().bytes(), Vec::new());
    let plain = [b"\0\0\0\x1d\0\0\0\x0f\0\0\0\x01", key, b"v\0\x03\0\x01\x70"].concat();
    let closed = log(LogHeader::default(), &[(b"ab", b"t", &plain), (b"cd", b"n:t", &plain)]);

    // A dictionary's word is spelled out after 0xff, and later named by its slot.
    let cell =
        |names: &[u8], value: &[u8], tag: &[u8]| [b"\x0f\x01\x03", names, &key[6..], value, tag].concat();
    let compressed = |value: &[u8], has_value_codec| {
        let (has_dictionaries, has_tag_dictionary) = (Some(true), Some(true));
        let header =
            LogHeader { has_dictionaries, has_tag_dictionary, has_value_codec, ..Default::default() };
        let first = cell(b"\xff\x01r\xff\x01f\xff\x01q", value, b"\xff\x01\x70");
        log(
            header,
            &[(b"\xff\x02ab", b"\xff\x01t", &first), (b"\0\0", b"\0\0", &cell(&[0; 6], value, b"\0\0"))],
        )
    };
    Compressor::new(Compression::Gz).unwrap().compress(b"v", &mut gzipped);
    gzipped.insert(0, gzipped.len() as u8);
    vec![[&closed, &b"\0\0\0\0LAWP"[..]].concat(), compressed(b"v", None), compressed(&gzipped, Some(true))]
}

pub fn read_hbase_log(bytes: &[u8]) -> Result<()> {
    let (disk, path) = (SimDisk::default(), Path::new("log"));
    disk.write(path, bytes)?;
    let (mut reader, mut verdict) = (LogReader::open(disk.open(path)?)?, Ok(()));
    while let Some(entry) = reader.next_entry().transpose() {
        verdict = verdict.and(entry.map(|entry| {
            _ = (entry.closes_region(), entry.compaction());
            entry.cells().for_each(|cell| _ = (cell.key.qualifier(), cell.tags.mob_table()));
        }));
    }
    verdict
}
