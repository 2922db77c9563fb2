//! The decoded blocks that all files share.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::block::Block;

/// Sizes the cache's tables, and keeps a small cache from being cut into shards too small for a block.
const USUAL_BLOCK_BYTES: u64 = 32 << 10;

/// A reader's number, and an offset in its file.
pub(super) type BlockId = (u64, u64);

/// Blocks of files that are gone are never asked for again, and so are soon evicted.
pub struct BlockCache {
    blocks: quick_cache::sync::Cache<BlockId, Arc<Block>, ByMemory>,
    readers: AtomicU64,
}

#[derive(Clone)]
struct ByMemory;

impl quick_cache::Weighter<BlockId, Arc<Block>> for ByMemory {
    fn weight(&self, _: &BlockId, block: &Arc<Block>) -> u64 {
        block.memory_bytes() as u64
    }
}

impl BlockCache {
    pub fn new(capacity_bytes: u64) -> Self {
        let estimated_blocks = (capacity_bytes / USUAL_BLOCK_BYTES).max(1) as usize;
        let blocks = quick_cache::sync::Cache::with_weighter(estimated_blocks, capacity_bytes, ByMemory);
        Self { blocks, readers: AtomicU64::new(0) }
    }

    pub fn hits(&self) -> u64 {
        self.blocks.hits()
    }

    pub fn misses(&self) -> u64 {
        self.blocks.misses()
    }

    pub fn used_bytes(&self) -> u64 {
        self.blocks.weight()
    }

    pub(super) fn new_reader_number(&self) -> u64 {
        self.readers.fetch_add(1, Ordering::Relaxed)
    }

    pub(super) fn get(&self, id: BlockId) -> Option<Arc<Block>> {
        self.blocks.get(&id)
    }

    /// As [`get`](Self::get), but does not count as a use.
    pub(super) fn peek(&self, id: BlockId) -> Option<Arc<Block>> {
        self.blocks.peek(&id)
    }

    pub(super) fn insert(&self, id: BlockId, block: Block) -> Arc<Block> {
        let block = Arc::new(block);
        self.blocks.insert(id, Arc::clone(&block));
        block
    }
}
