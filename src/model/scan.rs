//! What a read asks for.

use super::{Column, Timestamp};

/// The rows from `start`, inclusive, to `stop`, exclusive. An empty bound is no bound, as in HBase.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct RowRange {
    pub start: Vec<u8>,
    pub stop: Vec<u8>,
}

impl RowRange {
    pub fn single(row: &[u8]) -> Self {
        Self { start: row.to_vec(), stop: [row, b"\0"].concat() }
    }

    pub fn prefix(prefix: &[u8]) -> Self {
        let kept = prefix.iter().rposition(|&byte| byte != 0xff).map_or(0, |last| last + 1);
        let mut stop = prefix[..kept].to_vec();
        if let Some(last) = stop.last_mut() {
            *last += 1;
        }
        Self { start: prefix.to_vec(), stop }
    }

    /// The row, if the range can hold just that one.
    pub fn as_single(&self) -> Option<&[u8]> {
        self.stop.strip_suffix(b"\0").filter(|&row| row == self.start)
    }

    pub fn is_unbounded(&self) -> bool {
        self.start.is_empty() && self.stop.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        !self.contains(&self.start)
    }

    pub fn contains(&self, row: &[u8]) -> bool {
        *self.start <= *row && (self.stop.is_empty() || *row < *self.stop)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        !self.intersect(other).is_empty()
    }

    /// The adjacent ranges that ascending `cuts`, all inside this one, divide it into.
    pub fn cut_at(&self, cuts: &[Vec<u8>]) -> Vec<Self> {
        let starts = std::iter::once(&self.start).chain(cuts);
        let stops = cuts.iter().chain([&self.stop]);
        starts.zip(stops).map(|(start, stop)| Self { start: start.clone(), stop: stop.clone() }).collect()
    }

    pub fn intersect(&self, other: &Self) -> Self {
        let stop = [&self.stop, &other.stop].into_iter().filter(|stop| !stop.is_empty()).min();
        Self { start: (&self.start).max(&other.start).clone(), stop: stop.cloned().unwrap_or_default() }
    }
}

/// Which cells of a row are read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Selector {
    #[default]
    All,
    One(Column),
    /// The first cell alone, with no value: enough to list or count rows.
    FirstKey,
}

/// Rows that have no selected cell are left out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scan {
    pub rows: RowRange,
    pub columns: Selector,
    /// The most versions of each column, newest first.
    pub versions: u32,
    /// Versions outside these, both inclusive, are left out.
    pub since: Timestamp,
    pub until: Timestamp,
    /// The most rows.
    pub limit: Option<u64>,
}

impl Scan {
    pub const ALL_VERSIONS: u32 = u32::MAX;

    /// The newest version of every column in `rows`.
    pub fn new(rows: RowRange) -> Self {
        Self {
            rows,
            columns: Selector::All,
            versions: 1,
            since: Timestamp::EARLIEST,
            until: Timestamp::LATEST,
            limit: None,
        }
    }

    /// The newest version of one cell.
    pub fn cell(row: &[u8], column: Column) -> Self {
        Self { columns: Selector::One(column), ..Self::new(RowRange::single(row)) }
    }

    pub fn keys(rows: RowRange) -> Self {
        Self { columns: Selector::FirstKey, ..Self::new(rows) }
    }

    pub fn all_versions(self) -> Self {
        Self { versions: Self::ALL_VERSIONS, ..self }
    }
}
