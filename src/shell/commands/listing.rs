//! The lines that `get` and `scan` print for their cells.

use super::reads::take_count;
use super::regions::spell_region;
use crate::error::{Error, Result, fail};
use crate::layout::meta;
use crate::model::text::Printable;
use crate::model::{Batch, Cell, Column, Cursor, Kind, TableName, Timestamp};
use crate::shell::arguments::Options;
use crate::shell::converter::Converter;
use crate::shell::printer::Printer;
use crate::shell::{Reply, Value};

pub struct Listing {
    printer: Printer,
    is_meta: bool,
    converters: Vec<(Column, Converter)>,
    default: Converter,
    /// In characters, of the timestamp and the value together.
    max_length: Option<u64>,
    /// Cells that were written together follow one another, so the last time is kept as text.
    time: Option<(Timestamp, String)>,
}

impl Listing {
    pub fn new(
        table: &TableName,
        printer: Printer,
        converters: Vec<(Column, Converter)>,
        options: &mut Options,
    ) -> Result<Self> {
        if options.take("FORMATTER_CLASS", Value::into_string)?.is_some_and(|class| class != Converter::CLASS)
        {
            fail!(Unsupported, "FORMATTER_CLASS can only be {}", Converter::CLASS);
        }
        let default = options
            .take("FORMATTER", |name, what| Converter::parse(&name.into_string(what)?))?
            .unwrap_or_default();
        let (is_meta, max_length) = (*table == meta::meta_table(), take_count(options, "MAXLENGTH")?);
        Ok(Self { printer, is_meta, converters, default, max_length, time: None })
    }

    pub fn of_one_row(self, cursor: Box<dyn Cursor>, reply: &mut Reply) {
        self.printer.header(&mut reply.text, "COLUMN", "CELL");
        self.page(cursor, None, reply, |listing, cell, [left, right]| {
            listing.column(left, cell)?;
            listing.content(right, cell)
        });
    }

    /// With `batch`, a row comes in parts of that many cells, and each part counts as a row.
    pub fn of_rows(self, cursor: Box<dyn Cursor>, batch: Option<u64>, reply: &mut Reply) {
        self.printer.header(&mut reply.text, "ROW", "COLUMN+CELL");
        self.page(cursor, batch, reply, |listing, cell, [left, right]| {
            listing.default.for_names().show(left, cell.key.row())?;
            right.extend_from_slice(b"column=");
            listing.column(right, cell)?;
            right.extend_from_slice(b", ");
            listing.content(right, cell)
        });
    }

    fn page(
        mut self,
        mut cursor: Box<dyn Cursor>,
        part_cells: Option<u64>,
        reply: &mut Reply,
        fill: fn(&mut Self, Cell<'_>, &mut [Vec<u8>; 2]) -> Result<()>,
    ) {
        let (mut batch, mut columns, mut parts, mut in_part) =
            (Batch::default(), [Vec::new(), Vec::new()], 0_u64, 0);
        reply.pages = Some(Box::new(move |reply| {
            let more = cursor.fill(&mut batch)?;
            for (cell, starts_row) in batch.cells_by_row() {
                if starts_row || Some(in_part) == part_cells {
                    (parts, in_part) = (parts + 1, 0);
                }
                in_part += 1;
                columns.iter_mut().for_each(Vec::clear);
                fill(&mut self, cell, &mut columns)?;
                self.printer.row(&mut reply.text, &columns[0], &columns[1]);
            }
            if !more {
                reply.footer(parts);
            }
            Ok(more)
        }));
    }

    fn column(&self, out: &mut Vec<u8>, cell: Cell<'_>) -> Result<()> {
        self.default.for_names().show(out, cell.key.family())?;
        out.push(b':');
        self.default.for_names().show(out, cell.key.qualifier())
    }

    fn content(&mut self, out: &mut Vec<u8>, Cell { key, value, .. }: Cell<'_>) -> Result<()> {
        let start = out.len();
        self.time.take_if(|(last, _)| *last != key.timestamp());
        let (_, time) =
            self.time.get_or_insert_with(|| (key.timestamp(), self.printer.timestamp(key.timestamp())));
        let label: &[u8] = if key.kind() == Kind::Put { b", value=" } else { b", type=" };
        [b"timestamp=", time.as_bytes(), label].iter().for_each(|part| out.extend_from_slice(part));
        if key.kind() != Kind::Put {
            out.extend_from_slice(key.kind().to_string().as_bytes());
        } else if let Some(region) = self.is_meta.then(|| meta::described_region(value)).flatten() {
            out.extend_from_slice(spell_region(&region).as_bytes());
        } else {
            let own = self
                .converters
                .iter()
                .find(|(column, _)| key.column() == (&column.family, &column.qualifier));
            let in_cell = |error: Error| {
                error.at(format_args!(
                    "{} in row '{}'",
                    Column::new(key.family(), key.qualifier()),
                    Printable(key.row())
                ))
            };
            own.map_or(self.default, |&(_, own)| own).show(out, value).map_err(in_cell)?;
        }
        if let Some(most) = self.max_length {
            let cut = String::from_utf8_lossy(&out[start..]).char_indices().nth(most as usize);
            out.truncate(cut.map_or(usize::MAX, |(at, _)| start + at));
        }
        Ok(())
    }
}
