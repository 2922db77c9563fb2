//! A block in memory: whole keys and values, end to end, with the offsets of each.
//!
//! Every encoding decodes to this one form, and so does an index, whose values are [`Extent`]s.
//!
//! A search among keys spends its time waiting for memory. So a block that is kept gets *hints*: for each
//! key, four bytes of its row from where the block's rows start to differ. They fill a few cache lines, and
//! usually leave only the cells of one row to compare.

use std::ops::Range;

use super::frame::Extent;
use super::wire::Input;
use crate::model::bytes::common_prefix;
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
    /// Where each cell's tags start, then where the last one's end. Cells past its end have none.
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
        self.forget_entries();

        // A size may be a damaged block's claim, and fresh zeroed pages cost nothing until they are written.
        if size > self.bytes.len() + (1 << 20) {
            self.bytes = vec![0; size];
        }
        self.bytes.resize(size, 0);
        (&mut self.bytes, &mut self.slots, &mut self.tags)
    }

    pub fn push(&mut self, key: &[u8], value: &[u8]) {
        self.push_cell(Cell::new(Key::trusted(key), value, SeqId(0)));
    }

    #[inline]
    pub fn push_cell(&mut self, cell: Cell<'_>) {
        self.bytes.reserve(cell.key.bytes().len() + cell.value.len());
        self.push_with(|bytes| bytes.extend_from_slice(cell.key.bytes()), cell.value, cell.seq, cell.tags);
    }

    #[inline(always)]
    pub fn push_with(
        &mut self,
        write_key: impl FnOnce(&mut Vec<u8>),
        value: &[u8],
        seq: SeqId,
        tags: Tags<'_>,
    ) {
        if !tags.is_empty() {
            self.tags.bounds.resize(self.slots.len() + 1, self.tags.bytes.len() as u32);
            self.tags.bytes.extend_from_slice(tags.bytes());
            self.tags.bounds.push(self.tags.bytes.len() as u32);
        }
        let key_start = self.bytes.len() as u32;
        write_key(&mut self.bytes);
        self.slots.push(Slot { key_start, value_start: self.bytes.len() as u32, seq: seq.0 });
        self.bytes.extend_from_slice(value);
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.forget_entries();
    }

    fn forget_entries(&mut self) {
        self.slots.clear();
        self.tags.bytes.clear();
        self.tags.bounds.clear();
        self.hints.clear();
    }

    /// Follows the last entry.
    pub fn seal(&mut self) {
        self.slots.push(Slot::end(self.bytes.len()));
    }

    /// Readies a block of keys for a long life and many searches.
    pub fn kept(mut self, order: RowOrder) -> Self {
        self.shrink_to_fit();
        if order == RowOrder::Plain && !self.is_empty() {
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

    pub fn is_empty(&self) -> bool {
        self.len() == 0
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
        self.stretch(position)?.next()
    }

    /// The cells from `position` on, if there are any.
    #[inline]
    pub fn stretch(&self, position: usize) -> Option<Stretch<'_>> {
        let slots = self.slots.get(position..).filter(|slots| slots.len() > 1)?;
        Some(Stretch { bytes: &self.bytes, slots, tags: &self.tags, position, seq: None })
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

/// The rest of a block's cells.
#[derive(Clone)]
pub struct Stretch<'a> {
    bytes: &'a [u8],
    slots: &'a [Slot],
    tags: &'a TagTable,
    position: usize,
    seq: Option<SeqId>,
}

impl<'a> Stretch<'a> {
    /// An id that is given stands in for the cells' own.
    #[inline]
    pub fn with_seq(self, seq: Option<SeqId>) -> Self {
        Self { seq, ..self }
    }

    /// From the next cell's key to the end of the block.
    #[inline(always)]
    pub fn bytes_ahead(&self) -> &'a [u8] {
        &self.bytes[self.slots[0].key_start as usize..]
    }

    /// The block's last, unless that has been taken.
    pub fn final_cell(&self) -> Option<Cell<'a>> {
        self.clone().nth(self.slots.len().checked_sub(2)?)
    }
}

impl<'a> Iterator for Stretch<'a> {
    type Item = Cell<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Cell<'a>> {
        let [slot, next] = self.slots.first_chunk()?;
        let entry = &self.bytes[slot.key_start as usize..next.key_start as usize];
        let (key, value) = entry.split_at((slot.value_start - slot.key_start) as usize);
        let tags = self.tags.of(self.position);
        (self.slots, self.position) = (&self.slots[1..], self.position + 1);
        Some(Cell { key: Key::trusted(key), value, seq: self.seq.unwrap_or(SeqId(slot.seq)), tags })
    }

    #[inline]
    fn nth(&mut self, skipped: usize) -> Option<Cell<'a>> {
        (self.slots, self.position) = (self.slots.get(skipped..)?, self.position + skipped);
        self.next()
    }
}

/// Padded with zeros, so that a lower hint means a lower row.
#[inline]
fn hint(row: &[u8], prefix: usize) -> u32 {
    let rest = row.get(prefix..).unwrap_or_default();
    let padded = || std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0));
    u32::from_be_bytes(rest.first_chunk().copied().unwrap_or_else(padded))
}
