//! The cells of each row in the order that `columns=` gives.

use std::sync::Arc;

use crate::error::Result;
use crate::model::{Batch, Cursor, Pick};

/// Each pick with its place, in order of pick.
pub(super) struct ColumnOrder(Vec<(Pick, usize)>);

impl ColumnOrder {
    /// `None` if the picks are in HBase's order already.
    pub fn new(picks: &[Pick]) -> Option<Self> {
        let mut places: Vec<_> = picks.iter().cloned().zip(0..).collect();
        places.sort_unstable();
        places.dedup_by(|later, first| later.0 == first.0);
        let overlap = |[first, next]: &[Pick; 2]| first.family == next.family && first.qualifier.is_none();
        (!picks.is_sorted() || picks.array_windows().any(overlap)).then_some(Self(places))
    }

    /// That of the column's own pick, else of its family's.
    pub fn place(&self, family: &[u8], qualifier: &[u8]) -> Option<usize> {
        let find = |qualifier| {
            self.0.binary_search_by(|(pick, _)| {
                (&*pick.family, pick.qualifier.as_deref()).cmp(&(family, qualifier))
            })
        };
        find(Some(qualifier)).or_else(|_| find(None)).ok().map(|found| self.0[found].1)
    }
}

pub(super) struct Reordered {
    cursor: Box<dyn Cursor>,
    order: Arc<ColumnOrder>,
    input: Batch,
    /// The cells so far of a row that may go on.
    open_row: Batch,
}

impl Reordered {
    pub fn new(cursor: Box<dyn Cursor>, order: Arc<ColumnOrder>) -> Self {
        Self { cursor, order, input: Batch::default(), open_row: Batch::default() }
    }
}

impl Cursor for Reordered {
    fn fill(&mut self, batch: &mut Batch) -> Result<bool> {
        batch.clear();
        let mut more = true;
        while more && batch.is_empty() {
            more = self.cursor.fill(&mut self.input)?;
            for (cell, starts_row) in self.input.cells_by_row() {
                if starts_row {
                    close_row(&mut self.open_row, &self.order, batch);
                }
                self.open_row.push(cell, starts_row);
            }
        }
        if !more {
            close_row(&mut self.open_row, &self.order, batch);
        }
        Ok(!batch.is_empty())
    }
}

fn close_row(row: &mut Batch, order: &ColumnOrder, batch: &mut Batch) {
    let mut cells: Vec<_> =
        row.cells().map(|cell| (order.place(cell.key.family(), cell.key.qualifier()), cell)).collect();
    cells.sort_by_key(|&(place, _)| place);
    cells.into_iter().enumerate().for_each(|(position, (_, cell))| batch.push(cell, position == 0));
    row.clear();
}
