//! From what was seen to what is wrong, and to the steps that would mend it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::health::{self, Depth, Health};
use super::logs::Logs;
use super::steps::Step;
use super::survey::{Survey, TableDir};
use super::{Fault, Finding, Report};
use crate::disk::Disk;
use crate::error::{Error, Result, fail};
use crate::layout::{FileId, INTENT, meta, paths, root};
use crate::model::text::Printable;
use crate::model::{FamilySchema, Hold, RegionInfo, TableName, TableSchema, Timestamp};

#[derive(Default)]
pub(super) struct Diagnosis {
    pub report: Report,
    pub steps: Vec<Step>,
    pub damaged: HashSet<FileId>,
}

/// All that was seen, and the diagnosis so far.
pub(super) struct Examiner<'a> {
    pub survey: &'a Survey,
    pub logs: &'a Logs,
    /// For each table its own, or the one that it is to get.
    pub schemas: &'a BTreeMap<&'a TableName, TableSchema>,
    pub health: &'a HashMap<FileId, Health>,
    pub scope: Option<&'a TableName>,
    pub diagnosis: Diagnosis,
    /// The regions that each table will have, retired ones too.
    pub outcome: BTreeMap<TableName, Vec<RegionInfo>>,
    /// The HFiles that links, references and snapshots will still need.
    pub needed: HashSet<FileId>,
    pub last_region_id: u64,
}

impl Diagnosis {
    pub fn make(
        disk: &dyn Disk,
        holder: &dyn Hold,
        scope: Option<&TableName>,
        depth: Depth<'_>,
    ) -> Result<Self> {
        let (_kept, mut survey) = (holder.keep_files(), None);
        holder.between_commits(&mut || {
            survey = (!disk.exists(Path::new(INTENT))?).then(|| Survey::take(disk)).transpose()?;
            Ok(())
        })?;
        let Some(survey) = &survey else { return Ok(Self::of_unfinished_commit()) };
        if let Some(table) =
            scope.filter(|table| !survey.tables.contains_key(table) && survey.listed_regions(table).is_none())
        {
            fail!(NotFound, "there is no table {table}");
        }
        let logs = &Logs::read(disk)?;
        let mut schemas = survey.tables.keys().map(|table| (table, schema_of(survey, logs, table))).collect();
        let health = &health::examine(disk, files_in_scope(survey, &schemas, scope), depth)?;
        for (table, schema) in
            schemas.iter_mut().filter(|(table, _)| scope.is_none_or(|scope| scope == **table))
        {
            add_families_on_disk(schema, &survey.tables[*table], health);
        }
        let schemas = &schemas;

        let report =
            Report { store_files: health.len(), is_deep: !matches!(depth, Depth::None), ..Report::default() };
        let (diagnosis, last_region_id) = (Self { report, ..Self::default() }, Timestamp::now().0 as u64);
        let (outcome, needed) = Default::default();
        let mut examiner =
            Examiner { survey, logs, schemas, health, scope, diagnosis, outcome, needed, last_region_id };
        examiner.run();
        Ok(examiner.diagnosis)
    }

    /// Until it is finished, the directories are half one thing and half another.
    fn of_unfinished_commit() -> Self {
        let cause = "the store was stopped in the middle of a change, such as a flush, a split or a merge, so nothing else was checked";
        let finding = Finding::new(
            Fault::UnfinishedCommit,
            None,
            cause,
            "finish the change, as a repair or a writable mount does first",
        );
        Self {
            report: Report { findings: vec![finding.at([INTENT.into()])], ..Report::default() },
            ..Self::default()
        }
    }
}

impl Examiner<'_> {
    fn run(&mut self) {
        if let Some(cause) = self.survey.version.as_ref().err().filter(|_| self.scope.is_none()) {
            self.find(
                Finding::new(Fault::VersionFile, None, describe(cause), "write it again")
                    .at([root::HBASE_VERSION_FILE.into()]),
            );
            self.set_aside(root::HBASE_VERSION_FILE.into());
            self.step(Step::WriteVersion);
        }
        for (table, dir) in &self.survey.tables {
            if self.covers(table) {
                self.check_descriptor(table, &dir.schema);
            }
            self.check_regions(table, dir);
        }
        if self.replaces_logs() {
            let causes: Vec<_> = self.logs.damage.iter().map(Error::to_string).collect();
            let fix = "write the readable edits to store files, and set the log aside. The writes in the damaged part are lost, \
                whatever their rows, and cells that they deleted return";
            self.find(
                Finding::new(Fault::CorruptLog, None, causes.join("; "), fix)
                    .at(self.logs.files.clone())
                    .in_rows([Default::default()]),
            );
            self.logs.files.iter().for_each(|file| self.set_aside(file.clone()));
        }
        self.check_snapshots();
        self.check_damaged_files();
        self.check_catalog();
    }

    fn check_descriptor(&mut self, table: &TableName, found: &Result<TableSchema>) {
        let (cause, fix) = match found {
            Ok(schema) if *schema == self.schemas[table] => return,
            Ok(schema) => {
                let names = self.schemas[table].families.iter().map(|family| family.name.as_bytes());
                let lacking = names.filter(|name| schema.position(name).is_none());
                let lacking = Vec::from_iter(lacking.map(|name| Printable(name).to_string()));
                (
                    format!("it lacks families that have store files: {}", lacking.join(", ")),
                    "add them, keeping every version for ever. If they were removed on purpose, their cells return",
                )
            }
            Err(cause) if table.is_system() => (describe(cause), "write it again"),
            Err(cause) => (
                describe(cause),
                "write one whose families keep every version for ever. Versions that had expired or been pushed out may show, \
                until their VERSIONS and TTL are written to the table's schema",
            ),
        };
        let dir = paths::table(table).join(paths::TABLE_DESCRIPTORS);
        self.find(
            Finding::new(Fault::Descriptor, Some(table), cause, fix)
                .at([dir.clone()])
                .in_rows([Default::default()]),
        );
        self.set_aside(dir);
        self.step(Step::WriteSchema(table.clone(), self.schemas[table].clone()));
    }

    pub fn covers(&self, table: &TableName) -> bool {
        self.scope.is_none_or(|scope| scope == table)
    }

    pub fn replaces_logs(&self) -> bool {
        self.scope.is_none() && !self.logs.damage.is_empty()
    }

    pub fn family_of(&self, file: &FileId) -> FamilySchema {
        family_of(self.schemas, file)
    }

    pub fn find(&mut self, finding: Finding) {
        self.diagnosis.report.findings.push(finding);
    }

    pub fn step(&mut self, step: Step) {
        self.diagnosis.steps.push(step);
    }

    pub fn set_aside(&mut self, path: PathBuf) {
        self.step(Step::SetAside(path));
    }
}

/// The finding gives the path.
pub(super) fn describe(cause: &Error) -> String {
    match cause {
        Error::Corrupt { offset: 0, reason, .. } => reason.clone(),
        Error::Corrupt { offset, reason, .. } => format!("{reason}, at byte {offset}"),
        _ if cause.is_missing_file() => "the file is missing".to_owned(),
        _ => cause.to_string(),
    }
}

/// In place of a lost one, HBase's default of one version would let the next compaction discard the rest.
fn schema_of(survey: &Survey, logs: &Logs, table: &TableName) -> TableSchema {
    let dir = &survey.tables[table];
    dir.schema.clone().unwrap_or_else(|_| {
        if *table == meta::namespace_table() {
            return meta::namespace_schema();
        }
        let mut schema = TableSchema::default();
        for family in
            dir.files().map(|file| &file.family).chain(logs.families.get(table).into_iter().flatten())
        {
            schema.family_or_new(family).versions = FamilySchema::UNLIMITED;
        }
        schema
    })
}

/// A descriptor that is older than the regions would hide these.
fn add_families_on_disk(schema: &mut TableSchema, dir: &TableDir, health: &HashMap<FileId, Health>) {
    for file in dir.files() {
        if schema.position(file.family.as_bytes()).is_none()
            && let Some((_, target)) = file.resolve()
            && matches!(&health[&target], Health::Readable(readable) if readable.span.is_some())
        {
            schema.family_or_new(&file.family).versions = FamilySchema::UNLIMITED;
        }
    }
}

fn family_of(schemas: &BTreeMap<&TableName, TableSchema>, file: &FileId) -> FamilySchema {
    let known = schemas
        .get(&file.table)
        .and_then(|schema| Some(&schema.families[schema.position(file.family.as_bytes())?]));
    known.cloned().unwrap_or_else(|| FamilySchema::new(&file.family))
}

/// The HFiles that lie in the tables, and those that their links and references and the snapshots stand for.
fn files_in_scope(
    survey: &Survey,
    schemas: &BTreeMap<&TableName, TableSchema>,
    scope: Option<&TableName>,
) -> Vec<(FileId, FamilySchema)> {
    let dirs = survey
        .tables
        .iter()
        .filter(|(table, _)| scope.is_none_or(|scope| scope == *table))
        .map(|(_, dir)| dir);
    let in_tables = dirs
        .chain(scope.is_none().then_some(&survey.meta_dir))
        .flat_map(|dir| dir.files())
        .filter_map(|file| Some(file.resolve()?.1));
    let manifests = survey.manifests().filter(|_| scope.is_none());
    let targets: HashSet<_> = in_tables.chain(manifests.flat_map(|manifest| manifest.targets())).collect();
    targets.into_iter().map(|file| (file.clone(), family_of(schemas, &file))).collect()
}
