//! One cell a line: `cells.tsv`, and the `put` file.

use std::borrow::Cow;

use crate::error::{Result, fail};
use crate::model::text::{Printable, escape, unescape};
use crate::model::{Cell, Column, Timestamp, limits};

/// The family is not checked here: that takes the table's schema.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PutLine<'a> {
    pub row: Cow<'a, [u8]>,
    pub family: Cow<'a, [u8]>,
    pub qualifier: Cow<'a, [u8]>,
    pub timestamp: Option<Timestamp>,
    pub value: Cow<'a, [u8]>,
}

/// Reads `row, column, value` or `row, column, timestamp, value`, given without its newline.
pub fn parse_put(line: &[u8]) -> Result<PutLine<'_>> {
    let line = line.strip_suffix(b"\r").unwrap_or(line);
    let mut tabs = memchr::memchr_iter(b'\t', line);
    let (Some(first), Some(second), third, None) = (tabs.next(), tabs.next(), tabs.next(), tabs.next())
    else {
        fail!(
            Invalid,
            "expected 3 or 4 fields between tabs (row, column, an optional timestamp, value) but found {}",
            memchr::memchr_iter(b'\t', line).count() + 1
        );
    };
    let (family, qualifier) = Column::split(&line[first + 1..second])?;
    let put = PutLine {
        row: unescape(&line[..first])?,
        family: unescape(family)?,
        qualifier: unescape(qualifier)?,
        timestamp: third.map(|third| parse_timestamp(&line[second + 1..third])).transpose()?,
        value: unescape(&line[third.unwrap_or(second) + 1..])?,
    };
    limits::check_row(&put.row)?;
    limits::check_qualifier(&put.qualifier)?;
    limits::check_value_size(put.value.len())?;
    Ok(put)
}

fn parse_timestamp(field: &[u8]) -> Result<Timestamp> {
    let Some(timestamp) = Timestamp::parse(field) else {
        let field = Printable(field);
        fail!(Invalid, r"'{field}' is not a timestamp: give milliseconds, and write a tab in a value as \t");
    };
    Ok(timestamp)
}

/// Appends one line of `cells.tsv`.
#[inline]
pub fn write_cell(out: &mut Vec<u8>, cell: Cell<'_>) {
    write_fields(out, cell);
    out.push(b'\n');
}

/// As [`write_cell`], with the cell's kind as a fifth field.
pub fn write_raw_cell(out: &mut Vec<u8>, cell: Cell<'_>) {
    write_fields(out, cell);
    out.extend_from_slice(format!("\t{}\n", cell.key.kind()).as_bytes());
}

#[inline]
fn write_fields(out: &mut Vec<u8>, cell: Cell<'_>) {
    let (family, qualifier) = cell.key.column();
    escape(out, cell.key.row());
    out.push(b'\t');
    escape(out, family);
    out.push(b':');
    escape(out, qualifier);
    out.push(b'\t');
    out.extend_from_slice(itoa::Buffer::new().format(cell.key.timestamp().0).as_bytes());
    out.push(b'\t');
    escape(out, cell.value);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{KeyBuf, Kind, SeqId};

    #[test]
    fn a_written_cell_reads_back() {
        let key = KeyBuf::new(b"r\t\xff", b"f", b"a:b\n", Timestamp(7), Kind::Put);
        let cell = Cell { key: key.as_key(), value: b"\\\r", seq: SeqId(1) };
        let mut line = Vec::new();
        write_cell(&mut line, cell);
        let put = parse_put(line.strip_suffix(b"\n").unwrap()).unwrap();
        assert_eq!(
            KeyBuf::new(&put.row, &put.family, &put.qualifier, put.timestamp.unwrap(), Kind::Put),
            key
        );
        assert_eq!(put.value, cell.value);
        line.clear();
        write_raw_cell(&mut line, cell);
        assert_eq!(line, b"r\\t\\xFF\tf:a:b\\n\t7\t\\\\\\r\tPut\n");
    }

    #[test]
    fn the_timestamp_is_optional_and_a_final_cr_is_dropped() {
        let put = parse_put(b"r\tf:\t12\r").unwrap();
        assert_eq!((put.timestamp, &*put.qualifier, &*put.value), (None, &b""[..], &b"12"[..]));
    }

    #[test]
    fn a_malformed_line_is_refused_with_its_cause() {
        for (line, cause) in [
            ("r f:q v", "found 1"),
            ("r\tf:q\t1\tv\tPut", "found 5"),
            ("r\tq\tv", "not a column"),
            ("\tf:q\tv", "key is empty"),
            ("r\tf:q\t-1\tv", "not a timestamp"),
            ("r\tf:q\tC:\\dir", "backslash"),
        ] {
            let error = parse_put(line.as_bytes()).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
