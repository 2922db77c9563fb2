//! What is done to a table, in cellfs and in HBase alike. A step prints as the line that `RunSteps.java` reads.

use std::fmt::{self, Display};

use cellfs::model::{FamilySchema, Operator};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};

#[derive(Clone)]
pub enum Step {
    /// Begins a history, on a new table.
    Create(Vec<FamilySchema>),
    Write(Write),
    Read(Read),
    Flush,
    Minor,
    Major,
    Split(String),
}

/// One atomic write.
#[derive(Clone)]
pub struct Write {
    /// What the clock says from here on.
    pub now: i64,
    pub row: String,
    /// Only the first may be a check. Increments and appends are in the order of their columns.
    pub changes: Vec<Change>,
}

/// An action ignores the parts that it has no use for.
#[derive(Clone)]
pub struct Change {
    pub action: Action,
    pub family: String,
    pub qualifier: &'static str,
    pub timestamp: Option<i64>,
    /// For an increment, the 8 bytes of its amount.
    pub value: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Action {
    /// As HBase reads it.
    Check(Operator),
    Put,
    Append,
    Increment,
    DeleteVersion,
    DeleteColumn,
    DeleteFamilyVersion,
    DeleteFamily,
    DeleteRow,
}

#[derive(Clone)]
pub struct Read {
    /// Of the row `start`.
    pub is_get: bool,
    pub start: String,
    pub stop: String,
    pub reverse: bool,
    pub raw: bool,
    pub versions: u32,
    pub since: i64,
    pub until: Option<i64>,
    pub limit: Option<u64>,
    /// Each is `family` or `family:qualifier`.
    pub columns: Vec<String>,
    pub filter: Option<String>,
}

impl Read {
    /// A plain scan of every row.
    pub fn of(columns: Vec<String>) -> Self {
        let (is_get, start, stop, reverse, raw, since, until, limit, filter) = Default::default();
        Self { is_get, start, stop, reverse, raw, versions: 1, since, until, limit, columns, filter }
    }
}

impl Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Create(families) => {
                write!(f, "create")?;
                families.iter().try_for_each(|family| {
                    let FamilySchema { name, versions, min_versions, ttl_seconds, keep_deleted, bloom, encoding, .. } = family;
                    write!(
                        f,
                        "\t{name} NEW_VERSION_BEHAVIOR={} VERSIONS={versions} MIN_VERSIONS={min_versions} TTL={ttl_seconds} \
                         KEEP_DELETED_CELLS={keep_deleted} BLOOMFILTER={bloom} DATA_BLOCK_ENCODING={encoding} BLOCKSIZE={}",
                        family.new_version_behavior, family.block_size_bytes
                    )
                })
            }
            Self::Write(Write { now, row, changes }) => {
                write!(f, "write\t{now}\t{row}")?;
                changes.iter().try_for_each(|change| write!(f, "\t{change}"))
            }
            Self::Read(read) => read.fmt(f),
            Self::Flush => write!(f, "flush"),
            Self::Minor => write!(f, "minor"),
            Self::Major => write!(f, "major"),
            Self::Split(row) => write!(f, "split\t{row}"),
        }
    }
}

impl Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { action, family, qualifier, timestamp, value } = self;
        let argument = match action {
            Action::Check(operator) => format!("{operator:?}"),
            _ => timestamp.map_or("now".to_owned(), |timestamp| timestamp.to_string()),
        };
        write!(f, "{action} {family}:{qualifier} {argument} {}", percent_encode(value, NON_ALPHANUMERIC))
    }
}

impl Display for Read {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { start, stop, versions, since, .. } = self;
        write!(
            f,
            "{}\t{start}\t{stop}\t{}{}\t{versions}\t{since}\t{}\t{}\t{}\t{}",
            if self.is_get { "get" } else { "scan" },
            if self.reverse { "reverse " } else { "" },
            if self.raw { "raw" } else { "" },
            self.until.unwrap_or(i64::MAX - 1),
            self.limit.unwrap_or(i32::MAX as u64),
            self.columns.join(","),
            self.filter.as_deref().unwrap_or("-"),
        )
    }
}
