//! Excel workbooks. The cells of one sheet are streamed; the table of shared strings is held in memory.

use std::io::{BufReader, Write};
use std::sync::Arc;

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use super::tabular::Tabular;
use super::text::Lines;
use super::whole::Container;
use crate::disk::ReadFile;
use crate::error::{Error, Result, fail};
use crate::formats::splitter::Fields;
use crate::import::Options;
use crate::import::file_kind::Format;
use crate::import::header::is_like;
use crate::import::spooled::Position;
use crate::import::staging::Staging;
use crate::model::text::Printable;

const MAX_COLUMNS: usize = 16_384;
/// Of all but the worksheets, once decompressed. The shared strings are nearly all of it.
const MAX_HELD_BYTES: u64 = 512 << 20;
const DAY_MS: f64 = 86_400_000.0;

pub const CONTAINER: Container = Container {
    format: Format::Xlsx,
    signature: b"PK",
    may_end_in: |tail| tail.starts_with(b"PK\x05\x06") && tail.ends_with(&[0, 0]),
    is_whole: |_| true,
    read,
};

type Workbook = Xlsx<BufReader<Position>>;

fn damaged(cause: XlsxError) -> Error {
    Error::Invalid(format!(
        "the xlsx file is damaged or cut short: {}",
        Printable(cause.to_string().as_bytes())
    ))
}

fn read(file: Arc<dyn ReadFile>, options: &Options, staging: &mut Staging) -> Result<()> {
    if held_bytes(file.clone()).map_err(|cause| damaged(cause.into()))? > MAX_HELD_BYTES {
        fail!(
            TooLarge,
            "the workbook's text is over the limit of {MAX_HELD_BYTES} bytes: save the sheet as CSV"
        );
    }
    let mut workbook = Workbook::new(BufReader::new(Position { file, offset: 0 })).map_err(damaged)?;
    let Some(sheet) = choose_sheet(&mut workbook, options)? else { return Ok(()) };
    let mut cells = workbook.worksheet_cells_reader(&sheet).map_err(damaged)?;
    let mut table = Tabular::new(Format::Xlsx, options, &mut staging.families)?;
    let mut end_row = |fields: &mut Fields, row: u64, staging: &mut Staging| {
        fields.pad(table.width());
        staging.record(row, |staging| table.read(&fields.as_record(row), staging)).map(|()| fields.clear())
    };
    let (mut fields, mut open_row) = (Fields::default(), 0);
    while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(damaged)? {
        let (row, field) = (u64::from(cell.pos.0) + 1, cell.pos.1 as usize);
        if row <= options.skip_lines.unwrap_or(0) || (is_empty(&cell.value) && cell.formula.is_none()) {
            continue;
        }
        if row != open_row {
            end_row(&mut fields, std::mem::replace(&mut open_row, row), staging)?;
        }
        if !(fields.count()..MAX_COLUMNS).contains(&field) {
            fail!(Invalid, "row {row}: the xlsx file is damaged: its cells are out of order");
        }
        if !is_empty(&cell.value) || cell.value == DataRef::Empty {
            fields.pad(field);
            write_value(&mut fields.text, &cell.value)
                .map_err(|error| error.at(format_args!("row {row}: field {}", field + 1)))?;
            fields.end_field();
        }
    }
    end_row(&mut fields, open_row, staging)
}

fn held_bytes(file: Arc<dyn ReadFile>) -> zip::result::ZipResult<u64> {
    let mut archive = zip::ZipArchive::new(BufReader::new(Position { file, offset: 0 }))?;
    (0..archive.len()).try_fold(0_u64, |total, index| {
        let part = archive.by_index_raw(index)?;
        let name = part.name_raw();
        let is_held = name.ends_with(b".xml")
            && !name.starts_with(b"xl/worksheets/")
            && !name.starts_with(b"xl/pivotCache/");
        Ok(total.saturating_add(if is_held { part.size() } else { 0 }))
    })
}

fn is_empty(value: &DataRef<'_>) -> bool {
    matches!(value, DataRef::Empty | DataRef::SharedString(""))
        || matches!(value, DataRef::String(text) if text.is_empty())
}

/// `None` if no sheet holds anything.
fn choose_sheet(workbook: &mut Workbook, options: &Options) -> Result<Option<String>> {
    let mut sheets = workbook.sheets_metadata().to_vec();
    sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    let names = |sheets: &[calamine::Sheet]| {
        let names: Vec<_> = sheets.iter().map(|sheet| &*sheet.name).collect();
        Printable(names.join(", ").as_bytes()).to_string()
    };
    if let Some(wanted) = &options.sheet {
        let exact = sheets.iter().find(|sheet| sheet.name.as_bytes() == wanted);
        let Some(sheet) =
            exact.or_else(|| sheets.iter().find(|sheet| is_like(sheet.name.as_bytes(), wanted)))
        else {
            fail!(Invalid, "sheet={} names none of the sheets ({})", Printable(wanted), names(&sheets));
        };
        return Ok(Some(sheet.name.clone()));
    }
    let mut filled = Vec::new();
    for sheet in sheets {
        if has_values(workbook, &sheet.name).map_err(damaged)? {
            filled.push(sheet);
        }
    }
    // Hidden sheets hold such things as the choices of drop-down lists.
    if filled.iter().any(|sheet| sheet.visible == SheetVisible::Visible) {
        filled.retain(|sheet| sheet.visible == SheetVisible::Visible);
    }
    if filled.len() > 1 {
        fail!(Invalid, "several sheets hold data ({}): import under sheet=NAME/", names(&filled));
    }
    Ok(filled.pop().map(|sheet| sheet.name))
}

fn has_values(workbook: &mut Workbook, sheet: &str) -> Result<bool, XlsxError> {
    let mut cells = workbook.worksheet_cells_reader(sheet)?;
    while let Some(cell) = cells.next_cell()? {
        if !is_empty(cell.get_value()) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn write_value(out: &mut Vec<u8>, value: &DataRef<'_>) -> Result<()> {
    match value {
        DataRef::SharedString(text) => out.extend_from_slice(text.as_bytes()),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            out.extend_from_slice(text.as_bytes())
        }
        DataRef::Int(number) => _ = write!(out, "{number}"),
        DataRef::Float(number) if *number == 0.0 || (1e-7..1e21).contains(&number.abs()) => {
            _ = write!(out, "{number}")
        }
        DataRef::Float(number) => _ = write!(out, "{number:e}"),
        DataRef::Bool(truth) => _ = write!(out, "{truth}"),
        DataRef::DateTime(moment) => write_moment(out, moment)?,
        DataRef::Error(error) => fail!(
            Invalid,
            "the cell holds the error {}: mend it or clear it",
            Printable(error.to_string().as_bytes())
        ),
        DataRef::Empty => fail!(
            Invalid,
            "the formula was saved without its value: open the workbook in a spreadsheet program and save it"
        ),
    }
    Ok(())
}

/// Excel has one type for a date, a time of day and both: the number of days.
fn write_moment(out: &mut Vec<u8>, moment: &ExcelDateTime) -> Result<()> {
    let days = moment.as_f64();
    let mut ms = (days.abs() * DAY_MS).round() as u64;
    if moment.is_duration() {
        out.extend((days < 0.0).then_some(b'-'));
    } else if !(0.0..2_958_466.0).contains(&days) {
        fail!(Invalid, "{days} is formatted as a date, but is outside the years 1900 to 9999");
    } else if days >= 1.0 {
        let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
        _ = write!(out, "{year:04}-{month:02}-{day:02}");
        ms = ((u64::from(hour) * 60 + u64::from(minute)) * 60 + u64::from(second)) * 1000 + u64::from(milli);
        if ms == 0 {
            return Ok(());
        }
        out.push(b'T');
    }
    _ = write!(out, "{:02}:{:02}:{:02}", ms / 3_600_000, ms / 60_000 % 60, ms / 1000 % 60);
    if !ms.is_multiple_of(1000) {
        _ = write!(out, ".{:03}", ms % 1000);
    }
    Ok(())
}
