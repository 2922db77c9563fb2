//! Finds the columns of `rows.*`: exactly those with a visible cell in the matching rows.
//!
//! What the store records only ever shortens the search, so no flush or compaction changes a header.

use super::part::Part;
use crate::error::Result;
use crate::model::{Batch, Column, Scan, TableView};

/// `first` is the start of `scan`. What is read of it here is not read again for the result.
pub fn columns(view: &dyn TableView, scan: &Scan, first: &mut Part) -> Result<Vec<Column>> {
    let mut seen = Seen::default();
    if let Some(batch) = first.peek_whole()? {
        seen.add(batch);
        return Ok(seen.into_columns());
    }
    let most = match view.recorded_columns() {
        Some(recorded) if recorded.exact && scan.rows.is_unbounded() && scan.limit.is_none() => {
            return Ok(recorded.columns);
        }
        Some(recorded) => recorded.columns.len(),
        None => usize::MAX,
    };
    let (mut cursor, mut batch) = (view.scan(scan)?, Batch::default());
    while seen.0.len() < most && cursor.fill(&mut batch)? {
        seen.add(&batch);
    }
    Ok(seen.into_columns())
}

/// Columns by their bytes in a key.
#[derive(Default)]
struct Seen(foldhash::HashMap<Vec<u8>, Column>);

impl Seen {
    fn add(&mut self, batch: &Batch) {
        for key in batch.cells().map(|cell| cell.key) {
            if !self.0.contains_key(key.column_bytes()) {
                self.0.insert(key.column_bytes().to_vec(), Column::new(key.family(), key.qualifier()));
            }
        }
    }

    fn into_columns(self) -> Vec<Column> {
        let mut columns: Vec<Column> = self.0.into_values().collect();
        columns.sort_unstable();
        columns
    }
}
