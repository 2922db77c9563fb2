//! The text of one query, made as it is read.

use std::sync::Arc;

use super::encoder::{Encoder, RowEncoder};
use super::parallel::Parallel;
use super::part::Part;
use super::{Format, Query, header};
use crate::error::{Error, Result};
use crate::model::{RowRange, Scan, TableView};

/// A result with fewer rows is not worth a thread.
const ROWS_BEFORE_THREADS: u64 = 4096;

pub struct Output {
    view: Arc<dyn TableView>,
    scan: Scan,
    format: Format,
    stage: Stage,
}

enum Stage {
    Unopened,
    /// On the caller's thread: the first rows, or all of them if there is a limit.
    First(Part, Encoder),
    Rest(Parallel),
    Done,
    /// The text has a gap here, so no more of it may follow.
    Failed(Error),
}

impl Output {
    /// Reads nothing yet.
    pub fn new(view: Arc<dyn TableView>, query: &Query, format: &Format) -> Self {
        let scan = Scan { limit: query.limit, ..format.scan(query.rows()) };
        Self { view, scan, format: *format, stage: Stage::Unopened }
    }

    /// Appends the next piece of text, which is never empty. Returns false, and appends nothing, at the end.
    pub fn next_chunk(&mut self, out: &mut Vec<u8>) -> Result<bool> {
        let before = out.len();
        while out.len() == before && !matches!(self.stage, Stage::Done) {
            if let Err(error) = self.step(out) {
                out.truncate(before);
                self.stage = Stage::Failed(error.clone());
                return Err(error);
            }
        }
        Ok(out.len() > before)
    }

    fn step(&mut self, out: &mut Vec<u8>) -> Result<()> {
        match &mut self.stage {
            Stage::Unopened => self.stage = self.open(out)?,
            Stage::First(part, encoder) => {
                if part.step(encoder, out)? {
                    return Ok(());
                }
                let rows = part.rows;
                let Some(last) = &part.handover_row else {
                    self.finish(out, rows);
                    return Ok(());
                };
                let mut scan = self.scan.clone();
                scan.rows.start = RowRange::single(last).stop;
                let mut rest = Parallel::new(self.view.clone(), scan, encoder.clone())?;
                rest.rows = rows;
                self.stage = Stage::Rest(rest);
            }
            Stage::Rest(rest) => {
                if !rest.step(out)? {
                    let rows = rest.rows;
                    self.finish(out, rows);
                }
            }
            Stage::Done => {}
            Stage::Failed(error) => return Err(error.clone()),
        }
        Ok(())
    }

    fn open(&self, out: &mut Vec<u8>) -> Result<Stage> {
        let handover = self.scan.limit.is_none().then_some(ROWS_BEFORE_THREADS);
        let mut first = Part::open(&*self.view, &self.scan, handover)?;
        let encoder = match self.format {
            Format::Cells => Encoder::Cells,
            Format::Rows(dialect) => {
                let columns = header::columns(&*self.view, &self.scan, &mut first)?;
                Encoder::Rows(RowEncoder::begin(out, dialect, &columns))
            }
            Format::Keys => Encoder::Keys,
            Format::Count => Encoder::Nothing,
        };
        Ok(Stage::First(first, encoder))
    }

    fn finish(&mut self, out: &mut Vec<u8>, rows: u64) {
        if self.format == Format::Count {
            out.extend_from_slice(format!("{rows}\n").as_bytes());
        }
        self.stage = Stage::Done;
    }
}
