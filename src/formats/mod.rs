//! Cells and rows as text, in and out.
//!
//! [`lines`] is one cell a line. [`delimited`] writes the fields of CSV and TSV, and [`splitter`] reads
//! them. [`segment`] reads the `name=value` path segments that queries and imports take.

pub mod delimited;
pub mod lines;
pub mod segment;
pub mod splitter;
