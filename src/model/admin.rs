//! Changes to the shape of a store.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Hold, Inspect, TableName, TableSchema, Tables, Timestamp};
use crate::error::Result;

/// All that a front end can ask of a store.
pub trait Database: Tables + Admin + Inspect + Hold {}

impl<T: Tables + Admin + Inspect + Hold> Database for T {}

/// Each change is whole or absent, and durable when its call returns.
pub trait Admin: Send + Sync {
    fn namespaces(&self) -> Vec<String>;
    fn create_namespace(&self, name: &str, properties: Properties) -> Result<()>;

    fn namespace_properties(&self, name: &str) -> Result<Properties>;

    fn set_namespace_properties(&self, name: &str, properties: Properties) -> Result<()>;
    /// Refuses one that has tables.
    fn remove_namespace(&self, name: &str) -> Result<()>;

    /// In order of name.
    fn tables(&self) -> Vec<TableName>;
    fn schema(&self, table: &TableName) -> Result<Arc<TableSchema>>;
    /// With one region more than there are `splits`.
    fn create_table(&self, table: &TableName, schema: TableSchema, splits: &[Vec<u8>]) -> Result<()>;
    /// Refuses one that has rows.
    fn remove_table(&self, table: &TableName) -> Result<()>;
    /// Removes a table with its rows. Like the next two, it returns the snapshot that it took first, if any.
    fn drop_table(&self, table: &TableName) -> Result<Option<String>>;

    /// Deletes every row, and keeps the schema.
    fn truncate(&self, table: &TableName, bounds: Bounds) -> Result<Option<String>>;

    /// Replaces a table's rows, schema and regions with a snapshot's, which may be of any table.
    fn restore(&self, table: &TableName, snapshot: &str) -> Result<Option<String>>;

    /// Adds and removes families and changes options, after a snapshot if that discards cells.
    fn alter(&self, table: &TableName, change: &dyn Fn(&mut TableSchema) -> Result<()>) -> Result<()>;

    /// Returns the number of store files written.
    fn flush(&self, scope: &Scope) -> Result<usize>;
    /// Returns the number of store files replaced.
    fn compact(&self, scope: &Scope, kind: Compaction) -> Result<usize>;

    /// Makes each key the start of a region. With none, splits each region in scope at its midpoint. Returns
    /// the number of regions gained.
    fn split(&self, scope: &Scope, keys: &[Vec<u8>]) -> Result<usize>;

    /// Takes the encoded names of adjacent regions, and returns that of the one which replaces them.
    fn merge(&self, table: &TableName, regions: &[String]) -> Result<String>;

    /// In order of name. Each can be read as the table [`TableName::of_snapshot`].
    fn snapshots(&self) -> Vec<String>;

    fn snapshot(&self, name: &str) -> Result<SnapshotInfo>;

    fn take_snapshot(&self, table: &TableName, name: &str) -> Result<()>;

    fn delete_snapshot(&self, name: &str) -> Result<()>;
}

/// Notes that users keep with a namespace.
pub type Properties = BTreeMap<String, String>;

/// What becomes of the bounds of a table's regions when its rows go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bounds {
    Keep,
    Forget,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SnapshotInfo {
    pub name: String,
    pub table: TableName,
    pub taken: Timestamp,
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
