//! Whole rows in the sort.
//!
//! The sort key is the row key. The rest is a field for each of the file's columns, in their order. Where
//! records differ in their columns, it is a family, a qualifier and a value for each cell.

use super::Loaded;
use super::shape::{Distinct, Families, Shape};
use crate::error::Result;
use crate::model::text::Printable;
use crate::model::{Address, CellSink, Column};
use crate::sort::record::{put_field, take_field};

#[derive(Default)]
pub struct Rows {
    /// Empty if each record names its own.
    columns: Vec<Column>,
}

impl Rows {
    pub fn of(columns: impl Iterator<Item = Column>) -> Self {
        Self { columns: columns.collect() }
    }
}

#[inline]
pub fn put_named(rest: &mut Vec<u8>, column: &Column, value: &[u8]) {
    if !value.is_empty() {
        [&column.family, &column.qualifier, value].into_iter().for_each(|field| put_field(rest, field));
    }
}

impl Shape for Rows {
    fn unpack(&self, records: Distinct<'_>, _: &Families, sink: &mut dyn CellSink) -> Result<Loaded> {
        let mut loaded = Loaded::default();
        records.for_each(|row, _, mut rest| {
            let cells_before = loaded.cells;
            for column in &self.columns {
                let value = take_field(&mut rest);
                if !value.is_empty() {
                    sink.put(Address::new(row, column), None, value)?;
                    loaded.cells += 1;
                }
            }
            while !rest.is_empty() {
                let [family, qualifier, value] = [(); 3].map(|()| take_field(&mut rest));
                sink.put(Address { row, family, qualifier }, None, value)?;
                loaded.cells += 1;
            }
            loaded.rows += u64::from(loaded.cells > cells_before);
            Ok(())
        })?;
        Ok(loaded)
    }

    fn row_prefix<'k>(&self, key: &'k [u8]) -> &'k [u8] {
        key
    }

    fn describe(&self, key: &[u8]) -> String {
        format!("the key '{}'", Printable(key))
    }
}
