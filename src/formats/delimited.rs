//! Writing the fields of CSV and TSV.

use std::borrow::Cow;

use crate::model::text::{all_bytes, escape, escape_as_hex};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// RFC 4180, with lines that end in `\n`.
    Csv,
    /// Tabs, and the escapes of [`escape`].
    Tsv,
}

impl Dialect {
    #[inline]
    pub fn separator(self) -> u8 {
        match self {
            Self::Csv => b',',
            Self::Tsv => b'\t',
        }
    }

    #[inline]
    pub fn write_field(self, out: &mut Vec<u8>, field: &[u8]) {
        match self {
            Self::Csv => write_csv(out, field),
            Self::Tsv => escape(out, field),
        }
    }

    pub fn write_header(self, out: &mut Vec<u8>, names: impl Iterator<Item = Vec<u8>>) {
        for (position, name) in names.enumerate() {
            out.extend((position > 0).then_some(self.separator()));
            self.write_column_name(out, &name);
        }
        out.push(b'\n');
    }

    /// Protects a final space, which an import would take for padding.
    fn write_column_name(self, out: &mut Vec<u8>, name: &[u8]) {
        match (self, name) {
            (Self::Csv, [.., last]) if last.is_ascii_whitespace() && is_text(name) => write_quoted(out, name),
            (Self::Tsv, [rest @ .., b' ']) => {
                escape(out, rest);
                escape_as_hex(out, b" ");
            }
            _ => self.write_field(out, name),
        }
    }
}

/// For formats that hold only text: text as it is, and binary as CSV shows it.
#[inline]
pub fn as_text(field: &[u8]) -> Cow<'_, str> {
    if let Some(text) = str::from_utf8(field).ok().filter(|_| all_bytes(field, |byte| byte != 0)) {
        return text.into();
    }
    let mut shown = Vec::new();
    write_binary(&mut shown, field);
    String::from_utf8_lossy(&shown).into_owned().into()
}

#[inline]
fn is_text(field: &[u8]) -> bool {
    all_bytes(field, |byte| (1..0x80).contains(&byte))
        || (str::from_utf8(field).is_ok() && !field.contains(&0))
}

#[inline]
fn write_csv(out: &mut Vec<u8>, field: &[u8]) {
    if !is_text(field) {
        write_binary(out, field);
    } else if !all_bytes(field, |byte| (byte != b',') & (byte != b'"') & (byte != b'\n') & (byte != b'\r')) {
        write_quoted(out, field);
    } else {
        out.extend_from_slice(field);
    }
}

fn write_quoted(out: &mut Vec<u8>, field: &[u8]) {
    out.push(b'"');
    for piece in field.split_inclusive(|&byte| byte == b'"') {
        out.extend_from_slice(piece);
        if piece.ends_with(b"\"") {
            out.push(b'"');
        }
    }
    out.push(b'"');
}

/// Leaves nothing that needs quotes.
fn write_binary(out: &mut Vec<u8>, field: &[u8]) {
    for &byte in field {
        match byte {
            b' '..=b'~' if !br#",\""#.contains(&byte) => out.push(byte),
            _ => escape_as_hex(out, &[byte]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn csv_keeps_text_exact_and_shows_binary_as_hex() {
        for (field, expected) in [
            (r"北京 C:\new".as_bytes(), r"北京 C:\new"),
            (b"a,b", "\"a,b\""),
            (b"\"a\"\r\n", "\"\"\"a\"\"\r\n\""),
            (b"\0a,\\\n", r"\x00a\x2C\x5C\x0A"),
            (b"\xff", r"\xFF"),
        ] {
            let mut out = Vec::new();
            Dialect::Csv.write_field(&mut out, field);
            assert_eq!(String::from_utf8(out).unwrap(), expected);
        }
    }
}
