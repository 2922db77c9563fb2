//! Makes a root that HBase wrote look like a cellfs store, without changing a byte of it.
//!
//! [`Rescued::open`] does in an [`Overlay`] what a cluster would do at its next start:
//!
//! 1. `hbase:meta` is made readable, and its logs are replayed (`replay`, `catalog`).
//! 2. Meta and the directories together say which regions are live (`regions`), and each store's own records say
//!    which of its files are (`stores`).
//! 3. The other logs are replayed into new store files, and those that should exist are looked for (`missing_logs`).
//! 4. Descriptors and snapshots are put in the forms that the engine reads (`schemas`, `snapshots`).
//!
//! Each fault of the root that this heals or hides becomes a [`Note`]. An [`Adoption`] copies the result into a
//! store of its own.

mod adopt;
mod catalog;
mod missing_logs;
mod note;
mod regions;
mod replay;
mod schemas;
mod snapshots;
mod sorted_stores;
mod stores;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use self::adopt::{Adoption, check_adoption_finished};
use self::catalog::Catalog;
pub use self::note::{Note, NoteKind};
use self::regions::{Fate, Region};
use self::schemas::Descriptor;
use crate::disk::{Disk, Overlay, ReadFile};
use crate::error::Result;
use crate::hfile::{BlockCache, Reader};
use crate::layout::meta::meta_table;
use crate::layout::{Commit, FileId, paths, root};
use crate::model::TableName;

pub const READ_ONLY_REASON: &str =
    "HBase wrote this root, so it is read-only: `cellfs adopt` makes a writable copy";

/// Whether HBase wrote this directory. It may have lost any one part, or hold exported snapshots alone.
pub fn is_hbase_root(disk: &dyn Disk) -> Result<bool> {
    let exists = |name| disk.exists(Path::new(name));
    if exists(root::VERSION_FILE)? || exists(adopt::UNFINISHED)? {
        return Ok(false);
    }
    // A cellfs store that has lost its version file still has a log, which must not be passed over.
    let logs = disk.list(Path::new(paths::WALS))?;
    if logs.iter().any(|log| log.name.ends_with(".wal")) {
        return Ok(false);
    }
    if exists(root::HBASE_VERSION_FILE)? || exists("hbase.id")? || exists(paths::SNAPSHOTS)? {
        return Ok(true);
    }
    for table in paths::list_tables(disk)?.1 {
        if disk.exists(&paths::table(&table).join(paths::TABLE_DESCRIPTORS))? {
            return Ok(true);
        }
    }
    Ok(false)
}

pub struct Rescued {
    /// A cellfs store, to be opened read-only.
    pub disk: Arc<dyn Disk>,
    pub notes: Vec<Note>,
}

impl Rescued {
    /// Logged edits are sorted in `memory_bytes`, and beyond that in the system's directory for temporary files.
    pub fn open(root: Arc<dyn Disk>, memory_bytes: usize) -> Result<Self> {
        let overlay = Arc::new(Overlay::new(root.clone())?);
        let mut rescue = Rescue { root, overlay, memory_bytes, notes: Vec::new(), wanted_files: Vec::new() };
        rescue.run()?;
        Ok(Self { disk: rescue.overlay, notes: rescue.notes })
    }
}

/// The work in progress. Each step is a file of methods.
struct Rescue {
    root: Arc<dyn Disk>,
    overlay: Arc<Overlay>,
    memory_bytes: usize,
    notes: Vec<Note>,
    /// The HFiles that links, references and snapshots stand for.
    wanted_files: Vec<FileId>,
}

struct Table {
    /// `None` if there is none that can be read.
    descriptor: Option<Descriptor>,
    regions: Vec<Region>,
}

type Tables = BTreeMap<TableName, Table>;

impl Rescue {
    fn run(&mut self) -> Result<()> {
        self.overlay.remove(Path::new(paths::TMP))?;
        self.overlay.create_dir(Path::new(paths::TMP))?;
        root::write_version(&*self.overlay)?;
        let (meta_logs, logs): (Vec<_>, Vec<_>) = replay::server_logs(&*self.root)?
            .into_iter()
            .partition(|log| log.extension() == Some("meta".as_ref()));

        let meta = self.restore_tables([meta_table()].into(), &Catalog::of_meta_itself(), &meta_logs)?;
        let catalog = Catalog::read(&*self.overlay).unwrap_or_default();
        let mut names: BTreeSet<_> =
            paths::list_tables(&*self.root)?.1.into_iter().chain(catalog.tables()).collect();
        names.remove(&meta_table());
        let tables = self.restore_tables(names, &catalog, &logs)?;

        self.look_for_meta_log(&meta, &meta_logs);
        self.look_for_server_logs(&tables, &logs)?;
        self.restore_snapshots()?;
        self.gather_wanted_files()
    }

    fn restore_tables(
        &mut self,
        names: BTreeSet<TableName>,
        catalog: &Catalog,
        logs: &[PathBuf],
    ) -> Result<Tables> {
        let mut tables = Tables::new();
        for name in names {
            let descriptor = self.read_descriptor(&name)?;
            let regions = self.settle_regions(&name, descriptor.as_ref(), catalog)?;
            tables.insert(name, Table { descriptor, regions });
        }
        self.replay(&tables, logs)?;
        for (name, table) in &tables {
            self.describe_regions(&table.regions)?;
            self.describe_table(name, table.descriptor.as_ref(), catalog.is_disabled(name))?;
            // A hole fails the reads that reach it, but nothing else would tell of a whole table.
            let is_served = table.regions.iter().any(|region| region.is_served);
            if is_served && !name.is_system() && !self.overlay.exists(&paths::table(name))? {
                let cause = "is missing or empty, though meta has the table in service";
                let note = Note::about(NoteKind::MissingRegion, paths::table(name), cause);
                self.notes.push(note.in_table(name).losing_data());
            }
        }
        Ok(tables)
    }

    fn commit(&self, fill: impl FnOnce(&mut Commit) -> Result<()>) -> Result<()> {
        let mut commit = Commit::new(&(self.overlay.clone() as Arc<dyn Disk>));
        fill(&mut commit)?;
        commit.run()
    }
}

fn live_regions(tables: &Tables) -> impl Iterator<Item = &Region> {
    tables.values().flat_map(|table| &table.regions).filter(|region| region.fate == Fate::Live)
}

fn region_names(disk: &dyn Disk, table: &TableName) -> Result<Vec<String>> {
    let mut names = paths::subdirectories(disk, &paths::table(table))?;
    names.retain(|name| paths::is_hex(name));
    Ok(names)
}

/// For a look at its tail, or one pass over its cells.
fn open_hfile(file: Arc<dyn ReadFile>) -> Result<Arc<Reader>> {
    thread_local!(static UNUSED_CACHE: Arc<BlockCache> = Arc::new(BlockCache::new(1 << 20)));
    Reader::open(file, UNUSED_CACHE.with(Arc::clone))
}

/// Hadoop's local file system puts one beside each file.
fn is_checksum_file(name: &str) -> bool {
    name.starts_with('.') && name.ends_with(".crc")
}
