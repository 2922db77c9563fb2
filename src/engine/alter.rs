//! Changing a table's schema.

use std::sync::Arc;

use super::Engine;
use super::change::Change;
use super::snapshots::list_files;
use super::table::Table;
use crate::error::Result;
use crate::interrupt;
use crate::model::options::Options;
use crate::model::{FamilySchema, KeepDeleted, TableSchema};

impl Engine {
    pub(super) fn alter_table(
        &self,
        table: &Table,
        change: &dyn Fn(&mut TableSchema) -> Result<()>,
    ) -> Result<()> {
        let _shape = table.lock_shape()?;
        let old = table.state()?.schema.clone();
        let mut new = TableSchema::clone(&old);
        change(&mut new)?;
        new.check()?;
        if new == *old {
            return Ok(());
        }
        let kept = |family: &FamilySchema| {
            new.position(family.name.as_bytes()).map(|position| &new.families[position])
        };
        let pairs: Vec<_> = old.families.iter().filter_map(|family| Some((family, kept(family)?))).collect();
        let loses_family = pairs.len() < old.families.len();

        let _gate = table.gate.write();
        if (loses_family || pairs.iter().any(|(old, new)| old.retains_more_than(new)))
            && self.may_have_rows(table)
        {
            self.flush_stores(table, |_, _| true)?;
            self.snapshot_before("alter", &*table.state()?)?;
        }
        for (old_family, new_family) in pairs.into_iter().filter(|(old, new)| !old.retains_like(new)) {
            // Stopped half way, it would have dropped deleted cells that the old schema keeps.
            interrupt::under(None, || self.settle(table, &old, old_family, new_family))?;
        }
        let mut change = Change::new(&self.disk);
        if new.disabled != old.disabled {
            change.catalog.set_table_state(&table.name, new.disabled);
        }
        if loses_family {
            // New regions replay nothing that was logged before them, so a family of that name starts empty.
            self.flush_stores(table, |_, _| true)?;
            let state = table.state()?;
            state.check_intact()?;
            state.files().try_for_each(|file| file.reader().map(drop))?;
            return self.relink(change, &state, new, &list_files(&state));
        }
        change.set_schema(&table.name, new)?;
        self.commit(change)
    }

    /// Rewrites a family under its old rules. Otherwise the new ones would apply to its whole history, and a
    /// version that was pushed out or had expired could return, depending on what had been compacted.
    fn settle(
        &self,
        table: &Table,
        schema: &TableSchema,
        old: &FamilySchema,
        new: &FamilySchema,
    ) -> Result<()> {
        let mut rules = schema.clone();
        if new.versions < old.versions || new.new_version_behavior != old.new_version_behavior {
            // Deleted cells that were kept could push out or hide live ones under such rules.
            rules.family_or_new(&old.name).keep_deleted = KeepDeleted::False;
        }
        let rules = Arc::new(rules);
        self.flush_stores(table, |_, store| store.family == old.name)?;
        for region in &table.state()?.regions {
            self.rewrite_files(region.check_intact()?, &rules, &old.name, &region.store(&old.name).files)?;
        }
        Ok(())
    }
}
