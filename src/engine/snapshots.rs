//! Snapshots: lists of a table's files, which the archive keeps for as long as they are listed.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::Engine;
use super::change::Change;
use super::files::StoreFile;
use super::region::Region;
use super::table::{Table, TableState};
use super::view::View;
use crate::error::{Error, Result, fail};
use crate::layout::snapshot::{ListedFile, Manifest};
use crate::layout::{FileKind, Half, paths};
use crate::model::text::Printable;
use crate::model::{RegionInfo, RowRange, SeqId, SnapshotInfo, TableName, TableSchema, TableView};

/// Leaves room for the rest of an automatic name, within the 255 bytes of a file's.
const MAX_TABLE_BYTES_IN_NAME: usize = 200;

pub(super) struct Snapshot {
    pub manifest: Manifest,
    pub schema: Arc<TableSchema>,
    /// Its files are opened when it is first read.
    state: OnceLock<Arc<TableState>>,
}

impl Snapshot {
    fn new(manifest: Manifest) -> Arc<Self> {
        Arc::new(Self { schema: Arc::new(manifest.schema.clone()), manifest, state: OnceLock::new() })
    }
}

impl Engine {
    pub(super) fn read_snapshots(&self) -> Result<()> {
        let mut snapshots = BTreeMap::new();
        for entry in self.disk.list(Path::new(paths::SNAPSHOTS))? {
            if entry.is_dir && TableName::of_snapshot(&entry.name).is_ok() {
                let manifest = Manifest::read(&*self.disk, &entry.name).inspect_err(&self.options.report);
                snapshots.insert(entry.name, manifest.map(Snapshot::new));
            }
        }
        *self.snapshots.write() = snapshots;
        Ok(())
    }

    pub(super) fn snapshot_named(&self, name: &str) -> Result<Arc<Snapshot>> {
        let missing = || Error::NotFound(format!("there is no snapshot '{}'", Printable(name.as_bytes())));
        self.snapshots.read().get(name).cloned().unwrap_or_else(|| Err(missing()))
    }

    /// Its cells expire no further than they had when it was taken.
    pub(super) fn view_of_snapshot(&self, snapshot: &Snapshot) -> View {
        let Manifest { info, regions, .. } = &snapshot.manifest;
        let open = |(info, files): &(RegionInfo, Vec<ListedFile>)| {
            let mut region = Region::new(info.clone(), SeqId(0), None);
            region.follow(&snapshot.schema, &self.memstore_bytes);
            for ListedFile { id, .. } in files {
                region.store_mut(&id.family).files.extend(self.files.open(id.clone()));
            }
            region.sort_files();
            Arc::new(region)
        };
        let state = snapshot.state.get().cloned().unwrap_or_else(|| {
            let (name, schema) = (info.table.clone(), snapshot.schema.clone());
            let state =
                Arc::new(TableState::new(name, schema, regions.iter().map(open).collect(), Vec::new()));
            // A file that could not be opened gets another try at the next read.
            if state.files().all(|file| file.reader.is_ok()) {
                snapshot.state.get_or_init(|| state.clone());
            }
            state
        });
        View { state, read_point: SeqId::MAX, now: info.taken }
    }

    pub(super) fn snapshot_on_request(&self, table: &Table, name: &str) -> Result<()> {
        TableName::of_snapshot(name)?;
        let state = self.quiesce(table, |_, _| true).and_then(|_gate| table.state())?;
        self.add_snapshot(&state, std::iter::once(name.to_owned())).map(drop)
    }

    /// For a change that discards cells. The caller has flushed the table, and holds its `gate`.
    pub(super) fn snapshot_before(&self, change: &str, state: &TableState) -> Result<String> {
        let table = state.name.to_string().replace(':', "_");
        let table = &table[..table.floor_char_boundary(MAX_TABLE_BYTES_IN_NAME)];
        self.add_snapshot(state, (self.now().0..).map(|time| format!("{table}-before-{change}-{time}")))
    }

    /// True also if damage keeps that from being known.
    pub(super) fn may_have_rows(&self, table: &Table) -> bool {
        self.view_of(table).and_then(|view| view.has_rows(RowRange::default())).unwrap_or(true)
    }

    pub(super) fn remove_snapshot(&self, name: &str) -> Result<()> {
        let _archiving = self.archiving.lock();
        // One that is damaged can be removed too.
        if let Err(missing @ Error::NotFound(_)) = self.snapshot_named(name) {
            return Err(missing);
        }
        let mut change = Change::new(&self.disk);
        change.commit.remove(&paths::snapshot(name));
        self.commit(change)?;
        self.snapshots.write().remove(name);
        Ok(())
    }

    /// Takes the first of `names` that is free. `state` keeps its files from the cleaner until they are listed.
    fn add_snapshot(&self, state: &TableState, mut names: impl Iterator<Item = String>) -> Result<String> {
        state.check_intact()?;
        let _archiving = self.archiving.lock();
        let Some(name) = names.find(|name| !self.snapshots.read().contains_key(name)) else {
            fail!(Exists, "a snapshot of this name exists: choose another, or rmdir that one in snapshots/");
        };
        let manifest = Manifest {
            info: SnapshotInfo { name: name.clone(), table: state.name.clone(), taken: self.now() },
            schema: TableSchema { disabled: false, ..TableSchema::clone(&state.schema) },
            regions: list_files(state),
        };
        let mut change = Change::new(&self.disk);
        manifest.write(&mut change.commit)?;
        self.commit(change)?;
        self.snapshots.write().insert(name.clone(), Ok(Snapshot::new(manifest)));
        Ok(name)
    }
}

pub(super) fn list_files(state: &TableState) -> Vec<(RegionInfo, Vec<ListedFile>)> {
    let listed = |region: &Arc<Region>| {
        (region.info.clone(), region.files().map(|file| listed_file(file, &region.info.rows)).collect())
    };
    state.regions.iter().map(listed).collect()
}

/// A damaged file is listed too, so that a table which has one can still be restored or dropped.
fn listed_file(file: &StoreFile, rows: &RowRange) -> ListedFile {
    let half = || file.half_within(rows).ok().flatten().unwrap_or_else(|| Half::Top(rows.start.clone()));
    ListedFile {
        id: file.id.clone(),
        half: (file.kind == FileKind::Reference).then(half),
        size: file.reader().ok().map(|reader| reader.size()),
    }
}
