//! Files that act on each line written to them: `put` and its kin, `schema` and the control files.

use std::borrow::Cow;
use std::sync::Arc;

use super::Tree;
use super::files::Access;
use super::pages::Page;
use super::put::{Edits, Verb};
use super::replies::Replies;
use super::spool::Spool;
use super::writing::Sink;
use crate::error::{Result, fail};
use crate::model::limits;

/// Checks all the lines in a text, and then acts on them. It is also given the number of the first, and a buffer
/// for its results, which can be read back even if it then fails.
type Apply = Box<dyn FnMut(&Tree, &[u8], u64, &mut Vec<u8>) -> Result<()> + Send>;

impl Tree {
    /// `content` is what the file reads as, unless it answers its lines.
    pub(super) fn line_file(
        &self,
        page: &Page,
        content: Option<Arc<Spool>>,
        access: Access,
    ) -> Result<Box<dyn Sink>> {
        let apply: Apply = match page.clone() {
            Page::Edits(table, verb) => {
                let edits = Edits::open(self, table, verb)?;
                Box::new(move |tree, text, first, results| edits.apply(tree, text, first, results))
            }
            Page::Schema(table) => {
                self.check_table_writable(&table)?;
                Box::new(move |tree, text, first, _| tree.write_schema(&table, text, first))
            }
            Page::Control(scope, action) => {
                let mut merged = None;
                Box::new(move |tree, text, first, results| {
                    tree.run_control(&scope, action, text, first, &mut merged, results)
                })
            }
            _ => fail!(Refused, "this file can only be read"),
        };
        let answers = matches!(page, Page::Edits(_, Verb::Incr)) || page.can_only_read();
        let replies = (answers && access.read).then(Replies::default);
        Ok(Box::new(LineWriter {
            apply,
            is_interruptible: !matches!(page, Page::Edits(..)),
            content,
            replies,
            unfinished: Vec::new(),
            next_line: 1,
        }))
    }
}

/// The lines of a text with their numbers, each without its line ending.
pub(super) fn numbered(text: &[u8], first: u64) -> impl Iterator<Item = (u64, &[u8])> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).filter(|_| first == 1).unwrap_or(text);
    let text = text.strip_suffix(b"\n").unwrap_or(text);
    let mut start = 0;
    let lines = memchr::memchr_iter(b'\n', text).chain([text.len()]).map(move |end| {
        let line = &text[std::mem::replace(&mut start, end + 1)..end];
        line.strip_suffix(b"\r").unwrap_or(line)
    });
    (first..).zip(lines)
}

struct LineWriter {
    apply: Apply,
    is_interruptible: bool,
    content: Option<Arc<Spool>>,
    /// Kept only for a handle that can read them.
    replies: Option<Replies>,
    /// A line that a write ended in the middle of.
    unfinished: Vec<u8>,
    next_line: u64,
}

impl Sink for LineWriter {
    fn write(&mut self, tree: &Tree, offset: u64, data: &[u8]) -> Result<()> {
        self.replies.as_mut().map_or(Ok(()), |replies| replies.begin_write(offset))?;
        let (lines, rest) = data.split_at(memchr::memrchr(b'\n', data).map_or(0, |last| last + 1));
        if !lines.is_empty() {
            self.unfinished.extend_from_slice(lines);
            self.commit(tree)?;
        }
        limits::check_size("line", self.unfinished.len() + rest.len(), limits::MAX_LINE_BYTES)?;
        self.unfinished.extend_from_slice(rest);
        self.replies.iter_mut().for_each(|replies| replies.end_write(data.len()));
        Ok(())
    }

    fn is_interruptible(&self) -> bool {
        self.is_interruptible
    }

    fn held_bytes(&self) -> usize {
        self.unfinished.len() + self.replies.as_ref().map_or(0, Replies::unread_bytes)
    }

    fn commit(&mut self, tree: &Tree) -> Result<()> {
        if !self.unfinished.is_empty() {
            let mut results = Vec::new();
            let applied = (self.apply)(tree, &self.unfinished, self.next_line, &mut results);
            self.replies.iter_mut().for_each(|replies| replies.push(&results));
            applied?;
            self.next_line += memchr::memchr_iter(b'\n', &self.unfinished).count() as u64;
            self.unfinished.clear();
        }
        Ok(())
    }

    fn content(&mut self, _tree: &Tree) -> Result<Cow<'_, [u8]>> {
        Ok(self.content.as_ref().and_then(|spool| spool.in_memory()).unwrap_or_default().into())
    }

    fn replies(&mut self) -> Option<&mut Replies> {
        self.replies.as_mut()
    }

    fn is_pending(&self) -> bool {
        !self.unfinished.is_empty()
    }
}
