//! One range of a query's rows, turned into text in steps of bounded size.

use std::mem;

use super::Plan;
use super::encoder::Encoder;
use crate::error::Result;
use crate::model::{Batch, Cursor, Scan, TableView};

pub struct Part {
    /// `None` once it has ended.
    cursor: Option<Box<dyn Cursor>>,
    batch: Batch,
    /// How many of the batch's cells are text already.
    encoded: usize,
    /// The batch after it, if that was read early.
    ahead: Batch,
    /// Its own copy, from the first step on.
    encoder: Option<Encoder>,
    rows: u64,
    /// The row at which this part hands over to others, counted from 1.
    handover: Option<u64>,
    /// That row's key, once it is reached.
    pub handover_row: Option<Vec<u8>>,
}

impl Part {
    /// With `handover`, the part is only that many first rows of the scan.
    pub fn open(view: &dyn TableView, plan: &Plan, scan: &Scan, handover: Option<u64>) -> Result<Self> {
        let mut cursor = plan.cursor(view, &Scan { limit: handover.or(scan.limit), ..scan.clone() })?;
        let mut batch = Batch::default();
        let cursor = cursor.fill(&mut batch)?.then_some(cursor);
        Ok(Self {
            cursor,
            batch,
            encoded: 0,
            ahead: Batch::default(),
            encoder: None,
            rows: 0,
            handover,
            handover_row: None,
        })
    }

    /// All the cells of the scan, if they fit one batch.
    pub fn peek_whole(&mut self) -> Result<Option<&Batch>> {
        self.read_ahead()?;
        let rows = || self.batch.cells_by_row().filter(|&(_, starts_row)| starts_row).count() as u64;
        Ok((self.cursor.is_none() && self.handover != Some(rows())).then_some(&self.batch))
    }

    fn read_ahead(&mut self) -> Result<()> {
        if let Some(cursor) = &mut self.cursor
            && self.ahead.is_empty()
            && !cursor.fill(&mut self.ahead)?
        {
            self.cursor = None;
        }
        Ok(())
    }

    /// Appends the text of at most one batch. Returns false if that was the last of it.
    pub fn step(&mut self, encoder: &Encoder, out: &mut Vec<u8>) -> Result<bool> {
        // Sparse rows under a wide header make far more text than their cells hold.
        const MAX_STEP_BYTES: usize = 256 << 10;
        let own = self.encoder.get_or_insert_with(|| encoder.clone());
        let full = out.len() + MAX_STEP_BYTES;
        for (cell, starts_row) in self.batch.cells_by_row().skip(self.encoded) {
            if starts_row {
                if out.len() > full {
                    return Ok(true);
                }
                self.rows += 1;
                if self.handover == Some(self.rows) {
                    self.handover_row = Some(cell.key.row().to_vec());
                }
            }
            own.cell(out, cell, starts_row)?;
            self.encoded += 1;
        }
        self.batch.clear();
        self.encoded = 0;
        self.read_ahead()?;
        mem::swap(&mut self.batch, &mut self.ahead);
        if let Some(mut own) = self.encoder.take_if(|_| self.batch.is_empty()) {
            own.finish(out);
        }
        Ok(!self.batch.is_empty())
    }
}
