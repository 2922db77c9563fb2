//! A table's regions must hold every row once.
//!
//! The mending is always the same. The regions that fit together stay, and each hole between them gets a new one. Every
//! other directory is a donor: its cells are copied to the regions that hold their rows, and it is set aside.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashSet;

use super::diagnosis::{Examiner, describe};
use super::drawing::Chain;
use super::files::{Donor, Home};
use super::steps::Step;
use super::survey::{RegionDir, TableDir};
use super::{Fault, Finding};
use crate::layout::{FileKind, paths};
use crate::model::{RegionInfo, RowRange, TableName};

const MERGE: &str = "copy its cells to the regions that hold their rows, and set it aside. Cells that were deleted in one of \
    them and are still in the other may return";

/// A directory whose bounds are known.
struct Claim<'a> {
    dir: &'a RegionDir,
    info: RegionInfo,
}

impl<'a> Examiner<'a> {
    pub(super) fn check_regions(&mut self, table: &TableName, dir: &'a TableDir) {
        if !self.covers(table) {
            let known = dir
                .regions
                .iter()
                .filter_map(|region| region.info.clone().ok().or_else(|| self.recorded_info(table, region)));
            // If meta is made anew, it goes on saying what it said of this table, which a later repair will go by.
            let listed = self.survey.listed_regions(table).map(|listed| listed.values().cloned().collect());
            self.outcome.insert(table.clone(), listed.unwrap_or_else(|| known.collect()));
            return self.needed.extend(
                dir.files()
                    .filter_map(|file| file.resolve().filter(|(kind, _)| *kind != FileKind::HFile))
                    .map(|(_, target)| target),
            );
        }
        let references = dir.files().filter(|file| matches!(file.resolve(), Some((FileKind::Reference, _))));
        let parents: HashSet<&str> = references.filter_map(|file| file.name.rsplit('.').next()).collect();
        let (mut claims, mut donors) = (Vec::new(), Vec::new());
        for region in &dir.regions {
            match self.identify(table, region, parents.contains(&*region.name)) {
                Ok(info) => claims.push(Claim { dir: region, info }),
                Err(donor) => donors.push(donor),
            }
        }
        let retired: Vec<_> = claims.extract_if(.., |claim| claim.info.retired).collect();
        claims.sort_by(|a, b| a.info.rows.start.cmp(&b.info.rows.start));
        let links = claims.iter().map(|claim| (claim.dir.name.clone(), claim.info.rows.clone())).collect();
        self.diagnosis.report.chains.push(Chain { table: table.clone(), links });

        let staying = self.choose(table, claims, &mut donors);
        let homes = self.plug_holes(table, staying, &retired, &mut donors);
        self.check_files(table, &homes, &donors);
        let regions =
            homes.into_iter().map(|home| home.info).chain(retired.into_iter().map(|parent| parent.info));
        self.outcome.insert(table.clone(), regions.collect());
    }

    /// A directory's name is a hash of its region's, so a copy that has the same hash is the right one.
    fn recorded_info(&self, table: &TableName, dir: &RegionDir) -> Option<RegionInfo> {
        let in_snapshots = || {
            self.survey
                .manifests()
                .flat_map(|manifest| &manifest.regions)
                .map(|(info, _)| info)
                .find(|info| info.table == *table && info.encoded_name() == dir.name)
        };
        self.listed(table, dir).or_else(in_snapshots).cloned()
    }

    fn listed(&self, table: &TableName, dir: &RegionDir) -> Option<&'a RegionInfo> {
        self.survey.listed_regions(table)?.get(&dir.name)
    }

    /// `is_parent` says that references name the directory.
    fn identify(
        &mut self,
        table: &TableName,
        dir: &'a RegionDir,
        is_parent: bool,
    ) -> Result<RegionInfo, Donor<'a>> {
        let (file, listed) = (dir.path.join(paths::REGION_INFO), self.listed(table, dir));
        let finding =
            |fault, cause: &str, fix: &str| Finding::new(fault, Some(table), cause, fix).at([file.clone()]);
        let mut info = match (&dir.info, dir.info.is_err().then(|| self.recorded_info(table, dir)).flatten())
        {
            (Ok(info), _) => info.clone(),
            (Err(cause), Some(info)) => {
                self.find(
                    finding(
                        Fault::RegionInfo,
                        &describe(cause),
                        "write it again, as meta or a snapshot has it",
                    )
                    .in_rows([info.rows.clone()]),
                );
                info
            }
            (Err(cause), None) => {
                let (fix, donor) = match is_parent {
                    true => (
                        "set it aside, and keep what its successors refer to in the archive",
                        Donor::for_holes(dir, RowRange::default(), true),
                    ),
                    false => (MERGE, Donor::of_unknown_rows(dir)),
                };
                self.find(
                    finding(Fault::RegionInfo, &format!("{}, and meta has no copy", describe(cause)), fix)
                        .in_rows(self.span_of(dir)),
                );
                return Err(donor);
            }
        };
        if info.rows.is_empty() {
            let cause = format!("the region can hold no row: {}", info.rows);
            self.find(finding(Fault::DegenerateRegion, &cause, MERGE).in_rows(self.span_of(dir)));
            return Err(Donor::of_unknown_rows(dir));
        }
        // Meta has the last word on whether a split took place. If it is silent, the references tell.
        if !info.retired && listed.map_or(is_parent, |listed| listed.retired) {
            info.retired = true;
            let cause = "the region has been split or merged into others, but still claims its rows";
            self.find(finding(Fault::UnfinishedSplit, cause, "mark it offline").in_rows([info.rows.clone()]));
        }
        if dir.info.as_ref().ok() != Some(&info) {
            self.set_aside(file);
            self.step(Step::WriteRegion(info.clone(), None));
        }
        Ok(info)
    }

    /// Of regions that overlap, those in meta stay, and then the younger. Returns them by their start.
    fn choose(
        &mut self,
        table: &TableName,
        mut claims: Vec<Claim<'a>>,
        donors: &mut Vec<Donor<'a>>,
    ) -> BTreeMap<Vec<u8>, Claim<'a>> {
        claims.sort_by_key(|claim| (self.listed(table, claim.dir).is_none(), Reverse(claim.info.id)));
        let mut staying: BTreeMap<Vec<u8>, Claim<'a>> = BTreeMap::new();
        for claim in claims {
            let rows = &claim.info.rows;
            let (before, after) =
                (staying.range(..rows.start.clone()).next_back(), staying.range(rows.start.clone()..));
            let overlaps = |(_, other): &(_, &Claim<'_>)| other.info.rows.overlaps(rows);
            let rivals: Vec<_> = before
                .filter(overlaps)
                .into_iter()
                .chain(after.take_while(overlaps))
                .map(|(_, rival)| rival)
                .collect();
            let refers_to = |rival: &Claim<'_>| {
                claim.dir.files.iter().any(|file| file.name.ends_with(&format!(".{}", rival.dir.name)))
            };
            let (fault, cause) = match &rivals[..] {
                [] => {
                    staying.insert(rows.start.clone(), claim);
                    continue;
                }
                [rival, ..] if refers_to(rival) => {
                    (Fault::UnfinishedSplit, "is left from a split or a merge that meta does not record")
                }
                [rival] if rival.info.rows == *rows => {
                    (Fault::DuplicateRegion, "has the same bounds as another")
                }
                _ => (Fault::Overlap, "claims rows that others hold"),
            };
            let finding =
                Finding::new(fault, Some(table), format!("region {} {cause}", claim.dir.name), MERGE);
            let paths =
                std::iter::once(&claim).chain(rivals.iter().copied()).map(|region| region.dir.path.clone());
            self.find(finding.at(paths).in_rows(rivals.iter().map(|rival| rival.info.rows.intersect(rows))));
            donors.push(Donor::of_rows(claim.dir, claim.info.rows));
        }
        staying
    }

    /// Returns the whole chain. The parent of a lost region may still have the cells that it passed on.
    fn plug_holes(
        &mut self,
        table: &TableName,
        staying: BTreeMap<Vec<u8>, Claim<'a>>,
        retired: &[Claim<'a>],
        donors: &mut Vec<Donor<'a>>,
    ) -> Vec<Home<'a>> {
        let (mut homes, mut holes, mut next_start) = (Vec::new(), Vec::new(), Some(Vec::new()));
        for Claim { dir, info } in staying.into_values() {
            holes.extend(
                next_start
                    .filter(|start| *start < info.rows.start)
                    .map(|start| RowRange { start, stop: info.rows.start.clone() }),
            );
            next_start = Some(info.rows.stop.clone()).filter(|stop| !stop.is_empty());
            homes.push(Home { info, dir: Some(dir), floor: dir.floor });
        }
        holes.extend(next_start.map(|start| RowRange { start, stop: Vec::new() }));
        let heirless =
            retired.iter().filter(|parent| holes.iter().any(|hole| hole.overlaps(&parent.info.rows)));
        donors.extend(heirless.map(|parent| Donor::for_holes(parent.dir, parent.info.rows.clone(), false)));
        for rows in holes {
            let fix = "make a region, with what the log and other directories still have of its rows. Its other cells are lost, \
                and some that were deleted may return";
            if !donors.iter().any(|donor| donor.claims(&rows)) {
                self.find(
                    Finding::new(Fault::Hole, Some(table), "no region holds these rows", fix)
                        .at([paths::table(table)])
                        .in_rows([rows.clone()]),
                );
            }
            let floor = donors
                .iter()
                .filter(|donor| donor.may_have(&rows))
                .map(|donor| donor.dir.floor)
                .min()
                .unwrap_or_default();
            self.last_region_id += 1;
            let info = RegionInfo { table: table.clone(), rows, id: self.last_region_id, retired: false };
            self.step(Step::WriteRegion(info.clone(), Some(floor)));
            homes.push(Home { info, dir: None, floor });
        }
        homes.sort_by(|a, b| a.info.rows.start.cmp(&b.info.rows.start));
        homes
    }
}
