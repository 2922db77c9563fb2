//! Text that comes in pieces, cut into statements.

use super::Statement;
use super::literal::Stop;
use super::parser::Parser;
use crate::error::{Error, Result, fail};
use crate::model::limits;

/// A statement of this length is not parsed anew for a line that only goes on with its list.
const LONG_BYTES: usize = 4096;

#[derive(Default)]
pub struct Script {
    /// What no statement has been made of yet.
    text: Vec<u8>,
    lines_before: u64,
    /// What that lacks, if it is the start of one.
    awaited: Option<&'static str>,
}

impl Script {
    pub fn parse(text: &[u8]) -> Result<Vec<Statement>> {
        let mut script = Self::default();
        let mut statements = script.push(text)?;
        statements.append(&mut script.finish()?);
        Ok(statements)
    }

    /// Returns the statements that are whole now. If any is faulty it returns none, and forgets the text so far.
    pub fn push(&mut self, text: &[u8]) -> Result<Vec<Statement>> {
        limits::check_size("statement", self.text.len(), limits::MAX_LINE_BYTES)?;
        let is_first = self.lines_before == 0 && self.text.is_empty();
        self.text
            .extend_from_slice(text.strip_prefix("\u{feff}".as_bytes()).filter(|_| is_first).unwrap_or(text));
        if self.awaited.is_some() && self.text.len() > LONG_BYTES && is_line_of_list(text) {
            return Ok(Vec::new());
        }
        // A word or a sign at the very end may be only the start of another.
        let Some(end) = memchr::memrchr2(b'\n', b';', text) else { return Ok(Vec::new()) };
        let whole = &self.text[..self.text.len() - (text.len() - end - 1)];
        let (mut parser, mut statements, mut counted) = (Parser::new(whole), Vec::new(), whole);
        let mut line_at = |rest| {
            self.lines_before += count_lines(std::mem::replace(&mut counted, rest), rest);
            self.lines_before + 1
        };
        let (rest, stop) = loop {
            let gap = parser.skip_gap();
            let (start, line) = (parser.rest, line_at(parser.rest));
            match gap.and_then(|()| (!start.is_empty()).then(|| parser.statement()).transpose()) {
                Ok(Some((name, arguments))) => statements.push(Statement { line, name, arguments }),
                Ok(None) => break (start, None),
                Err(Stop::Unfinished(awaited)) => break (start, Some(awaited)),
                Err(Stop::Fault(reason)) => {
                    let fault = Error::Invalid(format!("line {}: {reason}", line_at(parser.rest)));
                    line_at(&[]);
                    (self.text, self.awaited) = Default::default();
                    return Err(fault);
                }
            }
        };
        let used = whole.len() - rest.len();
        self.text.drain(..used);
        self.awaited = stop;
        Ok(statements)
    }

    /// Whether it holds the start of a statement, or of a line.
    pub fn is_unfinished(&self) -> bool {
        !self.text.is_empty()
    }

    /// Takes a last line that has no line end.
    pub fn finish(&mut self) -> Result<Vec<Statement>> {
        let statements = if self.is_unfinished() { self.push(b"\n")? } else { Vec::new() };
        if let Some(awaited) = self.awaited {
            fail!(
                Invalid,
                "line {}: the text ends before this statement does: expected {awaited}",
                self.lines_before + 1
            );
        }
        Ok(statements)
    }
}

/// Whether it is one line, which ends in a comma that is in no comment.
fn is_line_of_list(text: &[u8]) -> bool {
    let line = text.trim_ascii_end();
    let after_strings = line.rsplit(|byte| b"'\"".contains(byte)).next().unwrap_or_default();
    line.ends_with(b",") && memchr::memchr2(b'\n', b';', line).is_none() && !after_strings.contains(&b'#')
}

/// The line ends in `text` before its tail `rest`.
fn count_lines(text: &[u8], rest: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', &text[..text.len() - rest.len()]).count() as u64
}
