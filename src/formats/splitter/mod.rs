//! Cuts text that arrives in pieces into records and fields.
//!
//! CSV libraries accept any input, so one stray quote swallows the lines after it in silence. This
//! refuses a quote that is never closed or is followed by more text, and it copies no plain field.

mod byte_finder;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;

use encoding_rs::{Decoder, DecoderResult, Encoding};

use self::byte_finder::ByteFinder;
use crate::error::{Error, Result, fail};
use crate::model::limits::{self, MAX_LINE_BYTES};
use crate::model::text::unescape;

const MAX_FIELDS: usize = 2 << 20;
/// Text is decoded and split in pieces that stay in the processor's cache.
const PIECE_BYTES: usize = 32 << 10;

/// How a field holds a separator or a line break.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Quoting {
    /// In double quotes, as RFC 4180 has it.
    Csv,
    /// With the escapes of [`unescape`].
    Backslash,
    /// It cannot: every character stands for itself.
    None,
}

impl Quoting {
    #[inline]
    fn as_used_in(self, text: &[u8]) -> Self {
        match self {
            Self::Csv if memchr::memchr(b'"', text).is_some() => self,
            Self::Backslash if memchr::memchr(b'\\', text).is_some() => self,
            _ => Self::None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Syntax {
    /// A byte order mark overrides it.
    pub encoding: &'static Encoding,
    pub separator: u8,
    pub quoting: Quoting,
    /// Lines at the top that are not read.
    pub skip_lines: u64,
}

pub struct Record<'a> {
    /// The line on which it starts, from 1.
    pub line: u64,
    /// Without its line end.
    pub text: &'a [u8],
    fields: &'a [Range<usize>],
    /// `None` also where the record makes no use of the file's quoting.
    quoting: Quoting,
}

impl<'a> Record<'a> {
    /// Whether the field is empty, or quotes with nothing in them.
    #[inline]
    pub fn is_blank(&self, index: usize) -> bool {
        let raw = self.raw_field(index);
        raw.is_empty() || (self.quoting == Quoting::Csv && raw == b"\"\"")
    }

    pub fn field_count(&self) -> usize {
        self.fields.len()
    }

    /// With its quotes and escapes.
    #[inline]
    pub fn raw_field(&self, index: usize) -> &'a [u8] {
        &self.text[self.fields[index].clone()]
    }

    #[inline]
    pub fn field(&self, index: usize) -> Result<Cow<'a, [u8]>> {
        let raw = self.raw_field(index);
        if self.quoting == Quoting::None { Ok(Cow::Borrowed(raw)) } else { self.unquote(raw) }
    }

    /// Without the spaces around it, unless they are quoted or escaped.
    pub fn trimmed_field(&self, index: usize) -> Result<Cow<'a, [u8]>> {
        self.unquote(self.raw_field(index).trim_ascii())
    }

    fn unquote(&self, raw: &'a [u8]) -> Result<Cow<'a, [u8]>> {
        match (self.quoting, raw) {
            (Quoting::Csv, [b'"', inner @ .., b'"']) => Ok(undouble_quotes(inner)),
            (Quoting::Backslash, _) => unescape(raw).map_err(|error| {
                Error::Invalid(format!("{error}, or import under quoting=none/ if the file has no escapes"))
            }),
            _ => Ok(Cow::Borrowed(raw)),
        }
    }
}

/// Builds records for the formats that have no separators. It keeps its memory from one to the next.
#[derive(Default)]
pub struct Fields {
    /// The open field is appended here.
    pub text: Vec<u8>,
    ranges: Vec<Range<usize>>,
}

impl Fields {
    pub fn clear(&mut self) {
        self.text.clear();
        self.ranges.clear();
    }

    pub fn count(&self) -> usize {
        self.ranges.len()
    }

    #[inline]
    pub fn end_field(&mut self) {
        self.ranges.push(self.ranges.last().map_or(0, |last| last.end)..self.text.len());
    }

    /// Adds empty fields until there are `count`.
    pub fn pad(&mut self, count: usize) {
        (self.count()..count).for_each(|_| self.end_field());
    }

    pub fn as_record(&self, line: u64) -> Record<'_> {
        Record { line, text: &self.text, fields: &self.ranges, quoting: Quoting::None }
    }
}

fn undouble_quotes(inner: &[u8]) -> Cow<'_, [u8]> {
    if !inner.contains(&b'"') {
        return Cow::Borrowed(inner);
    }
    let mut second = true;
    let kept = inner.iter().filter(|&&byte| {
        second ^= byte == b'"';
        byte != b'"' || second
    });
    kept.copied().collect()
}

/// Lines end in LF, CRLF or CR. Errors name their line, those of the caller's `visit` excepted.
pub struct Splitter {
    syntax: Syntax,
    decoder: Decoder,
    /// From the start of the open record, between calls.
    text: String,
    open: OpenRecord,
    /// The last line ended in CR, so an LF now belongs to it.
    after_cr: bool,
    /// The last line was taken without a line end, so nothing else may follow it.
    owes_line_end: bool,
}

/// What is known of a record so far, so that no byte is searched twice. Offsets are from its start.
#[derive(Default)]
struct OpenRecord {
    line: u64,
    quoted_line_breaks: u64,
    fields: Vec<Range<usize>>,
    field_start: usize,
    searched: usize,
}

impl Splitter {
    pub fn new(syntax: Syntax) -> Self {
        Self {
            syntax,
            decoder: syntax.encoding.new_decoder(),
            text: String::new(),
            open: OpenRecord { line: 1, ..OpenRecord::default() },
            after_cr: false,
            owes_line_end: false,
        }
    }

    /// Visits each record that `bytes` completes, but for empty lines.
    pub fn push(&mut self, bytes: &[u8], mut visit: impl FnMut(&Record<'_>) -> Result<()>) -> Result<()> {
        bytes.chunks(PIECE_BYTES).try_for_each(|piece| self.read(piece, false, &mut visit))
    }

    /// Visits a last record that has no line end. More text may follow, from a new line on.
    pub fn flush(&mut self, mut visit: impl FnMut(&Record<'_>) -> Result<()>) -> Result<()> {
        self.read(&[], true, &mut visit)?;
        self.decoder = self.decoder.encoding().new_decoder();
        Ok(())
    }

    fn read(
        &mut self,
        piece: &[u8],
        last: bool,
        visit: &mut impl FnMut(&Record<'_>) -> Result<()>,
    ) -> Result<()> {
        let room = self.decoder.max_utf8_buffer_length_without_replacement(piece.len());
        self.text.reserve(room.expect("a small piece"));
        let (outcome, _) = self.decoder.decode_to_string_without_replacement(piece, &mut self.text, last);
        let decoded = outcome == DecoderResult::InputEmpty;
        self.split(last && decoded, visit)?;
        if !decoded {
            let line = self.open.line + self.text.matches('\n').count() as u64;
            fail!(
                Invalid,
                "line {line}: the text is not valid {}: name the file's encoding, as in encoding=windows-1252/ or encoding=gbk/",
                self.decoder.encoding().name()
            );
        }
        Ok(())
    }

    fn split(&mut self, last: bool, visit: &mut impl FnMut(&Record<'_>) -> Result<()>) -> Result<()> {
        let mut rest = self.text.as_bytes();
        while let [first, after_first @ ..] = rest {
            if std::mem::take(&mut self.after_cr) && *first == b'\n' {
                rest = after_first;
                continue;
            }
            let line = self.open.line;
            if std::mem::take(&mut self.owes_line_end) && !matches!(first, b'\n' | b'\r') {
                fail!(
                    Invalid,
                    "line {line}: it was loaded at a close with no line end, and now goes on: end each program's output with a newline"
                );
            }
            let skipped = line <= self.syntax.skip_lines;
            let quoting = if skipped { Quoting::None } else { self.syntax.quoting };
            let end = self.open.find_end(rest, self.syntax.separator, quoting, last);
            let Some(end) = end.map_err(|error| error.at(format_args!("line {line}")))? else { break };
            let text = &rest[..end];
            if !skipped && !text.is_empty() {
                visit(&Record { line, text, fields: &self.open.fields, quoting: quoting.as_used_in(text) })?;
            }
            (self.after_cr, self.owes_line_end) = (rest.get(end) == Some(&b'\r'), end == rest.len());
            self.open.start_next(!self.owes_line_end);
            rest = rest.get(end + 1..).unwrap_or_default();
        }
        self.text.drain(..self.text.len() - rest.len());
        Ok(())
    }
}

impl OpenRecord {
    #[inline]
    fn start_next(&mut self, on_next_line: bool) {
        self.line += self.quoted_line_breaks + u64::from(on_next_line);
        self.fields.clear();
        (self.quoted_line_breaks, self.field_start, self.searched) = (0, 0, 0);
    }

    /// Where the record that starts `text` ends, or `None` if that takes more text.
    #[inline(always)]
    fn find_end(
        &mut self,
        text: &[u8],
        separator: u8,
        quoting: Quoting,
        last: bool,
    ) -> Result<Option<usize>> {
        let mut ends = ByteFinder::new(text, [separator, b'\n', b'\r']);
        // As locals these stay in registers from field to field.
        let (mut field_start, mut searched) = (self.field_start, self.searched);
        let end = loop {
            let field_end = if quoting == Quoting::Csv && text.get(field_start) == Some(&b'"') {
                self.searched = searched.max(field_start + 1);
                let found = self.find_quoted_end(text, separator, last)?;
                searched = self.searched;
                found
            } else {
                let found = ends.find(searched);
                searched = found.unwrap_or(text.len());
                (found.is_some() || last).then_some(searched)
            };
            let Some(field_end) = field_end else {
                (self.field_start, self.searched) = (field_start, searched);
                break None;
            };
            if self.fields.len() == MAX_FIELDS {
                fail!(TooLarge, "the record is over the limit of {MAX_FIELDS} fields");
            }
            self.fields.push(field_start..field_end);
            if text.get(field_end) != Some(&separator) {
                break Some(field_end);
            }
            (field_start, searched) = (field_end + 1, field_end + 1);
        };
        limits::check_size("record (is a quote left open?)", end.unwrap_or(text.len()), MAX_LINE_BYTES)?;
        Ok(end)
    }

    fn find_quoted_end(&mut self, text: &[u8], separator: u8, last: bool) -> Result<Option<usize>> {
        const WAY_OUT: &str = "or import under quoting=none/ if quotes are plain text in this file";
        while let Some(found) = memchr::memchr2(b'"', b'\n', &text[self.searched..]) {
            self.searched += found;
            match text[self.searched..] {
                [b'\n', ..] => {
                    self.quoted_line_breaks += 1;
                    self.searched += 1;
                }
                [_, b'"', ..] => self.searched += 2,
                [_] if !last => return Ok(None),
                [_, next, ..] if ![separator, b'\n', b'\r'].contains(&next) => fail!(
                    Invalid,
                    "text follows the closing quote of field {}: write \"\" for a quote within quotes, name another separator=, {WAY_OUT}",
                    self.fields.len() + 1
                ),
                _ => return Ok(Some(self.searched + 1)),
            }
        }
        if last {
            fail!(
                Invalid,
                "the quote that opens field {} is never closed: close it, {WAY_OUT}",
                self.fields.len() + 1
            );
        }
        self.searched = text.len();
        Ok(None)
    }
}
