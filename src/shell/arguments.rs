//! Taking a statement's arguments apart, with errors that say what was expected.

use std::collections::VecDeque;

use super::Value;
use crate::error::{Error, Result, fail};
use crate::model::text::Printable;
use crate::model::{TableName, Timestamp};

impl Value {
    /// As Ruby's `to_s`, for what is not a collection.
    pub(super) fn into_bytes(self, what: &str) -> Result<Vec<u8>> {
        match self {
            Self::Text(text) => Ok(text),
            Self::Number(_) | Self::Bool(_) => Ok(self.to_string().into()),
            _ => Err(self.mismatch(what, "a string")),
        }
    }

    pub(super) fn into_string(self, what: &str) -> Result<String> {
        String::from_utf8(self.into_bytes(what)?)
            .map_err(|error| Self::Text(error.into_bytes()).mismatch(what, "UTF-8"))
    }

    /// Digits in quotes will do.
    pub(super) fn into_integer(self, what: &str) -> Result<i64> {
        self.clone()
            .into_string(what)
            .ok()
            .and_then(|text| text.parse().ok())
            .ok_or_else(|| self.mismatch(what, "a whole number of 64 bits"))
    }

    pub(super) fn into_timestamp(self, what: &str) -> Result<Timestamp> {
        match self.into_integer(what)? {
            milliseconds @ 0.. => Ok(Timestamp(milliseconds)),
            _ => fail!(Invalid, "{what} must not be negative"),
        }
    }

    pub(super) fn into_flag(self, what: &str) -> Result<bool> {
        self.clone()
            .into_string(what)
            .ok()
            .and_then(|text| text.to_lowercase().parse().ok())
            .ok_or_else(|| self.mismatch(what, "true or false"))
    }

    /// The values of an array and of those within it, or else this one.
    pub(super) fn flatten(self) -> Vec<Self> {
        match self {
            Self::Array(values) => values.into_iter().flat_map(Self::flatten).collect(),
            Self::Nil => Vec::new(),
            other => vec![other],
        }
    }

    pub(super) fn into_options(self, what: &str) -> Result<Options> {
        let mut pairs = self.into_pairs(what)?;
        pairs.retain(|(_, value)| *value != Self::Nil);
        Ok(Options(pairs))
    }

    pub(super) fn into_pairs(self, what: &str) -> Result<Vec<(String, Self)>> {
        let Self::Hash(pairs) = self else { return Err(self.mismatch(what, "a hash")) };
        Ok(pairs)
    }

    /// For where `nil` does not mean that nothing was given.
    pub(super) fn or_empty(self) -> Self {
        if self == Self::Nil { Self::text("") } else { self }
    }

    fn mismatch(&self, what: &str, expected: &str) -> Error {
        // `what` may be a key that the user wrote.
        let (what, found) = (Printable(what.as_bytes()), self.to_string());
        Error::Invalid(format!("{what} must be {expected}, not {}", Printable(found.as_bytes())))
    }
}

/// A command takes all of them, and calls [`finish`](Self::finish), before it does anything.
pub(super) struct Arguments(pub VecDeque<Value>);

impl Arguments {
    pub fn next(&mut self, what: &str) -> Result<Value> {
        self.0.pop_front().ok_or_else(|| Error::Invalid(format!("{what} is missing")))
    }

    pub fn bytes(&mut self, what: &str) -> Result<Vec<u8>> {
        self.next(what)?.into_bytes(what)
    }

    pub fn string(&mut self, what: &str) -> Result<String> {
        self.next(what)?.into_string(what)
    }

    pub fn table(&mut self) -> Result<TableName> {
        TableName::parse(&self.string("the table's name")?)
    }

    pub fn next_before_options(&mut self) -> Option<Value> {
        self.0.pop_front_if(|value| !matches!(value, Value::Hash(_)))
    }

    /// The next one, unless it is `nil` or the options.
    pub fn optional<T>(&mut self, what: &str, convert: fn(Value, &str) -> Result<T>) -> Result<Option<T>> {
        let value = self.next_before_options();
        value.filter(|value| *value != Value::Nil).map(|value| convert(value, what)).transpose()
    }

    /// The hash that ends the arguments, if there is one.
    pub fn options(&mut self) -> Result<Options> {
        let options = self
            .0
            .pop_front()
            .map_or(Ok(Options::default()), |last| last.into_options("the last argument"))?;
        self.finish().map(|()| options)
    }

    /// All that are left, without their arrays.
    pub fn rest(&mut self) -> Vec<Value> {
        self.0.drain(..).flat_map(Value::flatten).collect()
    }

    pub fn finish(&self) -> Result<()> {
        self.0.front().map_or(Ok(()), |surplus| {
            fail!(Invalid, "the argument {} is one too many", Printable(surplus.to_string().as_bytes()))
        })
    }
}

/// The pairs of a hash that are yet to be taken. As in Ruby, a later one replaces an earlier one with its key.
#[derive(Default)]
pub(super) struct Options(pub Vec<(String, Value)>);

impl Options {
    pub fn take<T>(
        &mut self,
        key: &str,
        convert: impl FnOnce(Value, &str) -> Result<T>,
    ) -> Result<Option<T>> {
        let last = self.0.extract_if(.., |(known, _)| known == key).last();
        last.map(|(_, value)| convert(value, key)).transpose()
    }

    /// Drops those that only tune a cluster, and refuses the rest, which would change the meaning if HBase ran them.
    pub fn finish(&mut self, without_effect: &[&str]) -> Result<()> {
        match self.0.iter().find(|(key, _)| !without_effect.contains(&&**key)) {
            Some((key, _)) => {
                fail!(Invalid, "the option {} is unknown here, or not supported", Printable(key.as_bytes()))
            }
            None => Ok(()),
        }
    }
}
