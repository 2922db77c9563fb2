//! Merging a store's files into one.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::Engine;
use super::change::{Change, NewFile};
use super::files::StoreFile;
use super::region::Region;
use super::selection::{self, CROWDED_FILES, MIN_FILES};
use super::store::{Store, StoreSource};
use super::table::Table;
use crate::error::{Result, fail};
use crate::hfile::{Caching, Origin, WriterOptions};
use crate::layout::FileId;
use crate::model::{Compaction, Scope, TableSchema};
use crate::read::{self, Rewrite};

impl Engine {
    pub(super) fn compact_on_request(&self, table: &Table, scope: &Scope, kind: Compaction) -> Result<usize> {
        let _shape = table.shape.read();
        self.compact_stores(table, |region, store| match kind {
            _ if !scope.has_region(&region.name) || !scope.has_family(&store.family) => None,
            Compaction::Minor => by_ratio(store, 2),
            Compaction::Major => Some(0..store.files.len()),
        })
    }

    /// Runs the compactions that a table needs, and returns false if it needs none.
    pub(super) fn compact_due(&self, table: &Table) -> Result<bool> {
        let _shape = table.shape.read();
        Ok(self.compact_stores(table, |_, store| by_ratio(store, MIN_FILES))? > 0)
    }

    /// Back-pressure: whoever would add a file to a crowded store first merges some. A failure is only
    /// reported, since too many files are better than refused writes.
    pub(super) fn compact_if_crowded(&self, table: &Table, chosen: impl Fn(&Region) -> bool) {
        let Some(_shape) = table.shape.try_read() else { return };
        let choose = |region: &Region, store: &Store| {
            by_ratio(store, MIN_FILES).filter(|_| store.files.len() >= CROWDED_FILES && chosen(region))
        };
        if let Err(error) = self.compact_stores(table, choose) {
            (self.options.report)(&error);
        }
    }

    /// Merges the run of files that `choose` picks in each store, and returns the number of files replaced.
    /// One store's failure does not keep the others from their turn. The caller holds the table's `shape`.
    pub(super) fn compact_stores(
        &self,
        table: &Table,
        choose: impl Fn(&Region, &Store) -> Option<Range<usize>>,
    ) -> Result<usize> {
        // Only names are kept, since a state would keep every replaced file from being deleted.
        let mut wanted = Vec::new();
        for (position, region) in table.state()?.regions.iter().enumerate() {
            let stores = region
                .stores
                .iter()
                .filter(|store| !store.files.is_empty() && choose(region, store).is_some());
            wanted.extend(stores.map(|store| (position, store.family.clone())));
        }
        let compact = |(position, family): (usize, String)| {
            let identity = table.state()?.regions[position].identity();
            let _compacting = identity.compacting.lock();
            // Another compaction may have ended meanwhile, so the choice is made again.
            let (mut region, schema) =
                table.state().map(|state| (Region::clone(&state.regions[position]), state.schema.clone()))?;
            let Some(run) = choose(&region, region.store(&family)) else { return Ok(0) };
            region.forget_memstores(&self.memstore_bytes);
            self.rewrite_files(&region, &schema, &family, &region.store(&family).files[run.clone()])
                .map(|()| run.len())
        };
        wanted.into_iter().map(compact).collect::<Vec<_>>().into_iter().sum()
    }

    /// Replaces adjacent files of a store with one. That one is written even if no cell is left, since the
    /// highest id among a store's files tells replay where to start.
    pub(super) fn rewrite_files(
        &self,
        region: &Region,
        schema: &Arc<TableSchema>,
        family: &str,
        inputs: &[Arc<StoreFile>],
    ) -> Result<()> {
        let Some(newest) = inputs.last() else { return Ok(()) };
        let (now, order) = (self.now(), region.info.table.row_order());
        let options = &schema.families[schema.require(family.as_bytes())?];
        let (mut sources, mut has_markers) = (Vec::new(), false);
        for input in inputs.iter().rev() {
            let summary = input.reader()?.summary();
            if summary.max_timestamp >= options.dead_before(now) {
                sources.push(StoreSource::file(input, Caching::Never)?);
                has_markers |= summary.has_markers;
            }
        }
        // A file that cannot be opened has no known place in the order, so no run is sure to be adjacent.
        let all_files = &region.store(family).files;
        all_files.iter().try_for_each(|file| file.reader().map(drop))?;
        let major = inputs.len() == all_files.len();
        let extent = if major { Rewrite::Whole } else { Rewrite::Part { has_markers } };

        let mut file = NewFile::create(&self.disk, WriterOptions::new(options, order))?;
        read::rewrite(sources, order, schema.clone(), now, &region.info.rows, extent, |cell| {
            if self.closing.load(Relaxed) {
                fail!(Cancelled, "the store is closing");
            }
            file.append(cell)
        })?;
        let file = file.finish(Origin { max_seq: Some(newest.seq()), major, created: now })?;

        let mut change = Change::new(&self.disk);
        change.add_file(region.file_id(family, FileId::new_name(None)), file);
        inputs.iter().for_each(|input| change.remove_file(input));
        self.commit(change)?;
        self.counters.compactions.fetch_add(1, Relaxed);
        Ok(())
    }
}

fn by_ratio(store: &Store, min_files: usize) -> Option<Range<usize>> {
    selection::by_ratio(&store.files.iter().map(|file| file.data_bytes()).collect::<Vec<_>>(), min_files)
}
