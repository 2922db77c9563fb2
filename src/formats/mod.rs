//! Cells and rows as text, in and out.
//!
//! [`lines`] is one cell a line, and [`delimited`] is a field of CSV or TSV. [`segment`] reads the
//! `name=value` path segments that pick a format's options.

pub mod delimited;
pub mod lines;
pub mod segment;
