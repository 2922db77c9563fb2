//! Tests of a row's key, or of the newest value in one of its columns.

use std::cmp::Ordering;

use regex::bytes::Regex;

use super::bytes::compare_bytes;
use super::text::without_final_newline;
use super::{Column, Number, Packing};

/// Reads "stored, operator, given".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Less,
    LessOrEqual,
    Equal,
    NotEqual,
    GreaterOrEqual,
    Greater,
}

impl Operator {
    /// Each comes before any that it starts with.
    pub const SPELLINGS: [(&str, Self); 6] = [
        ("<=", Self::LessOrEqual),
        (">=", Self::GreaterOrEqual),
        ("!=", Self::NotEqual),
        ("<", Self::Less),
        (">", Self::Greater),
        ("=", Self::Equal),
    ];

    #[inline]
    pub fn accepts(self, stored: Ordering) -> bool {
        match self {
            Self::Less => stored.is_lt(),
            Self::LessOrEqual => stored.is_le(),
            Self::Equal => stored.is_eq(),
            Self::NotEqual => stored.is_ne(),
            Self::GreaterOrEqual => stored.is_ge(),
            Self::Greater => stored.is_gt(),
        }
    }
}

/// A row that lacks the column does not meet it, whatever the test.
#[derive(Clone, Debug)]
pub struct Condition {
    /// `None` for the row's key.
    pub column: Option<Column>,
    pub test: Test,
}

/// Where there is a packing, it says how the stored bytes are read.
#[derive(Clone, Debug)]
pub enum Test {
    Bytes(Operator, Vec<u8>),
    Text(Operator, Vec<u8>),
    /// Only numbers pass.
    Number(Operator, Number, Option<Packing>),
    Pattern(Regex, Option<Packing>),
}

impl Test {
    #[inline]
    pub fn passes(&self, stored: &[u8]) -> bool {
        match self {
            Self::Bytes(operator, given) => operator.accepts(compare_bytes(stored, given)),
            Self::Text(operator, given) => {
                operator.accepts(compare_bytes(without_final_newline(stored), given))
            }
            Self::Number(operator, given, packing) => Number::of_value(stored, packing.as_ref())
                .and_then(|stored| stored.compare(*given))
                .is_some_and(|order| operator.accepts(order)),
            Self::Pattern(pattern, None) => pattern.is_match(without_final_newline(stored)),
            Self::Pattern(pattern, Some(packing)) => {
                let mut text = Vec::new();
                packing.decode(&mut text, stored).is_ok() && pattern.is_match(&text)
            }
        }
    }
}
