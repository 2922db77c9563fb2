//! Plain scans of a view: one region after another.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::store::StoreSource;
use super::view::View;
use crate::error::Result;
use crate::model::{Batch, FamilySchema, Key, RowOrder, RowRange, Scan};
use crate::read::{PlainCursor, PlainTable, Scanner, Stage};

pub(super) struct TableCursor {
    view: View,
    /// Its limit is what the regions so far have left over.
    scan: Scan,
    /// The places of those that are yet to be opened.
    regions: Range<usize>,
    /// With its region's place.
    scanner: Option<(usize, Scanner<StoreSource>)>,
}

impl PlainTable for View {
    type Cursor = TableCursor;

    fn families(&self) -> &[FamilySchema] {
        &self.state.schema.families
    }

    fn row_order(&self) -> RowOrder {
        self.state.name.row_order()
    }

    fn plain(&self, scan: Scan) -> TableCursor {
        TableCursor { view: self.clone(), regions: self.overlapping(&scan.rows), scan, scanner: None }
    }

    fn start_of_tail(&self, rows: &RowRange, bytes: u64) -> Result<Vec<u8>> {
        // Rows in meta's order cannot be cut into ranges of bytes.
        let Some(last) = self.overlapping(rows).last().filter(|_| self.row_order() == RowOrder::Plain) else {
            return Ok(rows.start.clone());
        };
        let region = self.state.regions[last].check_intact()?;
        let RowRange { mut start, stop } = rows.intersect(&region.info.rows);
        for store in &region.stores {
            start = store
                .memstores()
                .filter_map(|memstore| memstore.row_before(&stop, bytes))
                .fold(start, Vec::max);
            // A file that cannot be read fails the scan that needs it.
            let readers = store.files.iter().filter_map(|file| file.reader().ok());
            start = readers.filter_map(|reader| reader.row_before(&stop, bytes).ok()?).fold(start, Vec::max);
        }
        Ok(start)
    }
}

impl TableCursor {
    /// Takes the sources that bear on the scan's rows, and reads `rows` of them.
    fn open(&self, position: usize, rows: Option<RowRange>) -> Result<(usize, Scanner<StoreSource>)> {
        let View { state, read_point, now } = &self.view;
        let region = state.regions[position].check_intact()?;
        region.reads.fetch_add(1, Relaxed);
        let mut scan = self.scan.within(&region.info.rows);
        let (mut sources, mut has_markers) = (Vec::new(), false);
        for (store, family) in region.stores.iter().zip(&state.schema.families) {
            if scan.columns.has_family(family.name.as_bytes()) {
                has_markers |= store.add_sources(&mut sources, family, &scan, *now, *read_point)?;
            }
        }
        scan.rows = rows.unwrap_or(scan.rows);
        Ok((
            position,
            Scanner::new(sources, has_markers, state.name.row_order(), state.schema.clone(), *now, scan)?,
        ))
    }
}

impl Stage for TableCursor {
    fn extend(&mut self, batch: &mut Batch) -> Result<bool> {
        loop {
            if let Some((_, scanner)) = &mut self.scanner {
                if scanner.fill(batch)? {
                    return Ok(true);
                }
                self.scan.limit = self.scan.limit.map(|_| scanner.rows_left());
            }
            let Some(position) = self.regions.next().filter(|_| self.scan.limit != Some(0)) else {
                return Ok(false);
            };
            self.scanner = Some(self.open(position, None)?);
        }
    }

    fn skip_to(&mut self, wanted: Key<'_>) -> Result<()> {
        let position = self.view.state.position(wanted.row());
        match &mut self.scanner {
            Some((open, scanner)) if *open >= position => scanner.skip_to(wanted),
            _ if self.regions.is_empty() || position < self.regions.start || self.scan.limit.is_some() => {
                Ok(())
            }
            _ => {
                self.scan.rows.start = wanted.row().max(&self.scan.rows.start).to_vec();
                (self.regions, self.scanner) = (self.view.overlapping(&self.scan.rows), None);
                Ok(())
            }
        }
    }
}

impl PlainCursor for TableCursor {
    fn confine(&mut self, row: &[u8]) -> Result<()> {
        let position = self.view.state.position(row);
        self.regions = 0..0;
        match &mut self.scanner {
            Some((open, scanner)) if *open == position => scanner.confine(row),
            _ => self.open(position, Some(RowRange::single(row))).map(|opened| self.scanner = Some(opened)),
        }
    }
}
