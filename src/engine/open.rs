//! Opening a store: finish the last commit, read the directories, replay the log. And closing it.
//!
//! The directories are the truth, and the catalog tables follow them. Damage to a table or a region is
//! reported and kept to the rows concerned.

use std::collections::BTreeMap;

use std::sync::Arc;

use super::files::Files;
use super::region::Region;
use super::table::{Table, TableState};
use super::write::Writer;
use super::{Engine, Options};
use crate::disk::Disk;
use crate::error::{Error, Result};
use crate::layout::{descriptor, paths, root};

use crate::model::{Admin, RegionInfo, RowRange, Scope, SeqId, TableName, Tables};

impl Engine {
    /// An empty directory becomes a new store.
    pub fn open(disk: Arc<dyn Disk>, mut options: Options) -> Result<Arc<Self>> {
        options.memstore_bytes = options.memstore_bytes.min(super::memstore::MAX_BYTES);

        let store_lock = if options.read_only { disk.lock_shared() } else { disk.lock() }?;
        let is_new = if options.read_only {
            root::prepare_for_reading(&*disk).map(|()| false)
        } else {
            root::prepare_for_writing(&*disk)
        }?;
        let engine = Self {
            files: Files::new(disk.clone(), options.block_cache_bytes, options.open_files),
            disk,
            options,
            tables: Default::default(),
            namespaces: Default::default(),
            snapshots: Default::default(),
            archiving: Default::default(),
            archive_is_stale: true.into(),
            checks: Default::default(),
            mending: Default::default(),
            last_repair: Default::default(),
            ddl: Default::default(),
            last_region_id: Default::default(),
            choosing_flushes: Default::default(),
            committing: Default::default(),
            syncing: Default::default(),
            writer: Writer { log: None, last_seq: SeqId(0), record: Default::default() }.into(),
            read_point: Default::default(),

            memstore_bytes: Default::default(),
            wal_bytes: Default::default(),
            counters: Default::default(),
            workers: Default::default(),
            failure: Default::default(),
            closing: Default::default(),
            _store_lock: store_lock,
        };
        engine.read_directories()?;
        engine.read_snapshots()?;
        engine.replay_logs()?;
        let engine = Arc::new(engine);
        if !engine.options.read_only {
            if is_new {
                engine.initialize()?;
            }
            engine.trim_log();
            if engine.options.background {
                engine.start_workers();
            }
        }
        Ok(engine)
    }

    /// Stops background work and flushes everything, so that the store is HBase's files alone.
    pub fn close(&self) -> Result<()> {
        // Commands that each write a little are gone before any background work is done.
        for table in self.open_tables().iter().filter(|_| self.check_writable().is_ok()) {
            self.compact_if_crowded(table, |region| region.memstore_bytes() > 0);
        }
        self.stop_workers();
        if self.options.read_only {
            return Ok(());
        }
        self.sync()?;
        self.flush(&Scope::default())?;
        // A write that came in during the flush is in the log.
        self.sync()?;
        self.clean_archive()
    }

    /// A table that is open already keeps its locks, and gets a new state.
    pub(super) fn read_directories(&self) -> Result<()> {
        let ((namespaces, names), mut tables) = (paths::list_tables(&*self.disk)?, BTreeMap::new());
        let mut earlier: BTreeMap<_, _> =
            self.open_tables().into_iter().map(|table| (table.name.clone(), table)).collect();
        for name in names {
            let table = self.open_table(&name).inspect_err(&self.options.report).map(|state| {
                match earlier.remove(&name) {
                    Some(table) => {
                        self.publish(&table, Some(state));
                        table
                    }
                    None => Table::new(state),
                }
            });
            tables.insert(name, table);
        }
        (*self.namespaces.write(), *self.tables.write()) = (namespaces, tables);
        earlier.values().for_each(|gone| self.publish(gone, None));
        *self.last_repair.lock() = paths::last_repair(&*self.disk)?;
        Ok(())
    }

    fn open_table(&self, name: &TableName) -> Result<TableState> {
        let schema = Arc::new(descriptor::read_schema(&*self.disk, name)?);
        let dir = paths::table(name);
        let (mut found, mut retired) = (Vec::new(), Vec::new());
        for entry in
            self.disk.list(&dir)?.into_iter().filter(|entry| entry.is_dir && paths::is_hex(&entry.name))
        {
            let opened = descriptor::read_region(&*self.disk, name, &entry.name).and_then(|info| {
                self.note_region_id(info.id);
                match info.retired {
                    true => retired.push(info),
                    false => found.push(Region::open(
                        &*self.disk,
                        &self.files,
                        info,
                        &schema,
                        &self.memstore_bytes,
                    )?),
                }
                Ok(())
            });
            opened.unwrap_or_else(|error| (self.options.report)(&error));
        }
        found.sort_by(|a, b| a.info.rows.start.cmp(&b.info.rows.start));

        let mut regions = Vec::new();
        let add_stand_in = |regions: &mut Vec<Arc<Region>>, rows: RowRange| {
            let hole = Error::corrupt(
                &dir,
                0,
                format!("no readable region holds these rows: {rows}; control/repair mends that"),
            );
            (self.options.report)(&hole);
            let info = RegionInfo { table: name.clone(), rows, id: 0, retired: false };
            let mut stand_in = Region::new(info, SeqId(0), Some(hole));
            stand_in.follow(&schema, &self.memstore_bytes);
            regions.push(Arc::new(stand_in));
        };
        // Where the next region must start, or `None` once one has reached the end.
        let mut next_start = Some(Vec::new());
        for region in found {
            let rows = &region.info.rows;
            let Some(start) = next_start.filter(|start| *start <= rows.start && !rows.is_empty()) else {
                return Err(Error::corrupt(
                    &dir.join(&region.name),
                    0,
                    "the region's rows overlap another's; control/repair mends that",
                ));
            };
            if start < rows.start {
                add_stand_in(&mut regions, RowRange { start, stop: rows.start.clone() });
            }
            next_start = Some(rows.stop.clone()).filter(|stop| !stop.is_empty());
            let unreadable = region.files().filter_map(|file| file.reader().err());
            unreadable.for_each(|error| (self.options.report)(&error));
            regions.push(Arc::new(region));
        }
        if let Some(start) = next_start {
            add_stand_in(&mut regions, RowRange { start, stop: Vec::new() });
        }
        Ok(TableState::new(name.clone(), schema, regions, retired))
    }
}
