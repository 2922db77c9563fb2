//! The recent strings of a compressed log. The reader must forget the same ones as the writer did.

use super::input::{Fault, Input};

const NOT_IN_DICTIONARY: u8 = 0xff;
const MISSING: Fault = Fault::Malformed("a name is missing from the log's dictionary");

/// Its slots form a ring in order of use.
pub(super) struct Dictionary {
    slots: Vec<Slot>,
    capacity: usize,
    oldest: usize,
}

#[derive(Default)]
struct Slot {
    bytes: Vec<u8>,
    older: usize,
    newer: usize,
}

impl Dictionary {
    pub fn new(capacity: usize) -> Self {
        Self { slots: Vec::new(), capacity, oldest: 0 }
    }

    /// Reads an item: a slot's number, or a new string.
    pub fn read(&mut self, input: &mut Input) -> Result<&[u8], Fault> {
        match input.u8()? {
            NOT_IN_DICTIONARY => Ok(self.add(input.delimited()?)),
            high => self.get([high, input.u8()?]),
        }
    }

    /// As [`read`](Self::read), for an item that is a whole field of an entry's key.
    pub fn expand(&mut self, item: &[u8]) -> Result<&[u8], Fault> {
        match *item {
            [NOT_IN_DICTIONARY, ref rest @ ..] => {
                let mut rest = rest;
                let length = prost::decode_length_delimiter(&mut rest);
                if length.is_ok_and(|length| length == rest.len()) {
                    Ok(self.add(rest))
                } else {
                    Err(MISSING)
                }
            }
            [high, low] => self.get([high, low]),
            _ => Err(MISSING),
        }
    }

    fn get(&mut self, number: [u8; 2]) -> Result<&[u8], Fault> {
        let slot = usize::from(u16::from_be_bytes(number));
        let &Slot { older, newer, .. } = self.slots.get(slot).ok_or(MISSING)?;
        if slot == self.oldest {
            self.oldest = newer;
        } else {
            (self.slots[older].newer, self.slots[newer].older) = (newer, older);
            self.link_as_newest(slot);
        }
        Ok(&self.slots[slot].bytes)
    }

    fn add(&mut self, bytes: &[u8]) -> &[u8] {
        if bytes.is_empty() {
            return &[];
        }
        let slot = if self.slots.len() < self.capacity {
            self.slots.push(Slot::default());
            self.link_as_newest(self.slots.len() - 1);
            self.slots.len() - 1
        } else {
            let second_oldest = self.slots[self.oldest].newer;
            std::mem::replace(&mut self.oldest, second_oldest)
        };
        bytes.clone_into(&mut self.slots[slot].bytes);
        &self.slots[slot].bytes
    }

    fn link_as_newest(&mut self, slot: usize) {
        let (oldest, newest) = (self.oldest, self.slots[self.oldest].older);
        (self.slots[slot].older, self.slots[slot].newer) = (newest, oldest);
        self.slots[newest].newer = slot;
        self.slots[oldest].older = slot;
    }
}
