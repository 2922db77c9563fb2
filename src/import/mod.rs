//! Bulk loads of users' files.
//!
//! An [`Import`] hands a file to the reader of its format as it is written. The reader finds records and
//! stages them: rows by way of a header, which makes their keys and columns, and cells as they are. Staging
//! sorts them and watches for repeats. At commit the sorted records become cells, as their shape says, and go
//! straight to [`Tables::load`](crate::model::Tables::load).

mod cells;
mod early;
mod file_kind;
mod fingerprints;
mod header;
mod key;
mod load;
mod options;
mod readers;
mod rows;
mod shape;
mod spooled;
mod staging;
#[cfg(test)]
mod tests;

pub use early::EarlyWrites;
pub use file_kind::check_name;
pub use load::Import;
pub use options::Options;
pub use shape::Loaded;
pub use spooled::Spooled;

/// The file listed in each import directory.
pub const README: &str = include_str!("README.txt");
