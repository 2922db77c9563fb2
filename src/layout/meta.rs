//! The catalog tables, `hbase:meta` and `hbase:namespace`, in HBase's row format.

use std::collections::BTreeMap;
use std::sync::Arc;

use prost::Message;

use super::descriptor::{region_from_proto, region_to_proto};
use super::{NewFile, Staged, paths};
use crate::disk::Disk;
use crate::error::{Error, Result};
use crate::hfile::{Origin, WriterOptions};
use crate::model::{
    Address, BloomKind, Cell, Column, Compression, Encoding, FamilySchema, KeyBuf, Kind, Properties,
    RegionInfo, RowRange, SeqId, TableName, TableSchema, TableView, Timestamp,
};
use crate::proto::{MAGIC, descriptors as proto};

pub fn meta_table() -> TableName {
    TableName::new(TableName::SYSTEM_NAMESPACE, "meta").expect("a valid name")
}

pub fn namespace_table() -> TableName {
    TableName::new(TableName::SYSTEM_NAMESPACE, "namespace").expect("a valid name")
}

pub fn meta_region() -> RegionInfo {
    RegionInfo { table: meta_table(), rows: RowRange::default(), id: 1, retired: false }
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
    FamilySchema { in_memory: true, compression: Compression::None, ..FamilySchema::new(name) }
}

/// Reads a namespace's row of its catalog table.
pub fn namespace_properties(view: &dyn TableView, name: &str) -> Result<Properties> {
    let stored = view.get(Address { row: name.as_bytes(), family: b"info", qualifier: b"d" })?;
    let descriptor = stored.map(|stored| proto::Namespace::decode(&*stored.value)).transpose();
    let descriptor =
        descriptor.map_err(|reason| Error::corrupt(&paths::table(&namespace_table()), 0, reason))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ok(descriptor
        .unwrap_or_default()
        .configuration
        .iter()
        .map(|pair| (text(&pair.name), text(&pair.value)))
        .collect())
}

/// The region that a value of meta describes, if it does.
pub fn described_region(value: &[u8]) -> Option<RegionInfo> {
    region_from_proto(proto::RegionInfo::decode(value.strip_prefix(MAGIC)?).ok()?)
}

/// A put, or a marker with an empty value.
#[derive(Clone, Debug)]
pub struct CatalogEdit {
    pub table: TableName,
    pub row: Vec<u8>,
    pub column: Column,
    pub kind: Kind,
    pub value: Vec<u8>,
}

/// The edits that keep the catalog tables true through one commit. No cell is both put and deleted.
#[derive(Debug, Default)]
pub struct CatalogEdits(pub Vec<CatalogEdit>);

impl CatalogEdits {
    pub fn set_namespace(&mut self, name: &str, properties: Properties) {
        let configuration = properties
            .into_iter()
            .map(|(name, value)| proto::Attribute { name: name.into(), value: value.into() });
        let descriptor = proto::Namespace { name: name.to_owned(), configuration: configuration.collect() }
            .encode_to_vec();
        self.push(namespace_table(), name.into(), ("info", "d"), Kind::Put, descriptor);
    }

    pub fn remove_namespace(&mut self, name: &str) {
        self.push(namespace_table(), name.into(), ("info", ""), Kind::DeleteFamily, Vec::new());
    }

    pub fn set_table_state(&mut self, table: &TableName, disabled: bool) {
        let state = proto::TableState { state: disabled.into() }.encode_to_vec();
        self.push(meta_table(), table.to_string().into(), ("table", "state"), Kind::Put, state);
    }

    pub fn remove_table(&mut self, table: &TableName) {
        self.push(meta_table(), table.to_string().into(), ("table", ""), Kind::DeleteFamily, Vec::new());
    }

    pub fn add_region(&mut self, region: &RegionInfo) {
        self.put_region(region, "regioninfo", region);
        let state = if region.retired { "CLOSED" } else { "OPEN" };
        self.push(meta_table(), region.name(), ("info", "state"), Kind::Put, state.into());
    }

    pub fn remove_region(&mut self, region: &RegionInfo) {
        self.push(meta_table(), region.name(), ("info", ""), Kind::DeleteFamily, Vec::new());
    }

    /// A split leaves its parent's row, which names the daughters. A merge names its parents on the new row.
    pub fn retire(&mut self, parents: &[RegionInfo], daughters: &[RegionInfo]) {
        if let ([parent], [first, second]) = (parents, daughters) {
            self.add_region(parent);
            self.put_region(parent, "splitA", first);
            self.put_region(parent, "splitB", second);
            return;
        }
        for (number, parent) in parents.iter().enumerate() {
            self.remove_region(parent);
            self.put_region(
                &daughters[0],
                &merge_qualifier(number),
                &RegionInfo { retired: false, ..parent.clone() },
            );
        }
    }

    pub fn forget_merge(&mut self, merged: &RegionInfo, parents: usize) {
        for qualifier in (0..parents).map(merge_qualifier) {
            self.push(meta_table(), merged.name(), ("info", &qualifier), Kind::DeleteColumn, Vec::new());
        }
    }

    /// The edits of each store, by table and family, in the order of their cells.
    pub fn by_store(self) -> BTreeMap<(TableName, Vec<u8>), Vec<CatalogEdit>> {
        let (mut edits, mut by_store) = (self.0, BTreeMap::<_, Vec<_>>::new());
        edits.sort_by(|a, b| {
            a.table
                .cmp(&b.table)
                .then_with(|| a.table.row_order().rows(&a.row, &b.row))
                .then_with(|| a.column.cmp(&b.column))
        });
        edits.into_iter().for_each(|edit| {
            by_store.entry((edit.table.clone(), edit.column.family.clone())).or_default().push(edit)
        });
        by_store
    }

    /// Names `described` in a column of `region`'s row.
    fn put_region(&mut self, region: &RegionInfo, qualifier: &str, described: &RegionInfo) {
        let value = [MAGIC, &region_to_proto(described).encode_to_vec()].concat();
        self.push(meta_table(), region.name(), ("info", qualifier), Kind::Put, value);
    }

    fn push(&mut self, table: TableName, row: Vec<u8>, column: (&str, &str), kind: Kind, value: Vec<u8>) {
        let column = Column::new(column.0.as_bytes(), column.1.as_bytes());
        self.0.push(CatalogEdit { table, row, column, kind, value });
    }
}

/// Writes one store's edits as a file, in which they all have this id and timestamp.
pub fn stage_edits(
    disk: &Arc<dyn Disk>,
    family: &FamilySchema,
    edits: &[CatalogEdit],
    seq: SeqId,
    timestamp: Timestamp,
) -> Result<Staged> {
    let mut file = NewFile::create(disk, WriterOptions::new(family, edits[0].table.row_order()))?;
    for CatalogEdit { row, column, kind, value, .. } in edits {
        let key = KeyBuf::new(row, &column.family, &column.qualifier, timestamp, *kind);
        file.append(Cell::new(key.as_key(), value, seq))?;
    }
    file.finish(Origin { max_seq: Some(seq), major: false, created: timestamp })
}

fn merge_qualifier(number: usize) -> String {
    format!("merge{number:04}")
}
