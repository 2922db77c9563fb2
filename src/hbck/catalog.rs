//! The catalog tables must list what the directories hold. Meta is never patched: it is made anew from them.

use std::collections::{BTreeMap, BTreeSet};

use super::diagnosis::{Examiner, describe};
use super::health::Health;
use super::steps::Step;
use super::survey::MetaRows;
use super::{Fault, Finding};
use crate::layout::meta::{self, CatalogEdits};
use crate::layout::paths;
use crate::model::text::Printable;
use crate::model::{RegionInfo, SeqId, TableName, Timestamp};

const REBUILD: &str = "rebuild meta from the regions' directories";

impl Examiner<'_> {
    pub(super) fn check_catalog(&mut self) {
        let findings_before = self.diagnosis.report.findings.len();
        let (dir, meta) = (paths::table(&meta::meta_table()), &self.survey.meta_dir);
        let damaged_block = meta.files().find_map(|file| match self.health.get(file)? {
            Health::Readable(file) => file.damage.as_ref().map(|(cause, _)| cause),
            _ => None,
        });
        match (&self.survey.meta, damaged_block) {
            (Err(_), _) if meta.regions.is_empty() => self.find(
                Finding::new(Fault::MetaLost, None, "hbase:meta has no directory or no region", REBUILD)
                    .at([dir.clone()]),
            ),
            (Err(cause), _) | (_, Some(cause)) => self.find(
                Finding::new(
                    Fault::MetaDamaged,
                    None,
                    format!("hbase:meta cannot be read: {}", describe(cause)),
                    REBUILD,
                )
                .at([dir.clone()]),
            ),
            (Ok(rows), None) => self.compare(rows),
        }
        let changes_regions = self.diagnosis.steps.iter().any(|step| matches!(step, Step::WriteRegion(..)))
            || self.outcome.iter().any(|(table, regions)| {
                self.covers(table) && regions.len() != self.survey.tables[table].regions.len()
            });
        if changes_regions || self.diagnosis.report.findings.len() > findings_before {
            self.rebuild_meta();
        }
        if self.scope.is_none() {
            self.check_namespaces();
        }
    }

    /// The parents of splits and merges may be in meta or not.
    fn compare(&mut self, rows: &MetaRows) {
        let none = BTreeMap::new();
        let tables: BTreeSet<_> =
            self.survey.tables.keys().chain(rows.regions.keys()).filter(|table| self.covers(table)).collect();
        for table in tables {
            let (listed, dirs) = (
                rows.regions.get(table).unwrap_or(&none),
                self.survey.tables.get(table).map_or(&[][..], |dir| &dir.regions),
            );
            let on_disk: BTreeMap<_, _> = dirs.iter().map(|dir| (&dir.name, &dir.info)).collect();
            let serving = self.outcome.get(table).into_iter().flatten().filter(|region| !region.retired);
            let unlisted = serving
                .map(|region| (region.encoded_name(), region))
                .filter(|(name, _)| on_disk.contains_key(name) && !listed.contains_key(name));
            let unlisted: Vec<_> = unlisted.map(|(_, region)| region.clone()).collect();
            let those = |test: &dyn Fn(&String, &RegionInfo) -> bool| {
                listed
                    .iter()
                    .filter(|(name, region)| !region.retired && test(name, region))
                    .map(|(_, region)| region.clone())
                    .collect()
            };
            let absent = those(&|name, _| !on_disk.contains_key(name));
            let unlike = those(&|name, region| matches!(on_disk.get(name), Some(Ok(info)) if info != region));
            self.find_regions(Fault::NotInMeta, "meta has no row for a region that is on disk", unlisted);
            self.find_regions(
                Fault::NotOnDisk,
                "meta lists a region that has no directory, so any files that it had are lost",
                absent,
            );
            self.find_regions(Fault::MetaStale, "meta and the region's .regioninfo differ", unlike);
        }
        let stale = |table, cause: String| {
            Finding::new(Fault::MetaStale, table, cause, REBUILD).at([paths::table(&meta::meta_table())])
        };
        for row in rows
            .faulty
            .iter()
            .filter(|row| self.scope.is_none_or(|table| row.starts_with(format!("{table},").as_bytes())))
            .collect::<Vec<_>>()
        {
            self.find(stale(
                None,
                format!("meta's row '{}' has no info:regioninfo, or another region's", Printable(row)),
            ));
        }
        let (Some(states), on_disk) = (&rows.states, self.survey.tables.keys().cloned().collect()) else {
            return;
        };
        for table in states
            .symmetric_difference(&on_disk)
            .filter(|table| self.covers(table) && !table.is_system())
            .collect::<Vec<_>>()
        {
            let cause = if states.contains(table) {
                "meta lists a table that has no directory"
            } else {
                "meta has no state for the table"
            };
            self.find(stale(Some(table), cause.to_owned()));
        }
    }

    fn find_regions(&mut self, fault: Fault, cause: &str, regions: Vec<RegionInfo>) {
        let Some(table) = regions.first().map(|region| &region.table) else { return };
        let paths = regions.iter().map(|region| paths::region(table, &region.encoded_name()));
        self.find(
            Finding::new(fault, Some(table), cause, REBUILD)
                .at(paths)
                .in_rows(regions.iter().map(|region| region.rows.clone())),
        );
    }

    fn rebuild_meta(&mut self) {
        let mut edits = CatalogEdits::default();
        for (table, regions) in &self.outcome {
            edits.set_table_state(table, self.schemas[table].disabled);
            regions.iter().for_each(|region| edits.add_region(region));
        }
        let (region, schema) = (meta::meta_region(), meta::meta_schema());
        self.set_aside(paths::table(&region.table));
        self.step(Step::WriteSchema(region.table.clone(), schema.clone()));
        self.step(Step::WriteRegion(region.clone(), Some(SeqId(0))));
        self.step(Step::AddCatalogRows { region, schema, edits, seq: SeqId(1), timestamp: Timestamp::now() });
    }

    /// Its rows hold the namespaces' properties, so unlike meta it is mended as any table is, and then patched.
    fn check_namespaces(&mut self) {
        let (table, mut edits, unknown) = (meta::namespace_table(), CatalogEdits::default(), BTreeSet::new());
        let listed = self.survey.listed_namespaces.as_ref();
        for name in listed.unwrap_or(&unknown).symmetric_difference(&self.survey.namespaces) {
            match self.survey.namespaces.contains(name) {
                true => edits.set_namespace(name, Default::default()),
                false if name == TableName::DEFAULT_NAMESPACE => {}
                false => edits.remove_namespace(name),
            }
        }
        if edits.0.is_empty() {
            return;
        }
        if listed.is_ok() {
            let names: Vec<_> = edits.0.iter().map(|edit| Printable(&edit.row).to_string()).collect();
            let cause = format!("it and the directories differ on the namespaces {}", names.join(", "));
            self.find(
                Finding::new(Fault::MetaStale, Some(&table), cause, "make its rows follow the directories")
                    .at([paths::table(&table)]),
            );
        }
        let newest = self.survey.tables[&table]
            .files()
            .filter_map(|file| self.examined(file))
            .map(|file| file.seq)
            .max()
            .unwrap_or_default();
        // Where nothing could be read, whatever is salvaged must stay the newer version.
        let timestamp = if listed.is_ok() { Timestamp::now() } else { Timestamp(0) };
        let (region, schema) = (self.outcome[&table][0].clone(), self.schemas[&table].clone());
        self.step(Step::AddCatalogRows { region, schema, edits, seq: SeqId(newest.0 + 1), timestamp });
    }
}
