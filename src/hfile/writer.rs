//! Writing a file from cells in order.

use std::sync::Arc;

use super::bloom::BloomWriter;
use super::encoding::{self, Encoder};
use super::frame::{BlockKind, FrameWriter, HEADER_BYTES, MAX_BLOCK_BYTES};
use super::index::{self, IndexWriter};
use super::info::{self, FileInfo};
use super::tally::Tally;
use super::trailer::{self, TRAILER_BYTES};
use crate::codec::{Compressor, crc32c};
use crate::disk::WriteFile;
use crate::error::Result;
use crate::model::bytes::{common_prefix, same_bytes};
use crate::model::{
    BloomKind, Cell, Compression, Encoding, FamilySchema, Key, KeyBuf, RowOrder, SeqId, Timestamp,
};
use crate::proto::hfile::FileTrailer;

/// A block ends here even between equal keys, so that a reader's limit is never in reach.
const FORCED_END_BYTES: usize = MAX_BLOCK_BYTES / 8;
/// Index blocks are the size of data blocks, up to this. An open file keeps one, its root, in memory.
const MAX_INDEX_BLOCK_BYTES: usize = 16 << 10;

#[derive(Clone, Debug)]
pub struct WriterOptions {
    /// False for a bulk load, whose cells take the sequence id in the file's name.
    pub cell_seq_ids: bool,
    /// Must be set if any cell may have tags. It costs every cell a byte or two.
    pub cell_tags: bool,
    family: Vec<u8>,
    order: RowOrder,
    block_size_bytes: u32,
    compression: Compression,
    encoding: Encoding,
    bloom: BloomKind,
}

impl WriterOptions {
    /// A family that asks for BZIP2, which is never written, gets GZ.
    pub fn new(family: &FamilySchema, order: RowOrder) -> Self {
        let &FamilySchema { block_size_bytes, compression, encoding, bloom, .. } = family;
        let compression = if compression == Compression::Bzip2 { Compression::Gz } else { compression };
        let family = family.name.clone().into_bytes();
        Self {
            cell_seq_ids: true,
            cell_tags: false,
            family,
            order,
            block_size_bytes,
            compression,
            encoding,
            bloom,
        }
    }
}

/// How a file came to be.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    /// The last write that the file accounts for; `None` for a bulk load.
    pub max_seq: Option<SeqId>,
    pub major: bool,
    pub created: Timestamp,
}

/// After an error, the file is of no use and the writer must be dropped.
pub struct Writer {
    options: WriterOptions,
    frames: FrameWriter,
    encoder: Encoder,
    index: IndexWriter,
    bloom: Option<BloomWriter>,
    tally: Tally,
    /// The index key of the block being built.
    block_key: KeyBuf,
    last_key: KeyBuf,
}

impl Writer {
    pub fn new(file: Arc<dyn WriteFile>, options: WriterOptions) -> Self {
        let compressor = Compressor::new(options.compression).expect("options hold a codec that is written");
        Self {
            frames: FrameWriter::new(file, compressor),
            encoder: Encoder::new(options.encoding, options.cell_seq_ids, options.cell_tags),
            index: IndexWriter::new(MAX_INDEX_BLOCK_BYTES.min(options.block_size_bytes as usize)),
            bloom: BloomWriter::new(options.bloom),
            tally: Tally::new(),
            block_key: KeyBuf::default(),
            last_key: KeyBuf::default(),
            options,
        }
    }

    /// Panics if the cell is of another family, has tags that the options rule out, or sorts before the last one.
    pub fn append(&mut self, cell: Cell<'_>) -> Result<()> {
        self.append_all([cell])
    }

    /// As [`append`](Self::append), and faster: each key is compared with the one before it where that lies.
    #[inline]
    pub fn append_all<'a>(&mut self, cells: impl IntoIterator<Item = Cell<'a>>) -> Result<()> {
        let (mut kept, mut last) = (std::mem::take(&mut self.last_key), None);
        for cell in cells {
            self.append_after(last.replace(cell.key).unwrap_or(kept.as_key()), cell)?;
        }
        last.into_iter().for_each(|last| kept.copy_from(last));
        self.last_key = kept;
        Ok(())
    }

    /// `last` is not read for the file's first cell.
    #[inline(always)]
    fn append_after(&mut self, last: Key<'_>, cell: Cell<'_>) -> Result<()> {
        let key = cell.key;
        let (mut shared, mut same_column) = (0, false);
        if self.tally.cells == 0 {
            self.block_key.copy_from(key);
        } else {
            let [ours, theirs] = [key, last].map(|key| &key.bytes()[..key.bytes().len() - Key::SUFFIX_BYTES]);
            shared = common_prefix(key.bytes(), last.bytes()).min(ours.len()).min(theirs.len());
            same_column = shared == ours.len();
            let ordering = match (self.options.order, theirs.get(shared), ours.get(shared)) {
                // When the rows are of one length, the first byte that differs decides.
                (RowOrder::Plain, Some(left), Some(right)) if shared >= 2 => left.cmp(right),
                (order, ..) => order.keys(last, key),
            };
            assert!(ordering.is_le(), "{key:?} is appended after {last:?}");

            // HBase expects equal keys to share a block.
            let size = self.encoder.plain_bytes();
            if size >= self.options.block_size_bytes as usize && ordering.is_lt() || size >= FORCED_END_BYTES
            {
                let next_key = index::separator(self.options.order, last, key);
                self.write_block()?;
                self.block_key = next_key;
            }
        }
        let row_end = 2 + key.row().len();
        if shared <= row_end + key.family().len() {
            assert!(same_bytes(key.family(), &self.options.family), "{key:?} is of another family");
        }
        if !same_column && let Some(bloom) = &mut self.bloom {
            bloom.add(key, shared < row_end);
        }
        self.encoder.add(cell, (self.tally.cells > 0).then_some(last), shared);
        self.tally.add(cell);
        Ok(())
    }

    /// Writes the tail, and syncs the file.
    pub fn finish(mut self, origin: Origin) -> Result<()> {
        let mut file_info = self.file_info(origin);
        let mut bloom_index = None;
        if self.tally.cells > 0 {
            self.write_block()?;
            self.index.finish_leaves(&mut self.frames)?;
            if let Some(bloom) = self.bloom {
                let (payload, last_key) = bloom.finish(self.last_key.as_key(), &mut self.frames)?;
                file_info.set(info::BLOOM_KIND, self.options.bloom.to_string());
                file_info.set(info::LAST_BLOOM_KEY, last_key);
                bloom_index = Some(payload);
            }
        }
        let Self { mut frames, options, .. } = self;
        let bytes_before_index = frames.plain_bytes();
        let index = self.index.finish(&mut frames)?;
        // HBase requires an index of meta blocks, though we have none.
        frames.write(BlockKind::RootIndex, b"")?;

        // The trailer counts the file info's size, and the file info holds the trailer's CRC.
        file_info.set(info::TRAILER_CRC, [0; 4]);
        let tail_bytes = 2 * HEADER_BYTES
            + file_info.encode().len()
            + bloom_index.as_ref().map_or(0, |payload| HEADER_BYTES + payload.len())
            + TRAILER_BYTES;
        let trailer = trailer::encode(&FileTrailer {
            file_info_offset: frames.offset(),
            load_on_open_offset: index.root_offset,
            uncompressed_index_bytes: index.payload_bytes,
            uncompressed_bytes: bytes_before_index + tail_bytes as u64,
            root_index_entries: index.root_entries,
            meta_index_entries: 0,
            cell_count: self.tally.cells,
            index_levels: index.levels,
            first_data_offset: if self.tally.cells == 0 { -1 } else { 0 },
            last_data_offset: frames.last_offset(encoding::block_kind(options.encoding)),
            comparator: Some(trailer::comparator(options.order).to_owned()),
            codec: Some(trailer::codec_ordinal(options.compression)),
            encryption_key: None,
        });
        file_info.set(info::TRAILER_CRC, crc32c(&trailer).to_be_bytes());
        frames.write(BlockKind::FileInfo, &file_info.encode())?;
        if let Some(payload) = bloom_index {
            frames.write(BlockKind::BloomIndex, &payload)?;
        }
        frames.finish(&trailer)
    }

    fn write_block(&mut self) -> Result<()> {
        let extent = self.frames.write(encoding::block_kind(self.options.encoding), self.encoder.finish())?;
        self.index.add(self.block_key.as_key(), extent, &mut self.frames)?;
        self.bloom.as_mut().map_or(Ok(()), |bloom| bloom.write_full_chunks(&mut self.frames))
    }

    fn file_info(&self, origin: Origin) -> FileInfo {
        let mut file_info = FileInfo::default();
        self.tally.record(&mut file_info);
        file_info.set(info::CREATED, origin.created.0.to_be_bytes());
        file_info.set(info::MAJOR, [if origin.major { 0xff } else { 0 }]);
        file_info.set(info::BLOCK_SIZE, self.options.block_size_bytes.to_be_bytes());
        match origin.max_seq {
            Some(seq) => file_info.set(info::MAX_SEQ, seq.0.to_be_bytes()),
            None => file_info.set(info::BULK_LOAD_TIME, origin.created.0.to_be_bytes()),
        }
        if self.tally.cells > 0 {
            file_info.set(info::LAST_KEY, self.last_key.as_key().bytes());
        }
        if self.options.cell_seq_ids {
            file_info.set(info::CELL_VERSION, 1_u32.to_be_bytes());
            file_info.set(info::MAX_CELL_SEQ, self.tally.max_seq.0.to_be_bytes());
        }
        if let Some(bytes) = self.encoder.max_tags_bytes() {
            file_info.set(info::MAX_TAGS_BYTES, (bytes as u32).to_be_bytes());
            file_info.set(info::TAGS_COMPRESSED, [0]);
        }
        if self.options.encoding != Encoding::None {
            file_info.set(info::ENCODING, self.options.encoding.to_string());
        }
        file_info
    }
}
