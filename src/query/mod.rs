//! Queries: from path segments to the text of a result.
//!
//! Segments narrow a [`Query`], and the last name picks a [`Format`]. With a table's schema they make a [`Plan`],
//! whose result an [`Output`] gives piece by piece. Ranges of rows are encoded on several threads; what has to
//! see them all, such as a total or a Parquet file, is a sheet that takes their lines in order.

mod comparison;
mod crew;
mod decoded;
mod encoder;
mod format;
mod header;
mod output;
mod parallel;
mod part;
mod pieces;
mod plan;
mod reordered;
mod segments;
#[cfg(test)]
mod tests;

pub use format::Format;
pub use output::Output;
pub use plan::Plan;
pub use segments::Query;

/// The file listed in each query directory.
pub const README: &str = include_str!("README.txt");
