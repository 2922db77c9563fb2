//! Where things lie under a store's root.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::disk::{Disk, ReadFile};
use crate::error::Result;
use crate::model::{SeqId, TableName};

pub const DATA: &str = "data";
pub const ARCHIVE: &str = "archive";
pub const WALS: &str = "WALs";
pub const SNAPSHOTS: &str = ".hbase-snapshot";
/// Logged edits of damaged tables and regions.
pub const ORPHANED_EDITS: &str = "WALs/orphaned";
/// Files being written, and scratch files. Emptied at every start.
pub const TMP: &str = ".tmp";

pub const REGION_INFO: &str = ".regioninfo";
pub const TABLE_DESCRIPTORS: &str = ".tabledesc";
pub const RECOVERED_EDITS: &str = "recovered.edits";

pub fn namespace(name: &str) -> PathBuf {
    Path::new(DATA).join(name)
}

pub fn table(table: &TableName) -> PathBuf {
    namespace(table.namespace()).join(table.table())
}

pub fn region(table_name: &TableName, encoded_name: &str) -> PathBuf {
    table(table_name).join(encoded_name)
}

pub fn snapshot(name: &str) -> PathBuf {
    Path::new(SNAPSHOTS).join(name)
}

/// Where a file goes when it is replaced.
pub fn archived(path: &Path) -> PathBuf {
    Path::new(ARCHIVE).join(path)
}

/// Files move to the archive and never back, so looking in this order cannot miss one.
pub fn open_live_or_archived(disk: &dyn Disk, path: &Path) -> Result<Arc<dyn ReadFile>> {
    match disk.open(path) {
        Err(missing) if missing.is_missing_file() => {
            disk.open(&archived(path)).map_err(|error| if error.is_missing_file() { missing } else { error })
        }
        opened => opened,
    }
}

/// An empty file which says that no logged edit up to `seq` belongs to the region.
pub fn seq_marker(region: &Path, seq: SeqId) -> PathBuf {
    region.join(RECOVERED_EDITS).join(format!("{}.seqid", seq.0))
}

pub fn parse_seq_marker(name: &str) -> Option<SeqId> {
    name.strip_suffix(".seqid")?.parse().ok().map(SeqId)
}

/// Region directories are named in hex; whatever else is in a table's directory is not a region.
pub fn is_hex(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}
