//! The last name of a query's path, which picks the form of the result.

use crate::formats::delimited::Dialect;
use crate::formats::segment::Segment;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    Cells,
    JsonCells,
    Rows(Dialect),
    JsonRows,
    Parquet,
    Xlsx,
    Table,
    Keys,
    Count,
    /// Of the column with this name.
    Sum(Vec<u8>),
    /// The ranges of rows in which `salvage` passes over damage.
    Lost,
    /// `rows/`, which the tree makes of a [`Plan`](super::Plan)'s cells.
    Directory,
}

impl Format {
    /// `None` if the name is no format at all.
    pub fn parse(name: &[u8]) -> Option<Self> {
        let segment = Segment::parse(name)?;
        Some(match segment.name {
            "cells.tsv" => Self::Cells,
            "cells.jsonl" => Self::JsonCells,
            "rows.csv" => Self::Rows(Dialect::Csv),
            "rows.tsv" => Self::Rows(Dialect::Tsv),
            "rows.jsonl" => Self::JsonRows,
            "rows.parquet" => Self::Parquet,
            "rows.xlsx" => Self::Xlsx,
            "table" => Self::Table,
            "keys" => Self::Keys,
            "count" => Self::Count,
            "sum=" => Self::Sum(segment.value().into()),
            "lost" => Self::Lost,
            "rows" => Self::Directory,
            _ => return None,
        })
    }

    /// Whether it has one value for each column of a row.
    pub(super) fn is_of_rows(&self) -> bool {
        matches!(
            self,
            Self::Rows(_) | Self::JsonRows | Self::Parquet | Self::Xlsx | Self::Table | Self::Directory
        )
    }
}
