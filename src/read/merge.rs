//! Many sorted sources as one.
//!
//! Cells are taken a [`Run`] at a time: as many as lie side by side in one source's memory, and come before those of
//! the other sources. So the loop over cells touches no source, and is as short with one as with ten.

use std::cmp::Ordering;

use crate::error::Result;
use crate::hfile::{self, Stretch};
use crate::model::bytes::common_prefix;
use crate::model::{Cell, Key, KeyBuf, RowOrder};

/// A run this long is likely to take the rest of its stretch, which one comparison can show.
const LONG_RUN_CELLS: usize = 16;

/// Cells in order. A source has no current cell until its first seek.
pub trait Source {
    /// The current cell, and those after it that are in memory.
    fn stretch(&self) -> Option<Stretch<'_>>;
    /// Passes no more cells than the stretch has.
    fn advance_by(&mut self, cells: usize) -> Result<()>;
    /// Moves to the first cell at or after `key`.
    fn seek(&mut self, key: Key<'_>) -> Result<()>;

    #[inline]
    fn current(&self) -> Option<Cell<'_>> {
        self.stretch()?.next()
    }

    /// The real value of a cell that refers to a MOB file. `None` if the cell is to be left out.
    fn mob_value(&self, reference: Cell<'_>) -> Result<Option<Vec<u8>>> {
        Ok(Some(reference.value.to_vec()))
    }
}

/// What is new about a cell, beside the one taken before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Version,
    Column,
    Family,
    Row,
}

/// Of two equal cells, the one from the source given first comes first.
pub struct Merge<S> {
    order: RowOrder,
    sources: Vec<S>,
    /// The sources that have cells left, the one with the lowest last.
    ranking: Vec<usize>,
    /// Of the last cell that was passed.
    last_key: KeyBuf,
}

/// Has at least one cell. Taking them does not move the merge: [`Merge::pass`] does.
pub struct Run<'a> {
    cells: Stretch<'a>,
    /// The lowest cell of the other sources, and which comes first if a cell equals it.
    rival: Option<(Cell<'a>, Ordering)>,
    order: RowOrder,
    last_key: &'a [u8],
    pub taken: usize,
}

impl<'a> Run<'a> {
    /// From the next cell's key on: that, its value, and whatever follows them.
    #[inline(always)]
    pub fn bytes_ahead(&self) -> &'a [u8] {
        self.cells.bytes_ahead()
    }

    fn precedes_rival(&self, cell: Cell<'_>) -> bool {
        self.rival.is_none_or(|(rival, tie)| self.order.cells(cell, rival).then(tie).is_lt())
    }
}

impl<'a> Iterator for Run<'a> {
    type Item = (Cell<'a>, Step);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let cell = self.cells.next()?;
        if self.rival.is_some() && self.taken > 0 {
            if self.taken == LONG_RUN_CELLS
                && self.cells.final_cell().is_some_and(|last| self.precedes_rival(last))
            {
                self.rival = None;
            } else if !self.precedes_rival(cell) {
                return None;
            }
        }
        self.taken += 1;
        let (key, last) = (cell.key.bytes(), std::mem::replace(&mut self.last_key, cell.key.bytes()));
        // The row and the family follow their lengths, so equal bytes this far mean equal fields.
        let (shared, row_end) = (common_prefix(key, last), 2 + cell.key.row().len());
        let step = if shared < row_end {
            Step::Row
        } else if shared <= row_end + usize::from(key[row_end]) {
            Step::Family
        } else if key.len() != last.len() || shared < key.len() - Key::SUFFIX_BYTES {
            Step::Column
        } else {
            Step::Version
        };
        Some((cell, step))
    }
}

impl<S: Source> Merge<S> {
    pub fn new(order: RowOrder, sources: Vec<S>, start: Key<'_>) -> Result<Self> {
        let mut merge = Self { order, ranking: Vec::new(), sources, last_key: KeyBuf::default() };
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
    pub fn run(&self) -> Option<Run<'_>> {
        let (&lowest, others) = self.ranking.split_last()?;
        let rival =
            others.last().and_then(|&other| Some((self.sources[other].current()?, lowest.cmp(&other))));
        let (cells, last_key) = (self.sources[lowest].stretch()?, self.last_key.as_key().bytes());
        Some(Run { cells, rival, order: self.order, last_key, taken: 0 })
    }

    /// Moves past the first cells of the run: at least one.
    #[inline]
    pub fn pass(&mut self, cells: usize) -> Result<()> {
        let lowest = *self.ranking.last().expect("a run");
        let last = self.sources[lowest].stretch().and_then(|mut stretch| stretch.nth(cells - 1));
        self.last_key.copy_from(last.expect("a cell of the run").key);
        self.sources[lowest].advance_by(cells)?;
        self.rank(lowest);
        Ok(())
    }

    /// Some cell must have been passed.
    pub fn last_key(&self) -> Key<'_> {
        self.last_key.as_key()
    }

    /// The next cell begins a row, even if that is the same one again.
    pub fn leave_row(&mut self) {
        self.last_key.clear();
    }

    /// As [`Source::mob_value`], for a cell of the run.
    #[cold]
    pub fn mob_value(&self, reference: Cell<'_>) -> Result<Option<Vec<u8>>> {
        self.sources[*self.ranking.last().expect("a run")].mob_value(reference)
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
        let place = self.ranking[..self.ranking.len() - 1].partition_point(comes_after_moved);
        (place + 1..self.ranking.len()).rev().for_each(|later| self.ranking.swap(later - 1, later));
    }
}

impl Source for hfile::Cursor {
    #[inline]
    fn stretch(&self) -> Option<Stretch<'_>> {
        self.stretch()
    }

    #[inline]
    fn advance_by(&mut self, cells: usize) -> Result<()> {
        self.advance_by(cells)
    }

    fn seek(&mut self, key: Key<'_>) -> Result<()> {
        self.seek(key)
    }
}
