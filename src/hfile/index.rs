//! The tree that leads from a key to its data block.
//!
//! An entry's key is at or below the first key under it, and above every key under the entry before.
//! Leaves are written among the data blocks, each after those that it lists; the upper levels come last.

use super::block::Block;
use super::frame::{BlockKind, Extent, FrameWriter};
use super::wire::{Input, Parsed, put_u32, put_vbytes};
use crate::error::Result;
use crate::model::bytes::common_prefix;
use crate::model::{Key, KeyBuf, Kind, RowOrder};

/// However long the keys are, each level is this many times smaller than the one below.
const MIN_ENTRIES: usize = 16;

/// The root's pointer to the entry of the middle data block, when that is in a leaf.
#[derive(Clone, Copy)]
pub struct Middle {
    pub leaf: Extent,
    pub position: usize,
}

/// A short key above `last` and at or below `first`, for the block that `first` starts.
pub fn separator(order: RowOrder, last: Key<'_>, first: Key<'_>) -> KeyBuf {
    fn shortest_above<'a>(low: &[u8], high: &'a [u8]) -> &'a [u8] {
        &high[..=common_prefix(low, high)]
    }
    match order {
        RowOrder::Plain if last.row() != first.row() => {
            KeyBuf::first_on_row(shortest_above(last.row(), first.row()))
        }
        RowOrder::Plain if last.qualifier() != first.qualifier() => {
            let qualifier = shortest_above(last.qualifier(), first.qualifier());
            KeyBuf::first_on_column(first.row(), first.family(), qualifier)
        }
        // In meta's order, a row can sort before its own prefix.
        _ => first.to_buf(),
    }
}

/// The entry under which the first cell at or after `key` lies, unless it starts the next entry's blocks.
#[inline]
pub fn position_of(index: &Block, order: RowOrder, key: Key<'_>) -> usize {
    // Cells with a real key may also end the block before the entry that has this key.
    let past = index.search(key.row(), |entry| {
        let ordering = order.keys(entry, key);
        ordering.is_lt() || ordering.is_eq() && key.kind() == Kind::Search
    });
    past.saturating_sub(1)
}

/// Parses `count` entries in the form of a root, which a Bloom filter's index has too.
pub fn parse_flat(input: &mut Input<'_>, count: u32) -> Parsed<Block> {
    let mut block = Block::default();
    for _ in 0..count {
        let extent = input.take(Extent::BYTES)?;
        block.push(input.vbytes()?, extent);
    }
    block.seal();
    block.shrink_to_fit();
    Ok(block)
}

pub fn parse_root(payload: &[u8], count: u32, levels: u32) -> Parsed<(Block, Option<Middle>)> {
    let mut input = Input(payload);
    let root = with_checked_keys(parse_flat(&mut input, count)?)?;
    let middle = match levels {
        1 => None,
        _ => Some(Middle { leaf: Extent::parse(&mut input)?, position: input.u32()? as usize }),
    };
    if input.is_empty() { Ok((root, middle)) } else { Err("the root index is longer than the trailer says") }
}

/// Parses a leaf or an intermediate block, which has at least one entry.
pub fn parse_node(payload: &[u8]) -> Parsed<Block> {
    const MALFORMED: &str = "the index block's positions are wrong";
    let mut input = Input(payload);
    let count = input.u32()? as usize;
    let mut positions = Input(input.take(4 * (count + 1))?);
    let mut block = Block::default();
    block.bytes.reserve_exact(input.0.len());
    block.slots.reserve_exact(count + 1);
    let mut start = positions.u32()?;
    for _ in 0..count {
        let end = positions.u32()?;
        let mut entry = Input(input.take(end.checked_sub(start).ok_or(MALFORMED)? as usize)?);
        let extent = entry.take(Extent::BYTES)?;
        block.push(entry.0, extent);
        start = end;
    }
    block.seal();
    if count > 0 && input.is_empty() { with_checked_keys(block) } else { Err(MALFORMED) }
}

pub fn with_checked_keys(index: Block) -> Parsed<Block> {
    let sound = (0..index.len()).all(|position| Key::parse(index.key_bytes(position)).is_some());
    if sound { Ok(index) } else { Err("an index key is malformed") }
}

/// The entries of one index block, or of a whole level.
#[derive(Default)]
pub struct Entries {
    entries: Vec<(Vec<u8>, Extent)>,
    bytes: usize,
}

impl Entries {
    pub fn push(&mut self, key: Vec<u8>, extent: Extent) {
        self.bytes += 4 + Extent::BYTES + key.len();
        self.entries.push((key, extent));
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn put_flat(&self, out: &mut Vec<u8>) {
        for (key, extent) in &self.entries {
            extent.put(out);
            put_vbytes(out, key);
        }
    }

    fn fill(&self, block_bytes: usize) -> bool {
        self.bytes >= block_bytes && self.len() >= MIN_ENTRIES
    }

    /// Moves the entries to a block on disk, which `parent` then lists. Returns the size of its payload.
    fn write_node(&mut self, kind: BlockKind, frames: &mut FrameWriter, parent: &mut Self) -> Result<u64> {
        let Self { mut entries, bytes } = std::mem::take(self);
        let mut payload = Vec::with_capacity(8 + bytes);
        put_u32(&mut payload, entries.len());
        let mut position = 0;
        for (key, _) in &entries {
            put_u32(&mut payload, position);
            position += Extent::BYTES + key.len();
        }
        put_u32(&mut payload, position);
        for (key, extent) in &entries {
            extent.put(&mut payload);
            payload.extend_from_slice(key);
        }
        parent.push(entries.swap_remove(0).0, frames.write(kind, &payload)?);
        Ok(payload.len() as u64)
    }
}

pub struct IndexWriter {
    block_bytes: usize,
    leaf: Entries,
    leaves: Entries,
    /// For each leaf, the number of data blocks before its first.
    leaf_starts: Vec<usize>,
    data_blocks: usize,
    payload_bytes: u64,
}

/// What the trailer says of the index.
pub struct WrittenIndex {
    pub root_offset: u64,
    pub root_entries: u32,
    pub levels: u32,
    pub payload_bytes: u64,
}

impl IndexWriter {
    pub fn new(block_bytes: usize) -> Self {
        let (leaf, leaves, leaf_starts) = Default::default();
        Self { block_bytes, leaf, leaves, leaf_starts, data_blocks: 0, payload_bytes: 0 }
    }

    pub fn add(&mut self, key: Key<'_>, data: Extent, frames: &mut FrameWriter) -> Result<()> {
        self.leaf.push(key.bytes().to_vec(), data);
        self.data_blocks += 1;
        if self.leaf.fill(self.block_bytes) { self.write_leaf(frames) } else { Ok(()) }
    }

    /// Writes the last leaf, unless it is the only one and so becomes the root.
    pub fn finish_leaves(&mut self, frames: &mut FrameWriter) -> Result<()> {
        if self.leaves.len() > 0 && self.leaf.len() > 0 { self.write_leaf(frames) } else { Ok(()) }
    }

    /// Writes the levels above the leaves.
    pub fn finish(mut self, frames: &mut FrameWriter) -> Result<WrittenIndex> {
        let middle = self.middle();
        let (mut top, mut levels) = if middle.is_some() { (self.leaves, 2) } else { (self.leaf, 1) };
        while top.len() > MIN_ENTRIES && top.fill(self.block_bytes) {
            let (mut node, mut parent) = <(Entries, Entries)>::default();
            let count = top.len();
            for (position, (key, extent)) in top.entries.into_iter().enumerate() {
                node.push(key, extent);
                if node.fill(self.block_bytes) || position + 1 == count {
                    self.payload_bytes +=
                        node.write_node(BlockKind::IntermediateIndex, frames, &mut parent)?;
                }
            }
            (top, levels) = (parent, levels + 1);
        }
        let mut root = Vec::new();
        top.put_flat(&mut root);
        if let Some(Middle { leaf, position }) = middle {
            leaf.put(&mut root);
            put_u32(&mut root, position);
        }
        Ok(WrittenIndex {
            root_offset: frames.write(BlockKind::RootIndex, &root)?.offset,
            root_entries: top.len() as u32,
            levels,
            payload_bytes: self.payload_bytes + root.len() as u64,
        })
    }

    fn write_leaf(&mut self, frames: &mut FrameWriter) -> Result<()> {
        self.leaf_starts.push(self.data_blocks - self.leaf.len());
        self.payload_bytes += self.leaf.write_node(BlockKind::LeafIndex, frames, &mut self.leaves)?;
        Ok(())
    }

    fn middle(&self) -> Option<Middle> {
        let block = self.data_blocks.checked_sub(1)? / 2;
        let leaf = self.leaf_starts.partition_point(|&start| start <= block).checked_sub(1)?;
        Some(Middle { leaf: self.leaves.entries[leaf].1, position: block - self.leaf_starts[leaf] })
    }
}
