//! A table's families and options.

use std::collections::BTreeMap;

use strum::{Display, EnumString, VariantNames};

use super::bytes::same_bytes;
use super::text::Printable;
use super::{TableName, Timestamp};
use crate::error::{Result, fail};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "UPPERCASE", ascii_case_insensitive)]
pub enum Compression {
    None,
    Gz,
    Snappy,
    Lz4,
    Lzo,
    Zstd,
    Brotli,
    /// Read, but never written.
    Bzip2,
}

/// How the cells of a data block are laid out before compression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE", ascii_case_insensitive)]
pub enum Encoding {
    None,
    Prefix,
    Diff,
    FastDiff,
    RowIndexV1,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "UPPERCASE", ascii_case_insensitive)]
pub enum BloomKind {
    None,
    Row,
    RowCol,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "UPPERCASE", ascii_case_insensitive)]
pub enum KeepDeleted {
    False,
    True,
    Ttl,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE", ascii_case_insensitive)]
pub enum Durability {
    UseDefault,
    SkipWal,
    AsyncWal,
    SyncWal,
    FsyncWal,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FamilySchema {
    pub name: String,
    pub versions: u32,
    pub min_versions: u32,
    pub ttl_seconds: u32,
    pub keep_deleted: KeepDeleted,
    pub new_version_behavior: bool,
    pub block_size_bytes: u32,
    pub block_cache: bool,
    pub in_memory: bool,
    pub durability: Durability,
    pub bloom: BloomKind,
    pub compression: Compression,
    pub encoding: Encoding,
    /// A descriptor's attributes that mean nothing to cellfs, kept so that they are written back.
    pub foreign: BTreeMap<Vec<u8>, Vec<u8>>,
}

impl FamilySchema {
    /// HBase's value for "every version" and for "never expires".
    pub const UNLIMITED: u32 = i32::MAX as u32;

    /// A family as the tree makes it.
    pub fn new(name: &str) -> Self {
        Self {
            versions: 3,
            new_version_behavior: true,
            block_size_bytes: 8 << 10,
            encoding: Encoding::FastDiff,
            compression: Compression::Lz4,
            ..Self::as_in_hbase(name)
        }
    }

    /// What a descriptor means when it says nothing.
    pub fn as_in_hbase(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            versions: 1,
            min_versions: 0,
            ttl_seconds: Self::UNLIMITED,
            keep_deleted: KeepDeleted::False,
            new_version_behavior: false,
            block_size_bytes: 64 << 10,
            block_cache: true,
            in_memory: false,
            durability: Durability::UseDefault,
            bloom: BloomKind::Row,
            compression: Compression::None,
            encoding: Encoding::None,
            foreign: BTreeMap::new(),
        }
    }

    /// Older versions have expired, and show only if they are among the newest `min_versions`.
    pub fn expired_before(&self, now: Timestamp) -> Timestamp {
        match self.ttl_seconds {
            Self::UNLIMITED => Timestamp::EARLIEST,
            seconds => Timestamp(now.0 - i64::from(seconds) * 1000),
        }
    }

    /// Older cells neither show nor bear on any that do.
    pub fn dead_before(&self, now: Timestamp) -> Timestamp {
        if self.min_versions == 0 { self.expired_before(now) } else { Timestamp::EARLIEST }
    }

    /// Whether the same history of writes shows the same cells under both.
    pub fn retains_like(&self, other: &Self) -> bool {
        let rules = |of: &Self| (of.versions, of.min_versions, of.ttl_seconds, of.new_version_behavior);
        rules(self) == rules(other)
    }

    /// Whether a change to `next` can lose cells.
    pub fn retains_more_than(&self, next: &Self) -> bool {
        self.versions > next.versions
            || self.ttl_seconds > next.ttl_seconds
            || (self.min_versions > next.min_versions && next.ttl_seconds != Self::UNLIMITED)
            || (self.keep_deleted != KeepDeleted::False && self.keep_deleted != next.keep_deleted)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TableSchema {
    /// In order of name.
    pub families: Vec<FamilySchema>,
    /// A region splits when one of its stores passes this size.
    pub max_file_size_bytes: u64,
    /// A region flushes when its memstores pass this size.
    pub flush_size_bytes: u64,
    /// It takes no writes, and HBase's own interfaces do not read it.
    pub disabled: bool,
    /// As [`FamilySchema::foreign`].
    pub foreign: BTreeMap<Vec<u8>, Vec<u8>>,
}

impl Default for TableSchema {
    fn default() -> Self {
        Self {
            families: Vec::new(),
            max_file_size_bytes: 10 << 30,
            flush_size_bytes: 128 << 20,
            disabled: false,
            foreign: BTreeMap::new(),
        }
    }
}

impl TableSchema {
    #[inline(always)]
    pub fn position(&self, family: &[u8]) -> Option<usize> {
        for (position, known) in self.families.iter().enumerate() {
            if same_bytes(known.name.as_bytes(), family) {
                return Some(position);
            }
        }
        None
    }

    /// As [`position`](Self::position), with the error that a writer should see.
    #[inline(always)]
    pub fn require(&self, family: &[u8]) -> Result<usize> {
        self.position(family).map_or_else(|| self.refuse(family), Ok)
    }

    #[cold]
    fn refuse(&self, family: &[u8]) -> Result<usize> {
        let known: Vec<&str> = self.families.iter().map(|known| known.name.as_str()).collect();
        let (family, known) = (Printable(family), known.join(", "));
        fail!(
            Invalid,
            "unknown family '{family}' (the table has: {known}); add it with: echo {family} >> schema"
        )
    }

    #[inline]
    pub fn check_enabled(&self, table: &TableName) -> Result<()> {
        if self.disabled {
            fail!(Refused, "table {table} is disabled: enable '{table}' in the shell lets it be used again");
        }
        Ok(())
    }

    /// The family of this name, added with the tree's defaults if it is new.
    pub fn family_or_new(&mut self, name: &str) -> &mut FamilySchema {
        let position =
            self.families.binary_search_by(|known| known.name.as_str().cmp(name)).unwrap_or_else(|gap| {
                self.families.insert(gap, FamilySchema::new(name));
                gap
            });
        &mut self.families[position]
    }
}
