//! A table's steps, less those that would meet a difference which `docs/differences.md` lists.
//!
//! Whatever is avoided is avoided here, in `writes.rs` or by the generator of filters.

use std::collections::BTreeMap;

use cellfs::model::{BloomKind, FamilySchema, Filter, KeepDeleted};

use super::writes::Writes;
use crate::random_filters::has_row_prefix;
use crate::steps::{Action, Read, Step, Write};
use crate::table::{Done, Table};

pub struct History {
    pub table: Table,
    pub steps: Vec<Done>,
    families: Vec<FamilySchema>,
    /// By row, for each family.
    writes: BTreeMap<String, Vec<Writes>>,
    splits: Vec<String>,
    now: i64,
    has_references: bool,
    has_unflushed: bool,
    has_files: bool,
    /// Some file was not written by a major compaction.
    has_flushed: bool,
    /// The last change was a major compaction of every cell.
    is_settled: bool,
}

impl History {
    pub fn new(families: Vec<FamilySchema>) -> Self {
        let (table, created) = Table::create(families.clone());
        let (writes, splits, now, has_references, has_unflushed, has_files, has_flushed, is_settled) =
            Default::default();
        Self {
            table,
            steps: vec![created],
            families,
            writes,
            splits,
            now,
            has_references,
            has_unflushed,
            has_files,
            has_flushed,
            is_settled,
        }
    }

    pub fn most_files(&self) -> usize {
        self.table
            .regions()
            .iter()
            .flat_map(|region| &region.stores)
            .map(|store| store.files.len())
            .max()
            .unwrap()
    }

    /// Runs the step, if HBase should agree on it and on what follows.
    pub fn offer(&mut self, step: Step) {
        match &step {
            Step::Write(write) => return self.offer_write(write),
            Step::Read(read) if !self.can_compare(read) => return,
            Step::Create(_) | Step::Read(_) => {}
            // With 16 files the engine compacts unasked, and HBase would not follow.
            Step::Flush | Step::Split(_) if self.most_files() >= 14 => return,
            Step::Split(row) if self.has_references || self.splits.contains(row) => return,
            Step::Split(row) => {
                self.splits.push(row.clone());
                (self.has_references, self.has_files, self.has_flushed) = (true, true, true);
            }
            Step::Flush => (self.has_unflushed, self.has_files, self.has_flushed) = (false, true, true),
            Step::Minor => self.has_references = false,
            Step::Major => {
                (self.has_references, self.has_flushed, self.is_settled) = (false, false, !self.has_unflushed)
            }
        }
        self.steps.push(self.table.run(step));
    }

    fn offer_write(&mut self, write: &Write) {
        let Write { now, row, changes } = write;
        let mut writes =
            self.writes.get(row).cloned().unwrap_or_else(|| vec![Writes::default(); self.families.len()]);
        for (family, writes) in self.families.iter().zip(&mut writes) {
            let own = changes
                .iter()
                .filter(|change| change.family == family.name || change.action == Action::DeleteRow);
            let newest = |change: &_| self.table.newest(*now, row, change).map(|version| version.timestamp.0);
            if !writes.add(family, *now, &Vec::from_iter(own), newest) {
                return;
            }
        }
        let done = self.table.run(Step::Write(write.clone()));
        if !matches!(&*done.answer, "unmet" | "refused") {
            self.writes.insert(row.clone(), writes);
        }
        (self.now, self.has_unflushed, self.is_settled) = (*now, true, false);
        self.steps.push(done);
    }

    fn can_compare(&self, read: &Read) -> bool {
        let rows = read.rows();
        let crosses_regions =
            self.splits.iter().any(|row| *row != read.start && rows.contains(row.as_bytes()));
        let spans_rows = |text: &String| Filter::parse(text.as_bytes()).unwrap().spans_rows();
        if crosses_regions && read.filter.as_ref().is_some_and(spans_rows)
            || read.reverse && self.has_references
        {
            return false;
        }
        let is_read =
            |family: &FamilySchema| read.columns.iter().any(|column| column.starts_with(&family.name));
        self.families.iter().enumerate().filter(|(_, family)| is_read(family)).all(|(position, family)| {
            let mut writes = self
                .writes
                .iter()
                .filter(|(row, _)| rows.contains(row.as_bytes()))
                .map(|(_, writes)| &writes[position]);
            let names_columns =
                read.columns.iter().any(|column| column.starts_with(&format!("{}:", family.name)));
            let may_hang = family.new_version_behavior && family.bloom == BloomKind::RowCol;
            let may_show_expired = match family.new_version_behavior {
                true => family.min_versions > read.versions,
                false => {
                    (read.versions > 1 || read.filter.is_some())
                        && writes.clone().any(|writes| writes.hides_expired(family, self.now))
                }
            };
            if names_columns && (may_hang || may_show_expired) {
                return false;
            }
            if let Some(filter) = &read.filter {
                let may_see_start_key = names_columns && self.has_files && !read.is_get;
                let heeds_absent_rows = filter.contains("WHILE") || has_row_prefix(filter);
                let sees_empty_qualifier =
                    |writes: &Writes| writes.has_empty_qualifier() || read.raw && writes.has_family_markers();
                if may_see_start_key && heeds_absent_rows || writes.clone().any(sees_empty_qualifier) {
                    return false;
                }
            }
            let keeps_deleted = family.keep_deleted != KeepDeleted::False;
            if read.raw {
                // Each keeps its own choice of the cells that no longer show.
                return !(self.has_flushed
                    || keeps_deleted && self.has_files
                    || writes.any(|writes| writes.has_own_markers(family)));
            }
            read.until.is_none()
                || self.is_settled && !keeps_deleted
                || writes.all(|writes| writes.has_one_past(family, self.now))
        })
    }
}
