//! The work that every contender is given.

use std::collections::BTreeMap;

use clap::ValueEnum;

use crate::orders::{Order, Orders};
use crate::workload::Workload;

pub const SHORT_SCAN_ROWS: usize = 50;
/// Enough to make HBase flush, and few enough for it to do so several times over.
const MAX_STREAMED_ROWS: usize = 500_000;

pub struct Plan {
    pub orders: Orders,
    /// In the order that they run.
    pub workloads: Vec<Workload>,
    pub rounds: usize,
    /// For each workload and round, places in the sorted orders. No place occurs twice in the plan.
    places: BTreeMap<(Workload, usize), Vec<usize>>,
}

/// A row for a round to visit.
pub struct Pick<'a> {
    pub key: &'a str,
    /// What a read should find, or a write should store.
    pub amount: String,
    /// What a short scan from the key should find.
    pub rows_from_key: &'a [Order],
}

impl Plan {
    /// With no workloads given, plans them all.
    pub fn new(orders: Orders, chosen: &[Workload], rounds: usize) -> Self {
        let all = Workload::value_variants().iter().copied();
        let picking: Vec<Workload> = all.clone().filter(|workload| workload.picks_per_round() > 0).collect();
        let fair_share = orders.rows() / (picking.len() * rounds);

        let mut unvisited: Vec<usize> = (0..orders.rows()).collect();
        fastrand::Rng::with_seed(1).shuffle(&mut unvisited);
        let mut places = BTreeMap::new();
        for workload in picking {
            for round in 0..rounds {
                let count = workload.picks_per_round().min(fair_share);
                places.insert((workload, round), unvisited.split_off(unvisited.len() - count));
            }
        }
        let workloads = all.filter(|workload| chosen.is_empty() || chosen.contains(workload)).collect();
        Self { orders, workloads, rounds, places }
    }

    /// Those of `workloads` that are to run, in order.
    pub fn among(&self, workloads: &[Workload]) -> Vec<Workload> {
        self.workloads.iter().copied().filter(|workload| workloads.contains(workload)).collect()
    }

    /// Every round if any of `workloads` is to run, else none.
    pub fn rounds_for(&self, workloads: &[Workload]) -> usize {
        if self.among(workloads).is_empty() { 0 } else { self.rounds }
    }

    pub fn picks(&self, workload: Workload, round: usize) -> Vec<Pick<'_>> {
        let pick = |&place: &usize| {
            let rest = &self.orders.sorted[place..];
            // A write must differ from what it replaces, or its loss would not show.
            let sign = if workload.writes_picks() { "-" } else { "" };
            Pick {
                key: rest[0].key(),
                amount: format!("{sign}{}", rest[0].amount()),
                rows_from_key: &rest[..rest.len().min(SHORT_SCAN_ROWS)],
            }
        };
        self.places.get(&(workload, round)).into_iter().flatten().map(pick).collect()
    }

    /// What each round of the streamed `put` writes to a new table.
    pub fn streamed(&self) -> &[Order] {
        &self.orders.unsorted[..self.orders.rows().min(MAX_STREAMED_ROWS)]
    }
}
