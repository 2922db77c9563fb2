//! Replacing regions with others that hold the same rows: the work of a split and of a merge.
//!
//! Where HBase's reference files can describe the daughters' shares, no cell is copied, and the parents stay
//! on disk until compactions have rewritten the references. A reference has one bound and cannot refer to
//! another, so for any other plan the cells are copied. Writers wait only for the last flush and the commit.

use std::ops::Range;
use std::sync::Arc;

use super::Engine;
use super::change::Change;
use super::files::StoreFile;
use super::region::Region;
use super::table::{Table, TableState};
use crate::error::Result;
use crate::hfile::{Origin, WriterOptions};
use crate::layout::{FileId, NewFile, Staged};
use crate::model::{RegionInfo, RowOrder, RowRange, SeqId};

pub(super) struct Plan {
    /// Their places in the table.
    pub parents: Range<usize>,
    pub daughters: Vec<RowRange>,
}

/// A new file for one of a plan's daughters.
struct Copied {
    daughter: usize,
    family: String,
    file: Staged,
}

impl Plan {
    fn can_refer(&self, state: &TableState) -> bool {
        self.daughters.len() <= 2
            && !state.regions[self.parents.clone()].iter().any(|parent| parent.has_references())
    }
}

impl Engine {
    /// Carries out all the plans in one commit. The caller holds the table's `shape` alone.
    pub(super) fn reshape(&self, table: &Table, plans: &[Plan]) -> Result<()> {
        if plans.is_empty() {
            return Ok(());
        }
        // A merged region must lose its own parents before it retires, or its row in meta would go on naming them.
        self.remove_unneeded_parents_now(table)?;
        let state = table.state()?;
        let parents = plans.iter().flat_map(|plan| &state.regions[plan.parents.clone()]);
        let names: foldhash::HashSet<_> =
            parents.map(|parent| Ok(parent.check_intact()?.name.clone())).collect::<Result<_>>()?;
        drop(state);
        let is_parent = |region: &Region, _: &_| names.contains(&region.name);

        self.flush_stores(table, is_parent)?;
        let early = table.state()?;
        let copy = |plan: &Plan| {
            if plan.can_refer(&early) { Ok(None) } else { self.copy(&early, None, plan).map(Some) }
        };
        let early_copies = plans.iter().map(copy).collect::<Result<Vec<_>>>()?;

        let _gate = self.quiesce(table, is_parent)?;
        let (state, mut change) = (table.state()?, Change::new(&self.disk));
        for (plan, early_copies) in plans.iter().zip(early_copies) {
            let parents = &state.regions[plan.parents.clone()];
            let daughters = self.add_regions(&mut change, &table.name, plan.daughters.clone())?;
            let refers = early_copies.is_none() && add_references(&mut change, parents, &daughters)?;
            if let Some(early_copies) = early_copies {
                for Copied { daughter, family, file } in
                    early_copies.into_iter().chain(self.copy(&state, Some(&early), plan)?)
                {
                    change.add_file(FileId::new(&daughters[daughter], &family, FileId::new_name(None)), file);
                }
            }
            if refers {
                change.retire_regions(parents, &daughters)?;
            } else {
                parents.iter().for_each(|parent| change.remove_region(parent));
            }
        }
        self.commit(change)
    }

    /// Copies the parents' files, or those flushed since `copied`, into a file for each store of the daughters.
    fn copy(&self, state: &TableState, copied: Option<&TableState>, plan: &Plan) -> Result<Vec<Copied>> {
        let mut copies = Vec::new();
        // The later copy must sort after the earlier, though one parent's late flush may be older than another's early one.
        let least_seq = if copied.is_some() { self.take_seq() } else { SeqId(0) };
        for (position, family) in state.schema.families.iter().enumerate() {
            let mut format = WriterOptions::new(family, RowOrder::Plain);
            let mut files =
                state.regions[plan.parents.clone()].iter().flat_map(|parent| &parent.stores[position].files);
            format.cell_tags = files.any(|file| file.has_tags());
            for (daughter, daughter_rows) in plan.daughters.iter().enumerate() {
                let (mut output, mut max_seq) = (None, least_seq);
                for parent in plan.parents.clone() {
                    let store = &state.regions[parent].stores[position];
                    let done = copied.map_or(0, |copied| copied.regions[parent].stores[position].files.len());
                    let (inputs, rows) =
                        (&store.files[done..], daughter_rows.intersect(&state.regions[parent].info.rows));
                    if reach(inputs, &rows)? {
                        let create = || NewFile::create(&self.disk, format.clone());
                        let file = output.take().map_or_else(create, Ok)?;
                        self.copy_cells(output.insert(file), &state.schema, store, inputs, &rows)?;
                        max_seq = inputs.iter().map(|input| input.seq()).fold(max_seq, SeqId::max);
                    }
                }
                if let Some(output) = output {
                    let file = output.finish(Origin {
                        max_seq: Some(max_seq),
                        major: false,
                        created: self.now(),
                    })?;
                    copies.push(Copied { daughter, family: family.name.clone(), file });
                }
            }
        }
        Ok(copies)
    }

    /// Removes the retired regions that no reference needs any more, and sends their files to the archive.
    /// While the table changes shape, that is left for later.
    pub(super) fn remove_unneeded_parents(&self, table: &Table) -> Result<()> {
        table.shape.try_read().map_or(Ok(()), |_shape| self.remove_unneeded_parents_now(table))
    }

    /// The caller holds the table's `shape`.
    fn remove_unneeded_parents_now(&self, table: &Table) -> Result<()> {
        if table.state()?.retired.is_empty() {
            return Ok(());
        }
        let _archiving = self.archiving.lock();
        let (state, mut change) = (table.state()?, Change::new(&self.disk));
        let is_needed = |parent: &RegionInfo| {
            let from_its_start = &state.regions[state.position(&parent.rows.start)..];
            let mut heirs =
                from_its_start.iter().take_while(|region| region.info.rows.overlaps(&parent.rows));
            heirs.any(|heir| heir.has_references() || heir.damage.is_some())
        };
        let mut unneeded: Vec<_> = state.retired.iter().filter(|parent| !is_needed(parent)).collect();
        unneeded.sort_by(|a, b| a.rows.start.cmp(&b.rows.start));
        let heir = |parent: &RegionInfo| state.position(&parent.rows.start);
        for parents in unneeded.chunk_by(|a, b| heir(a) == heir(b)) {
            parents.iter().try_for_each(|parent| change.remove_retired(parent))?;
            if parents.len() > 1 {
                change.catalog.forget_merge(&state.regions[heir(parents[0])].info, parents.len());
            }
        }
        if unneeded.is_empty() { Ok(()) } else { self.commit(change) }
    }
}

/// Returns whether there were any to add.
fn add_references(change: &mut Change, parents: &[Arc<Region>], daughters: &[RegionInfo]) -> Result<bool> {
    let mut any = false;
    for (parent, daughter) in
        parents.iter().flat_map(|parent| daughters.iter().map(move |daughter| (parent, daughter)))
    {
        for file in parent.files() {
            if let Some(half) = file.half_within(&daughter.rows.intersect(&parent.info.rows))? {
                change.add_pointer(
                    &FileId::new(daughter, &file.id.family, file.id.reference_name()),
                    Some(&half),
                )?;
                any = true;
            }
        }
    }
    Ok(any)
}

/// Whether any of the files may have a cell in `rows`.
fn reach(files: &[Arc<StoreFile>], rows: &RowRange) -> Result<bool> {
    files.iter().try_fold(false, |any, file| Ok(any | file.half_within(rows)?.is_some()))
}
