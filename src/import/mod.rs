//! Bulk loads of users' files.
//!
//! An [`Import`] splits a file into records as it is written, checks each one, and sorts it by key. At
//! commit the sorted records become cells and go straight to [`Tables::load`](crate::model::Tables::load).
//! What a record is, a row under a header or a single cell, is the business of its shape.

mod cells;
mod file_kind;
mod fingerprints;
mod header;
mod load;
mod options;
mod rows;
mod shape;
mod staging;
#[cfg(test)]
mod tests;

pub use file_kind::check_name;
pub use load::Import;
pub use options::Options;
pub use shape::Loaded;

/// The file listed in each import directory.
pub const README: &str = include_str!("README.txt");
