//! Copying a rescued root into a writable store.
//!
//! The copy has the live regions, the snapshots, and in its archive the files that those need, so the parents of
//! splits and merges are left behind. Its catalog tables are written afresh from its directories. It holds the file
//! [`UNFINISHED`] from before its first byte until after its last.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::catalog;
use super::schemas::TRACKER;
use super::snapshots::snapshot_names;

use super::{NoteKind, Rescued, is_checksum_file, open_hfile, region_names};
use crate::disk::Disk;
use crate::error::{Error, Result, fail};
use crate::layout::meta::{self, CatalogEdits};
use crate::layout::snapshot::Manifest;
use crate::layout::{Commit, FileId, descriptor, paths, root};
use crate::model::{RegionInfo, SeqId, TableName, TableSchema, Timestamp, check_namespace_name};

pub(super) const UNFINISHED: &str = "cellfs.adopting";
/// Beside the repairs.
const SET_ASIDE: &str = "adopted";
const CHUNK_BYTES: u64 = 1 << 20;

pub fn check_adoption_finished(disk: &dyn Disk) -> Result<()> {
    if disk.exists(Path::new(UNFINISHED))? {
        fail!(
            Refused,
            "`cellfs adopt` has not finished this store: if it has ended, remove the directory and adopt again"
        );
    }
    Ok(())
}

/// What is to be copied. Working that out writes nothing.
pub struct Adoption {
    overlay: Arc<dyn Disk>,
    /// By their path in the new store.
    files: BTreeMap<PathBuf, Original>,
    schemas: BTreeMap<TableName, TableSchema>,
    regions: Vec<RegionInfo>,
    /// HBase counts for each region, and cellfs for the store, which must go on above them all.
    max_seq: SeqId,
    /// What the copy will lack, one line each.
    pub losses: Vec<String>,
}

struct Original {
    disk: Arc<dyn Disk>,
    path: PathBuf,
    size: u64,
}

impl Adoption {
    pub fn plan(root: &Arc<dyn Disk>, rescued: &Rescued) -> Result<Self> {
        let (overlay, notes) = (&rescued.disk, rescued.notes.iter());
        let mut plan = Self {
            overlay: overlay.clone(),
            files: BTreeMap::new(),
            schemas: BTreeMap::new(),
            regions: Vec::new(),
            max_seq: SeqId(0),
            losses: notes.clone().filter(|note| note.loses_data).map(|note| note.cause.clone()).collect(),
        };
        for table in paths::list_tables(&**overlay)?.1 {
            if ![meta::meta_table(), meta::namespace_table()].contains(&table) {
                plan.add_table(table)?;
            }
        }
        let named = plan.files.keys().filter_map(|path| FileId::of_path(path)?.resolve());
        let mut hfiles: Vec<_> = named.map(|(_, target)| target).collect();

        for name in snapshot_names(&**overlay)? {
            match Manifest::read(&**overlay, &name) {
                Ok(manifest) => {
                    plan.add_dir(overlay, &paths::snapshot(&name), &paths::snapshot(&name))?;
                    hfiles.extend(manifest.targets());
                }
                Err(error) => plan.losses.push(error.to_string()),
            }
        }
        hfiles.sort_by_cached_key(FileId::path);
        hfiles.dedup();
        hfiles.iter().try_for_each(|hfile| plan.add_hfile(hfile))?;

        // Only reading every cell would tell which MOB files are needed.
        for table in archived_tables(&**overlay)? {
            let dir = paths::archived(&paths::mob_region(&table));
            plan.add_dir(overlay, &dir, &dir)?;
        }
        let mob_files = Path::new(paths::MOB).join(paths::DATA);
        plan.add_dir(overlay, &mob_files, &mob_files)?;
        for dir in notes.filter(|note| note.kind == NoteKind::StaleRegion).flat_map(|note| &note.paths) {
            plan.add_dir(root, dir, &Path::new(paths::REPAIRS).join(SET_ASIDE).join(dir))?;
        }
        Ok(plan)
    }

    fn add_table(&mut self, table: TableName) -> Result<()> {
        let overlay = self.overlay.clone();
        let mut schema = descriptor::read_schema(&*overlay, &table)?;
        // cellfs keeps no lists of files, and HBase's tools must not look for them.
        schema.foreign.remove(TRACKER.as_bytes());
        schema.families.iter_mut().for_each(|family| _ = family.foreign.remove(TRACKER.as_bytes()));
        for name in region_names(&*overlay, &table)? {
            let (info, dir) =
                (descriptor::read_region(&*overlay, &table, &name).ok(), paths::region(&table, &name));
            if info.as_ref().is_none_or(|info| !info.retired) {
                self.add_dir(&overlay, &dir, &dir)?;
                self.regions.extend(info);
            }
        }
        self.schemas.insert(table, schema);
        Ok(())
    }

    /// One that is missing or damaged is left for a repair to find.
    fn add_hfile(&mut self, hfile: &FileId) -> Result<()> {
        let (live, archived) = (hfile.path(), paths::archived(&hfile.path()));
        let path = if self.overlay.exists(&live)? { live.clone() } else { archived.clone() };
        let file = match self.overlay.open(&path) {
            Err(error) if error.is_missing_file() => return Ok(()),
            file => file?,
        };
        if !self.files.contains_key(&live) {
            self.files.insert(archived, Original { disk: self.overlay.clone(), path, size: file.size() });
        }
        match open_hfile(file) {
            Ok(reader) => {
                self.max_seq =
                    self.max_seq.max(hfile.bulk_load_seq().max(reader.summary().max_seq).unwrap_or_default())
            }
            Err(error @ Error::Unsupported(_)) => self.losses.push(error.to_string()),
            Err(_) => {}
        }
        Ok(())
    }

    fn add_dir(&mut self, disk: &Arc<dyn Disk>, from: &Path, to: &Path) -> Result<()> {
        for entry in disk.list(from)?.into_iter().filter(|entry| !is_checksum_file(&entry.name)) {
            let (path, to) = (from.join(&entry.name), to.join(&entry.name));
            if entry.is_dir {
                self.add_dir(disk, &path, &to)?;
            } else {
                self.files.insert(to, Original { disk: disk.clone(), path, size: entry.size });
            }
        }
        Ok(())
    }

    pub fn size_bytes(&self) -> u64 {
        self.files.values().map(|file| file.size).sum()
    }

    /// `dest` is an empty directory. `progress` hears of each number of bytes that has been copied. The store is
    /// whole afterwards, and stays unusable to commands until [`finish`](Self::finish).
    pub fn copy_to(&self, dest: &Arc<dyn Disk>, progress: &dyn Fn(u64)) -> Result<()> {
        dest.write(Path::new(UNFINISHED), b"")?;
        dest.sync_dir(Path::new(""))?;
        let mut buffer = vec![0; CHUNK_BYTES as usize];
        for (to, original) in &self.files {
            to.parent().map_or(Ok(()), |dir| dest.create_dirs(dir))?;
            let (original, copy) = (original.disk.open(&original.path)?, dest.create(to)?);
            for offset in (0..original.size()).step_by(buffer.len()) {
                let chunk = &mut buffer[..CHUNK_BYTES.min(original.size() - offset) as usize];
                original.read_at(offset, chunk)?;
                copy.append(chunk)?;
                progress(chunk.len() as u64);
            }
            copy.sync()?;
        }
        let dirs: BTreeSet<_> = self.files.keys().filter_map(|path| path.parent()).collect();
        dirs.into_iter().try_for_each(|dir| dest.sync_dir(dir))?;
        [paths::TMP, paths::WALS].into_iter().try_for_each(|dir| dest.create_dirs(Path::new(dir)))?;
        self.write_catalog(dest)?;
        root::write_version(&**dest)
    }

    pub fn finish(self, dest: &dyn Disk) -> Result<()> {
        dest.remove(Path::new(UNFINISHED))?;
        dest.sync_dir(Path::new(""))
    }

    fn write_catalog(&self, dest: &Arc<dyn Disk>) -> Result<()> {
        let (mut commit, mut edits, now) = (Commit::new(dest), CatalogEdits::default(), Timestamp::now());
        root::initialize(&mut commit)?;
        let mut namespaces = catalog::namespaces(&*self.overlay);
        let built_in = [TableName::DEFAULT_NAMESPACE, TableName::SYSTEM_NAMESPACE].map(str::to_owned);
        paths::list_tables(&*self.overlay)?
            .0
            .into_iter()
            .chain(built_in)
            .for_each(|name| _ = namespaces.entry(name).or_default());
        for (name, properties) in
            namespaces.into_iter().filter(|(name, _)| check_namespace_name(name).is_ok())
        {
            commit.create_dir(&paths::namespace(&name));
            edits.set_namespace(&name, properties);
        }
        let namespace_region =
            RegionInfo { table: meta::namespace_table(), id: now.0 as u64, ..meta::meta_region() };
        edits.set_table_state(&namespace_region.table, false);
        self.regions.iter().chain([&namespace_region]).for_each(|region| edits.add_region(region));
        for (table, schema) in &self.schemas {
            descriptor::write_schema(&mut commit, &**dest, table, schema)?;
            edits.set_table_state(table, schema.disabled);
        }

        let (stores, seq) = (edits.by_store(), SeqId(self.max_seq.0 + 1));
        for (region, schema) in
            [(meta::meta_region(), meta::meta_schema()), (namespace_region, meta::namespace_schema())]
        {
            descriptor::write_schema(&mut commit, &**dest, &region.table, &schema)?;
            descriptor::write_region(&mut commit, &region)?;
            for family in &schema.families {
                let edits = &stores[&(region.table.clone(), family.name.clone().into_bytes())];
                let file = FileId::new(&region, &family.name, FileId::new_name(None));
                commit.install(meta::stage_edits(dest, family, edits, seq, now)?, &file.path());
            }
        }
        commit.run()
    }
}

fn archived_tables(disk: &dyn Disk) -> Result<Vec<TableName>> {
    let mut tables = Vec::new();
    for namespace in paths::subdirectories(disk, &paths::archived(Path::new(paths::DATA)))? {
        let names = paths::subdirectories(disk, &paths::archived(&paths::namespace(&namespace)))?;
        tables.extend(names.iter().filter_map(|name| TableName::new(&namespace, name).ok()));
    }
    Ok(tables)
}
