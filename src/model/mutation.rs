//! What a write asks for, and what it reports.

use super::text::Printable;
use super::{Column, Number, Operator, Timestamp};
use crate::error::{Result, fail};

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

/// What is added to a counter, which also says how the counter is stored.
#[derive(Clone, Copy, Debug)]
pub enum Amount {
    /// As decimal text.
    Decimal(Number),
    /// As HBase's 8 bytes.
    Long(i64),
}

impl Amount {
    /// The counter's new value. One that is absent starts from zero.
    pub fn add_to(self, stored: Option<&[u8]>) -> Result<Vec<u8>> {
        let shown = Printable(stored.unwrap_or_default());
        match self {
            Self::Decimal(amount) => {
                let Some(old) = stored.map_or(Some(Number::ZERO), Number::parse) else {
                    fail!(
                        Invalid,
                        "the value '{shown}' is no decimal number: put one, or use long for HBase's 8 bytes"
                    );
                };
                let Some(sum) = old.exact_sum(amount) else {
                    fail!(Invalid, "{old} + {amount} overflows a counter's 28 digits");
                };
                Ok(sum.to_string().into_bytes())
            }
            Self::Long(amount) => {
                let Ok(old) = stored.map_or(Ok([0; 8]), <[u8; 8]>::try_from).map(i64::from_be_bytes) else {
                    fail!(
                        Invalid,
                        "the value '{shown}' is not the 8 bytes of a long: count it as decimal text"
                    );
                };
                let Some(sum) = old.checked_add(amount) else {
                    fail!(Invalid, "{old} + {amount} overflows a long");
                };
                Ok(sum.to_be_bytes().into())
            }
        }
    }
}

/// What a write requires of a cell's newest version.
#[derive(Clone, Copy, Debug)]
pub enum Expected<'a> {
    Absent,
    AbsentOrEmpty,
    /// Compares bytes, with the stored ones on the left. An absent cell never passes.
    Value(Operator, &'a [u8]),
}

impl<'a> Expected<'a> {
    /// The test of HBase's checkAndMutate, which has the given bytes on the left and takes none to mean absence.
    pub fn as_in_hbase(given: &'a [u8], operator: Operator) -> Self {
        let mirrored = match operator {
            Operator::NotEqual => operator,
            _ if given.is_empty() => return Self::AbsentOrEmpty,
            Operator::Equal => operator,
            Operator::Less => Operator::Greater,
            Operator::LessOrEqual => Operator::GreaterOrEqual,
            Operator::GreaterOrEqual => Operator::LessOrEqual,
            Operator::Greater => Operator::Less,
        };
        Self::Value(mirrored, given)
    }

    pub fn is_met_by(self, stored: Option<&[u8]>) -> bool {
        match self {
            Self::Absent => stored.is_none(),
            Self::AbsentOrEmpty => stored.is_none_or(<[u8]>::is_empty),
            Self::Value(operator, given) => stored.is_some_and(|stored| operator.accepts(stored.cmp(given))),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Mutation<'a> {
    /// Tests a cell as the mutations before this one leave it. If it fails, the whole write is [`Applied::unmet`].
    Check {
        cell: Address<'a>,
        expected: Expected<'a>,
    },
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
    /// Puts the newest value plus `amount`.
    Increment {
        cell: Address<'a>,
        amount: Amount,
    },
    DeleteVersion {
        cell: Address<'a>,
        timestamp: Timestamp,
    },
    /// As `DeleteVersion`, at the newest version's timestamp, or at the clock's if there is none.
    DeleteNewest {
        cell: Address<'a>,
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
    /// As `DeleteFamily`, for each of the table's families.
    DeleteRow {
        row: &'a [u8],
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

/// What the mutations of one write came to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Applied {
    /// The position of a [`Mutation::Check`] that failed. Then nothing was applied, and the rest is empty.
    pub unmet: Option<usize>,
    /// The timestamp of the last put, append or increment.
    pub last_put: Option<Timestamp>,
    /// The value that each append and increment stored, in their order.
    pub values: Vec<Vec<u8>>,
}
