//! Decoding a data block, and checking each key in it.

use std::mem;

use super::tags::{Dictionary, Tags};
use super::{diff, fast_diff};
use crate::hfile::block::{Block, Slot};
use crate::hfile::frame::MAX_BLOCK_BYTES;
use crate::hfile::wire::{Input, Parsed, put_first};
use crate::model::{Encoding, Key, Kind};

const BAD_KEY: &str = "a key is malformed";
/// Sizes a new block's slots.
const USUAL_CELL_BYTES: usize = 48;

/// What a file's info says of the cells in its data blocks.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub encoding: Encoding,
    pub tags: Tags,
    pub seq_ids: bool,
}

impl Layout {
    /// Replaces the content of `block` with at least one cell. After an error it must not be read.
    pub fn decode(self, payload: &[u8], block: &mut Block) -> Parsed<()> {
        let mut input = Input(payload);
        if let Some(id) = super::id(self.encoding)
            && input.u16()? != id
        {
            return Err("the block's encoding is not the file's");
        }
        let plain_bytes = match self.encoding {
            Encoding::None => payload.len(),
            Encoding::RowIndexV1 => {
                let cell_bytes = u32::from_be_bytes(*payload.last_chunk().ok_or("the row index is missing")?);
                input = Input(input.take(cell_bytes as usize)?);
                cell_bytes as usize
            }
            Encoding::Prefix | Encoding::Diff | Encoding::FastDiff => input.u32()? as usize,
        };
        if input.is_empty() || plain_bytes > MAX_BLOCK_BYTES {
            return Err("the block is empty, or claims to be over 256 MiB");
        }
        block.clear();
        let likely_bytes = plain_bytes.min(16 * payload.len());
        block.bytes.reserve(likely_bytes);
        block.slots.reserve(likely_bytes.min(1 << 20) / USUAL_CELL_BYTES);

        let mut decoder = Decoder { input, out: mem::take(&mut block.bytes), last: Last::default() };
        let slots = &mut block.slots;
        match self.encoding {
            Encoding::None | Encoding::RowIndexV1 => decoder.run(self, plain_bytes, slots, Decoder::whole),
            Encoding::Prefix => decoder.run(self, plain_bytes, slots, Decoder::prefix),
            Encoding::Diff => decoder.run(self, plain_bytes, slots, Decoder::diff),
            Encoding::FastDiff => decoder.run(self, plain_bytes, slots, Decoder::fast_diff),
        }?;
        block.bytes = decoder.out;
        block.seal();
        Ok(())
    }
}

struct Decoder<'a> {
    input: Input<'a>,
    out: Vec<u8>,
    last: Last<'a>,
}

/// The cell before this one, whose fields are overwritten as this one's are read.
#[derive(Default)]
struct Last<'a> {
    key_start: usize,
    key_length: usize,
    value_length: usize,
    // The rest serve DIFF and FAST_DIFF alone.
    row_end: usize,
    /// With its length, and so empty only before the first cell.
    family: &'a [u8],
    timestamp: u64,
    kind: u8,
}

impl<'a> Decoder<'a> {
    /// `cell` appends one key and value to `out`, and leaves their lengths in `last`.
    #[inline(always)]
    fn run(
        &mut self,
        layout: Layout,
        plain_bytes: usize,
        slots: &mut Vec<Slot>,
        cell: impl Fn(&mut Self) -> Parsed<()>,
    ) -> Parsed<()> {
        let mut dictionary = Dictionary::default();
        while !self.input.is_empty() {
            let key_start = self.out.len();
            cell(self)?;
            let value_start = key_start + self.last.key_length;
            let key = self.out.get(key_start..value_start).and_then(Key::parse).ok_or(BAD_KEY)?;
            if key.kind() == Kind::Search {
                return Err("a cell is neither a put nor a delete marker");
            }
            if self.out.len() > plain_bytes {
                return Err("the block's cells are longer than its stated size");
            }
            self.last.key_start = key_start;
            if layout.tags != Tags::Absent {
                self.input = skip_tags(self.input, layout, &mut dictionary)?;
            }
            let seq = if layout.seq_ids { self.input.vlong()? } else { 0 };
            slots.push(Slot { key_start: key_start as u32, value_start: value_start as u32, seq });
        }
        Ok(())
    }

    #[inline(always)]
    fn whole(&mut self) -> Parsed<()> {
        self.last.key_length = self.input.u32()? as usize;
        let value_length = self.input.u32()? as usize;
        self.input.copy_to::<64>(&mut self.out, self.last.key_length + value_length)
    }

    #[inline(always)]
    fn prefix(&mut self) -> Parsed<()> {
        let (rest, value_length) = (self.input.uvarint()?, self.input.uvarint()?);
        let shared = self.input.uvarint()?;
        self.repeat_key(shared, self.last.key_length)?;
        self.last.key_length = shared + rest;
        self.input.copy_to::<32>(&mut self.out, rest + value_length)
    }

    #[inline(always)]
    fn diff(&mut self) -> Parsed<()> {
        if self.last.family.is_empty() {
            self.last.family = family_at(self.input)?;
            self.input.take(self.last.family.len())?;
        }
        let flags = self.input.u8()?;
        self.row_and_column(flags & diff::SAME_KEY_LENGTH != 0, flags & diff::SAME_VALUE_LENGTH != 0)?;
        let digits = self.input.take(usize::from(flags >> diff::WIDTH_SHIFT & 7) + 1)?;
        let magnitude = digits.iter().rfold(0, |field, &digit| field << 8 | u64::from(digit));
        let field = if flags & diff::NEGATIVE != 0 { magnitude.wrapping_neg() } else { magnitude };
        self.last.timestamp =
            if flags & diff::RELATIVE != 0 { self.last.timestamp.wrapping_sub(field) } else { field };
        self.timestamp_and_kind(flags & diff::SAME_KIND != 0)?;
        self.input.copy_to::<32>(&mut self.out, self.last.value_length)
    }

    #[inline(always)]
    fn fast_diff(&mut self) -> Parsed<()> {
        let flags = self.input.u8()?;
        let last_value_start = self.last.key_start + self.last.key_length;
        let last_value_length = self.last.value_length;
        self.row_and_column(
            flags & fast_diff::SAME_KEY_LENGTH != 0,
            flags & fast_diff::SAME_VALUE_LENGTH != 0,
        )?;
        let fresh = 8 - usize::from(flags & fast_diff::SHARED_TIMESTAMP_BYTES);
        let kept = self.last.timestamp >> (8 * fresh - 1) >> 1;
        self.last.timestamp =
            self.input.take(fresh)?.iter().fold(kept, |timestamp, &digit| timestamp << 8 | u64::from(digit));
        self.timestamp_and_kind(flags & fast_diff::SAME_KIND != 0)?;
        if flags & fast_diff::SAME_VALUE == 0 {
            self.input.copy_to::<32>(&mut self.out, self.last.value_length)
        } else if self.last.value_length == last_value_length {
            self.repeat(last_value_start, last_value_length);
            Ok(())
        } else {
            Err("a repeated value changes its length")
        }
    }

    /// The part that DIFF and FAST_DIFF have in common: the lengths, and the key up to its timestamp.
    #[inline(always)]
    fn row_and_column(&mut self, same_key_length: bool, same_value_length: bool) -> Parsed<()> {
        let (start, last_key_length) = (self.out.len(), self.last.key_length);
        if !same_key_length {
            self.last.key_length = self.input.uvarint()?;
        }
        if !same_value_length {
            self.last.value_length = self.input.uvarint()?;
        }
        let shared = self.input.uvarint()?;
        self.repeat_key(shared, last_key_length)?;
        if shared < self.last.row_end.max(2) {
            if shared < 2 {
                self.input.copy_to::<2>(&mut self.out, 2 - shared)?;
                self.last.row_end = 2 + usize::from(Input(&self.out[start..]).u16()?);
            }
            self.input.copy_to::<32>(&mut self.out, self.last.row_end - shared.max(2))?;
            if self.last.family.is_empty() {
                // FAST_DIFF stores a block's first key whole.
                self.last.family = family_at(self.input)?;
                self.input.take(self.last.family.len())?;
            }
            self.out.extend_from_slice(self.last.family);
        }
        let rest = self.last.key_length.checked_sub(self.out.len() - start + Key::SUFFIX_BYTES);
        self.input.copy_to::<16>(&mut self.out, rest.ok_or(BAD_KEY)?)
    }

    #[inline(always)]
    fn timestamp_and_kind(&mut self, same_kind: bool) -> Parsed<()> {
        if !same_kind {
            self.last.kind = self.input.u8()?;
        }
        self.out.extend_from_slice(&self.last.timestamp.to_be_bytes());
        self.out.push(self.last.kind);
        Ok(())
    }

    #[inline(always)]
    fn repeat_key(&mut self, shared: usize, last_key_length: usize) -> Parsed<()> {
        if shared > last_key_length {
            return Err(BAD_KEY);
        }
        self.repeat(self.last.key_start, shared);
        Ok(())
    }

    /// As [`Input::copy_to`], from earlier in `out`.
    #[inline(always)]
    fn repeat(&mut self, start: usize, length: usize) {
        match self.out[start..].first_chunk::<48>() {
            Some(&padded) if length <= 48 => put_first(&mut self.out, padded, length),
            _ => self.out.extend_from_within(start..start + length),
        }
    }
}

/// The family that `input` starts with, and its length byte.
fn family_at(mut input: Input<'_>) -> Parsed<&[u8]> {
    let length = { input }.u8()?;
    input.take(1 + usize::from(length))
}

fn skip_tags<'a>(mut input: Input<'a>, layout: Layout, dictionary: &mut Dictionary) -> Parsed<Input<'a>> {
    let whole = matches!(layout.encoding, Encoding::None | Encoding::RowIndexV1);
    let length = if whole { input.u16()?.into() } else { input.uvarint()? };
    if layout.tags == Tags::Compressed && !whole {
        return dictionary.skip(input, length);
    }
    input.take(length)?;
    Ok(input)
}
