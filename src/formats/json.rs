//! Writing `rows.jsonl` and `cells.jsonl`.

use std::borrow::Cow;
use std::io::{self, Write};
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serializer as _;
use serde_json::ser::{Formatter, Serializer};

use super::delimited::as_text;
use crate::model::text::{all_bytes, without_final_newline};
use crate::model::{Cell, Packing, Type, Types};

/// Takes cells that have been decoded as `types` says, and writes their numbers and booleans without quotes.
#[derive(Clone)]
pub struct JsonWriter {
    types: Arc<Types>,
    line: Line,
    column: Vec<u8>,
}

#[derive(Clone, Copy)]
enum Line {
    Row { is_open: bool },
    Cell { with_kind: bool },
}

impl JsonWriter {
    pub fn of_rows(types: Arc<Types>) -> Self {
        Self { types, line: Line::Row { is_open: false }, column: Vec::new() }
    }

    pub fn of_cells(types: Arc<Types>, with_kind: bool) -> Self {
        Self { types, line: Line::Cell { with_kind }, column: Vec::new() }
    }

    #[inline]
    pub fn cell(&mut self, out: &mut Vec<u8>, cell: Cell<'_>, starts_row: bool) {
        let (family, qualifier) = cell.key.column();
        self.column.clear();
        [family, b":", qualifier].iter().for_each(|part| self.column.extend_from_slice(part));
        if let Line::Cell { with_kind } = self.line {
            write_exact(out, b"{\"row", cell.key.row(), self.types.row.as_ref());
            write_exact(out, b",\"column", &self.column, None);
            out.extend_from_slice(b",\"timestamp\":");
            out.extend_from_slice(itoa::Buffer::new().format(cell.key.timestamp().0).as_bytes());
            write_exact(out, b",\"value", cell.value, self.types.of(family, qualifier));
            if with_kind {
                out.extend_from_slice(format!(",\"kind\":\"{}\"", cell.key.kind()).as_bytes());
            }
            return out.extend_from_slice(b"}\n");
        }
        if starts_row {
            self.end_row(out);
            self.line = Line::Row { is_open: true };
            out.extend_from_slice(b"{\"row\":");
            write_shown(out, cell.key.row(), self.types.row.as_ref());
        }
        let value = without_final_newline(cell.value);
        if !value.is_empty() {
            out.push(b',');
            write_shown(out, &self.column, None);
            out.push(b':');
            write_shown(out, value, self.types.of(family, qualifier));
        }
    }

    pub fn end_row(&mut self, out: &mut Vec<u8>) {
        if let Line::Row { is_open: is_open @ true } = &mut self.line {
            *is_open = false;
            out.extend_from_slice(b"}\n");
        }
    }
}

/// A field that loses nothing. `start` is all that comes before the quote that ends its name.
#[inline]
fn write_exact(out: &mut Vec<u8>, start: &[u8], bytes: &[u8], packing: Option<&Packing>) {
    out.extend_from_slice(start);
    if all_bytes(bytes, |byte| byte.is_ascii()) || str::from_utf8(bytes).is_ok() {
        out.extend_from_slice(b"\":");
        write_value(out, bytes, packing, String::from_utf8_lossy);
    } else {
        out.extend_from_slice(format!("_base64\":\"{}\"", BASE64_STANDARD.encode(bytes)).as_bytes());
    }
}

#[inline]
fn write_shown(out: &mut Vec<u8>, bytes: &[u8], packing: Option<&Packing>) {
    write_value(out, bytes, packing, as_text);
}

#[inline]
fn write_value(
    out: &mut Vec<u8>,
    bytes: &[u8],
    packing: Option<&Packing>,
    to_text: fn(&[u8]) -> Cow<'_, str>,
) {
    // JSON has no NaN and no infinity, so those are strings.
    let is_bare = |of_type: Type| {
        (of_type == Type::Bool && !bytes.is_empty())
            || (of_type.is_number() && bytes.last().is_some_and(u8::is_ascii_digit))
    };
    if packing.and_then(Packing::single).is_some_and(is_bare) {
        out.extend_from_slice(bytes);
    } else if all_bytes(bytes, |byte| (b' '..=b'~').contains(&byte) & (byte != b'"') & (byte != b'\\')) {
        out.push(b'"');
        out.extend_from_slice(bytes);
        out.push(b'"');
    } else {
        let mut serializer = Serializer::with_formatter(out, NoControlCodes);
        serializer.serialize_str(&to_text(bytes)).expect("memory takes any string");
    }
}

/// JSON lets DEL and the codes from U+0080 on stand as they are, and terminals obey them.
struct NoControlCodes;

impl Formatter for NoControlCodes {
    fn write_string_fragment<W: Write + ?Sized>(&mut self, out: &mut W, text: &str) -> io::Result<()> {
        let mut copied = 0;
        for (at, code) in text.char_indices().filter(|(_, character)| character.is_control()) {
            write!(out, "{}\\u{:04x}", &text[copied..at], u32::from(code))?;
            copied = at + code.len_utf8();
        }
        out.write_all(&text.as_bytes()[copied..])
    }
}
