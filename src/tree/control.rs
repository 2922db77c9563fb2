//! Control files: a line written to one runs an operation, inside that `write`.

use std::sync::Arc;
use std::time::Instant;

use quick_cache::sync::Cache;
use strum::{EnumIter, IntoEnumIterator, IntoStaticStr};

use super::Tree;
use super::lines::numbered;
use super::pages::Page;
use super::resolve::Child;
use crate::error::{Result, fail};
use crate::model::text::Printable;
use crate::model::{Compaction, Scope};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(super) enum Action {
    Flush,
    Compact,
    MajorCompact,
}

impl Action {
    fn usage(self) -> &'static str {
        match self {
            Self::Flush => "echo > flush: writes the memstores out as store files",
            Self::Compact => "echo > compact: merges store files of like size",
            Self::MajorCompact => {
                "echo > major_compact: rewrites each store as one file, without deleted and expired cells"
            }
        }
    }
}

pub(super) fn children(scope: &Arc<Scope>) -> Vec<(&'static str, Child)> {
    Action::iter().map(|action| (action.into(), Child::Page(Page::Control(scope.clone(), action)))).collect()
}

/// Bounded, since regions come and go.
pub(super) struct LastResults(Cache<(Arc<Scope>, Action), String>);

impl Default for LastResults {
    fn default() -> Self {
        Self(Cache::new(1024))
    }
}

impl Tree {
    /// Starts with a line that a control file refuses, so that copying a tree runs nothing.
    pub(super) fn control_text(&self, scope: &Arc<Scope>, action: Action) -> Result<String> {
        scope.table.as_ref().map(|table| self.db.schema(table)).transpose()?;
        Ok(format!(
            "# {}\n{}",
            action.usage(),
            self.last_results.0.get(&(scope.clone(), action)).unwrap_or_default()
        ))
    }

    pub(super) fn run_control(&self, scope: &Arc<Scope>, action: Action, text: &[u8]) -> Result<()> {
        let lines: Vec<&[u8]> = numbered(text, 1).map(|(_, line)| line).collect();
        if lines.iter().any(|line| line.starts_with(b"#")) {
            fail!(
                Invalid,
                "a control file refuses a line that starts with #, so that copying one runs nothing"
            );
        }
        self.drafts.await_closed(|cell| scope.table.as_ref().is_none_or(|table| *table == cell.row.table));
        let started = Instant::now();
        let outcome = self.act(scope, action, &lines);
        let (now, seconds) = (jiff::Timestamp::now(), started.elapsed().as_secs_f64());
        let result = match &outcome {
            Ok(done) => format!("{now:.3} ok in {seconds:.3} s: {done}\n"),
            Err(error) => format!("{now:.3} failed: {error}\n"),
        };
        self.last_results.0.insert((scope.clone(), action), result);
        outcome.map(drop)
    }

    /// Returns what was done, in words.
    fn act(&self, scope: &Scope, action: Action, lines: &[&[u8]]) -> Result<String> {
        if let Some(line) = lines.iter().find(|line| !matches!(line.trim_ascii(), b"" | b"1")) {
            fail!(
                Invalid,
                "this file takes an empty line or 1, not '{}'. {}",
                Printable(line),
                action.usage()
            );
        }
        let compact =
            |kind| self.db.compact(scope, kind).map(|files| format!("store files replaced: {files}"));
        match action {
            Action::Flush => self.db.flush(scope).map(|files| format!("store files written: {files}")),
            Action::Compact => compact(Compaction::Minor),
            Action::MajorCompact => compact(Compaction::Major),
        }
    }
}
