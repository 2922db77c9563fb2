//! The path segments that say how a file is read.

use encoding_rs::{Encoding, UTF_8};

use super::file_kind::FileKind;
use crate::error::{Result, fail};
use crate::formats::delimited::Dialect;
use crate::formats::segment::Segment;
use crate::formats::splitter::{Quoting, Syntax};
use crate::model::check_family_name;
use crate::model::text::Printable;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    pub(super) family: Option<String>,
    pub(super) key: Option<Vec<u8>>,
    pub(super) header: Option<Vec<Vec<u8>>>,
    pub(super) separator: Option<u8>,
    pub(super) quoting: Option<Quoting>,
    encoding: Option<&'static Encoding>,
    skip_lines: Option<u64>,
    duplicates: Option<Duplicates>,
}

/// What becomes of records with one key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Duplicates {
    #[default]
    Refuse,
    KeepLast,
}

impl Options {
    /// These options with one more segment, or `None` if the name is no segment at all.
    pub fn narrow(&self, segment: &[u8]) -> Result<Option<Self>> {
        let Some(segment) = Segment::parse(segment) else { return Ok(None) };
        let (mut options, value) = (self.clone(), segment.value());
        match segment.name {
            "family=" => segment.set(&mut options.family, check_family_name(&value)?.to_owned())?,
            "key=" if segment.encoded.contains(&b'{') => {
                fail!(Unsupported, "key templates are not supported: name one column, with %7B for a brace")
            }
            "key=" => segment.set(&mut options.key, value.into())?,
            "header=" => segment.set(&mut options.header, segment.list())?,
            "separator=" => segment.set(&mut options.separator, parse_separator(&value)?)?,
            "quoting=" => match str::from_utf8(&value).map(str::parse) {
                Ok(Ok(quoting)) => segment.set(&mut options.quoting, quoting)?,
                _ => fail!(Invalid, "quoting= takes csv, backslash or none, not '{}'", Printable(&value)),
            },
            "encoding=" => match Encoding::for_label_no_replacement(&value) {
                Some(encoding) => segment.set(&mut options.encoding, encoding)?,
                None => fail!(
                    Invalid,
                    "unknown encoding '{}': use a name such as windows-1252, gbk, shift_jis or utf-16le",
                    Printable(&value)
                ),
            },
            "skip=" => segment.set(&mut options.skip_lines, segment.number()?)?,
            "duplicates=" if *value == *b"last" => {
                segment.set(&mut options.duplicates, Duplicates::KeepLast)?
            }
            "duplicates=" => fail!(Invalid, "duplicates= takes only last, not '{}'", Printable(&value)),
            name @ ("timestamp=" | "types=" | "format=") => {
                fail!(Unsupported, "the option {name} is not supported")
            }
            _ => return Ok(None),
        }
        Ok(Some(options))
    }

    pub(super) fn duplicates(&self) -> Duplicates {
        self.duplicates.unwrap_or_default()
    }

    pub(super) fn syntax(&self, kind: FileKind) -> Result<Syntax> {
        let for_rows = [
            ("family=", self.family.is_some()),
            ("key=", self.key.is_some()),
            ("header=", self.header.is_some()),
            ("separator=", self.separator.is_some()),
            ("quoting=", self.quoting.is_some()),
        ];
        let (separator, quoting) = match kind {
            FileKind::Rows(Dialect::Csv) => (b',', Quoting::Csv),
            FileKind::Rows(Dialect::Tsv) => (b'\t', Quoting::Backslash),
            FileKind::Cells => match for_rows.iter().find(|(_, given)| *given) {
                Some((name, _)) => {
                    fail!(Invalid, "{name} does not apply to cells.tsv: drop it, or rename the file")
                }
                // The line is read as a whole, escapes included.
                None => (b'\t', Quoting::None),
            },
        };
        Ok(Syntax {
            encoding: self.encoding.unwrap_or(UTF_8),
            separator: self.separator.unwrap_or(separator),
            quoting: self.quoting.unwrap_or(quoting),
            skip_lines: self.skip_lines.unwrap_or(0),
        })
    }
}

/// Those that are common in files, with names that need no quotes in a shell.
pub const SEPARATORS: [(&str, u8); 4] =
    [("tab", b'\t'), ("semicolon", b';'), ("comma", b','), ("pipe", b'|')];

fn parse_separator(value: &[u8]) -> Result<u8> {
    match value {
        _ if let Some(&(_, named)) = SEPARATORS.iter().find(|(name, _)| name.as_bytes() == value) => {
            Ok(named)
        }
        b"space" => Ok(b' '),
        br"\t" => Ok(b'\t'),
        &[byte] if byte.is_ascii() && !b"\"\\\r\n".contains(&byte) => Ok(byte),
        _ => fail!(
            Invalid,
            "'{}' cannot be the separator: use tab, comma, semicolon, pipe, space, or an ASCII character other than a quote, backslash or line end",
            Printable(value)
        ),
    }
}
