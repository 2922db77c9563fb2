//! `key=`: a column, or a template such as `{device}_{time:desc}`.

use std::io::Write;

use md5::{Digest, Md5};
use percent_encoding::percent_decode;

use crate::codec::crc32;
use crate::error::{Error, Result, fail};
use crate::formats::splitter::Record;
use crate::model::Timestamp;
use crate::model::text::Printable;

pub const MODIFIERS: &str = ":padN, :reverse, :md5, :crc32, :saltN and :desc";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Template {
    /// Its value is the key, and is not stored again.
    Column(Vec<u8>),
    Parts(Vec<Part<Vec<u8>>>),
}

/// `C` is a column's name, and once the header is known its field.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Part<C> {
    Text(Vec<u8>),
    Column(C, Vec<Modifier>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Modifier {
    Pad(u8),
    Reverse,
    Md5,
    Crc32,
    Salt(u32),
    Desc,
}

/// A template that has found its fields.
pub enum Key {
    Field(usize),
    Parts(Vec<Part<usize>>),
}

impl Template {
    /// Reads the segment as it was typed, so that a brace or colon written as `%XX` stands for itself.
    pub fn parse(encoded: &[u8]) -> Result<Self> {
        let has_brace = |text: &[u8]| text.iter().any(|byte| b"{}".contains(byte));
        if !has_brace(encoded) {
            return Ok(Self::Column(percent_decode(encoded).collect()));
        }
        let mut parts = Vec::new();
        for (position, piece) in encoded.split(|&byte| byte == b'{').enumerate() {
            let text = match memchr::memchr(b'}', piece) {
                None if position == 0 => piece,
                Some(close) if position > 0 && !has_brace(&piece[close + 1..]) => {
                    parts.push(parse_column(&piece[..close])?);
                    &piece[close + 1..]
                }
                _ => fail!(
                    Invalid,
                    "the braces of key={} do not pair up: write %7B and %7D for those that are text",
                    Printable(encoded)
                ),
            };
            parts.extend((!text.is_empty()).then(|| Part::Text(percent_decode(text).collect())));
        }
        Ok(Self::Parts(parts))
    }

    /// The columns that it reads.
    pub fn names(&self) -> impl Iterator<Item = &[u8]> {
        let (only, parts) = match self {
            Self::Column(name) => (Some(name), &[][..]),
            Self::Parts(parts) => (None, &parts[..]),
        };
        let in_parts =
            parts.iter().filter_map(|part| if let Part::Column(name, _) = part { Some(name) } else { None });
        only.into_iter().chain(in_parts).map(Vec::as_slice)
    }

    pub fn bind(&self, field_of: impl Fn(&[u8]) -> Result<usize>) -> Result<Key> {
        let bind = |part: &Part<Vec<u8>>| match part {
            Part::Text(text) => Ok(Part::Text(text.clone())),
            Part::Column(name, modifiers) => Ok(Part::Column(field_of(name)?, modifiers.clone())),
        };
        match self {
            Self::Column(name) => field_of(name).map(Key::Field),
            Self::Parts(parts) => parts.iter().map(bind).collect::<Result<_>>().map(Key::Parts),
        }
    }
}

/// A column's name may hold colons too, so modifiers are taken from the right.
fn parse_column(mut name: &[u8]) -> Result<Part<Vec<u8>>> {
    let mut modifiers = Vec::new();
    while let Some(colon) = memchr::memrchr(b':', name)
        && let Some(modifier) = Modifier::parse(&name[colon + 1..])?
    {
        modifiers.insert(0, modifier);
        name = &name[..colon];
    }
    if name.is_empty() {
        fail!(Invalid, "a pair of braces in key= names no column: write {{id}} or {{id:pad8}}");
    }
    Ok(Part::Column(percent_decode(name).collect(), modifiers))
}

impl Key {
    pub fn uses(&self, field: usize) -> bool {
        match self {
            Self::Field(own) => *own == field,
            Self::Parts(parts) => {
                parts.iter().any(|part| matches!(part, Part::Column(own, _) if *own == field))
            }
        }
    }

    /// Appends the text of a record's key. `names` are for messages.
    #[inline]
    pub fn write(&self, out: &mut Vec<u8>, record: &Record<'_>, names: &[Vec<u8>]) -> Result<()> {
        match self {
            Self::Field(field) => out.extend_from_slice(&record.field(*field)?),
            Self::Parts(parts) => parts.iter().try_for_each(|part| part.write(out, record, names))?,
        }
        Ok(())
    }
}

impl Part<usize> {
    fn write(&self, out: &mut Vec<u8>, record: &Record<'_>, names: &[Vec<u8>]) -> Result<()> {
        match self {
            Self::Text(text) => out.extend_from_slice(text),
            Self::Column(field, modifiers) => {
                let (start, name) = (out.len(), Printable(&names[*field]));
                out.extend_from_slice(&record.field(*field)?);
                if out[start..].trim_ascii().is_empty() {
                    fail!(Invalid, "column '{name}' is empty, and the key needs it");
                }
                let in_column = |error: Error| error.at(format_args!("column '{name}'"));
                modifiers.iter().try_for_each(|modifier| modifier.apply(out, start)).map_err(in_column)?;
            }
        }
        Ok(())
    }
}

impl Modifier {
    /// `None` if the word is no modifier, and so belongs to the column's name.
    fn parse(word: &[u8]) -> Result<Option<Self>> {
        let word = String::from_utf8_lossy(word.trim_ascii()).to_ascii_lowercase();
        let (name, number) = word.split_at(word.trim_end_matches(|c: char| c.is_ascii_digit()).len());
        Ok(Some(match (name, number) {
            ("reverse", "") => Self::Reverse,
            ("md", "5") => Self::Md5,
            ("crc", "32") => Self::Crc32,
            ("desc", "") => Self::Desc,
            (_, "") => return Ok(None),
            ("pad", _) if let Ok(width @ 1..) = number.parse() => Self::Pad(width),
            ("pad", _) => fail!(Invalid, ":pad takes a width from 1 to 255, not {number}"),
            ("salt", _) if let Ok(buckets @ 2..) = number.parse() => Self::Salt(buckets),
            ("salt", _) => fail!(Invalid, ":salt takes from 2 to {} buckets, not {number}", u32::MAX),
            _ => return Ok(None),
        }))
    }

    /// Replaces the value at the end of `out`, from `start` on.
    fn apply(self, out: &mut Vec<u8>, start: usize) -> Result<()> {
        let value = &mut out[start..];
        let end = start + value.len();

        // The result is appended, and the value then cut out from before it.
        match self {
            Self::Reverse => {
                reverse_characters(value);
                return Ok(());
            }
            Self::Pad(width) => {
                let digits = value.trim_ascii();
                if !digits.iter().all(u8::is_ascii_digit) {
                    fail!(
                        Invalid,
                        "'{}' would not sort as a number: :pad{width} takes digits only, with no sign or point",
                        Printable(value)
                    );
                }
                let Some(zeros) = usize::from(width).checked_sub(digits.len()) else {
                    fail!(
                        Invalid,
                        "'{}' is too long for :pad{width}: use :pad{} or more",
                        Printable(value),
                        digits.len()
                    );
                };
                let (length, first) = (digits.len(), end - value.trim_ascii_start().len());
                out.resize(end + zeros, b'0');
                out.extend_from_within(first..first + length);
            }
            Self::Md5 => {
                let digest = u128::from_be_bytes(Md5::digest(value).into());
                _ = write!(out, "{digest:032x}");
            }
            Self::Crc32 => {
                let checksum = crc32(value);
                _ = write!(out, "{checksum:08x}");
            }
            Self::Salt(buckets) => {
                let (bucket, width) = (crc32(value) % buckets, (buckets - 1).ilog10() as usize + 1);
                _ = write!(out, "{bucket:0width$}");
            }
            Self::Desc => {
                let Ok(Timestamp(number @ 0..)) = Timestamp::parse_moment(value) else {
                    fail!(
                        Invalid,
                        ":desc takes a whole number that is not negative, or an ISO date from 1970 on, not '{}'",
                        Printable(value)
                    );
                };
                _ = write!(out, "{:019}", i64::MAX - number);
            }
        }
        out.drain(start..end);
        Ok(())
    }
}

/// What is not UTF-8 is reversed by byte.
fn reverse_characters(text: &mut [u8]) {
    if str::from_utf8(text).is_ok() {
        text.chunk_by_mut(|_, next| next & 0xc0 == 0x80).for_each(<[u8]>::reverse);
    }
    text.reverse();
}
