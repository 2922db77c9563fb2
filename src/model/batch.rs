//! The reusable buffer in which cells cross from a store to a front end.

use super::{Cell, Key, SeqId};

/// Cells in order. A batch may end in the middle of a row, so a row of any width takes bounded memory.
#[derive(Debug)]
pub struct Batch {
    bytes: Vec<u8>,
    slots: Vec<Slot>,
    /// A producer stops once it holds this much. A consumer that expects to skip ahead can ask for less.
    pub target_bytes: usize,
}

impl Default for Batch {
    fn default() -> Self {
        Self { bytes: Vec::new(), slots: Vec::new(), target_bytes: Self::TARGET_BYTES }
    }
}

#[derive(Clone, Copy, Debug)]
struct Slot {
    key_len: u32,
    value_len: u32,
    seq: SeqId,
    starts_row: bool,
}

impl Batch {
    /// Small enough to stay in the processor's cache between producer and consumer.
    pub const TARGET_BYTES: usize = 64 << 10;

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.slots.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.bytes.len() >= self.target_bytes
    }

    #[inline]
    pub fn push(&mut self, cell: Cell<'_>, starts_row: bool) {
        self.bytes.extend_from_slice(cell.key.bytes());
        self.bytes.extend_from_slice(cell.value);
        self.push_slot(cell, starts_row);
    }

    /// As [`push`](Self::push), for a cell whose key and value are the start of `bytes`.
    #[inline(always)]
    pub fn push_from(&mut self, bytes: &[u8], cell: Cell<'_>, starts_row: bool) {
        // A copy of fixed size is a few instructions, where any other is a call.
        const USUAL_BYTES: usize = 80;
        let length = cell.key.bytes().len() + cell.value.len();
        match bytes.first_chunk::<USUAL_BYTES>() {
            Some(padded) if length <= USUAL_BYTES => {
                let end = self.bytes.len() + length;
                self.bytes.extend_from_slice(padded);
                self.bytes.truncate(end);
            }
            _ => self.push_long(&bytes[..length]),
        }
        self.push_slot(cell, starts_row);
    }

    /// Kept apart, or the compiler would merge the copy of fixed size into this one.
    #[inline(never)]
    fn push_long(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    #[inline(always)]
    fn push_slot(&mut self, Cell { key, value, seq, .. }: Cell<'_>, starts_row: bool) {
        self.slots.push(Slot {
            key_len: key.bytes().len() as u32,
            value_len: value.len() as u32,
            seq,
            starts_row,
        });
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell<'_>> {
        self.cells_by_row().map(|(cell, _)| cell)
    }

    /// Each cell, and whether it is the first that the scan gives for its row.
    #[inline]
    pub fn cells_by_row(&self) -> impl Iterator<Item = (Cell<'_>, bool)> {
        let mut rest = self.bytes.as_slice();
        self.slots.iter().map(move |slot| {
            let (key, value);
            (key, rest) = rest.split_at(slot.key_len as usize);
            (value, rest) = rest.split_at(slot.value_len as usize);
            (Cell::new(Key::trusted(key), value, slot.seq), slot.starts_row)
        })
    }
}
