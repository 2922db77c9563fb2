//! `rows.parquet`: a string column for each heading, unless it has a type. An empty field is a null.

use std::borrow::Cow;
use std::str::FromStr;
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::column::writer::ColumnWriter;
use parquet::data_type::ByteArray;
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{ColumnPath, Type as Field};

use super::{Heading, Sheet, fields};
use crate::error::{Error, Result, fail};
use crate::formats::delimited::as_text;
use crate::model::Type;
use crate::model::text::unescape;

/// Of the fields that wait for a row group, with what it takes to tell them apart.
const GROUP_BYTES: usize = 16 << 20;
/// A chunk is one column of one group. The footer describes them all, so each takes up to a kilobyte until the end.
const MAX_CHUNKS: usize = 500_000;

pub struct Parquet {
    writer: SerializedFileWriter<Vec<u8>>,
    columns: Vec<Waiting>,
    waiting_bytes: usize,
    waiting_rows: u32,
}

/// One column of the next row group. Nulls take no room, so a sparse table needs no more groups than its values fill.
#[derive(Default)]
struct Waiting {
    text: Vec<u8>,
    /// Where each value ends in `text`.
    ends: Vec<u32>,
    /// The row of each value, counted within the group.
    rows: Vec<u32>,
}

impl Parquet {
    pub fn new(headings: Vec<Heading>) -> Result<Self> {
        check_chunks(headings.len())?;
        let columns = headings.iter().map(|_| Waiting::default()).collect();
        Ok(Self { writer: start(&headings).map_err(refused)?, columns, waiting_bytes: 0, waiting_rows: 0 })
    }

    fn end_group(&mut self) -> Result<()> {
        if std::mem::take(&mut self.waiting_bytes) == 0 {
            return Ok(());
        }
        check_chunks((self.writer.flushed_row_groups().len() + 1) * self.columns.len())?;
        self.write_group().map_err(refused)
    }

    fn write_group(&mut self) -> Result<(), ParquetError> {
        let mut levels = vec![0; std::mem::take(&mut self.waiting_rows) as usize];
        let mut group = self.writer.next_row_group()?;
        for waiting in &mut self.columns {
            let mut column = group.next_column()?.expect("the schema has a column for each heading");
            levels.fill(0);
            waiting.rows.iter().for_each(|&row| levels[row as usize] = 1);
            std::mem::take(waiting).write(&levels, column.untyped())?;
            column.close()?;
        }
        group.close().map(drop)
    }
}

impl Sheet for Parquet {
    fn add(&mut self, line: &[u8], out: &mut Vec<u8>) -> Result<()> {
        for (field, column) in fields(line).zip(&mut self.columns).filter(|(field, _)| !field.is_empty()) {
            // With no escape in it, a field of TSV is text already.
            match unescape(field)? {
                Cow::Borrowed(text) => column.text.extend_from_slice(text),
                bytes => column.text.extend_from_slice(as_text(&bytes).as_bytes()),
            }
            column.ends.push(column.text.len() as u32);
            column.rows.push(self.waiting_rows);
            self.waiting_bytes += field.len() + 2 * size_of::<u32>();
        }
        self.waiting_rows += 1;
        if self.waiting_bytes >= GROUP_BYTES {
            self.end_group()?;
            out.append(self.writer.inner_mut());
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut Vec<u8>) -> Result<()> {
        self.end_group()?;
        self.writer.finish().map_err(refused)?;
        out.append(self.writer.inner_mut());
        Ok(())
    }
}

impl Waiting {
    /// `levels` has a 1 for each row with a value.
    fn write(self, levels: &[i16], writer: &mut ColumnWriter<'_>) -> Result<usize, ParquetError> {
        let (text, levels) = (Bytes::from(self.text), Some(levels));
        let starts = std::iter::once(&0).chain(&self.ends);
        let values = starts.zip(&self.ends).map(|(&start, &end)| text.slice(start as usize..end as usize));
        match writer {
            ColumnWriter::BoolColumnWriter(writer) => writer.write_batch(&parsed(values), levels, None),
            ColumnWriter::Int32ColumnWriter(writer) => writer.write_batch(&parsed(values), levels, None),
            ColumnWriter::Int64ColumnWriter(writer) => writer.write_batch(&parsed(values), levels, None),
            ColumnWriter::FloatColumnWriter(writer) => writer.write_batch(&parsed(values), levels, None),
            ColumnWriter::DoubleColumnWriter(writer) => writer.write_batch(&parsed(values), levels, None),
            ColumnWriter::ByteArrayColumnWriter(writer) => {
                writer.write_batch(&values.map(ByteArray::from).collect::<Vec<_>>(), levels, None)
            }
            _ => unreachable!("no heading has another type"),
        }
    }
}

fn parsed<T: FromStr>(values: impl Iterator<Item = Bytes>) -> Vec<T> {
    values
        .map(|text| str::from_utf8(&text).ok()?.parse().ok())
        .collect::<Option<_>>()
        .expect("a heading's type is that of its fields")
}

fn start(headings: &[Heading]) -> Result<SerializedFileWriter<Vec<u8>>, ParquetError> {
    let field = |heading: &Heading| {
        let (physical, logical) = match heading.of_type {
            Some(Type::Long) => (Physical::INT64, None),
            Some(Type::Int | Type::Short) => (Physical::INT32, None),
            Some(Type::Double) => (Physical::DOUBLE, None),
            Some(Type::Float) => (Physical::FLOAT, None),
            Some(Type::Bool) => (Physical::BOOLEAN, None),
            Some(Type::Text | Type::Hex) | None => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
        };
        let name = as_text(&heading.name);
        Field::primitive_type_builder(&name, physical)
            .with_logical_type(logical)
            .with_repetition(Repetition::OPTIONAL)
            .build()
            .map(Arc::new)
    };
    let schema = Field::group_type_builder("rows")
        .with_fields(headings.iter().map(field).collect::<Result<_, _>>()?)
        .build()?;
    // Keys never repeat, and are in order: the range of each group's is what lets a reader skip it.
    let key = ColumnPath::from("row");
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_dictionary_page_size_limit(128 << 10)
        .set_column_dictionary_enabled(key.clone(), false)
        .set_statistics_enabled(EnabledStatistics::None)
        .set_column_statistics_enabled(key, EnabledStatistics::Chunk);
    SerializedFileWriter::new(Vec::new(), schema.into(), properties.build().into())
}

fn check_chunks(chunks: usize) -> Result<()> {
    if chunks > MAX_CHUNKS {
        fail!(
            TooLarge,
            "this result has too many columns for one Parquet file of its length: narrow it with columns= or bounds, or read rows.jsonl"
        );
    }
    Ok(())
}

fn refused(error: ParquetError) -> Error {
    Error::Unsupported(format!("this result cannot be written as Parquet: {error}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_columns(count: usize) -> Result<Parquet> {
        Parquet::new((0..count).map(|n| Heading { name: n.to_string().into(), of_type: None }).collect())
    }

    #[test]
    fn the_footer_of_a_wide_result_stays_bounded() {
        let mut sparse = with_columns(1500).unwrap();
        let (line, out) = (format!("key{}value", "\t".repeat(1499)), &mut Vec::new());
        (0..2000).for_each(|_| sparse.add(line.as_bytes(), out).unwrap());
        sparse.end_group().unwrap();
        assert_eq!(sparse.writer.flushed_row_groups().len(), 1);
        assert!(matches!(with_columns(MAX_CHUNKS + 1), Err(Error::TooLarge(_))));
    }
}
