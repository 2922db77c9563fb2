//! The catalog tables, `hbase:meta` and `hbase:namespace`, in HBase's row format.

use prost::Message;

use super::descriptor::region_to_proto;
use crate::model::{BloomKind, Column, Encoding, FamilySchema, RegionInfo, TableName, TableSchema};
use crate::proto::{MAGIC, descriptors as proto};

pub fn meta_table() -> TableName {
    TableName::new(TableName::SYSTEM_NAMESPACE, "meta").expect("a valid name")
}

pub fn namespace_table() -> TableName {
    TableName::new(TableName::SYSTEM_NAMESPACE, "namespace").expect("a valid name")
}

pub fn meta_schema() -> TableSchema {
    let family = |name| FamilySchema {
        bloom: BloomKind::RowCol,
        encoding: Encoding::RowIndexV1,
        ..catalog_family(name)
    };
    let foreign = [(b"IS_META".to_vec(), b"true".to_vec())].into();
    TableSchema { families: vec![family("info"), family("table")], foreign, ..TableSchema::default() }
}

pub fn namespace_schema() -> TableSchema {
    TableSchema { families: vec![catalog_family("info")], ..TableSchema::default() }
}

fn catalog_family(name: &str) -> FamilySchema {
    FamilySchema { in_memory: true, block_size_bytes: 8 << 10, ..FamilySchema::new(name) }
}

/// A put, or with no value the deletion of the row's whole family.
#[derive(Clone, Debug)]
pub struct CatalogEdit {
    pub table: TableName,
    pub row: Vec<u8>,
    pub column: Column,
    pub value: Option<Vec<u8>>,
}

/// The edits that keep the catalog tables true through one commit. Each row is either put or deleted.
#[derive(Debug, Default)]
pub struct CatalogEdits(pub Vec<CatalogEdit>);

impl CatalogEdits {
    pub fn add_namespace(&mut self, name: &str) {
        let descriptor = proto::Text { text: name.to_owned() }.encode_to_vec();
        self.push(namespace_table(), name.into(), Column::new(b"info", b"d"), Some(descriptor));
    }

    pub fn remove_namespace(&mut self, name: &str) {
        self.push(namespace_table(), name.into(), Column::new(b"info", b""), None);
    }

    pub fn add_table(&mut self, table: &TableName) {
        let enabled = proto::TableState { state: 0 }.encode_to_vec();
        self.push(meta_table(), table.to_string().into(), Column::new(b"table", b"state"), Some(enabled));
    }

    pub fn remove_table(&mut self, table: &TableName) {
        self.push(meta_table(), table.to_string().into(), Column::new(b"table", b""), None);
    }

    pub fn add_region(&mut self, region: &RegionInfo) {
        self.put_region(region, "regioninfo", region);
        let state = if region.retired { "CLOSED" } else { "OPEN" };
        self.push(meta_table(), region.name(), Column::new(b"info", b"state"), Some(state.into()));
    }

    pub fn remove_region(&mut self, region: &RegionInfo) {
        self.push(meta_table(), region.name(), Column::new(b"info", b""), None);
    }

    /// Names `described` in a column of `region`'s row.
    fn put_region(&mut self, region: &RegionInfo, qualifier: &str, described: &RegionInfo) {
        let value = [MAGIC, &region_to_proto(described).encode_to_vec()].concat();
        self.push(meta_table(), region.name(), Column::new(b"info", qualifier.as_bytes()), Some(value));
    }

    fn push(&mut self, table: TableName, row: Vec<u8>, column: Column, value: Option<Vec<u8>>) {
        self.0.push(CatalogEdit { table, row, column, value });
    }
}
