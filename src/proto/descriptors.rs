//! Descriptors of namespaces, tables, regions, references and snapshots.

#[derive(Clone, PartialEq, prost::Message)]
pub struct TableName {
    #[prost(string, required, tag = "1")]
    pub namespace: String,
    #[prost(string, required, tag = "2")]
    pub qualifier: String,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct Attribute {
    #[prost(bytes = "vec", required, tag = "1")]
    pub name: Vec<u8>,
    #[prost(bytes = "vec", required, tag = "2")]
    pub value: Vec<u8>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct TableSchema {
    #[prost(message, optional, tag = "1")]
    pub table_name: Option<TableName>,
    #[prost(message, repeated, tag = "2")]
    pub attributes: Vec<Attribute>,
    #[prost(message, repeated, tag = "3")]
    pub column_families: Vec<ColumnFamilySchema>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct ColumnFamilySchema {
    #[prost(bytes = "vec", required, tag = "1")]
    pub name: Vec<u8>,
    #[prost(message, repeated, tag = "2")]
    pub attributes: Vec<Attribute>,
}

/// HBase writes every field, and compares `.regioninfo` files by length.
#[derive(Clone, PartialEq, prost::Message)]
pub struct RegionInfo {
    #[prost(uint64, required, tag = "1")]
    pub region_id: u64,
    #[prost(message, required, tag = "2")]
    pub table_name: TableName,
    #[prost(bytes = "vec", required, tag = "3")]
    pub start_key: Vec<u8>,
    #[prost(bytes = "vec", required, tag = "4")]
    pub end_key: Vec<u8>,
    #[prost(bool, required, tag = "5")]
    pub offline: bool,
    #[prost(bool, required, tag = "6")]
    pub split: bool,
    #[prost(int32, required, tag = "7")]
    pub replica_id: i32,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct Namespace {
    #[prost(string, required, tag = "1")]
    pub name: String,
    #[prost(message, repeated, tag = "2")]
    pub configuration: Vec<Attribute>,
}

/// The content of `hbase.version` and `hbase.id`.
#[derive(Clone, PartialEq, prost::Message)]
pub struct Text {
    #[prost(string, required, tag = "1")]
    pub text: String,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct TableState {
    /// 0 is enabled.
    #[prost(int32, required, tag = "1")]
    pub state: i32,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct Reference {
    #[prost(bytes = "vec", required, tag = "1")]
    pub split_key: Vec<u8>,
    /// 0 is the cells from the key on, and 1 those before it.
    #[prost(int32, required, tag = "2")]
    pub range: i32,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct SnapshotDescription {
    #[prost(string, required, tag = "1")]
    pub name: String,
    #[prost(string, required, tag = "2")]
    pub table: String,
    #[prost(int64, required, tag = "3")]
    pub creation_time: i64,
    /// 1 is taken after a flush.
    #[prost(int32, required, tag = "4")]
    pub kind: i32,
    #[prost(int32, required, tag = "5")]
    pub version: i32,
    /// cellfs's own, which HBase skips.
    #[prost(fixed32, optional, tag = "1000")]
    pub checksum: Option<u32>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct SnapshotManifest {
    #[prost(message, required, tag = "1")]
    pub schema: TableSchema,
    #[prost(message, repeated, tag = "2")]
    pub regions: Vec<SnapshotRegion>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct SnapshotRegion {
    #[prost(message, required, tag = "2")]
    pub info: RegionInfo,
    #[prost(message, repeated, tag = "3")]
    pub families: Vec<SnapshotFamily>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct SnapshotFamily {
    #[prost(string, required, tag = "1")]
    pub name: String,
    #[prost(message, repeated, tag = "2")]
    pub files: Vec<SnapshotFile>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct SnapshotFile {
    #[prost(string, required, tag = "1")]
    pub name: String,
    #[prost(message, optional, tag = "2")]
    pub reference: Option<Reference>,
    #[prost(uint64, optional, tag = "3")]
    pub size: Option<u64>,
}
