//! The store directory, laid out as HBase 2.6 lays out its root, and the one way to change it.
//!
//! [`paths`] says where things are, [`descriptor`] and [`meta`] what the small files and catalog rows
//! hold, and a [`Commit`] changes any number of them at once. Nothing here needs a running engine.

mod commit;
pub mod descriptor;
pub mod meta;
mod new_file;
pub mod paths;
pub mod root;
pub mod snapshot;
mod store_file;

pub use commit::{Commit, INTENT, Staged};
pub use new_file::NewFile;
pub use store_file::{FileId, FileKind, Half};
