//! How bytes are shown: the methods of HBase's `Bytes` that a column or `FORMATTER` can name.

use strum::{EnumString, VariantNames};

use crate::error::{Result, fail};
use crate::model::text::{Printable, all_bytes, escape_as_hex};
use crate::model::{Packing, Type};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumString, VariantNames)]
pub(super) enum Converter {
    /// As `toStringBinary`, but text in any script stays readable.
    #[default]
    #[strum(serialize = "toString")]
    Text,
    #[strum(serialize = "toStringBinary")]
    Binary,
    #[strum(serialize = "toHex")]
    Hex,
    #[strum(serialize = "toLong")]
    Long,
    #[strum(serialize = "toInt")]
    Int,
    #[strum(serialize = "toShort")]
    Short,
    #[strum(serialize = "toDouble")]
    Double,
    #[strum(serialize = "toFloat")]
    Float,
    #[strum(serialize = "toBoolean")]
    Boolean,
}

impl Converter {
    pub const CLASS: &str = "org.apache.hadoop.hbase.util.Bytes";

    /// Takes `toLong`, or `c(org.apache.hadoop.hbase.util.Bytes).toLong`.
    pub fn parse(name: &str) -> Result<Self> {
        let method = name.strip_prefix(&format!("c({}).", Self::CLASS)).unwrap_or(name);
        let Ok(converter) = method.parse() else {
            fail!(
                Unsupported,
                "the formatter '{}' is not one of {}",
                Printable(name.as_bytes()),
                Self::VARIANTS.join(", ")
            );
        };
        Ok(converter)
    }

    /// The one for row keys and column names, which are seldom numbers just because the values are.
    pub fn for_names(self) -> Self {
        if self.of_type().is_some_and(|of_type| of_type != Type::Hex) { Self::Text } else { self }
    }

    #[inline]
    pub fn show(self, out: &mut Vec<u8>, bytes: &[u8]) -> Result<()> {
        match self.of_type() {
            // Java reads a number from the first bytes, and ignores the rest.
            Some(of_type) => Packing::from(of_type)
                .decode(out, of_type.width().and_then(|width| bytes.get(..width)).unwrap_or(bytes))?,
            None if self == Self::Text => show(out, bytes),
            None => show_as_ascii(out, bytes),
        }
        Ok(())
    }

    fn of_type(self) -> Option<Type> {
        Some(match self {
            Self::Text | Self::Binary => return None,
            Self::Hex => Type::Hex,
            Self::Long => Type::Long,
            Self::Int => Type::Int,
            Self::Short => Type::Short,
            Self::Double => Type::Double,
            Self::Float => Type::Float,
            Self::Boolean => Type::Bool,
        })
    }
}

/// UTF-8 with no NUL keeps its letters. Anything else is binary, in which a letter would be only chance.
#[inline]
pub(super) fn show(out: &mut Vec<u8>, bytes: &[u8]) {
    let Some(text) = (!bytes.is_ascii() && !bytes.contains(&0)).then(|| str::from_utf8(bytes).ok()).flatten()
    else {
        return show_as_ascii(out, bytes);
    };
    for character in text.split_inclusive(|_| true) {
        if character.len() > 1 && !character.starts_with(char::is_control) && character != "\u{feff}" {
            out.extend_from_slice(character.as_bytes())
        } else {
            show_as_ascii(out, character.as_bytes())
        }
    }
}

pub(super) fn shown(bytes: &[u8]) -> String {
    let mut text = Vec::new();
    show(&mut text, bytes);
    String::from_utf8_lossy(&text).into_owned()
}

#[inline]
fn show_as_ascii(out: &mut Vec<u8>, bytes: &[u8]) {
    let is_plain = |byte: u8| (b' '..=b'~').contains(&byte) & (byte != b'\\');
    if all_bytes(bytes, is_plain) {
        return out.extend_from_slice(bytes);
    }
    bytes.iter().for_each(|&byte| if is_plain(byte) { out.push(byte) } else { escape_as_hex(out, &[byte]) });
}

/// HBase's `toBytesBinary`, which it applies to split keys: `\xHH` is a byte, and all else itself.
pub(super) fn from_binary(mut text: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    while let [first, rest @ ..] = text {
        let escaped = text.strip_prefix(b"\\x").and_then(|digits| hex::decode(digits.get(..2)?).ok());
        bytes.push(escaped.as_ref().map_or(*first, |byte| byte[0]));
        text = if escaped.is_some() { &text[4..] } else { rest };
    }
    bytes
}
