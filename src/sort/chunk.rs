//! Records in the order of their arrival, and the sort that makes a run of them.

use std::cmp::Reverse;

use super::record::{Record, abbreviate, is_cut, put_field, take_field};
use super::run::{Run, RunWriter};
use crate::error::Result;
use crate::model::bytes::common_prefix;

const RECENT_BYTES: usize = 16 << 10;

#[derive(Default)]
pub struct Chunk {
    bytes: Vec<u8>,
    /// The end of `bytes`, not yet appended. Another core has just read that memory, so small writes to it
    /// would each wait for a cache line, where one large copy does not.
    recent: Vec<u8>,
    records: usize,
    /// Filled only by the thread that sorts, for the same reason.
    entries: Vec<Entry>,
}

#[derive(Clone, Copy)]
struct Entry {
    /// Of the part of the key that is being compared.
    abbreviation: u64,
    offset: usize,
}

impl Chunk {
    #[inline]
    pub fn push(&mut self, key: &[u8], value: &[u8]) {
        put_field(&mut self.recent, key);
        put_field(&mut self.recent, value);
        self.records += 1;
        if self.recent.len() >= RECENT_BYTES {
            self.bytes.append(&mut self.recent);
        }
    }

    #[inline]
    pub fn size_bytes(&self) -> usize {
        self.bytes.len() + self.recent.len() + self.records * size_of::<Entry>()
    }

    /// Leaves the chunk empty, with its allocations.
    pub fn take_run(&mut self) -> Result<Run> {
        self.bytes.append(&mut self.recent);
        let mut offset = 0;
        for _ in 0..std::mem::take(&mut self.records) {
            self.entries.push(Entry { abbreviation: 0, offset });
            offset += Record::first_in(&self.bytes[offset..]).bytes.len();
        }
        self.sort();
        let mut run = RunWriter::in_memory(self.bytes.len());
        for entry in self.entries.drain(..) {
            run.push(Record::first_in(&self.bytes[entry.offset..]))?;
        }
        self.bytes.clear();
        run.finish()
    }

    /// Sorts integers, not keys: first by the seven bytes after the prefix that all keys share, then each
    /// group of ties in the same way. So a long common prefix is read once, not at each comparison.
    fn sort(&mut self) {
        let key = |entry: &Entry| take_field(&mut &self.bytes[entry.offset..]);
        let mut unsorted = vec![(0..self.entries.len(), 0)];
        while let Some((range, settled)) = unsorted.pop() {
            let mut start = range.start;
            let group = &mut self.entries[range];
            let Some(first) = group.first() else { continue };
            let mut common = &key(first)[settled..];
            for entry in &group[1..] {
                common = &common[..common_prefix(common, &key(entry)[settled..])];
                if common.is_empty() {
                    break;
                }
            }
            let settled = settled + common.len();
            for entry in group.iter_mut() {
                entry.abbreviation = abbreviate(&key(entry)[settled..]);
            }
            group.sort_unstable_by_key(|entry| entry.abbreviation);
            for ties in group.chunk_by_mut(|left, right| left.abbreviation == right.abbreviation) {
                match ties {
                    [_] => {}
                    _ if is_cut(ties[0].abbreviation) => {
                        unsorted.push((start..start + ties.len(), settled + 7))
                    }
                    _ => ties.sort_unstable_by_key(|entry| Reverse(entry.offset)),
                }
                start += ties.len();
            }
        }
    }
}
