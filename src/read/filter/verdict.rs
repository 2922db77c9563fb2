//! What a filter says of one cell, and how long that holds.

use std::cmp::Reverse;

use crate::model::Key;

/// HBase's `ReturnCode`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Verdict {
    #[default]
    Include,
    /// And no older version.
    IncludeLast,
    Skip,
    NextColumn,
    /// HBase calls it `NEXT_ROW`, but each of its families goes to the next row by itself.
    NextFamily,
    /// As far as the filter's [`Hint`]. With none, as `Skip`.
    Seek,
}

impl Verdict {
    #[inline]
    pub fn include_if(passes: bool, otherwise: Self) -> Self {
        if passes { Self::Include } else { otherwise }
    }

    #[inline]
    pub fn includes(self) -> bool {
        matches!(self, Self::Include | Self::IncludeLast)
    }

    /// For a verdict that includes the cell.
    #[inline]
    pub fn and(self, next: Self) -> Self {
        match (self, next) {
            (_, Self::Include) => self,
            (Self::IncludeLast, Self::Skip) => Self::NextColumn,
            _ => next,
        }
    }

    #[inline]
    pub fn or(self, other: Self) -> Self {
        let ends_column =
            |verdict| matches!(verdict, Self::IncludeLast | Self::NextColumn | Self::NextFamily);
        match (self.includes() || other.includes(), ends_column(self) && ends_column(other)) {
            _ if self == other => self,
            (true, true) => Self::IncludeLast,
            (true, false) => Self::Include,
            (false, true) => Self::NextColumn,
            (false, false) => Self::Skip,
        }
    }
}

/// Where the next wanted cell may be. The further on, the greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Hint<'a> {
    /// In the same row and family.
    Qualifier(&'a [u8]),
    RowsFrom(&'a [u8]),
    /// In a reverse scan.
    RowsBelow(Reverse<&'a [u8]>),
}

/// The last verdict in a row, which may cover later cells too. The filter is not asked about those.
#[derive(Clone, Default)]
pub(super) struct Standing {
    pub verdict: Verdict,
    family: Vec<u8>,
    qualifier: Vec<u8>,
}

impl Standing {
    pub fn clear(&mut self) {
        self.verdict = Verdict::Include;
    }

    #[inline]
    pub fn set(&mut self, verdict: Verdict, key: Key<'_>) {
        self.verdict = if verdict == Verdict::IncludeLast { Verdict::NextColumn } else { verdict };
        if !matches!(verdict, Verdict::Include | Verdict::Skip) {
            let (family, qualifier) = key.column();
            family.clone_into(&mut self.family);
            qualifier.clone_into(&mut self.qualifier);
        }
    }

    #[inline]
    pub fn covers<'a>(&self, key: Key<'_>, hint: impl FnOnce() -> Option<Hint<'a>>) -> bool {
        match self.verdict {
            Verdict::Include | Verdict::Skip => false,
            Verdict::IncludeLast | Verdict::NextColumn => key.column() == (&self.family, &self.qualifier),
            Verdict::NextFamily => key.family() == self.family,
            Verdict::Seek => match hint() {
                Some(Hint::Qualifier(wanted)) => key.family() == self.family && key.qualifier() < wanted,
                later_row => later_row.is_some(),
            },
        }
    }
}
