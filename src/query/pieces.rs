//! A scan as text, piece by piece: its first rows on the caller's thread, and many more on several.

use std::sync::Arc;

use super::Plan;
use super::encoder::Encoder;
use super::parallel::Parallel;
use super::part::Part;
use crate::error::Result;
use crate::model::{Batch, RowOrder, Scan, TableView};

/// A result with fewer rows is not worth a thread.
const ROWS_BEFORE_THREADS: u64 = 4096;

pub struct Pieces {
    view: Arc<dyn TableView>,
    plan: Arc<Plan>,
    scan: Scan,
    stage: Stage,
}

enum Stage {
    First(Box<Part>),
    Rest(Box<Parallel>),
    Done,
}

impl Pieces {
    /// `scan` is the plan's, or a part of it.
    pub fn new(view: &Arc<dyn TableView>, plan: &Arc<Plan>, scan: Scan) -> Result<Self> {
        let (view, plan) = (view.clone(), plan.clone());
        let mut handover =
            (scan.is_divisible() && view.row_order() == RowOrder::Plain).then_some(ROWS_BEFORE_THREADS);
        // Rows that are sifted out are not counted, and the text of a decoded key is no place to go on from.
        if handover.take_if(|_| scan.sifts() || plan.types.row.is_some()).is_some() {
            let parallel = Parallel::new(&view, &plan, scan.clone())?;
            if parallel.has_several_parts() {
                return Ok(Self { view, plan, scan, stage: Stage::Rest(parallel.into()) });
            }
        }
        let first = Part::open(&*view, &plan, &scan, handover)?;
        Ok(Self { view, plan, scan, stage: Stage::First(first.into()) })
    }

    /// All the cells, if they fit one batch. Call it at most once, before any piece is taken.
    pub fn peek_whole(&mut self) -> Result<Option<&Batch>> {
        if let Stage::First(part) = &mut self.stage { part.peek_whole() } else { Ok(None) }
    }

    /// Appends the next piece, which may be empty. Returns false if there was none. The encoder is always the same.
    pub fn next(&mut self, encoder: &Encoder, out: &mut Vec<u8>) -> Result<bool> {
        match &mut self.stage {
            Stage::First(part) => {
                if !part.step(encoder, out)? {
                    self.stage = match part.handover_row.take() {
                        Some(last) => {
                            self.scan.pass(&last);
                            Stage::Rest(Parallel::new(&self.view, &self.plan, self.scan.clone())?.into())
                        }
                        None => Stage::Done,
                    };
                }
                Ok(true)
            }
            Stage::Rest(rest) => rest.step(encoder, out),
            Stage::Done => Ok(false),
        }
    }
}
