//! Merging a store's files into one.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::Engine;
use super::change::Change;
use super::files::StoreFile;
use super::region::{Identity, Region};
use super::relay::relay;
use super::selection::{self, CROWDED_FILES, Candidate, MIN_FILES};
use super::store::{Store, StoreSource};
use super::table::{PATIENCE, Table};
use crate::error::{Error, Result, fail};
use crate::hfile::{Caching, Origin, WriterOptions};
use crate::interrupt;
use crate::layout::{FileId, FileKind, NewFile};
use crate::model::{Compaction, KeepDeleted, RowOrder, RowRange, Scope, TableSchema};
use crate::read::{self, Rewrite};

/// References are left alone for this long after a split or a merge, for whoever wants to see them or has more to do.
const REFERENCE_LIFE_MS: u64 = 10_000;

impl Engine {
    pub(super) fn compact_on_request(&self, table: &Table, scope: &Scope, kind: Compaction) -> Result<usize> {
        let _shape = interrupt::wait(|time| table.shape.try_read_for(time))?;
        self.compact_stores(table, |region, store| match kind {
            _ if !scope.has_region(&region.name) || !scope.has_family(&store.family) => None,
            Compaction::Minor if !store.has_references() => by_ratio(store, 2),
            _ => Some(0..store.files.len()),
        })
    }

    /// Runs the compactions that a table needs.
    pub(super) fn compact_due(&self, table: &Table) -> Result<()> {
        let (schema, now) = (table.state()?.schema.clone(), self.now());
        let due = |region: &Region, store: &Store| {
            let family = &schema.families[schema.position(store.family.as_bytes())?];
            let is_settling =
                store.has_references() && region.info.id.abs_diff(now.0 as u64) < REFERENCE_LIFE_MS;
            if !region.compaction_rest.is_over() || is_settling {
                return None;
            }
            let files: Vec<_> = store.files.iter().map(|file| candidate(file)).collect::<Option<_>>()?;
            selection::due(&files, family, now, region.info.id)
        };
        self.compact_unasked(table, due)
    }

    /// Back-pressure: whoever would add a file to a crowded store first merges some. A failure is only
    /// reported, since too many files are better than refused writes.
    pub(super) fn compact_if_crowded(&self, table: &Table, chosen: impl Fn(&Region) -> bool) {
        let choose = |region: &Region, store: &Store| {
            by_ratio(store, MIN_FILES).filter(|_| store.files.len() >= CROWDED_FILES && chosen(region))
        };
        if let Err(error) = self.compact_unasked(table, choose)
            && table.state().is_ok()
        {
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
        let compact = |(region, family): (Arc<Identity>, String)| {
            interrupt::check()?;
            let _compacting = interrupt::wait(|time| region.compacting.try_lock_for(time))?;
            self.compact_store(table, &region, &family, &choose)
        };
        chosen_stores(table, &choose)?.into_iter().map(compact).collect::<Vec<_>>().into_iter().sum()
    }

    /// As [`compact_stores`](Self::compact_stores), but gives way: to a change of shape after each store, and to a long
    /// compaction of the same region. Every table's upkeep or flushes would otherwise wait for those.
    fn compact_unasked(
        &self,
        table: &Table,
        choose: impl Fn(&Region, &Store) -> Option<Range<usize>>,
    ) -> Result<()> {
        let mut outcome = Ok(());
        for (region, family) in chosen_stores(table, &choose)? {
            let Some(_shape) = table.shape.try_read().filter(|_| !self.closing.load(Relaxed)) else { break };
            if let Some(_compacting) = region.compacting.try_lock_for(PATIENCE) {
                outcome = outcome.and(self.compact_store(table, &region, &family, &choose).map(drop));
            }
        }
        outcome
    }

    /// The caller holds the table's `shape` and the region's `compacting`. Other work may have ended before it got
    /// them, so the choice is made again.
    fn compact_store(
        &self,
        table: &Table,
        identity: &Identity,
        family: &str,
        choose: impl Fn(&Region, &Store) -> Option<Range<usize>>,
    ) -> Result<usize> {
        let state = table.state()?;
        let Ok(position) = state.position_of_name(&identity.name) else { return Ok(0) };
        let (mut region, schema) = (Region::clone(&state.regions[position]), state.schema.clone());
        drop(state);
        let Some(run) = choose(&region, region.store(family)) else { return Ok(0) };
        region.forget_memstores(&self.memstore_bytes);
        self.rewrite_files(&region, &schema, family, &region.store(family).files[run.clone()])
            .map(|()| run.len())
            .inspect_err(|error| {
                if !matches!(error, Error::Interrupted) {
                    identity.compaction_rest.begin()
                }
            })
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
        let options = &schema.families[schema.require(family.as_bytes())?];
        let mut format = WriterOptions::new(options, region.info.table.row_order());
        // Where only live puts are left, and every other write to the store is later, their order no longer matters.
        format.cell_seq_ids =
            inputs.len() < region.store(family).files.len() || options.keep_deleted != KeepDeleted::False;
        format.cell_tags = inputs.iter().any(|input| input.has_tags());
        let mut file = NewFile::create(&self.disk, format)?;
        let major = self.copy_cells(&mut file, schema, region.store(family), inputs, &region.info.rows)?;
        let file = file.finish(Origin { max_seq: Some(newest.seq()), major, created: self.now() })?;

        let mut change = Change::new(&self.disk);
        change.add_file(region.file_id(family, FileId::new_name(None)), file);
        inputs.iter().for_each(|input| change.remove_file(input));
        self.commit(change)?;
        self.counters.compactions.fetch_add(1, Relaxed);
        Ok(())
    }

    /// Appends what must be kept of `rows` in adjacent files of a store. Returns whether those are all its files.
    pub(super) fn copy_cells(
        &self,
        output: &mut NewFile,
        schema: &Arc<TableSchema>,
        store: &Store,
        inputs: &[Arc<StoreFile>],
        rows: &RowRange,
    ) -> Result<bool> {
        // A file that cannot be opened has no known place in the order, so no run is sure to be adjacent.
        store.files.iter().try_for_each(|file| file.reader().map(drop))?;
        let now = self.now();
        let dead_before = schema.families[schema.require(store.family.as_bytes())?].dead_before(now);
        let (mut sources, mut has_markers, mut order) = (Vec::new(), false, RowOrder::Plain);
        for input in inputs.iter().rev() {
            let summary = input.reader()?.summary();
            if summary.max_timestamp >= dead_before {
                sources.push(StoreSource::file(input, Caching::Never)?);
                has_markers |= summary.has_markers;
                order = input.id.table.row_order();
            }
        }
        let is_whole = inputs.len() == store.files.len();
        let extent = if is_whole { Rewrite::Whole } else { Rewrite::Part { has_markers } };
        relay(
            |pass_on| read::rewrite(sources, order, schema.clone(), now, rows, extent, pass_on),
            |cells| {
                if self.closing.load(Relaxed) {
                    fail!(Cancelled, "the store is closing");
                }
                output.append_all(cells)
            },
        )?;
        Ok(is_whole)
    }
}

/// Only regions and families are named, since a state would keep every replaced file from being deleted.
fn chosen_stores(
    table: &Table,
    choose: impl Fn(&Region, &Store) -> Option<Range<usize>>,
) -> Result<Vec<(Arc<Identity>, String)>> {
    let mut chosen = Vec::new();
    for region in &table.state()?.regions {
        let stores =
            region.stores.iter().filter(|store| !store.files.is_empty() && choose(region, store).is_some());
        chosen.extend(stores.map(|store| (region.identity(), store.family.clone())));
    }
    Ok(chosen)
}

fn by_ratio(store: &Store, min_files: usize) -> Option<Range<usize>> {
    selection::by_ratio(&store.files.iter().map(|file| file.data_bytes()).collect::<Vec<_>>(), min_files)
}

fn candidate(file: &StoreFile) -> Option<Candidate> {
    let summary = file.reader().ok()?.summary();
    Some(Candidate {
        bytes: file.data_bytes(),
        is_reference: file.kind == FileKind::Reference,
        has_markers: summary.has_markers && !summary.major,
        newest_cell: summary.keys.is_some().then_some(summary.max_timestamp),
        created: summary.created,
    })
}
