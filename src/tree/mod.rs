//! The tree layer.
