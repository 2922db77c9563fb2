//! The read layer.
