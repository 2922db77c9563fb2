//! The wal layer.
