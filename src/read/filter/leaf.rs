//! One named filter at work. [`Node`](super::node::Node) tells what each step means.

use std::cmp::{Ordering, Reverse};
use std::ops::Bound;

use super::verdict::{Hint, Verdict};
use crate::model::{Cell, Column, Key, RowRange, Term, Timestamp};

/// What is shown of a cell's value.
#[derive(Clone, Copy)]
pub(super) enum Shown {
    Value,
    Nothing,
    Length([u8; 4]),
}

impl Shown {
    #[inline]
    pub fn of<'a>(&'a self, cell: Cell<'a>) -> Cell<'a> {
        match self {
            Self::Value => cell,
            Self::Nothing => Cell { value: &[], ..cell },
            Self::Length(value) => Cell { value, ..cell },
        }
    }
}

#[derive(Clone)]
pub(super) struct Leaf {
    term: Term,
    reverse: bool,
    /// The first row above a prefix.
    prefix_stop: Vec<u8>,
    /// Where the row lies from those that are wanted, in the scan's direction. `Less` is short of them.
    row: Option<Ordering>,
    /// Rows that a page has counted.
    rows: u64,
    /// Cells of this row that were counted, or found to be in the filter's column.
    cells: u64,
    has_matched: bool,
    /// Of the matching versions of a dependent column, newest first.
    timestamps: Vec<Reverse<Timestamp>>,
    /// Which of the column prefixes is hinted at.
    next_prefix: usize,
}

#[inline]
fn is_in(key: Key<'_>, column: &Column) -> bool {
    let (family, qualifier) = key.column();
    qualifier == column.qualifier && family == column.family
}

impl Leaf {
    pub fn new(term: &Term, reverse: bool) -> Self {
        let prefix_stop =
            if let Term::Prefix(prefix) = term { RowRange::prefix(prefix).stop } else { Vec::new() };
        let (row, rows, cells, has_matched, timestamps, next_prefix) = Default::default();
        Self {
            term: term.clone(),
            reverse,
            prefix_stop,
            row,
            rows,
            cells,
            has_matched,
            timestamps,
            next_prefix,
        }
    }

    /// Whether it is one of HBase's `HintingFilter`s.
    pub fn is_hinting(&self) -> bool {
        matches!(
            self.term,
            Term::Prefix(_) | Term::ColumnPrefixes(_) | Term::ColumnRange { .. } | Term::Timestamps(_)
        )
    }

    #[inline]
    pub fn is_finished(&self) -> bool {
        match self.term {
            Term::Prefix(_) | Term::InclusiveStop(_) => self.row == Some(Ordering::Greater),
            Term::Page(rows) => self.rows >= rows,
            Term::ColumnCountGet(columns) => self.cells > columns,
            _ => false,
        }
    }

    #[inline]
    pub fn rewind(&mut self, again: bool) {
        self.row = self.row.filter(|&side| again || side.is_gt());
        (self.cells, self.has_matched) = (0, false);
        self.timestamps.clear();
    }

    #[inline]
    pub fn rejects_key(&mut self, row: &[u8]) -> bool {
        let directed = |order: Ordering| Some(if self.reverse { order.reverse() } else { order });
        self.row = match &self.term {
            Term::Prefix(prefix) => directed(row[..row.len().min(prefix.len())].cmp(prefix)),
            Term::InclusiveStop(last) => directed(row.cmp(last)),
            Term::Row(test) => (!test.passes(row)).then_some(Ordering::Less),
            _ => None,
        };
        // A prefix lets earlier rows by, to answer their first cell with a hint.
        self.is_finished() || (matches!(self.term, Term::Row(_)) && self.row.is_some())
    }

    #[inline]
    pub fn offer(&mut self, Cell { key, value, .. }: Cell<'_>) -> Verdict {
        use Verdict::{Include, IncludeLast, NextColumn, NextFamily, Seek, Skip};
        match &self.term {
            Term::KeyOnly { .. } | Term::Page(_) => Include,
            Term::Prefix(_) if self.row == Some(Ordering::Less) => Seek,
            Term::Prefix(_) | Term::Row(_) => Verdict::include_if(!self.is_doomed(), NextFamily),
            Term::InclusiveStop(_) => Verdict::include_if(!self.is_finished(), NextFamily),
            Term::Family(test) => Verdict::include_if(test.passes(key.family()), NextFamily),
            Term::Qualifier(test) => Verdict::include_if(test.passes(key.qualifier()), Skip),
            Term::Value(test) => Verdict::include_if(test.passes(value), Skip),
            Term::FirstKeyOnly => {
                self.cells += 1;
                Verdict::include_if(self.cells == 1, NextFamily)
            }
            Term::ColumnCountGet(columns) => {
                self.cells += 1;
                if self.cells > *columns { NextColumn } else { IncludeLast }
            }
            Term::ColumnPagination { limit, offset } if self.cells >= offset + limit => NextFamily,
            Term::ColumnPagination { offset, .. } => {
                self.cells += 1;
                if self.cells > *offset { IncludeLast } else { NextColumn }
            }
            Term::ColumnPrefixes(prefixes) => {
                self.next_prefix = prefixes.partition_point(|prefix| **prefix <= *key.qualifier());
                match prefixes[..self.next_prefix].last() {
                    Some(prefix) if key.qualifier().starts_with(prefix) => Include,
                    _ if self.next_prefix < prefixes.len() => Seek,
                    _ => NextFamily,
                }
            }
            Term::ColumnRange { min, max } => match (min, max) {
                (Bound::Included(min) | Bound::Excluded(min), _) if *key.qualifier() < **min => Seek,
                (Bound::Excluded(min), _) if key.qualifier() == min => NextColumn,
                (_, Bound::Included(max)) => Verdict::include_if(*key.qualifier() <= **max, NextFamily),
                (_, Bound::Excluded(max)) => Verdict::include_if(*key.qualifier() < **max, NextFamily),
                (_, Bound::Unbounded) => Include,
            },
            Term::Timestamps(wanted) => match wanted.binary_search(&key.timestamp()) {
                Ok(_) => Include,
                Err(0) => NextColumn,
                Err(_) => Skip,
            },
            Term::ColumnValue(column, test) if is_in(key, column) => {
                self.cells += 1;
                Verdict::include_if(test.passes(value), Skip)
            }
            Term::ColumnValue(..) if self.cells > 0 => NextFamily,
            Term::ColumnValue(..) => NextColumn,
            Term::SingleColumnValue { column, test, .. } => {
                if !self.has_matched && !self.is_doomed() && is_in(key, column) {
                    self.cells += 1;
                    self.has_matched = test.passes(value);
                }
                Verdict::include_if(!self.is_doomed(), NextFamily)
            }
            Term::DependentColumn { column, test, is_hidden } if is_in(key, column) => {
                let passes = test.as_ref().is_none_or(|test| test.passes(value));
                self.timestamps.extend(passes.then_some(Reverse(key.timestamp())));
                Verdict::include_if(passes && !is_hidden, Skip)
            }
            Term::DependentColumn { .. } => Include,
        }
    }

    pub fn hint(&self) -> Option<Hint<'_>> {
        match &self.term {
            Term::Prefix(_) if self.reverse => Some(Hint::RowsBelow(Reverse(&self.prefix_stop))),
            Term::Prefix(prefix) => Some(Hint::RowsFrom(prefix)),
            Term::ColumnPrefixes(prefixes) => Some(Hint::Qualifier(prefixes.get(self.next_prefix)?)),
            Term::ColumnRange { min: Bound::Included(min) | Bound::Excluded(min), .. } => {
                Some(Hint::Qualifier(min))
            }
            _ => None,
        }
    }

    #[inline]
    pub fn show(&self, cell: Cell<'_>, shown: Shown) -> Shown {
        match self.term {
            Term::KeyOnly { length_as_value: true } => {
                Shown::Length((shown.of(cell).value.len() as u32).to_be_bytes())
            }
            Term::KeyOnly { length_as_value: false } => Shown::Nothing,
            _ => shown,
        }
    }

    #[inline]
    pub fn is_doomed(&self) -> bool {
        match self.term {
            // Under SKIP it has seen no key, and passes no row.
            Term::Prefix(_) => self.row != Some(Ordering::Equal),
            Term::Row(_) => self.row.is_some(),
            Term::SingleColumnValue { newest_only, .. } => newest_only && self.cells > 0 && !self.has_matched,
            _ => false,
        }
    }

    #[inline]
    pub fn retains(&self, key: Key<'_>) -> bool {
        match &self.term {
            Term::SingleColumnValue { column, is_hidden: true, .. } => !is_in(key, column),
            Term::DependentColumn { .. } => self.timestamps.binary_search(&Reverse(key.timestamp())).is_ok(),
            _ => true,
        }
    }

    pub fn rejects_row(&mut self) -> bool {
        match self.term {
            Term::Page(rows) => {
                self.rows += 1;
                self.rows > rows
            }
            Term::SingleColumnValue { is_required, .. } => {
                !self.has_matched && (is_required || self.cells > 0)
            }
            _ => self.is_doomed(),
        }
    }
}
