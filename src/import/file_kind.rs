//! What a file's name says of its format.

use crate::error::{Result, fail};
use crate::formats::delimited::Dialect;
use crate::model::text::Printable;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Rows(Dialect),
    Cells,
}

impl FileKind {
    pub fn of(name: &[u8]) -> Result<Self> {
        const WAY_OUT: &str = "name the file *.csv, *.tsv or *.cells.tsv";
        let lower = String::from_utf8_lossy(name).trim().to_ascii_lowercase();
        let (stem, extension) = lower.rsplit_once('.').unwrap_or_default();
        match extension {
            "csv" => Ok(Self::Rows(Dialect::Csv)),
            "tsv" if stem.rsplit(['.', '-', '_']).next() == Some("cells") => Ok(Self::Cells),
            "tsv" => Ok(Self::Rows(Dialect::Tsv)),
            "jsonl" | "parquet" | "xlsx" | "hfile" | "gz" | "zst" | "br" | "part" => {
                fail!(
                    Unsupported,
                    "importing .{extension} files is not supported: use CSV or TSV, and {WAY_OUT}"
                )
            }
            _ => fail!(Invalid, "the extension of '{}' names no format: {WAY_OUT}", Printable(name)),
        }
    }
}

/// Does the name pick a format that can be imported?
pub fn check_name(name: &[u8]) -> Result<()> {
    FileKind::of(name).map(drop)
}
