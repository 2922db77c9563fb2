//! Path segments of the form `name=value`, as queries and imports take them.

use std::borrow::Cow;

use percent_encoding::percent_decode;

use crate::error::{Result, fail};
use crate::model::text::Printable;

#[derive(Clone, Copy, Debug)]
pub struct Segment<'a> {
    /// With its `=`, if it has one.
    pub name: &'a str,
    /// As it was typed.
    pub encoded: &'a [u8],
}

impl<'a> Segment<'a> {
    /// `None` if the name is not text.
    pub fn parse(segment: &'a [u8]) -> Option<Self> {
        let name_end = memchr::memchr(b'=', segment).map_or(segment.len(), |equals| equals + 1);
        let (name, encoded) = segment.split_at(name_end);
        Some(Self { name: str::from_utf8(name).ok()?, encoded })
    }

    pub fn value(self) -> Cow<'a, [u8]> {
        percent_decode(self.encoded).into()
    }

    /// The value, cut at each comma that is not written `%2C`.
    pub fn list(self) -> Vec<Vec<u8>> {
        self.encoded.split(|&byte| byte == b',').map(|item| percent_decode(item).collect()).collect()
    }

    pub fn number(self) -> Result<u64> {
        let value = self.value();
        match str::from_utf8(&value).map(str::parse) {
            Ok(Ok(number)) => Ok(number),
            _ => fail!(Invalid, "{} takes a whole number, not '{}'", self.name, Printable(&value)),
        }
    }

    /// Fills the option that this segment names, which a path may do only once.
    pub fn set<T>(self, option: &mut Option<T>, value: T) -> Result<()> {
        if option.replace(value).is_some() {
            fail!(Invalid, "{} is given twice: keep one", self.name);
        }
        Ok(())
    }
}
