//! A table: its current state, and the locks that order changes to it.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use arc_swap::ArcSwapOption;
use foldhash::HashMap;
use parking_lot::{Mutex, RwLock};

use super::files::StoreFile;
use super::region::Region;
use crate::error::{Error, Result};
use crate::interrupt;
use crate::model::text::Printable;
use crate::model::{RegionInfo, TableName, TableSchema};

/// How long work that nobody asked for waits for a lock, before it leaves its job to a later round.
pub(super) const PATIENCE: Duration = Duration::from_secs(1);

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
    /// By encoded name. States share it for as long as they have the same regions.
    positions: Arc<OnceLock<HashMap<String, usize>>>,
}

impl Table {
    /// Waits for the compactions and imports under way.
    pub fn lock_shape(&self) -> Result<parking_lot::RwLockWriteGuard<'_, ()>> {
        interrupt::wait(|time| self.shape.try_write_for(time))
    }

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
    pub fn new(
        name: TableName,
        schema: Arc<TableSchema>,
        regions: Vec<Arc<Region>>,
        retired: Vec<RegionInfo>,
    ) -> Self {
        Self { name, schema, regions, retired, positions: Arc::default() }
    }

    /// Must follow any addition or removal of regions.
    pub fn sort_regions(&mut self) {
        self.regions.sort_by(|a, b| a.info.rows.start.cmp(&b.info.rows.start));
        self.positions = Arc::default();
    }

    /// The place of the region that holds `row`.
    pub fn position(&self, row: &[u8]) -> usize {
        self.regions[1..].partition_point(|region| *region.info.rows.start <= *row)
    }

    pub fn region_of(&self, row: &[u8]) -> Result<&Region> {
        self.regions[self.position(row)].check_intact()
    }

    /// The place of the region with this encoded name.
    pub fn position_of_name(&self, name: &str) -> Result<usize> {
        let index = || self.regions.iter().map(|region| region.name.clone()).zip(0..).collect();
        self.positions.get_or_init(index).get(name).copied().ok_or_else(|| {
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
