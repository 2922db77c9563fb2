//! Queries: from path segments to the text of a result.
//!
//! Segments narrow a [`Query`], the last name picks a [`Format`], and an [`Output`] gives the text
//! piece by piece. It scans the first rows itself, and a large result's other rows on several threads.

mod encoder;
mod format;
mod header;
mod output;
mod parallel;
mod part;
mod segments;
#[cfg(test)]
mod tests;

pub use format::Format;
pub use output::Output;
pub use segments::Query;

/// The file listed in each query directory.
pub const README: &str = include_str!("README.txt");
