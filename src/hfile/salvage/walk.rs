//! Going through a file's blocks from its start, with no index, and finding the next one after damage.

use std::sync::Arc;

use crate::disk::ReadFile;
use crate::error::Result;
use crate::error::{Error, contain_panic};
use crate::hfile::frame::{
    BlockKind, Buffers, Checksum, Extent, FrameReader, HEADER_BYTES, Header, MAGIC_BYTES,
};
use crate::hfile::wire::Parsed;
use crate::model::Compression;

const READ_AHEAD_BYTES: usize = 256 << 10;
const SEARCH_BYTES: usize = 16 << 10;

pub enum Step {
    /// A block whose checksums hold. `previous` is where it says that the last of its kind starts.
    Sound { kind: BlockKind, extent: Extent, previous: Option<u64> },
    /// Bytes that are no such block. `kind` is what they start as; `alone`, that they are one block.
    Damaged { offset: u64, kind: Option<BlockKind>, alone: bool },
}

pub struct Walk {
    frames: FrameReader,
    buffers: Buffers,
    offset: u64,
    /// That of the first sound block.
    pub checksum: Option<Checksum>,
    last_data_offset: Option<u64>,
    /// The way was lost since the last data block, so this may be inside a value that is itself an HFile.
    is_astray: bool,
}

impl Walk {
    pub fn new(file: Arc<dyn ReadFile>, checksum: Option<Checksum>) -> Self {
        let frames =
            FrameReader { end: file.size(), file, compression: Compression::None, checksum: Checksum::None };
        let buffers = Buffers::reading_ahead(READ_AHEAD_BYTES);
        Self { frames, buffers, offset: 0, checksum, last_data_offset: None, is_astray: false }
    }

    pub fn step(&mut self) -> Result<Option<Step>> {
        let offset = self.offset;
        if offset >= self.frames.end {
            return Ok(None);
        }
        let start = self.bytes(offset, HEADER_BYTES)?;
        let (kind, mut alone) = (BlockKind::at_start_of(start), false);
        if let Ok(header) = Header::parse(start) {
            let extent = Extent { offset, size: header.size as u32 };
            self.offset = extent.end();
            if extent.end() <= self.frames.end && self.is_sound(&header, offset)? {
                self.checksum = Some(header.checksum);
                if header.kind.is_data() {
                    (self.last_data_offset, self.is_astray) = (Some(offset), false);
                }
                return Ok(Some(Step::Sound { kind: header.kind, extent, previous: header.previous }));
            }
            // A header states its block's size twice over, so it can be believed where the checksums fail.
            alone = extent.end() >= self.frames.end
                || BlockKind::at_start_of(self.bytes(extent.end(), MAGIC_BYTES)?).is_some();
        }
        if !alone {
            (self.offset, self.is_astray) = (self.next_magic(offset + 1)?, true);
        }
        Ok(Some(Step::Damaged { offset, kind, alone }))
    }

    /// What `parse` makes of a sound block, if it is in this codec and `parse` accepts it.
    pub fn read<T>(
        &mut self,
        (kind, extent): (BlockKind, Extent),
        compression: Compression,
        parse: impl FnOnce(&[u8]) -> Parsed<T>,
    ) -> Result<Option<T>> {
        (self.frames.compression, self.frames.checksum) =
            (compression, self.checksum.expect("a sound block"));
        match contain_panic(|| self.frames.read(kind, extent, &mut self.buffers, parse)) {
            None | Some(Err(Error::Corrupt { .. })) => Ok(None),
            Some(read) => read.map(Some),
        }
    }

    fn is_sound(&mut self, header: &Header, offset: u64) -> Result<bool> {
        let links_back = match header.previous {
            Some(previous) => self.last_data_offset.is_none_or(|last| last <= previous),
            None => false,
        };
        if self.checksum.is_some_and(|checksum| checksum != header.checksum)
            || (self.is_astray && header.kind.is_data() && !links_back)
        {
            return Ok(false);
        }
        let block = self.bytes(offset, header.size)?;
        // With no checksums their room holds zeros, so one damaged byte cannot turn checking off.
        let is_blank = || block[header.checked_bytes..].iter().all(|&byte| byte == 0);
        Ok(header.checked_payload(block).is_ok() && (header.checksum != Checksum::None || is_blank()))
    }

    /// Or the file's end.
    fn next_magic(&mut self, from: u64) -> Result<u64> {
        for offset in (from..self.frames.end).step_by(SEARCH_BYTES) {
            let mut places = self.bytes(offset, SEARCH_BYTES + MAGIC_BYTES - 1)?.windows(MAGIC_BYTES);
            if let Some(found) = places.position(|place| BlockKind::at_start_of(place).is_some()) {
                return Ok(offset + found as u64);
            }
        }
        Ok(self.frames.end)
    }

    /// Fewer at the file's end.
    fn bytes(&mut self, offset: u64, length: usize) -> Result<&[u8]> {
        let size = (self.frames.end - offset).min(length as u64) as u32;
        self.frames.stored(Extent { offset, size }, &mut self.buffers)
    }
}
