//! `control/shell`: statements of the HBase shell run as they are written, and their output can be read back.

use super::files::Access;
use super::replies::Replies;
use super::writing::Sink;
use super::{Caller, Tree};
use crate::error::{Error, Result};
use crate::shell::{Reply, Script, Session, Statement, Touched};

const USAGE: &str = "echo \"scan 't'\" > shell: runs statements of the HBase shell; help lists them. The last writer's output follows";
const MAX_TRANSCRIPT_BYTES: usize = 64 << 10;

pub(super) struct ShellWriter {
    script: Script,
    session: Session,
    /// For a handle that can read its output. That of any other goes to the transcript.
    replies: Option<Replies>,
    transcript: Vec<u8>,
    /// The last statement, while its output is being made as it is read.
    running: Option<(u64, Reply)>,
    has_exited: bool,
}

impl Tree {
    /// All of it is comments, so that copying it runs nothing.
    pub(super) fn shell_text(&self) -> String {
        let transcript = String::from_utf8_lossy(&self.shell_transcript.lock()).into_owned();
        [USAGE].into_iter().chain(transcript.lines()).map(|line| format!("# {line}\n")).collect()
    }

    fn note_touched(&self, touched: Touched) {
        match touched {
            Touched::Row(table, row) => self.rows_edited(&table, [&*row].into_iter()),
            Touched::Table(table) => self.schema_changed(&table),
            Touched::Replaced(table) => self.forget_table(&table),
        }
    }
}

impl ShellWriter {
    pub fn new(caller: Caller, access: Access) -> Self {
        let (script, transcript, running, has_exited) = Default::default();
        Self {
            script,
            session: Session::new(caller.uid),
            replies: access.read.then(Replies::default),
            transcript,
            running,
            has_exited,
        }
    }

    fn run(&mut self, tree: &Tree, statements: Vec<Statement>) -> Result<()> {
        if statements.is_empty() {
            return Ok(());
        }
        statements
            .iter()
            .try_for_each(|statement| Session::check(statement).map_err(on_line(statement.line)))?;
        for statement in statements {
            while self.continue_replies()? {}
            if !self.has_exited {
                self.start(tree, statement)?;
            }
        }
        // What fails at once must fail the write, and with no reader there is nobody to wait for.
        while self.continue_replies()? && self.replies.is_none() {}
        self.publish(tree);
        Ok(())
    }

    fn start(&mut self, tree: &Tree, statement: Statement) -> Result<()> {
        let (line, mut touched) = (statement.line, Vec::new());
        self.has_exited = statement.is_exit();
        tree.drafts.await_closed(|_| true);
        if matches!(&*statement.name, "put" | "append" | "incr") {
            // On a full disk, what room is left belongs to the cells that have been promised it.
            tree.db.reserve(0)?;
        }
        let reply = self.session.run(&*tree.db, statement, &mut touched);
        touched.into_iter().for_each(|touched| tree.note_touched(touched));
        self.running = Some((line, reply.map_err(on_line(line))?));
        Ok(())
    }

    fn publish(&self, tree: &Tree) {
        if self.replies.is_none() {
            tree.shell_transcript.lock().clone_from(&self.transcript);
        }
    }
}

/// `cellfs shell` sends all its statements on one line, and knows best where each came from.
fn on_line(line: u64) -> impl Fn(Error) -> Error {
    move |error| if line > 1 { error.at(format_args!("line {line}")) } else { error }
}

impl Sink for ShellWriter {
    fn write(&mut self, tree: &Tree, offset: u64, data: &[u8]) -> Result<()> {
        self.replies.as_mut().map_or(Ok(()), |replies| replies.begin_write(offset))?;
        let statements = self.script.push(data)?;
        self.run(tree, statements)?;
        self.replies.iter_mut().for_each(|replies| replies.end_write(data.len()));
        Ok(())
    }

    fn is_interruptible(&self) -> bool {
        true
    }

    fn held_bytes(&self) -> usize {
        self.replies.as_ref().map_or(0, Replies::unread_bytes)
    }

    fn commit(&mut self, tree: &Tree) -> Result<()> {
        self.script.finish().and_then(|statements| self.run(tree, statements))
    }

    fn replies(&mut self) -> Option<&mut Replies> {
        self.replies.as_mut()
    }

    fn continue_replies(&mut self) -> Result<bool> {
        let (Some((line, mut reply)), mut text) = (self.running.take(), Vec::new()) else { return Ok(false) };
        if reply.next_chunk(&mut text).map_err(on_line(line))? {
            self.running = Some((line, reply));
        }
        match &mut self.replies {
            Some(replies) => replies.check_room().map(|()| replies.push(&text))?,
            None if self.transcript.len() >= MAX_TRANSCRIPT_BYTES => {}
            None => {
                self.transcript.extend(text.iter().take(MAX_TRANSCRIPT_BYTES - self.transcript.len()));
                if self.transcript.len() == MAX_TRANSCRIPT_BYTES {
                    self.transcript
                        .extend_from_slice(b"\n(The rest is left out: `cellfs shell` prints it all.)\n");
                }
            }
        }
        Ok(true)
    }

    fn is_pending(&self) -> bool {
        self.script.is_unfinished()
    }

    fn end(&mut self, tree: &Tree, failure: Option<&Error>) {
        if let Some(failure) = failure {
            self.transcript.extend_from_slice(format!("ERROR: {failure}\n").as_bytes());
            self.publish(tree);
        }
    }
}
