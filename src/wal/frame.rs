//! The checksummed headers of a segment and of each frame in it.

use std::path::{Path, PathBuf};

use bytes::{Buf, BufMut};

use crate::codec::crc32c;
use crate::model::SeqId;

pub(super) const MAGIC: &[u8; 8] = b"CELLWAL1";

pub(super) fn segment_path(dir: &Path, number: u64) -> PathBuf {
    dir.join(format!("{number:012}.wal"))
}

pub(super) fn segment_number(name: &str) -> Option<u64> {
    name.strip_suffix(".wal")?.parse().ok()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct SegmentHeader {
    pub number: u64,
    /// Where the frames of the segment before end. All of them were synced before this one was made.
    pub previous_size: u64,
    /// No earlier segment holds a higher id, and this one holds only higher ids.
    pub last_seq: SeqId,
}

impl SegmentHeader {
    pub const BYTES: usize = 36;

    pub fn encode(self) -> Vec<u8> {
        let mut bytes = MAGIC.to_vec();
        [self.number, self.previous_size, self.last_seq.0].into_iter().for_each(|field| bytes.put_u64(field));
        bytes.put_u32(crc32c(&bytes));
        bytes
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let bytes = bytes.get(..Self::BYTES)?;
        let mut fields = &bytes[MAGIC.len()..];
        let header = Self {
            number: fields.get_u64(),
            previous_size: fields.get_u64(),
            last_seq: SeqId::stored(fields.get_u64())?,
        };
        (header.encode() == bytes).then_some(header)
    }
}

/// Has a checksum of its own, so that frames can be found again cheaply after a damaged one.
#[derive(Clone, Copy)]
pub(super) struct FrameHeader {
    pub payload_bytes: u32,
    pub payload_checksum: u32,
    /// How much of the segment had been synced.
    pub synced: u64,
}

impl FrameHeader {
    pub const BYTES: usize = 20;

    /// The checksum covers the frame's place too, so a copy of a frame, in a value or left over on the
    /// disk, is never taken for one.
    pub fn encode(self, segment: u64, offset: u64) -> [u8; Self::BYTES] {
        let mut covered = [0; 32];
        let mut fields = &mut covered[..];
        fields.put_u32(self.payload_bytes);
        fields.put_u32(self.payload_checksum);
        [self.synced, segment, offset].into_iter().for_each(|field| fields.put_u64(field));
        let checksum = crc32c(&covered);
        covered[16..Self::BYTES].copy_from_slice(&checksum.to_be_bytes());
        *covered.first_chunk().expect("a header is shorter than what it covers")
    }

    pub fn decode(segment_bytes: &[u8], segment: u64, offset: usize) -> Option<Self> {
        let bytes = segment_bytes.get(offset..)?.first_chunk::<{ Self::BYTES }>()?;
        let mut fields = &bytes[..];
        let header = Self {
            payload_bytes: fields.get_u32(),
            payload_checksum: fields.get_u32(),
            synced: fields.get_u64(),
        };
        let plausible = (SegmentHeader::BYTES as u64..=offset as u64).contains(&header.synced);
        (plausible && header.encode(segment, offset as u64) == *bytes).then_some(header)
    }
}
