//! Numbers as users write them, for conditions, sums and counters.

use std::cmp::Ordering;
use std::fmt;

use rust_decimal::Decimal;

use super::Packing;

/// Exact for up to 28 digits, so that money and 64-bit ids are never rounded.
#[derive(Clone, Copy, Debug)]
pub enum Number {
    Exact(Decimal),
    Float(f64),
}

impl Number {
    pub const ZERO: Self = Self::Exact(Decimal::ZERO);

    /// Reads `18`, `-0.5` or `1e6`, with any spaces around it.
    #[inline]
    pub fn parse(text: &[u8]) -> Option<Self> {
        let text = text.trim_ascii();
        // The libraries also take `1_000`, `inf` and `NaN`.
        let is_plain = text.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-' | b'+' | b'e' | b'E'));
        let text = str::from_utf8(text).ok().filter(|_| is_plain)?;
        if let Ok(exact) = Decimal::from_str_exact(text) {
            return Some(Self::Exact(exact));
        }
        text.parse().ok().filter(|float: &f64| float.is_finite()).map(Self::of_float)
    }

    /// A stored value, read as its packing says or else as text.
    #[inline]
    pub fn of_value(value: &[u8], packing: Option<&Packing>) -> Option<Self> {
        packing.map_or_else(|| Self::parse(value), |packing| packing.number(value))
    }

    /// The shortest decimal that reads back as this value: 0.1 for 0.1.
    pub fn of_float(float: f64) -> Self {
        Decimal::from_str_exact(&float.to_string()).map_or(Self::Float(float), Self::Exact)
    }

    /// `None` unless both are exact and so is their sum.
    #[inline]
    pub fn exact_sum(self, other: Self) -> Option<Self> {
        let (Self::Exact(left), Self::Exact(right)) = (self, other) else { return None };
        // The library makes room for a long sum by rounding its fraction.
        let is_whole = |sum: &Decimal| {
            sum.scale() >= left.scale().max(right.scale()) || left.is_zero() || right.is_zero()
        };
        left.checked_add(right).filter(is_whole).map(Self::Exact)
    }

    #[inline]
    pub fn sum(self, other: Self) -> Self {
        self.exact_sum(other).unwrap_or_else(|| Self::Float(self.to_float() + other.to_float()))
    }

    /// `None` if either is NaN.
    #[inline]
    pub fn compare(self, other: Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Exact(left), Self::Exact(right)) => Some(left.cmp(&right)),
            _ => self.to_float().partial_cmp(&other.to_float()),
        }
    }

    fn to_float(self) -> f64 {
        match self {
            Self::Exact(exact) => exact.as_f64(),
            Self::Float(float) => float,
        }
    }
}

impl From<i64> for Number {
    fn from(integer: i64) -> Self {
        Self::Exact(integer.into())
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(exact) => exact.fmt(f),
            Self::Float(float) => write!(f, "{float:?}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn number(text: &str) -> Number {
        Number::parse(text.as_bytes()).unwrap()
    }

    #[test]
    fn money_and_long_ids_are_exact() {
        assert_eq!(number("0.10").sum(number(" 0.2\n")).to_string(), "0.30");
        assert_eq!(number("9007199254740993").compare(number("9007199254740992")), Some(Ordering::Greater));
        assert_eq!(number("1e3").compare(number("+01000.0")), Some(Ordering::Equal));
        assert_eq!(number("1e300").sum(number("1")).to_string(), "1e300");
        assert!(number("9999999999999999999999999999").exact_sum(number("0.1")).is_none());
    }

    #[test]
    fn other_text_is_no_number() {
        for text in ["", "-", ".", "e", "1_000", "1,5", "NaN", "inf", "0x10", "1 2", "1e999", "2027-01-04"] {
            assert!(Number::parse(text.as_bytes()).is_none(), "{text}");
        }
    }
}
