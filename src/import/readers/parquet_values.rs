//! The values of a Parquet column, as the text that people expect of its type.

use std::io::Write;

use jiff::SignedDuration;
use jiff::civil::{self, DateTime};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType, Int96};
use parquet::errors::ParquetError;
use parquet::record::Field;
use parquet::schema::types::ColumnDescPtr;

use crate::error::{Error, Result, fail};
use crate::model::text::Printable;

const EPOCH: DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);
const JULIAN_DAY_OF_EPOCH: i128 = 2_440_588;
const SECOND_NS: i128 = 1_000_000_000;
const DAY_NS: i128 = 86_400 * SECOND_NS;

pub fn damaged(cause: ParquetError) -> Error {
    Error::Invalid(format!(
        "the Parquet file is damaged or cut short: {}",
        Printable(cause.to_string().as_bytes())
    ))
}

pub trait Values {
    /// Reads the next rows, or fails if there are fewer.
    fn fill(&mut self, rows: usize) -> Result<()>;
    /// Appends the text of the next of those rows: nothing for a null.
    fn write_next(&mut self, out: &mut Vec<u8>) -> Result<()>;
}

/// For a column that is not nested.
pub fn open(column: ColumnDescPtr, reader: ColumnReader) -> Box<dyn Values> {
    let (meaning, is_optional) = (Meaning::of(&column), column.max_def_level() > 0);
    let plain = |out: &mut Vec<u8>, value: &dyn std::fmt::Debug| {
        _ = write!(out, "{value:?}");
        Ok(())
    };
    match reader {
        ColumnReader::BoolColumnReader(reader) => {
            batch(reader, is_optional, move |out, value| plain(out, value))
        }
        ColumnReader::FloatColumnReader(reader) => {
            batch(reader, is_optional, move |out, value| plain(out, value))
        }
        ColumnReader::DoubleColumnReader(reader) => {
            batch(reader, is_optional, move |out, value| plain(out, value))
        }
        ColumnReader::Int32ColumnReader(reader) => batch(reader, is_optional, move |out, &value| {
            meaning.write_integer(
                out,
                if meaning == Meaning::Unsigned { (value as u32).into() } else { value.into() },
            )
        }),
        ColumnReader::Int64ColumnReader(reader) => batch(reader, is_optional, move |out, &value| {
            meaning.write_integer(
                out,
                if meaning == Meaning::Unsigned { (value as u64).into() } else { value.into() },
            )
        }),
        ColumnReader::Int96ColumnReader(reader) => batch(reader, is_optional, write_legacy_timestamp),
        ColumnReader::ByteArrayColumnReader(reader) => {
            batch(reader, is_optional, move |out, value| meaning.write_bytes(out, value, &column))
        }
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            batch(reader, is_optional, move |out, value| meaning.write_bytes(out, value, &column))
        }
    }
}

fn batch<T: DataType>(
    reader: ColumnReaderImpl<T>,
    is_optional: bool,
    write: impl Fn(&mut Vec<u8>, &T::T) -> Result<()> + 'static,
) -> Box<dyn Values> {
    Box::new(Batch {
        reader,
        write,
        levels: is_optional.then(Vec::new),
        values: Vec::new(),
        row: 0,
        value: 0,
    })
}

struct Batch<T: DataType, W> {
    reader: ColumnReaderImpl<T>,
    write: W,
    /// For each row, 1 if it has a value. `None` if all must.
    levels: Option<Vec<i16>>,
    values: Vec<T::T>,
    row: usize,
    value: usize,
}

impl<T: DataType, W: Fn(&mut Vec<u8>, &T::T) -> Result<()>> Values for Batch<T, W> {
    fn fill(&mut self, rows: usize) -> Result<()> {
        self.levels.iter_mut().for_each(Vec::clear);
        self.values.clear();
        (self.row, self.value) = (0, 0);
        let (read, ..) =
            self.reader.read_records(rows, self.levels.as_mut(), None, &mut self.values).map_err(damaged)?;
        if read < rows || self.levels.iter().flatten().any(|level| !(0..=1).contains(level)) {
            return Err(damaged(ParquetError::EOF("a column lacks some of its rows".to_owned())));
        }
        Ok(())
    }

    fn write_next(&mut self, out: &mut Vec<u8>) -> Result<()> {
        self.row += 1;
        if self.levels.as_ref().is_some_and(|levels| levels[self.row - 1] == 0) {
            return Ok(());
        }
        self.value += 1;
        (self.write)(out, &self.values[self.value - 1])
    }
}

/// What a column's integers or bytes stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Meaning {
    Themselves,
    Unsigned,
    Decimal { scale: usize },
    Date,
    Time { unit_ns: i128 },
    Timestamp { unit_ns: i128, is_utc: bool },
    Interval,
    Uuid,
    Float16,
}

impl Meaning {
    fn of(column: &ColumnDescPtr) -> Self {
        let in_ns = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1000,
            TimeUnit::NANOS => 1,
        };
        // Older writers give only the converted type, and the crate derives one from a logical type where it can.
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Time(time)), _) => Self::Time { unit_ns: in_ns(&time.unit) },
            (Some(LogicalType::Timestamp(time)), _) => {
                Self::Timestamp { unit_ns: in_ns(&time.unit), is_utc: time.is_adjusted_to_u_t_c }
            }
            (Some(LogicalType::Uuid), _) => Self::Uuid,
            (Some(LogicalType::Float16), _) => Self::Float16,
            (
                _,
                ConvertedType::UINT_8
                | ConvertedType::UINT_16
                | ConvertedType::UINT_32
                | ConvertedType::UINT_64,
            ) => Self::Unsigned,
            (_, ConvertedType::DECIMAL) => Self::Decimal { scale: column.type_scale().max(0) as usize },
            (_, ConvertedType::DATE) => Self::Date,
            (_, ConvertedType::TIME_MILLIS) => Self::Time { unit_ns: 1_000_000 },
            (_, ConvertedType::TIME_MICROS) => Self::Time { unit_ns: 1000 },
            (_, ConvertedType::TIMESTAMP_MILLIS) => Self::Timestamp { unit_ns: 1_000_000, is_utc: true },
            (_, ConvertedType::TIMESTAMP_MICROS) => Self::Timestamp { unit_ns: 1000, is_utc: true },
            (_, ConvertedType::INTERVAL) => Self::Interval,
            _ => Self::Themselves,
        }
    }

    #[inline]
    fn write_integer(self, out: &mut Vec<u8>, value: i128) -> Result<()> {
        match self {
            Self::Decimal { scale: scale @ 1.. } => {
                let Some(one) = 10u128.checked_pow(scale as u32) else { return Err(too_many_digits()) };
                out.extend((value < 0).then_some(b'-'));
                _ = write!(out, "{}.{:0scale$}", value.unsigned_abs() / one, value.unsigned_abs() % one);
            }
            Self::Date => _ = write!(out, "{}", after_epoch(value * DAY_NS)?.date()),
            Self::Time { unit_ns } if value * unit_ns == DAY_NS => out.extend_from_slice(b"24:00:00"),
            Self::Time { unit_ns } => _ = write!(out, "{}", after_epoch(value * unit_ns)?.time()),
            Self::Timestamp { unit_ns, is_utc } => {
                _ = write!(out, "{}", after_epoch(value * unit_ns)?);
                out.extend(is_utc.then_some(b'Z'));
            }
            _ => out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes()),
        }
        Ok(())
    }

    #[inline]
    fn write_bytes(self, out: &mut Vec<u8>, value: &ByteArray, column: &ColumnDescPtr) -> Result<()> {
        match (self, value.data()) {
            (Self::Decimal { .. }, [first, rest @ ..]) => {
                let shift_in = |high: i128, &byte: &u8| Some(high.checked_mul(256)? | i128::from(byte));
                let unscaled =
                    rest.iter().try_fold((*first as i8).into(), shift_in).ok_or_else(too_many_digits)?;
                self.write_integer(out, unscaled)?;
            }
            (Self::Uuid, bytes) => {
                for (position, byte) in bytes.iter().enumerate() {
                    out.extend(matches!(position, 4 | 6 | 8 | 10).then_some(b'-'));
                    _ = write!(out, "{byte:02x}");
                }
            }
            (Self::Interval, bytes) if let (&[months, days, ms], []) = bytes.as_chunks() => {
                let [months, days, ms] = [months, days, ms].map(u32::from_le_bytes);
                _ = write!(out, "P{months}M{days}DT{}S", f64::from(ms) / 1000.0);
            }
            (Self::Float16, _)
                if let Ok(Field::Float16(half)) = Field::convert_byte_array(column, value.clone()) =>
            {
                _ = write!(out, "{:?}", half.to_f32());
            }
            (_, bytes) => out.extend_from_slice(bytes),
        }
        Ok(())
    }
}

/// As Hive, Impala and Spark write them: nanoseconds, then the Julian day.
fn write_legacy_timestamp(out: &mut Vec<u8>, value: &Int96) -> Result<()> {
    let [low, high, day] = [0, 1, 2].map(|word| i128::from(value.data()[word]));
    let ns = (day - JULIAN_DAY_OF_EPOCH) * DAY_NS + (high << 32 | low);
    Meaning::Timestamp { unit_ns: 1, is_utc: false }.write_integer(out, ns)
}

fn after_epoch(ns: i128) -> Result<DateTime> {
    let span =
        i64::try_from(ns / SECOND_NS).map(|seconds| SignedDuration::new(seconds, (ns % SECOND_NS) as i32));
    let Ok(Ok(moment)) = span.map(|span| EPOCH.checked_add(span)) else {
        fail!(Invalid, "the date is outside the years -9999 to 9999: make the column text first");
    };
    Ok(moment)
}

fn too_many_digits() -> Error {
    Error::Unsupported("the decimal has more than 38 digits: make the column text first".to_owned())
}
