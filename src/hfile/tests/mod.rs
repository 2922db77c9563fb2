//! Seeded files, checked against the vectors that they were written from.

mod caching;
mod damage;
mod round_trip;
mod salvage;
mod samples;
mod summary;

use std::path::Path;
use std::sync::Arc;

use super::*;
use crate::disk::{Disk, SimDisk};
use crate::error::Result;
use crate::model::{
    BloomKind, Cell, Compression, Encoding, FamilySchema, KeyBuf, Kind, RowOrder, SeqId, Timestamp,
};

type OwnedCell = (KeyBuf, Vec<u8>, SeqId);

const ENCODINGS: [Encoding; 5] =
    [Encoding::None, Encoding::Prefix, Encoding::Diff, Encoding::FastDiff, Encoding::RowIndexV1];
const CODECS: [Compression; 7] = {
    use Compression::*;
    [None, Gz, Snappy, Lz4, Lzo, Zstd, Brotli]
};
const BLOOMS: [BloomKind; 3] = [BloomKind::None, BloomKind::Row, BloomKind::RowCol];
const FLUSH: Origin = Origin { max_seq: Some(SeqId(1 << 60)), major: false, created: Timestamp(7) };

fn path() -> &'static Path {
    Path::new("file")
}

fn family(
    encoding: Encoding,
    compression: Compression,
    bloom: BloomKind,
    block_size_bytes: u32,
) -> FamilySchema {
    FamilySchema { encoding, compression, bloom, block_size_bytes, ..FamilySchema::new("f") }
}

/// From a small alphabet, so that strings often share a prefix or are equal.
fn random_bytes(random: &mut fastrand::Rng, usual_length: usize) -> Vec<u8> {
    let length = if random.u8(..40) == 0 { random.usize(..400) } else { random.usize(..=usual_length) };
    (0..length).map(|_| b"\0,a\xff"[random.usize(..4)]).collect()
}

fn random_key(random: &mut fastrand::Rng) -> KeyBuf {
    use Kind::*;
    let kind =
        *[Delete, DeleteColumn, DeleteFamily, DeleteFamilyVersion].get(random.usize(..30)).unwrap_or(&Put);
    let row = [b"r", &*random_bytes(random, 4)].concat();
    let qualifier = if kind.covers_family() { Vec::new() } else { random_bytes(random, 2) };
    let timestamp = if random.bool() { random.i64(..3).max(0) } else { random.i64(0..) >> random.u8(..63) };
    KeyBuf::new(&row, b"f", &qualifier, Timestamp(timestamp), kind)
}

fn random_cells(random: &mut fastrand::Rng, count: usize, order: RowOrder) -> Vec<OwnedCell> {
    let mut cells: Vec<OwnedCell> = (0..count)
        .map(|_| (random_key(random), random_bytes(random, 2), SeqId(random.u64(..) >> random.u8(4..64))))
        .collect();
    cells.sort_by(|left, right| order.cells(borrowed(left), borrowed(right)));
    cells
}

/// One put in each of the rows `00000000`, `00000002` and so on.
fn even_rows(count: usize) -> Vec<OwnedCell> {
    let key = |row: usize| KeyBuf::new(&numbered_row(2 * row), b"f", b"q", Timestamp(5), Kind::Put);
    (0..count).map(|row| (key(row), b"value".to_vec(), SeqId(1))).collect()
}

fn numbered_row(number: usize) -> Vec<u8> {
    format!("{number:08}").into_bytes()
}

fn borrowed((key, value, seq): &OwnedCell) -> Cell<'_> {
    Cell::new(key.as_key(), value, *seq)
}

fn write_with(options: WriterOptions, origin: Origin, cells: &[OwnedCell]) -> SimDisk {
    let disk = SimDisk::default();
    let mut writer = Writer::new(disk.create(path()).unwrap(), options);
    cells.iter().for_each(|cell| writer.append(borrowed(cell)).unwrap());
    writer.finish(origin).unwrap();
    disk
}

fn write(family: &FamilySchema, cells: &[OwnedCell]) -> SimDisk {
    write_with(WriterOptions::new(family, RowOrder::Plain), FLUSH, cells)
}

fn open(disk: &SimDisk) -> Result<Arc<Reader>> {
    Reader::open(disk.open(path())?, Arc::new(BlockCache::new(64 << 20)))
}

fn scan(reader: &Arc<Reader>, caching: Caching) -> Result<Vec<OwnedCell>> {
    let (mut cursor, mut cells) = (Cursor::new(Arc::clone(reader), caching), Vec::new());
    cursor.seek(KeyBuf::first_on_row(b"").as_key())?;
    while let Some(cell) = cursor.current() {
        cells.push((cell.key.to_buf(), cell.value.to_vec(), cell.seq));
        cursor.advance()?;
    }
    Ok(cells)
}
