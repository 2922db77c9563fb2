//! The engine's side of [`Admin`].

use std::sync::Arc;

use super::Engine;
use super::table::Table;
use crate::error::{Result, fail};
use crate::model::{Admin, Compaction, Scope, TableName, TableSchema};

impl Admin for Engine {
    fn namespaces(&self) -> Vec<String> {
        self.namespaces.read().iter().cloned().collect()
    }

    fn create_namespace(&self, name: &str) -> Result<()> {
        self.check_writable()?;
        self.add_namespace(name)
    }

    fn remove_namespace(&self, name: &str) -> Result<()> {
        self.check_writable()?;
        self.remove_empty_namespace(name)
    }

    fn tables(&self) -> Vec<TableName> {
        self.tables.read().keys().cloned().collect()
    }

    fn schema(&self, table: &TableName) -> Result<Arc<TableSchema>> {
        Ok(self.table(table)?.state()?.schema.clone())
    }

    fn create_table(&self, table: &TableName, schema: TableSchema) -> Result<()> {
        self.add_user_table(table, schema)
    }

    fn remove_table(&self, table: &TableName) -> Result<()> {
        self.remove_empty_table(table)
    }

    fn alter(&self, table: &TableName, change: &dyn Fn(&mut TableSchema) -> Result<()>) -> Result<()> {
        self.alter_table(&*self.user_table(table)?, change)
    }

    fn flush(&self, scope: &Scope) -> Result<usize> {
        self.check_writable()?;
        let flush = |table: &Arc<Table>| {
            self.flush_stores(table, |region, store| {
                scope.has_region(&region.name) && scope.has_family(&store.family)
            })
        };
        self.tables_in(scope)?.iter().map(flush).sum()
    }

    fn compact(&self, scope: &Scope, kind: Compaction) -> Result<usize> {
        self.check_writable()?;
        self.tables_in(scope)?.iter().map(|table| self.compact_on_request(table, scope, kind)).sum()
    }
}

impl Engine {
    pub(super) fn tables_in(&self, scope: &Scope) -> Result<Vec<Arc<Table>>> {
        let Some(name) = &scope.table else { return Ok(self.open_tables()) };
        let table = self.table(name)?;
        if let Some(region) = &scope.region
            && table.state()?.region_named(region).is_none()
        {
            fail!(NotFound, "table {name} has no region {region} now");
        }
        Ok(vec![table])
    }
}
