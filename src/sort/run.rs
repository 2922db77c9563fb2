//! A sorted sequence of records, in memory or in a scratch file.
//!
//! A file is a sequence of blocks: `u32` length, `u32` CRC-32C of the records, then whole records.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use super::record::{Record, take_field};
use crate::disk::{ReadFile, ScratchFile};
use crate::error::{Error, Result};

const BLOCK_BYTES: usize = 128 << 10;
const BLOCK_HEADER_BYTES: usize = 8;
/// A longer run has its marks further apart, so memory does not grow with it.
const MAX_MARKS: usize = 256;

pub struct Run {
    place: Place,
    /// In order, and the first is of the first record.
    pub marks: Vec<Mark>,
    /// Roughly the distance between marks.
    pub mark_gap_bytes: u64,
    pub last_key: Vec<u8>,
    pub size_bytes: u64,
}

enum Place {
    Memory(Vec<u8>),
    File { reader: Arc<dyn ReadFile>, _owner: ScratchFile },
}

/// A place at which reading can start.
pub struct Mark {
    pub key: Vec<u8>,
    offset: u64,
}

pub struct RunWriter {
    file: Option<ScratchFile>,
    /// The whole of a run in memory, or else the open block.
    buffer: Vec<u8>,
    written_bytes: u64,
    marks: Vec<Mark>,
    mark_gap_bytes: u64,
    /// Within the buffer.
    last_record: usize,
}

impl RunWriter {
    pub fn in_memory(size_bytes: usize) -> Self {
        Self::new(None, Vec::with_capacity(size_bytes))
    }

    pub fn in_file(file: ScratchFile) -> Self {
        Self::new(Some(file), vec![0; BLOCK_HEADER_BYTES])
    }

    fn new(file: Option<ScratchFile>, buffer: Vec<u8>) -> Self {
        let mark_gap_bytes = if file.is_some() { BLOCK_BYTES as u64 } else { 64 << 10 };
        Self { file, buffer, written_bytes: 0, marks: Vec::new(), mark_gap_bytes, last_record: 0 }
    }

    #[inline]
    pub fn push(&mut self, record: Record<'_>) -> Result<()> {
        if self.marks.is_empty() {
            self.mark(record.key, 0);
        } else if self.file.is_none() {
            self.mark(record.key, self.buffer.len() as u64);
        } else if self.buffer.len() >= BLOCK_BYTES {
            self.write_block()?;
            self.mark(record.key, self.written_bytes);
        }
        self.last_record = self.buffer.len();
        self.buffer.extend_from_slice(record.bytes);
        Ok(())
    }

    /// Does nothing if the last mark is near.
    #[inline]
    fn mark(&mut self, key: &[u8], offset: u64) {
        if self.marks.last().is_some_and(|last| offset < last.offset + self.mark_gap_bytes) {
            return;
        }
        if self.marks.len() == MAX_MARKS {
            self.marks = self.marks.drain(..).step_by(2).collect();
            self.mark_gap_bytes *= 2;
        }
        self.marks.push(Mark { key: key.to_vec(), offset });
    }

    fn write_block(&mut self) -> Result<()> {
        let Some(file) = &self.file else { return Ok(()) };
        let (header, records) = self.buffer.split_at_mut(BLOCK_HEADER_BYTES);
        let length = u32::try_from(records.len()).expect("a record under 4 GiB");
        header[..4].copy_from_slice(&length.to_be_bytes());
        header[4..].copy_from_slice(&crc_fast::crc32_iscsi(records).to_be_bytes());
        file.append(&self.buffer)?;
        self.written_bytes += self.buffer.len() as u64;
        self.buffer.truncate(BLOCK_HEADER_BYTES);
        Ok(())
    }

    /// The run has at least one record.
    pub fn finish(mut self) -> Result<Run> {
        let last_key = take_field(&mut &self.buffer[self.last_record..]).to_vec();
        self.write_block()?;
        let (size_bytes, place) = match self.file {
            Some(file) => (self.written_bytes, Place::File { reader: file.reader()?, _owner: file }),
            None => (self.buffer.len() as u64, Place::Memory(self.buffer)),
        };
        Ok(Run { place, marks: self.marks, mark_gap_bytes: self.mark_gap_bytes, last_key, size_bytes })
    }
}

pub struct RunCursor<'a> {
    run: &'a Run,
    /// A run in memory is one block.
    block: Cow<'a, [u8]>,
    next_block: u64,
    /// The current record, within the block.
    record: Range<usize>,
}

impl<'a> RunCursor<'a> {
    /// Stands before the first record whose key is at least `start`.
    pub fn before(run: &'a Run, start: &[u8]) -> Result<Self> {
        let earlier_marks = run.marks.partition_point(|mark| *mark.key < *start);
        let offset = run.marks[earlier_marks.saturating_sub(1)].offset;
        let (block, next_block) = match &run.place {
            Place::Memory(bytes) => (Cow::Borrowed(&bytes[offset as usize..]), run.size_bytes),
            Place::File { .. } => (Cow::default(), offset),
        };
        let mut cursor = Self { run, block, next_block, record: 0..0 };
        while let Some(key) = cursor.advance()? {
            if key >= start {
                cursor.record.end = cursor.record.start;
                break;
            }
        }
        Ok(cursor)
    }

    /// Moves to the next record, and returns its key.
    #[inline(always)]
    pub fn advance(&mut self) -> Result<Option<&[u8]>> {
        if self.record.end == self.block.len() && !self.read_block()? {
            return Ok(None);
        }
        let record = Record::first_in(&self.block[self.record.end..]);
        self.record = self.record.end..self.record.end + record.bytes.len();
        Ok(Some(record.key))
    }

    #[inline(always)]
    pub fn record(&self) -> Record<'_> {
        Record::first_in(&self.block[self.record.clone()])
    }

    #[cold]
    fn read_block(&mut self) -> Result<bool> {
        let (offset, size) = (self.next_block, self.run.size_bytes);
        let file = match &self.run.place {
            Place::File { reader, .. } if offset < size => reader,
            _ => return Ok(false),
        };
        let mut header = [[0; 4]; 2];
        file.read_at(offset, header.as_flattened_mut())?;
        let [length, checksum] = header.map(u32::from_be_bytes);
        let start = offset + BLOCK_HEADER_BYTES as u64;
        self.next_block = start + u64::from(length);
        if length == 0 || self.next_block > size {
            return Err(Error::corrupt(file.path(), offset, "a sorted block has an impossible length"));
        }
        let block = self.block.to_mut();
        block.resize(length as usize, 0);
        file.read_at(start, block)?;
        if crc_fast::crc32_iscsi(block) != checksum {
            return Err(Error::corrupt(file.path(), offset, "a sorted block fails its checksum"));
        }
        self.record = 0..0;
        Ok(true)
    }
}
