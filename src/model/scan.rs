//! What a read asks for.

use std::fmt;
use std::sync::Arc;

use super::bytes::compare_bytes;
use super::text::Printable;
use super::{Column, Condition, Filter, Selection, Timestamp};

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

    /// As [`single`](Self::single), in the memory that it has.
    pub fn set_single(&mut self, row: &[u8]) {
        row.clone_into(&mut self.start);
        row.clone_into(&mut self.stop);
        self.stop.push(0);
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

    #[inline]
    pub fn contains(&self, row: &[u8]) -> bool {
        compare_bytes(&self.start, row).is_le() && self.stops_after(row)
    }

    #[inline]
    pub fn stops_after(&self, row: &[u8]) -> bool {
        self.stop.is_empty() || compare_bytes(row, &self.stop).is_lt()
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

    /// The smallest range that holds both.
    pub fn hull(&self, other: &Self) -> Self {
        let is_open = self.stop.is_empty() || other.stop.is_empty();
        let stop = if is_open { Vec::new() } else { (&self.stop).max(&other.stop).clone() };
        Self { start: (&self.start).min(&other.start).clone(), stop }
    }

    pub fn intersect(&self, other: &Self) -> Self {
        let stop = [&self.stop, &other.stop].into_iter().filter(|stop| !stop.is_empty()).min();
        Self { start: (&self.start).max(&other.start).clone(), stop: stop.cloned().unwrap_or_default() }
    }
}

/// Rows that have no selected cell are left out.
#[derive(Clone, Debug)]
pub struct Scan {
    pub rows: RowRange,
    /// The same rows, from last to first. The cells of a row keep their order.
    pub reverse: bool,
    pub columns: Selection,
    /// Only the first cell that each row would give, with no value: enough to list or count rows.
    pub keys_only: bool,
    /// The most versions of each column, newest first.
    pub versions: u32,
    /// Versions outside these, both inclusive, are left out.
    pub since: Timestamp,
    pub until: Timestamp,
    /// Gives delete markers too, and whatever deleted, expired or surplus puts are still stored.
    pub raw: bool,
    /// A row must meet them all, as of `until` and whatever is selected of it.
    pub conditions: Arc<[Condition]>,
    /// Is offered the selected cells of the rows that meet the conditions.
    pub filter: Option<Arc<Filter>>,
    /// How many rows are left out at the start, and the most that follow.
    pub offset: u64,
    pub limit: Option<u64>,
}

impl Scan {
    pub const ALL_VERSIONS: u32 = u32::MAX;

    /// The newest version of every column in `rows`.
    pub fn new(rows: RowRange) -> Self {
        Self {
            rows,
            reverse: false,
            columns: Selection::default(),
            keys_only: false,
            versions: 1,
            since: Timestamp::EARLIEST,
            until: Timestamp::LATEST,
            raw: false,
            conditions: Arc::default(),
            filter: None,
            offset: 0,
            limit: None,
        }
    }

    /// The newest version of one cell.
    pub fn cell(row: &[u8], column: Column) -> Self {
        Self { columns: Selection::one(column), ..Self::new(RowRange::single(row)) }
    }

    pub fn keys(rows: RowRange) -> Self {
        Self { keys_only: true, ..Self::new(rows) }
    }

    /// Whether it may read many rows for each that it gives.
    pub fn sifts(&self) -> bool {
        !self.conditions.is_empty() || self.filter.is_some()
    }

    /// Whether scanning adjacent ranges of its rows one after another gives the same cells.
    pub fn is_divisible(&self) -> bool {
        self.offset == 0 && self.limit.is_none() && !self.filter.as_deref().is_some_and(Filter::spans_rows)
    }

    /// The same scan, of those of its rows that lie in `rows`.
    pub fn within(&self, rows: &RowRange) -> Self {
        Self {
            rows: self.rows.intersect(rows),
            columns: self.columns.clone(),
            conditions: self.conditions.clone(),
            filter: self.filter.clone(),
            ..*self
        }
    }

    /// Leaves the rows that come after `row` in the scan's direction.
    pub fn pass(&mut self, row: &[u8]) {
        self.rows = self.rows.intersect(&match self.reverse {
            true => RowRange { start: Vec::new(), stop: row.to_vec() },
            false => RowRange { start: RowRange::single(row).stop, stop: Vec::new() },
        });
    }

    pub fn all_versions(self) -> Self {
        Self { versions: Self::ALL_VERSIONS, ..self }
    }
}

/// As in a message.
impl fmt::Display for RowRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (start, stop) = (Printable(&self.start), &self.stop[..]);
        match (self.start.is_empty(), stop) {
            (true, []) => write!(f, "all rows"),
            (false, []) => write!(f, "from '{start}' on"),
            (true, [last @ .., 0]) => write!(f, "up to '{}'", Printable(last)),
            (true, _) => write!(f, "before '{}'", Printable(stop)),
            (false, [last @ .., 0]) => write!(f, "from '{start}' up to '{}'", Printable(last)),
            (false, _) => write!(f, "from '{start}' to before '{}'", Printable(stop)),
        }
    }
}
