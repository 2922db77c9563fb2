//! A cell and its key, in the byte layout that HBase's files use.

use std::fmt;

use jiff::civil;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

use super::bytes::same_bytes;
use super::text::Printable;
use super::{Address, Column, Tags};
use crate::error::{Result, fail};

/// Milliseconds since 1970, or whatever else the writer chose.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(pub i64);

impl Timestamp {
    pub const EARLIEST: Self = Self(i64::MIN);
    /// Sorts before every stored version. HBase reads it in a write as "now", so none may carry it.
    pub const LATEST: Self = Self(i64::MAX);

    pub fn now() -> Self {
        Self(jiff::Timestamp::now().as_millisecond())
    }

    /// The next timestamp that a write may carry.
    pub fn next(self) -> Self {
        Self(self.0.min(i64::MAX - 2) + 1)
    }

    /// Reads a timestamp as users give one: decimal digits only.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let digits = str::from_utf8(text).ok().filter(|_| text.iter().all(u8::is_ascii_digit))?;
        digits.parse().ok().map(Self).filter(|&timestamp| timestamp != Self::LATEST)
    }

    /// Reads milliseconds, or an ISO date with or without a time, which is UTC unless it has an offset.
    pub fn parse_moment(text: &[u8]) -> Result<Self> {
        let as_date = || {
            let pieces = Pieces::parse(text.trim_ascii()).ok()?;
            let offset = pieces
                .to_numeric_offset()
                .or(pieces.time_zone_annotation().is_none().then_some(Offset::UTC))?;
            // Unlike the library's instants, this reaches 9999-12-31, which people write for "no end".
            let local = pieces.date().to_datetime(pieces.time().unwrap_or_default());
            let elapsed =
                local.duration_since(civil::date(1970, 1, 1).into()) - offset.duration_since(Offset::UTC);
            Some(Self(elapsed.as_millis() as i64))
        };
        let Some(moment) = Self::parse(text.trim_ascii()).or_else(as_date) else {
            fail!(
                Invalid,
                "'{}' is no time: give milliseconds, or a date such as 2027-01-31 or 2027-01-31T09:30+08:00",
                Printable(text)
            );
        };
        Ok(moment)
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A write's place in the order of all writes to a store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SeqId(pub u64);

impl SeqId {
    pub const MAX: Self = Self(u64::MAX);

    /// For an id that was read. HBase's are signed, and a higher one would leave no room to count on.
    pub fn stored(id: u64) -> Option<Self> {
        i64::try_from(id).is_ok().then_some(Self(id))
    }
}

/// A put, or one of the four delete markers, with HBase's codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr, strum::Display)]
#[repr(u8)]
pub enum Kind {
    Put = 4,
    /// One version of one column.
    Delete = 8,
    /// One timestamp in every column of the family.
    DeleteFamilyVersion = 10,
    /// A column, up to and including the timestamp.
    DeleteColumn = 12,
    /// Every column of the family, up to and including the timestamp.
    DeleteFamily = 14,
    /// Never stored in a cell: marks search and index keys, and sorts before the rest.
    Search = 255,
}

impl Kind {
    pub fn covers_family(self) -> bool {
        matches!(self, Self::DeleteFamily | Self::DeleteFamilyVersion)
    }
}

/// `u16` row length, row, `u8` family length, family, qualifier, `i64` timestamp, `u8` kind.
///
/// Keys do not sort as plain bytes: compare them with a [`RowOrder`](super::RowOrder).
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Key<'a>(&'a [u8]);

impl<'a> Key<'a> {
    /// The timestamp and kind.
    pub const SUFFIX_BYTES: usize = 9;

    /// Checks outside bytes, so that no accessor can go out of bounds.
    #[inline]
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let family_at = 2 + usize::from(u16::from_be_bytes(*bytes.first_chunk()?));
        let qualifier_at = family_at + 1 + usize::from(*bytes.get(family_at)?);
        (qualifier_at + Self::SUFFIX_BYTES <= bytes.len()).then_some(Self(bytes))
    }

    /// Appends a key, as [`KeyBuf::set`] makes one.
    #[inline(always)]
    pub fn write(
        bytes: &mut Vec<u8>,
        Address { row, family, qualifier }: Address<'_>,
        timestamp: Timestamp,
        kind: Kind,
    ) {
        bytes.extend_from_slice(&u16::try_from(row.len()).expect("a checked row").to_be_bytes());
        bytes.extend_from_slice(row);
        bytes.push(u8::try_from(family.len()).expect("a checked family"));
        bytes.extend_from_slice(family);
        bytes.extend_from_slice(qualifier);
        bytes.extend_from_slice(&timestamp.0.to_be_bytes());
        bytes.push(kind as u8);
    }

    /// For bytes that came from a key. Accessors panic on any others.
    #[inline]
    pub fn trusted(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    #[inline]
    pub fn bytes(self) -> &'a [u8] {
        self.0
    }

    #[inline]
    fn row_end(self) -> usize {
        2 + usize::from(u16::from_be_bytes([self.0[0], self.0[1]]))
    }

    #[inline]
    pub fn row(self) -> &'a [u8] {
        &self.0[2..self.row_end()]
    }

    /// The family with its length, then the qualifier: equal exactly when the columns are.
    #[inline]
    pub fn column_bytes(self) -> &'a [u8] {
        &self.0[self.row_end()..self.0.len() - Self::SUFFIX_BYTES]
    }

    /// The family and the qualifier.
    #[inline]
    pub fn column(self) -> (&'a [u8], &'a [u8]) {
        Self::split_column(self.column_bytes())
    }

    /// The family and the qualifier of some key's [`column_bytes`](Self::column_bytes).
    #[inline]
    pub fn split_column(column: &'a [u8]) -> (&'a [u8], &'a [u8]) {
        column[1..].split_at(usize::from(column[0]))
    }

    #[inline]
    pub fn family(self) -> &'a [u8] {
        self.column().0
    }

    #[inline]
    pub fn qualifier(self) -> &'a [u8] {
        self.column().1
    }

    #[inline]
    pub fn timestamp(self) -> Timestamp {
        let [timestamp @ .., _]: [u8; 9] = *self.0.last_chunk().expect("a key ends in timestamp and kind");
        Timestamp(i64::from_be_bytes(timestamp))
    }

    #[inline]
    pub fn kind_code(self) -> u8 {
        self.0[self.0.len() - 1]
    }

    /// A code that no cell can have reads as [`Kind::Search`].
    #[inline]
    pub fn kind(self) -> Kind {
        Kind::from_repr(self.kind_code()).unwrap_or(Kind::Search)
    }

    #[inline]
    pub fn is_in(self, column: &Column) -> bool {
        let (family, qualifier) = self.column();
        same_bytes(qualifier, &column.qualifier) && same_bytes(family, &column.family)
    }

    /// `None` if it is of another row or qualifier.
    pub fn timestamp_in(self, cell: Address<'_>) -> Option<Timestamp> {
        (same_bytes(self.row(), cell.row) && same_bytes(self.qualifier(), cell.qualifier))
            .then(|| self.timestamp())
    }

    pub fn to_buf(self) -> KeyBuf {
        KeyBuf(self.0.to_vec())
    }
}

impl fmt::Debug for Key<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [row, family, qualifier] = [self.row(), self.family(), self.qualifier()].map(Printable);
        write!(f, "{row}/{family}:{qualifier}/{}/{}", self.timestamp(), self.kind())
    }
}

/// An owned [`Key`] whose allocation can be reused. The default one must be set before it is read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KeyBuf(Vec<u8>);

impl KeyBuf {
    pub fn new(row: &[u8], family: &[u8], qualifier: &[u8], timestamp: Timestamp, kind: Kind) -> Self {
        let mut key = Self(Vec::with_capacity(3 + row.len() + family.len() + qualifier.len() + 9));
        key.set(row, family, qualifier, timestamp, kind);
        key
    }

    /// Sorts before every cell of `row`, and after every cell of earlier rows.
    pub fn first_on_row(row: &[u8]) -> Self {
        Self::first_on_column(row, b"", b"")
    }

    /// Sorts after every cell of `row`, since no family's name holds the byte FF.
    pub fn last_on_row(row: &[u8]) -> Self {
        Self::first_on_column(row, b"\xff", b"")
    }

    /// Sorts before every version and marker of the column.
    pub fn first_on_column(row: &[u8], family: &[u8], qualifier: &[u8]) -> Self {
        Self::new(row, family, qualifier, Timestamp::LATEST, Kind::Search)
    }

    /// The caller has checked the lengths of row and family against the [limits](super::limits).
    #[inline]
    pub fn set(&mut self, row: &[u8], family: &[u8], qualifier: &[u8], timestamp: Timestamp, kind: Kind) {
        self.0.clear();
        Key::write(&mut self.0, Address { row, family, qualifier }, timestamp, kind);
    }

    /// Makes it as the default one is.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline]
    pub fn copy_from(&mut self, key: Key<'_>) {
        self.0.clear();
        self.0.extend_from_slice(key.0);
    }

    #[inline]
    pub fn as_key(&self) -> Key<'_> {
        Key(&self.0)
    }
}

/// One version or marker, borrowed from a block, a memstore or a batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell<'a> {
    pub key: Key<'a>,
    pub value: &'a [u8],
    pub seq: SeqId,
    /// They go from file to file, and no further: a memstore or a batch drops them.
    pub tags: Tags<'a>,
}

impl<'a> Cell<'a> {
    /// With no tags.
    #[inline]
    pub fn new(key: Key<'a>, value: &'a [u8], seq: SeqId) -> Self {
        Self { key, value, seq, tags: Tags::NONE }
    }

    /// Whether it has outlived a TTL of its own, and so counts as never written.
    #[inline]
    pub fn has_expired(self, now: Timestamp) -> bool {
        !self.tags.is_empty() && self.tags.have_expired(self.key.timestamp(), now)
    }
}
