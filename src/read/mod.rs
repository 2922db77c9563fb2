//! From sorted sources to the cells that count.
//!
//! A [`Merge`] interleaves [`Source`]s. The rules for versions, deletes and expiry live in one place,
//! `judge`, and serve both a [`Scanner`], which answers reads, and [`rewrite()`], which feeds flushes and
//! compactions. [`open`] builds every other kind of read from those plain ones, in `stages`.

mod filter;
mod guided;
mod history;
mod judge;
mod merge;
mod rewrite;
mod scanner;
mod stages;

pub use judge::Rewrite;
pub use merge::{Merge, Source};
pub use rewrite::rewrite;
pub use scanner::Scanner;
pub use stages::{PlainCursor, PlainTable, Stage, open};
