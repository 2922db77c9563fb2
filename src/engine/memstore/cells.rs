//! Cells end to end in one allocation, and a tree of where they lie.
//!
//! The tree's entries carry the first bytes of the row, so that most comparisons touch nothing else.

use std::cmp::Ordering;

use bytes::{Buf, BufMut};

use super::tree::Tree;
use crate::model::{Cell, Key, RowOrder, SeqId};

/// Each cell starts at a multiple of this, so that 32 bits reach 64 GiB.
const ALIGNMENT: usize = 16;
/// Leaves room for the writes that are under way when the limit is reached.
pub const MAX_BYTES: usize = ALIGNMENT << 31;

/// The start of a row, padded with zeros: a lower one means a lower row.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Prefix([u64; 2]);

impl Prefix {
    pub const LAST: Self = Self([u64::MAX; 2]);

    #[inline]
    pub fn of(row: &[u8]) -> Self {
        let padded = || std::array::from_fn(|at| row.get(at).copied().unwrap_or(0));
        let bits = u128::from_be_bytes(row.first_chunk().copied().unwrap_or_else(padded));
        Self([(bits >> 64) as u64, bits as u64])
    }
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub prefix: Prefix,
    place: u32,
}

pub struct Cells {
    /// For each cell: `u64` id, `u32` lengths of key and value, key, value.
    arena: Vec<u8>,
    entries: Tree<Entry>,
}

impl Cells {
    pub fn new() -> Self {
        Self { arena: Vec::new(), entries: Tree::new() }
    }

    /// The arena's spare capacity has never been touched, and so takes none.
    pub fn memory_bytes(&self) -> usize {
        self.arena.len() + self.entries.memory_bytes()
    }

    #[inline]
    pub fn get(&self, entry: &Entry) -> Cell<'_> {
        cell_at(&self.arena, entry)
    }

    pub fn insert(&mut self, cell: Cell<'_>) {
        let place = u32::try_from(self.arena.len() / ALIGNMENT).expect("a memstore is flushed before this");
        let Self { arena, entries } = self;
        arena.put_u64_ne(cell.seq.0);
        arena.put_u32_ne(cell.key.bytes().len() as u32);
        arena.put_u32_ne(cell.value.len() as u32);
        arena.extend_from_slice(cell.key.bytes());
        arena.extend_from_slice(cell.value);
        let end = arena.len().next_multiple_of(ALIGNMENT);
        arena.extend_from_slice(&[0; ALIGNMENT]);
        arena.truncate(end);
        entries.insert(
            Entry { prefix: Prefix::of(cell.key.row()), place },
            before(arena, cell, Ordering::Equal),
        );
    }

    /// The cell must be there.
    pub fn remove(&mut self, cell: Cell<'_>) {
        self.entries.remove_before(before(&self.arena, cell, Ordering::Equal));
    }

    /// Offers the entries after `cell`, until `take` returns false. Returns whether it took them all.
    #[inline]
    pub fn after(&self, cell: Cell<'_>, take: impl FnMut(&Entry) -> bool) -> bool {
        self.entries.forwards(before(&self.arena, cell, Ordering::Equal), take)
    }

    /// As [`after`](Self::after), backwards from `cell` or from the end.
    pub fn before(&self, cell: Option<Cell<'_>>, take: impl FnMut(&Entry) -> bool) -> bool {
        let is_before = cell.map(|cell| before(&self.arena, cell, Ordering::Less));
        self.entries.backwards(|entry| is_before.as_ref().is_none_or(|is_before| is_before(entry)), take)
    }
}

/// Sorts before every cell that has the key.
#[inline]
pub fn start_of(key: Key<'_>) -> Cell<'_> {
    Cell::new(key, &[], SeqId::MAX)
}

/// Holds for the entries that compare with `cell` as `at_most` or lower.
#[inline]
fn before<'a>(arena: &'a [u8], cell: Cell<'a>, at_most: Ordering) -> impl Fn(&Entry) -> bool + 'a {
    let as_number = |Prefix([high, low])| u128::from(high) << 64 | u128::from(low);
    let prefix = Prefix::of(cell.key.row());
    #[inline(always)]
    move |entry| match entry.prefix == prefix {
        true => compare(arena, entry, &cell) <= at_most,
        false => as_number(entry.prefix) < as_number(prefix),
    }
}

/// Kept apart, so that a search among other rows is a tight loop with no branch to mispredict.
#[inline(never)]
fn compare(arena: &[u8], entry: &Entry, cell: &Cell<'_>) -> Ordering {
    RowOrder::Plain.cells(cell_at(arena, entry), *cell)
}

#[inline]
fn cell_at<'a>(arena: &'a [u8], entry: &Entry) -> Cell<'a> {
    let mut bytes = &arena[entry.place as usize * ALIGNMENT..];
    let (seq, key_length, value_length) = (bytes.get_u64_ne(), bytes.get_u32_ne(), bytes.get_u32_ne());
    let (key, rest) = bytes.split_at(key_length as usize);
    Cell::new(Key::trusted(key), &rest[..value_length as usize], SeqId(seq))
}
