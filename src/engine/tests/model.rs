//! A table that is obviously right, and random writes to apply to it and to the engine alike.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::{Fixture, Line, cell};
use crate::error::Result;
use crate::model::{CellSink, Mutation, Tables, Timestamp, When};

#[derive(Clone, Debug)]
pub enum Write {
    Put(String, String, Option<i64>, String),
    Append(String, String, String),
    DeleteVersion(String, String, i64),
    DeleteColumn(String, String, Option<i64>),
    DeleteFamilyVersion(String, String, i64),
    DeleteFamily(String, String, Option<i64>),
    MoveCell(String, String, String),
    MoveRow(String, String),
}

pub fn random_row(random: &mut Rng, rows: u32) -> String {
    format!("r{:02}", random.u32(..rows))
}

/// The empty qualifier is where family markers lie, and so where mistakes hide.
pub fn random_column(random: &mut Rng) -> String {
    random.choice(["f:", "f:a", "f:a", "f:b", "g:a"]).unwrap().to_owned()
}

impl Write {
    pub fn random(random: &mut Rng, rows: u32) -> Self {
        let (row, column, timestamp) = (random_row(random, rows), random_column(random), random.i64(10..30));
        let (family, maybe) = (column[..1].to_owned(), random.bool().then_some(timestamp));
        let value = format!("{:x}", random.u128(..) >> random.u32(..128));
        match random.u32(..40) {
            0..=23 => Self::Put(row, column, maybe, value),
            24..=25 => Self::Append(row, column, value),
            26..=31 => Self::DeleteVersion(row, column, timestamp),
            32..=33 => Self::DeleteColumn(row, column, maybe),
            34..=35 => Self::DeleteFamilyVersion(row, family, timestamp),
            36 => Self::DeleteFamily(row, family, maybe),
            37..=38 => Self::MoveCell(row, column, random_column(random)),
            _ => Self::MoveRow(row, random_row(random, rows + 2)),
        }
    }

    pub fn mutation(&self) -> Mutation<'_> {
        match self {
            Self::Put(row, column, at, value) => {
                let when = at.map_or(When::Now, |at| When::At(Timestamp(at)));
                Mutation::Put { cell: cell(row, column), when, value: value.as_bytes() }
            }
            Self::Append(row, column, suffix) => {
                Mutation::Append { cell: cell(row, column), when: When::Now, suffix: suffix.as_bytes() }
            }
            Self::DeleteVersion(row, column, at) => {
                Mutation::DeleteVersion { cell: cell(row, column), timestamp: Timestamp(*at) }
            }
            Self::DeleteColumn(row, column, until) => {
                Mutation::DeleteColumn { cell: cell(row, column), until: until.map(Timestamp) }
            }
            Self::DeleteFamilyVersion(row, family, at) => Mutation::DeleteFamilyVersion {
                row: row.as_bytes(),
                family: family.as_bytes(),
                timestamp: Timestamp(*at),
            },
            Self::DeleteFamily(row, family, until) => Mutation::DeleteFamily {
                row: row.as_bytes(),
                family: family.as_bytes(),
                until: until.map(Timestamp),
            },
            Self::MoveCell(row, from, to) => Mutation::MoveCell { from: cell(row, from), to: cell(row, to) },
            Self::MoveRow(from, to) => Mutation::MoveRow { from: from.as_bytes(), to: to.as_bytes() },
        }
    }
}

/// Puts to distinct cells, in order, as a bulk load needs.
pub fn random_load(random: &mut Rng, rows: u32) -> Vec<Write> {
    let cells: BTreeMap<_, _> =
        (0..8).map(|_| ((random_row(random, rows), random_column(random)), random.i64(0..30))).collect();
    let put = |((row, column), at): ((String, String), i64)| {
        Write::Put(row, column, (at >= 10).then_some(at), format!("loaded{at}"))
    };
    cells.into_iter().map(put).collect()
}

impl Fixture {
    pub fn write(&self, writes: &[Write]) -> Result<()> {
        self.engine.mutate(&self.table, &writes.iter().map(Write::mutation).collect::<Vec<_>>()).map(drop)
    }

    pub fn load(&self, puts: &[Write]) -> Result<()> {
        let part = |sink: &mut dyn CellSink| {
            puts.iter().try_for_each(|put| {
                let Write::Put(row, column, at, value) = put else { panic!("only puts can be loaded") };
                sink.put(cell(row, column), at.map(Timestamp), value.as_bytes())
            })
        };
        self.engine.load(&self.table, &[], vec![Box::new(part)])
    }
}

/// `NEW_VERSION_BEHAVIOR` by its definition: each write acts on what is there at that moment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    /// Of both families.
    pub versions: usize,
    cells: BTreeMap<(String, String), BTreeMap<i64, String>>,
}

impl Model {
    pub fn new(versions: usize) -> Self {
        Self { versions, cells: BTreeMap::new() }
    }

    /// All or none; says which.
    pub fn apply(&mut self, writes: &[Write], now: i64) -> bool {
        let mut next = self.clone();
        let applied = writes.iter().all(|write| next.apply_one(write.clone(), now));
        if applied {
            *self = next;
        }
        applied
    }

    pub fn lines(&self) -> Vec<Line> {
        let lines = self.cells.iter().flat_map(|((row, column), versions)| {
            versions.iter().rev().map(move |(&at, value)| (row.clone(), column.clone(), at, value.clone()))
        });
        lines.collect()
    }

    fn apply_one(&mut self, write: Write, now: i64) -> bool {
        match write {
            Write::Put(row, column, at, value) => self.put((row, column), at, value, now),
            Write::Append(row, column, suffix) => {
                let old = self.newest(&(row.clone(), column.clone())).unwrap_or_default();
                self.put((row, column), None, old + &suffix, now);
            }
            Write::DeleteVersion(row, column, at) => self.delete(&row, |of, when| of == column && when == at),
            Write::DeleteColumn(row, column, until) => {
                self.delete(&row, |of, when| of == column && until.is_none_or(|until| when <= until))
            }
            Write::DeleteFamilyVersion(row, family, at) => {
                self.delete(&row, |of, when| of.starts_with(&family) && when == at)
            }
            Write::DeleteFamily(row, family, until) => {
                self.delete(&row, |of, when| {
                    of.starts_with(&family) && until.is_none_or(|until| when <= until)
                });
            }
            Write::MoveCell(row, from, to) => {
                let Some(versions) = self.cells.remove(&(row.clone(), from)) else { return false };
                match self.cells.contains_key(&(row.clone(), to.clone())) {
                    true => self.put((row, to), None, versions.into_values().next_back().unwrap(), now),
                    false => drop(self.cells.insert((row, to), versions)),
                }
            }
            Write::MoveRow(from, to) => {
                if self.cells.keys().any(|(row, _)| *row == to) {
                    return false;
                }
                let moved: Vec<_> = self.cells.extract_if(.., |(row, _), _| *row == from).collect();
                self.cells.extend(
                    moved.into_iter().map(|((_, column), versions)| ((to.clone(), column), versions)),
                );
            }
        }
        true
    }

    fn newest(&self, cell: &(String, String)) -> Option<String> {
        self.cells.get(cell)?.values().next_back().cloned()
    }

    fn put(&mut self, cell: (String, String), at: Option<i64>, value: String, now: i64) {
        let versions = self.cells.entry(cell).or_default();
        versions.insert(
            at.unwrap_or(versions.keys().next_back().map_or(now, |newest| now.max(newest + 1))),
            value,
        );
        if versions.len() > self.versions {
            versions.pop_first();
        }
    }

    fn delete(&mut self, row: &str, covers: impl Fn(&str, i64) -> bool) {
        self.cells.retain(|(of_row, column), versions| {
            versions.retain(|&at, _| of_row != row || !covers(column, at));
            !versions.is_empty()
        });
    }
}
