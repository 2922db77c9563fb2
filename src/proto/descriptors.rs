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

/// The content of `hbase.version` and `hbase.id`, and a namespace's descriptor.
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
