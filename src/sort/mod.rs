//! External sort of byte records by key, in bounded memory.
//!
//! A [`Sorter`] gathers records in a chunk small enough to sort within the processor's cache, while a
//! second thread sorts the chunk before it into a run. Runs stay in memory until they pass the budget,
//! and are then merged into a scratch file. A [`Merge`] reads any range of keys from all the runs, so
//! several threads can each take a share.

mod allowance;
mod chunk;
mod merge;
pub mod record;
mod run;
mod sorter;
#[cfg(test)]
mod tests;

pub use allowance::Allowance;
pub use merge::Merge;
pub use sorter::{Sorted, Sorter};
