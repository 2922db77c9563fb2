//! Turns a scan's cells into a format's text, one cell at a time.

use std::sync::Arc;

use super::header::{Header, Survey};
use crate::error::{Result, fail};
use crate::formats::delimited::Dialect;
use crate::formats::json::JsonWriter;
use crate::formats::lines::{write_cell, write_raw_cell};
use crate::model::bytes::same_bytes;
use crate::model::text::{Printable, escape, without_final_newline};
use crate::model::{Cell, Column, Number};

/// Cloned for each range of rows, before it has seen any cell.
#[derive(Clone)]
pub enum Encoder {
    Cells,
    RawCells,
    Json(JsonWriter),
    Rows(RowEncoder),
    Keys,
    /// Like the next, it gives one line: the total of its range.
    Count(u64),
    Sum(Column, Number),
    Survey(Survey),
}

impl Encoder {
    #[inline]
    pub fn cell(&mut self, out: &mut Vec<u8>, cell: Cell<'_>, starts_row: bool) -> Result<()> {
        match self {
            Self::Cells => write_cell(out, cell),
            Self::RawCells => write_raw_cell(out, cell),
            Self::Json(json) => json.cell(out, cell, starts_row),
            Self::Rows(rows) => rows.cell(out, cell, starts_row)?,
            Self::Keys => {
                escape(out, cell.key.row());
                out.push(b'\n');
            }
            Self::Count(rows) => *rows += 1,
            Self::Sum(column, total) if cell.key.is_in(column) => match Number::parse(cell.value) {
                Some(number) => *total = total.sum(number),
                None if cell.value.trim_ascii().is_empty() => {}
                None => fail!(
                    Invalid,
                    "{column} in row '{}' is '{}', which is no number: leave such rows out with where=, or give its encoding with types=",
                    Printable(cell.key.row()),
                    Printable(without_final_newline(cell.value))
                ),
            },
            Self::Sum(..) => {}
            Self::Survey(survey) => survey.cell(out, cell.key),
        }
        Ok(())
    }

    /// Follows the last cell of a range.
    pub fn finish(&mut self, out: &mut Vec<u8>) {
        match self {
            Self::Json(json) => json.end_row(out),
            Self::Rows(rows) => rows.end_row(out),
            Self::Count(rows) => out.extend_from_slice(format!("{rows}\n").as_bytes()),
            Self::Sum(_, total) => out.extend_from_slice(format!("{total}\n").as_bytes()),
            Self::Cells | Self::RawCells | Self::Keys | Self::Survey(_) => {}
        }
    }
}

/// Lays each row out under a header.
#[derive(Clone)]
pub struct RowEncoder {
    dialect: Dialect,
    header: Arc<Header>,
    /// How many columns the open line has, if one is open.
    written: Option<usize>,
}

impl RowEncoder {
    pub fn new(dialect: Dialect, header: Arc<Header>) -> Self {
        Self { dialect, header, written: None }
    }

    #[inline]
    fn cell(&mut self, out: &mut Vec<u8>, cell: Cell<'_>, starts_row: bool) -> Result<()> {
        if starts_row {
            self.end_row(out);
            self.dialect.write_field(out, cell.key.row());
        }
        let (written, column) = (self.written.get_or_insert(0), cell.key.column_bytes());
        while let Some(candidate) = self.header.get(*written) {
            *written += 1;
            out.push(self.dialect.separator());
            if same_bytes(candidate, column) {
                self.dialect.write_field(out, without_final_newline(cell.value));
                return Ok(());
            }
        }
        fail!(Invalid, "the store files do not record the column of {:?}: read cells.tsv instead", cell.key)
    }

    #[inline]
    fn end_row(&mut self, out: &mut Vec<u8>) {
        if let Some(written) = self.written.take() {
            out.resize(out.len() + self.header.len() - written, self.dialect.separator());
            out.push(b'\n');
        }
    }
}
