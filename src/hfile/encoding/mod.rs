//! The ways that cells are laid out in a data block.
//!
//! NONE stores each cell whole, and ROW_INDEX_V1 adds the position of each row. PREFIX, DIFF and FAST_DIFF
//! store how a cell differs from the one before; the last two leave out the family.

mod decode;
mod encode;
mod output;
mod tags;

pub use decode::Layout;
pub use encode::Encoder;
pub use tags::TagForm;

use super::frame::BlockKind;
use crate::model::Encoding;

pub fn block_kind(encoding: Encoding) -> BlockKind {
    if encoding == Encoding::None { BlockKind::Data } else { BlockKind::EncodedData }
}

/// What a data block says of itself.
pub fn of_block(kind: BlockKind, payload: &[u8]) -> Option<Encoding> {
    let stated =
        payload.first_chunk().filter(|_| kind == BlockKind::EncodedData).copied().map(u16::from_be_bytes);
    let all = [Encoding::None, Encoding::Prefix, Encoding::Diff, Encoding::FastDiff, Encoding::RowIndexV1];
    all.into_iter().find(|&encoding| id(encoding) == stated)
}

fn stores_whole(encoding: Encoding) -> bool {
    matches!(encoding, Encoding::None | Encoding::RowIndexV1)
}

/// What an encoded block starts with.
fn id(encoding: Encoding) -> Option<u16> {
    match encoding {
        Encoding::None => None,
        Encoding::Prefix => Some(2),
        Encoding::Diff => Some(3),
        Encoding::FastDiff => Some(4),
        Encoding::RowIndexV1 => Some(7),
    }
}

/// The flags before each cell of DIFF.
mod diff {
    pub const SAME_KEY_LENGTH: u8 = 0x01;
    pub const SAME_VALUE_LENGTH: u8 = 0x02;
    pub const SAME_KIND: u8 = 0x04;
    /// The timestamp field is to be subtracted from the previous timestamp.
    pub const RELATIVE: u8 = 0x08;
    /// Three bits hold the field's width, less one.
    pub const WIDTH_SHIFT: u8 = 4;
    pub const NEGATIVE: u8 = 0x80;
}

/// The flags before each cell of FAST_DIFF.
mod fast_diff {
    pub const SHARED_TIMESTAMP_BYTES: u8 = 0x07;
    pub const SAME_KEY_LENGTH: u8 = 0x08;
    pub const SAME_VALUE_LENGTH: u8 = 0x10;
    pub const SAME_KIND: u8 = 0x20;
    pub const SAME_VALUE: u8 = 0x40;
}
