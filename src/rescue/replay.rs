//! Replaying HBase's logs into new store files.
//!
//! The order of the logs does not matter, since each cell keeps its sequence id. An edit that both a log and
//! `recovered.edits` hold is written once.
//!
//! A table that is dropped and then cloned from its snapshot has regions of the same names as before, whose sequence
//! ids start again from the snapshot's. Only the marker of the earlier region's close tells its edits from theirs.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::regions::{Fate, Region};
use super::sorted_stores::{Moment, SortedStores, StoreNumber};
use super::{Note, NoteKind, Rescue, Tables, open_hfile};
use crate::disk::Disk;
use crate::error::{Error, Result};
use crate::layout::paths;
use crate::model::{Cell, FamilySchema, SeqId, TableSchema, check_family_name};
use crate::proto::hbase_root::LoggedCompaction;
use crate::wal::hbase::{LogReader, MARKER_FAMILY};

/// The files in the directories of `WALs/`, those that are being split included.
pub(super) fn server_logs(root: &dyn Disk) -> Result<Vec<PathBuf>> {
    let (mut logs, mut dirs) = (Vec::new(), vec![PathBuf::from(paths::WALS)]);
    while let Some(dir) = dirs.pop() {
        for entry in root.list(&dir)?.into_iter().filter(|entry| !entry.name.starts_with('.')) {
            if entry.is_dir { &mut dirs } else { &mut logs }.push(dir.join(entry.name));
        }
    }
    logs.sort();
    Ok(logs)
}

/// Where a region's edits go.
struct Target<'a> {
    region: &'a Region,
    /// `None` if any family is to be believed.
    schema: Option<&'a TableSchema>,
    /// By family, the last edit that is flushed and the store for later ones. `None` for one that was deleted.
    stores: HashMap<Vec<u8>, Option<(SeqId, StoreNumber)>>,
    closes: Vec<Moment>,
    /// Those since the region was last opened.
    compactions: Vec<LoggedCompaction>,
    unplaced_cells: u64,
}

impl Target<'_> {
    fn apply(&mut self, cell: Cell<'_>, written_ms: u64, sorted: &mut SortedStores) -> Result<()> {
        let (Region { info, fate, content, .. }, family) = (self.region, cell.key.family());
        if !self.stores.contains_key(family) {
            let schema = match self.schema {
                Some(schema) => schema.position(family).map(|position| schema.families[position].clone()),
                None => str::from_utf8(family).ok().map(FamilySchema::as_in_hbase),
            };
            let store = schema.map(|schema| {
                let flushed = content.flushed.get(&schema.name).copied().unwrap_or_default();
                (flushed.max(content.floor), sorted.add_store(info, &schema))
            });
            self.stores.insert(family.to_vec(), store);
        }
        match self.stores[family] {
            Some((flushed, store)) if cell.seq > flushed => {
                if matches!(fate, Fate::Live | Fate::Missing) && info.rows.contains(cell.key.row()) {
                    return sorted.push(store, cell, written_ms);
                }
                self.unplaced_cells += 1;
            }
            _ => {}
        }
        Ok(())
    }
}

struct Replay<'a> {
    /// By encoded name. An edit of any other region is of one that was flushed and removed.
    targets: HashMap<&'a str, Target<'a>>,
    sorted: SortedStores,
}

impl Replay<'_> {
    /// Returns what is wrong with the log. Only a failure to sort is an error.
    fn read(&mut self, root: &dyn Disk, log: &Path) -> Result<Option<String>> {
        let mut reader = match root.open(log).and_then(LogReader::open) {
            Ok(reader) => reader,
            Err(error) => return Ok(Some(error.to_string())),
        };
        let (mut first_fault, mut faults) = (None::<Error>, 0);
        while let Some(entry) = reader.next_entry().transpose() {
            match entry {
                Ok(entry) => {
                    let Some(target) = self.targets.get_mut(&*entry.region) else { continue };
                    if entry.closes_region() {
                        target.closes.push(Moment { seq: entry.seq, written_ms: entry.written_ms });
                    }
                    if entry.seq > target.region.content.floor {
                        target.compactions.extend(entry.compaction());
                    }
                    let mut cells = entry.cells().filter(|cell| cell.key.family() != MARKER_FAMILY);
                    cells.try_for_each(|cell| target.apply(cell, entry.written_ms, &mut self.sorted))?;
                }
                Err(error) => (first_fault, faults) = (first_fault.or(Some(error)), faults + 1),
            }
        }
        Ok(first_fault.map(|first| {
            if faults == 1 { first.to_string() } else { format!("{first} (the first of {faults} faults)") }
        }))
    }
}

impl Rescue {
    pub(super) fn replay(&mut self, tables: &Tables, logs: &[PathBuf]) -> Result<()> {
        let mut replay = Replay { targets: HashMap::default(), sorted: SortedStores::new(self.memory_bytes) };
        for table in tables.values() {
            let schema = table.descriptor.as_ref().map(|descriptor| &descriptor.schema);
            for region in &table.regions {
                replay.targets.insert(
                    &region.name,
                    Target {
                        region,
                        schema,
                        stores: HashMap::default(),
                        closes: Vec::new(),
                        compactions: Vec::new(),
                        unplaced_cells: 0,
                    },
                );
            }
        }
        let regions = || tables.values().flat_map(|table| &table.regions);
        let recovered = regions()
            .flat_map(|region| region.content.recovered_edits.iter().map(move |log| (log, Some(region))));
        for (log, region) in logs.iter().map(|log| (log, None)).chain(recovered) {
            if let Some(cause) = replay.read(&*self.root, log)? {
                let note = Note::new(NoteKind::UnreadableLog, log, cause).losing_data();
                self.notes.push(match region {
                    Some(region) => note.in_region(&region.info),
                    None => note,
                });
            }
        }
        for region in regions() {
            let Target { stores, closes, compactions, unplaced_cells: cells, .. } =
                &replay.targets[&*region.name];
            self.hide_compacted(region, compactions)?;
            // What a missing region flushed is gone with it.
            if region.fate == Fate::Live {
                stores.values().flatten().for_each(|&(_, store)| replay.sorted.cut_off(store, closes));
            }
            if *cells > 0 {
                let cause = format!(
                    "does not serve the rows of {cells} unflushed cells that were logged for it: `cellfs wal` prints them"
                );
                self.notes.push(
                    Note::about(NoteKind::UnplacedEdits, region.dir_in_root(), &cause)
                        .in_region(&region.info)
                        .losing_data(),
                );
            }
        }
        replay.sorted.write_to(&*self.overlay)
    }

    /// A compaction's inputs stay in their store for minutes, and in older releases only the log says that they
    /// are replaced. They can hold versions that it dropped.
    fn hide_compacted(&self, region: &Region, compactions: &[LoggedCompaction]) -> Result<()> {
        let mut replaced = Vec::new();
        for LoggedCompaction { family, inputs, outputs } in compactions {
            let Ok(family) = check_family_name(family.as_bytes()) else { continue };
            let store = paths::region(&region.info.table, &region.info.encoded_name()).join(family);
            let mut files = self.overlay.list(&store)?;
            files.retain(|file| inputs.contains(&file.name));
            let opens = |name: &String| {
                paths::is_hex(name) && self.overlay.open(&store.join(name)).and_then(open_hfile).is_ok()
            };
            if !files.is_empty() && !outputs.is_empty() && outputs.iter().all(opens) {
                replaced.extend(files.iter().map(|file| store.join(&file.name)));
            }
        }
        replaced.iter().try_for_each(|path| self.overlay.remove(path))
    }
}
