//! What only HBase writes: its logs, its lists of store files, and settings that cellfs does not keep.

use super::descriptors::Attribute;

#[derive(Clone, PartialEq, prost::Message)]
pub struct LogHeader {
    #[prost(bool, optional, tag = "1")]
    pub has_dictionaries: Option<bool>,
    #[prost(bytes = "vec", optional, tag = "2")]
    pub encryption_key: Option<Vec<u8>>,
    #[prost(bool, optional, tag = "3")]
    pub has_tag_dictionary: Option<bool>,
    #[prost(string, optional, tag = "5")]
    pub cell_codec: Option<String>,
    #[prost(bool, optional, tag = "6")]
    pub has_value_codec: Option<bool>,
    #[prost(uint32, optional, tag = "7")]
    pub value_codec: Option<u32>,
}

/// What comes before the cells of a log's entry.
#[derive(Clone, PartialEq, prost::Message)]
pub struct LogKey {
    #[prost(bytes = "vec", required, tag = "1")]
    pub region: Vec<u8>,
    #[prost(bytes = "vec", required, tag = "2")]
    pub table: Vec<u8>,
    #[prost(uint64, optional, tag = "3")]
    pub seq: Option<u64>,
    #[prost(uint64, optional, tag = "4")]
    pub write_time: Option<u64>,
    #[prost(message, repeated, tag = "6")]
    pub scopes: Vec<FamilyScope>,
    #[prost(uint32, optional, tag = "7")]
    pub cell_count: Option<u32>,
    #[prost(message, repeated, tag = "12")]
    pub attributes: Vec<Attribute>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct FamilyScope {
    #[prost(bytes = "vec", required, tag = "1")]
    pub family: Vec<u8>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct FileList {
    #[prost(uint64, required, tag = "1")]
    pub timestamp: u64,
    #[prost(message, repeated, tag = "2")]
    pub files: Vec<ListedName>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct ListedName {
    #[prost(string, required, tag = "1")]
    pub name: String,
}

/// The files that a compaction's output replaces.
#[derive(Clone, PartialEq, prost::Message)]
pub struct CompactionInputs {
    #[prost(string, repeated, tag = "1")]
    pub names: Vec<String>,
}

/// What a log's marker tells of a finished compaction.
#[derive(Clone, PartialEq, prost::Message)]
pub struct LoggedCompaction {
    #[prost(string, required, tag = "3")]
    pub family: String,
    #[prost(string, repeated, tag = "4")]
    pub inputs: Vec<String>,
    #[prost(string, repeated, tag = "5")]
    pub outputs: Vec<String>,
}

/// A table's descriptor, with the second list of settings that it and each family have.
#[derive(Clone, PartialEq, prost::Message)]
pub struct TableSettings {
    #[prost(message, repeated, tag = "2")]
    pub attributes: Vec<Attribute>,
    #[prost(message, repeated, tag = "3")]
    pub families: Vec<FamilySettings>,
    #[prost(message, repeated, tag = "4")]
    pub configuration: Vec<Attribute>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct FamilySettings {
    #[prost(string, required, tag = "1")]
    pub name: String,
    #[prost(message, repeated, tag = "2")]
    pub attributes: Vec<Attribute>,
    #[prost(message, repeated, tag = "3")]
    pub configuration: Vec<Attribute>,
}
