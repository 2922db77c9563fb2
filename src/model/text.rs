//! Any bytes as one line of valid UTF-8, and back: the escapes of TSV output and of messages.

use std::borrow::Cow;
use std::fmt;

use crate::error::{Result, fail};

/// Appends `bytes` with `\t`, `\n`, `\r` and `\\`, and `\xHH` for other control codes and invalid UTF-8.
#[inline(always)]
pub fn escape(out: &mut Vec<u8>, bytes: &[u8]) {
    if all_bytes(bytes, |byte| (b' '..=b'~').contains(&byte) & (byte != b'\\')) {
        out.extend_from_slice(bytes);
    } else {
        escape_by_character(out, bytes);
    }
}

/// As `iter().all`, but in overlapping pieces of fixed size that the compiler tests at once. On the short
/// fields of most tables, a loop over single bytes would take most of a scan's time.
#[inline(always)]
pub fn all_bytes(bytes: &[u8], test: impl Fn(u8) -> bool) -> bool {
    let all = |piece: &[u8; 16]| piece.iter().fold(true, |all, &byte| all & test(byte));
    let halves = |first: u64, last: u64| all(&(u128::from(first) << 64 | u128::from(last)).to_ne_bytes());
    if let Some(last) = bytes.last_chunk() {
        all(last) && bytes.as_chunks().0.iter().all(all)
    } else if let (Some(&first), Some(&last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        halves(u64::from_ne_bytes(first), u64::from_ne_bytes(last))
    } else if let (Some(&first), Some(&last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        let both = u64::from(u32::from_ne_bytes(first)) << 32 | u64::from(u32::from_ne_bytes(last));
        halves(both, both)
    } else {
        bytes.iter().all(|&byte| test(byte))
    }
}

pub fn escaped(bytes: &[u8]) -> String {
    let mut text = Vec::new();
    escape(&mut text, bytes);
    String::from_utf8_lossy(&text).into_owned()
}

fn escape_by_character(out: &mut Vec<u8>, bytes: &[u8]) {
    // Beyond ASCII, only characters that start with these two bytes are ever escaped.
    let is_plain = |byte| (byte >= b' ') & (byte != b'\\') & (byte != 0x7f) & (byte != 0xc2) & (byte != 0xef);
    if all_bytes(bytes, is_plain) && str::from_utf8(bytes).is_ok() {
        return out.extend_from_slice(bytes);
    }

    for chunk in bytes.utf8_chunks() {
        let text = chunk.valid();
        let mut copied = 0;
        // At the start of a file, U+FEFF would be read as a byte order mark and dropped.
        for (at, special) in text.match_indices(|c: char| c.is_control() || c == '\\' || c == '\u{feff}') {
            out.extend_from_slice(&text.as_bytes()[copied..at]);
            copied = at + special.len();
            match special {
                "\t" => out.extend_from_slice(b"\\t"),
                "\n" => out.extend_from_slice(b"\\n"),
                "\r" => out.extend_from_slice(b"\\r"),
                "\\" => out.extend_from_slice(b"\\\\"),
                _ => escape_as_hex(out, special.as_bytes()),
            }
        }
        out.extend_from_slice(&text.as_bytes()[copied..]);
        escape_as_hex(out, chunk.invalid());
    }
}

/// Appends `\xHH` for each byte.
pub fn escape_as_hex(out: &mut Vec<u8>, bytes: &[u8]) {
    for &byte in bytes {
        out.extend_from_slice(b"\\x");
        out.extend_from_slice(&percent_encoding::percent_encode_byte(byte).as_bytes()[1..]);
    }
}

/// Undoes [`escape`].
#[inline(always)]
pub fn unescape(field: &[u8]) -> Result<Cow<'_, [u8]>> {
    if all_bytes(field, |byte| byte != b'\\') {
        Ok(Cow::Borrowed(field))
    } else {
        undo_escapes(field).map(Cow::Owned)
    }
}

#[inline(never)]
fn undo_escapes(field: &[u8]) -> Result<Vec<u8>> {
    let hex = |digit: u8| char::from(digit).to_digit(16).map(|value| value as u8);
    let mut out = Vec::with_capacity(field.len());
    let mut rest = field;
    while let Some(at) = memchr::memchr(b'\\', rest) {
        out.extend_from_slice(&rest[..at]);
        let (byte, width) = match rest[at + 1..] {
            [b't', ..] => (b'\t', 2),
            [b'n', ..] => (b'\n', 2),
            [b'r', ..] => (b'\r', 2),
            [b'\\', ..] => (b'\\', 2),
            [b'x', high, low, ..] if let (Some(high), Some(low)) = (hex(high), hex(low)) => {
                (high << 4 | low, 4)
            }
            _ => fail!(
                Invalid,
                r"a backslash starts none of \t \n \r \\ \xHH: write \\ for a backslash itself"
            ),
        };
        out.push(byte);
        rest = &rest[at + width..];
    }
    out.extend_from_slice(rest);
    Ok(out)
}

/// A value as text: without the one final newline that `echo` adds, if it is UTF-8 with no NUL.
#[inline]
pub fn without_final_newline(value: &[u8]) -> &[u8] {
    match value {
        [text @ .., b'\n'] if !text.contains(&0) && str::from_utf8(text).is_ok() => text,
        _ => value,
    }
}

/// Shows users' bytes in a message: escaped, and cut short if they would drown it.
#[derive(Clone, Copy, Debug)]
pub struct Printable<'a>(pub &'a [u8]);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MAX_SHOWN_BYTES: usize = 400;
        let cut = if self.0.len() > MAX_SHOWN_BYTES { "..." } else { "" };
        write!(f, "{}{cut}", escaped(&self.0[..self.0.len().min(MAX_SHOWN_BYTES)]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_control_codes_and_invalid_utf8_but_not_text() {
        let bytes = ["北京\t\n\r\\\u{1b}\u{9b}".as_bytes(), b"\xff"].concat();
        assert_eq!(Printable(&bytes).to_string(), r"北京\t\n\r\\\x1B\xC2\x9B\xFF");
    }

    #[test]
    fn any_bytes_survive_a_round_trip() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let bytes: Vec<u8> = (0..random.usize(..12)).map(|_| random.u8(..)).collect();
            let mut text = Vec::new();
            escape(&mut text, &bytes);
            assert!(!str::from_utf8(&text).unwrap().contains(char::is_control));
            assert_eq!(unescape(&text).unwrap(), bytes);
        }
    }

    #[test]
    fn every_byte_of_any_length_is_tested() {
        for length in 0..50 {
            assert!(all_bytes(&vec![1; length], |byte| byte == 1));
            for odd in 0..length {
                let bytes: Vec<u8> = (0..length).map(|at| u8::from(at != odd)).collect();
                assert!(!all_bytes(&bytes, |byte| byte == 1), "{odd} of {length}");
            }
        }
    }

    #[test]
    fn an_unknown_escape_is_refused() {
        for field in [r"C:\dir", r"a\", r"\x4", r"\xZZ"] {
            assert!(unescape(field.as_bytes()).is_err(), "{field}");
        }
    }

    #[test]
    fn only_text_loses_its_final_newline() {
        assert_eq!(without_final_newline(b"18\n\n"), b"18\n");
        assert_eq!(without_final_newline(b"\0\x01\n"), b"\0\x01\n");
        assert_eq!(without_final_newline(b"\xff\n"), b"\xff\n");
    }
}
