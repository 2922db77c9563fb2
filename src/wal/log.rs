//! Appending to the log, and retiring its segments.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::frame::{FrameHeader, SegmentHeader, segment_path};
use super::{Record, Replayed};
use crate::codec::crc32c;
use crate::disk::{Disk, WriteFile};
use crate::error::{Error, Result};
use crate::model::SeqId;

/// Room is claimed this far ahead, so that most appends need no call for it.
const RESERVE_AHEAD_BYTES: u64 = 1 << 20;

/// A segment that takes no more records.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sealed {
    pub number: u64,
    pub size: u64,
    pub last_seq: SeqId,
}

struct Segment {
    file: Arc<dyn WriteFile>,
    number: u64,
    size: u64,
    reserved: u64,
    synced: u64,
    /// Where the last record ends. Frames after it only vouch for a sync.
    records_end: u64,
}

/// After an [`Error::Stopped`], nobody knows what reached the disk, and the log must not be written again.
/// Any other error leaves it as it was.
pub struct Log {
    disk: Arc<dyn Disk>,
    dir: PathBuf,
    segment_bytes: u64,
    /// Oldest first.
    sealed: VecDeque<Sealed>,
    current: Segment,
}

/// A sync to run without holding the log, so that writers go on meanwhile.
pub struct PendingSync {
    file: Arc<dyn WriteFile>,
    segment: u64,
    size: u64,
}

impl PendingSync {
    pub fn run(&self) -> Result<()> {
        self.file.sync().map_err(Error::fatal)
    }
}

impl Log {
    /// Starts a new segment after those that were replayed. Later records have ids above `last_seq`.
    pub fn start(
        disk: Arc<dyn Disk>,
        dir: &Path,
        replayed: Replayed,
        last_seq: SeqId,
        segment_bytes: u64,
    ) -> Result<Self> {
        let previous = replayed.segments.last();
        if let Some(previous) = previous {
            // Its writer may have been killed, and what was replayed is about to be served.
            disk.sync_file(&segment_path(dir, previous.number))?;
        }
        let (number, previous_size) =
            previous.map_or((1, 0), |previous| (previous.number + 1, previous.size));
        let current = Segment::create(&*disk, dir, SegmentHeader { number, previous_size, last_seq })?;
        Ok(Self { disk, dir: dir.to_owned(), segment_bytes, sealed: replayed.segments.into(), current })
    }

    /// Makes room for a record of `bytes`, whose ids are above `last_seq`.
    pub fn reserve(&mut self, bytes: usize, last_seq: SeqId) -> Result<()> {
        if self.current.size >= self.segment_bytes {
            self.roll(last_seq)?;
        }
        let current = &mut self.current;
        // Half the lead is kept in hand for writers that have been promised room and have yet to use it.
        let needed = current.size + bytes as u64;
        if needed + RESERVE_AHEAD_BYTES / 2 > current.reserved {
            current.file.reserve(needed + RESERVE_AHEAD_BYTES)?;
            current.reserved = needed + RESERVE_AHEAD_BYTES;
        }
        Ok(())
    }

    /// Whether a record of `bytes` fits the room already claimed, with a frame to spare for a sync's witness.
    pub fn has_room(&self, bytes: usize) -> bool {
        self.current.size + (bytes + FrameHeader::BYTES) as u64 <= self.current.reserved
    }

    pub fn append(&mut self, record: &mut Record) -> Result<()> {
        self.current.append(&mut record.frame)?;
        self.current.records_end = self.current.size;
        Ok(())
    }

    /// `None` if every record is synced already.
    pub fn begin_sync(&self) -> Option<PendingSync> {
        let Segment { file, number, size, synced, records_end, .. } = &self.current;
        (records_end > synced).then(|| PendingSync { file: file.clone(), segment: *number, size: *size })
    }

    /// Writes an empty frame as witness, so that damage to the last records is not taken for a torn tail.
    pub fn end_sync(&mut self, sync: PendingSync) -> Result<()> {
        if sync.segment != self.current.number || sync.size <= self.current.synced {
            return Ok(());
        }
        self.current.synced = sync.size;
        self.current.append(&mut [0; FrameHeader::BYTES])
    }

    /// Seals the current segment, if it has any record, and starts the next.
    pub fn roll(&mut self, last_seq: SeqId) -> Result<()> {
        let Segment { number, size, records_end, .. } = self.current;
        if records_end == SegmentHeader::BYTES as u64 {
            return Ok(());
        }
        self.current.file.sync().map_err(Error::fatal)?;
        let header = SegmentHeader { number: number + 1, previous_size: size, last_seq };
        self.current = Segment::create(&*self.disk, &self.dir, header)?;
        self.sealed.push_back(Sealed { number, size, last_seq });
        Ok(())
    }

    /// Removes the sealed segments whose every id is below `oldest_needed`.
    pub fn trim(&mut self, oldest_needed: SeqId) -> Result<()> {
        while let Some(oldest) = self.sealed.front().filter(|oldest| oldest.last_seq < oldest_needed) {
            self.disk.remove(&segment_path(&self.dir, oldest.number))?;
            // One at a time, so that a gap in the numbers always means a lost segment.
            self.disk.sync_dir(&self.dir)?;
            self.sealed.pop_front();
        }
        Ok(())
    }

    pub fn size(&self) -> u64 {
        self.sealed.iter().map(|sealed| sealed.size).sum::<u64>() + self.current.size
    }

    /// The ids up to this one keep the oldest sealed segment alive.
    pub fn oldest_sealed_seq(&self) -> Option<SeqId> {
        self.sealed.front().map(|oldest| oldest.last_seq)
    }
}

impl Segment {
    /// The file takes its name only once its header is synced, so a bad header is always damage.
    fn create(disk: &dyn Disk, dir: &Path, header: SegmentHeader) -> Result<Self> {
        let unnamed = dir.join(".next");
        disk.remove(&unnamed)?;
        let file = disk.create(&unnamed)?;
        file.append(&header.encode())?;
        file.sync()?;
        disk.rename(&unnamed, &segment_path(dir, header.number))
            .and_then(|()| disk.sync_dir(dir))
            .map_err(Error::fatal)?;
        let size = SegmentHeader::BYTES as u64;
        Ok(Self { file, number: header.number, size, reserved: size, synced: size, records_end: size })
    }

    /// Fills in the header that `frame` begins with.
    fn append(&mut self, frame: &mut [u8]) -> Result<()> {
        let (header, payload) = frame.split_at_mut(FrameHeader::BYTES);
        let fields = FrameHeader {
            payload_bytes: payload.len() as u32,
            payload_checksum: crc32c(payload),
            synced: self.synced,
        };
        header.copy_from_slice(&fields.encode(self.number, self.size));
        self.file.append(frame).map_err(Error::fatal)?;
        self.size += frame.len() as u64;
        Ok(())
    }
}
