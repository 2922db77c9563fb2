//! Which files in a region's directory are live, and how far they reach into its logs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use prost::Message;

use super::schemas::Descriptor;
use super::{Note, NoteKind, Rescue, is_checksum_file, open_hfile};
use crate::codec::crc32;
use crate::disk::{Disk, ReadFile};
use crate::error::Result;
use crate::layout::{FileId, FileKind, paths};
use crate::model::{SeqId, TableName, check_family_name};
use crate::proto::MAGIC;
use crate::proto::hbase_root::{CompactionInputs, FileList};

const FILE_LISTS: &str = ".filelist";
const RECOVERED_HFILES: &str = "recovered.hfiles";
const COMPACTION_INPUTS: &str = "COMPACTION_EVENT_KEY";
const UNFINISHED_WORK: [&str; 3] = [".tmp", ".splits", ".merges"];

/// What a region's directory holds.
#[derive(Default)]
pub(super) struct Content {
    /// The sequence id with which the region was last opened or closed. Either follows a flush.
    pub floor: SeqId,
    /// By family, the last logged edit that its files hold.
    pub flushed: BTreeMap<String, SeqId>,
    /// Its own HFiles that hold cells, or may.
    pub hfiles: Vec<FileId>,
    /// The HFiles that its links and references stand for.
    pub targets: Vec<FileId>,
    /// The regions of its table that it has links or references to.
    pub parents: BTreeSet<String>,
    /// Some row that it has flushed.
    pub sample_row: Option<Vec<u8>>,
    pub recovered_edits: Vec<PathBuf>,
    /// Whether a dead server's log has been split into it since it was last opened.
    pub is_recovering: bool,
}

pub(super) fn family_names(disk: &dyn Disk, region: &Path) -> Result<Vec<String>> {
    let mut names = paths::subdirectories(disk, region)?;
    names.retain(|name| check_family_name(name.as_bytes()).is_ok());
    Ok(names)
}

impl Rescue {
    /// Leaves in the region's directory only what a server would have opened.
    pub(super) fn tidy_region(
        &mut self,
        table: &TableName,
        region: &str,
        descriptor: Option<&Descriptor>,
    ) -> Result<Content> {
        let (dir, mut content) = (paths::region(table, region), Content::default());
        for entry in self.root.list(&dir)? {
            if is_checksum_file(&entry.name) || UNFINISHED_WORK.contains(&&*entry.name) {
                self.overlay.remove(&dir.join(entry.name))?;
            }
        }
        // Some releases of HBase 2.1 left out `data/`.
        for place in [&dir, dir.strip_prefix(paths::DATA).unwrap_or(&dir)] {
            self.find_recovered_edits(&place.join(paths::RECOVERED_EDITS), &mut content)?;
        }
        for family in family_names(&*self.root, &dir)? {
            let store = dir.join(&family);
            let files =
                self.live_files(table, &store, descriptor.and_then(|found| found.lists_files(&family)))?;
            self.take_stock(files, &mut content)?;
            self.add_recovered_hfiles(table, &store, &mut content)?;
        }
        Ok(content)
    }

    fn find_recovered_edits(&self, dir: &Path, content: &mut Content) -> Result<()> {
        for entry in self.root.list(dir)? {
            let marker = paths::parse_seq_marker(&entry.name.replace("_seqid", ".seqid"));
            content.floor = content.floor.max(marker.unwrap_or_default());
            if paths::parse_seq_marker(&entry.name).is_none() {
                self.overlay.remove(&dir.join(&entry.name))?;
            }
            if entry.size > 0 && entry.name.bytes().all(|byte| byte.is_ascii_digit()) {
                content.recovered_edits.push(dir.join(entry.name));
                content.is_recovering = true;
            }
        }
        Ok(())
    }

    /// Hides the store's other files, and HBase's own records.
    fn live_files(
        &mut self,
        table: &TableName,
        store: &Path,
        lists_files: Option<bool>,
    ) -> Result<Vec<FileId>> {
        let entries = self.root.list(store)?;
        let has_lists = entries.iter().any(|entry| entry.name == FILE_LISTS);
        let is_listed = lists_files.unwrap_or(has_lists);
        let mut listed = if is_listed { self.read_file_list(&store.join(FILE_LISTS))? } else { None };
        let mut files = Vec::new();
        for entry in entries {
            let path = store.join(&entry.name);
            let file = FileId::of_path(&path).filter(|_| !entry.is_dir);
            let is_empty = entry.size == 0
                && file.as_ref().and_then(FileId::resolve).is_some_and(|(kind, _)| kind == FileKind::HFile);
            match file {
                // In a list it was once whole, so that it stays, as a damaged file.
                Some(file) if listed.as_mut().map_or(!is_empty, |listed| listed.remove(&entry.name)) => {
                    files.push(file)
                }
                _ => {
                    self.overlay.remove(&path)?;
                    if is_empty && listed.is_none() {
                        self.notes.push(
                            Note::about(NoteKind::EmptyFile, path, "has no bytes, and is passed over")
                                .in_table(table),
                        );
                    }
                }
            }
        }
        if is_listed && listed.is_none() && !files.is_empty() {
            let cause = "holds no readable list, so every file of the store is taken to be live";
            self.notes.push(Note::about(NoteKind::FileList, store.join(FILE_LISTS), cause).in_table(table));
        }
        for name in listed.into_iter().flatten() {
            let note = Note::about(
                NoteKind::FileList,
                store.join(name),
                "is in its store's .filelist, but is missing",
            );
            self.notes.push(note.in_table(table).losing_data());
        }
        Ok(files)
    }

    /// Lists are named `f1.<number>` or `f2.<number>`, and one may be half written.
    fn read_file_list(&self, dir: &Path) -> Result<Option<BTreeSet<String>>> {
        let mut lists = Vec::new();
        for entry in self.root.list(dir)?.iter().filter(|entry| entry.name.starts_with('f')) {
            let bytes = self.root.read(&dir.join(&entry.name))?;
            let parsed = || {
                let (length, rest) = bytes.split_first_chunk()?;
                let (message, checksum) = rest.split_at_checked(u32::from_be_bytes(*length) as usize)?;
                FileList::decode(message).ok().filter(|_| checksum.starts_with(&crc32(message).to_be_bytes()))
            };
            let number = entry.name.split_once('.').and_then(|(_, number)| number.parse::<u64>().ok());
            lists.extend(parsed().map(|list| (number, list)));
        }
        let newest = lists.into_iter().max_by_key(|(number, list)| (*number, list.timestamp));
        Ok(newest.map(|(_, list)| list.files.into_iter().map(|file| file.name).collect()))
    }

    /// Hides the files that a compaction has replaced, and counts the rest in.
    fn take_stock(&mut self, files: Vec<FileId>, content: &mut Content) -> Result<()> {
        let (mut replaced, mut opened) = (BTreeSet::new(), Vec::new());
        for file in files {
            let Some((kind, target)) = file.resolve() else { continue };
            // The engine reports a file that cannot be opened.
            let reader = self.find_in_root(&target).and_then(|(_, file)| open_hfile(file).ok());
            let inputs = reader
                .as_ref()
                .filter(|_| kind == FileKind::HFile)
                .and_then(|reader| reader.info_value(COMPACTION_INPUTS));
            let inputs = inputs.and_then(|value| CompactionInputs::decode(value.strip_prefix(MAGIC)?).ok());
            replaced.extend(inputs.unwrap_or_default().names);
            opened.push((file, kind, target, reader.map(|reader| reader.summary().clone())));
        }
        for (file, kind, target, summary) in opened {
            if replaced.contains(&file.name) {
                self.overlay.remove(&file.path())?;
                continue;
            }
            let seq = target.bulk_load_seq().or_else(|| summary.as_ref()?.max_seq).unwrap_or_default();
            let flushed = content.flushed.entry(file.family.clone()).or_default();
            *flushed = seq.max(*flushed);
            if kind != FileKind::HFile {
                let referred = file.name.rsplit_once('.').filter(|_| kind == FileKind::Reference);
                content.parents.extend(referred.map(|(_, parent)| parent.to_owned()));
                content.parents.extend((target.table == file.table).then(|| target.region.clone()));
                self.wanted_files.push(target.clone());
                content.targets.push(target);
            } else if summary.as_ref().is_none_or(|summary| summary.cell_count > 0) {
                let first_row = summary.and_then(|summary| Some(summary.keys?.0.as_key().row().to_vec()));
                content.sample_row = content.sample_row.take().or(first_row);
                content.hfiles.push(file);
            }
        }
        Ok(())
    }

    /// They do not count as flushed: a log with older edits may not have been split yet.
    fn add_recovered_hfiles(&mut self, table: &TableName, store: &Path, content: &mut Content) -> Result<()> {
        let dir = store.join(RECOVERED_HFILES);
        for entry in
            self.root.list(&dir)?.iter().filter(|entry| entry.size > 0 && !entry.name.starts_with('.'))
        {
            let path = dir.join(&entry.name);
            content.is_recovering = true;
            match self.root.open(&path).and_then(open_hfile) {
                Ok(_) => self.overlay.alias(&path, &store.join(FileId::new_name(None)))?,
                Err(error) => self
                    .notes
                    .push(Note::new(NoteKind::UnreadableLog, path, error).in_table(table).losing_data()),
            }
        }
        Ok(())
    }

    /// Looks where HBase would for the target of a link.
    fn find_in_root(&self, hfile: &FileId) -> Option<(PathBuf, Arc<dyn ReadFile>)> {
        let places =
            ["", paths::ARCHIVE, paths::TMP, paths::MOB].map(|place| Path::new(place).join(hfile.path()));
        places.into_iter().find_map(|path| self.root.open(&path).ok().map(|file| (path, file)))
    }

    /// The engine looks only in a file's store and in the archive, so that is where the others are shown.
    pub(super) fn gather_wanted_files(&self) -> Result<()> {
        for hfile in &self.wanted_files {
            if paths::open_live_or_archived(&*self.overlay, &hfile.path()).is_err()
                && let Some((found, _)) = self.find_in_root(hfile)
            {
                self.overlay.alias(&found, &paths::archived(&hfile.path()))?;
            }
        }
        Ok(())
    }
}
