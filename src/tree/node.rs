//! What an inode stands for.

use std::path::Path;
use std::sync::Arc;

use super::pages::Edition;
use super::parts::Part;
use super::temp::TempFile;
use crate::import;
use crate::model::{Address, Column, Scope, TableName, Timestamp};
use crate::query::{Format, Query};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct RowId {
    pub table: TableName,
    pub key: Arc<[u8]>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct CellId {
    pub row: RowId,
    pub column: Arc<Column>,
}

impl CellId {
    pub fn address(&self) -> Address<'_> {
        Address::new(&self.row.key, &self.column)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Delivery {
    /// `scan/`: a file of true size.
    Spooled,
    /// `stream/`: like a pipe.
    Streamed,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Node {
    Root,
    Data,
    Snapshots,
    Namespace(Arc<str>),
    /// A table, or a snapshot.
    Table(TableName),
    Rows(TableName),
    Row(RowId),
    /// The newest value, or the version at a timestamp.
    Cell(CellId, Option<Timestamp>),
    Versions(CellId),
    /// An editor's file, which never reaches the store.
    Temp(Arc<TempFile>),

    Queries(TableName, Arc<Query>, Delivery),
    Stream(TableName, Arc<Query>, Format),
    /// A query's `rows/`, and one row in it.
    Matches(TableName, Arc<Query>),
    MatchedRow(RowId, Arc<Query>),
    Imports(TableName, Arc<import::Options>),
    /// A file on its way into `import/`.
    Upload(TableName, Arc<import::Options>),
    /// One that waits there for a rename.
    Part(Arc<Part>),

    Controls(Arc<Scope>),
    Region(Arc<Scope>),
    Store(Arc<Scope>),
    /// `<store file>@`.
    FileViews(Arc<Scope>, Arc<str>),
    /// As it lies under the store's root.
    DiskDir(Arc<Path>),
    DiskFile(Arc<Path>),

    Fixed(&'static str),
    /// Text made for one process, at one moment.
    Page(Arc<Edition>),
}

impl Node {
    pub fn row(&self) -> Option<&RowId> {
        match self {
            Self::Row(row) | Self::Cell(CellId { row, .. }, _) | Self::Versions(CellId { row, .. }) => {
                Some(row)
            }
            _ => None,
        }
    }

    pub fn row_mut(&mut self) -> Option<&mut RowId> {
        match self {
            Self::Row(row) | Self::Cell(CellId { row, .. }, _) | Self::Versions(CellId { row, .. }) => {
                Some(row)
            }
            _ => None,
        }
    }

    /// The table that it goes with, for the nodes that go with nothing else.
    pub fn table(&self) -> Option<&TableName> {
        match self {
            Self::Table(table)
            | Self::Rows(table)
            | Self::Queries(table, ..)
            | Self::Stream(table, ..)
            | Self::Imports(table, _) => Some(table),
            _ => self.row().map(|row| &row.table),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attr {
    pub is_dir: bool,
    pub size: u64,
    pub modified: Timestamp,
    pub writable: bool,
    /// False for a file that has been removed and is still open.
    pub linked: bool,
}

impl Attr {
    pub(super) fn dir(modified: Timestamp) -> Self {
        Self { is_dir: true, size: 0, modified, writable: true, linked: true }
    }

    /// A result cannot be written, but `cp` gives its mode to the copy, which could then not be replaced by the next.
    pub(super) fn of_result(self) -> Self {
        Self { writable: true, ..self }
    }

    pub(super) fn file(size: u64, modified: Timestamp, writable: bool) -> Self {
        Self { is_dir: false, size, modified, writable, linked: true }
    }
}
