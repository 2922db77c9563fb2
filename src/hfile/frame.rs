//! What surrounds every block on disk: a header before its compressed payload, and checksums after.

use std::sync::Arc;

use strum::{EnumCount, VariantArray};

use super::wire::{Input, Parsed, put_u32, put_u64};
use crate::codec::{self, Compressor};
use crate::disk::{ReadFile, WriteFile};
use crate::error::{Error, Result};
use crate::model::Compression;

pub const HEADER_BYTES: usize = 33;
pub const MAGIC_BYTES: usize = 8;
/// Bounds what a wrong size can make us allocate.
pub const MAX_BLOCK_BYTES: usize = 256 << 20;
const BYTES_PER_CHECKSUM: usize = 16 << 10;
const WRITE_BYTES: usize = 1 << 20;
const WRITE_BACK_BYTES: u64 = 4 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, VariantArray)]
pub enum BlockKind {
    Data,
    EncodedData,
    LeafIndex,
    IntermediateIndex,
    /// Also the index of meta blocks.
    RootIndex,
    BloomChunk,
    Meta,
    FileInfo,
    BloomIndex,
    DeleteFamilyBloomIndex,
}

impl BlockKind {
    pub fn at_start_of(bytes: &[u8]) -> Option<Self> {
        let magic = bytes.first_chunk()?;
        Self::VARIANTS.iter().copied().find(|kind| kind.magic() == magic)
    }

    pub fn is_data(self) -> bool {
        matches!(self, Self::Data | Self::EncodedData)
    }

    pub fn follows_all_data(self) -> bool {
        !self.is_data() && !matches!(self, Self::LeafIndex | Self::BloomChunk)
    }

    fn magic(self) -> &'static [u8; MAGIC_BYTES] {
        match self {
            Self::Data => b"DATABLK*",
            Self::EncodedData => b"DATABLKE",
            Self::LeafIndex => b"IDXLEAF2",
            Self::IntermediateIndex => b"IDXINTE2",
            Self::RootIndex => b"IDXROOT2",
            Self::BloomChunk => b"BLMFBLK2",
            Self::Meta => b"METABLKc",
            Self::FileInfo => b"FILEINF2",
            Self::BloomIndex => b"BLMFMET2",
            Self::DeleteFamilyBloomIndex => b"DFBLMET2",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
pub enum Checksum {
    None,
    Crc32,
    Crc32c,
}

/// Where a block lies, header and checksums included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extent {
    pub offset: u64,
    pub size: u32,
}

impl Extent {
    pub const BYTES: usize = 12;

    pub fn parse(input: &mut Input<'_>) -> Parsed<Self> {
        Ok(Self { offset: input.u64()?, size: input.u32()? })
    }

    pub fn put(self, out: &mut Vec<u8>) {
        put_u64(out, self.offset);
        put_u32(out, self.size as usize);
    }

    pub fn end(self) -> u64 {
        self.offset.saturating_add(self.size.into())
    }
}

/// Frames blocks one after another, and passes them on in large writes.
pub struct FrameWriter {
    file: Arc<dyn WriteFile>,
    compressor: Compressor,
    pending: Vec<u8>,
    written_bytes: u64,
    plain_bytes: u64,
    /// HBase's reverse scans follow these links.
    last_offsets: [u64; BlockKind::COUNT],
}

impl FrameWriter {
    pub fn new(file: Arc<dyn WriteFile>, compressor: Compressor) -> Self {
        let last_offsets = [u64::MAX; BlockKind::COUNT];
        Self { file, compressor, pending: Vec::new(), written_bytes: 0, plain_bytes: 0, last_offsets }
    }

    /// Where the next block will start.
    pub fn offset(&self) -> u64 {
        self.written_bytes + self.pending.len() as u64
    }

    /// Headers and uncompressed payloads so far.
    pub fn plain_bytes(&self) -> u64 {
        self.plain_bytes
    }

    /// -1 if there is none yet.
    pub fn last_offset(&self, kind: BlockKind) -> i64 {
        self.last_offsets[kind as usize] as i64
    }

    pub fn write(&mut self, kind: BlockKind, payload: &[u8]) -> Result<Extent> {
        let (offset, start) = (self.offset(), self.pending.len());
        self.pending.resize(start + HEADER_BYTES, 0);
        self.compressor.compress(payload, &mut self.pending);
        let end = self.pending.len();
        let size = end - start + checksum_bytes(end - start, BYTES_PER_CHECKSUM);

        let mut header = Vec::with_capacity(HEADER_BYTES);
        header.extend_from_slice(kind.magic());
        put_u32(&mut header, size - HEADER_BYTES);
        put_u32(&mut header, payload.len());
        put_u64(&mut header, std::mem::replace(&mut self.last_offsets[kind as usize], offset));
        header.push(Checksum::Crc32c as u8);
        put_u32(&mut header, BYTES_PER_CHECKSUM);
        put_u32(&mut header, end - start);
        self.pending[start..][..HEADER_BYTES].copy_from_slice(&header);

        for from in (start..end).step_by(BYTES_PER_CHECKSUM) {
            let sum = codec::crc32c(&self.pending[from..end.min(from + BYTES_PER_CHECKSUM)]);
            self.pending.extend_from_slice(&sum.to_be_bytes());
        }
        self.plain_bytes += (HEADER_BYTES + payload.len()) as u64;
        if self.pending.len() >= WRITE_BYTES {
            self.file.append(&self.pending)?;
            let before = self.written_bytes;
            self.written_bytes += self.pending.len() as u64;
            if before / WRITE_BACK_BYTES != self.written_bytes / WRITE_BACK_BYTES {
                self.file.expect_sync();
            }
            self.pending.clear();
        }
        Ok(Extent { offset, size: size as u32 })
    }

    pub fn finish(mut self, trailer: &[u8]) -> Result<()> {
        self.pending.extend_from_slice(trailer);
        self.file.append(&self.pending)?;
        self.file.sync()
    }
}

fn checksum_bytes(checked_bytes: usize, bytes_per_checksum: usize) -> usize {
    4 * checked_bytes.div_ceil(bytes_per_checksum)
}

pub struct Header {
    pub kind: BlockKind,
    pub size: usize,
    plain_bytes: usize,
    /// Where the last block of its kind starts.
    pub previous: Option<u64>,
    pub checksum: Checksum,
    bytes_per_checksum: usize,
    /// The header and the stored payload.
    pub checked_bytes: usize,
}

impl Header {
    pub fn parse(bytes: &[u8]) -> Parsed<Self> {
        let mut input = Input(bytes);
        let kind = BlockKind::at_start_of(input.take(MAGIC_BYTES)?).ok_or("no block starts here")?;
        let (size, plain_bytes) = (HEADER_BYTES + input.u32()? as usize, input.u32()? as usize);
        let previous = Some(input.u64()?).filter(|&offset| offset != u64::MAX);
        let checksum = Checksum::from_repr(input.u8()?).ok_or("the block's checksum type is unknown")?;
        let (bytes_per_checksum, checked_bytes) = (input.u32()? as usize, input.u32()? as usize);
        if bytes_per_checksum == 0
            || checked_bytes < HEADER_BYTES
            || size != checked_bytes + checksum_bytes(checked_bytes, bytes_per_checksum)
        {
            return Err("the sizes in the block's header disagree");
        }
        if size.max(plain_bytes) > MAX_BLOCK_BYTES {
            return Err("the block claims to be over 256 MiB");
        }
        Ok(Self { kind, size, plain_bytes, previous, checksum, bytes_per_checksum, checked_bytes })
    }

    /// The stored payload of `block`, if its checksums hold.
    pub fn checked_payload<'a>(&self, block: &'a [u8]) -> Parsed<&'a [u8]> {
        let (checked, sums) = block.split_at(self.checked_bytes);
        let mut slices = checked.chunks(self.bytes_per_checksum).zip(sums.as_chunks().0);
        let sound = slices.all(|(slice, &sum)| match self.checksum {
            Checksum::None => true,
            Checksum::Crc32 => codec::crc32(slice) == u32::from_be_bytes(sum),
            Checksum::Crc32c => codec::crc32c(slice) == u32::from_be_bytes(sum),
        });
        if sound { Ok(&checked[HEADER_BYTES..]) } else { Err("the block's checksum is wrong") }
    }
}

/// The bytes last read from one file, and room to decompress them.
#[derive(Default)]
pub struct Buffers {
    /// The next read of the file fetches this much more than it needs.
    pub read_ahead_bytes: usize,
    offset: u64,
    stored: Vec<u8>,
    plain: Vec<u8>,
}

impl Buffers {
    pub fn reading_ahead(read_ahead_bytes: usize) -> Self {
        Self { read_ahead_bytes, ..Self::default() }
    }
}

/// Reads the blocks of one file.
pub struct FrameReader {
    pub file: Arc<dyn ReadFile>,
    pub compression: Compression,
    /// Every block must name this one, so that one damaged byte cannot turn a block's checking off.
    pub checksum: Checksum,
    /// Where the trailer starts.
    pub end: u64,
}

impl FrameReader {
    /// Takes the file's checksum type from the block at `offset`.
    pub fn new(
        file: Arc<dyn ReadFile>,
        compression: Compression,
        end: u64,
        offset: u64,
        buffers: &mut Buffers,
    ) -> Result<Self> {
        let reader = Self { file, compression, checksum: Checksum::None, end };
        Ok(Self { checksum: reader.header(offset, buffers)?.checksum, ..reader })
    }

    #[cold]
    pub fn corrupt(&self, offset: u64, reason: impl ToString) -> Error {
        Error::corrupt(self.file.path(), offset, reason)
    }

    /// What the header at `offset` says of its block. Only [`read`](Self::read) shows that to be true.
    pub fn peek(&self, offset: u64, buffers: &mut Buffers) -> Result<(BlockKind, Extent)> {
        let header = self.header(offset, buffers)?;
        Ok((header.kind, Extent { offset, size: header.size as u32 }))
    }

    /// Checks and decompresses a block, and gives its payload to `parse`.
    pub fn read<T>(
        &self,
        kind: BlockKind,
        extent: Extent,
        buffers: &mut Buffers,
        parse: impl FnOnce(&[u8]) -> Parsed<T>,
    ) -> Result<T> {
        let corrupt = |reason| self.corrupt(extent.offset, reason);
        let start = self.fetch(extent, buffers)?;
        let block = &buffers.stored[start..][..extent.size as usize];
        let header = Header::parse(block).map_err(corrupt)?;
        if (header.kind, header.size) != (kind, block.len()) {
            return Err(corrupt("the block is not of the kind and size that belong here"));
        }
        if header.checksum != self.checksum {
            return Err(corrupt("the block's checksum type differs from that of the root index"));
        }
        let mut payload = header.checked_payload(block).map_err(corrupt)?;
        if self.compression != Compression::None {
            buffers.plain.resize(header.plain_bytes, 0);
            codec::decompress(self.compression, payload, &mut buffers.plain).map_err(|cause| {
                self.corrupt(extent.offset, format!("the block is not valid {}: {cause}", self.compression))
            })?;
            payload = &buffers.plain;
        } else if payload.len() != header.plain_bytes {
            return Err(corrupt("the block is compressed, but the trailer names no codec"));
        }
        parse(payload).map_err(corrupt)
    }

    /// The file's bytes, unchecked.
    pub fn stored<'a>(&self, extent: Extent, buffers: &'a mut Buffers) -> Result<&'a [u8]> {
        let start = self.fetch(extent, buffers)?;
        Ok(&buffers.stored[start..][..extent.size as usize])
    }

    fn header(&self, offset: u64, buffers: &mut Buffers) -> Result<Header> {
        Header::parse(self.stored(Extent { offset, size: HEADER_BYTES as u32 }, buffers)?)
            .map_err(|reason| self.corrupt(offset, reason))
    }

    /// Brings `extent` into `buffers.stored`, and returns where it starts there.
    fn fetch(&self, extent: Extent, buffers: &mut Buffers) -> Result<usize> {
        if extent.end() > self.end || extent.size as usize > MAX_BLOCK_BYTES {
            return Err(
                self.corrupt(extent.offset.min(self.end), "a block would run past the last one's end")
            );
        }
        if extent.offset < buffers.offset || extent.end() > buffers.offset + buffers.stored.len() as u64 {
            let end = self.end.min(extent.end() + buffers.read_ahead_bytes as u64);
            buffers.offset = extent.offset;
            buffers.stored.resize((end - extent.offset) as usize, 0);
            self.file.read_at(extent.offset, &mut buffers.stored).inspect_err(|_| buffers.stored.clear())?;
        }
        Ok((extent.offset - buffers.offset) as usize)
    }
}
