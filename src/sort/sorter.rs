//! Takes records, and decides when they are sorted, spilled and merged.

use std::path::Path;
use std::thread::{self, JoinHandle};
use std::{mem, panic};

use super::chunk::Chunk;
use super::run::{Run, RunWriter};
use super::{Allowance, Merge};
use crate::disk::Scratch;
use crate::error::{Error, Result};
use crate::model::RowRange;

const MAX_CHUNK_BYTES: usize = 8 << 20;
/// This many files of one level are merged into one of the next.
const FAN_IN: usize = 32;

/// After an error it must not be used again.
pub struct Sorter {
    scratch: Scratch,
    chunk: Chunk,
    chunk_bytes: usize,
    /// The chunk before, on its thread. It does no I/O, so it can be left to finish alone.
    sorting: Option<JoinHandle<(Result<Run>, Chunk)>>,
    /// Oldest first: files, then runs in memory.
    runs: Vec<Run>,
    /// For each file, how many times its records have been merged from other files.
    file_levels: Vec<u32>,
    memory: Allowance,
}

impl Sorter {
    pub fn new(scratch: Scratch, memory: Allowance) -> Self {
        let chunk_bytes = chunk_bytes(memory.bytes());
        Self {
            scratch,
            chunk: Chunk::default(),
            chunk_bytes,
            sorting: None,
            runs: Vec::new(),
            file_levels: Vec::new(),
            memory,
        }
    }

    #[inline]
    pub fn push(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        self.chunk.push(key, value);
        if self.chunk.size_bytes() >= self.chunk_bytes { self.hand_over_chunk() } else { Ok(()) }
    }

    /// Every record so far. More may be pushed afterwards.
    pub fn sorted(&mut self) -> Result<Sorted<'_>> {
        let last = (self.chunk.size_bytes() > 0).then(|| self.chunk.take_run()).transpose()?;
        self.collect_chunk()?;
        self.runs.extend(last);
        Ok(Sorted(&self.runs))
    }

    /// Forgets every record.
    pub fn clear(&mut self) {
        (self.chunk, self.sorting) = Default::default();
        self.runs.clear();
        self.file_levels.clear();
    }

    #[cold]
    fn hand_over_chunk(&mut self) -> Result<()> {
        let empty = self.collect_chunk()?;
        let mut full = mem::replace(&mut self.chunk, empty);
        let thread = thread::Builder::new().name("sort".into()).spawn(move || (full.take_run(), full));
        self.sorting =
            Some(thread.map_err(|cause| Error::io("start a thread for", Path::new("a sort"), cause))?);
        let (in_memory, memory_bytes) = (&self.runs[self.file_levels.len()..], self.memory.bytes());
        self.chunk_bytes = chunk_bytes(memory_bytes);
        // One chunk fills while another is copied into a run.
        if in_memory.iter().map(|run| run.size_bytes).sum::<u64>()
            > (memory_bytes - 3 * self.chunk_bytes) as u64
        {
            self.spill()?;
        }
        Ok(())
    }

    /// Waits for the other thread's run, and returns an empty chunk.
    fn collect_chunk(&mut self) -> Result<Chunk> {
        let Some(sorting) = self.sorting.take() else { return Ok(Chunk::default()) };
        let (run, chunk) = sorting.join().unwrap_or_else(|cause| panic::resume_unwind(cause));
        self.runs.push(run?);
        Ok(chunk)
    }

    fn spill(&mut self) -> Result<()> {
        let (mut first, mut level) = (self.file_levels.len(), 0);
        loop {
            let mut file = RunWriter::in_file(self.scratch.create()?);
            let mut merge = Merge::new(&self.runs[first..], &RowRange::default())?;
            while let Some(record) = merge.next_record()? {
                file.push(record)?;
            }
            self.runs.splice(first.., [file.finish()?]);
            self.file_levels.splice(first.., [level]);
            first = self.file_levels.partition_point(|&earlier| earlier > level);
            if self.runs.len() - first < FAN_IN {
                return Ok(());
            }
            level += 1;
        }
    }
}

fn chunk_bytes(memory_bytes: usize) -> usize {
    (memory_bytes / 16).min(MAX_CHUNK_BYTES)
}

/// The records of a [`Sorter`], which several threads can read at once.
#[derive(Clone, Copy)]
pub struct Sorted<'a>(&'a [Run]);

impl<'a> Sorted<'a> {
    pub fn size_bytes(self) -> u64 {
        self.0.iter().map(|run| run.size_bytes).sum()
    }

    pub fn range(self, keys: &RowRange) -> Result<Merge<'a>> {
        Merge::new(self.0, keys)
    }

    /// A key with about half of the bytes before it.
    pub fn middle_key(self) -> Option<&'a [u8]> {
        let weighed = |run: &'a Run| run.marks.iter().map(|mark| (&*mark.key, run.mark_gap_bytes));
        let mut marks: Vec<_> = self.0.iter().flat_map(weighed).collect();
        marks.sort_unstable();
        let (half, mut passed) = (marks.iter().map(|&(_, bytes)| bytes).sum::<u64>() / 2, 0);
        marks.into_iter().find_map(|(key, bytes)| {
            passed += bytes;
            (passed > half).then_some(key)
        })
    }
}
