//! The library beside RocksDB, on the workloads of its `db_bench` and with the same settings.
//!
//! Writes and reads draw their keys evenly, with repeats, from as many as there are writes. So 63% of the
//! keys exist, and the other reads find nothing. Each fill has a new store, and the reads use the last one
//! as the fill left it: part in files and part in memory. Writes are logged and not synced. Nothing is
//! compressed, and each side keeps its own block size.

pub mod engine;
pub mod rocksdb;

use std::iter::repeat_n;

use crate::plan::Plan;
use crate::workload::Workload::{self, FillRandom, ReadRandom, ReadSeq, SeekRandom};

const KEY_BYTES: usize = 16;
const VALUE_BYTES: usize = 100;
/// Each side may hold two of them.
const WRITE_BUFFER_BYTES: usize = 64 << 20;
const CACHE_BYTES: u64 = 256 << 20;

/// How many operations a round has. By default, as many as `db_bench` gives it.
fn count(plan: &Plan) -> usize {
    plan.orders.rows() / 2
}

/// Every round, in order. Reads need a fill, even if none is planned.
fn steps(plan: &Plan) -> Vec<Workload> {
    let planned = plan.among(&[FillRandom, ReadRandom, SeekRandom, ReadSeq]);
    let fill = planned.first().is_some_and(|&first| first != FillRandom).then_some(FillRandom);
    fill.into_iter().chain(planned.into_iter().flat_map(|workload| repeat_n(workload, plan.rounds))).collect()
}
