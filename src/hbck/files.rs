//! Store files must be there, sound, and within their regions. And the cells of donors must find a home.

use std::collections::BTreeMap;
use std::path::Path;

use super::diagnosis::{Examiner, describe};
use super::health::{Health, Readable};
use super::journal::{Paths, is_within};
use super::steps::{Lacking, LoggedEdits, Step};
use super::survey::RegionDir;
use super::{Fault, Finding};

use crate::layout::{FileId, FileKind, meta, paths};
use crate::model::{RegionInfo, RowRange, SeqId, TableName};

pub(super) const LOSS: &str = "Its cells are lost, and those that it deleted or replaced may return";

/// A region of the mended chain.
pub(super) struct Home<'a> {
    pub info: RegionInfo,
    /// `None` if it is new.
    pub dir: Option<&'a RegionDir>,
    pub floor: SeqId,
}

/// A directory whose cells are copied to other regions.
pub(super) struct Donor<'a> {
    pub dir: &'a RegionDir,
    /// Its bounds, if they are known. Its references stand for no rows outside them.
    rows: Option<RowRange>,
    /// It was replaced by other regions, and speaks only for the rows that none of them holds any more.
    only_for_holes: bool,
    is_set_aside: bool,
}

impl<'a> Donor<'a> {
    pub fn of_rows(dir: &'a RegionDir, rows: RowRange) -> Self {
        Self { dir, rows: Some(rows), only_for_holes: false, is_set_aside: true }
    }

    pub fn of_unknown_rows(dir: &'a RegionDir) -> Self {
        Self { dir, rows: None, only_for_holes: false, is_set_aside: true }
    }

    pub fn for_holes(dir: &'a RegionDir, rows: RowRange, is_set_aside: bool) -> Self {
        Self { dir, rows: Some(rows), only_for_holes: true, is_set_aside }
    }

    /// Whether it was in service for all these rows.
    pub fn claims(&self, rows: &RowRange) -> bool {
        !self.only_for_holes && self.rows.as_ref().is_some_and(|own| own.intersect(rows) == *rows)
    }

    pub fn may_have(&self, rows: &RowRange) -> bool {
        self.rows.as_ref().is_none_or(|own| own.overlaps(rows))
    }

    /// The rows that one of its files gives to a region.
    fn share(&self, kind: FileKind, target: &FileId, home: &Home<'_>) -> Option<RowRange> {
        let is_reference = kind == FileKind::Reference;
        let rows = self
            .rows
            .as_ref()
            .filter(|_| is_reference)
            .map_or_else(|| home.info.rows.clone(), |own| own.intersect(&home.info.rows));
        let Some(dir) = home.dir else { return Some(rows) };
        let has_it = dir.files.iter().any(|file| file.resolve().is_some_and(|(_, own)| own == *target));
        (!(self.only_for_holes || has_it || (is_reference && self.rows.is_none()))).then_some(rows)
    }
}

/// The stores that gain files or have lost cells, by their region's place and their family.
type Gains = BTreeMap<(usize, String), Lacking>;

/// Notes that a store's files may lack the logged edits above an id.
fn gain<'g>(gains: &'g mut Gains, position: usize, family: &str, above: SeqId) -> &'g mut Lacking {
    let lacking = gains.entry((position, family.to_owned())).or_insert(Lacking { above, rows: Vec::new() });
    lacking.above = lacking.above.min(above);
    lacking
}

impl<'a> Examiner<'a> {
    pub(super) fn check_files(&mut self, table: &TableName, homes: &[Home<'_>], donors: &[Donor<'_>]) {
        let mut gains = Gains::new();
        for (position, home) in homes.iter().enumerate() {
            let (Some(dir), rows) = (home.dir, &home.info.rows) else { continue };
            for (file, kind, target) in self.files_of(dir) {
                // The log may still have the cells of damaged blocks.
                if let Some((_, lost)) = self.examined(&target).and_then(|file| file.damage.as_ref())
                    && !lost.is_empty()
                {
                    let flushed = self.flushed_seq(dir, &file.family);
                    gain(&mut gains, position, &file.family, flushed).rows.extend_from_slice(lost);
                }
                match self.readable(file, kind, &target, rows) {
                    None => self.set_aside(file.path()),
                    Some(_) if kind != FileKind::HFile => _ = self.needed.insert(target),
                    Some(readable @ Readable { span: Some(span), .. }) if span.intersect(rows) != *span => {
                        let fix = "copy its cells to the regions that hold their rows, and set it aside. They may be cells that were deleted there";
                        let finding = Finding::new(
                            Fault::CellsOutsideRegion,
                            Some(table),
                            format!("the file has rows outside its region's, which are {rows}"),
                            fix,
                        );
                        self.find(finding.at([file.path()]).in_rows([span.clone()]));
                        self.set_aside(file.path());
                        self.spread(dir, &target, readable, homes, &mut gains, |home| {
                            Some(home.info.rows.clone())
                        });
                    }
                    Some(_) => {}
                }
            }
        }
        for donor in donors {
            for (file, kind, target) in self.files_of(donor.dir) {
                if let Some(readable) =
                    self.readable(file, kind, &target, &donor.rows.clone().unwrap_or_default())
                {
                    self.spread(donor.dir, &target, readable, homes, &mut gains, |home| {
                        donor.share(kind, &target, home)
                    });
                }
            }
            if donor.is_set_aside {
                self.set_aside(donor.dir.path.clone());
            }
        }
        self.save_logged_edits(table, homes, gains);
    }

    /// Each with its kind and its HFile. Those of a family that the table no longer has count for nothing.
    fn files_of<'d>(&self, dir: &'d RegionDir) -> Vec<(&'d FileId, FileKind, FileId)> {
        let in_use = dir
            .files
            .iter()
            .filter(|file| self.schemas[&file.table].position(file.family.as_bytes()).is_some());
        in_use.filter_map(|file| file.resolve().map(|(kind, target)| (file, kind, target))).collect()
    }

    pub(super) fn span_of(&self, dir: &RegionDir) -> Vec<RowRange> {
        let spans =
            self.files_of(dir).into_iter().filter_map(|(_, _, target)| self.examined(&target)?.span.clone());
        Vec::from_iter(
            spans.reduce(|a, b| RowRange { start: a.start.min(b.start), stop: a.stop.max(b.stop) }),
        )
    }

    pub(super) fn examined(&self, target: &FileId) -> Option<&'a Readable> {
        if let Health::Readable(readable) = self.health.get(target)? { Some(readable) } else { None }
    }

    /// Makes a finding if it is not.
    fn readable(
        &mut self,
        file: &FileId,
        kind: FileKind,
        target: &FileId,
        rows: &RowRange,
    ) -> Option<&'a Readable> {
        let (fault, cause, path) = match &self.health[target] {
            Health::Readable(readable) => return Some(readable),
            Health::Unreadable(path, cause) => (Fault::UnreadableFile, describe(cause), path.clone()),
            Health::Missing => {
                let fault =
                    if kind == FileKind::Reference { Fault::DanglingReference } else { Fault::DanglingLink };
                (
                    fault,
                    "the file that it stands for is neither in its store nor in the archive".to_owned(),
                    target.path(),
                )
            }
        };
        let paths = [file.path()].into_iter().chain(Some(path).filter(|path| *path != file.path()));
        self.find(
            Finding::new(fault, Some(&file.table), cause, format!("set it aside. {LOSS}"))
                .at(paths)
                .in_rows([rows.clone()]),
        );
        None
    }

    /// Copies to each region its share of a file.
    fn spread(
        &mut self,
        from: &RegionDir,
        target: &FileId,
        file: &Readable,
        homes: &[Home<'_>],
        gains: &mut Gains,
        share: impl Fn(&Home<'_>) -> Option<RowRange>,
    ) {
        let Some(span) = &file.span else { return };
        for (position, home) in homes.iter().enumerate().filter(|(_, home)| home.info.rows.overlaps(span)) {
            let Some(rows) = share(home).filter(|rows| rows.overlaps(span)) else { continue };
            let to = FileId::new(&home.info, &target.family, FileId::new_name(None));
            self.step(Step::Copy { from: target.clone(), rows, family: self.family_of(&to), to: to.path() });
            // A new region may hold rows that this directory never had, whose edits are in no file.
            let flushed = home.dir.map_or(SeqId(0), |dir| {
                self.flushed_seq(dir, &target.family).min(self.flushed_seq(from, &target.family))
            });
            gain(gains, position, &target.family, flushed);
        }
    }

    /// A file that has strayed here from another region says nothing of what this one has flushed.
    fn flushed_seq(&self, dir: &RegionDir, family: &str) -> SeqId {
        let is_stray = |file: &Readable| {
            dir.info
                .as_ref()
                .ok()
                .zip(file.span.as_ref())
                .is_some_and(|(info, span)| span.intersect(&info.rows) != *span)
        };
        let files = self.files_of(dir).into_iter().filter(|(file, ..)| file.family == family);
        files
            .filter_map(|(_, kind, target)| {
                self.examined(&target).filter(|file| kind != FileKind::HFile || !is_stray(file))
            })
            .map(|file| file.seq)
            .max()
            .unwrap_or_default()
    }

    /// Replay skips the edits below a store's newest file, so a store that gains files needs those edits in a file too.
    /// So does every store, if the log is to go.
    fn save_logged_edits(&mut self, table: &TableName, homes: &[Home<'_>], mut gains: Gains) {
        let (schema, Some(logged)) = (&self.schemas[table], self.logs.families.get(table)) else { return };
        for (position, home) in homes.iter().enumerate().filter(|_| self.replaces_logs()) {
            for family in logged {
                let flushed = home.dir.map(|dir| self.flushed_seq(dir, family)).unwrap_or_default();
                gain(&mut gains, position, family, flushed);
            }
        }
        for ((position, family), lacking) in
            gains.into_iter().filter(|((_, family), _)| logged.contains(family))
        {
            if let Some(family) =
                schema.position(family.as_bytes()).map(|family| schema.families[family].clone())
            {
                let Home { info, floor, .. } = &homes[position];
                self.step(Step::SaveLogged(LoggedEdits {
                    region: info.clone(),
                    family,
                    floor: *floor,
                    lacking,
                }));
            }
        }
    }

    /// A file is salvaged under its own name, so that whatever refers to it still can. For the same reason one that is
    /// set aside leaves a copy in the archive, if it is needed.
    pub(super) fn check_damaged_files(&mut self) {
        let steps = self.diagnosis.steps.iter();
        let set_aside: Paths = steps
            .filter_map(|step| if let Step::SetAside(path) = step { Some(path.clone()) } else { None })
            .collect();
        let is_set_aside = |path: &Path| is_within(path, &set_aside);
        let copy = |from: &FileId, family, to| Step::Copy {
            from: from.clone(),
            rows: RowRange::default(),
            family,
            to,
        };
        let mut damaged: Vec<_> = self
            .health
            .keys()
            .filter_map(|id| Some((id, self.examined(id)?, self.examined(id)?.damage.as_ref()?)))
            .collect();
        damaged.sort_by_key(|(_, file, _)| &file.path);
        self.diagnosis.damaged.extend(damaged.iter().map(|(id, ..)| (*id).clone()));
        for (id, Readable { path, .. }, (cause, lost)) in
            damaged.into_iter().filter(|(id, ..)| id.table != meta::meta_table())
        {
            let fix = match lost.is_empty() {
                true => "write it again from its data blocks, which are sound, and set the original aside",
                false => {
                    "keep its sound blocks, and set the original aside. In these rows cells are lost unless the log has them, and deleted or older ones may return"
                }
            };
            self.find(
                Finding::new(Fault::CorruptFile, Some(&id.table), describe(cause), fix)
                    .at([path.clone()])
                    .in_rows(lost.clone()),
            );
            if !is_set_aside(path) {
                self.set_aside(path.clone());
                self.step(copy(id, self.family_of(id), path.clone()));
            }
        }
        for id in std::mem::take(&mut self.needed) {
            if self.examined(&id).is_some_and(|file| is_set_aside(&file.path)) {
                self.set_aside(paths::archived(&id.path()));
                self.step(copy(&id, self.family_of(&id), paths::archived(&id.path())));
            }
        }
    }
}
