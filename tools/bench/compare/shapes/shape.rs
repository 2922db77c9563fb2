//! The kinds of table, and what each holds.

use std::iter::once;

use fastrand::Rng;

use crate::library::FAMILY;
use crate::values::Values;
use crate::workload::Workload::{self, *};

/// Enough for each file to get some, and for some to outlive the deletes.
const MIN_ROWS: usize = 20;

#[derive(Clone, Copy)]
pub struct Shape {
    pub value_bytes: usize,
    pub columns: usize,
    pub versions: usize,
    /// The keys count up, and come in that order.
    pub sequential: bool,
    /// One row in this many outlives the deletes.
    pub kept_one_in: usize,
    /// Each spans all the keys.
    pub files: usize,
    pub cold: bool,
}

impl Shape {
    const PLAIN: Self = Self {
        value_bytes: 100,
        columns: 1,
        versions: 1,
        sequential: false,
        kept_one_in: 1,
        files: 1,
        cold: false,
    };

    pub fn of(workload: Workload) -> Option<Self> {
        Some(match workload {
            ShapePlain => Self::PLAIN,
            ShapeTiny => Self { value_bytes: 10, ..Self::PLAIN },
            ShapeKilobyte => Self { value_bytes: 1000, ..Self::PLAIN },
            ShapeMegabyte => Self { value_bytes: 1_000_000, ..Self::PLAIN },
            ShapeWide => Self { columns: 1000, ..Self::PLAIN },
            ShapeSequential => Self { sequential: true, ..Self::PLAIN },
            ShapeVersions => Self { versions: 100, ..Self::PLAIN },
            ShapeDeletes => Self { kept_one_in: 10, ..Self::PLAIN },
            ShapeOverlapping => Self { files: 8, ..Self::PLAIN },
            ShapeCold => Self { cold: true, ..Self::PLAIN },
            _ => return None,
        })
    }
}

/// A table of one shape. Rows are numbered in order of key, and versions from 1.
pub struct Contents {
    pub shape: Shape,
    /// As they are written.
    pub rows: Vec<usize>,
    values: Values,
}

impl Contents {
    /// It has fewer cells than `plain_cells` if they would take more room than plain ones.
    pub fn new(shape: Shape, plain_cells: usize) -> Self {
        let cells = plain_cells.min(plain_cells * Shape::PLAIN.value_bytes / shape.value_bytes);
        let mut rows: Vec<usize> = (0..MIN_ROWS.max(cells / shape.columns / shape.versions)).collect();
        if !shape.sequential {
            Rng::with_seed(1).shuffle(&mut rows);
        }
        Self { shape, rows, values: Values::new(shape.value_bytes) }
    }

    pub fn cells_written(&self) -> usize {
        self.rows.len() * self.shape.columns * self.shape.versions
    }

    pub fn key(&self, row: usize) -> String {
        let step = if self.shape.sequential { 1 } else { usize::MAX / self.rows.len() };
        format!("{:016x}", row * step)
    }

    pub fn qualifier(&self, column: usize) -> String {
        format!("c{column:0digits$}", digits = self.shape.columns.ilog10() as usize + 1)
    }

    pub fn column(&self, column: usize) -> String {
        format!("{FAMILY}:{}", self.qualifier(column))
    }

    pub fn value(&self, row: usize, column: usize, version: usize) -> &str {
        self.values.text(((row * self.shape.columns + column) * self.shape.versions + version) as u64)
    }

    /// The lines of one file to import. Where there are versions, the last column is their `time`.
    pub fn input(&self, file: usize) -> impl Iterator<Item = String> {
        let timed =
            |line: String, time: &str| if self.shape.versions > 1 { line + "\t" + time } else { line };
        let rows = self.rows.iter().copied().filter(move |row| row % self.shape.files == file);
        let records = self
            .versions_of(rows)
            .map(move |(row, version)| timed(self.record(row, version), &version.to_string()));
        once(timed(self.header(), "time")).chain(records)
    }

    pub fn put_lines(&self) -> String {
        let lines = self.versions_of(self.rows.iter().copied()).flat_map(|(row, version)| {
            let key = self.key(row);
            (0..self.shape.columns).map(move |column| {
                format!("{key}\t{}\t{}\n", self.column(column), self.value(row, column, version))
            })
        });
        lines.collect()
    }

    /// The lines of `rows.tsv`, when one row in so many is left.
    pub fn output(&self, one_in: usize) -> impl Iterator<Item = String> {
        let records = (0..self.rows.len()).step_by(one_in).map(|row| self.record(row, self.shape.versions));
        once(self.header()).chain(records).map(|line| line + "\n")
    }

    fn versions_of(&self, rows: impl Iterator<Item = usize>) -> impl Iterator<Item = (usize, usize)> {
        rows.flat_map(|row| (1..=self.shape.versions).map(move |version| (row, version)))
    }

    fn header(&self) -> String {
        (0..self.shape.columns).fold("row".to_owned(), |line, column| line + "\t" + &self.column(column))
    }

    fn record(&self, row: usize, version: usize) -> String {
        (0..self.shape.columns)
            .fold(self.key(row), |line, column| line + "\t" + self.value(row, column, version))
    }
}
