//! The store's directories and small files, as they are at one moment.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::parallel;
use crate::disk::Disk;
use crate::error::{Error, Result};
use crate::hfile::{BlockCache, Caching, Cursor, Reader};
use crate::layout::snapshot::Manifest;
use crate::layout::{FileId, descriptor, meta, paths, root};
use crate::model::{
    Batch, Cell, RegionInfo, RowRange, Scan, SeqId, TableName, TableSchema, Timestamp, check_family_name,
};
use crate::read::Scanner;

pub(super) struct Survey {
    pub version: Result<()>,
    pub namespaces: BTreeSet<String>,
    /// Meta is not among them, and `hbase:namespace` always is.
    pub tables: BTreeMap<TableName, TableDir>,
    pub meta_dir: TableDir,
    pub meta: Result<MetaRows>,
    /// The rows of `hbase:namespace`.
    pub listed_namespaces: Result<BTreeSet<String>>,
    pub snapshots: Vec<(String, Result<Manifest>)>,
}

pub(super) struct TableDir {
    pub schema: Result<TableSchema>,
    pub regions: Vec<RegionDir>,
}

pub(super) struct RegionDir {
    pub name: String,
    pub path: PathBuf,
    pub info: Result<RegionInfo>,
    pub floor: SeqId,
    pub files: Vec<FileId>,
}

#[derive(Default)]
pub(super) struct MetaRows {
    /// By table, then encoded name.
    pub regions: BTreeMap<TableName, BTreeMap<String, RegionInfo>>,
    /// Rows of regions whose `info:regioninfo` is missing, or is another region's.
    pub faulty: BTreeSet<Vec<u8>>,
    /// The tables that have a state. `None` if this meta is too old to keep any.
    pub states: Option<BTreeSet<TableName>>,
}

/// Tells damage, which is a finding, from a failure to look, which must not lead to a repair of what may be sound.
pub(super) fn damage<T>(result: Result<T>) -> Result<Result<T>> {
    match result {
        Err(error @ Error::Io { .. }) if !error.is_missing_file() => Err(error),
        Err(Error::Interrupted) => Err(Error::Interrupted),
        other => Ok(other),
    }
}

impl Survey {
    pub fn take(disk: &dyn Disk) -> Result<Self> {
        let (mut namespaces, names) = paths::list_tables(disk)?;
        namespaces.insert(TableName::SYSTEM_NAMESPACE.to_owned());
        let names =
            names.into_iter().chain([meta::meta_table(), meta::namespace_table()]).collect::<BTreeSet<_>>();
        let mut tables = names
            .into_iter()
            .map(|name| TableDir::read(disk, &name).map(|dir| (name, dir)))
            .collect::<Result<BTreeMap<_, _>>>()?;
        let meta_dir = tables.remove(&meta::meta_table()).expect("it was added");
        let mut snapshots = Vec::new();
        for name in paths::subdirectories(disk, Path::new(paths::SNAPSHOTS))?
            .into_iter()
            .filter(|name| TableName::of_snapshot(name).is_ok())
        {
            let manifest = damage(Manifest::read(disk, &name))?;
            snapshots.push((name, manifest));
        }
        let mut listed = BTreeSet::new();
        let listed_namespaces = tables[&meta::namespace_table()]
            .visit(disk, &mut |cell| _ = listed.insert(String::from_utf8_lossy(cell.key.row()).into_owned()));
        Ok(Self {
            version: damage(root::check_hbase_version(disk))?,
            meta: damage(MetaRows::read(disk, &meta_dir))?,
            listed_namespaces: damage(listed_namespaces.map(|()| listed))?,
            namespaces,
            tables,
            meta_dir,
            snapshots,
        })
    }

    /// Those that can be read.
    pub fn manifests(&self) -> impl Iterator<Item = &Manifest> {
        self.snapshots.iter().flat_map(|(_, manifest)| manifest)
    }

    /// What meta says of a table's regions, by encoded name.
    pub fn listed_regions(&self, table: &TableName) -> Option<&BTreeMap<String, RegionInfo>> {
        self.meta.as_ref().ok()?.regions.get(table)
    }
}

impl TableDir {
    fn read(disk: &dyn Disk, table: &TableName) -> Result<Self> {
        let names =
            paths::subdirectories(disk, &paths::table(table))?.into_iter().filter(|name| paths::is_hex(name));
        let regions =
            parallel::map(&Vec::from_iter(names), 16, |name| RegionDir::read(disk, table, name.clone()))?;
        Ok(Self { schema: damage(descriptor::read_schema(disk, table))?, regions })
    }

    pub fn files(&self) -> impl Iterator<Item = &FileId> {
        self.regions.iter().flat_map(|region| &region.files)
    }

    /// Reads the newest cells of a catalog table, which has no links, references or bulk loads, and nothing in the log.
    fn visit(&self, disk: &dyn Disk, visit: &mut dyn FnMut(Cell<'_>)) -> Result<()> {
        let (schema, cache) = (Arc::new(self.schema.clone()?), Arc::new(BlockCache::new(1 << 20)));
        for region in &self.regions {
            let open = |file: &FileId| {
                Ok(Cursor::new(Reader::open(disk.open(&file.path())?, cache.clone())?, Caching::Never))
            };
            let (sources, order) = (
                region.files.iter().map(open).collect::<Result<_>>()?,
                region.info.clone()?.table.row_order(),
            );
            let mut scanner = Scanner::new(
                sources,
                true,
                order,
                schema.clone(),
                Timestamp::now(),
                Scan::new(RowRange::default()),
            )?;
            let (mut batch, mut more) = (Batch::default(), true);
            while more {
                batch.clear();
                more = scanner.fill(&mut batch)?;
                batch.cells().for_each(&mut *visit);
            }
        }
        Ok(())
    }
}

impl RegionDir {
    fn read(disk: &dyn Disk, table: &TableName, name: String) -> Result<Self> {
        let (path, mut files) = (paths::region(table, &name), Vec::new());
        for family in paths::subdirectories(disk, &path)?
            .into_iter()
            .filter(|family| check_family_name(family.as_bytes()).is_ok())
        {
            let entries = disk.list(&path.join(&family))?.into_iter().filter(|entry| !entry.is_dir);
            let ids = entries.map(|entry| FileId {
                table: table.clone(),
                region: name.clone(),
                family: family.clone(),
                name: entry.name,
            });
            files.extend(ids.filter(|id| id.resolve().is_some()));
        }
        let (info, floor) =
            (damage(descriptor::read_region(disk, table, &name))?, paths::read_floor(disk, &path)?);
        Ok(Self { name, path, info, floor, files })
    }
}

impl MetaRows {
    fn read(disk: &dyn Disk, dir: &TableDir) -> Result<Self> {
        let mut rows = Self {
            states: dir.schema.clone()?.position(b"table").map(|_| BTreeSet::new()),
            ..Self::default()
        };
        if dir.regions.len() != 1 {
            return Err(Error::corrupt(&paths::table(&meta::meta_table()), 0, "it must have one region"));
        }
        let mut sound_row = Vec::new();
        dir.visit(disk, &mut |cell| match (cell.key.row(), cell.key.column()) {
            (row, (b"table", b"state")) => rows
                .states
                .iter_mut()
                .for_each(|states| states.extend(TableName::parse(&String::from_utf8_lossy(row)))),
            (row, (b"info", b"regioninfo"))
                if let Some(region) =
                    meta::described_region(cell.value).filter(|region| region.name() == row) =>
            {
                rows.faulty.remove(row);
                row.clone_into(&mut sound_row);
                rows.regions.entry(region.table.clone()).or_default().insert(region.encoded_name(), region);
            }
            (row, (b"info", _)) if row != sound_row => _ = rows.faulty.insert(row.to_vec()),
            _ => {}
        })?;
        Ok(rows)
    }
}
