//! Reading a table as it was at one moment.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use super::Engine;
use super::region::Region;
use super::store::StoreSource;
use super::table::{Table, TableState};
use crate::error::{Error, Result};
use crate::layout::FileKind;
use crate::model::{
    Batch, Column, Cursor, FamilySchema, RecordedColumns, RowOrder, RowRange, Scan, Selector, SeqId,
    TableSchema, TableView, Timestamp, limits,
};
use crate::read::Scanner;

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
    fn overlapping(&self, rows: &RowRange) -> std::ops::Range<usize> {
        let starts_before_stop =
            |region: &Arc<Region>| rows.stop.is_empty() || region.info.rows.start < rows.stop;
        if rows.is_empty() {
            0..0
        } else {
            self.state.position(&rows.start)..self.state.regions.partition_point(starts_before_stop)
        }
    }

    fn scan_region(&self, region: &Region, scan: &Scan) -> Result<Scanner<StoreSource>> {
        region.check_intact()?.reads.fetch_add(1, Relaxed);
        let scan =
            Scan { rows: scan.rows.intersect(&region.info.rows), columns: scan.columns.clone(), ..*scan };
        let (mut sources, mut has_markers) = (Vec::new(), false);
        for (store, family) in region.stores.iter().zip(&self.state.schema.families) {
            if !matches!(&scan.columns, Selector::One(column) if column.family != family.name.as_bytes()) {
                has_markers |= store.add_sources(&mut sources, family, &scan, self.now, self.read_point)?;
            }
        }
        Scanner::new(
            sources,
            has_markers,
            self.state.name.row_order(),
            self.state.schema.clone(),
            self.now,
            scan,
        )
    }
}

impl TableView for View {
    fn schema(&self) -> &TableSchema {
        &self.state.schema
    }

    fn scan(&self, scan: &Scan) -> Result<Box<dyn Cursor>> {
        // No stored row is so long, and no key could hold it.
        if scan.rows.start.len() > usize::from(u16::MAX) {
            limits::check_row(&scan.rows.start)?;
        }
        let regions = self.overlapping(&scan.rows);
        Ok(Box::new(TableCursor {
            view: self.clone(),
            scan: scan.clone(),
            regions,
            scanner: None,
            failure: None,
        }))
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
                        !summary.has_markers && file.kind != FileKind::Reference,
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

/// Scans one region after another.
struct TableCursor {
    view: View,
    /// Its limit is what the regions so far have left over.
    scan: Scan,
    regions: std::ops::Range<usize>,
    scanner: Option<Scanner<StoreSource>>,
    /// Repeated for good, so that a caller who tries again cannot get an answer with a gap.
    failure: Option<Error>,
}

impl TableCursor {
    fn fill_from_regions(&mut self, batch: &mut Batch) -> Result<()> {
        loop {
            if let Some(scanner) = &mut self.scanner {
                if scanner.fill(batch)? {
                    return Ok(());
                }
                self.scan.limit = Some(scanner.rows_left());
                self.scanner = None;
            }
            let Some(position) = self.regions.next().filter(|_| self.scan.limit != Some(0)) else {
                return Ok(());
            };
            self.scanner = Some(self.view.scan_region(&self.view.state.regions[position], &self.scan)?);
        }
    }
}

impl Cursor for TableCursor {
    fn fill(&mut self, batch: &mut Batch) -> Result<bool> {
        batch.clear();
        if self.failure.is_none() {
            self.failure = self.fill_from_regions(batch).err();
        }
        // The cells before the damage are sound, so they go out first.
        match &self.failure {
            Some(failure) if batch.is_empty() => Err(failure.clone()),
            _ => Ok(!batch.is_empty()),
        }
    }
}
