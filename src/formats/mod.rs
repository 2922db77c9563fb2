//! Cells and rows as text, in and out.
//!
//! [`lines`] is one cell a line. [`delimited`] writes the fields of CSV and TSV, and [`splitter`] reads
//! them. [`json`] writes JSON Lines, and a [`sheet`] any result that is more than a line for each row. [`segment`]
//! reads the `name=value` path segments that queries and imports take.

pub mod delimited;
pub mod json;
pub mod lines;
pub mod segment;
pub mod sheet;
pub mod splitter;
