//! The sort layer.
