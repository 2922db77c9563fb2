//! What every file that is open for writing has in common: when its content counts.
//!
//! Each close of any copy of a descriptor looks alike, and none is marked as the last. So what was written is
//! stored whenever a process that wrote closes, and dropped if that process was killed. Children that only
//! inherited the descriptor count for neither.

use std::borrow::Cow;

use super::files::window;
use super::replies::Replies;
use super::{Caller, Tree};
use crate::error::{Error, Result, fail};
use crate::model::Reservation;

/// Where the writes of one open file go.
pub(super) trait Sink: Send {
    /// Whatever can fail should fail here, since shells discard the error of `close`.
    fn write(&mut self, tree: &Tree, offset: u64, data: &[u8]) -> Result<()>;

    /// Stores what has been written so far. More may follow.
    fn commit(&mut self, tree: &Tree) -> Result<()>;

    /// Whether a write may run for long, and may be stopped. Writes of data always finish.
    fn is_interruptible(&self) -> bool {
        false
    }

    /// What it keeps in memory between writes, where that has no budget of its own.
    fn held_bytes(&self) -> usize {
        0
    }

    /// For `fsync`, which may come in the middle of a line or a record.
    fn checkpoint(&mut self, _tree: &Tree) -> Result<()> {
        Ok(())
    }

    fn truncate(&mut self, _tree: &Tree, _size: u64) -> Result<()> {
        Ok(())
    }

    /// What a handle that is open both ways reads.
    fn content(&mut self, _tree: &Tree) -> Result<Cow<'_, [u8]>> {
        Ok(Cow::default())
    }

    /// Read in place of the content, by a file that answers what is written to it.
    fn replies(&mut self) -> Option<&mut Replies> {
        None
    }

    /// Adds to the replies what was too long to make at once. Returns false if there was nothing.
    fn continue_replies(&mut self) -> Result<bool> {
        Ok(false)
    }

    /// For a file whose size only its writer knows.
    fn size(&self) -> Option<u64> {
        None
    }

    /// Whether anything would be lost if the handle were abandoned now.
    fn is_pending(&self) -> bool;

    /// A process that did not write has closed the file.
    fn closed_unwritten(&mut self, _tree: &Tree, _closer: Caller) {}

    /// The last descriptor is closed, and nothing has failed.
    fn finish(&mut self, tree: &Tree) -> Result<()> {
        self.commit(tree)
    }

    /// Called once and last: after `finish`, or in its place with the failure that ended the handle.
    fn end(&mut self, _tree: &Tree, _failure: Option<&Error>) {}
}

pub(super) struct Writing {
    /// After one failure nothing more is stored, so a retry cannot leave a gap or apply a line twice.
    sink: Result<Box<dyn Sink>>,
    /// What the sink had answered when it failed.
    last_replies: Replies,

    /// The processes that have written since they last closed.
    writers: Vec<Option<u64>>,
    ever_written: bool,
    released: bool,
    held: Reservation,
}

impl Writing {
    pub fn new(sink: Box<dyn Sink>) -> Self {
        Self {
            sink: Ok(sink),
            last_replies: Replies::default(),
            writers: Vec::new(),
            ever_written: false,
            released: false,
            held: Reservation::default(),
        }
    }

    pub fn has_failed(&self) -> bool {
        self.sink.is_err()
    }

    pub fn size(&self) -> Option<u64> {
        self.sink.as_ref().ok()?.size()
    }

    pub fn write(&mut self, tree: &Tree, caller: Caller, offset: u64, data: &[u8]) -> Result<()> {
        if !self.writers.contains(&caller.owner) {
            self.writers.push(caller.owner);
        }
        self.ever_written = true;
        tree.pages.let_go(caller);
        self.held = Reservation::default();
        let held = tree.hold(self.sink.as_ref().map_or(0, |sink| sink.held_bytes()) + data.len());
        self.attempt(tree, |sink| {
            held.as_ref().map_err(Error::clone)?;
            watched(sink, caller, |sink| sink.write(tree, offset, data))
        })?;
        held.map(|held| self.held = held)
    }

    pub fn truncate(&mut self, tree: &Tree, size: u64) -> Result<()> {
        // The kernel does not say who truncates. An empty file is mostly about to be written, so it waits.
        if size > 0 || self.ever_written {
            self.writers.push(None);
        }
        self.attempt(tree, |sink| sink.truncate(tree, size))
    }

    pub fn read(
        &mut self,
        tree: &Tree,
        offset: u64,
        size: usize,
        reply: &mut dyn FnMut(&[u8]),
    ) -> Result<()> {
        // A failure is given below, after the replies that came before it.
        _ = self.attempt(tree, |sink| {
            while sink.replies().is_some_and(|replies| replies.are_read(offset)) && sink.continue_replies()? {
            }
            Ok(())
        });
        match &mut self.sink {
            Ok(sink) => match sink.replies() {
                Some(replies) => reply(replies.read(offset, size)),
                None => reply(window(&sink.content(tree)?, offset, size)),
            },
            Err(failure) => match self.last_replies.read(offset, size) {
                [] => return Err(failure.clone()),
                text => reply(text),
            },
        }
        Ok(())
    }

    pub fn close(&mut self, tree: &Tree, caller: Caller) -> Result<()> {
        let wrote =
            self.writers.extract_if(.., |writer| writer.is_none() || *writer == caller.owner).count() > 0;
        if !wrote && self.has_failed() {
            return Ok(());
        }
        self.attempt(tree, |sink| {
            if wrote && sink.is_pending() && caller.is_killed() {
                fail!(Cancelled, "the writer was killed, so what it had not finished was dropped");
            }
            if wrote {
                return watched(sink, caller, |sink| sink.commit(tree));
            }
            sink.closed_unwritten(tree, caller);
            Ok(())
        })
    }

    pub fn checkpoint(&mut self, tree: &Tree) -> Result<()> {
        self.attempt(tree, |sink| sink.checkpoint(tree))
    }

    pub fn release(&mut self, tree: &Tree) -> Result<()> {
        if std::mem::replace(&mut self.released, true) || self.has_failed() {
            return Ok(());
        }
        self.attempt(tree, |sink| sink.finish(tree).map(|()| sink.end(tree, None)))
    }

    fn attempt(&mut self, tree: &Tree, call: impl FnOnce(&mut dyn Sink) -> Result<()>) -> Result<()> {
        let sink = self.sink.as_mut().map_err(|failure| failure.clone())?;
        let failure = match call(&mut **sink) {
            Ok(()) => return Ok(()),
            // Programs try again after EINTR, and this handle would fail them for ever.
            Err(signal @ Error::Interrupted) => Error::Cancelled(signal.to_string()),
            Err(failure) => failure,
        };
        sink.end(tree, Some(&failure));
        self.last_replies = sink.replies().map(std::mem::take).unwrap_or_default();
        self.sink = Err(failure.clone());
        Err(failure)
    }
}

fn watched(
    sink: &mut dyn Sink,
    caller: Caller,
    call: impl FnOnce(&mut dyn Sink) -> Result<()>,
) -> Result<()> {
    if sink.is_interruptible() { caller.watch().over(|| call(sink)) } else { call(sink) }
}

/// A write to a file that is held in memory, whose size the caller has checked.
pub(super) fn splice(buffer: &mut Vec<u8>, offset: usize, data: &[u8]) {
    buffer.resize(buffer.len().max(offset + data.len()), 0);
    buffer[offset..offset + data.len()].copy_from_slice(data);
}
