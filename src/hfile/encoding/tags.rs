//! Reading the tags that follow each cell's value.

use crate::hfile::block::TagTable;
use crate::hfile::frame::MAX_BLOCK_BYTES;
use crate::hfile::wire::{Input, Parsed};
use crate::model::{Encoding, Tags};

const DICTIONARY_SLOTS: usize = 127;
const NOT_IN_DICTIONARY: u8 = 0xff;
const MALFORMED: &str = "a cell's tags are malformed";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TagForm {
    /// Cells have no field for the length of their tags.
    Absent,
    Plain,
    /// PREFIX, DIFF and FAST_DIFF replace a recent tag of the block with its slot in a dictionary.
    Compressed,
}

/// Serves one block.
pub struct TagReader<'a> {
    table: &'a mut TagTable,
    stores_whole: bool,
    form: TagForm,
    dictionary: Vec<Entry<'a>>,
    clock: u64,
}

struct Entry<'a> {
    tag: &'a [u8],
    last_use: u64,
}

impl<'a> TagReader<'a> {
    pub fn new(table: &'a mut TagTable, encoding: Encoding, form: TagForm) -> Self {
        table.bounds.extend((form != TagForm::Absent).then_some(0));
        Self { table, stores_whole: super::stores_whole(encoding), form, dictionary: Vec::new(), clock: 0 }
    }

    /// Moves one cell's tags to the table, and returns the rest of the input.
    #[inline(never)]
    pub fn read(&mut self, mut input: Input<'a>) -> Parsed<Input<'a>> {
        let start = self.table.bytes.len();
        let end = start + if self.stores_whole { input.u16()?.into() } else { input.uvarint()? };
        if end > MAX_BLOCK_BYTES {
            return Err(MALFORMED);
        }
        if self.form == TagForm::Plain || self.stores_whole {
            self.table.bytes.extend_from_slice(input.take(end - start)?);
        }
        while self.table.bytes.len() < end {
            let tag = self.compressed_tag(&mut input)?;
            self.table.bytes.extend_from_slice(&u16::try_from(tag.len()).or(Err(MALFORMED))?.to_be_bytes());
            self.table.bytes.extend_from_slice(tag);
        }
        if self.table.bytes.len() > end || Tags::parse(&self.table.bytes[start..]).is_none() {
            return Err(MALFORMED);
        }
        self.table.bounds.push(end as u32);
        Ok(input)
    }

    fn compressed_tag(&mut self, input: &mut Input<'a>) -> Parsed<&'a [u8]> {
        self.clock += 1;
        let first = input.u8()?;
        if first != NOT_IN_DICTIONARY {
            let slot = usize::from(u16::from_be_bytes([first, input.u8()?]));
            let entry =
                self.dictionary.get_mut(slot).ok_or("a tag is missing from the block's dictionary")?;
            entry.last_use = self.clock;
            return Ok(entry.tag);
        }
        let length = input.uvarint()?;
        let tag = input.take(length)?;
        let entry = Entry { tag, last_use: self.clock };
        if self.dictionary.len() < DICTIONARY_SLOTS {
            self.dictionary.push(entry);
        } else if let Some(oldest) = self.dictionary.iter_mut().min_by_key(|entry| entry.last_use) {
            *oldest = entry;
        }
        Ok(tag)
    }
}
