//! A check or a repair in a few words, as a control file takes them and as the command passes them on.

use std::fmt;
use std::sync::Arc;

use super::Finding;
use crate::disk::Disk;
use crate::error::{Result, fail};
use crate::model::text::Printable;
use crate::model::{Hold, TableName};
use crate::rescue::Note;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    Check {
        deep: bool,
    },
    /// The findings that a repair would mend, and how.
    Plan,
    Repair,
    Undo,
}

#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub task: Task,
    pub json: bool,
    pub details: bool,
}

pub struct Outcome {
    pub text: String,
    pub unmended: usize,
}

impl Request {
    pub fn parse(is_repair: bool, line: &[u8]) -> Result<Self> {
        let mut request = Self {
            task: if is_repair { Task::Repair } else { Task::Check { deep: false } },
            json: false,
            details: false,
        };
        for word in line.split(u8::is_ascii_whitespace) {
            match (word, request.task) {
                (b"" | b"1", _) => {}
                (b"json", _) => request.json = true,
                (b"details", _) => request.details = true,
                (b"deep", Task::Check { .. }) => request.task = Task::Check { deep: true },
                (b"plan", Task::Repair) => request.task = Task::Plan,
                (b"undo", Task::Repair) => request.task = Task::Undo,
                _ => fail!(
                    Invalid,
                    "this file takes an empty line, {}, json or details, not '{}'",
                    if is_repair { "plan, undo" } else { "deep" },
                    Printable(word)
                ),
            }
        }
        Ok(request)
    }

    pub fn changes(self) -> bool {
        matches!(self.task, Task::Repair | Task::Undo)
    }

    /// `notes` are those of the HBase root that `disk` stands for.
    pub fn run(
        self,
        disk: &Arc<dyn Disk>,
        holder: &dyn Hold,
        table: Option<&TableName>,
        notes: &[Note],
    ) -> Result<Outcome> {
        let mut report = match self.task {
            Task::Check { deep } => super::check(&**disk, holder, table, deep)?,
            Task::Plan => super::check(&**disk, holder, table, true)?,
            Task::Repair => super::repair(disk, holder, table)?,
            Task::Undo => return super::undo(disk, holder).map(|text| Outcome { text, unmended: 0 }),
        };
        report.findings.splice(
            ..0,
            notes
                .iter()
                .filter(|note| table.is_none() || note.table.is_none() || note.table.as_ref() == table)
                .map(Finding::from),
        );
        let unmended = if report.is_inconsistent() { report.findings.len() } else { 0 };
        Ok(Outcome { text: if self.json { report.json() } else { report.text(self.details) }, unmended })
    }
}

/// What [`parse`](Request::parse) reads.
impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let task = match self.task {
            Task::Check { deep: false } | Task::Repair => "",
            Task::Check { deep: true } => "deep",
            Task::Plan => "plan",
            Task::Undo => "undo",
        };
        write!(
            f,
            "{task}{}{}",
            if self.json { " json" } else { "" },
            if self.details { " details" } else { "" }
        )
    }
}
