//! The order of rows and keys.

use std::cmp::Ordering;

use super::bytes::compare_bytes;
use super::{Cell, Key};

/// How a table's rows sort. The rest of a key sorts alike in every table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RowOrder {
    /// As unsigned bytes.
    #[default]
    Plain,
    /// `hbase:meta`, whose rows are `table,start key,id`: part by part.
    Meta,
}

impl RowOrder {
    #[inline(always)]
    pub fn rows(self, left: &[u8], right: &[u8]) -> Ordering {
        match self {
            Self::Plain => compare_bytes(left, right),
            Self::Meta => compare_meta_rows(left, right),
        }
    }

    /// Rows sort as their parts do, one after another.
    pub fn parts(self, row: &[u8]) -> [Option<&[u8]>; 3] {
        let (first, second, third) = if self == Self::Meta { meta_parts(row) } else { (row, None, None) };
        [Some(first), second, third]
    }

    /// Row, family and qualifier ascending; then timestamp and kind descending.
    #[inline]
    pub fn keys(self, left: Key<'_>, right: Key<'_>) -> Ordering {
        self.rows(left.row(), right.row())
            .then_with(|| compare_columns(left.column(), right.column()))
            .then_with(|| (right.timestamp(), right.kind_code()).cmp(&(left.timestamp(), left.kind_code())))
    }

    /// By key; of two equal keys the later write comes first.
    #[inline]
    pub fn cells(self, left: Cell<'_>, right: Cell<'_>) -> Ordering {
        self.keys(left.key, right.key).then_with(|| right.seq.cmp(&left.seq))
    }
}

/// Each is a family and a qualifier.
#[inline]
fn compare_columns(left: (&[u8], &[u8]), right: (&[u8], &[u8])) -> Ordering {
    compare_bytes(left.0, right.0).then_with(|| compare_bytes(left.1, right.1))
}

#[cold]
fn compare_meta_rows(left: &[u8], right: &[u8]) -> Ordering {
    meta_parts(left).cmp(&meta_parts(right))
}

/// Cuts at the first and the last comma. A missing part sorts first.
fn meta_parts(row: &[u8]) -> (&[u8], Option<&[u8]>, Option<&[u8]>) {
    let Some(first) = memchr::memchr(b',', row) else { return (row, None, None) };
    let (table, rest) = (&row[..first], &row[first + 1..]);
    match memchr::memrchr(b',', rest) {
        Some(last) => (table, Some(&rest[..last]), Some(&rest[last + 1..])),
        None => (table, Some(rest), None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{KeyBuf, Kind, Timestamp};

    #[test]
    fn keys_sort_as_in_hbase() {
        let key =
            |row: &[u8], qualifier: &[u8], at, kind| KeyBuf::new(row, b"f", qualifier, Timestamp(at), kind);
        let keys = [
            KeyBuf::first_on_row(b"a"),
            key(b"a", b"", 1, Kind::DeleteFamily),
            key(b"a", b"q", 9, Kind::Put),
            key(b"a", b"q", 5, Kind::DeleteColumn),
            key(b"a", b"q", 5, Kind::Delete),
            key(b"a", b"q", 5, Kind::Put),
            key(b"a", b"q\0", 9, Kind::Put),
            key(b"aa", b"a", 1, Kind::Put),
            key(b"b", b"a", 1, Kind::Put),
            key(b"\xff", b"a", 1, Kind::Put),
        ];
        assert!(keys.is_sorted_by(|a, b| RowOrder::Plain.keys(a.as_key(), b.as_key()).is_lt()));
    }

    #[test]
    fn meta_rows_sort_part_by_part() {
        let rows: [&[u8]; 6] = [b"t", b"t,,9", b"t,a,1", b"t,a!,1", b"t,a,b,1", b"t!,,1"];
        assert!(rows.is_sorted_by(|a, b| RowOrder::Meta.rows(a, b).is_lt()));
    }
}
