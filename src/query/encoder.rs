//! Turns a scan's cells into a format's text, one cell at a time.

use std::sync::Arc;

use crate::error::{Result, fail};
use crate::formats::delimited::Dialect;
use crate::formats::lines::write_cell;
use crate::model::text::{escape, without_final_newline};
use crate::model::{Cell, Column, KeyBuf};

/// Cloned for each range of rows.
#[derive(Clone)]
pub enum Encoder {
    Cells,
    Rows(RowEncoder),
    Keys,
    /// For a result that is made of the number of rows alone.
    Nothing,
}

impl Encoder {
    #[inline]
    pub fn cell(&mut self, out: &mut Vec<u8>, cell: Cell<'_>, starts_row: bool) -> Result<()> {
        match self {
            Self::Cells => write_cell(out, cell),
            Self::Rows(rows) => rows.cell(out, cell, starts_row)?,
            Self::Keys => {
                escape(out, cell.key.row());
                out.push(b'\n');
            }
            Self::Nothing => {}
        }
        Ok(())
    }

    /// Follows the last cell of a range.
    pub fn finish(&mut self, out: &mut Vec<u8>) {
        if let Self::Rows(rows) = self {
            rows.end_row(out);
        }
    }
}

/// Lays each row out under a header.
#[derive(Clone)]
pub struct RowEncoder {
    dialect: Dialect,
    /// In order, each as [`Key::column_bytes`](crate::model::Key::column_bytes).
    columns: Arc<[Vec<u8>]>,
    /// How many columns the open line has, if one is open.
    written: Option<usize>,
}

impl RowEncoder {
    /// Appends the header to `out`.
    pub fn begin(out: &mut Vec<u8>, dialect: Dialect, columns: &[Column]) -> Self {
        out.extend_from_slice(b"row");
        for column in columns {
            out.push(dialect.separator());
            dialect.write_column_name(out, &column.name());
        }
        out.push(b'\n');
        let as_in_keys = |column: &Column| {
            KeyBuf::first_on_column(b"", &column.family, &column.qualifier).as_key().column_bytes().to_vec()
        };
        Self { dialect, columns: columns.iter().map(as_in_keys).collect(), written: None }
    }

    #[inline]
    fn cell(&mut self, out: &mut Vec<u8>, cell: Cell<'_>, starts_row: bool) -> Result<()> {
        if starts_row {
            self.end_row(out);
            self.dialect.write_field(out, cell.key.row());
        }
        let (written, column) = (self.written.get_or_insert(0), cell.key.column_bytes());
        for candidate in &self.columns[*written..] {
            *written += 1;
            out.push(self.dialect.separator());
            if candidate == column {
                self.dialect.write_field(out, without_final_newline(cell.value));
                return Ok(());
            }
        }
        fail!(Invalid, "the store files do not record the column of {:?}: read cells.tsv instead", cell.key)
    }

    #[inline]
    fn end_row(&mut self, out: &mut Vec<u8>) {
        if let Some(written) = self.written.take() {
            out.resize(out.len() + self.columns.len() - written, self.dialect.separator());
            out.push(b'\n');
        }
    }
}
