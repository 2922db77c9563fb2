//! A store's regions and files, for looking at.

use std::path::PathBuf;

use super::{Cursor, RegionInfo, Scope};
use crate::error::Result;

pub trait Inspect: Send + Sync {
    /// The regions and stores in scope, in order of table and row.
    fn regions(&self, scope: &Scope) -> Result<Vec<RegionStatus>>;
    /// The unflushed cells of one store, delete markers included.
    fn memstore(&self, store: &Scope) -> Result<Box<dyn Cursor>>;
    /// The cells of one file of a store, delete markers included.
    fn file_cells(&self, store: &Scope, name: &str) -> Result<Box<dyn Cursor>>;
    /// What one file of a store says of itself, as printable names and values.
    fn file_properties(&self, store: &Scope, name: &str) -> Result<Vec<(String, String)>>;
    fn metrics(&self) -> Vec<Metric>;
}

#[derive(Clone, Debug)]
pub struct RegionStatus {
    pub info: RegionInfo,
    pub encoded_name: String,
    pub stores: Vec<StoreStatus>,
    /// Scans, gets among them, since the region was opened.
    pub reads: u64,
    /// Cells written since the region was opened.
    pub writes: u64,
}

#[derive(Clone, Debug)]
pub struct StoreStatus {
    pub family: String,
    pub memstore_bytes: u64,
    /// Oldest first.
    pub files: Vec<FileStatus>,
}

#[derive(Clone, Debug)]
pub struct FileStatus {
    pub name: String,
    /// Where the file lies under the store's root. It moves to `archive/` when it is replaced.
    pub path: PathBuf,
    /// The size of its cells on disk; for a link or a reference, its share of another file.
    pub data_bytes: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Metric {
    pub name: &'static str,
    pub help: &'static str,
    pub kind: MetricKind,
    pub value: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum MetricKind {
    /// Only ever rises.
    Counter,
    Gauge,
}

impl Metric {
    pub fn counter(name: &'static str, help: &'static str, value: u64) -> Self {
        Self { name, help, kind: MetricKind::Counter, value }
    }

    pub fn gauge(name: &'static str, help: &'static str, value: u64) -> Self {
        Self { name, help, kind: MetricKind::Gauge, value }
    }
}
