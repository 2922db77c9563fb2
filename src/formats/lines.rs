//! One cell a line: `cells.tsv`, and the files `put`, `delete` and `incr`.

use std::borrow::Cow;

use crate::error::{Result, fail};
use crate::model::text::{Printable, escape, unescape};
use crate::model::{
    Address, Amount, Cell, Column, Loss, Mutation, Number, RowRange, Timestamp, When, limits,
};

/// A line that asks for one mutation.
pub trait Line {
    fn row(&self) -> &[u8];
    /// It is not checked here: that takes the table's schema.
    fn family(&self) -> Option<&[u8]>;
    fn mutation(&self) -> Mutation<'_>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PutLine<'a> {
    pub row: Cow<'a, [u8]>,
    pub family: Cow<'a, [u8]>,
    pub qualifier: Cow<'a, [u8]>,
    pub timestamp: Option<Timestamp>,
    pub value: Cow<'a, [u8]>,
}

impl Line for PutLine<'_> {
    fn row(&self) -> &[u8] {
        &self.row
    }

    fn family(&self) -> Option<&[u8]> {
        Some(&self.family)
    }

    fn mutation(&self) -> Mutation<'_> {
        let cell = Address { row: &self.row, family: &self.family, qualifier: &self.qualifier };
        Mutation::Put { cell, when: self.timestamp.map_or(When::Now, When::At), value: &self.value }
    }
}

/// Each field that is given narrows the ones before it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeleteLine<'a> {
    row: Cow<'a, [u8]>,
    family: Option<Cow<'a, [u8]>>,
    qualifier: Option<Cow<'a, [u8]>>,
    timestamp: Option<Timestamp>,
}

impl Line for DeleteLine<'_> {
    fn row(&self) -> &[u8] {
        &self.row
    }

    fn family(&self) -> Option<&[u8]> {
        self.family.as_deref()
    }

    fn mutation(&self) -> Mutation<'_> {
        let row = &self.row;
        match (&self.family, &self.qualifier) {
            (None, _) => Mutation::DeleteRow { row, until: None },
            (Some(family), None) => Mutation::DeleteFamily { row, family, until: None },
            (Some(family), Some(qualifier)) => {
                let cell = Address { row, family, qualifier };
                match self.timestamp {
                    Some(timestamp) => Mutation::DeleteVersion { cell, timestamp },
                    None => Mutation::DeleteColumn { cell, until: None },
                }
            }
        }
    }
}

#[derive(Clone, Debug)]
pub struct IncrLine<'a> {
    row: Cow<'a, [u8]>,
    family: Cow<'a, [u8]>,
    qualifier: Cow<'a, [u8]>,
    amount: Amount,
}

impl Line for IncrLine<'_> {
    fn row(&self) -> &[u8] {
        &self.row
    }

    fn family(&self) -> Option<&[u8]> {
        Some(&self.family)
    }

    fn mutation(&self) -> Mutation<'_> {
        let cell = Address { row: &self.row, family: &self.family, qualifier: &self.qualifier };
        Mutation::Increment { cell, amount: self.amount }
    }
}

impl IncrLine<'_> {
    /// Appends the value that this line left in its counter, as a line of decimal text.
    pub fn write_result(&self, out: &mut Vec<u8>, value: &[u8]) {
        match (self.amount, value.try_into().map(i64::from_be_bytes)) {
            (Amount::Long(_), Ok(long)) => out.extend_from_slice(itoa::Buffer::new().format(long).as_bytes()),
            _ => out.extend_from_slice(value),
        }
        out.push(b'\n');
    }
}

/// Reads `row, column, value` or `row, column, timestamp, value`, given without its newline.
#[inline]
pub fn parse_put(line: &[u8]) -> Result<PutLine<'_>> {
    let line = line.strip_suffix(b"\r").unwrap_or(line);
    let mut tabs = memchr::memchr_iter(b'\t', line);
    let (Some(first), Some(second), third, None) = (tabs.next(), tabs.next(), tabs.next(), tabs.next())
    else {
        fail!(
            Invalid,
            "expected 3 or 4 fields between tabs (row, column, an optional timestamp, value) but found {}",
            count_fields(line)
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

/// Reads `row`, `row, family`, `row, column` or `row, column, timestamp`.
pub fn parse_delete(line: &[u8]) -> Result<DeleteLine<'_>> {
    let [Some(row), target, timestamp, None] = fields(line) else {
        fail!(
            Invalid,
            "expected 1 to 3 fields between tabs (row, family or column, timestamp) but found {}: \
             of cells.tsv, use cut -f 1-3",
            count_fields(line)
        );
    };
    let (family, qualifier) = match target {
        Some([]) => {
            fail!(Invalid, "the field after the row is empty: name a family or a column, or drop the tab")
        }
        Some(family) if timestamp.is_none() && !family.contains(&b':') => (Some(family), None),
        column => column.map(Column::split).transpose()?.unzip(),
    };
    let delete = DeleteLine {
        row: unescape(row)?,
        family: family.map(unescape).transpose()?,
        qualifier: qualifier.map(unescape).transpose()?,
        timestamp: timestamp.map(parse_timestamp).transpose()?,
    };
    limits::check_row(&delete.row)?;
    limits::check_qualifier(delete.qualifier.as_deref().unwrap_or_default())?;
    Ok(delete)
}

/// Reads `row, column, amount` or `row, column, amount, long`.
pub fn parse_incr(line: &[u8]) -> Result<IncrLine<'_>> {
    let [Some(row), Some(column), Some(amount), packing, None] = fields(line) else {
        fail!(
            Invalid,
            "expected 3 or 4 fields between tabs (row, column, amount, an optional long) but found {}",
            count_fields(line)
        );
    };
    let (family, qualifier) = Column::split(column)?;
    let incr = IncrLine {
        row: unescape(row)?,
        family: unescape(family)?,
        qualifier: unescape(qualifier)?,
        amount: parse_amount(amount, packing)?,
    };
    limits::check_row(&incr.row)?;
    limits::check_qualifier(&incr.qualifier)?;
    Ok(incr)
}

/// The first fields of a line.
fn fields<const N: usize>(line: &[u8]) -> [Option<&[u8]>; N] {
    let mut fields = line.split(|&byte| byte == b'\t');
    std::array::from_fn(|_| fields.next())
}

fn count_fields(line: &[u8]) -> usize {
    memchr::memchr_iter(b'\t', line).count() + 1
}

fn parse_amount(field: &[u8], packing: Option<&[u8]>) -> Result<Amount> {
    let shown = Printable(field);
    match packing {
        None => match Number::parse(field) {
            Some(exact @ Number::Exact(_)) => Ok(Amount::Decimal(exact)),
            _ => fail!(Invalid, "'{shown}' is not an amount: give a decimal number of up to 28 digits"),
        },
        Some(b"long") => match str::from_utf8(field.trim_ascii()).map(str::parse) {
            Ok(Ok(long)) => Ok(Amount::Long(long)),
            _ => {
                fail!(Invalid, "'{shown}' is not an amount for a long: give a whole number that fits 64 bits")
            }
        },
        Some(other) => {
            fail!(Invalid, "the field after the amount can only be long, not '{}'", Printable(other))
        }
    }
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

/// Start, stop and cause.
pub fn write_loss(out: &mut Vec<u8>, Loss { rows, cause }: &Loss) {
    for (field, end) in [(&*rows.start, b'\t'), (&*rows.stop, b'\t'), (cause.as_bytes(), b'\n')] {
        escape(out, field);
        out.push(end);
    }
}

/// Undoes [`write_loss`], for a line without its end.
pub fn parse_loss(line: &[u8]) -> Result<Loss> {
    let mut fields = line.splitn(3, |&byte| byte == b'\t');
    let mut field = || unescape(fields.next().unwrap_or_default()).map(Vec::from);
    let rows = RowRange { start: field()?, stop: field()? };
    Ok(Loss { rows, cause: String::from_utf8_lossy(&field()?).into_owned() })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{KeyBuf, Kind, SeqId};

    #[test]
    fn a_written_cell_reads_back() {
        let key = KeyBuf::new(b"r\t\xff", b"f", b"a:b\n", Timestamp(7), Kind::Put);
        let cell = Cell::new(key.as_key(), b"\\\r", SeqId(1));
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
