//! Stepping over cells' tags, which cellfs does not use.

use crate::hfile::wire::{Input, Parsed};

const DICTIONARY_SLOTS: usize = 127;
const NOT_IN_DICTIONARY: u8 = 0xff;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tags {
    /// Cells have no field for the length of their tags.
    Absent,
    Plain,
    /// PREFIX, DIFF and FAST_DIFF replace a recent tag of the block with its slot in a dictionary.
    Compressed,
}

/// A cell states the uncompressed length of its tags, so skipping them takes the length in each slot.
#[derive(Default)]
pub struct Dictionary {
    slots: Vec<Entry>,
    clock: u64,
}

struct Entry {
    length: usize,
    last_use: u64,
}

impl Dictionary {
    pub fn skip<'a>(&mut self, mut input: Input<'a>, mut plain_bytes: usize) -> Parsed<Input<'a>> {
        while plain_bytes > 0 {
            let length = self.skip_tag(&mut input)?;
            plain_bytes = plain_bytes.checked_sub(2 + length).ok_or("a tag runs past its cell")?;
        }
        Ok(input)
    }

    fn skip_tag(&mut self, input: &mut Input<'_>) -> Parsed<usize> {
        self.clock += 1;
        let first = input.u8()?;
        if first != NOT_IN_DICTIONARY {
            let slot = usize::from(u16::from_be_bytes([first, input.u8()?]));
            let entry = self.slots.get_mut(slot).ok_or("a tag is missing from the block's dictionary")?;
            entry.last_use = self.clock;
            return Ok(entry.length);
        }
        let length = input.uvarint()?;
        input.take(length)?;
        let entry = Entry { length, last_use: self.clock };
        if self.slots.len() < DICTIONARY_SLOTS {
            self.slots.push(entry);
        } else if let Some(oldest) = self.slots.iter_mut().min_by_key(|entry| entry.last_use) {
            *oldest = entry;
        }
        Ok(length)
    }
}
