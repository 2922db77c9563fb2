//! The HBase protobuf messages that cellfs stores, declared by hand for `prost`.

pub mod descriptors;
pub mod hbase_root;
pub mod hfile;

/// What HBase puts before a protobuf message, to tell it from older forms.
pub const MAGIC: &[u8] = b"PBUF";
