//! What was wrong with a root.

use std::path::PathBuf;

use crate::model::{RegionInfo, RowRange, TableName};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum NoteKind {
    /// A server's log, or meta's, is not in the root.
    MissingLog,
    /// A log is damaged, encrypted or obsolete. What could be read of it has been replayed.
    UnreadableLog,
    /// A log holds unflushed edits that no live region takes.
    UnplacedEdits,
    /// A table's descriptor is missing or damaged, and an older or an inferred one stands in.
    TableDescriptor,
    /// A `.regioninfo` is missing or damaged, and has been inferred.
    RegionInfo,
    /// A region's directory is gone, and only its logged edits are left.
    MissingRegion,
    /// A region's directory is hidden, since others serve its rows.
    StaleRegion,
    /// A store file has no bytes, and is passed over as HBase would.
    EmptyFile,
    /// A store's `.filelist` is unreadable, or names a file that is not there.
    FileList,
}

/// A fault that the overlay heals or hides.
#[derive(Clone, Debug)]
pub struct Note {
    pub kind: NoteKind,
    /// One line, which names the files.
    pub cause: String,
    /// Under the root.
    pub paths: Vec<PathBuf>,
    /// `None` if any table may be concerned.
    pub table: Option<TableName>,
    /// Empty if any row may be.
    pub rows: Vec<RowRange>,
    /// Whether writes that the cluster acknowledged may be missing from what is shown.
    pub loses_data: bool,
}

impl Note {
    pub(super) fn new(kind: NoteKind, path: impl Into<PathBuf>, cause: impl ToString) -> Self {
        let cause = cause.to_string().replace(char::is_control, " ");
        Self { kind, cause, paths: vec![path.into()], table: None, rows: Vec::new(), loses_data: false }
    }

    /// Its cause is the path, followed by `predicate`.
    pub(super) fn about(kind: NoteKind, path: impl Into<PathBuf>, predicate: &str) -> Self {
        let path = path.into();
        Self::new(kind, &path, format!("{} {predicate}", path.display()))
    }

    pub(super) fn in_table(self, table: &TableName) -> Self {
        Self { table: Some(table.clone()), ..self }
    }

    pub(super) fn in_region(self, region: &RegionInfo) -> Self {
        Self { rows: vec![region.rows.clone()], ..self.in_table(&region.table) }
    }

    pub(super) fn losing_data(self) -> Self {
        Self { loses_data: true, ..self }
    }
}
