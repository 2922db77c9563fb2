//! Reading a table as it was at one moment.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::Acquire;

use super::Engine;
use super::region::Region;

use super::table::{Table, TableState};
use crate::error::Result;
use crate::layout::FileKind;
use crate::model::{
    Column, Cursor, FamilySchema, Loss, RecordedColumns, RowOrder, RowRange, Scan, SeqId, TableSchema,
    TableView, Timestamp, limits,
};
use crate::read;

#[derive(Clone)]
pub(super) struct View {
    pub state: Arc<TableState>,
    pub read_point: SeqId,
    /// Cells expire as of this moment, however long the view is kept.
    pub now: Timestamp,
}

impl Engine {
    pub(super) fn view_of(&self, table: &Table) -> Result<View> {
        loop {
            let state = table.state()?;
            let read_point = SeqId(self.read_point.load(Acquire));
            // Had the state changed, a write below the read point could lie partly in memstores that it lacks.
            if table.state.load().as_ref().is_some_and(|current| Arc::ptr_eq(current, &state)) {
                return Ok(View { state, read_point, now: self.now() });
            }
        }
    }
}

impl View {
    /// The regions that can hold any of `rows`, by position.
    pub fn overlapping(&self, rows: &RowRange) -> std::ops::Range<usize> {
        let starts_before_stop =
            |region: &Arc<Region>| rows.stop.is_empty() || region.info.rows.start < rows.stop;
        if rows.is_empty() {
            0..0
        } else {
            self.state.position(&rows.start)..self.state.regions.partition_point(starts_before_stop)
        }
    }
}

impl TableView for View {
    fn schema(&self) -> &TableSchema {
        &self.state.schema
    }

    fn row_order(&self) -> RowOrder {
        self.state.name.row_order()
    }

    fn scan(&self, scan: &Scan) -> Result<Box<dyn Cursor>> {
        // No stored row is so long, and no key could hold it.
        for bound in [&scan.rows.start, &scan.rows.stop]
            .into_iter()
            .filter(|bound| bound.len() > usize::from(u16::MAX))
        {
            limits::check_row(bound)?;
        }
        Ok(read::open(self, scan))
    }

    fn salvage(&self, scan: &Scan) -> Result<(Arc<dyn TableView>, Vec<Loss>)> {
        // Opening a scan checks its bounds, and reads nothing.
        self.scan(scan)?;
        let (view, losses) = self.salvaged(scan)?;
        Ok((Arc::new(view), losses))
    }

    fn recorded_columns(&self) -> Option<RecordedColumns> {
        let (mut columns, mut exact) = (BTreeSet::new(), true);
        for region in &self.state.regions {
            for (store, family) in region.check_intact().ok()?.stores.iter().zip(&self.state.schema.families)
            {
                let mut add = |qualifiers: &[Vec<u8>], all_visible: bool| {
                    columns.extend(
                        qualifiers.iter().map(|qualifier| Column::new(family.name.as_bytes(), qualifier)),
                    );
                    exact &= all_visible && family.ttl_seconds == FamilySchema::UNLIMITED;
                };
                for memstore in store.memstores() {
                    add(&memstore.qualifiers(self.read_point)?, !memstore.summary().has_markers);
                }
                for file in &store.files {
                    let summary = file.reader().ok()?.summary();
                    add(
                        summary.qualifiers.as_ref()?,
                        !summary.has_markers && !summary.has_tags && file.kind != FileKind::Reference,
                    );
                }
            }
        }
        Some(RecordedColumns { columns: columns.into_iter().collect(), exact })
    }

    fn partition(&self, rows: &RowRange, bytes: u64) -> Result<Vec<RowRange>> {
        let mut cuts = Vec::new();
        let mut since_cut = 0;
        for region in &self.state.regions[self.overlapping(rows)] {
            let rows = rows.intersect(&region.info.rows);
            if since_cut >= bytes {
                cuts.push(rows.start.clone());
                since_cut = 0;
            }
            // Files may overlap or lie side by side, so each gives marks a fraction of `bytes` apart.
            const MARKS_PER_CUT: u64 = 4;
            let mut marks = Vec::new();
            for file in region.files() {
                marks.extend(file.reader()?.sample_rows(&rows, bytes.div_ceil(MARKS_PER_CUT))?);
                since_cut += file.data_bytes();
            }
            marks.sort();
            cuts.extend(marks.into_iter().skip(MARKS_PER_CUT as usize - 1).step_by(MARKS_PER_CUT as usize));
        }
        // Rows in meta's order cannot be cut into ranges of bytes.
        cuts.retain(|cut| {
            self.state.name.row_order() == RowOrder::Plain && *cut > rows.start && rows.contains(cut)
        });
        cuts.dedup();
        Ok(rows.cut_at(&cuts))
    }
}
