//! Decoding a data block, and checking each key in it.

use super::output::{Output, SLACK_BYTES};
use super::tags::{TagForm, TagReader};
use super::{diff, fast_diff};
use crate::hfile::block::{Block, Slot};
use crate::hfile::frame::MAX_BLOCK_BYTES;
use crate::hfile::wire::{Input, Parsed};
use crate::model::{Encoding, Key, Kind};

const BAD_KEY: &str = "a key is malformed";
/// Sizes a new block's slots.
const USUAL_CELL_BYTES: usize = 48;

/// What a file's info says of the cells in its data blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub encoding: Encoding,
    pub tags: TagForm,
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
        let (bytes, slots, tags) = block.refill(plain_bytes + SLACK_BYTES);
        let tags = TagReader::new(tags, self.encoding, self.tags);
        slots.reserve(plain_bytes.min(1 << 20) / USUAL_CELL_BYTES);
        match self.encoding {
            Encoding::None | Encoding::RowIndexV1 => {
                self.decode_cells(input, bytes, slots, tags, Decoder::whole)
            }
            Encoding::Prefix => self.decode_cells(input, bytes, slots, tags, Decoder::prefix),
            Encoding::Diff => self.decode_cells(input, bytes, slots, tags, Decoder::diff),
            Encoding::FastDiff => self.decode_cells(input, bytes, slots, tags, Decoder::fast_diff),
        }
    }

    /// `cell` puts out one key and value, and leaves the key's length in `last`.
    #[inline(never)]
    fn decode_cells<'a>(
        self,
        input: Input<'a>,
        bytes: &'a mut [u8],
        slots: &mut Vec<Slot>,
        mut tags: TagReader<'a>,
        cell: impl Fn(&mut Decoder<'a>) -> Parsed<()>,
    ) -> Parsed<()> {
        let mut decoder = Decoder { input, out: Output { bytes, len: 0 }, last: Last::default() };

        while !decoder.input.is_empty() {
            let key_start = decoder.out.len;
            cell(&mut decoder)?;
            let value_start = key_start + decoder.last.key_length;
            let key = decoder.out.bytes.get(key_start..value_start).and_then(Key::parse).ok_or(BAD_KEY)?;
            if key.kind() == Kind::Search {
                return Err("a cell is neither a put nor a delete marker");
            }
            decoder.last.key_start = key_start;
            if self.tags != TagForm::Absent {
                decoder.input = tags.read(decoder.input)?;
            }
            let seq = if self.seq_ids { decoder.input.vlong()? } else { 0 };
            slots.push(Slot { key_start: key_start as u32, value_start: value_start as u32, seq });
        }
        slots.push(Slot::end(decoder.out.len));
        Ok(())
    }
}

struct Decoder<'a> {
    input: Input<'a>,
    out: Output<'a>,
    last: Last<'a>,
}

/// The cell before this one, whose fields are overwritten as this one's are read.
#[derive(Default)]
struct Last<'a> {
    key_start: usize,
    key_length: usize,
    shared: usize,
    /// An earlier key that has those shared bytes too.
    shared_start: usize,
    // The rest serve DIFF and FAST_DIFF alone.
    value_length: usize,
    row_end: usize,
    /// Starts with the family's length and the family.
    family: Option<Input<'a>>,
    timestamp: u64,
    kind: u8,
}

impl<'a> Decoder<'a> {
    #[inline(always)]
    fn whole(&mut self) -> Parsed<()> {
        self.last.key_length = self.input.u32()? as usize;
        let value_length = self.input.u32()? as usize;
        self.out.take::<64>(&mut self.input, self.last.key_length + value_length)
    }

    #[inline(always)]
    fn prefix(&mut self) -> Parsed<()> {
        let (rest, value_length) = (self.input.uvarint()?, self.input.uvarint()?);
        let shared = self.input.uvarint()?;
        self.repeat_key(shared, self.last.key_length)?;
        self.last.key_length = shared + rest;
        self.out.take::<32>(&mut self.input, rest + value_length)
    }

    #[inline(always)]
    fn diff(&mut self) -> Parsed<()> {
        self.family()?;
        let flags = self.input.u8()?;
        self.row_and_column(flags & diff::SAME_KEY_LENGTH != 0, flags & diff::SAME_VALUE_LENGTH != 0)?;
        let digits = self.input.take(usize::from(flags >> diff::WIDTH_SHIFT & 7) + 1)?;
        let magnitude = digits.iter().rfold(0, |field, &digit| field << 8 | u64::from(digit));
        let field = if flags & diff::NEGATIVE != 0 { magnitude.wrapping_neg() } else { magnitude };
        self.last.timestamp =
            if flags & diff::RELATIVE != 0 { self.last.timestamp.wrapping_sub(field) } else { field };
        self.timestamp_and_kind(flags & diff::SAME_KIND != 0)?;
        self.out.take::<32>(&mut self.input, self.last.value_length)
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
            self.out.take::<32>(&mut self.input, self.last.value_length)
        } else if self.last.value_length == last_value_length {
            self.out.repeat::<16>(last_value_start, last_value_length)
        } else {
            Err("a repeated value changes its length")
        }
    }

    /// The part that DIFF and FAST_DIFF have in common: the lengths, and the key up to its timestamp.
    #[inline(always)]
    fn row_and_column(&mut self, same_key_length: bool, same_value_length: bool) -> Parsed<()> {
        let (start, last_key_length) = (self.out.len, self.last.key_length);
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
                self.out.take::<2>(&mut self.input, 2 - shared)?;
                self.last.row_end = 2 + usize::from(Input(&self.out.bytes[start..]).u16()?);
            }
            self.out.take::<32>(&mut self.input, self.last.row_end - shared.max(2))?;
            let mut family = self.family()?;
            let length = 1 + usize::from({ family }.u8()?);
            self.out.take::<16>(&mut family, length)?;
        }
        let rest = self.last.key_length.checked_sub(self.out.len - start + Key::SUFFIX_BYTES);
        self.out.take::<16>(&mut self.input, rest.ok_or(BAD_KEY)?)
    }

    /// It is stored once in a block: by DIFF before the first cell, and by FAST_DIFF in the first key.
    #[inline(always)]
    fn family(&mut self) -> Parsed<Input<'a>> {
        if let Some(family) = self.last.family {
            return Ok(family);
        }
        let (family, length) = (self.input, self.input.u8()?);
        self.input.take(length.into())?;
        Ok(*self.last.family.insert(family))
    }

    #[inline(always)]
    fn timestamp_and_kind(&mut self, same_kind: bool) -> Parsed<()> {
        if !same_kind {
            self.last.kind = self.input.u8()?;
        }
        self.out.put(self.last.timestamp.to_be_bytes())?;
        self.out.put([self.last.kind])
    }

    #[inline(always)]
    fn repeat_key(&mut self, shared: usize, last_key_length: usize) -> Parsed<()> {
        if shared > last_key_length {
            return Err(BAD_KEY);
        }
        // Copy from the oldest key that will do: loading bytes that were only just stored stalls the CPU.
        if shared > self.last.shared {
            self.last.shared_start = self.last.key_start;
        }
        self.last.shared = shared;
        self.out.repeat::<48>(self.last.shared_start, shared)
    }
}
