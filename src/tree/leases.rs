//! Attributes that the kernel may cache, and taking them back.
//!
//! A cell changes through many paths: `put`, an import, another spelling of its name. Each grant is noted
//! under its row for as long as it lasts, so that a write finds the few inodes that it makes stale.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::time::{Duration, Instant};

use foldhash::fast::RandomState;
use parking_lot::Mutex;

use super::Tree;
use super::inodes::Ino;
use super::node::Node;
use crate::model::TableName;

const LEASE: Duration = Duration::from_secs(1);

/// Hashes of table and row, then the inode. A collision only takes back a lease too many.
type Grant = (u64, u64, Ino);

#[derive(Default)]
pub(super) struct Leases {
    hasher: RandomState,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The current generation of grants, and the one before.
    grants: [BTreeSet<Grant>; 2],
    rotated: Option<Instant>,
    /// Counts changes, so that attributes which were read before one are not leased after it.
    epoch: u64,
}

impl Leases {
    /// To be read before the attributes are.
    pub fn epoch(&self) -> u64 {
        self.state.lock().epoch
    }

    /// How long the kernel may keep the attributes.
    pub fn grant(&self, epoch: u64, ino: Ino, node: &Node) -> Duration {
        let Some(grant) = self.grant_for(ino, node) else { return Duration::ZERO };
        let mut state = self.state.lock();
        if state.epoch != epoch {
            return Duration::ZERO;
        }
        state.grants[0].insert(grant);
        LEASE
    }

    /// For an inode whose attributes the kernel drops by itself, as it does when it truncates.
    pub fn lapse(&self, ino: Ino, node: &Node) {
        if let Some(grant) = self.grant_for(ino, node) {
            self.state.lock().grants.iter_mut().for_each(|grants| _ = grants.remove(&grant));
        }
    }

    pub fn expire(&self) {
        let mut state = self.state.lock();
        if state.rotated.is_none_or(|rotated| rotated.elapsed() > LEASE * 2) {
            state.rotated = Some(Instant::now());
            state.grants.swap(0, 1);
            let expired = std::mem::take(&mut state.grants[0]);
            drop(state);
            drop(expired);
        }
    }

    fn grant_for(&self, ino: Ino, node: &Node) -> Option<Grant> {
        let row = self.row_hash(node.row().map_or(&[][..], |row| &row.key));
        Some((self.hasher.hash_one(node.table()?), row + u64::from(!matches!(node, Node::Cell(..))), ino))
    }

    /// Even. A row's cells are noted under it, and its directories, which no put can change, under the next.
    fn row_hash(&self, row: &[u8]) -> u64 {
        self.hasher.hash_one(row) & !1
    }

    fn revoke(&self, table: &TableName, rows: impl Iterator<Item = (u64, u64)>) -> Vec<Ino> {
        let (table, mut revoked) = (self.hasher.hash_one(table), Vec::new());
        let mut state = self.state.lock();
        state.epoch += 1;
        for (first, last) in rows {
            for grants in &mut state.grants {
                revoked.extend(
                    grants
                        .extract_if((table, first, 0)..=(table, last, Ino::MAX), |_| true)
                        .map(|grant| grant.2),
                );
            }
        }
        revoked
    }
}

impl Tree {
    /// To be called after a change to these rows and before its reply, so that the next command sees it.
    pub(super) fn rows_changed<'a>(&self, table: &TableName, rows: impl IntoIterator<Item = &'a [u8]>) {
        let hashes = rows.into_iter().map(|row| self.leases.row_hash(row));
        self.forget_attributes(self.leases.revoke(table, hashes.map(|hash| (hash, hash + 1))));
    }

    /// As [`rows_changed`](Self::rows_changed), where cells were only put.
    pub(super) fn rows_written<'a>(
        &self,
        table: &TableName,
        rows: impl IntoIterator<Item = &'a [u8]> + Clone,
    ) {
        self.empty_rows.remove(table, rows.clone());
        let hashes = rows.into_iter().map(|row| self.leases.row_hash(row));
        self.forget_attributes(self.leases.revoke(table, hashes.map(|hash| (hash, hash))));
    }

    /// As [`rows_changed`](Self::rows_changed), for any part of a table.
    pub(super) fn table_changed(&self, table: &TableName) {
        self.forget_attributes(self.leases.revoke(table, std::iter::once((0, u64::MAX))));
    }

    pub(super) fn forget_attributes(&self, inodes: impl IntoIterator<Item = Ino>) {
        if let Some(kernel) = self.kernel.get() {
            inodes.into_iter().for_each(|ino| kernel.forget_attributes(ino));
        }
    }
}
