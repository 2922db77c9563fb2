//! The messages in an HFile's tail, from HBase's `HFile.proto`.

use prost::Message;

#[derive(Clone, PartialEq, Message)]
pub struct FileTrailer {
    #[prost(uint64, required, tag = "1")]
    pub file_info_offset: u64,
    #[prost(uint64, required, tag = "2")]
    pub load_on_open_offset: u64,
    #[prost(uint64, required, tag = "3")]
    pub uncompressed_index_bytes: u64,
    #[prost(uint64, required, tag = "4")]
    pub uncompressed_bytes: u64,
    #[prost(uint32, required, tag = "5")]
    pub root_index_entries: u32,
    #[prost(uint32, required, tag = "6")]
    pub meta_index_entries: u32,
    #[prost(uint64, required, tag = "7")]
    pub cell_count: u64,
    #[prost(uint32, required, tag = "8")]
    pub index_levels: u32,
    /// -1 in a file with no cells, as is the next.
    #[prost(int64, required, tag = "9")]
    pub first_data_offset: i64,
    #[prost(int64, required, tag = "10")]
    pub last_data_offset: i64,
    /// The name of a Java class.
    #[prost(string, optional, tag = "11")]
    pub comparator: Option<String>,
    #[prost(uint32, optional, tag = "12")]
    pub codec: Option<u32>,
    #[prost(bytes = "vec", optional, tag = "13")]
    pub encryption_key: Option<Vec<u8>>,
}

#[derive(Clone, PartialEq, Message)]
pub struct FileInfo {
    #[prost(message, repeated, tag = "1")]
    pub entries: Vec<FileInfoEntry>,
}

#[derive(Clone, PartialEq, Message)]
pub struct FileInfoEntry {
    #[prost(bytes = "vec", required, tag = "1")]
    pub name: Vec<u8>,
    #[prost(bytes = "vec", required, tag = "2")]
    pub value: Vec<u8>,
}

#[derive(Clone, PartialEq, Message)]
pub struct TimeRange {
    #[prost(int64, optional, tag = "1")]
    pub min: Option<i64>,
    #[prost(int64, optional, tag = "2")]
    pub max: Option<i64>,
}
