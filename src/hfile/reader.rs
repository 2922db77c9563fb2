//! An open file: what its tail says, and the loading of its other blocks.

use std::sync::Arc;

use super::block::Block;
use super::bloom::Bloom;
use super::cache::{BlockCache, BlockId};
use super::encoding::{self, Layout};
use super::frame::{BlockKind, Buffers, Extent, FrameReader};
use super::index::{self, Middle};
use super::info::{self, FileInfo, Summary};
use super::trailer::Trailer;
use super::wire::Parsed;
use crate::disk::ReadFile;
use crate::error::{Result, fail};
use crate::model::limits::MAX_ROW_BYTES;
use crate::model::text::Printable;

/// Enough that one read fetches the whole tail of most files.
const TAIL_READ_AHEAD_BYTES: usize = 64 << 10;

pub struct Reader {
    pub(super) frames: FrameReader,
    pub(super) trailer: Trailer,
    pub(super) root: Arc<Block>,
    pub(super) middle: Option<Middle>,
    pub(super) layout: Layout,
    pub(super) cache: Arc<BlockCache>,
    /// What [`describe`](Self::describe) shows of the file info.
    pub(super) info: FileInfo,
    pub(super) number: u64,
    pub(super) bloom: Option<Bloom>,
    pub(super) summary: Summary,
    /// The file is damaged, and the root lists runs of sound blocks in place of leaves.
    pub(super) indexes_runs: bool,
}

impl Reader {
    /// Reads and checks the tail: the root index, the file info, the Bloom filter's index and the trailer.
    pub fn open(file: Arc<dyn ReadFile>, cache: Arc<BlockCache>) -> Result<Arc<Self>> {
        let trailer = Trailer::read(&*file)?;
        let fields = &trailer.fields;
        let buffers = &mut Buffers::reading_ahead(TAIL_READ_AHEAD_BYTES);
        let frames =
            FrameReader::new(file, trailer.compression, trailer.offset, fields.load_on_open_offset, buffers)?;

        let (_, root_extent) = frames.peek(fields.load_on_open_offset, buffers)?;
        let (root, middle) = frames.read(BlockKind::RootIndex, root_extent, buffers, |payload| {
            index::parse_root(payload, fields.root_index_entries, fields.index_levels)
        })?;
        let (_, meta_extent) = frames.peek(root_extent.end(), buffers)?;
        frames.read(BlockKind::RootIndex, meta_extent, buffers, |_| Ok(()))?;
        let (_, info_extent) = frames.peek(meta_extent.end(), buffers)?;
        let mut info = frames.read(BlockKind::FileInfo, info_extent, buffers, FileInfo::parse)?;
        let bad_info = |reason| frames.corrupt(info_extent.offset, reason);
        if fields.file_info_offset != info_extent.offset
            || info.u32(info::TRAILER_CRC).map_err(bad_info)?.is_some_and(|crc| crc != trailer.crc)
        {
            return Err(frames.corrupt(trailer.offset, "the trailer does not match the file info"));
        }

        let order = trailer.order(&*frames.file)?;
        let encoding = match info.encoding() {
            Ok(encoding) => encoding,
            Err(name) => {
                let (path, name) = (frames.file.path().display(), Printable(name));
                fail!(
                    Unsupported,
                    "{path} is encoded as {name}: in HBase, change the encoding and compact it"
                );
            }
        };
        let layout = info.layout(encoding).map_err(bad_info)?;
        let first_key = (!root.is_empty()).then(|| root.key(0));
        let summary = info.summary(&trailer, order, encoding, first_key).map_err(bad_info)?;
        // It can be long, and the summary has it now.
        info.0.remove(info::QUALIFIERS.as_bytes());

        let (mut offset, mut bloom) = (info_extent.end(), None);
        while offset < frames.end {
            let (kind, extent) = frames.peek(offset, buffers)?;
            frames.read(kind, extent, buffers, |payload| {
                if kind == BlockKind::BloomIndex {
                    bloom = Bloom::parse(payload, summary.bloom)?;
                }
                Ok(())
            })?;
            offset = extent.end();
        }
        let (root, number) = (Arc::new(root.kept(order)), cache.new_reader_number());
        Ok(Arc::new(Self {
            frames,
            trailer,
            root,
            middle,
            layout,
            cache,
            info,
            number,
            bloom,
            summary,
            indexes_runs: false,
        }))
    }

    #[inline]
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// One entry of the file info.
    pub fn info_value(&self, name: &str) -> Option<&[u8]> {
        self.info.get(name)
    }

    pub fn size(&self) -> u64 {
        self.frames.file.size()
    }

    /// False only if the file has no cell of the row; or, given a qualifier, no cell of that column and
    /// no family marker in the row.
    pub fn may_contain(&self, row: &[u8], qualifier: Option<&[u8]>) -> Result<bool> {
        let Summary { order, keys: Some((first, last)), has_family_markers, .. } = &self.summary else {
            return Ok(false);
        };
        if order.rows(row, first.as_key().row()).is_lt() || order.rows(row, last.as_key().row()).is_gt() {
            return Ok(false);
        }
        let Some(bloom) = self.bloom.as_ref().filter(|_| row.len() <= MAX_ROW_BYTES) else { return Ok(true) };
        let probe = |qualifier| {
            let load = |extent| self.cached(BlockKind::BloomChunk, extent, Bloom::parse_chunk);
            bloom.may_contain(*order, row, qualifier, load)
        };
        match qualifier {
            _ if !bloom.by_column => probe(b""),
            // A family marker has the empty qualifier.
            Some(qualifier) => Ok(probe(qualifier)? || *has_family_markers && probe(b"")?),
            None => Ok(true),
        }
    }

    pub(super) fn levels(&self) -> usize {
        self.trailer.fields.index_levels as usize
    }

    pub(super) fn block_id(&self, extent: Extent) -> BlockId {
        (self.number, extent.offset)
    }

    /// The kind of an index block that is `depth` levels below the root.
    pub(super) fn node_kind(&self, depth: usize) -> BlockKind {
        if depth + 1 == self.levels() { BlockKind::LeafIndex } else { BlockKind::IntermediateIndex }
    }

    pub(super) fn node(&self, depth: usize, extent: Extent) -> Result<Arc<Block>> {
        if self.indexes_runs {
            return self.index_run(extent);
        }
        self.cached(self.node_kind(depth), extent, |payload| {
            Ok(index::parse_node(payload)?.kept(self.summary.order))
        })
    }

    /// Reads a data block from the file. After an error, `block` must not be read.
    pub(super) fn read_data(&self, extent: Extent, buffers: &mut Buffers, block: &mut Block) -> Result<()> {
        let kind = encoding::block_kind(self.layout.encoding);
        self.frames.read(kind, extent, buffers, |payload| self.layout.decode(payload, block))
    }

    /// Index blocks and Bloom chunks are few and serve many reads, so they are always cached.
    fn cached(
        &self,
        kind: BlockKind,
        extent: Extent,
        parse: impl FnOnce(&[u8]) -> Parsed<Block>,
    ) -> Result<Arc<Block>> {
        let id = self.block_id(extent);
        if let Some(block) = self.cache.get(id) {
            return Ok(block);
        }
        Ok(self.cache.insert(id, self.frames.read(kind, extent, &mut Buffers::default(), parse)?))
    }
}
