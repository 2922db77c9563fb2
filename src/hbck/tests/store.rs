//! A small store with something of everything, on the simulated disk.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use crate::disk::{Disk, SimDisk};
use crate::engine::{Engine, Options};
use crate::layout::{FileId, descriptor, paths};
use crate::model::options::Options as _;
use crate::model::{
    Address, Admin, Mutation, RegionInfo, RowRange, Scan, Scope, TableName, TableSchema, Tables, When,
};

/// Table, row, family, timestamp, value.
pub type Cells = BTreeSet<(TableName, Vec<u8>, Vec<u8>, i64, Vec<u8>)>;

pub fn name(table: &str) -> TableName {
    TableName::parse(table).unwrap()
}

pub fn open(disk: &SimDisk) -> Arc<Engine> {
    Engine::open(
        Arc::new(disk.clone()),
        Options { background: false, report: Box::new(|_| ()), ..Options::default() },
    )
    .unwrap()
}

pub fn put(engine: &Engine, table: &TableName, row: u32, value: &str) {
    for family in [b"f", b"g"] {
        let row = format!("{row:03}");
        let cell = Address { row: row.as_bytes(), family, qualifier: b"q" };
        engine.mutate(table, &[Mutation::Put { cell, when: When::Now, value: value.as_bytes() }]).unwrap();
    }
}

/// Table `t` has regions from 100, 200, 300 and 400, of which the last two are halves that refer to their parent. It has
/// flushed versions and deletes, and edits that are only in the log. `ns:copy` has links to the files of snapshot `s`.
pub fn sound() -> SimDisk {
    static BYTES: LazyLock<Bytes> = LazyLock::new(|| {
        let (disk, t, mut schema) = (SimDisk::default(), &name("t"), TableSchema::default());
        let engine = open(&disk);
        for family in ["f", "g"] {
            schema.family_or_new(family).set("VERSIONS", "all").unwrap();
            schema.family_or_new(family).set("BLOCKSIZE", "1024").unwrap();
        }
        engine.create_table(t, schema, &[b"100".into(), b"200".into(), b"300".into()]).unwrap();
        (0..500).for_each(|row| put(&engine, t, row, "the first value"));
        engine.take_snapshot(t, "s").unwrap();
        engine.create_namespace("ns", Default::default()).unwrap();
        engine.create_table(&name("ns:copy"), TableSchema::default(), &[]).unwrap();
        engine.restore(&name("ns:copy"), "s").unwrap();
        (0..500).step_by(3).for_each(|row| put(&engine, t, row, "the second"));
        for row in (0..500).step_by(7).map(|row| format!("{row:03}")) {
            engine.mutate(t, &[Mutation::DeleteRow { row: row.as_bytes(), until: None }]).unwrap();
        }
        engine.flush(&Scope::default()).unwrap();
        engine.split(&Scope::table(t), &[b"400".into()]).unwrap();
        for row in (0..500).step_by(50) {
            put(&engine, t, row, "only in the log");
            engine.sync().unwrap();
        }
        bytes(&disk)
    });
    copy_of(&BYTES)
}

/// Every file's content, and `None` for a directory.
pub type Bytes = BTreeMap<PathBuf, Option<Vec<u8>>>;

pub fn bytes(disk: &SimDisk) -> Bytes {
    let (mut bytes, mut dirs) = (Bytes::new(), vec![PathBuf::new()]);
    while let Some(dir) = dirs.pop() {
        for entry in disk.list(&dir).unwrap() {
            let path = dir.join(&entry.name);
            bytes.insert(path.clone(), (!entry.is_dir).then(|| disk.read(&path).unwrap()));
            dirs.extend(entry.is_dir.then_some(path));
        }
    }
    bytes
}

pub fn copy_of(bytes: &Bytes) -> SimDisk {
    let disk = SimDisk::default();
    for (path, content) in bytes {
        content.as_ref().map_or_else(|| disk.create_dir(path), |content| disk.write(path, content)).unwrap();
        disk.sync_dir(path.parent().unwrap()).unwrap();
    }
    disk
}

pub fn cells(engine: &Engine) -> Cells {
    let mut cells = Cells::new();
    for table in engine.tables().into_iter().filter(|table| !table.is_system()) {
        let mut note = |cell: crate::model::Cell<'_>| {
            cells.insert((
                table.clone(),
                cell.key.row().into(),
                cell.key.family().into(),
                cell.key.timestamp().0,
                cell.value.into(),
            ));
        };
        engine
            .view(&table)
            .unwrap()
            .visit(&Scan::new(RowRange::default()).all_versions(), &mut note)
            .unwrap();
    }
    cells
}

/// Where things are in the sound store, so that one damage does not hide the place of another.
pub struct Map {
    regions: Vec<RegionInfo>,
    files: Vec<PathBuf>,
}

pub static MAP: LazyLock<Map> = LazyLock::new(|| {
    let (disk, mut regions) = (sound(), Vec::new());
    for table in paths::list_tables(&disk).unwrap().1 {
        let dirs = paths::subdirectories(&disk, &paths::table(&table))
            .unwrap()
            .into_iter()
            .filter(|dir| paths::is_hex(dir));
        regions.extend(dirs.map(|dir| descriptor::read_region(&disk, &table, &dir).unwrap()));
    }
    Map {
        regions,
        files: bytes(&disk).into_iter().filter_map(|(path, content)| content.map(|_| path)).collect(),
    }
});

impl Map {
    /// The one in service that starts there.
    pub fn region(&self, table: &str, start: &str) -> &RegionInfo {
        self.regions
            .iter()
            .find(|region| {
                region.table == name(table) && region.rows.start == start.as_bytes() && !region.retired
            })
            .unwrap()
    }

    pub fn parent(&self) -> &RegionInfo {
        self.regions.iter().find(|region| region.retired && region.table == name("t")).unwrap()
    }

    /// The files under a directory, in order of name.
    pub fn files(&self, dir: impl AsRef<Path>) -> Vec<&Path> {
        self.files.iter().map(PathBuf::as_path).filter(|file| file.starts_with(&dir)).collect()
    }

    /// Of the two files of a store of `t`, the one that the snapshot has too.
    pub fn older_file(&self, region: &RegionInfo, family: &str) -> &Path {
        let is_linked = |file: &&Path| {
            self.files("data/ns")
                .iter()
                .any(|link| link.to_str().unwrap().ends_with(file.file_name().unwrap().to_str().unwrap()))
        };
        self.files(dir(region).join(family)).into_iter().find(is_linked).unwrap()
    }
}

pub fn dir(region: &RegionInfo) -> PathBuf {
    paths::region(&region.table, &region.encoded_name())
}

pub fn new_file(region: &RegionInfo, family: &str) -> PathBuf {
    FileId::new(region, family, FileId::new_name(None)).path()
}
