//! Cells whose keys and values are turned into text, as `types=` says.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::model::text::Printable;
use crate::model::{Batch, Cell, Column, Cursor, KeyBuf, Types, limits};

pub(super) struct Decoded {
    cursor: Box<dyn Cursor>,
    types: Arc<Types>,
    input: Batch,
    row: Vec<u8>,
    key: KeyBuf,
    value: Vec<u8>,
}

impl Decoded {
    pub fn new(cursor: Box<dyn Cursor>, types: Arc<Types>) -> Self {
        let (input, row, key, value) = Default::default();
        Self { cursor, types, input, row, key, value }
    }
}

impl Cursor for Decoded {
    fn fill(&mut self, batch: &mut Batch) -> Result<bool> {
        batch.clear();
        let more = self.cursor.fill(&mut self.input)?;
        for (Cell { mut key, mut value, seq, .. }, starts_row) in self.input.cells_by_row() {
            let (row, (family, qualifier)) = (key.row(), key.column());
            if let Some(packing) = &self.types.row {
                if starts_row {
                    self.row.clear();
                    packing.decode(&mut self.row, row).map_err(|error| error.at("types=row"))?;
                    limits::check_size("text of a row key", self.row.len(), u16::MAX.into())?;
                }
                self.key.set(&self.row, family, qualifier, key.timestamp(), key.kind());
                key = self.key.as_key();
            }
            // Markers and listed keys have no value.
            if let Some(packing) = self.types.of(family, qualifier).filter(|_| !value.is_empty()) {
                let in_cell = |error: Error| {
                    error.at(format_args!(
                        "types={} in row '{}'",
                        Column::new(family, qualifier),
                        Printable(key.row())
                    ))
                };
                self.value.clear();
                packing.decode(&mut self.value, value).map_err(in_cell)?;
                value = &self.value;
            }
            batch.push(Cell::new(key, value, seq), starts_row);
        }
        Ok(more)
    }
}
