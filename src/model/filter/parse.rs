//! The grammar. From the tightest: brackets, `SKIP` and `WHILE`, `AND`, `OR`.

use super::Filter;
use super::terms::{self, Arguments};
use crate::error::{Error, Result, fail};
use crate::model::text::Printable;

/// Parsing and running both recurse.
const MAX_DEPTH: usize = 64;
/// So that any string in it fits in a key.
const MAX_TEXT_BYTES: usize = u16::MAX as usize;
const MAX_PATTERN_BYTES: usize = 30 << 20;
const MAX_QUOTED_BYTES: usize = 30;

impl Filter {
    pub fn parse(text: &[u8]) -> Result<Self> {
        if text.len() > MAX_TEXT_BYTES {
            fail!(TooLarge, "a filter may have {MAX_TEXT_BYTES} bytes, and this one has {}", text.len());
        }
        let patterns = memchr::memmem::find_iter(&text.to_ascii_lowercase(), b"regexstring").count();
        let mut reader = Reader { text, at: 0, pattern_bytes: MAX_PATTERN_BYTES / patterns.max(3) };
        let filter = reader.alternatives(0)?;
        if reader.peek().is_some() { Err(reader.expected("AND, OR or the end")) } else { Ok(filter) }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    text: &'a [u8],
    at: usize,
    /// Each regular expression's share of memory, once compiled.
    pub pattern_bytes: usize,
}

impl<'a> Reader<'a> {
    /// Moves past white space.
    pub fn peek(&mut self) -> Option<u8> {
        self.at = self.text.len() - self.text[self.at..].trim_ascii_start().len();
        self.text.get(self.at).copied()
    }

    pub fn take(&mut self, wanted: u8) -> bool {
        let is_next = self.peek() == Some(wanted);
        self.at += usize::from(is_next);
        is_next
    }

    /// Takes a name, number or operator, if `read` makes sense of it.
    pub fn word<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        self.peek();
        let rest = &self.text[self.at..];
        let length =
            rest.iter().take_while(|byte| !byte.is_ascii_whitespace() && !b"(),'".contains(byte)).count();
        read(str::from_utf8(&rest[..length]).ok()?).inspect(|_| self.at += length)
    }

    /// Takes a string in single quotes, where two quotes stand for one.
    pub fn string(&mut self) -> Result<Vec<u8>> {
        let (start, mut string) = (*self, Vec::new());
        if !self.take(b'\'') {
            return Err(self.expected("a string in single quotes"));
        }
        loop {
            let rest = &self.text[self.at..];
            let length =
                memchr::memchr(b'\'', rest).ok_or_else(|| start.expected("a quote to close this string"))?;
            let is_doubled = rest.get(length + 1) == Some(&b'\'');
            string.extend_from_slice(&rest[..length + usize::from(is_doubled)]);
            self.at += length + 1 + usize::from(is_doubled);
            if !is_doubled {
                return Ok(string);
            }
        }
    }

    pub fn expected(self, what: &str) -> Error {
        self.locate(Error::Invalid(format!("expected {what}")))
    }

    /// Says that the fault lies in whatever comes next.
    pub fn locate(mut self, error: Error) -> Error {
        self.peek();
        let (before, rest) = self.text.split_at(self.at);
        let column = String::from_utf8_lossy(before).chars().count() + 1;
        // Not cut inside a character.
        let end = (MAX_QUOTED_BYTES..rest.len()).find(|&end| rest[end] & 0xc0 != 0x80).unwrap_or(rest.len());
        let cut = if end < rest.len() { "..." } else { "" };
        match rest {
            [] => error.at(format_args!("column {column} of the filter, at its end")),
            _ => error
                .at(format_args!("column {column} of the filter, at \"{}{cut}\"", Printable(&rest[..end]))),
        }
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        self.word(|word| (word == keyword).then_some(())).is_some()
    }

    fn alternatives(&mut self, depth: usize) -> Result<Filter> {
        self.list("OR", Filter::Or, |reader| reader.list("AND", Filter::And, |reader| reader.operand(depth)))
    }

    fn list(
        &mut self,
        joint: &str,
        join: fn(Vec<Filter>) -> Filter,
        part: impl Fn(&mut Self) -> Result<Filter>,
    ) -> Result<Filter> {
        let mut parts = vec![part(self)?];
        while self.keyword(joint) {
            parts.push(part(self)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { join(parts) })
    }

    fn operand(&mut self, depth: usize) -> Result<Filter> {
        if depth > MAX_DEPTH {
            return Err(self.expected(&format!("at most {MAX_DEPTH} levels of brackets, SKIP and WHILE")));
        }
        if self.keyword("SKIP") {
            return Ok(Filter::Skip(self.operand(depth + 1)?.into()));
        }
        if self.keyword("WHILE") {
            return Ok(Filter::While(self.operand(depth + 1)?.into()));
        }
        if self.take(b'(') {
            let inner = self.alternatives(depth + 1)?;
            return if self.take(b')') { Ok(inner) } else { Err(self.expected("AND, OR or )")) };
        }
        let Some(form) = self.word(terms::form) else {
            let names = Vec::from_iter(Filter::names()).join(", ");
            return Err(self.expected(&format!("SKIP, WHILE, ( or a filter: {names}")));
        };
        Arguments::read(self, form).map(Filter::Term)
    }
}
