//! HBase's table store as a directory.
//!
//! Each module imports only from those above it in this list, and a test checks that.
//!
//! | Module | Job |
//! |---|---|
//! | [`error`] | the one error type |
//! | [`interrupt`] | giving up on long work |
//! | [`model`] | cells and their order, names, schemas, and the traits that front ends call |
//! | [`proto`] | the HBase protobuf messages that we store |
//! | [`codec`] | compression and checksums |
//! | [`disk`] | the trait that all storage I/O crosses: local, and simulated for tests |
//! | [`hfile`] | HBase's store file format |
//! | [`wal`] | the write-ahead log |
//! | [`layout`] | the store directory: paths, descriptors and the commit protocol |
//! | [`read`] | merging sorted sources; the rules for versions and deletes |
//! | [`sort`] | external sort |
//! | [`engine`] | memstores, regions and tables, and their upkeep |
//! | [`rescue`] | a root that HBase wrote, made to look like a store |
//! | [`hbck`] | checking a store's directories, and mending them |
//! | [`formats`] | CSV, JSON, Parquet and xlsx, in and out |
//! | [`query`] | path segments, and the text of a result |
//! | [`import`] | bulk loads of users' files |
//! | [`shell`] | the HBase shell's language |
//! | [`tree`] | the directory tree as plain methods, free of FUSE |
//! | [`fuse`] | the kernel's requests, translated |
//! | [`cli`] | the `cellfs` command |

pub mod cli;
pub mod codec;
pub mod disk;
pub mod engine;
pub mod error;
pub mod formats;
pub mod fuse;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
pub mod hbck;
pub mod hfile;
pub mod import;
pub mod interrupt;
pub mod layout;
pub mod model;
pub mod proto;
pub mod query;
pub mod read;
pub mod rescue;
pub mod shell;
pub mod sort;
pub mod tree;
pub mod wal;
