//! Many sorted sources as one.

use crate::error::Result;
use crate::hfile;
use crate::model::{Cell, Key, RowOrder};

/// Cells in order. A source has no current cell until its first seek.
pub trait Source {
    fn current(&self) -> Option<Cell<'_>>;
    fn advance(&mut self) -> Result<()>;
    /// Moves to the first cell at or after `key`.
    fn seek(&mut self, key: Key<'_>) -> Result<()>;

    /// The real value of a cell that refers to a MOB file. `None` if the cell is to be left out.
    fn mob_value(&self, reference: Cell<'_>) -> Result<Option<Vec<u8>>> {
        Ok(Some(reference.value.to_vec()))
    }
}

/// Of two equal cells, the one from the source given first comes first.
pub struct Merge<S> {
    order: RowOrder,
    sources: Vec<S>,
    /// The sources that have cells left, the one with the lowest last.
    ranking: Vec<usize>,
}

impl<S: Source> Merge<S> {
    pub fn new(order: RowOrder, sources: Vec<S>, start: Key<'_>) -> Result<Self> {
        let mut merge = Self { order, ranking: Vec::with_capacity(sources.len()), sources };
        merge.seek(start).map(|()| merge)
    }

    /// Moves, in either direction, to the first cell at or after `key`.
    pub fn seek(&mut self, key: Key<'_>) -> Result<()> {
        self.ranking.clear();
        for source in 0..self.sources.len() {
            self.sources[source].seek(key)?;
            self.ranking.push(source);
            self.rank(source);
        }
        Ok(())
    }

    pub fn order(&self) -> RowOrder {
        self.order
    }

    #[inline]
    pub fn current(&self) -> Option<Cell<'_>> {
        self.sources[*self.ranking.last()?].current()
    }

    #[inline]
    pub fn advance(&mut self) -> Result<()> {
        let Some(&lowest) = self.ranking.last() else { return Ok(()) };
        self.sources[lowest].advance()?;
        // A lone source needs no rank, even at its end: it has no current cell then.
        if self.ranking.len() > 1 {
            self.rank(lowest);
        }
        Ok(())
    }

    /// As [`Source::mob_value`], for the current cell.
    #[cold]
    pub fn mob_value(&self, reference: Cell<'_>) -> Result<Option<Vec<u8>>> {
        self.sources[*self.ranking.last().expect("a current cell")].mob_value(reference)
    }

    /// Moves on to the first cell at or after `key`, leaving alone the sources that are already there.
    pub fn skip_to(&mut self, key: Key<'_>) -> Result<()> {
        while self.current().is_some_and(|cell| self.order.keys(cell.key, key).is_lt()) {
            let lowest = self.ranking[self.ranking.len() - 1];
            self.sources[lowest].seek(key)?;
            self.rank(lowest);
        }
        Ok(())
    }

    /// Puts `moved`, the last in the ranking, where its current cell belongs.
    fn rank(&mut self, moved: usize) {
        let Some(cell) = self.sources[moved].current() else {
            self.ranking.pop();
            return;
        };
        let comes_after_moved = |&other: &usize| {
            let other_cell = self.sources[other].current().expect("a ranked source has a cell");
            self.order.cells(other_cell, cell).then(other.cmp(&moved)).is_gt()
        };
        // The cells of a row mostly come from one source, which then stays last at the cost of one test.
        if let [rest @ .., runner_up, _] = &self.ranking[..]
            && !comes_after_moved(runner_up)
        {
            let place = rest.partition_point(comes_after_moved);
            self.ranking[place..].rotate_right(1);
        }
    }
}

impl Source for hfile::Cursor {
    #[inline]
    fn current(&self) -> Option<Cell<'_>> {
        self.current()
    }

    #[inline]
    fn advance(&mut self) -> Result<()> {
        self.advance()
    }

    fn seek(&mut self, key: Key<'_>) -> Result<()> {
        self.seek(key)
    }
}
