//! Runs statements one after another, and gives what each prints.

use std::fmt::Display;
use std::time::Instant;

use super::arguments::Arguments;
use super::commands;
use super::printer::Printer;
use super::{Statement, Value};
use crate::error::{Error, Result, fail};
use crate::model::{Database, TableName};

pub struct Session {
    /// For `whoami`.
    pub(super) uid: u32,
    pub(super) printer: Printer,
    /// What a `y` would do.
    question: Option<Answered>,
    /// The last command found nothing to ask about, but a script holds its answer all the same.
    skipped_question: bool,
}

/// What the output of a command ends with if it waits for an answer.
pub const QUESTION_END: &str = " (y/n)?\n";

pub(super) type Answered = Box<dyn FnOnce(&mut Call<'_>) -> Result<()> + Send>;

/// What a statement may have changed, for a front end that keeps caches.
pub enum Touched {
    Row(TableName, Vec<u8>),
    Table(TableName),
    /// All its rows have gone, or given way to others.
    Replaced(TableName),
}

/// Appends the next part of a long output, and returns whether there is more.
pub(super) type Pages = Box<dyn FnMut(&mut Reply) -> Result<bool> + Send>;

/// The output of one statement. That of a scan is made as it is taken.
pub struct Reply {
    pub(super) text: Vec<u8>,
    /// What the command returns, as Ruby would show it.
    pub(super) value: Option<String>,
    pub(super) pages: Option<Pages>,
    /// `None` once the time has been printed, and for a command that has none.
    pub(super) started: Option<Instant>,
}

impl Reply {
    /// Appends some text, and returns whether there is more.
    pub fn next_chunk(&mut self, out: &mut Vec<u8>) -> Result<bool> {
        if let Some(mut pages) = self.pages.take()
            && pages(self)?
        {
            self.pages = Some(pages);
        } else {
            self.started.take().into_iter().for_each(|started| {
                self.line(format_args!("Took {:.4} seconds", started.elapsed().as_secs_f64()))
            });
            self.value.take().into_iter().for_each(|value| self.line(format_args!("=> {value}")));
        }
        out.append(&mut self.text);
        Ok(self.pages.is_some())
    }

    pub(super) fn line(&mut self, line: impl Display) {
        self.text.extend_from_slice(format!("{line}\n").as_bytes());
    }

    pub(super) fn footer(&mut self, rows: impl Display) {
        self.line(format_args!("{rows} row(s)"));
    }

    /// Names under a heading, which are also what the command returns.
    pub(super) fn list(&mut self, heading: &str, names: &[String]) {
        self.line(heading);
        names.iter().for_each(|name| self.line(name));
        self.footer(names.len());
        self.value = Some(Value::texts(names.to_vec()).to_string());
    }
}

/// What a command works with.
pub(super) struct Call<'a> {
    pub db: &'a dyn Database,
    pub session: &'a mut Session,
    pub arguments: Arguments,
    pub reply: Reply,
    /// Noted before the change is tried, since one that fails may be partly done.
    pub touched: &'a mut Vec<Touched>,
}

impl Call<'_> {
    /// As in HBase, the next line of the script is the answer.
    pub fn ask(&mut self, question: impl Display, on_yes: Answered) {
        self.reply.text.extend_from_slice(format!("\n{question}{QUESTION_END}").as_bytes());
        (self.session.question, self.reply.started) = (Some(on_yes), None);
    }

    pub fn skip_question(&mut self, reason: impl Display) {
        self.reply.line(reason);
        self.session.skipped_question = true;
    }

    /// For a command that takes nothing else.
    pub fn only_table(&mut self) -> Result<TableName> {
        let table = self.arguments.table()?;
        self.arguments.finish().map(|()| table)
    }
}

impl Session {
    pub fn new(uid: u32) -> Self {
        Self { uid, printer: Printer::default(), question: None, skipped_question: false }
    }

    /// Refuses a statement that names no command.
    pub fn check(statement: &Statement) -> Result<()> {
        if commands::answer(&statement.name).is_some() {
            Ok(())
        } else {
            commands::find(&statement.name).map(drop)
        }
    }

    pub fn run(
        &mut self,
        db: &dyn Database,
        statement: Statement,
        touched: &mut Vec<Touched>,
    ) -> Result<Reply> {
        let (question, Statement { name, arguments, .. }) = (self.question.take(), statement);
        let skipped_question = std::mem::take(&mut self.skipped_question);
        let reply = Reply { text: Vec::new(), value: None, pages: None, started: Some(Instant::now()) };
        let mut call = Call { db, session: self, arguments: Arguments(arguments.into()), reply, touched };
        match (question, commands::answer(&name)) {
            (Some(on_yes), Some(true)) => on_yes(&mut call)?,
            (Some(_), Some(false)) => {}
            (Some(_), None) => {
                fail!(Invalid, "the question before this needs a line with y or n, so nothing was done")
            }
            (None, Some(_)) if skipped_question => call.reply.started = None,
            (None, _) => {
                let command = commands::find(&name)?;
                (command.run)(&mut call).map_err(|error| match error {
                    Error::Invalid(reason) => Error::Invalid(format!("{reason}; see help '{name}'")),
                    other => other,
                })?;
            }
        }
        Ok(call.reply)
    }
}
