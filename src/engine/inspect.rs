//! The engine's side of [`Inspect`].

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::Engine;
use super::files::StoreFile;
use super::region::Region;
use super::store::{Store, StoreSource};
use super::table::TableState;
use super::view::View;
use crate::error::{Result, fail};
use crate::hfile::Caching;
use crate::layout::FileKind;
use crate::model::{
    Batch, Cursor, FileStatus, Inspect, KeyBuf, Metric, RegionStatus, RowOrder, RowRange, Scope, StoreStatus,
};
use crate::read::Merge;

#[derive(Default)]
pub(super) struct Counters {
    pub flushes: AtomicU64,
    pub compactions: AtomicU64,
    pub splits: AtomicU64,
    pub merges: AtomicU64,
    pub stalls: AtomicU64,
}

impl Inspect for Engine {
    fn regions(&self, scope: &Scope) -> Result<Vec<RegionStatus>> {
        let file_status = |file: &Arc<StoreFile>| FileStatus {
            name: file.id.name.clone(),
            path: file.id.path(),
            data_bytes: file.data_bytes(),
        };
        let store_status = |store: &Store| StoreStatus {
            family: store.family.clone(),
            memstore_bytes: store.memstore_bytes() as u64,
            files: store.files.iter().map(file_status).collect(),
        };
        let mut regions = Vec::new();
        for state in self.tables_in(scope)?.iter().filter_map(|table| table.state().ok()) {
            regions.extend(in_scope(&state, scope).map(|region| {
                RegionStatus {
                    info: region.info.clone(),
                    encoded_name: region.name.clone(),
                    stores: region
                        .stores
                        .iter()
                        .filter(|store| scope.has_family(&store.family))
                        .map(store_status)
                        .collect(),
                    reads: region.reads.load(Relaxed),
                    writes: region.writes.load(Relaxed),
                }
            }));
        }
        Ok(regions)
    }

    fn memstore(&self, scope: &Scope) -> Result<Box<dyn Cursor>> {
        let mut sources = Vec::new();
        for table in self.tables_in(scope)? {
            let View { state, read_point, .. } = self.view_of(&table)?;
            let stores = in_scope(&state, scope).flat_map(|region| &region.stores);
            let memstores = stores.filter(|store| scope.has_family(&store.family)).flat_map(Store::memstores);
            sources.extend(memstores.map(|memstore| StoreSource::Memory(memstore.cursor(read_point, b""))));
        }
        RawCursor::open(RowOrder::Plain, sources, RowRange::default())
    }

    fn file_cells(&self, scope: &Scope, name: &str) -> Result<Box<dyn Cursor>> {
        let (file, rows) = self.store_file(scope, name)?;
        RawCursor::open(file.id.table.row_order(), vec![StoreSource::file(&file, Caching::Never)?], rows)
    }

    fn file_properties(&self, scope: &Scope, name: &str) -> Result<Vec<(String, String)>> {
        let (file, _) = self.store_file(scope, name)?;
        let mut properties = file.reader()?.describe();
        if file.kind != FileKind::HFile {
            properties.insert(0, ("target".to_owned(), file.target.path().display().to_string()));
        }
        Ok(properties)
    }

    fn metrics(&self) -> Vec<Metric> {
        let states: Vec<_> = self.open_tables().iter().filter_map(|table| table.state().ok()).collect();
        let regions = || states.iter().flat_map(|state| &state.regions);
        let stores = || regions().flat_map(|region| &region.stores);
        let (blocks, Counters { flushes, compactions, splits, merges, stalls }) =
            (&self.files.blocks, &self.counters);
        vec![
            Metric::gauge("tables", "Tables, the catalog's included", states.len() as u64),
            Metric::gauge("regions", "Regions of all tables", regions().count() as u64),
            Metric::gauge(
                "store_files",
                "Live store files",
                stores().map(|store| store.files.len() as u64).sum(),
            ),
            Metric::gauge(
                "store_file_bytes",
                "Size of the live store files",
                stores().map(Store::data_bytes).sum(),
            ),
            Metric::gauge("snapshots", "Snapshots of all tables", self.snapshots.read().len() as u64),
            Metric::gauge(
                "memstore_bytes",
                "Memory held by unflushed cells",
                self.memstore_bytes.load(Relaxed) as u64,
            ),
            Metric::gauge("wal_bytes", "Size of the write-ahead log", self.wal_bytes.load(Relaxed)),
            Metric::gauge("block_cache_bytes", "Memory held by cached blocks", blocks.used_bytes()),
            Metric::gauge(
                "writes_stopped",
                "1 if a failed sync or commit has stopped writes",
                self.failure.get().is_some().into(),
            ),
            Metric::counter("block_cache_hits", "Blocks found in the cache", blocks.hits()),
            Metric::counter("block_cache_misses", "Blocks not found in the cache", blocks.misses()),
            Metric::counter("flushes", "Store files written from memstores", flushes.load(Relaxed)),
            Metric::counter("compactions", "Store files written from other files", compactions.load(Relaxed)),
            Metric::counter("splits", "Regions that were split", splits.load(Relaxed)),
            Metric::counter("merges", "Regions made by merging", merges.load(Relaxed)),
            Metric::counter("write_stalls", "Writes that waited for a flush", stalls.load(Relaxed)),
        ]
    }
}

/// A stand-in for a damaged region has no directory to show.
fn in_scope<'a>(state: &'a TableState, scope: &Scope) -> impl Iterator<Item = &'a Region> {
    let named = |name: &String| state.position_of_name(name).map_or(0..0, |position| position..position + 1);
    let positions = scope.region.as_ref().map_or(0..state.regions.len(), named);
    state.regions[positions].iter().map(|region| &**region).filter(|region| region.damage.is_none())
}

impl Engine {
    /// A file, and the rows of its region.
    fn store_file(&self, scope: &Scope, name: &str) -> Result<(Arc<StoreFile>, RowRange)> {
        for table in self.tables_in(scope)? {
            for region in in_scope(&*table.state()?, scope) {
                let stores = region.stores.iter().filter(|store| scope.has_family(&store.family));
                if let Some(file) = stores.flat_map(|store| &store.files).find(|file| file.id.name == name) {
                    return Ok((file.clone(), region.info.rows.clone()));
                }
            }
        }
        fail!(NotFound, "store file {name} has been replaced")
    }
}

/// Every put and marker, with no rule applied.
struct RawCursor {
    merge: Result<Merge<StoreSource>>,
    rows: RowRange,
}

impl RawCursor {
    fn open(order: RowOrder, sources: Vec<StoreSource>, rows: RowRange) -> Result<Box<dyn Cursor>> {
        let merge = Merge::new(order, sources, KeyBuf::first_on_row(&rows.start).as_key())?;
        Ok(Box::new(Self { merge: Ok(merge), rows }))
    }
}

impl Cursor for RawCursor {
    fn fill(&mut self, batch: &mut Batch) -> Result<bool> {
        batch.clear();
        let merge = self.merge.as_mut().map_err(|error| error.clone())?;
        while let Some(cell) =
            merge.current().filter(|cell| !batch.is_full() && self.rows.contains(cell.key.row()))
        {
            batch.push(cell, false);
            if let Err(error) = merge.pass(1) {
                self.merge = Err(error);
                break;
            }
        }
        Ok(!batch.is_empty())
    }
}
