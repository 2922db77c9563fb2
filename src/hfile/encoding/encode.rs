//! Building a data block, cell by cell.

use super::{diff, fast_diff};
use crate::hfile::wire::{put_first, put_u32, put_uvarint, put_vlong, width};
use crate::model::bytes::same_bytes;
use crate::model::{Cell, Encoding, Key, Tags};

/// The `i32` lengths of key and value, before a cell that is stored whole.
const LENGTHS_BYTES: usize = 8;
/// After the id, the encodings that store differences give the size of their cells when whole.
const PLAIN_SIZE_AT: std::ops::Range<usize> = 2..6;

pub struct Encoder {
    encoding: Encoding,
    seq_ids: bool,
    /// The most that one cell has had; `None` if cells have no field for tags.
    max_tags_bytes: Option<usize>,
    out: Vec<u8>,
    plain_bytes: usize,
    /// Where the previous cell's value is in `out`.
    last_value: std::ops::Range<usize>,
    /// ROW_INDEX_V1's index, as it is stored.
    row_positions: Vec<u8>,
}

impl Encoder {
    pub fn new(encoding: Encoding, seq_ids: bool, tags: bool) -> Self {
        Self {
            encoding,
            seq_ids,
            max_tags_bytes: tags.then_some(0),
            out: Vec::new(),
            plain_bytes: 0,
            last_value: 0..0,
            row_positions: Vec::new(),
        }
    }

    /// The size that the block's cells would have with no encoding. As in HBase, block sizes refer to it.
    #[inline]
    pub fn plain_bytes(&self) -> usize {
        self.plain_bytes
    }

    pub fn max_tags_bytes(&self) -> Option<usize> {
        self.max_tags_bytes
    }

    /// `last` is the file's previous key, whose first `shared` bytes, short of either timestamp, are this
    /// one's too. All cells have one family.
    #[inline(always)]
    pub fn add(&mut self, cell: Cell<'_>, last: Option<Key<'_>>, shared: usize) {
        let (last, shared) = if self.plain_bytes == 0 { self.start(cell.key) } else { (last, shared) };
        match self.encoding {
            Encoding::None => self.whole(cell),
            Encoding::RowIndexV1 => {
                if shared < row_end(cell.key) {
                    put_u32(&mut self.row_positions, self.plain_bytes);
                }
                self.whole(cell);
            }
            Encoding::Prefix => self.prefix(cell, shared),
            Encoding::Diff => self.diff(cell, last, shared),
            Encoding::FastDiff => self.fast_diff(cell, last, shared),
        }
        if self.max_tags_bytes.is_some() || !cell.tags.is_empty() {
            self.tags(cell.tags);
        }
        let seq_start = self.out.len();
        if self.seq_ids {
            put_vlong(&mut self.out, cell.seq.0);
        }
        self.plain_bytes +=
            LENGTHS_BYTES + cell.key.bytes().len() + cell.value.len() + self.out.len() - seq_start;
    }

    /// The block's payload. The next cell starts a new block.
    pub fn finish(&mut self) -> &[u8] {
        let plain_bytes = std::mem::take(&mut self.plain_bytes);
        match self.encoding {
            Encoding::None => {}
            Encoding::RowIndexV1 => {
                put_u32(&mut self.out, self.row_positions.len() / 4);
                self.out.append(&mut self.row_positions);
                put_u32(&mut self.out, plain_bytes);
            }
            Encoding::Prefix | Encoding::Diff | Encoding::FastDiff => {
                self.out[PLAIN_SIZE_AT].copy_from_slice(&(plain_bytes as u32).to_be_bytes());
            }
        }
        &self.out
    }

    /// Returns what a block's first cell has in place of a previous key and shared bytes.
    fn start(&mut self, first: Key<'_>) -> (Option<Key<'static>>, usize) {
        self.out.clear();
        self.out.extend(super::id(self.encoding).into_iter().flat_map(u16::to_be_bytes));
        if matches!(self.encoding, Encoding::Prefix | Encoding::Diff | Encoding::FastDiff) {
            self.out.resize(PLAIN_SIZE_AT.end, 0);
        }
        if self.encoding == Encoding::Diff {
            self.out.extend_from_slice(&first.column_bytes()[..=first.family().len()]);
        }
        (None, 0)
    }

    /// They are never compressed.
    #[inline(never)]
    fn tags(&mut self, tags: Tags<'_>) {
        let (length, max) =
            (tags.bytes().len(), self.max_tags_bytes.as_mut().expect("a file that takes tags"));
        *max = length.max(*max);
        if super::stores_whole(self.encoding) {
            self.out.extend_from_slice(&(length as u16).to_be_bytes());
        } else {
            put_uvarint(&mut self.out, length);
        }
        self.out.extend_from_slice(tags.bytes());
        self.plain_bytes += size_of::<u16>() + length;
    }

    #[inline]
    fn whole(&mut self, Cell { key, value, .. }: Cell<'_>) {
        put_u32(&mut self.out, key.bytes().len());
        put_u32(&mut self.out, value.len());
        self.out.extend_from_slice(key.bytes());
        self.out.extend_from_slice(value);
    }

    #[inline]
    fn prefix(&mut self, Cell { key, value, .. }: Cell<'_>, shared: usize) {
        for length in [key.bytes().len() - shared, value.len(), shared] {
            put_uvarint(&mut self.out, length);
        }
        self.out.extend_from_slice(&key.bytes()[shared..]);
        self.value(value);
    }

    #[inline]
    fn diff(&mut self, cell: Cell<'_>, last: Option<Key<'_>>, shared: usize) {
        let same = self.compare(cell, last);
        let absolute = cell.key.timestamp().0;
        let relative = last
            .and_then(|last| last.timestamp().0.checked_sub(absolute))
            .filter(|relative| width(relative.unsigned_abs()) < width(absolute.unsigned_abs()));
        let field = relative.unwrap_or(absolute);
        let width = width(field.unsigned_abs());
        self.out.push(
            flag(same.key_length, diff::SAME_KEY_LENGTH)
                | flag(same.value_length, diff::SAME_VALUE_LENGTH)
                | flag(same.kind, diff::SAME_KIND)
                | flag(relative.is_some(), diff::RELATIVE)
                | (width as u8 - 1) << diff::WIDTH_SHIFT
                | flag(field < 0, diff::NEGATIVE),
        );
        self.lengths(cell, same, shared);
        self.row_and_qualifier(cell.key, shared);
        put_first(&mut self.out, field.unsigned_abs().to_le_bytes(), width);
        if !same.kind {
            self.out.push(cell.key.kind_code());
        }
        self.value(cell.value);
    }

    #[inline(always)]
    fn fast_diff(&mut self, cell: Cell<'_>, last: Option<Key<'_>>, shared: usize) {
        let same = self.compare(cell, last);
        let Some(last) = last else {
            self.out.push(0);
            self.lengths(cell, same, 0);
            self.out.extend_from_slice(cell.key.bytes());
            return self.value(cell.value);
        };
        let timestamp = cell.key.timestamp().0 as u64;
        let fresh = width(timestamp ^ last.timestamp().0 as u64);
        let same_value = same_bytes(&self.out[self.last_value.clone()], cell.value);
        self.out.push(
            (8 - fresh as u8)
                | flag(same.key_length, fast_diff::SAME_KEY_LENGTH)
                | flag(same.value_length, fast_diff::SAME_VALUE_LENGTH)
                | flag(same.kind, fast_diff::SAME_KIND)
                | flag(same_value, fast_diff::SAME_VALUE),
        );
        self.lengths(cell, same, shared);
        self.row_and_qualifier(cell.key, shared);
        put_first(&mut self.out, (timestamp << (64 - 8 * fresh)).to_be_bytes(), fresh);
        if !same.kind {
            self.out.push(cell.key.kind_code());
        }
        if !same_value {
            self.value(cell.value);
        }
    }

    #[inline]
    fn compare(&self, cell: Cell<'_>, last: Option<Key<'_>>) -> Same {
        last.map_or_else(Same::default, |last| Same {
            key_length: last.bytes().len() == cell.key.bytes().len(),
            value_length: self.last_value.len() == cell.value.len(),
            kind: last.kind_code() == cell.key.kind_code(),
        })
    }

    #[inline(always)]
    fn lengths(&mut self, cell: Cell<'_>, same: Same, shared: usize) {
        if !same.key_length {
            put_uvarint(&mut self.out, cell.key.bytes().len());
        }
        if !same.value_length {
            put_uvarint(&mut self.out, cell.value.len());
        }
        put_uvarint(&mut self.out, shared);
    }

    #[inline(always)]
    fn row_and_qualifier(&mut self, key: Key<'_>, shared: usize) {
        let (bytes, row_end) = (key.bytes(), row_end(key));
        let mut start = shared;
        if shared < row_end {
            self.out.extend_from_slice(&bytes[shared..row_end]);
            start = row_end + 1 + key.family().len();
        }
        self.out.extend_from_slice(&bytes[start..bytes.len() - Key::SUFFIX_BYTES]);
    }

    #[inline(always)]
    fn value(&mut self, value: &[u8]) {
        self.last_value = self.out.len()..self.out.len() + value.len();
        self.out.extend_from_slice(value);
    }
}

/// Which fields of a cell equal those of the one before.
#[derive(Clone, Copy, Default)]
struct Same {
    key_length: bool,
    value_length: bool,
    kind: bool,
}

#[inline]
fn flag(set: bool, flag: u8) -> u8 {
    u8::from(set) * flag
}

#[inline]
fn row_end(key: Key<'_>) -> usize {
    2 + key.row().len()
}
