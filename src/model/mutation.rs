//! What a write asks for.

use super::{Column, Timestamp};

/// Names one cell of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address<'a> {
    pub row: &'a [u8],
    pub family: &'a [u8],
    pub qualifier: &'a [u8],
}

impl<'a> Address<'a> {
    pub fn new(row: &'a [u8], column: &'a Column) -> Self {
        Self { row, family: &column.family, qualifier: &column.qualifier }
    }

    pub fn column(self) -> Column {
        Column::new(self.family, self.qualifier)
    }
}

/// The timestamp of a put.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    /// The clock, or later if that is needed to make it the newest version.
    Now,
    At(Timestamp),
    /// This timestamp while its version is still the newest, else as `Now`.
    Amend(Timestamp),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mutation<'a> {
    Put {
        cell: Address<'a>,
        when: When,
        value: &'a [u8],
    },
    /// Puts the newest value followed by `suffix`.
    Append {
        cell: Address<'a>,
        when: When,
        suffix: &'a [u8],
    },
    DeleteVersion {
        cell: Address<'a>,
        timestamp: Timestamp,
    },
    /// Versions up to and including `until`, or all of them.
    DeleteColumn {
        cell: Address<'a>,
        until: Option<Timestamp>,
    },
    DeleteFamilyVersion {
        row: &'a [u8],
        family: &'a [u8],
        timestamp: Timestamp,
    },
    /// Versions up to and including `until`, or all of them.
    DeleteFamily {
        row: &'a [u8],
        family: &'a [u8],
        until: Option<Timestamp>,
    },
    /// Moves every version; onto an existing cell, puts the newest value. The source is deleted.
    MoveCell {
        from: Address<'a>,
        to: Address<'a>,
    },
    /// Moves every version of every cell to a row that has none.
    MoveRow {
        from: &'a [u8],
        to: &'a [u8],
    },
}
