//! Reading the log back.

use std::path::Path;

use super::RecordRef;
use super::frame::{FrameHeader, SegmentHeader, segment_number, segment_path};
use super::log::Sealed;
use crate::codec::crc32c;
use crate::disk::Disk;
use crate::error::{Error, Result};
use crate::model::SeqId;

/// What a new [`Log`](super::Log) must know of the old one.
#[derive(Debug, Default)]
pub struct Replayed {
    pub(super) segments: Vec<Sealed>,
}

impl Replayed {
    /// No id in the log is higher.
    pub fn last_seq(&self) -> SeqId {
        self.segments.last().map(|last| last.last_seq).unwrap_or_default()
    }
}

/// Hands each record to `apply`, oldest first, and writes nothing. Only a tail that was never synced may
/// be missing or torn.
pub fn replay(
    disk: &dyn Disk,
    dir: &Path,
    mut apply: impl FnMut(RecordRef<'_>) -> Result<()>,
) -> Result<Replayed> {
    let numbers: Vec<u64> = disk.list(dir)?.iter().filter_map(|entry| segment_number(&entry.name)).collect();
    let mut replayed = Replayed::default();
    for (index, &number) in numbers.iter().enumerate() {
        let path = segment_path(dir, number);
        let sealed_size = match numbers.get(index + 1) {
            Some(&next) if next == number + 1 => Some(read_header(disk, dir, next)?.previous_size as usize),
            Some(_) => {
                return Err(Error::corrupt(&segment_path(dir, number + 1), 0, "this log segment is missing"));
            }
            None => None,
        };
        let mut last_seq = read_header(disk, dir, number)?.last_seq;
        let mut bytes = disk.read(&path)?;
        bytes.truncate(sealed_size.unwrap_or(usize::MAX));

        let mut offset = SegmentHeader::BYTES;
        while let Some(payload) = payload_at(&bytes, number, offset) {
            if !payload.is_empty() {
                let malformed = || Error::corrupt(&path, offset as u64, "a log record is malformed");
                let record = RecordRef::parse(payload).ok_or_else(malformed)?;
                last_seq = record.cells().map(|cell| cell.seq).fold(last_seq, SeqId::max);
                apply(record)?;
            }
            offset += FrameHeader::BYTES + payload.len();
        }
        if sealed_size.map_or_else(|| was_synced(&bytes, number, offset), |size| offset != size) {
            return Err(Error::corrupt(&path, offset as u64, "a log record that was synced is unreadable"));
        }
        replayed.segments.push(Sealed { number, size: offset as u64, last_seq });
    }
    Ok(replayed)
}

fn read_header(disk: &dyn Disk, dir: &Path, number: u64) -> Result<SegmentHeader> {
    let file = disk.open(&segment_path(dir, number))?;
    let mut bytes = [0; SegmentHeader::BYTES];
    file.read_at(0, &mut bytes)?;
    let header = SegmentHeader::decode(&bytes).filter(|header| header.number == number);
    header.ok_or_else(|| Error::corrupt(file.path(), 0, "the log segment's header is unreadable"))
}

fn payload_at(bytes: &[u8], segment: u64, offset: usize) -> Option<&[u8]> {
    let header = FrameHeader::decode(bytes, segment, offset)?;
    let payload = bytes[offset + FrameHeader::BYTES..].get(..header.payload_bytes as usize)?;
    (crc32c(payload) == header.payload_checksum).then_some(payload)
}

/// Whether any later frame says that the byte at `offset` had been synced.
fn was_synced(bytes: &[u8], segment: u64, offset: usize) -> bool {
    (offset..bytes.len())
        .filter_map(|at| FrameHeader::decode(bytes, segment, at))
        .any(|later| later.synced > offset as u64)
}
