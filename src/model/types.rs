//! Keys and values in the encodings of Java's `Bytes.toBytes`, and their text.
//!
//! The text of a value with several parts is theirs, joined by `+`.

use std::fmt;
use std::io::Write;

use strum::{Display, EnumString, VariantNames};

use super::text::Printable;
use super::{Column, Number};
use crate::error::{Error, Result, fail};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Type {
    Long,
    Int,
    Short,
    Double,
    Float,
    Bool,
    Text,
    Hex,
}

impl Type {
    pub fn is_number(self) -> bool {
        !matches!(self, Self::Bool | Self::Text | Self::Hex)
    }

    /// `None` if it takes whatever the other parts leave.
    pub fn width(self) -> Option<usize> {
        match self {
            Self::Long | Self::Double => Some(8),
            Self::Int | Self::Float => Some(4),
            Self::Short => Some(2),
            Self::Bool => Some(1),
            Self::Text | Self::Hex => None,
        }
    }

    fn encode(self, out: &mut Vec<u8>, text: &[u8]) -> Option<()> {
        let word = || str::from_utf8(text.trim_ascii()).ok();
        // A number that is too large parses as infinity too.
        let in_range = |is_infinite: bool| !is_infinite || !text.iter().any(u8::is_ascii_digit);
        match self {
            Self::Long => out.extend(word()?.parse::<i64>().ok()?.to_be_bytes()),
            Self::Int => out.extend(word()?.parse::<i32>().ok()?.to_be_bytes()),
            Self::Short => out.extend(word()?.parse::<i16>().ok()?.to_be_bytes()),
            Self::Double => out.extend(
                word()?.parse().ok().filter(|double: &f64| in_range(double.is_infinite()))?.to_be_bytes(),
            ),
            Self::Float => out.extend(
                word()?.parse().ok().filter(|float: &f32| in_range(float.is_infinite()))?.to_be_bytes(),
            ),
            Self::Bool => out.push(if word()?.to_ascii_lowercase().parse().ok()? { 0xff } else { 0 }),
            Self::Text => out.extend_from_slice(text),
            Self::Hex => out.extend(hex::decode(text.trim_ascii()).ok()?),
        }
        Some(())
    }

    /// `bytes` has the type's width.
    fn decode(self, out: &mut Vec<u8>, bytes: &[u8]) {
        match self {
            Self::Long | Self::Int | Self::Short => {
                out.extend(itoa::Buffer::new().format(signed(bytes)).as_bytes())
            }
            Self::Double => _ = write!(out, "{:?}", f64::from_bits(signed(bytes) as u64)),
            Self::Float => _ = write!(out, "{:?}", f32::from_bits(signed(bytes) as u32)),
            Self::Bool => _ = write!(out, "{}", bytes != [0]),
            Self::Text => out.extend_from_slice(bytes),
            Self::Hex => out.extend(hex::encode(bytes).as_bytes()),
        }
    }
}

fn signed(big_endian: &[u8]) -> i64 {
    big_endian[1..].iter().fold((big_endian[0] as i8).into(), |high: i64, &byte| high << 8 | i64::from(byte))
}

/// The parts of one key or value. At most one of them has no fixed width.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Packing(Vec<Type>);

impl Packing {
    /// Reads `long` or `long+int`.
    pub fn parse(text: &str) -> Result<Self> {
        let parts = text.split('+').map(super::options::choice).collect::<Result<Vec<Type>>>()?;
        if parts.iter().filter(|part| part.width().is_none()).count() > 1 {
            fail!(Invalid, "{text} has two parts of no fixed width, so nothing tells where the first ends");
        }
        Ok(Self(parts))
    }

    /// Its type, if it has one part.
    pub fn single(&self) -> Option<Type> {
        (self.0.len() == 1).then(|| self.0[0])
    }

    pub fn encode(&self, out: &mut Vec<u8>, text: &[u8]) -> Result<()> {
        if self.encode_start(out, text)? < self.0.len() {
            fail!(Invalid, "'{}' has too few parts for {self}: join them with +", Printable(text));
        }
        Ok(())
    }

    /// For a bound or a prefix, which may leave out the last parts. Returns how many it has.
    pub fn encode_start(&self, out: &mut Vec<u8>, text: &[u8]) -> Result<usize> {
        let given = memchr::memchr_iter(b'+', text).count() + 1;
        let (parts, mut spare, mut rest) =
            (self.0.len().min(given), given.saturating_sub(self.0.len()), text);
        for (position, part) in self.0[..parts].iter().enumerate() {
            // The pluses that are not needed between parts belong to the text, or else to the last part.
            let is_greedy = part.width().is_none() || position + 1 == parts;
            let own = if is_greedy { std::mem::take(&mut spare) } else { 0 };
            let end = memchr::memchr_iter(b'+', rest).nth(own).unwrap_or(rest.len());
            if part.encode(out, &rest[..end]).is_none() {
                fail!(Invalid, "'{}' is not of the type {part}", Printable(&rest[..end]));
            }
            rest = rest.get(end + 1..).unwrap_or_default();
        }
        Ok(parts)
    }

    /// Appends the text of a stored key or value.
    pub fn decode(&self, out: &mut Vec<u8>, bytes: &[u8]) -> Result<()> {
        let fixed: usize = self.0.iter().filter_map(|part| part.width()).sum();
        let is_open = self.0.iter().any(|part| part.width().is_none());
        let Some(spare) = bytes.len().checked_sub(fixed).filter(|&spare| is_open || spare == 0) else {
            fail!(Invalid, "'{}' has {} bytes, and {self} takes {fixed}", Printable(bytes), bytes.len());
        };
        let mut rest = bytes;
        for (position, part) in self.0.iter().enumerate() {
            let own;
            (own, rest) = rest.split_at(part.width().unwrap_or(spare));
            out.extend((position > 0).then_some(b'+'));
            part.decode(out, own);
        }
        Ok(())
    }

    /// `None` unless it is one number, and these are the bytes of one.
    pub fn number(&self, bytes: &[u8]) -> Option<Number> {
        match self.single().filter(|single| single.width() == Some(bytes.len()))? {
            Type::Long | Type::Int | Type::Short => Some(signed(bytes).into()),
            Type::Double => Some(Number::of_float(f64::from_bits(signed(bytes) as u64))),
            // By way of its text, so that a float 0.1 equals 0.1.
            Type::Float => {
                f32::from_bits(signed(bytes) as u32).to_string().parse().ok().map(Number::of_float)
            }
            Type::Bool | Type::Text | Type::Hex => None,
        }
    }
}

impl From<Type> for Packing {
    fn from(single: Type) -> Self {
        Self(vec![single])
    }
}

impl fmt::Display for Packing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Type::to_string).collect::<Vec<_>>().join("+"))
    }
}

/// What a `types=` segment says.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Types {
    pub row: Option<Packing>,
    /// Each under `family:qualifier`, or under a bare qualifier that stands for it in any family.
    pub columns: Vec<(Vec<u8>, Packing)>,
}

impl Types {
    /// Reads items such as `row:long+int` and `o:cents:long`.
    pub fn parse(items: &[Vec<u8>]) -> Result<Self> {
        let mut types = Self::default();
        for item in items {
            let Some(colon) = memchr::memrchr(b':', item) else {
                fail!(
                    Invalid,
                    "'{}' names no type: write types=row:long,family:qualifier:int",
                    Printable(item)
                );
            };
            let (name, in_item) =
                (&item[..colon], |error: Error| error.at(format_args!("types={}", Printable(item))));
            let packing = Packing::parse(&String::from_utf8_lossy(&item[colon + 1..])).map_err(in_item)?;
            let is_repeated = match name {
                b"row" => types.row.replace(packing).is_some(),
                _ => {
                    types.columns.push((name.to_vec(), packing));
                    types.columns.iter().filter(|(known, _)| known == name).count() > 1
                }
            };
            if is_repeated {
                fail!(Invalid, "types= names '{}' twice", Printable(name));
            }
        }
        Ok(types)
    }

    pub fn is_empty(&self) -> bool {
        self.row.is_none() && self.columns.is_empty()
    }

    pub fn of(&self, family: &[u8], qualifier: &[u8]) -> Option<&Packing> {
        let is_full = |name: &[u8]| {
            name.strip_prefix(family).and_then(|rest| rest.strip_prefix(b":")) == Some(qualifier)
        };
        let full = self.columns.iter().find(|(name, _)| is_full(name));
        full.or_else(|| self.columns.iter().find(|(name, _)| name == qualifier)).map(|(_, packing)| packing)
    }

    pub fn of_column(&self, column: &Column) -> Option<&Packing> {
        self.of(&column.family, &column.qualifier)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_and_javas_bytes_lead_to_each_other() {
        for (packing, text, bytes) in [
            ("long", "266", &b"\0\0\0\0\0\0\x01\n"[..]),
            ("long+int", "7+-2", b"\0\0\0\0\0\0\0\x07\xff\xff\xff\xfe"),
            ("short+text+bool+short", "1+a+b+true+2", b"\0\x01a+b\xff\0\x02"),
            ("double+float", "1e300+0.1", b"\x7e\x37\xe4\x3c\x88\x00\x75\x9c\x3d\xcc\xcc\xcd"),
            ("hex", "00ff", b"\0\xff"),
        ] {
            let (packing, mut encoded, mut decoded) =
                (Packing::parse(packing).unwrap(), Vec::new(), Vec::new());
            packing.encode(&mut encoded, text.as_bytes()).unwrap();
            packing.decode(&mut decoded, bytes).unwrap();
            assert_eq!((&*encoded, &*decoded), (bytes, text.as_bytes()), "{packing}");
        }
    }

    #[test]
    fn what_does_not_fit_is_refused() {
        let (packing, out) = (Packing::parse("long+int").unwrap(), &mut Vec::new());
        assert_eq!((packing.encode_start(out, b"7").unwrap(), out.len()), (1, 8));
        for text in ["7", "7+x", "7+1+2", "7+3000000000"] {
            assert!(packing.encode(out, text.as_bytes()).is_err(), "{text}");
        }
        assert!(
            packing
                .decode(out, b"18")
                .unwrap_err()
                .to_string()
                .contains("has 2 bytes, and long+int takes 12")
        );
        assert!(Packing::parse("text+hex").is_err());
        for (packing, too_large) in [("float", "1e50"), ("double", "-1e400")] {
            let packing = Packing::parse(packing).unwrap();
            assert!(
                packing.encode(out, too_large.as_bytes()).is_err() && packing.encode(out, b"-inf").is_ok()
            );
        }
    }
}
