//! The path segments that say how a file is read.

use encoding_rs::{Encoding, UTF_8};

use super::file_kind::{FileKind, Format};
use super::key::Template;
use crate::error::{Result, fail};
use crate::formats::delimited::Dialect;
use crate::formats::segment::Segment;
use crate::formats::splitter::{Quoting, Syntax};
use crate::model::text::Printable;
use crate::model::{Types, check_family_name};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    pub(super) family: Option<String>,
    pub(super) key: Option<Template>,
    pub(super) timestamp: Option<Vec<u8>>,
    pub(super) types: Option<Types>,
    pub(super) header: Option<Vec<Vec<u8>>>,
    pub(super) sheet: Option<Vec<u8>>,
    pub(super) separator: Option<u8>,
    pub(super) quoting: Option<Quoting>,
    pub(super) skip_lines: Option<u64>,
    pub(super) trims_spaces: Option<bool>,
    encoding: Option<&'static Encoding>,
    format: Option<FileKind>,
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
            "key=" => segment.set(&mut options.key, Template::parse(segment.encoded)?)?,
            "timestamp=" => segment.set(&mut options.timestamp, value.into())?,
            "types=" => segment.set(&mut options.types, Types::parse(&segment.list())?)?,
            "format=" => segment.set(&mut options.format, FileKind::parse(&value)?)?,
            "sheet=" => segment.set(&mut options.sheet, value.into())?,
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
            "spaces=" => match &*value {
                b"trim" | b"keep" => segment.set(&mut options.trims_spaces, *value == *b"trim")?,
                _ => fail!(Invalid, "spaces= takes trim or keep, not '{}'", Printable(&value)),
            },
            "duplicates=" if *value == *b"last" => {
                segment.set(&mut options.duplicates, Duplicates::KeepLast)?
            }
            "duplicates=" => fail!(Invalid, "duplicates= takes only last, not '{}'", Printable(&value)),
            _ => return Ok(None),
        }
        Ok(Some(options))
    }

    pub(super) fn duplicates(&self) -> Duplicates {
        self.duplicates.unwrap_or_default()
    }

    /// The kind of a file of this name, if every option applies to it.
    pub(super) fn kind_of(&self, name: &[u8]) -> Result<FileKind> {
        let kind = FileKind::of(name, self.format)?;
        let format = kind.format;
        let (is_delimited, is_xlsx) = (matches!(format, Format::Delimited(_)), format == Format::Xlsx);
        for (option, is_given, applies) in [
            ("family=", self.family.is_some(), format.holds_rows()),
            ("key=", self.key.is_some(), format.holds_rows()),
            ("timestamp=", self.timestamp.is_some(), format.holds_rows()),
            ("types=", self.types.is_some(), format != Format::HFile),
            ("header=", self.header.is_some(), is_delimited || is_xlsx),
            ("spaces=", self.trims_spaces.is_some(), is_delimited || is_xlsx),
            ("sheet=", self.sheet.is_some(), is_xlsx),
            ("separator=", self.separator.is_some(), is_delimited),
            ("quoting=", self.quoting.is_some(), is_delimited),
            ("skip=", self.skip_lines.is_some(), format.is_text() || is_xlsx),
            ("encoding=", self.encoding.is_some(), format.is_text()),
        ] {
            if is_given && !applies {
                fail!(Invalid, "{option} does not apply to {format}: drop it, or rename the file");
            }
        }
        Ok(kind)
    }

    pub(super) fn syntax(&self, format: Format) -> Syntax {
        let (separator, quoting) = match format {
            Format::Delimited(Dialect::Csv) => (b',', Quoting::Csv),
            Format::Delimited(Dialect::Tsv) => (b'\t', Quoting::Backslash),
            // The line is read as a whole, so a separator that is seldom met does least work.
            _ => (0x1f, Quoting::None),
        };
        Syntax {
            encoding: self.encoding.unwrap_or(UTF_8),
            separator: self.separator.unwrap_or(separator),
            quoting: self.quoting.unwrap_or(quoting),
            skip_lines: self.skip_lines.unwrap_or(0),
        }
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
