//! Which regions are live.
//!
//! The parents of splits and merges keep their directories for a while, with nothing in them to say so. Meta
//! knows, and where it is lost or behind, the references of their successors do. An overlap that neither
//! explains is left as it is, for hbck.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::catalog::{Catalog, Listed};
use super::missing_logs::FIRST_OPEN;
use super::schemas::Descriptor;
use super::stores::Content;
use super::{Note, NoteKind, Rescue, region_names};
use crate::disk::Disk;
use crate::error::Result;
use crate::layout::{descriptor, paths};
use crate::model::{RegionInfo, RowRange, SeqId, TableName};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    Live,
    Retired,
    /// Never served, or no longer, and needed by no other. Its directory is hidden.
    Stale,
    /// Meta serves it, and it has no directory.
    Missing,
}

pub(super) struct Region {
    /// As the root and its logs have it. That of `info` differs if its rows had to be inferred.
    pub name: String,
    pub info: RegionInfo,
    pub fate: Fate,
    pub is_served: bool,
    /// As [`Listed::opened`].
    pub opened: Option<(String, SeqId)>,
    pub content: Content,
}

impl Region {
    fn new(name: String, info: RegionInfo, listed: Option<Listed>, content: Content) -> Self {
        let fate = if info.retired { Fate::Retired } else { Fate::Live };
        let is_served = listed.is_some() && !info.retired;
        Self { name, info, fate, is_served, opened: listed.and_then(|listed| listed.opened), content }
    }

    pub fn dir_in_root(&self) -> PathBuf {
        paths::region(&self.info.table, &self.name)
    }

    /// Proof that a server has opened it.
    fn has_been_open(&self) -> bool {
        self.is_served || !self.content.hfiles.is_empty()
    }
}

impl Rescue {
    pub(super) fn settle_regions(
        &mut self,
        table: &TableName,
        descriptor: Option<&Descriptor>,
        catalog: &Catalog,
    ) -> Result<Vec<Region>> {
        let (mut in_meta, mut regions, mut nameless) = (catalog.regions_of(table), Vec::new(), Vec::new());
        for name in region_names(&*self.root, table)? {
            let (listed, content) = (in_meta.remove(&name), self.tidy_region(table, &name, descriptor)?);
            let own = descriptor::read_region(&*self.root, table, &name).ok();
            let Some(info) = listed.as_ref().map(|listed| listed.info.clone()).or(own.clone()) else {
                match self.is_only_a_marker(table, &name, &content)? {
                    true => self.overlay.remove(&paths::region(table, &name))?,
                    false => nameless.push((name, content)),
                }
                continue;
            };
            let region = Region::new(name, info, listed, content);
            if own.is_none() {
                self.note_inferred(&region, "is missing or damaged, and is taken from meta");
            }
            regions.push(region);
        }
        follow_references(&mut regions);
        yield_to_meta(&mut regions);
        self.place_nameless(table, nameless, &mut regions)?;

        for region in regions.iter().filter(|region| region.fate == Fate::Stale) {
            self.hide_stale(
                Note::about(
                    NoteKind::StaleRegion,
                    region.dir_in_root(),
                    "is left out: other regions serve its rows",
                )
                .in_region(&region.info),
            )?;
        }
        // A table is disabled, and so flushed, before it is dropped.
        let holes = holes(&regions, &RowRange::default(), |region| region.fate == Fate::Live);
        for (name, listed) in
            in_meta.into_iter().filter(|(_, listed)| !listed.info.retired && !catalog.is_disabled(table))
        {
            if holes.iter().any(|hole| hole.intersect(&listed.info.rows) == listed.info.rows) {
                let region = Region::new(name, listed.info.clone(), Some(listed), Content::default());
                regions.push(Region { fate: Fate::Missing, ..region });
            }
        }
        Ok(regions)
    }

    /// A root of logs that lies apart can keep the sequence id of a region that was closed and removed.
    fn is_only_a_marker(&self, table: &TableName, name: &str, content: &Content) -> Result<bool> {
        let entries = self.root.list(&paths::region(table, name))?;
        let is_closed = content.floor > FIRST_OPEN && !content.is_recovering;
        Ok(is_closed && entries.iter().all(|entry| entry.name == paths::RECOVERED_EDITS))
    }

    /// A directory that nothing describes gets the hole that it alone can fill. Its id is not known, so it also
    /// gets a new name.
    fn place_nameless(
        &mut self,
        table: &TableName,
        nameless: Vec<(String, Content)>,
        regions: &mut Vec<Region>,
    ) -> Result<()> {
        if nameless.is_empty() {
            return Ok(());
        }
        let holes = holes(regions, &RowRange::default(), |region| region.fate == Fate::Live);
        let contents =
            regions.iter().map(|region| &region.content).chain(nameless.iter().map(|(_, content)| content));
        let parents: BTreeSet<_> = contents.flat_map(|content| content.parents.clone()).collect();
        let could_fill = |name: &String, content: &Content, hole: &RowRange| {
            !parents.contains(name) && content.sample_row.as_ref().is_none_or(|row| hole.contains(row))
        };
        let claims: Vec<_> = holes
            .iter()
            .map(|hole| nameless.iter().filter(|(name, content)| could_fill(name, content, hole)).count())
            .collect();
        for (name, content) in nameless {
            let dir = paths::region(table, &name);
            let fits: Vec<_> =
                holes.iter().zip(&claims).filter(|(hole, _)| could_fill(&name, &content, hole)).collect();
            match fits[..] {
                [(hole, 1)] => {
                    let info = RegionInfo { table: table.clone(), rows: hole.clone(), id: 1, retired: false };
                    self.overlay.rename(&dir, &paths::region(table, &info.encoded_name()))?;
                    let region = Region::new(name, info, None, content);
                    self.note_inferred(
                        &region,
                        "is missing or damaged, and is inferred from the region's neighbours",
                    );
                    regions.push(region);
                }
                [] => {
                    let cause =
                        "is left out: it has no readable .regioninfo, and other regions serve its rows";
                    self.hide_stale(Note::about(NoteKind::StaleRegion, dir, cause).in_table(table))?;
                }
                _ => {
                    let cause = "has no readable .regioninfo and its rows cannot be told, so its logged edits are not replayed";
                    self.notes
                        .push(Note::about(NoteKind::UnplacedEdits, dir, cause).in_table(table).losing_data());
                }
            }
        }
        Ok(())
    }

    fn note_inferred(&mut self, region: &Region, cause: &str) {
        let path = region.dir_in_root().join(paths::REGION_INFO);
        self.notes.push(Note::about(NoteKind::RegionInfo, path, cause).in_region(&region.info));
    }

    fn hide_stale(&mut self, note: Note) -> Result<()> {
        note.paths.iter().try_for_each(|dir| self.overlay.remove(dir))?;
        self.notes.push(note);
        Ok(())
    }

    /// Gives each directory the `.regioninfo` that tells the engine its fate.
    pub(super) fn describe_regions(&mut self, regions: &[Region]) -> Result<()> {
        for region in regions {
            let info = RegionInfo { retired: region.fate == Fate::Retired, ..region.info.clone() };
            let name = info.encoded_name();
            if !self.overlay.exists(&paths::region(&info.table, &name))? {
                continue;
            }
            if region.fate == Fate::Missing {
                let note = Note::about(
                    NoteKind::MissingRegion,
                    region.dir_in_root(),
                    "is missing: only its logged edits are left",
                );
                // Meta can be rebuilt from the directories.
                self.notes.push(Note { loses_data: !info.table.is_system(), ..note.in_region(&info) });
            }
            if descriptor::read_region(&*self.overlay, &info.table, &name).ok().as_ref() != Some(&info) {
                self.commit(|commit| descriptor::write_region(commit, &info))?;
            }
        }
        Ok(())
    }
}

/// Decides each split or merge that meta does not: either the parent gave way, or its heirs never opened.
fn follow_references(regions: &mut [Region]) {
    let positions: BTreeMap<_, _> = regions.iter().map(|region| region.name.clone()).zip(0..).collect();
    let mut heirs_by_parent: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (position, heir) in regions.iter().enumerate() {
        for &parent in heir.content.parents.iter().filter_map(|name| positions.get(name)) {
            let before = &regions[parent];
            if before.fate == Fate::Live
                && before.info.id < heir.info.id
                && before.info.rows.overlaps(&heir.info.rows)
            {
                heirs_by_parent.entry(parent).or_default().push(position);
            }
        }
    }
    // A merge is abandoned for all its parents if it is for one, so those come first.
    for (&parent, heirs) in &heirs_by_parent {
        if !has_given_way(regions, parent, heirs) && !heirs.iter().any(|&heir| regions[heir].has_been_open())
        {
            heirs.iter().for_each(|&heir| regions[heir].fate = Fate::Stale);
        }
    }
    for (&parent, heirs) in &heirs_by_parent {
        if has_given_way(regions, parent, heirs) {
            regions[parent].fate = Fate::Retired;
        }
    }
}

fn has_given_way(regions: &[Region], parent: usize, heirs: &[usize]) -> bool {
    let (parent, heirs) = (&regions[parent], heirs.iter().map(|&heir| &regions[heir]));
    if !parent.is_served && heirs.clone().any(|heir| heir.is_served) {
        return true;
    }
    let is_successor = |other: &Region| other.info.id > parent.info.id && other.fate != Fate::Stale;
    let mut successors =
        regions.iter().filter(|other| is_successor(other) && other.info.rows.overlaps(&parent.info.rows));
    // A parent that was opened again has files that no heir knows of.
    let is_handed_over = || {
        parent.content.hfiles.iter().all(|file| heirs.clone().any(|heir| heir.content.targets.contains(file)))
    };
    holes(regions, &parent.info.rows, is_successor).is_empty()
        && (successors.any(Region::has_been_open) || (!parent.is_served && is_handed_over()))
}

/// A region that meta lacks is live only where meta serves no other.
fn yield_to_meta(regions: &mut [Region]) {
    let (served, others): (Vec<_>, Vec<_>) =
        regions.iter_mut().filter(|region| region.fate == Fate::Live).partition(|region| region.is_served);
    for region in others {
        if served.iter().any(|served| served.info.rows.overlaps(&region.info.rows)) {
            region.fate = Fate::Stale;
        }
    }
}

/// The parts of `rows` that no region which `counts` holds.
fn holes(regions: &[Region], rows: &RowRange, counts: impl Fn(&Region) -> bool) -> Vec<RowRange> {
    let held = regions.iter().filter(|region| counts(region)).map(|region| &region.info.rows);
    let mut held: Vec<_> = held.filter(|held| held.overlaps(rows)).collect();
    held.sort_by_key(|held| &held.start);
    let (mut holes, mut start) = (Vec::new(), rows.start.clone());
    for held in held {
        if start < held.start {
            holes.push(RowRange { start: start.clone(), stop: held.start.clone() });
        }
        if held.stop.is_empty() {
            return holes;
        }
        start = start.max(held.stop.clone());
    }
    holes.extend(Some(RowRange { start, stop: rows.stop.clone() }).filter(|rest| !rest.is_empty()));
    holes
}
