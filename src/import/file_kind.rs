//! What a file's name, or `format=`, says of its format.

use crate::error::{Result, fail};
use crate::formats::delimited::Dialect;
use crate::model::text::Printable;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
pub enum Format {
    #[strum(to_string = "CSV and TSV")]
    Delimited(Dialect),
    #[strum(to_string = "JSON Lines")]
    JsonRows,
    #[strum(to_string = "cells.tsv")]
    TsvCells,
    #[strum(to_string = "cells.jsonl")]
    JsonCells,
    Parquet,
    #[strum(to_string = "xlsx")]
    Xlsx,
    HFile,
}

impl Format {
    pub fn is_text(self) -> bool {
        !matches!(self, Self::Parquet | Self::Xlsx | Self::HFile)
    }

    pub fn holds_rows(self) -> bool {
        !matches!(self, Self::TsvCells | Self::JsonCells | Self::HFile)
    }

    /// What a message calls one of its records.
    pub fn unit(self) -> &'static str {
        match self {
            Self::Parquet | Self::Xlsx => "row",
            Self::HFile => "cell",
            _ => "line",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Compression {
    Gzip,
    Zstd,
    Brotli,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileKind {
    pub format: Format,
    pub compression: Option<Compression>,
}

const FORMATS: &str = "csv, tsv, jsonl, parquet, xlsx, hfile, cells.tsv or cells.jsonl";

impl FileKind {
    /// Reads the value of `format=`.
    pub fn parse(value: &[u8]) -> Result<Self> {
        match read_name(&[b".", value].concat()) {
            (Some(format), compression) => Ok(Self { format, compression }),
            (None, _) => fail!(Invalid, "format= takes {FORMATS}, not '{}'", Printable(value)),
        }
    }

    /// Whatever `given` says overrides the name.
    pub fn of(name: &[u8], given: Option<Self>) -> Result<Self> {
        let (format, compression) = read_name(name);
        let Some(format) = given.map(|given| given.format).or(format) else {
            fail!(
                Invalid,
                "the extension of '{}' names no format: end the name in {FORMATS}, or import under format=csv/ or the like",
                Printable(name)
            );
        };
        let compression = given.and_then(|given| given.compression).or(compression);
        if let Some(compression) = compression.filter(|_| !format.is_text()) {
            fail!(
                Invalid,
                "only text formats can be compressed with {compression}: import the {format} file itself"
            );
        }
        Ok(Self { format, compression })
    }
}

fn read_name(name: &[u8]) -> (Option<Format>, Option<Compression>) {
    let lower = String::from_utf8_lossy(name).to_ascii_lowercase();
    let mut pieces = lower.rsplit('.').map(str::trim).peekable();
    let compression = match pieces.peek() {
        Some(&("gz" | "gzip")) => Some(Compression::Gzip),
        Some(&("zst" | "zstd")) => Some(Compression::Zstd),
        Some(&"br") => Some(Compression::Brotli),
        _ => None,
    };
    let mut pieces = pieces.skip(usize::from(compression.is_some()));
    let (Some(extension), Some(stem)) = (pieces.next(), pieces.next()) else {
        return (is_store_file(&lower).then_some(Format::HFile), compression);
    };
    let holds_cells = stem.rsplit(['-', '_']).next() == Some("cells");
    let format = match extension {
        "csv" => Some(Format::Delimited(Dialect::Csv)),
        "tsv" if holds_cells => Some(Format::TsvCells),
        "tsv" => Some(Format::Delimited(Dialect::Tsv)),
        "jsonl" | "ndjson" if holds_cells => Some(Format::JsonCells),
        "jsonl" | "ndjson" => Some(Format::JsonRows),
        "parquet" => Some(Format::Parquet),
        "xlsx" => Some(Format::Xlsx),
        "hfile" => Some(Format::HFile),
        _ => None,
    };
    (format, compression)
}

/// 32 hex digits, and in a bulk-loaded file its sequence id.
fn is_store_file(lower_case_name: &str) -> bool {
    let id = lower_case_name.split_once("_seqid_").map_or(lower_case_name, |(id, _)| id);
    id.len() == 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Does the name pick a format that can be imported?
pub fn check_name(name: &[u8]) -> Result<()> {
    FileKind::of(name, None).map(drop)
}
