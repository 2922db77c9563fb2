//! The result of one query, made as it is read.

use std::sync::Arc;

use super::encoder::{Encoder, RowEncoder};
use super::header::Header;
use super::pieces::Pieces;
use super::{Format, Plan};
use crate::error::{Error, Result};
use crate::formats::delimited::Dialect;
use crate::formats::json::JsonWriter;
use crate::formats::lines::write_loss;
use crate::formats::sheet::{Aligned, Heading, Parquet, Sheet, Total, Xlsx};
use crate::interrupt;
use crate::model::{Batch, Number, Packing, Scan, TableView};

pub struct Output(State);

enum State {
    Unopened(Arc<dyn TableView>, Arc<Plan>),
    Open(Box<Open>),
    Done,
    /// The result has a gap here, so no more of it may follow.
    Failed(Error),
}

struct Open {
    pieces: Pieces,
    encoder: Encoder,
    /// For a result that is more than its pieces. They are then lines of TSV, which the sheet takes one by one.
    sheet: Option<Box<dyn Sheet>>,
    lines: Vec<u8>,
}

impl Output {
    /// Reads nothing yet.
    pub fn new(view: Arc<dyn TableView>, plan: Arc<Plan>) -> Self {
        Self(State::Unopened(view, plan))
    }

    /// Does a bounded amount of work, and appends what that gives, if anything. Returns false once all has been given.
    pub fn next_chunk(&mut self, out: &mut Vec<u8>) -> Result<bool> {
        let before = out.len();
        let next = match &mut self.0 {
            State::Unopened(_, plan) if plan.format == Format::Lost => {
                plan.losses.iter().for_each(|loss| write_loss(out, loss));
                Ok(Some(State::Done))
            }
            State::Unopened(view, plan) => {
                Open::new(view, plan, out).map(|open| Some(State::Open(open.into())))
            }
            State::Open(open) => {
                interrupt::check().and_then(|()| open.step(out)).map(|more| (!more).then_some(State::Done))
            }
            State::Done => return Ok(false),
            State::Failed(error) => return Err(error.clone()),
        };
        match next {
            Ok(next) => next.into_iter().for_each(|next| self.0 = next),
            Err(error) => {
                out.truncate(before);
                self.0 = State::Failed(error.clone());
                return Err(error);
            }
        }
        Ok(true)
    }
}

impl Open {
    fn new(view: &Arc<dyn TableView>, plan: &Arc<Plan>, out: &mut Vec<u8>) -> Result<Self> {
        let (raw, total) = (plan.scan.raw, || -> Option<Box<dyn Sheet>> { Some(Box::new(Total::default())) });
        let (encoder, sheet) = match (&plan.format, &plan.summed) {
            (_, Some(column)) => (Encoder::Sum(column.clone(), Number::ZERO), total()),
            (Format::Count, _) => (Encoder::Count(0), total()),
            (Format::Keys, _) => (Encoder::Keys, None),
            (Format::Cells, _) => (if raw { Encoder::RawCells } else { Encoder::Cells }, None),
            (Format::JsonCells, _) => (Encoder::Json(JsonWriter::of_cells(plan.types.clone(), raw)), None),
            (Format::JsonRows, _) => (Encoder::Json(JsonWriter::of_rows(plan.types.clone())), None),
            _ => return Self::under_header(view, plan, out),
        };
        Ok(Self { pieces: Pieces::new(view, plan, plan.scan.clone())?, encoder, sheet, lines: Vec::new() })
    }

    fn under_header(view: &Arc<dyn TableView>, plan: &Arc<Plan>, out: &mut Vec<u8>) -> Result<Self> {
        if plan.format == Format::Xlsx {
            check_fits_workbook(&**view, &plan.scan)?;
        }
        let (header, pieces) = Header::find(view, plan)?;
        let heading =
            |name, packing: Option<&Packing>| Heading { name, of_type: packing.and_then(Packing::single) };
        let columns = header.columns().map(|column| heading(column.name(), plan.types.of_column(&column)));
        let headings = std::iter::once(heading(b"row".to_vec(), plan.types.row.as_ref())).chain(columns);
        let (dialect, sheet): (_, Option<Box<dyn Sheet>>) = match plan.format {
            Format::Rows(dialect) => {
                dialect.write_header(out, headings.map(|heading| heading.name));
                (dialect, None)
            }
            Format::Parquet => (Dialect::Tsv, Some(Box::new(Parquet::new(headings.collect())?))),
            Format::Xlsx => (Dialect::Tsv, Some(Box::new(Xlsx::new(headings.collect())?))),
            _ => (Dialect::Tsv, Some(Box::new(Aligned::new(headings.collect())))),
        };
        Ok(Self {
            pieces,
            encoder: Encoder::Rows(RowEncoder::new(dialect, header.into())),
            sheet,
            lines: Vec::new(),
        })
    }

    /// Returns false if that was the last of the result.
    fn step(&mut self, out: &mut Vec<u8>) -> Result<bool> {
        let Some(sheet) = &mut self.sheet else { return self.pieces.next(&self.encoder, out) };
        let (searched, mut start) = (self.lines.len(), 0);
        if !self.pieces.next(&self.encoder, &mut self.lines)? {
            return sheet.finish(out).map(|()| false);
        }
        for end in memchr::memchr_iter(b'\n', &self.lines[searched..]).map(|end| searched + end) {
            sheet.add(&self.lines[std::mem::replace(&mut start, end + 1)..end], out)?;
        }
        self.lines.drain(..start);
        Ok(true)
    }
}

/// Counting rows is far quicker than writing them. Where they must be sifted, the workbook finds out for itself.
fn check_fits_workbook(view: &dyn TableView, scan: &Scan) -> Result<()> {
    if scan.sifts() || scan.limit.is_some_and(|limit| limit <= Xlsx::MAX_ROWS) {
        return Ok(());
    }
    let surplus = Scan {
        keys_only: true,
        offset: scan.offset.saturating_add(Xlsx::MAX_ROWS),
        limit: Some(1),
        ..scan.clone()
    };
    if view.scan(&surplus)?.fill(&mut Batch::default())? { Err(Xlsx::too_many_rows()) } else { Ok(()) }
}
