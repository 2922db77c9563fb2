//! Where things lie under a store's root.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::disk::{Disk, ReadFile};
use crate::error::Result;
use crate::model::{RegionInfo, RowRange, SeqId, TableName, Timestamp, check_namespace_name};

pub const DATA: &str = "data";
pub const ARCHIVE: &str = "archive";
pub const WALS: &str = "WALs";
/// Large values, which HBase can keep apart from their cells.
pub const MOB: &str = "mobdir";
pub const MOB_START_KEY: &[u8] = b".mob";
pub const SNAPSHOTS: &str = ".hbase-snapshot";
/// Logged edits of damaged tables and regions.
pub const ORPHANED_EDITS: &str = "WALs/orphaned";
/// Files being written, and scratch files. Emptied at every start.
pub const TMP: &str = ".tmp";

/// A directory for each repair that can be undone, named by its time.
pub const REPAIRS: &str = ".hbck";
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

/// A table's MOB files lie in a region that has no rows.
pub fn mob_region(table: &TableName) -> PathBuf {
    let rows = RowRange { start: MOB_START_KEY.to_vec(), stop: Vec::new() };
    Path::new(MOB)
        .join(region(table, &RegionInfo { table: table.clone(), rows, id: 0, retired: false }.encoded_name()))
}

pub fn snapshot(name: &str) -> PathBuf {
    Path::new(SNAPSHOTS).join(name)
}

pub fn repair(time: Timestamp) -> PathBuf {
    Path::new(REPAIRS).join(time.to_string())
}

pub fn last_repair(disk: &dyn Disk) -> Result<Option<Timestamp>> {
    Ok(disk
        .list(Path::new(REPAIRS))?
        .iter()
        .filter_map(|entry| Timestamp::parse(entry.name.as_bytes()))
        .max())
}

/// Where a file goes when it is replaced.
pub fn archived(path: &Path) -> PathBuf {
    Path::new(ARCHIVE).join(path.strip_prefix(MOB).unwrap_or(path))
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
    name.strip_suffix(".seqid")?.parse().ok().and_then(SeqId::stored)
}

/// Region directories are named in hex; whatever else is in a table's directory is not a region.
pub fn is_hex(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

pub fn subdirectories(disk: &dyn Disk, dir: &Path) -> Result<Vec<String>> {
    Ok(disk.list(dir)?.into_iter().filter(|entry| entry.is_dir).map(|entry| entry.name).collect())
}

/// The namespaces and tables that have a directory.
pub fn list_tables(disk: &dyn Disk) -> Result<(BTreeSet<String>, Vec<TableName>)> {
    let (mut namespaces, mut tables) =
        (BTreeSet::from_iter(subdirectories(disk, Path::new(DATA))?), Vec::new());
    namespaces.retain(|name| check_namespace_name(name).is_ok());
    for name in &namespaces {
        tables.extend(
            subdirectories(disk, &namespace(name))?
                .iter()
                .filter_map(|table| TableName::new(name, table).ok()),
        );
    }
    Ok((namespaces, tables))
}

/// The highest of a region's [markers](seq_marker).
pub fn read_floor(disk: &dyn Disk, region: &Path) -> Result<SeqId> {
    let markers = disk.list(&region.join(RECOVERED_EDITS))?;
    Ok(markers.iter().filter_map(|marker| parse_seq_marker(&marker.name)).max().unwrap_or_default())
}
