//! The cells that a flush or a compaction writes.

use std::sync::Arc;

use super::judge::{Judge, Purpose};
use super::merge::Step;
use super::{Merge, Rewrite, Source};
use crate::error::Result;
use crate::model::{Cell, KeyBuf, RowOrder, RowRange, TableSchema, Tags, Timestamp};

/// Hands `keep` the cells in `rows` that a later read could depend on, with their MOB values in place.
pub fn rewrite<S: Source>(
    sources: Vec<S>,
    order: RowOrder,
    schema: Arc<TableSchema>,
    now: Timestamp,
    rows: &RowRange,
    extent: Rewrite,
    mut keep: impl FnMut(Cell<'_>) -> Result<()>,
) -> Result<()> {
    let mut merge = Merge::new(order, sources, KeyBuf::first_on_row(&rows.start).as_key())?;
    let mut judge = Judge::new(schema, now, Purpose::Rewrite(extent));
    while let Some(mut run) = merge.run() {
        for (cell, step) in &mut run {
            if step == Step::Row && !rows.contains(cell.key.row()) {
                return Ok(());
            }
            judge.enter(cell.key, step);
            if judge.keeps(cell) {
                // A reference that cannot be followed stays, and fails only the reads that need it.
                match cell.tags.refer_to_mob().then(|| merge.mob_value(cell)) {
                    Some(Ok(Some(value))) => {
                        keep(Cell { value: &value, tags: Tags::trusted(&cell.tags.without_mob()), ..cell })?
                    }
                    _ => keep(cell)?,
                }
            }
        }
        merge.pass(run.taken)?;
    }
    Ok(())
}
