//! Control files: a line written to one runs an operation, inside that `write`.

use std::sync::Arc;
use std::time::Instant;

use quick_cache::sync::Cache;
use strum::{EnumIter, IntoEnumIterator, IntoStaticStr};

use super::Tree;
use super::lines::numbered;
use super::operations::Operation;
use super::pages::Page;
use super::resolve::Child;
use crate::error::{Error, Result, fail};
use crate::model::Scope;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(super) enum Action {
    Flush,
    Compact,
    MajorCompact,
    Split,
    Merge,
    Snapshot,
    Restore,
    Truncate,
    Drop,
    Hbck,
    Repair,
}

impl Action {
    pub fn usage(self) -> &'static str {
        match self {
            Self::Flush => "echo > flush: writes the memstores out as store files",
            Self::Compact => "echo > compact: merges store files of like size, and rewrites references",
            Self::MajorCompact => {
                "echo > major_compact: rewrites each store as one file, without deleted and expired cells"
            }
            Self::Split => {
                "echo > split: splits each region at its midpoint. Or write keys, one a line, or a line such as \
                 NUMREGIONS=15 SPLITALGO=HexStringSplit"
            }
            Self::Merge => "echo REGION REGION > merge: joins adjacent regions, named as in the file regions",
            Self::Snapshot => "echo NAME > snapshot: keeps the table as it is now, in snapshots/NAME",
            Self::Restore => {
                "echo NAME > restore: replaces the table's rows and schema with a snapshot's, after taking one"
            }
            Self::Truncate => {
                "echo TABLE > truncate: deletes every row of this table, after taking a snapshot"
            }
            Self::Drop => "echo TABLE > drop: removes this table, after taking a snapshot",
            Self::Hbck => {
                "echo > hbck: checks the store, and fails if it finds a fault. With deep, it reads every block"
            }
            Self::Repair => {
                "echo > repair: mends what a deep check finds. With plan, it only says how; undo takes the last repair back"
            }
        }
    }

    pub fn takes_argument(self) -> bool {
        !matches!(self, Self::Flush | Self::Compact | Self::MajorCompact)
    }

    /// It gives a report, and has something to do on a read-only mount too.
    pub fn is_check(self) -> bool {
        matches!(self, Self::Hbck | Self::Repair)
    }

    fn applies_to(self, scope: &Scope) -> bool {
        let is_users = scope.table.as_ref().is_some_and(|table| !table.is_system());
        match self {
            Self::Flush | Self::Compact | Self::MajorCompact => true,
            Self::Hbck | Self::Repair => scope.region.is_none(),
            Self::Split => is_users && scope.family.is_none(),
            Self::Merge | Self::Snapshot | Self::Restore | Self::Truncate | Self::Drop => {
                is_users && scope.region.is_none()
            }
        }
    }
}

pub(super) fn children(scope: &Arc<Scope>) -> Vec<(&'static str, Child)> {
    let child = |action: Action| (action.into(), Child::Page(Page::Control(scope.clone(), action)));
    let shell = scope.table.is_none().then_some(("shell", Child::Page(Page::Shell)));
    Action::iter().filter(|action| action.applies_to(scope)).map(child).chain(shell).collect()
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
        // A damaged table still has the files that check and mend it.
        if let Some(Err(missing @ Error::NotFound(_))) =
            scope.table.as_ref().map(|table| self.db.schema(table))
        {
            return Err(missing);
        }
        Ok(format!(
            "# {}\n{}",
            action.usage(),
            self.last_results.0.get(&(scope.clone(), action)).unwrap_or_default()
        ))
    }

    pub(super) fn run_control(
        &self,
        scope: &Arc<Scope>,
        action: Action,
        text: &[u8],
        first: u64,
        merged: &mut Option<String>,
        results: &mut Vec<u8>,
    ) -> Result<()> {
        let lines: Vec<&[u8]> = numbered(text, first).map(|(_, line)| line).collect();
        if lines.iter().any(|line| line.starts_with(b"#")) {
            fail!(
                Invalid,
                "a control file refuses a line that starts with #, so that copying one runs nothing"
            );
        }
        // An empty line after others is only the end of a file, and must not split anything.
        if first > 1 && action.takes_argument() && lines.iter().all(|line| line.trim_ascii().is_empty()) {
            return Ok(());
        }
        self.drafts.await_closed(|cell| scope.table.as_ref().is_none_or(|table| *table == cell.row.table));
        let started = Instant::now();
        let outcome = match action.is_check() {
            true => self.run_check(scope, action, &lines, results),
            false => Operation::parse(scope, action, &lines, merged.as_deref()).and_then(|operations| {
                let done = operations.iter().map(|operation| self.perform(scope, operation, merged));
                Ok(done.collect::<Result<Vec<_>>>()?.join("; "))
            }),
        };
        let (now, seconds) = (jiff::Timestamp::now(), started.elapsed().as_secs_f64());
        let result = match &outcome {
            Ok(done) => format!("{now:.3} ok in {seconds:.3} s: {done}\n"),
            Err(error) => format!("{now:.3} failed: {error}\n"),
        };
        self.last_results.0.insert((scope.clone(), action), result + &String::from_utf8_lossy(results));
        outcome.map(drop)
    }
}
