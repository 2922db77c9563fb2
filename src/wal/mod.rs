//! The write-ahead log: one for the store, in numbered segments. docs/storage.md has the byte layout.
//!
//! [`Log`] appends [`Record`]s, and [`replay()`] reads them back. Each frame says how much of its segment
//! was synced when it was written. Damage below that mark is corruption, and beyond it a torn tail.

mod frame;
pub mod hbase;
mod log;
mod record;
mod replay;
mod segment;
#[cfg(test)]
mod tests;

pub use self::log::{Log, PendingSync};
pub use record::{Record, RecordRef};
pub use replay::{Replayed, replay, replay_past_damage};
pub use segment::{Segment, is_segment};
