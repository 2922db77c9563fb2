//! A command with its arguments, and their spelling as one line of Ruby.

use std::fmt::{self, Write};

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    /// Where it starts, counted from 1.
    pub line: u64,
    pub name: String,
    pub arguments: Vec<Value>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Nil,
    Bool(bool),
    /// As Ruby's `to_s` gives it.
    Number(String),
    /// A string, a symbol, or a constant such as `NAME`, which stands for its own name.
    Text(Vec<u8>),
    Array(Vec<Value>),
    Hash(Vec<(String, Value)>),
}

impl Statement {
    /// Nothing after it is to be run.
    pub fn is_exit(&self) -> bool {
        matches!(&*self.name, "exit" | "quit")
    }
}

impl Value {
    pub fn text(text: impl Into<Vec<u8>>) -> Self {
        Self::Text(text.into())
    }

    pub(super) fn texts<T: Into<Vec<u8>>>(texts: impl IntoIterator<Item = T>) -> Self {
        Self::Array(texts.into_iter().map(Self::text).collect())
    }
}

impl fmt::Display for Statement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        write_list(f, ['(', ')'], &self.arguments, |f, value| value.fmt(f))
    }
}

/// As Ruby's `inspect`.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nil => f.write_str("nil"),
            Self::Bool(flag) => flag.fmt(f),
            Self::Number(number) => f.write_str(number),
            Self::Text(text) => write_quoted(f, text),
            Self::Array(values) => write_list(f, ['[', ']'], values, |f, value| value.fmt(f)),
            Self::Hash(pairs) => write_list(f, ['{', '}'], pairs, |f, (key, value)| {
                write_quoted(f, key.as_bytes())?;
                write!(f, "=>{value}")
            }),
        }
    }
}

fn write_list<T>(
    f: &mut fmt::Formatter<'_>,
    [open, close]: [char; 2],
    items: &[T],
    write: impl Fn(&mut fmt::Formatter<'_>, &T) -> fmt::Result,
) -> fmt::Result {
    f.write_char(open)?;
    for (position, item) in items.iter().enumerate() {
        f.write_str(if position > 0 { ", " } else { "" })?;
        write(f, item)?;
    }
    f.write_char(close)
}

fn write_quoted(f: &mut fmt::Formatter<'_>, text: &[u8]) -> fmt::Result {
    let as_hex = |f: &mut fmt::Formatter<'_>, bytes: &[u8]| {
        bytes.iter().try_for_each(|byte| write!(f, "\\x{byte:02X}"))
    };
    f.write_char('"')?;
    for chunk in text.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '"' | '\\' | '#' => write!(f, "\\{character}"),
                _ if character.is_control() => as_hex(f, character.encode_utf8(&mut [0; 4]).as_bytes()),
                _ => f.write_char(character),
            }?;
        }
        as_hex(f, chunk.invalid())?;
    }
    f.write_char('"')
}
