//! The engine's side of [`Admin`].

use std::sync::Arc;

use super::Engine;
use super::table::Table;
use crate::error::Result;
use crate::model::{Admin, Bounds, Compaction, Properties, Scope, SnapshotInfo, TableName, TableSchema};

impl Admin for Engine {
    fn namespaces(&self) -> Vec<String> {
        self.namespaces.read().iter().cloned().collect()
    }

    fn create_namespace(&self, name: &str, properties: Properties) -> Result<()> {
        self.check_writable()?;
        self.add_namespace(name, properties)
    }

    fn namespace_properties(&self, name: &str) -> Result<Properties> {
        self.properties_of(name)
    }

    fn set_namespace_properties(&self, name: &str, properties: Properties) -> Result<()> {
        self.check_writable()?;
        self.replace_properties(name, properties)
    }

    fn remove_namespace(&self, name: &str) -> Result<()> {
        self.check_writable()?;
        self.remove_empty_namespace(name)
    }

    fn tables(&self) -> Vec<TableName> {
        self.tables.read().keys().cloned().collect()
    }

    fn schema(&self, table: &TableName) -> Result<Arc<TableSchema>> {
        match table.as_snapshot() {
            Some(name) => Ok(self.snapshot_named(name)?.schema.clone()),
            None => Ok(self.table(table)?.state()?.schema.clone()),
        }
    }

    fn create_table(&self, table: &TableName, schema: TableSchema, splits: &[Vec<u8>]) -> Result<()> {
        self.add_user_table(table, schema, splits)
    }

    fn remove_table(&self, table: &TableName) -> Result<()> {
        self.remove_empty_table(table)
    }

    fn drop_table(&self, table: &TableName) -> Result<Option<String>> {
        self.drop_with_rows(&*self.user_table(table)?)
    }

    fn truncate(&self, table: &TableName, bounds: Bounds) -> Result<Option<String>> {
        self.delete_all_rows(&*self.user_table(table)?, bounds)
    }

    fn restore(&self, table: &TableName, snapshot: &str) -> Result<Option<String>> {
        self.restore_snapshot(&*self.user_table(table)?, snapshot)
    }

    fn alter(&self, table: &TableName, change: &dyn Fn(&mut TableSchema) -> Result<()>) -> Result<()> {
        self.alter_table(&*self.user_table(table)?, change)
    }

    fn flush(&self, scope: &Scope) -> Result<usize> {
        // A repair ends by replaying the log, which must not meet a frozen memstore.
        let _mending = self.mending.read();
        self.flush_scope(scope)
    }

    fn compact(&self, scope: &Scope, kind: Compaction) -> Result<usize> {
        self.check_writable()?;
        let compact = |table: &Table| {
            let replaced = self.compact_on_request(table, scope, kind)?;
            self.remove_unneeded_parents(table).map(|()| replaced)
        };
        let replaced = self.sum_over_tables(scope, compact);
        // Whoever compacts by hand mostly wants the room back now.
        self.clean_archive().unwrap_or_else(|error| (self.options.report)(&error));
        replaced
    }

    fn split(&self, scope: &Scope, keys: &[Vec<u8>]) -> Result<usize> {
        let split = |table: &Arc<Table>| self.split_on_request(&*self.user_table(&table.name)?, scope, keys);
        self.tables_in(scope)?.iter().map(split).sum()
    }

    fn merge(&self, table: &TableName, regions: &[String]) -> Result<String> {
        self.merge_regions(&*self.user_table(table)?, regions)
    }

    fn snapshots(&self) -> Vec<String> {
        self.snapshots.read().keys().cloned().collect()
    }

    fn snapshot(&self, name: &str) -> Result<SnapshotInfo> {
        Ok(self.snapshot_named(name)?.manifest.info.clone())
    }

    fn take_snapshot(&self, table: &TableName, name: &str) -> Result<()> {
        self.snapshot_on_request(&*self.user_table(table)?, name)
    }

    fn delete_snapshot(&self, name: &str) -> Result<()> {
        self.remove_snapshot(name)?;
        self.clean_archive().unwrap_or_else(|error| (self.options.report)(&error));
        Ok(())
    }
}

impl Engine {
    pub(super) fn flush_scope(&self, scope: &Scope) -> Result<usize> {
        self.check_writable()?;
        let flush = |table: &Table| {
            self.flush_stores(table, |region, store| {
                scope.has_region(&region.name) && scope.has_family(&store.family)
            })
        };
        self.sum_over_tables(scope, flush)
    }

    fn sum_over_tables(&self, scope: &Scope, work: impl Fn(&Table) -> Result<usize>) -> Result<usize> {
        match scope.table {
            Some(_) => self.tables_in(scope)?.iter().map(|table| work(table)).sum(),
            None => self.in_each_table(work).map(|counts: Vec<_>| counts.into_iter().sum()),
        }
    }

    pub(super) fn tables_in(&self, scope: &Scope) -> Result<Vec<Arc<Table>>> {
        let Some(name) = &scope.table else { return Ok(self.open_tables()) };
        let table = self.table(name)?;
        if let Some(region) = &scope.region {
            table.state()?.position_of_name(region)?;
        }
        Ok(vec![table])
    }
}
