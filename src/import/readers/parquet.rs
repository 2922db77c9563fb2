//! Parquet files, read a few rows at a time from a page of each column.

use std::io::{BufReader, Read};
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{Repetition, Type};
use parquet::errors::ParquetError;
use parquet::file::metadata::FileMetaData;
use parquet::file::reader::{ChunkReader, FileReader, Length, SerializedFileReader};

use super::parquet_values::{self, damaged};
use super::whole::Container;
use crate::disk::ReadFile;
use crate::error::{Result, fail};
use crate::formats::splitter::Fields;
use crate::import::Options;
use crate::import::file_kind::Format;
use crate::import::header::{Header, in_column};
use crate::import::key::Template;
use crate::import::spooled::Position;
use crate::import::staging::Staging;
use crate::model::limits;
use crate::model::text::Printable;

const MAX_BATCH_ROWS: i64 = 1024;
const BATCH_BYTES: i64 = 1 << 20;
/// What pandas calls an index that has no name.
const UNNAMED_INDEX: &str = "__index_level_0__";

pub const CONTAINER: Container = Container {
    format: Format::Parquet,
    signature: b"PAR1",
    may_end_in: |tail| tail.ends_with(b"PAR1"),
    is_whole: |file| SerializedFileReader::new(Chunks(file)).is_ok(),
    read,
};

fn read(file: Arc<dyn ReadFile>, options: &Options, staging: &mut Staging) -> Result<()> {
    let reader = SerializedFileReader::new(Chunks(file)).map_err(damaged)?;
    if reader.metadata().row_groups().iter().all(|group| group.num_rows() == 0) {
        return Ok(());
    }
    let metadata = reader.metadata().file_metadata();
    let (options, columns) = choose_columns(metadata, options)?;
    let names = columns.iter().map(|&column| metadata.schema_descr().column(column).name().into()).collect();
    let mut header = Header::new(names, &options, &mut staging.families)?;
    header.settle(&options, staging)?;

    let (mut fields, mut row) = (Fields::default(), 0);
    for group in 0..reader.num_row_groups() {
        let group = reader.get_row_group(group).map_err(damaged)?;
        let open = |&column: &usize| {
            // A page is decompressed whole, so values that are far too large must be refused before that.
            let chunk = group.metadata().column(column);
            let mean_bytes = chunk.uncompressed_size() / chunk.num_values().max(1);
            limits::check_value_size(mean_bytes.max(0) as usize / 2)
                .map_err(in_column(chunk.column_descr().name().as_bytes()))?;
            let values = group.get_column_reader(column).map_err(damaged)?;
            Ok(parquet_values::open(metadata.schema_descr().column(column), values))
        };
        let mut values = columns.iter().map(open).collect::<Result<Vec<_>>>()?;
        let mut rows_left = group.metadata().num_rows();
        let row_bytes = group.metadata().total_byte_size() / rows_left.max(1);
        while rows_left > 0 {
            let rows = (BATCH_BYTES / row_bytes.max(1)).clamp(1, MAX_BATCH_ROWS).min(rows_left);
            values.iter_mut().try_for_each(|values| values.fill(rows as usize))?;
            for _ in 0..rows {
                row += 1;
                staging.record(row, |staging| {
                    fields.clear();
                    for (values, name) in values.iter_mut().zip(&header.names) {
                        values.write_next(&mut fields.text).map_err(in_column(name))?;
                        fields.end_field();
                    }
                    let record = fields.as_record(row);
                    header.check_all_named(&record)?;
                    header.stage(&record, staging)
                })?;
            }
            rows_left -= rows;
        }
    }
    Ok(())
}

/// The columns to read, and the options with the key that a data frame's index implies.
fn choose_columns(metadata: &FileMetaData, options: &Options) -> Result<(Options, Vec<usize>)> {
    let (fields, mut options) = (metadata.schema().get_fields(), options.clone());
    for field in fields {
        if field.is_group() || field.get_basic_info().repetition() == Repetition::REPEATED {
            fail!(
                Unsupported,
                "the column '{}' is a list, map or struct: make it text first, as DuckDB's to_json() does, or import JSON Lines",
                Printable(field.name().as_bytes())
            );
        }
    }
    let Some(first) = fields.first() else { fail!(Invalid, "the Parquet file has rows but no columns") };
    // Filtering a frame leaves the old row numbers as its index, but these may as well be ids.
    let numbers = fields
        .iter()
        .position(|field| field.name() == UNNAMED_INDEX && field.get_physical_type() == Type::INT64);
    if options.key.is_none() {
        options.key = match &pandas_index(metadata)[..] {
            [] => None,
            [_] if numbers.is_some() => fail!(
                Invalid,
                "pandas saved an unnamed index of numbers: import under key={}/ to leave it out, or key={UNNAMED_INDEX}/ if it is the key",
                Printable(first.name().as_bytes())
            ),
            [only] => Some(Template::Column(only.clone().into())),
            several => fail!(
                Invalid,
                "pandas saved an index of several columns: import under key={{{}}}/ or another key",
                Printable(several.join("}_{").as_bytes())
            ),
        };
    }
    let is_named = |name: &[u8]| name == UNNAMED_INDEX.as_bytes();
    let is_used = options.key.as_ref().is_some_and(|key| key.names().any(is_named))
        || options.timestamp.as_deref().is_some_and(is_named);
    let columns = (0..fields.len()).filter(|&column| is_used || Some(column) != numbers).collect();
    Ok((options, columns))
}

/// The columns in which pandas saved a frame's index. It puts them last.
fn pandas_index(metadata: &FileMetaData) -> Vec<String> {
    let note = metadata.key_value_metadata().into_iter().flatten().find(|note| note.key == "pandas");
    let note: serde_json::Value =
        note.and_then(|note| serde_json::from_str(note.value.as_ref()?).ok()).unwrap_or_default();
    let columns = note["index_columns"].as_array().into_iter().flatten();
    columns.filter_map(|column| column.as_str().map(str::to_owned)).collect()
}

struct Chunks(Arc<dyn ReadFile>);

impl Length for Chunks {
    fn len(&self) -> u64 {
        self.0.size()
    }
}

impl ChunkReader for Chunks {
    type T = BufReader<Position>;

    fn get_read(&self, offset: u64) -> Result<Self::T, ParquetError> {
        Ok(BufReader::new(Position { file: self.0.clone(), offset }))
    }

    fn get_bytes(&self, offset: u64, length: usize) -> Result<Bytes, ParquetError> {
        if length as u64 > self.len().saturating_sub(offset) {
            return Err(ParquetError::EOF(format!("no {length} bytes at {offset}")));
        }
        let mut bytes = vec![0; length];
        Position { file: self.0.clone(), offset }.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}
