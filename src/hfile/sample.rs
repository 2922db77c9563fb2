//! Rows that divide a file, taken from its index alone. Index keys are shortened, so they need not exist.

use super::block::Block;
use super::frame::BlockKind;
use super::reader::Reader;
use crate::error::Result;
use crate::model::{Key, RowRange};

impl Reader {
    /// Where HBase would split the file: the row of the middle block, unless it is the first or last row.
    pub fn mid_row(&self) -> Result<Option<Vec<u8>>> {
        let Some((first, last)) = &self.summary().keys else { return Ok(None) };
        let (node, position) = match self.middle {
            Some(middle) => (&self.node(self.levels() - 1, middle.leaf)?, middle.position),
            None => (&self.root, self.root.len() / 2),
        };
        if position >= node.len() {
            let offset = self.trailer.fields.load_on_open_offset;
            return Err(self.frames.corrupt(offset, "the root index points past the middle leaf's end"));
        }
        let row = node.key(position).row();
        Ok((row != first.as_key().row() && row != last.as_key().row()).then(|| row.to_vec()))
    }

    /// A row that lies before `stop`, or before the end if that is empty: by at most `bytes` and a block.
    pub fn row_before(&self, stop: &[u8], bytes: u64) -> Result<Option<Vec<u8>>> {
        let is_before =
            |key: &[u8]| stop.is_empty() || self.summary().order.rows(Key::trusted(key).row(), stop).is_lt();
        let (mut node, mut depth) = (self.root.clone(), 1);
        while let Some(last) = node.partition_point(is_before).checked_sub(1) {
            if depth == self.levels() {
                let is_near =
                    |position: &usize| node.child(*position).offset + bytes >= node.child(last).offset;
                return Ok((0..=last)
                    .rev()
                    .take_while(is_near)
                    .last()
                    .map(|first| node.key(first).row().to_vec()));
            }
            (node, depth) = (self.node(depth, node.child(last))?, depth + 1);
        }
        Ok(None)
    }

    /// Ascending rows that cut the file's part of `rows` into pieces of about `every_bytes`. Neither the
    /// start of the range nor the file's first row is among them.
    pub fn sample_rows(&self, rows: &RowRange, every_bytes: u64) -> Result<Vec<Vec<u8>>> {
        let mut sampler = Sampler { reader: self, rows, every_bytes, next_offset: None, found: Vec::new() };
        sampler.visit(&self.root, 0)?;
        Ok(sampler.found)
    }
}

struct Sampler<'a> {
    reader: &'a Reader,
    rows: &'a RowRange,
    every_bytes: u64,
    /// Where the next piece may start; `None` until the range's first block is found.
    next_offset: Option<u64>,
    found: Vec<Vec<u8>>,
}

impl Sampler<'_> {
    fn visit(&mut self, node: &Block, depth: usize) -> Result<()> {
        let Self { reader, rows, .. } = *self;
        let order = reader.summary().order;
        let compare = |key: &[u8], row| order.rows(Key::trusted(key).row(), row);
        let start = node.partition_point(|key| compare(key, &rows.start).is_le());
        let stop = node.partition_point(|key| rows.stop.is_empty() || compare(key, &rows.stop).is_lt());
        for position in start.saturating_sub(1)..stop {
            let child = node.child(position);
            let is_early = self.next_offset.is_some_and(|next| child.offset < next);
            if depth + 1 == reader.levels() {
                if !is_early {
                    self.cut(node.key(position).row(), child.offset);
                }
            } else if !is_early || reader.node_kind(depth + 1) != BlockKind::LeafIndex {
                // A leaf lies after its data blocks, so an early one need not be read.
                self.visit(&*reader.node(depth + 1, child)?, depth + 1)?;
            }
        }
        Ok(())
    }

    fn cut(&mut self, row: &[u8], offset: u64) {
        if self.next_offset.is_some() {
            let previous = self.found.last().map_or(self.reader.root.key(0).row(), Vec::as_slice);
            if row == previous {
                return;
            }
            self.found.push(row.to_vec());
        }
        self.next_offset = Some(offset.saturating_add(self.every_bytes));
    }
}
