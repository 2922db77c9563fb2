//! The stage that runs HBase's filter language.
//!
//! [`Filtered`] scans each range of rows that the filter can pass. A `feed` reads it, and seeks past what is not
//! wanted. A `sieve` offers the cells to the tree of `node`s, whose `leaf`s each give a `verdict`. `outlet` sends
//! on what gets through. A filter that judges whole rows has its cells held back until the row ends; a row too
//! wide for that is judged first and then read again.

mod feed;
mod leaf;
mod node;
mod outlet;
mod sieve;
mod verdict;

use std::cmp::Reverse;

use self::feed::Feed;
use self::outlet::Outlet;
use self::sieve::Sieve;
use self::verdict::Hint;
use super::stages::{PlainTable, Stage, unfiltered};
use crate::error::Result;
use crate::model::{Batch, Filter, Key, RowOrder, RowRange, Scan};

const MAX_HELD_BYTES: usize = 256 << 10;

pub(super) struct Filtered<T> {
    table: T,
    /// What is read from below. Its rows are those of the feed.
    scan: Scan,
    /// Those yet to be read, the next one last.
    ranges: Vec<RowRange>,
    feed: Option<Feed>,
    row: Row,
    /// The second reading of a wide row, with the filter as it was before the first.
    replay: Option<(Feed, Sieve)>,
}

/// The row that is being filtered.
struct Row {
    is_open: bool,
    sieve: Sieve,
    /// The included cells, if the filter judges whole rows. Once it is full the rest are dropped.
    held: Option<Batch>,
    outlet: Outlet,
}

/// What must be done between one row and the next.
enum Turn {
    Replay(RowRange),
    Jump(RowRange),
    Stop,
}

impl<T: PlainTable> Filtered<T> {
    pub fn new(table: &T, filter: &Filter, scan: Scan) -> Self {
        let mut ranges = filter.narrow(&scan.rows, scan.reverse);
        // Rows in meta's order cannot be cut into ranges of bytes.
        if let (RowOrder::Meta, [first, .., last]) = (table.row_order(), &ranges[..]) {
            ranges = vec![RowRange { start: first.start.clone(), stop: last.stop.clone() }];
        }
        if !scan.reverse {
            ranges.reverse();
        }
        let sieve = Sieve::new(filter, &scan, table.families());
        let held = filter.judges_whole_rows().then(|| {
            let mut held = Batch::default();
            held.target_bytes = MAX_HELD_BYTES;
            held
        });
        let versions = if sieve.needs_all_versions() { Scan::ALL_VERSIONS } else { scan.versions };
        let row = Row { is_open: false, sieve, held, outlet: Outlet::new(&scan) };
        let scan = Scan { versions, keys_only: false, limit: None, ..scan };
        Self { table: table.clone(), scan, ranges, feed: None, row, replay: None }
    }

    fn take(&mut self, turn: Turn) {
        match turn {
            Turn::Replay(rows) => {
                let stage = self.table.plain(Scan { rows, ..self.scan.clone() });
                let mut sieve = self.row.sieve.clone();
                sieve.rewind(true);
                self.replay = Some((Feed::new(Box::new(stage)), sieve));
            }
            Turn::Jump(_) if self.table.row_order() == RowOrder::Meta => {}
            Turn::Jump(rows) => {
                self.ranges.push(self.scan.rows.intersect(&rows));
                self.feed = None;
            }
            Turn::Stop => (self.ranges, self.feed) = (Vec::new(), None),
        }
    }
}

impl<T: PlainTable> Stage for Filtered<T> {
    fn extend(&mut self, batch: &mut Batch) -> Result<bool> {
        while !batch.is_full() {
            let row = &mut self.row;
            if let Some((feed, sieve)) = &mut self.replay {
                if feed.refill(sieve)? && row.outlet.wants_more() {
                    row.replay(feed, sieve, batch);
                } else {
                    self.replay = None;
                }
            } else if !row.is_open && row.is_last() {
                return Ok(false);
            } else if let Some(feed) = &mut self.feed {
                let turn = if feed.refill(&mut row.sieve)? {
                    row.sift(feed, batch)
                } else {
                    self.feed = None;
                    row.close(batch)
                };
                if let Some(turn) = turn {
                    self.take(turn);
                }
            } else {
                let Some(rows) = self.ranges.pop() else { return Ok(false) };
                self.scan.rows = rows;
                self.feed = Some(Feed::new(unfiltered(&self.table, self.scan.clone())));
            }
        }
        Ok(true)
    }

    /// The filter may need cells that the caller does not.
    fn skip_to(&mut self, _: Key<'_>) -> Result<()> {
        Ok(())
    }
}

impl Row {
    /// Takes the feed's cells, up to the first turn.
    fn sift(&mut self, feed: &mut Feed, batch: &mut Batch) -> Option<Turn> {
        for (cell, starts_row) in feed.input.cells_by_row().skip(feed.used) {
            if starts_row {
                if let Some(turn) = self.close(batch) {
                    return Some(turn);
                }
                self.open(cell.key.row());
                if self.sieve.has_ended {
                    return Some(Turn::Stop);
                }
            }
            feed.used += 1;
            let Some(shown) = self.sieve.offer(cell) else { continue };
            match &mut self.held {
                Some(held) if held.is_full() => {}
                Some(held) => held.push(shown.of(cell), false),
                None if self.outlet.send(shown.of(cell), batch) => {}
                None => self.sieve.release_row(),
            }
        }
        None
    }

    #[inline]
    fn open(&mut self, key: &[u8]) {
        self.is_open = true;
        self.sieve.begin_row(key);
        self.outlet.begin_row();
        self.held.iter_mut().for_each(Batch::clear);
    }

    /// Gives the verdict on the row, if one is open.
    #[inline]
    fn close(&mut self, batch: &mut Batch) -> Option<Turn> {
        if !std::mem::take(&mut self.is_open) {
            return None;
        }
        let tree = &mut self.sieve.tree;
        match &self.held {
            Some(held) if held.is_full() => {
                return held.cells().next().map(|cell| Turn::Replay(RowRange::single(cell.key.row())));
            }
            Some(held) => _ = held.cells().all(|cell| self.outlet.send_if_retained(cell, tree, batch)),
            // Such a filter rejects no row of which it has included a cell, but it may count it.
            None => _ = self.outlet.has_sent() && tree.rejects_row(),
        }
        let (start, stop) = match self.sieve.hint() {
            _ if self.is_last() => return Some(Turn::Stop),
            Some(Hint::RowsFrom(start)) => (start.to_vec(), Vec::new()),
            Some(Hint::RowsBelow(Reverse(stop))) => (Vec::new(), stop.to_vec()),
            Some(Hint::Qualifier(_)) | None => return None,
        };
        Some(Turn::Jump(RowRange { start, stop }))
    }

    fn is_last(&self) -> bool {
        self.outlet.has_met_limit() || self.sieve.has_ended
    }

    /// `sieve` includes the same cells as in the first reading. The row's own one knows how the row ends.
    fn replay(&mut self, feed: &mut Feed, sieve: &mut Sieve, batch: &mut Batch) {
        for cell in feed.input.cells() {
            if let Some(shown) = sieve.offer(cell) {
                self.outlet.send_if_retained(shown.of(cell), &mut self.sieve.tree, batch);
            }
        }
        feed.used = feed.input.len();
    }
}
