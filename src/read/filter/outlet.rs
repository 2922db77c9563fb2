//! Sends on the cells that get through a filter, under the scan's `keys_only` and limit.
//!
//! The limit is kept here because a stage outside could not stop a filter that is searching for its next row.

use super::node::Node;
use crate::model::{Batch, Cell, Scan};

pub(super) struct Outlet {
    keys_only: bool,
    rows_left: u64,
    has_sent: bool,
    wants_more: bool,
}

impl Outlet {
    pub fn new(scan: &Scan) -> Self {
        Self {
            keys_only: scan.keys_only,
            rows_left: scan.limit.unwrap_or(u64::MAX),
            has_sent: false,
            wants_more: true,
        }
    }

    pub fn begin_row(&mut self) {
        (self.has_sent, self.wants_more) = (false, true);
    }

    /// Any cell of this row.
    pub fn has_sent(&self) -> bool {
        self.has_sent
    }

    /// Of this row.
    pub fn wants_more(&self) -> bool {
        self.wants_more
    }

    pub fn has_met_limit(&self) -> bool {
        self.rows_left == 0
    }

    /// Returns whether it wants more.
    #[inline]
    pub fn send(&mut self, cell: Cell<'_>, batch: &mut Batch) -> bool {
        if self.wants_more {
            batch.push(if self.keys_only { Cell { value: &[], ..cell } } else { cell }, !self.has_sent);
            self.rows_left -= u64::from(!self.has_sent);
            (self.has_sent, self.wants_more) = (true, !self.keys_only);
        }
        self.wants_more
    }

    /// As [`send`](Self::send), for a tree that has seen the whole row. The first cell that it retains calls for
    /// its verdict.
    #[inline]
    pub fn send_if_retained(&mut self, cell: Cell<'_>, tree: &mut Node, batch: &mut Batch) -> bool {
        if self.wants_more && tree.retains(cell.key) {
            self.wants_more = self.has_sent || !tree.rejects_row();
            self.send(cell, batch);
        }
        self.wants_more
    }
}
