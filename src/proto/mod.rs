//! The proto layer.

pub mod hfile;

/// What HBase puts before a protobuf message, to tell it from older forms.
pub const MAGIC: &[u8] = b"PBUF";
