//! A table: its current state, and the locks that order changes to it.

use std::sync::Arc;

use arc_swap::ArcSwapOption;
use parking_lot::{Mutex, RwLock};

use super::files::StoreFile;
use super::region::Region;
use crate::error::{Error, Result};
use crate::model::text::Printable;
use crate::model::{RegionInfo, TableName, TableSchema};

pub(super) struct Table {
    pub name: TableName,
    /// `None` once the table is gone.
    pub state: ArcSwapOption<TableState>,
    /// Shared by work that needs the regions and families to stay as they are, such as a compaction.
    pub shape: RwLock<()>,
    /// Shared by writers. Whoever holds it alone and has flushed knows that the files are all there is.
    pub gate: RwLock<()>,
    pub flushing: Mutex<()>,
}

/// A table at one moment.
#[derive(Clone)]
pub(super) struct TableState {
    pub name: TableName,
    pub schema: Arc<TableSchema>,
    /// In order of row. Together they hold every row once.
    pub regions: Vec<Arc<Region>>,
    /// The parents of splits and merges, whose directories hold the files that references stand for.
    pub retired: Vec<RegionInfo>,
}

impl Table {
    pub fn new(state: TableState) -> Arc<Self> {
        let (shape, gate, flushing) = Default::default();
        Arc::new(Self {
            name: state.name.clone(),
            state: ArcSwapOption::from_pointee(state),
            shape,
            gate,
            flushing,
        })
    }

    pub fn state(&self) -> Result<Arc<TableState>> {
        self.state.load_full().ok_or_else(|| missing(&self.name))
    }
}

impl TableState {
    /// The place of the region that holds `row`.
    pub fn position(&self, row: &[u8]) -> usize {
        self.regions[1..].partition_point(|region| *region.info.rows.start <= *row)
    }

    pub fn region_of(&self, row: &[u8]) -> Result<&Region> {
        self.regions[self.position(row)].check_intact()
    }

    /// The place of the region with this encoded name.
    pub fn position_of_name(&self, name: &str) -> Result<usize> {
        let position = self.regions.iter().position(|region| region.name == name);
        position.ok_or_else(|| {
            let (table, name) = (&self.name, Printable(name.as_bytes()));
            Error::NotFound(format!("table {table} has no region {name} now: the file regions lists them"))
        })
    }

    pub fn files(&self) -> impl Iterator<Item = &Arc<StoreFile>> {
        self.regions.iter().flat_map(|region| region.files())
    }

    pub fn check_intact(&self) -> Result<()> {
        self.regions.iter().try_for_each(|region| region.check_intact().map(drop))
    }
}

pub(super) fn missing(table: &TableName) -> Error {
    Error::NotFound(format!("there is no table {table}"))
}
