//! Changes to the shape of a store.

use std::sync::Arc;

use super::{Inspect, TableName, TableSchema, Tables};
use crate::error::Result;

/// All that a front end can ask of a store.
pub trait Database: Tables + Admin + Inspect {}

impl<T: Tables + Admin + Inspect> Database for T {}

/// Each change is whole or absent, and durable when its call returns.
pub trait Admin: Send + Sync {
    fn namespaces(&self) -> Vec<String>;
    fn create_namespace(&self, name: &str) -> Result<()>;
    /// Refuses one that has tables.
    fn remove_namespace(&self, name: &str) -> Result<()>;

    /// In order of name.
    fn tables(&self) -> Vec<TableName>;
    fn schema(&self, table: &TableName) -> Result<Arc<TableSchema>>;
    fn create_table(&self, table: &TableName, schema: TableSchema) -> Result<()>;
    /// Refuses one that has rows.
    fn remove_table(&self, table: &TableName) -> Result<()>;
    /// Adds families and changes options. No family may be removed.
    fn alter(&self, table: &TableName, change: &dyn Fn(&mut TableSchema) -> Result<()>) -> Result<()>;

    /// Returns the number of store files written.
    fn flush(&self, scope: &Scope) -> Result<usize>;
    /// Returns the number of store files replaced.
    fn compact(&self, scope: &Scope, kind: Compaction) -> Result<usize>;
}

/// The stores that an operation applies to. A part that is `None` stands for all.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scope {
    pub table: Option<TableName>,
    /// An encoded name.
    pub region: Option<String>,
    pub family: Option<String>,
}

impl Scope {
    pub fn table(table: &TableName) -> Self {
        Self { table: Some(table.clone()), ..Self::default() }
    }

    pub fn has_region(&self, name: &str) -> bool {
        self.region.as_ref().is_none_or(|region| region == name)
    }

    pub fn has_family(&self, name: &str) -> bool {
        self.family.as_ref().is_none_or(|family| family == name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compaction {
    /// Merges the files that are cheapest to merge.
    Minor,
    /// Rewrites each store as one file, without what is deleted or expired.
    Major,
}
