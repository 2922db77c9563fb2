//! HBase's Bloom filter: chunks of bits among the data blocks, each for a run of keys, and their index.

use super::block::Block;
use super::frame::{BlockKind, Extent, FrameWriter};
use super::index::{self, Entries};
use super::wire::{Input, Parsed, put_u32, put_u64, put_vbytes};
use crate::error::Result;
use crate::model::{BloomKind, Key, KeyBuf, Kind, RowOrder, Timestamp};

const VERSION: u32 = 3;
const MURMUR: u32 = 1;
const ROWCOL_COMPARATOR: &[u8] = b"org.apache.hadoop.hbase.CellComparatorImpl";
/// A quarter of HBase's, so that a chunk that is not cached costs little more than a data block.
const CHUNK_BYTES: usize = 32 << 10;
/// With seven hashes, ten bits a key let 0.8% of absent keys through.
const HASHES: u32 = 7;
const BITS_PER_KEY: usize = 10;
const MAX_HASHES: u32 = 255;

/// What ROWCOL hashes: a key with no family.
fn set_column_key(key: &mut KeyBuf, row: &[u8], qualifier: &[u8]) {
    key.set(row, b"", qualifier, Timestamp::LATEST, Kind::Search);
}

/// MurmurHash2, but for the sign that Java gives the last bytes.
#[inline]
fn murmur(bytes: &[u8], seed: u32) -> u32 {
    const M: u32 = 0x5bd1_e995;
    let (words, tail) = bytes.as_chunks();
    let mut hash = words.iter().fold(seed ^ bytes.len() as u32, |hash, &word| {
        let word = u32::from_le_bytes(word).wrapping_mul(M);
        hash.wrapping_mul(M) ^ (word ^ word >> 24).wrapping_mul(M)
    });
    if !tail.is_empty() {
        let word = tail.iter().rfold(0, |word, &byte| word << 8 ^ i32::from(byte as i8));
        hash = (hash ^ word as u32).wrapping_mul(M);
    }
    hash = (hash ^ hash >> 13).wrapping_mul(M);
    hash ^ hash >> 15
}

/// The byte and the mask of each of a key's bits, in a chunk of this size.
#[inline(always)]
fn bits_of(key: &[u8], hashes: u32, chunk_bytes: usize) -> impl Iterator<Item = (usize, u8)> + use<> {
    let first = murmur(key, 0);
    let step = murmur(key, first);
    (0..hashes).map(move |nth| {
        let bit =
            (first.wrapping_add(nth.wrapping_mul(step)) as i32).unsigned_abs() % (8 * chunk_bytes as u32);
        (bit as usize / 8, 1 << (bit % 8))
    })
}

#[derive(Default)]
pub struct BloomWriter {
    by_column: bool,
    column_key: KeyBuf,
    chunk: Vec<u8>,
    chunk_keys: usize,
    chunk_first_key: Vec<u8>,
    /// Chunks and their first keys, waiting for the end of a data block.
    full: Vec<(Vec<u8>, Vec<u8>)>,
    written: Entries,
    total_bytes: u64,
    total_keys: u64,
}

impl BloomWriter {
    pub fn new(kind: BloomKind) -> Option<Self> {
        (kind != BloomKind::None).then(|| Self { by_column: kind == BloomKind::RowCol, ..Self::default() })
    }

    /// Takes the first key of each column.
    #[inline(always)]
    pub fn add(&mut self, key: Key<'_>, starts_row: bool) {
        if starts_row || self.by_column {
            self.set_bits(key);
        }
    }

    #[inline(never)]
    fn set_bits(&mut self, key: Key<'_>) {
        let hashed = hashed_bytes(self.by_column, key, &mut self.column_key);
        if self.chunk_keys == 0 {
            self.chunk.resize(CHUNK_BYTES, 0);
            self.chunk_first_key = hashed.to_vec();
        }
        let chunk = &mut self.chunk[..CHUNK_BYTES];
        for (byte, mask) in bits_of(hashed, HASHES, CHUNK_BYTES) {
            chunk[byte] |= mask;
        }
        self.chunk_keys += 1;
        if self.chunk_keys == 8 * CHUNK_BYTES / BITS_PER_KEY {
            self.close_chunk();
        }
    }

    pub fn write_full_chunks(&mut self, frames: &mut FrameWriter) -> Result<()> {
        for (first_key, chunk) in self.full.drain(..) {
            self.written.push(first_key, frames.write(BlockKind::BloomChunk, &chunk)?);
        }
        Ok(())
    }

    /// Writes the last chunk. Returns the index's payload, and what was hashed for `last`.
    pub fn finish(mut self, last: Key<'_>, frames: &mut FrameWriter) -> Result<(Vec<u8>, Vec<u8>)> {
        if self.chunk_keys > 0 {
            self.close_chunk();
        }
        self.write_full_chunks(frames)?;
        let mut payload = Vec::new();
        put_u32(&mut payload, VERSION as usize);
        put_u64(&mut payload, self.total_bytes);
        put_u32(&mut payload, HASHES as usize);
        put_u32(&mut payload, MURMUR as usize);
        put_u64(&mut payload, self.total_keys);
        put_u64(&mut payload, 8 * self.total_bytes / BITS_PER_KEY as u64);
        put_u32(&mut payload, self.written.len());
        put_vbytes(&mut payload, if self.by_column { ROWCOL_COMPARATOR } else { b"" });
        self.written.put_flat(&mut payload);
        Ok((payload, hashed_bytes(self.by_column, last, &mut self.column_key).to_vec()))
    }

    fn close_chunk(&mut self) {
        let (mut chunk, keys) = (std::mem::take(&mut self.chunk), std::mem::take(&mut self.chunk_keys));
        // A bit's place is a remainder, so the halves of a sparse chunk can be laid over each other.
        while 8 * (chunk.len() / 2) >= keys * BITS_PER_KEY {
            let upper = chunk.split_off(chunk.len() / 2);
            chunk.iter_mut().zip(upper).for_each(|(low, high)| *low |= high);
        }
        self.total_bytes += chunk.len() as u64;
        self.total_keys += keys as u64;
        self.full.push((std::mem::take(&mut self.chunk_first_key), chunk));
    }
}

#[inline]
fn hashed_bytes<'a>(by_column: bool, key: Key<'a>, column_key: &'a mut KeyBuf) -> &'a [u8] {
    if !by_column {
        return key.row();
    }
    set_column_key(column_key, key.row(), key.qualifier());
    column_key.as_key().bytes()
}

/// A filter's index.
pub struct Bloom {
    pub by_column: bool,
    hashes: u32,
    chunks: Block,
}

impl Bloom {
    /// `None` for a filter that cellfs cannot consult. Reads are right without it.
    pub fn parse(payload: &[u8], kind: BloomKind) -> Parsed<Option<Self>> {
        let mut input = Input(payload);
        let (version, _bytes, hashes, hash_kind) = (input.u32()?, input.u64()?, input.u32()?, input.u32()?);
        if kind == BloomKind::None || version != VERSION || hash_kind != MURMUR || hashes > MAX_HASHES {
            return Ok(None);
        }
        let (_keys, _capacity, count, _comparator) =
            (input.u64()?, input.u64()?, input.u32()?, input.vbytes()?);
        let (chunks, by_column) = (index::parse_flat(&mut input, count)?, kind == BloomKind::RowCol);
        let chunks = if by_column { index::with_checked_keys(chunks)? } else { chunks };
        Ok(Some(Self { by_column, hashes, chunks }))
    }

    pub fn parse_chunk(payload: &[u8]) -> Parsed<Block> {
        if payload.is_empty() {
            return Err("a Bloom chunk is empty");
        }
        Ok(Block::of_bytes(payload.to_vec()))
    }

    /// A filter of rows ignores the qualifier.
    pub fn may_contain(
        &self,
        order: RowOrder,
        row: &[u8],
        qualifier: &[u8],
        load: impl FnOnce(Extent) -> Result<std::sync::Arc<Block>>,
    ) -> Result<bool> {
        let mut column_key = KeyBuf::default();
        let (hashed, past) = if self.by_column {
            set_column_key(&mut column_key, row, qualifier);
            let past = self.chunks.partition_point(|first| {
                let first = Key::trusted(first);
                order.rows(first.row(), row).then_with(|| first.qualifier().cmp(qualifier)).is_le()
            });
            (column_key.as_key().bytes(), past)
        } else {
            (row, self.chunks.partition_point(|first| order.rows(first, row).is_le()))
        };
        let Some(position) = past.checked_sub(1) else { return Ok(false) };
        let chunk = &load(self.chunks.child(position))?.bytes;
        Ok(bits_of(hashed, self.hashes, chunk.len()).all(|(byte, mask)| chunk[byte] & mask != 0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hashes_and_bits_are_hbases() {
        assert_eq!(murmur(b"default", 0), 0x198e_c3e3);
        assert_eq!(murmur(b"\xff\xfe\xfd", 0), 0xe320_3b2b);
        let mut chunk = [0; 4];
        for row in ["default", "hbase"] {
            bits_of(row.as_bytes(), 7, 4).for_each(|(byte, mask)| chunk[byte] |= mask);
        }
        assert_eq!(chunk, [0x0f, 0x17, 0x58, 0x41]);
    }
}
