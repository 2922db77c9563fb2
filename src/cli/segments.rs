//! Arguments that stand for names in a path. They are checked before any store is opened.

use std::ffi::{OsStr, OsString};

use super::Usage;
use crate::error::Result;
use crate::model::text::Printable;

/// An argument is one name, so a `/` in it is part of its value.
pub fn name(argument: &OsStr) -> Vec<u8> {
    Vec::from_iter(argument.as_encoded_bytes().split(|&byte| byte == b'/')).join(&b"%2F"[..])
}

/// The names of segments, each of which `narrow` has accepted after the ones before it.
pub fn check<T: Default>(
    arguments: &[OsString],
    example: &str,
    narrow: impl Fn(&T, &[u8]) -> Result<Option<T>>,
) -> Result<Vec<Vec<u8>>, Usage> {
    let names: Vec<_> = arguments.iter().map(|argument| name(argument)).collect();
    let what = format!("segment, such as {example}");
    names.iter().try_fold(T::default(), |so_far, name| {
        known(name, &what, narrow(&so_far, name).map_err(|error| Usage(error.to_string()))?)
    })?;
    Ok(names)
}

/// What a name was read as, if it is a `what` at all.
pub fn known<T>(name: &[u8], what: &str, parsed: Option<T>) -> Result<T, Usage> {
    parsed.ok_or_else(|| Usage(format!("'{}' is no {what}: --help names them", Printable(name))))
}
