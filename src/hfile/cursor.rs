//! A position among a file's cells.

use std::sync::Arc;

use super::block::{Block, Stretch};
use super::frame::{Buffers, Extent};
use super::index;
use super::reader::Reader;
use crate::error::Result;
use crate::interrupt;
use crate::model::{Cell, Key};

/// A read that passes through this many blocks in a row is taken for a scan.
const SHORT_RUN_BLOCKS: usize = 4;
/// A seek this far ahead still continues a run: index leaves and Bloom chunks lie among the data blocks.
const MAX_GAP_BYTES: u64 = 64 << 10;
const MAX_READ_AHEAD_BYTES: usize = 128 << 10;

/// Which data blocks a cursor adds to the cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caching {
    Never,
    /// The block that a seek finds and the first few after it, so that a scan does not empty the cache.
    Normal,
    Keep,
}

/// It is on no cell until the first seek, past the last cell, and after an error.
pub struct Cursor {
    reader: Arc<Reader>,
    caching: Caching,
    block: Option<Arc<Block>>,
    position: usize,
    extent: Extent,
    /// The index blocks from the root down, each with the position of the entry that leads to `block`.
    path: Vec<(Arc<Block>, usize)>,
    /// The number of blocks that were read in file order just before this one.
    run_blocks: usize,
    buffers: Buffers,
}

impl Cursor {
    pub fn new(reader: Arc<Reader>, caching: Caching) -> Self {
        let (extent, path, buffers) = Default::default();
        Self { reader, caching, block: None, position: 0, extent, path, run_blocks: 0, buffers }
    }

    /// A cell of a file that stores no sequence ids has the id 0.
    #[inline]
    pub fn current(&self) -> Option<Cell<'_>> {
        self.block.as_ref()?.cell(self.position)
    }

    #[inline]
    pub fn stretch(&self) -> Option<Stretch<'_>> {
        self.block.as_ref()?.stretch(self.position)
    }

    #[inline]
    pub fn advance(&mut self) -> Result<()> {
        self.advance_by(1)
    }

    /// By no more cells than the stretch has.
    #[inline]
    pub fn advance_by(&mut self, cells: usize) -> Result<()> {
        let Some(block) = &self.block else { return Ok(()) };
        self.position += cells;
        if self.position < block.len() { Ok(()) } else { self.next_block() }
    }

    /// Moves, in either direction, to the first cell at or after `key`.
    pub fn seek(&mut self, key: Key<'_>) -> Result<()> {
        let order = self.reader.summary().order;
        let before = |other: Key<'_>| order.keys(other, key).is_lt();
        let is_here = |block: &Arc<Block>| before(block.key(0)) && !before(block.key(block.len() - 1));
        if !self.block.as_ref().is_some_and(is_here) {
            let block = self.block.take();
            if self.reader.summary().keys.as_ref().is_none_or(|(_, last)| before(last.as_key())) {
                return Ok(());
            }
            let root = &self.reader.root;
            self.path.clear();
            self.path.push((Arc::clone(root), index::position_of(root, order, key)));
            let extent = self.descend(|node| index::position_of(node, order, key))?;
            self.block = Some(match block {
                Some(block) if extent == self.extent => block,
                spare => {
                    let gap = extent.offset.checked_sub(self.extent.end());
                    self.load(extent, spare.is_some() && gap.is_some_and(|gap| gap <= MAX_GAP_BYTES), spare)?
                }
            });
        }
        let block = self.block.as_ref().expect("a block was found or loaded");
        self.position = block.search(key.row(), before);
        if self.position < block.len() { Ok(()) } else { self.next_block() }
    }

    #[inline(never)]
    fn next_block(&mut self) -> Result<()> {
        let spare = self.block.take();
        while let Some((node, position)) = self.path.last_mut() {
            *position += 1;
            if *position < node.len() {
                let extent = self.descend(|_| 0)?;
                self.block = Some(self.load(extent, true, spare)?);
                self.position = 0;
                break;
            }
            self.path.pop();
        }
        Ok(())
    }

    /// Extends the path down to a data block, by the entry that `choose` picks at each level.
    fn descend(&mut self, choose: impl Fn(&Block) -> usize) -> Result<Extent> {
        loop {
            let (node, position) = self.path.last().expect("a path starts at the root");
            let child = node.child(*position);
            if self.path.len() == self.reader.levels() {
                return Ok(child);
            }
            let node = self.reader.node(self.path.len(), child)?;
            let position = choose(&node);
            self.path.push((node, position));
        }
    }

    /// The memory of `spare` is reused if the cache does not share it.
    fn load(&mut self, extent: Extent, in_order: bool, spare: Option<Arc<Block>>) -> Result<Arc<Block>> {
        interrupt::check()?;
        self.extent = extent;

        self.run_blocks = if in_order { self.run_blocks + 1 } else { 0 };
        let is_scan = self.run_blocks >= SHORT_RUN_BLOCKS;
        self.buffers.read_ahead_bytes =
            if is_scan { MAX_READ_AHEAD_BYTES.min(self.run_blocks * extent.size as usize) } else { 0 };

        let (cache, id) = (&self.reader.cache, self.reader.block_id(extent));
        let fills_cache = self.caching == Caching::Keep || self.caching == Caching::Normal && !is_scan;
        if let Some(block) = if fills_cache { cache.get(id) } else { cache.peek(id) } {
            return Ok(block);
        }
        let mut block = spare.and_then(Arc::into_inner).unwrap_or_default();
        self.reader.read_data(extent, &mut self.buffers, &mut block)?;
        Ok(if fills_cache {
            cache.insert(id, block.kept(self.reader.summary().order))
        } else {
            Arc::new(block)
        })
    }
}
