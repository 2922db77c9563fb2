//! The records of one segment, and the damage between them.

use std::path::{Path, PathBuf};

use super::RecordRef;
use super::frame::{FrameHeader, MAGIC, SegmentHeader};
use crate::codec::crc32c;
use crate::disk::{Disk, ReadFile};
use crate::error::{Error, Result};

pub fn is_segment(file: &dyn ReadFile) -> bool {
    let mut magic = [0; MAGIC.len()];
    file.read_at(0, &mut magic).is_ok() && magic == *MAGIC
}

pub struct Segment {
    path: PathBuf,
    number: u64,
    bytes: Vec<u8>,
    /// What the next segment says of this one.
    sealed_size: Option<usize>,
}

impl Segment {
    /// On its own, and under any name.
    pub fn read(disk: &dyn Disk, path: &Path) -> Result<Self> {
        let bytes = disk.read(path)?;
        let header = SegmentHeader::decode(&bytes).ok_or_else(|| unreadable_header(path))?;
        Ok(Self::new(path.to_owned(), header.number, bytes, None))
    }

    pub(super) fn new(path: PathBuf, number: u64, mut bytes: Vec<u8>, sealed_size: Option<usize>) -> Self {
        bytes.truncate(sealed_size.unwrap_or(usize::MAX));
        Self { path, number, bytes, sealed_size }
    }

    pub fn records(&self) -> Records<'_> {
        Records { segment: self, offset: SegmentHeader::BYTES, has_ended: false }
    }

    fn payload_at(&self, offset: usize) -> Option<&[u8]> {
        let header = FrameHeader::decode(&self.bytes, self.number, offset)?;
        let payload = self.bytes[offset + FrameHeader::BYTES..].get(..header.payload_bytes as usize)?;
        (crc32c(payload) == header.payload_checksum).then_some(payload)
    }

    /// Whether the next segment, or any later frame, says that the byte at `offset` had been synced.
    fn was_synced(&self, offset: usize) -> bool {
        let mut later =
            (offset..self.bytes.len()).filter_map(|at| FrameHeader::decode(&self.bytes, self.number, at));
        self.sealed_size
            .map_or_else(|| later.any(|frame| frame.synced > offset as u64), |size| offset != size)
    }
}

pub(super) fn unreadable_header(path: &Path) -> Error {
    Error::corrupt(path, 0, "the log segment's header is unreadable")
}

/// Gives an error for each damaged stretch, and goes on after it. A torn tail is no damage.
pub struct Records<'a> {
    segment: &'a Segment,
    /// After the last sound frame so far, or at the next.
    pub(super) offset: usize,
    has_ended: bool,
}

impl<'a> Iterator for Records<'a> {
    type Item = Result<RecordRef<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.has_ended {
            let (segment, start) = (self.segment, self.offset);
            let damage = |reason| Error::corrupt(&segment.path, start as u64, reason);
            let Some(payload) = segment.payload_at(start) else {
                if !segment.was_synced(start) {
                    break;
                }
                let sound = (start..segment.bytes.len()).find(|&at| segment.payload_at(at).is_some());
                (self.offset, self.has_ended) = (sound.unwrap_or(start), sound.is_none());
                return Some(Err(damage("a log record that was synced is unreadable")));
            };
            self.offset += FrameHeader::BYTES + payload.len();
            if !payload.is_empty() {
                return Some(RecordRef::parse(payload).ok_or_else(|| damage("a log record is malformed")));
            }
        }
        None
    }
}
