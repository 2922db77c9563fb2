//! A table: its current state, and the locks that order changes to it.

use std::sync::Arc;

use arc_swap::ArcSwapOption;
use parking_lot::{Mutex, RwLock};

use super::region::Region;
use crate::error::{Error, Result};
use crate::model::{TableName, TableSchema};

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

    pub fn region_named(&self, name: &str) -> Option<&Arc<Region>> {
        self.regions.iter().find(|region| region.name == name)
    }
}

pub(super) fn missing(table: &TableName) -> Error {
    Error::NotFound(format!("there is no table {table}"))
}
