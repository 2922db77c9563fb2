//! Changes of shape: committed on disk, then published to readers.
//!
//! Each method of [`Change`] notes one step in three places at once: the disk's commit, the catalog tables,
//! and the table's next state. So the three cannot drift apart.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::Engine;
use super::files::StoreFile;
use super::memstore::MemStore;
use super::region::Region;
use super::table::{Table, TableState};
use crate::disk::Disk;
use crate::error::{Error, Result};
use crate::interrupt;
use crate::layout::meta::{CatalogEdits, meta_table};
use crate::layout::{Commit, FileId, FileKind, Half, Staged, descriptor, paths};
use crate::model::{RegionInfo, SeqId, TableName, TableSchema};

pub(super) struct Change {
    disk: Arc<dyn Disk>,
    pub commit: Commit,
    pub catalog: CatalogEdits,
    tables: BTreeMap<TableName, TableEdit>,
}

#[derive(Default)]
struct TableEdit {
    removed: bool,
    schema: Option<TableSchema>,
    regions_added: Vec<RegionInfo>,
    regions_removed: BTreeSet<String>,
    regions_retired: Vec<RegionInfo>,
    /// By encoded region name.
    regions: BTreeMap<String, RegionEdit>,
}

#[derive(Default)]
struct RegionEdit {
    files_added: Vec<FileId>,
    files_removed: Vec<FileId>,
    flushed: Vec<Arc<MemStore>>,
}

impl Change {
    pub fn new(disk: &Arc<dyn Disk>) -> Self {
        Self {
            disk: disk.clone(),
            commit: Commit::new(disk),
            catalog: CatalogEdits::default(),
            tables: BTreeMap::new(),
        }
    }

    pub fn set_schema(&mut self, table: &TableName, schema: TableSchema) -> Result<()> {
        descriptor::write_schema(&mut self.commit, &*self.disk, table, &schema)?;
        self.table(table).schema = Some(schema);
        Ok(())
    }

    /// Removes the table's directory, after moving its files to the archive.
    pub fn remove_table(&mut self, state: &TableState) -> Result<()> {
        self.remove_all_regions(state)?;
        self.commit.remove(&paths::table(&state.name));
        self.catalog.remove_table(&state.name);
        self.table(&state.name).removed = true;
        Ok(())
    }

    pub fn remove_all_regions(&mut self, state: &TableState) -> Result<()> {
        state.regions.iter().for_each(|region| self.remove_region(region));
        state.retired.iter().try_for_each(|parent| self.remove_retired(parent))
    }

    /// Logged edits up to `floor` will not be replayed into it.
    pub fn add_region(&mut self, info: RegionInfo, floor: SeqId) -> Result<()> {
        descriptor::write_region(&mut self.commit, &info)?;
        self.commit
            .write(&paths::seq_marker(&paths::region(&info.table, &info.encoded_name()), floor), b"")?;
        if info.table != meta_table() {
            self.catalog.add_region(&info);
        }
        self.table(&info.table.clone()).regions_added.push(info);
        Ok(())
    }

    pub fn remove_region(&mut self, region: &Region) {
        region.files().for_each(|file| self.discard(&file.id, file.kind));
        self.remove_directory_of(&region.info);
    }

    /// Takes the parents out of the table, and leaves their directories for the daughters to refer to.
    pub fn retire_regions(&mut self, parents: &[Arc<Region>], daughters: &[RegionInfo]) -> Result<()> {
        let parents: Vec<_> =
            parents.iter().map(|parent| RegionInfo { retired: true, ..parent.info.clone() }).collect();
        self.catalog.retire(&parents, daughters);
        for parent in parents {
            descriptor::write_region(&mut self.commit, &parent)?;
            let edit = self.table(&parent.table);
            edit.regions_removed.insert(parent.encoded_name());
            edit.regions_retired.push(parent);
        }
        Ok(())
    }

    pub fn remove_retired(&mut self, parent: &RegionInfo) -> Result<()> {
        let region = parent.encoded_name();
        let dir = paths::region(&parent.table, &region);
        for family in self.disk.list(&dir)?.into_iter().filter(|entry| entry.is_dir) {
            for file in self.disk.list(&dir.join(&family.name))? {
                let (table, region, family) = (parent.table.clone(), region.clone(), family.name.clone());
                let id = FileId { table, region, family, name: file.name };
                id.resolve().inspect(|(kind, _)| self.discard(&id, *kind));
            }
        }
        self.remove_directory_of(parent);
        Ok(())
    }

    /// Adds a link, or with a `half` a reference, to a region that this change adds.
    pub fn add_pointer(&mut self, id: &FileId, half: Option<&Half>) -> Result<()> {
        self.commit.write(&id.path(), &half.map(Half::file_content).unwrap_or_default())
    }

    pub fn add_file(&mut self, id: FileId, file: Staged) {
        self.commit.install(file, &id.path());
        self.region(&id.table, &id.region).files_added.push(id.clone());
    }

    pub fn remove_file(&mut self, file: &StoreFile) {
        self.discard(&file.id, file.kind);
        self.region(&file.id.table, &file.id.region).files_removed.push(file.id.clone());
    }

    pub fn mark_flushed(&mut self, region: &Region, memstores: &[Arc<MemStore>]) {
        self.region(&region.info.table, &region.name).flushed.extend_from_slice(memstores);
    }

    /// The first region and the schema of a table that this change creates.
    pub fn new_table(&self, name: &TableName) -> Option<(&RegionInfo, &TableSchema)> {
        self.tables.get(name).and_then(|edit| edit.regions_added.first().zip(edit.schema.as_ref()))
    }

    /// A reader or a snapshot may still need an HFile, but never a link or a reference.
    fn discard(&mut self, file: &FileId, kind: FileKind) {
        if kind == FileKind::HFile {
            self.commit.archive(&file.path())
        } else {
            self.commit.remove(&file.path())
        }
    }

    fn remove_directory_of(&mut self, region: &RegionInfo) {
        self.commit.remove(&paths::region(&region.table, &region.encoded_name()));
        self.catalog.remove_region(region);
        self.table(&region.table).regions_removed.insert(region.encoded_name());
    }

    fn table(&mut self, name: &TableName) -> &mut TableEdit {
        self.tables.entry(name.clone()).or_default()
    }

    fn region(&mut self, table: &TableName, name: &str) -> &mut RegionEdit {
        self.table(table).regions.entry(name.to_owned()).or_default()
    }
}

impl Engine {
    pub(super) fn commit(&self, mut change: Change) -> Result<()> {
        let _committing = self.committing.lock();
        self.check_writable()?;
        self.stage_catalog_edits(&mut change)?;
        let discards = change.commit.discards();
        self.heed(change.commit.run())?;
        // Readers can go on with the old state, whose files are in the archive, but writers must not.
        let published = interrupt::under(None, || {
            change.tables.into_iter().try_for_each(|(name, edit)| self.publish_edit(name, edit))
        });
        self.archive_is_stale.fetch_or(discards, Relaxed);
        self.workers.wake_compactor();
        self.heed(published.map_err(Error::fatal))
    }

    /// The caller holds `committing`.
    pub(super) fn publish(&self, table: &Table, state: Option<TableState>) {
        // No write may be under way, or it would land in a memstore that is being frozen.
        let writer = self.writer.lock();
        let replaced = table.state.swap(state.map(Arc::new));
        drop(writer);
        // Freeing a flushed memstore takes a while, and writers need not wait for it.
        drop(replaced);
    }

    fn publish_edit(&self, name: TableName, mut edit: TableEdit) -> Result<()> {
        let table = self.table(&name).ok();
        let mut state = match &table {
            Some(table) => TableState::clone(&*table.state()?),
            None => TableState::new(name.clone(), Arc::default(), Vec::new(), Vec::new()),
        };
        // Most commits touch one region of many, and must not pay for the others.
        if !edit.regions_removed.is_empty() {
            for region in state.regions.extract_if(.., |region| edit.regions_removed.contains(&region.name)) {
                region
                    .stores
                    .iter()
                    .flat_map(|store| store.memstores())
                    .for_each(|memstore| memstore.release());
            }
            state.retired.retain(|parent| !edit.regions_removed.contains(&parent.encoded_name()));
            state.retired.append(&mut edit.regions_retired);
            state.sort_regions();
        }
        if let Some(schema) = edit.schema {
            state
                .regions
                .iter_mut()
                .for_each(|region| Arc::make_mut(region).follow(&schema, &self.memstore_bytes));
            state.schema = Arc::new(schema);
        }
        for (name, edit) in edit.regions {
            // A region that is being added reads its files from its directory.
            if let Ok(position) = state.position_of_name(&name) {
                self.edit_region(Arc::make_mut(&mut state.regions[position]), edit)?;
            }
        }
        if !edit.regions_added.is_empty() {
            for info in edit.regions_added {
                let region =
                    Region::open(&*self.disk, &self.files, info, &state.schema, &self.memstore_bytes)?;
                region.files().try_for_each(|file| file.reader().map(drop))?;
                state.regions.push(Arc::new(region));
            }
            state.sort_regions();
        }

        match table {
            Some(table) if edit.removed => {
                self.tables.write().remove(&name);
                self.publish(&table, None);
            }
            Some(table) => self.publish(&table, Some(state)),
            None => drop(self.tables.write().insert(name, Ok(Table::new(state)))),
        }
        Ok(())
    }

    fn edit_region(&self, region: &mut Region, edit: RegionEdit) -> Result<()> {
        for id in edit.files_added {
            let file = self.files.open(id).expect("a name of our own making");
            file.reader()?;
            region.store_mut(&file.id.family).files.push(file.clone());
        }
        for store in &mut region.stores {
            store.files.retain(|file| !edit.files_removed.contains(&file.id));
            store.frozen.retain(|frozen| !edit.flushed.iter().any(|flushed| Arc::ptr_eq(flushed, frozen)));
        }
        edit.flushed.iter().for_each(|memstore| memstore.release());
        region.sort_files();
        Ok(())
    }
}
