//! A block in memory: whole keys and values, end to end, with the offsets of each.
//!
//! Every encoding decodes to this one form, and so does an index, whose values are [`Extent`]s.

use super::frame::Extent;
use super::wire::Input;
use crate::model::{Cell, Key, SeqId};

/// Where an entry lies in [`Block::bytes`].
#[derive(Clone, Copy, Default)]
pub struct Slot {
    pub key_start: u32,
    pub value_start: u32,
    pub seq: u64,
}

/// A Bloom chunk is bytes with no slots.
#[derive(Default)]
pub struct Block {
    pub bytes: Vec<u8>,
    /// One for each entry, then one that marks the end of the last.
    pub slots: Vec<Slot>,
}

impl Block {
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.slots.clear();
    }

    pub fn push(&mut self, key: &[u8], value: &[u8]) {
        let key_start = self.bytes.len() as u32;
        self.slots.push(Slot { key_start, value_start: key_start + key.len() as u32, seq: 0 });
        self.bytes.extend_from_slice(key);
        self.bytes.extend_from_slice(value);
    }

    /// Follows the last entry.
    pub fn seal(&mut self) {
        self.push(b"", b"");
    }

    pub fn shrink_to_fit(&mut self) {
        self.bytes.shrink_to_fit();
        self.slots.shrink_to_fit();
    }

    pub fn memory_bytes(&self) -> usize {
        size_of::<Self>() + self.bytes.capacity() + self.slots.capacity() * size_of::<Slot>()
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
        Some(Cell { key: Key::trusted(self.key_in(slot)), value, seq: SeqId(slot.seq) })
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

    #[inline]
    fn key_in(&self, slot: &Slot) -> &[u8] {
        &self.bytes[slot.key_start as usize..slot.value_start as usize]
    }
}
