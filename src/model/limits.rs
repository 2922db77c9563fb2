//! Size limits. They are HBase's defaults, so whatever cellfs stores, HBase accepts.

use crate::error::{Result, fail};

pub const MAX_ROW_BYTES: usize = i16::MAX as usize;
pub const MAX_FAMILY_BYTES: usize = i8::MAX as usize;
pub const MAX_QUALIFIER_BYTES: usize = 64 << 10;
pub const MAX_VALUE_BYTES: usize = 10 << 20;
/// A region's name holds its start key, and is a row of `hbase:meta`.
pub const MAX_SPLIT_KEY_BYTES: usize = MAX_ROW_BYTES - 1024;
/// Of one table.
pub const MAX_REGIONS: usize = 100_000;
/// A line of text input: room for the largest cell with every byte escaped, as JSON does in `\u0000`.
pub const MAX_LINE_BYTES: usize = 6 * (MAX_VALUE_BYTES + MAX_ROW_BYTES + MAX_QUALIFIER_BYTES) + 1024;

#[inline]
pub fn check_row(row: &[u8]) -> Result<()> {
    if row.is_empty() {
        fail!(Invalid, "the row key is empty");
    }
    check_size("row key", row.len(), MAX_ROW_BYTES)
}

#[inline]
pub fn check_qualifier(qualifier: &[u8]) -> Result<()> {
    check_size("qualifier", qualifier.len(), MAX_QUALIFIER_BYTES)
}

#[inline]
pub fn check_value_size(bytes: usize) -> Result<()> {
    check_size("value", bytes, MAX_VALUE_BYTES)
}

#[inline]
pub fn check_size(what: &str, bytes: usize, limit: usize) -> Result<()> {
    if bytes > limit {
        fail!(TooLarge, "the {what} is over the limit of {limit} bytes");
    }
    Ok(())
}
