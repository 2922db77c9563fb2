//! Appending to the log, and retiring its segments.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::frame::{FrameHeader, SegmentHeader, segment_path};
use super::{Record, Replayed};
use crate::codec::crc32c;
use crate::disk::{Disk, WriteFile};
use crate::error::{Error, Result};
use crate::model::{Reservation, SeqId};

/// Room is claimed this far ahead, so that most appends need no call for it. Half of it is kept in hand, so that
/// deletes still work on a full disk.
const LEAD_BYTES: u64 = 1 << 20;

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
    claimed: u64,
    synced: u64,
    /// Where the last record ends. Frames after it only vouch for a sync.
    records_end: u64,
}

/// After an [`Error::Stopped`], nobody knows what reached the disk, and the log must not be written again.
/// Any other error leaves it as it was.
///
/// Where a method takes `last_seq`, no id in the log is higher and every later one will be.
pub struct Log {
    disk: Arc<dyn Disk>,
    dir: PathBuf,
    segment_bytes: u64,
    /// Oldest first.
    sealed: VecDeque<Sealed>,
    /// Made by the first write, so that a store on a full disk can be opened.
    current: Option<Segment>,
    /// The sum of the live reservations.
    promised: Arc<AtomicUsize>,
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
    /// Goes on after the segments that were replayed.
    pub fn resume(disk: Arc<dyn Disk>, dir: &Path, replayed: Replayed, segment_bytes: u64) -> Result<Self> {
        if let Some(last) = replayed.segments.last() {
            // Its writer may have been killed, and what was replayed is about to be served.
            disk.sync_file(&segment_path(dir, last.number))?;
            disk.sync_dir(dir)?;
        }
        let (sealed, promised) = (replayed.segments.into(), Arc::default());
        Ok(Self { disk, dir: dir.to_owned(), segment_bytes, sealed, current: None, promised })
    }

    /// Promises room for a record of `bytes`, besides all that was promised before.
    pub fn reserve(&mut self, bytes: usize, last_seq: SeqId) -> Result<Reservation> {
        self.claim(bytes, last_seq).map(|()| Reservation::new(&self.promised, bytes))
    }

    /// On a full disk a record gets what room is left, which is enough if it was promised some.
    pub fn append(&mut self, record: &mut Record, last_seq: SeqId) -> Result<()> {
        let claimed = self.claim(record.size(), last_seq);
        // A frame to spare is for the witness of the next sync.
        let fits =
            |current: &Segment| current.size + (record.size() + FrameHeader::BYTES) as u64 <= current.claimed;
        match (self.current.as_mut(), claimed) {
            (_, Err(error @ Error::Stopped(_))) => Err(error),
            (Some(current), _) if fits(current) => {
                current.append(&mut record.frame).map(|()| current.records_end = current.size)
            }
            (_, claimed) => claimed,
        }
    }

    /// `None` if every record is synced already.
    pub fn begin_sync(&self) -> Option<PendingSync> {
        let Segment { file, number, size, synced, records_end, .. } = self.current.as_ref()?;
        (records_end > synced).then(|| PendingSync { file: file.clone(), segment: *number, size: *size })
    }

    /// Writes an empty frame as witness, so that damage to the last records is not taken for a torn tail.
    pub fn end_sync(&mut self, sync: PendingSync) -> Result<()> {
        match &mut self.current {
            Some(current) if sync.segment == current.number && sync.size > current.synced => {
                current.synced = sync.size;
                current.append(&mut [0; FrameHeader::BYTES])
            }
            _ => Ok(()),
        }
    }

    /// Removes the segments whose every id is below `oldest_needed`. One always stays, to carry `last_seq`.
    pub fn trim(&mut self, oldest_needed: SeqId, last_seq: SeqId) -> Result<()> {
        let newest_size =
            self.current.as_ref().map(|current| current.size).or(self.sealed.back().map(|last| last.size));
        let all_obsolete = oldest_needed > last_seq && newest_size > Some(SegmentHeader::BYTES as u64);
        // On a full disk there is no new segment, and the older ones go all the same.
        let rolled = if all_obsolete { self.roll(0, last_seq) } else { Ok(()) };
        while let Some(oldest) = self.sealed.front().filter(|oldest| oldest.last_seq < oldest_needed)
            && (self.sealed.len() > 1 || self.current.is_some())
            && !matches!(rolled, Err(Error::Stopped(_)))
        {
            self.disk.remove(&segment_path(&self.dir, oldest.number))?;
            // One at a time, so that a gap in the numbers always means a lost segment.
            self.disk.sync_dir(&self.dir)?;
            self.sealed.pop_front();
        }
        rolled
    }

    pub fn size(&self) -> u64 {
        self.sealed
            .iter()
            .map(|sealed| sealed.size)
            .chain(self.current.as_ref().map(|current| current.size))
            .sum()
    }

    /// The ids up to this one keep the oldest sealed segment alive.
    pub fn oldest_sealed_seq(&self) -> Option<SeqId> {
        self.sealed.front().map(|oldest| oldest.last_seq)
    }

    fn claim(&mut self, bytes: usize, last_seq: SeqId) -> Result<()> {
        match &mut self.current {
            Some(current) if current.size < self.segment_bytes => {
                current.claim(self.promised.load(Relaxed) + bytes)
            }
            _ => self.roll(bytes, last_seq),
        }
    }

    /// Seals the current segment, once the next has room for `bytes` and for what has been promised.
    fn roll(&mut self, bytes: usize, last_seq: SeqId) -> Result<()> {
        let sealing = self.current.as_ref().map(|current| Sealed {
            number: current.number,
            size: current.size,
            last_seq,
        });
        let (number, previous_size) =
            sealing.or(self.sealed.back().copied()).map_or((1, 0), |last| (last.number + 1, last.size));

        // The file takes its name only once its header is synced, so a bad header is always damage.
        let unnamed = self.dir.join(".next");
        self.disk.remove(&unnamed)?;
        let (file, size) = (self.disk.create(&unnamed)?, SegmentHeader::BYTES as u64);
        let mut next = Segment { file, number, size, claimed: size, synced: size, records_end: size };
        next.file.append(&SegmentHeader { number, previous_size, last_seq }.encode())?;
        match self.promised.load(Relaxed) + bytes {
            0 => {}
            wanted => next.claim(wanted)?,
        }
        next.file.sync()?;

        let switch = || {
            self.current.as_ref().map_or(Ok(()), |current| current.file.sync())?;
            self.disk.rename(&unnamed, &segment_path(&self.dir, number))?;
            self.disk.sync_dir(&self.dir)
        };
        switch().map_err(Error::fatal)?;
        self.current = Some(next);
        self.sealed.extend(sealing);
        Ok(())
    }
}

impl Segment {
    fn claim(&mut self, bytes: usize) -> Result<()> {
        let needed = self.size + bytes as u64;
        if needed + LEAD_BYTES / 2 > self.claimed {
            self.file.reserve(needed + LEAD_BYTES)?;
            self.claimed = needed + LEAD_BYTES;
        }
        Ok(())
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
