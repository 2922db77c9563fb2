//! The `put` file: one cell a line, and all the lines of one write as one atomic change.

use super::Tree;
use super::lines::numbered;
use crate::error::Result;
use crate::formats::lines::{PutLine, parse_put};
use crate::model::{Address, Mutation, TableName, When, check_family_name};

impl Tree {
    pub(super) fn put_lines(
        &self,
        table: &TableName,
        adopts_families: bool,
        text: &[u8],
        first: u64,
    ) -> Result<()> {
        let schema = self.db.schema(table)?;
        let mut new_families = Vec::new();
        let mut puts = Vec::new();
        for (number, line) in numbered(text, first).filter(|(_, line)| !line.is_empty()) {
            let checked = parse_put(line).and_then(|put| match schema.require(&put.family) {
                Err(_) if adopts_families => check_family_name(&put.family)
                    .map(|_| new_families.push(put.family.clone()))
                    .map(|()| put),
                known => known.map(|_| put),
            });
            puts.push(checked.map_err(|error| error.at(format_args!("line {number}")))?);
        }
        self.adopt_families(table, &new_families)?;
        self.drafts.await_closed(|cell| {
            cell.row.table == *table && puts.iter().any(|put| address(put) == cell.address())
        });

        // On a full disk, what room is left belongs to the cells that have been promised it.
        self.db.reserve(0)?;
        self.db.mutate(table, &puts.iter().map(mutation).collect::<Vec<_>>())?;
        self.rows_written(table, puts.chunk_by(|a, b| a.row == b.row).map(|same_row| &*same_row[0].row));
        Ok(())
    }
}

fn address<'a>(put: &'a PutLine<'_>) -> Address<'a> {
    Address { row: &put.row, family: &put.family, qualifier: &put.qualifier }
}

fn mutation<'a>(put: &'a PutLine<'_>) -> Mutation<'a> {
    Mutation::Put { cell: address(put), when: put.timestamp.map_or(When::Now, When::At), value: &put.value }
}
