//! Reading the log back.

use std::path::Path;

use super::RecordRef;
use super::frame::{SegmentHeader, segment_number, segment_path};
use super::log::Sealed;
use super::segment::{Segment, unreadable_header};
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
    apply: impl FnMut(RecordRef<'_>) -> Result<()>,
) -> Result<Replayed> {
    replay_past_damage(disk, dir, apply, |mut damage| {
        if let Error::Corrupt { reason, .. } = &mut damage {
            reason.push_str("; `cellfs repair` saves the rest of the log");
        }
        Err(damage)
    })
}

/// As [`replay`], but goes on with the next sound record for as long as `damaged` returns `Ok`.
pub fn replay_past_damage(
    disk: &dyn Disk,
    dir: &Path,
    mut apply: impl FnMut(RecordRef<'_>) -> Result<()>,
    mut damaged: impl FnMut(Error) -> Result<()>,
) -> Result<Replayed> {
    let numbers: Vec<u64> = disk.list(dir)?.iter().filter_map(|entry| segment_number(&entry.name)).collect();
    let header_of = |&number: &u64| match read_header(disk, dir, number) {
        Err(damage @ Error::Corrupt { .. }) => damaged(damage).map(|()| None),
        header => header.map(Some),
    };
    let (headers, mut replayed) =
        (numbers.iter().map(header_of).collect::<Result<Vec<_>>>()?, Replayed::default());
    for (index, &number) in numbers.iter().enumerate() {
        let (path, next) = (segment_path(dir, number), numbers.get(index + 1));
        if next.is_some_and(|&next| next != number + 1) {
            damaged(Error::corrupt(&segment_path(dir, number + 1), 0, "this log segment is missing"))?;
        }
        let next_header = headers.get(index + 1).copied().flatten().filter(|next| next.number == number + 1);
        let sealed_size = next_header.map(|next| next.previous_size as usize);
        let mut last_seq = headers[index].map(|header| header.last_seq).unwrap_or_default();
        let bytes = disk.read(&path)?;
        let segment = Segment::new(path, number, bytes, sealed_size);
        let mut records = segment.records();
        for record in &mut records {
            match record {
                Ok(record) => {
                    last_seq = record.cells().map(|cell| cell.seq).fold(last_seq, SeqId::max);
                    apply(record)?;
                }
                Err(damage) => damaged(damage)?,
            }
        }
        replayed.segments.push(Sealed { number, size: records.offset as u64, last_seq });
    }
    Ok(replayed)
}

fn read_header(disk: &dyn Disk, dir: &Path, number: u64) -> Result<SegmentHeader> {
    let file = disk.open(&segment_path(dir, number))?;
    let mut bytes = [0; SegmentHeader::BYTES];
    file.read_at(0, &mut bytes)?;
    let header = SegmentHeader::decode(&bytes).filter(|header| header.number == number);
    header.ok_or_else(|| unreadable_header(file.path()))
}
