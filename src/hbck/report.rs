//! What a check has found, as text and as JSON.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::PathBuf;

use serde_json::json;

use super::drawing::Chain;
use crate::model::text::{Printable, escaped};
use crate::model::{RowRange, TableName};

/// The paths and ranges of one finding that its text gives. JSON has them all.
const MAX_SHOWN: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Fault {
    UnfinishedCommit,
    VersionFile,
    Descriptor,
    RegionInfo,
    DegenerateRegion,
    UnfinishedSplit,
    DuplicateRegion,
    Overlap,
    Hole,
    CellsOutsideRegion,
    DanglingReference,
    DanglingLink,
    CorruptFile,
    UnreadableFile,
    CorruptLog,
    MissingLog,
    UnplacedEdits,
    FileList,
    Snapshot,
    MetaLost,
    MetaDamaged,
    MetaStale,
    NotInMeta,
    NotOnDisk,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub fault: Fault,
    pub table: Option<TableName>,
    pub cause: String,
    /// Under the store's root.
    pub paths: Vec<PathBuf>,
    /// Those whose cells may be lost, or may change by the fix.
    pub rows: Vec<RowRange>,
    pub fix: String,
}

impl Finding {
    pub fn new(fault: Fault, table: Option<&TableName>, cause: impl ToString, fix: impl ToString) -> Self {
        Self {
            fault,
            table: table.cloned(),
            cause: cause.to_string(),
            paths: Vec::new(),
            rows: Vec::new(),
            fix: fix.to_string(),
        }
    }

    /// Whether cells may be gone for good.
    pub fn is_a_loss(&self) -> bool {
        use Fault::*;
        matches!(self.fault, Hole | DanglingReference | DanglingLink | UnreadableFile | Snapshot | CorruptLog)
            || (self.fault == CorruptFile && !self.rows.is_empty())
    }

    pub fn at(mut self, paths: impl IntoIterator<Item = PathBuf>) -> Self {
        self.paths.extend(paths);
        self
    }

    pub fn in_rows(mut self, rows: impl IntoIterator<Item = RowRange>) -> Self {
        self.rows.extend(rows);
        self
    }
}

#[derive(Default)]
pub struct Report {
    pub findings: Vec<Finding>,
    pub(super) chains: Vec<Chain>,
    pub(super) store_files: usize,
    pub(super) is_deep: bool,
    /// Set once the findings have been mended.
    pub(super) set_aside_in: Option<PathBuf>,
}

impl Report {
    /// Without `details`, long runs of sound regions are left out of the drawings.
    pub fn text(&self, details: bool) -> String {
        let mut text = String::new();
        self.chains.iter().for_each(|chain| chain.draw(&mut text, details));
        for Finding { fault, table, cause, paths, rows, fix } in &self.findings {
            let table = table.as_ref().map(|table| format!(" in table {table}")).unwrap_or_default();
            _ = writeln!(text, "ERROR {fault}{table}: {}", cause.replace(char::is_control, " "));
            list(
                &mut text,
                "path",
                paths.iter().map(|path| Printable(path.as_os_str().as_encoded_bytes()).to_string()),
                details,
            );
            list(&mut text, "rows", rows.iter().map(RowRange::to_string), details);
            _ = writeln!(text, "  fix:  {fix}\n");
        }
        let (regions, files): (usize, _) =
            (self.chains.iter().map(|chain| chain.links.len()).sum(), self.store_files);
        let read = if self.is_deep { "every block read" } else { "opened, but their blocks not read" };
        _ = writeln!(
            text,
            "Tables: {}. Regions: {regions}. Store files: {files}, {read}.",
            self.chains.len()
        );
        _ = match &self.set_aside_in {
            Some(dir) => writeln!(
                text,
                "{} inconsistencies repaired. What was replaced is in {}.",
                self.findings.len(),
                dir.display()
            ),
            None => writeln!(text, "{} inconsistencies detected.", self.findings.len()),
        };
        text + &format!("Status: {}\n", self.status())
    }

    /// Keys have the escapes of TSV, and an empty one is no bound.
    pub fn json(&self) -> String {
        let range = |rows: &RowRange| json!({ "start": escaped(&rows.start), "stop": escaped(&rows.stop) });
        let finding = |finding: &Finding| {
            json!({
                "fault": finding.fault.to_string(),
                "table": finding.table.as_ref().map(TableName::to_string),
                "cause": finding.cause,
                "paths": Vec::from_iter(finding.paths.iter().map(|path| path.to_string_lossy())),
                "rows": Vec::from_iter(finding.rows.iter().map(range)),
                "fix": finding.fix,
            })
        };
        let table = |chain: &Chain| {
            let regions = chain.links.iter().map(|(name, rows)| json!({ "name": name, "rows": range(rows) }));
            json!({ "name": chain.table.to_string(), "regions": Vec::from_iter(regions) })
        };
        let report = json!({
            "status": self.status(),
            "deep": self.is_deep,
            "findings": Vec::from_iter(self.findings.iter().map(finding)),
            "tables": Vec::from_iter(self.chains.iter().map(table)),
        });
        format!("{report:#}\n")
    }

    /// The flush before a repair makes a lost region's directory anew, and then the hole no longer shows.
    pub(super) fn keep_losses_of(&mut self, earlier: Self) {
        let holes = |finding: &Finding| {
            (finding.fault == Fault::Hole).then(|| (finding.table.clone(), finding.rows[0].start.clone()))
        };
        let shown: BTreeSet<_> = self.findings.iter().filter_map(holes).collect();
        let hidden = earlier
            .findings
            .into_iter()
            .filter(|finding| holes(finding).is_some_and(|hole| !shown.contains(&hole)));
        // With no findings, another repair has been first.
        if !self.findings.is_empty() {
            self.findings.extend(hidden);
        }
    }

    /// Whether faults were found, and have not been mended.
    pub fn is_inconsistent(&self) -> bool {
        !self.findings.is_empty() && self.set_aside_in.is_none()
    }

    fn status(&self) -> &'static str {
        if self.is_inconsistent() { "INCONSISTENT" } else { "OK" }
    }
}

fn list(text: &mut String, label: &str, items: impl ExactSizeIterator<Item = String>, all: bool) {
    let hidden = if all { 0 } else { items.len().saturating_sub(MAX_SHOWN) };
    let shown = items.len() - hidden;
    items
        .take(shown)
        .chain((hidden > 0).then(|| format!("and {hidden} more")))
        .for_each(|item| _ = writeln!(text, "  {label}: {item}"));
}
