//! The files `put`, `delete` and `incr`: one edit a line, and all the lines of one write as one atomic change.

use super::Tree;
use super::lines::numbered;
use crate::error::Result;
use crate::formats::lines::{Line, parse_delete, parse_incr, parse_put};
use crate::model::{Applied, TableName, check_family_name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verb {
    Put,
    Delete,
    Incr,
}

/// One open file.
pub(super) struct Edits {
    table: TableName,
    verb: Verb,
    adopts_families: bool,
}

impl Edits {
    pub fn open(tree: &Tree, table: TableName, verb: Verb) -> Result<Self> {
        tree.check_table_writable(&table)?;
        // All that one command writes counts as the table's first write.
        let adopts_families = verb != Verb::Delete && tree.db.schema(&table)?.families.is_empty();
        Ok(Self { table, verb, adopts_families })
    }

    pub fn apply(&self, tree: &Tree, text: &[u8], first: u64, results: &mut Vec<u8>) -> Result<()> {
        let table = &self.table;
        match self.verb {
            Verb::Put => {
                let (puts, _) = self.mutate(tree, text, first, parse_put)?;
                tree.rows_written(table, rows(&puts));
            }
            Verb::Incr => {
                let (increments, Applied { values, .. }) = self.mutate(tree, text, first, parse_incr)?;
                tree.rows_written(table, rows(&increments));
                increments.iter().zip(values).for_each(|(line, value)| line.write_result(results, &value));
            }
            Verb::Delete => {
                let (deletes, _) = self.mutate(tree, text, first, parse_delete)?;
                tree.rows_edited(table, rows(&deletes));
            }
        }
        Ok(())
    }

    fn mutate<'a, L: Line>(
        &self,
        tree: &Tree,
        text: &'a [u8],
        first: u64,
        parse: impl Fn(&'a [u8]) -> Result<L>,
    ) -> Result<(Vec<L>, Applied)> {
        let schema = tree.db.schema(&self.table)?;
        let mut new_families = Vec::new();
        let mut check = |family: &[u8]| match schema.require(family) {
            Err(_) if self.adopts_families => {
                check_family_name(family).map(|new| new_families.push(new.to_owned()))
            }
            known => known.map(drop),
        };
        let mut lines = Vec::with_capacity(memchr::memchr_iter(b'\n', text).count());
        for (number, line) in numbered(text, first).filter(|(_, line)| !line.is_empty()) {
            let checked =
                parse(line).and_then(|line| line.family().map_or(Ok(()), &mut check).map(|()| line));
            lines.push(checked.map_err(|error| error.at(format_args!("line {number}")))?);
        }
        tree.adopt_families(&self.table, &new_families)?;
        tree.drafts.await_closed(|cell| {
            cell.row.table == self.table && rows(&lines).any(|key| *key == *cell.row.key)
        });

        // On a full disk, what room is left belongs to the cells that have been promised it.
        tree.db.reserve(0)?;
        let applied = tree.db.mutate(&self.table, &lines.iter().map(L::mutation).collect::<Vec<_>>())?;
        Ok((lines, applied))
    }
}

impl Tree {
    /// For a change that may have deleted cells, and did not come through their names.
    pub(super) fn rows_edited<'a>(&self, table: &TableName, keys: impl Iterator<Item = &'a [u8]> + Clone) {
        self.moved_away.forget(|row| row.table == *table && keys.clone().any(|key| *key == *row.key));
        // Unlike `rm`, it leaves no empty directory.
        self.empty_rows.remove(table, keys.clone());
        self.rows_changed(table, keys);
    }
}

fn rows(lines: &[impl Line]) -> impl Iterator<Item = &[u8]> + Clone {
    lines.chunk_by(|a, b| a.row() == b.row()).map(|same_row| same_row[0].row())
}
