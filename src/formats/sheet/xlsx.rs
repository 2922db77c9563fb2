//! `rows.xlsx`: one worksheet, compressed as its rows come. Text is stored as text, and is never a formula.

use std::io::{self, Write};
use std::sync::Arc;

use parking_lot::Mutex;
use rust_xlsxwriter::{DocProperties, ExcelDateTime, Workbook, XlsxError};

use super::{Heading, Sheet, fields};
use crate::error::{Error, Result, fail};
use crate::formats::delimited::as_text;
use crate::model::Type;
use crate::model::text::{Printable, unescape};

const MAX_COLUMNS: usize = 16_384;
/// A spreadsheet would round a longer integer, so that stays text.
const MAX_DIGITS: usize = 15;

pub struct Xlsx {
    workbook: Workbook,
    ready: Ready,
    headings: Vec<Heading>,
    rows: u32,
}

/// What the workbook has written, and the reader has yet to take.
#[derive(Clone, Default)]
struct Ready(Arc<Mutex<Vec<u8>>>);

impl Write for Ready {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Xlsx {
    /// Beneath the header.
    pub const MAX_ROWS: u64 = 1_048_575;

    pub fn too_many_rows() -> Error {
        Error::TooLarge(format!(
            "a worksheet holds {} rows: add limit=, or read rows.csv or rows.parquet",
            Self::MAX_ROWS
        ))
    }

    pub fn new(headings: Vec<Heading>) -> Result<Self> {
        if headings.len() > MAX_COLUMNS {
            fail!(TooLarge, "a worksheet holds {MAX_COLUMNS} columns: add columns=, or read rows.jsonl");
        }
        let mut xlsx = Self { workbook: Workbook::new(), ready: Ready::default(), headings, rows: 0 };
        xlsx.begin().map_err(refused).map(|()| xlsx)
    }

    fn begin(&mut self) -> Result<(), XlsxError> {
        // The clock would make a stream that is read twice differ.
        let properties = DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(1980, 1, 1)?);
        self.workbook
            .set_properties(&properties)
            .set_zip_compression_level(2)
            .save_to_writer_start(self.ready.clone())?;
        let sheet = self.workbook.add_worksheet_with_streaming()?.set_freeze_panes(1, 0)?;
        self.headings
            .iter()
            .zip(0..)
            .try_for_each(|(heading, column)| sheet.write_string(0, column, as_text(&heading.name)).map(drop))
    }
}

impl Sheet for Xlsx {
    fn add(&mut self, line: &[u8], out: &mut Vec<u8>) -> Result<()> {
        if u64::from(self.rows) == Self::MAX_ROWS {
            return Err(Self::too_many_rows());
        }
        self.rows += 1;
        let (sheet, row) = (self.workbook.worksheet_from_index(0).map_err(refused)?, self.rows);
        for ((field, heading), column) in
            fields(line).zip(&self.headings).zip(0..).filter(|((field, _), _)| !field.is_empty())
        {
            let field = unescape(field)?;
            let text = as_text(&field);
            let fits = |of_type: &Type| {
                of_type.is_number()
                    && (*of_type != Type::Long || text.trim_start_matches('-').len() <= MAX_DIGITS)
            };
            let number = heading
                .of_type
                .filter(fits)
                .and_then(|_| text.parse::<f64>().ok())
                .filter(|number| number.is_finite());
            let written = match number {
                Some(number) => sheet.write_number(row, column, number),
                None if heading.of_type == Some(Type::Bool) => {
                    sheet.write_boolean(row, column, text == "true")
                }
                None => sheet.write_string(row, column, text),
            };
            let key = || Printable(fields(line).next().unwrap_or_default());
            written.map_err(|error| {
                refused(error).at(format_args!("{} in row '{}'", Printable(&heading.name), key()))
            })?;
        }
        out.append(&mut self.ready.0.lock());
        Ok(())
    }

    fn finish(&mut self, out: &mut Vec<u8>) -> Result<()> {
        self.workbook.save_to_writer_finish().map_err(refused)?;
        out.append(&mut self.ready.0.lock());
        Ok(())
    }
}

fn refused(error: XlsxError) -> Error {
    Error::TooLarge(format!(
        "a worksheet cannot hold this, so read rows.csv or rows.parquet instead: {error}"
    ))
}
