//! A block in memory: whole keys and values, end to end, with the offsets of each.
//!
//! Every encoding decodes to this one form, and so does an index, whose values are [`Extent`]s.
//!
//! A search among keys spends its time waiting for memory. So a block that is kept gets *hints*: for each
//! key, four bytes of its row from where the block's rows start to differ. They fill a few cache lines, and
//! usually leave only the cells of one row to compare.

use std::ops::Range;

use super::frame::Extent;
use super::wire::{Input, common_prefix};
use crate::model::{Cell, Key, RowOrder, SeqId, Tags};

/// Where an entry lies in [`Block::bytes`].
#[derive(Clone, Copy, Default)]
pub struct Slot {
    pub key_start: u32,
    pub value_start: u32,
    pub seq: u64,
}

impl Slot {
    pub fn end(offset: usize) -> Self {
        Self { key_start: offset as u32, value_start: offset as u32, seq: 0 }
    }
}

/// The tags of a block's cells. They lie apart, so that they cost nothing where there are none.
#[derive(Default)]
pub struct TagTable {
    pub bytes: Vec<u8>,
    /// Where each cell's tags start, then where the last one's end. Empty if the file has no tags.
    pub bounds: Vec<u32>,
}

impl TagTable {
    #[inline]
    fn of(&self, position: usize) -> Tags<'_> {
        match self.bounds.get(position..position + 2) {
            Some(&[start, end]) => Tags::trusted(&self.bytes[start as usize..end as usize]),
            _ => Tags::NONE,
        }
    }
}

/// A Bloom chunk is bytes with no slots.
#[derive(Default)]
pub struct Block {
    pub bytes: Vec<u8>,
    /// One for each entry, then one that marks the end of the last.
    pub slots: Vec<Slot>,
    tags: TagTable,
    /// One for each entry, or none.
    hints: Vec<u32>,
    /// The length of the prefix that all rows have, if there are hints.
    row_prefix: usize,
}

impl Block {
    pub fn of_bytes(bytes: Vec<u8>) -> Self {
        Self { bytes, ..Self::default() }
    }

    /// Empties the block, and gives at least `size` bytes to overwrite and the slots and tags to fill.
    pub fn refill(&mut self, size: usize) -> (&mut [u8], &mut Vec<Slot>, &mut TagTable) {
        self.slots.clear();
        self.tags.bytes.clear();
        self.tags.bounds.clear();
        self.hints.clear();
        // A size may be a damaged block's claim, and fresh zeroed pages cost nothing until they are written.
        if size > self.bytes.len() + (1 << 20) {
            self.bytes = vec![0; size];
        }
        self.bytes.resize(size, 0);
        (&mut self.bytes, &mut self.slots, &mut self.tags)
    }

    pub fn push(&mut self, key: &[u8], value: &[u8]) {
        let key_start = self.bytes.len() as u32;
        self.slots.push(Slot { key_start, value_start: key_start + key.len() as u32, seq: 0 });
        self.bytes.extend_from_slice(key);
        self.bytes.extend_from_slice(value);
    }

    /// Follows the last entry.
    pub fn seal(&mut self) {
        self.slots.push(Slot::end(self.bytes.len()));
    }

    /// Readies a block of keys for a long life and many searches.
    pub fn kept(mut self, order: RowOrder) -> Self {
        self.shrink_to_fit();
        if order == RowOrder::Plain && self.len() > 0 {
            let rows = (0..self.len()).map(|position| self.key(position).row());
            let prefix = common_prefix(self.key(0).row(), self.key(self.len() - 1).row());
            (self.hints, self.row_prefix) = (rows.map(|row| hint(row, prefix)).collect(), prefix);
        }
        self
    }

    pub fn shrink_to_fit(&mut self) {
        self.bytes.truncate(self.slots.last().map_or(0, |end| end.key_start as usize));
        self.bytes.shrink_to_fit();
        self.slots.shrink_to_fit();
    }

    pub fn memory_bytes(&self) -> usize {
        let entries = self.slots.capacity() * size_of::<Slot>() + size_of_val(&*self.hints);
        let tags = self.tags.bytes.capacity() + self.tags.bounds.capacity() * size_of::<u32>();
        size_of::<Self>() + self.bytes.capacity() + entries + tags
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.slots.len().saturating_sub(1)
    }

    #[inline]
    pub fn key_bytes(&self, position: usize) -> &[u8] {
        self.key_in(&self.slots[position])
    }

    #[inline]
    pub fn key(&self, position: usize) -> Key<'_> {
        Key::trusted(self.key_bytes(position))
    }

    #[inline]
    pub fn cell(&self, position: usize) -> Option<Cell<'_>> {
        let [slot, next] = self.slots.get(position..)?.first_chunk()?;
        let value = &self.bytes[slot.value_start as usize..next.key_start as usize];
        Some(Cell {
            key: Key::trusted(self.key_in(slot)),
            value,
            seq: SeqId(slot.seq),
            tags: self.tags.of(position),
        })
    }

    /// The block that an index entry points to.
    pub fn child(&self, position: usize) -> Extent {
        let value = &self.bytes[self.slots[position].value_start as usize..];
        Extent::parse(&mut Input(value)).expect("an index entry")
    }

    /// The position of the first key that is not `before`, or the length.
    #[inline]
    pub fn partition_point(&self, before: impl Fn(&[u8]) -> bool) -> usize {
        self.slots[..self.len()].partition_point(|slot| before(self.key_in(slot)))
    }

    /// As [`partition_point`](Self::partition_point), for a point among or next to the keys of `row`.
    #[inline]
    pub fn search(&self, row: &[u8], before: impl Fn(Key<'_>) -> bool) -> usize {
        let range = self.candidates(row);
        range.start + self.slots[range].partition_point(|slot| before(Key::trusted(self.key_in(slot))))
    }

    /// Keys before this range have lower rows, and keys after it have higher ones.
    #[inline]
    fn candidates(&self, row: &[u8]) -> Range<usize> {
        if self.hints.is_empty() {
            return 0..self.len();
        }
        let hint = hint(row, self.row_prefix);
        let start = self.hints.partition_point(|&other| other < hint);
        let end = start + self.hints[start..].partition_point(|&other| other == hint);
        // The first key starts the block's bytes, and its row follows a `u16`.
        if row.starts_with(&self.bytes[2..2 + self.row_prefix]) { start..end } else { 0..self.len() }
    }

    #[inline]
    fn key_in(&self, slot: &Slot) -> &[u8] {
        &self.bytes[slot.key_start as usize..slot.value_start as usize]
    }
}

/// Padded with zeros, so that a lower hint means a lower row.
#[inline]
fn hint(row: &[u8], prefix: usize) -> u32 {
    let rest = row.get(prefix..).unwrap_or_default();
    let padded = || std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0));
    u32::from_be_bytes(rest.first_chunk().copied().unwrap_or_else(padded))
}
