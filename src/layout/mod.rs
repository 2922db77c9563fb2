//! The layout layer.
