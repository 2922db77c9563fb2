//! What HBase attaches to a cell besides its value.

use super::Timestamp;

const MOB_REFERENCE: u8 = 5;
const MOB_TABLE: u8 = 6;
const TTL: u8 = 8;

/// Each tag is a `u16` length, then that many bytes: a type and a payload. Only cells from HBase have any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tags<'a>(&'a [u8]);

impl<'a> Tags<'a> {
    pub const NONE: Self = Self(&[]);

    /// Checks outside bytes: whole tags, of a length that a store file can state.
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let whole_bytes: usize = Self(bytes).each().map(|(_, payload)| 3 + payload.len()).sum();
        (whole_bytes == bytes.len() && whole_bytes <= usize::from(u16::MAX)).then_some(Self(bytes))
    }

    /// For bytes that came from tags.
    #[inline]
    pub fn trusted(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    #[inline]
    pub fn bytes(self) -> &'a [u8] {
        self.0
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// Whether a cell that was written at `timestamp` has outlived a TTL of its own.
    pub fn have_expired(self, timestamp: Timestamp, now: Timestamp) -> bool {
        let ttl_ms = self.find(TTL).and_then(|payload| payload.try_into().ok()).map(i64::from_be_bytes);
        ttl_ms.is_some_and(|ttl_ms| timestamp.0.saturating_add(ttl_ms) < now.0)
    }

    /// Whether the cell's value only names the MOB file that has the real one.
    #[inline]
    pub fn refer_to_mob(self) -> bool {
        !self.is_empty() && self.find(MOB_REFERENCE).is_some()
    }

    /// The table that the MOB file belongs to. In a clone, that is another table.
    pub fn mob_table(self) -> Option<&'a [u8]> {
        self.find(MOB_TABLE)
    }

    /// What is left for a cell that has been given its real value.
    pub fn without_mob(self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (kind, payload) in self.each().filter(|(kind, _)| !matches!(*kind, MOB_REFERENCE | MOB_TABLE)) {
            bytes.extend_from_slice(&(1 + payload.len() as u16).to_be_bytes());
            bytes.push(kind);
            bytes.extend_from_slice(payload);
        }
        bytes
    }

    fn find(self, wanted: u8) -> Option<&'a [u8]> {
        self.each().find(|&(kind, _)| kind == wanted).map(|(_, payload)| payload)
    }

    /// Types and payloads, up to the first tag that is malformed.
    fn each(mut self) -> impl Iterator<Item = (u8, &'a [u8])> {
        std::iter::from_fn(move || {
            let (length, rest) = self.0.split_first_chunk()?;
            let (tag, rest) = rest.split_at_checked(u16::from_be_bytes(*length).into())?;
            self.0 = rest;
            tag.split_first().map(|(&kind, payload)| (kind, payload))
        })
    }
}
