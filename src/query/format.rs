//! The last name of a query's path, which picks the form of the result.

use crate::error::{Result, fail};
use crate::formats::delimited::Dialect;
use crate::formats::segment::Segment;
use crate::model::{RowRange, Scan};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    Cells,
    Rows(Dialect),
    Keys,
    Count,
}

impl Format {
    /// `None` if the name is no format at all.
    pub fn parse(name: &[u8]) -> Result<Option<Self>> {
        let Some(segment) = Segment::parse(name) else { return Ok(None) };
        Ok(Some(match segment.name {
            "cells.tsv" => Self::Cells,
            "rows.csv" => Self::Rows(Dialect::Csv),
            "rows.tsv" => Self::Rows(Dialect::Tsv),
            "keys" => Self::Keys,
            "count" => Self::Count,
            name @ ("cells.jsonl" | "rows.jsonl" | "rows.parquet" | "rows.xlsx" | "table" | "sum="
            | "rows") => fail!(
                Unsupported,
                "the format {name} is not supported: use rows.csv, rows.tsv, cells.tsv, keys or count"
            ),
            _ => return Ok(None),
        }))
    }

    /// Reads no more of `rows` than this format shows.
    pub(super) fn scan(self, rows: RowRange) -> Scan {
        match self {
            Self::Cells => Scan::new(rows).all_versions(),
            Self::Rows(_) => Scan::new(rows),
            Self::Keys | Self::Count => Scan::keys(rows),
        }
    }
}
