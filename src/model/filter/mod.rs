//! HBase's filter language: a [`Filter`] is the tree that `parse` makes of its text.
//!
//! `terms` knows each filter's arguments, `comparator` and `pattern` test bytes, and `ranges` works out
//! what needs reading at all. The read layer runs the tree.

mod comparator;
mod parse;
mod pattern;
mod ranges;
mod terms;
#[cfg(test)]
mod tests;

use std::ops::Bound;

pub use comparator::Comparison;

use super::{Column, Timestamp};

#[derive(Clone, Debug)]
pub enum Filter {
    And(Vec<Filter>),
    Or(Vec<Filter>),
    Skip(Box<Filter>),
    While(Box<Filter>),
    Term(Term),
}

/// Each is named after HBase's filter.
#[derive(Clone, Debug)]
pub enum Term {
    KeyOnly {
        length_as_value: bool,
    },
    FirstKeyOnly,
    Prefix(Vec<u8>),
    InclusiveStop(Vec<u8>),
    Page(u64),
    Row(Comparison),
    Family(Comparison),
    Qualifier(Comparison),
    Value(Comparison),
    /// In order, and none starts with another.
    ColumnPrefixes(Vec<Vec<u8>>),
    ColumnRange {
        min: Bound<Vec<u8>>,
        max: Bound<Vec<u8>>,
    },
    ColumnCountGet(u64),
    ColumnPagination {
        limit: u64,
        offset: u64,
    },
    /// In order.
    Timestamps(Vec<Timestamp>),
    ColumnValue(Column, Comparison),
    SingleColumnValue {
        column: Column,
        test: Comparison,
        is_required: bool,
        newest_only: bool,
        is_hidden: bool,
    },
    DependentColumn {
        column: Column,
        test: Option<Comparison>,
        is_hidden: bool,
    },
}

impl Filter {
    /// Whether what it makes of a row depends on the rows before.
    pub fn spans_rows(&self) -> bool {
        self.can_end_at_a_cell() || self.has(&|part| matches!(part, Self::Term(Term::Page(_))))
    }

    /// Whether a cell can end the scan, even one of a row that is left out.
    pub fn can_end_at_a_cell(&self) -> bool {
        self.has(&|part| matches!(part, Self::While(_) | Self::Term(Term::ColumnCountGet(_))))
    }

    /// Whether it can take back cells that it has let through, once it has seen the rest of their row.
    pub fn judges_whole_rows(&self) -> bool {
        self.has(&|part| {
            matches!(
                part,
                Self::Skip(_) | Self::Term(Term::SingleColumnValue { .. } | Term::DependentColumn { .. })
            )
        })
    }

    fn has(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::And(parts) | Self::Or(parts) => parts.iter().any(|part| part.has(test)),
                Self::Skip(part) | Self::While(part) => part.has(test),
                Self::Term(_) => false,
            }
    }
}
