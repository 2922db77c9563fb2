//! An operator with a comparator, such as `>=, 'binary:abc'`: a test of stored bytes.

use regex::Regex;

use super::pattern;
use crate::error::{Result, fail};
use crate::model::Operator;
use crate::model::text::Printable;

#[derive(Clone, Debug)]
pub struct Comparison {
    pub(super) operator: Operator,
    pub(super) comparator: Comparator,
}

#[derive(Clone, Debug)]
pub(super) enum Comparator {
    Binary(Vec<u8>),
    BinaryPrefix(Vec<u8>),
    Pattern(Regex),
    /// In lower case, and as a pattern that finds it in ASCII with no copy made.
    Substring(String, regex::bytes::Regex),
    /// Equals nothing that is stored.
    Null,
    /// Equals a value of the mask's length if the operation leaves any bit set.
    Bits(fn(u8, u8) -> u8, Vec<u8>),
}

impl Comparison {
    /// Reads `type:operand`.
    pub(super) fn new(operator: Operator, text: &[u8], pattern_bytes: usize) -> Result<Self> {
        let parts = memchr::memchr(b':', text).map(|colon| (&text[..colon], &text[colon + 1..]));
        let (kind, operand) = parts.unwrap_or_default();
        let as_text = String::from_utf8_lossy(operand);
        let comparator = match kind {
            b"binary" => Comparator::Binary(operand.to_vec()),
            b"binaryprefix" => Comparator::BinaryPrefix(operand.to_vec()),
            b"regexstring" => Comparator::Pattern(pattern::compile(&as_text, false, pattern_bytes)?),
            b"regexstringnocase" => Comparator::Pattern(pattern::compile(&as_text, true, pattern_bytes)?),
            b"substring" => {
                let lower = as_text.to_lowercase();
                let finder = regex::bytes::Regex::new(&format!("(?i-u){}", regex::escape(&lower)));
                let Ok(finder) = finder else { fail!(TooLarge, "the substring is too long") };
                Comparator::Substring(lower, finder)
            }
            b"null" if operand.is_empty() => Comparator::Null,
            b"null" => fail!(Invalid, "expected nothing after 'null:'"),
            b"bitand" => Comparator::Bits(|mask, byte| mask & byte, operand.to_vec()),
            b"bitor" => Comparator::Bits(|mask, byte| mask | byte, operand.to_vec()),
            b"bitxor" => Comparator::Bits(|mask, byte| mask ^ byte, operand.to_vec()),
            _ => fail!(
                Invalid,
                "expected a comparator, which starts with binary: binaryprefix: substring: regexstring: \
                 regexstringnocase: null: bitand: bitor: or bitxor:"
            ),
        };
        let has_order = matches!(comparator, Comparator::Binary(_) | Comparator::BinaryPrefix(_));
        if !has_order && !matches!(operator, Operator::Equal | Operator::NotEqual) {
            fail!(Invalid, "expected = or != before the comparator {}", Printable(kind));
        }
        Ok(Self { operator, comparator })
    }

    #[inline]
    pub fn passes(&self, stored: &[u8]) -> bool {
        let is_equal = match &self.comparator {
            Comparator::Binary(given) => return self.operator.accepts(stored.cmp(given)),
            Comparator::BinaryPrefix(given) => {
                return self.operator.accepts(stored[..stored.len().min(given.len())].cmp(given));
            }
            Comparator::Pattern(pattern) => pattern.is_match(&String::from_utf8_lossy(stored)),
            Comparator::Substring(_, finder) if stored.is_ascii() => finder.is_match(stored),
            Comparator::Substring(lower, _) => String::from_utf8_lossy(stored).to_lowercase().contains(lower),
            Comparator::Null => false,
            Comparator::Bits(combine, mask) => {
                mask.len() == stored.len()
                    && mask.iter().zip(stored).any(|(&mask, &byte)| combine(mask, byte) != 0)
            }
        };
        is_equal == (self.operator == Operator::Equal)
    }
}
