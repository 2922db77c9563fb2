//! `control/hbck` and `control/repair`.

use super::Tree;
use super::control::Action;
use crate::error::{Result, fail};
use crate::hbck::{self, Request};
use crate::interrupt::{self, Watch};
use crate::layout::meta::meta_table;
use crate::model::Scope;

impl Tree {
    /// Appends the report to `results`, also if it then fails for what was found.
    pub(super) fn run_check(
        &self,
        scope: &Scope,
        action: Action,
        lines: &[&[u8]],
        results: &mut Vec<u8>,
    ) -> Result<String> {
        let requests = lines
            .iter()
            .map(|line| Request::parse(action == Action::Repair, line))
            .collect::<Result<Vec<_>>>()?;
        let table = scope.table.as_ref().filter(|table| **table != meta_table());
        for request in requests {
            if request.changes() {
                self.check_writable()?;
            }
            // A repair that stopped half way would stop all writes.
            let outcome = interrupt::under(Watch::current().filter(|_| !request.changes()), || {
                request.run(
                    &self.disk,
                    &*self.db,
                    table,
                    self.settings.rescue_notes.as_deref().unwrap_or_default(),
                )
            });
            if request.changes() {
                self.db.tables().iter().for_each(|table| self.schema_changed(table));
            }
            let hbck::Outcome { text, unmended } = outcome?;
            results.extend_from_slice(text.as_bytes());
            if unmended > 0 && action == Action::Hbck {
                fail!(Unclean, "{unmended} inconsistencies detected: read this file for the report");
            }
        }
        Ok("the report follows".to_owned())
    }
}
