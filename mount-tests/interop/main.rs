//! cellfs beside real HBase, which `tools/hbase` fetches and runs. These tests need Java 17 and Maven:
//!
//! ```sh
//! cargo test --test interop -- --ignored
//! ```

mod checker;
mod differential;
mod filters;
#[path = "../fixture.rs"]
mod fixture;
mod formats;
mod java;
mod random_filters;
mod rescue;
mod steps;
mod store;
mod table;
