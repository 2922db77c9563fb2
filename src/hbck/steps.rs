//! What a repair can do, and doing it in one commit.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::{Report, journal, logs};
use crate::disk::Disk;
use crate::error::Result;
use crate::hfile::{self, Origin, WriterOptions};
use crate::layout::meta::{self, CatalogEdits};
use crate::layout::snapshot::Manifest;
use crate::layout::{Commit, FileId, NewFile, Staged, descriptor, paths, root};
use crate::model::{
    Cell, FamilySchema, KeyBuf, RegionInfo, RowOrder, RowRange, SeqId, TableName, TableSchema, Timestamp,
};

pub(super) enum Step {
    /// A file or a directory, if it is there. Another step may then put something in its place.
    SetAside(PathBuf),
    WriteVersion,
    WriteSchema(TableName, TableSchema),
    /// A new region comes with the id up to which logged edits are not for it.
    WriteRegion(RegionInfo, Option<SeqId>),
    WriteManifest(Manifest),
    /// Makes a file of the sound cells that an HFile has in `rows`.
    Copy {
        from: FileId,
        rows: RowRange,
        family: FamilySchema,
        to: PathBuf,
    },
    /// Makes a file of a store's logged edits with ids above `above`.
    SaveLogged {
        region: RegionInfo,
        family: FamilySchema,
        above: SeqId,
    },
    AddCatalogRows {
        region: RegionInfo,
        schema: TableSchema,
        edits: CatalogEdits,
        seq: SeqId,
        timestamp: Timestamp,
    },
}

/// Returns the directory that holds what was set aside, unless there was nothing to do.
pub(super) fn take(disk: &Arc<dyn Disk>, steps: Vec<Step>, report: &Report) -> Result<Option<PathBuf>> {
    if steps.is_empty() {
        return Ok(None);
    }
    let (mut commit, mut set_aside, mut logged) = (Commit::new(disk), Vec::new(), Vec::new());
    for step in steps {
        match step {
            Step::SetAside(path) => set_aside.extend(disk.exists(&path)?.then_some(path)),
            Step::WriteVersion => root::write_hbase_version(&mut commit)?,
            Step::WriteSchema(table, schema) => {
                descriptor::write_schema(&mut commit, &**disk, &table, &schema)?
            }
            Step::WriteRegion(info, floor) => {
                descriptor::write_region(&mut commit, &info)?;
                floor.map_or(Ok(()), |floor| {
                    commit.write(
                        &paths::seq_marker(&paths::region(&info.table, &info.encoded_name()), floor),
                        b"",
                    )
                })?;
            }
            Step::WriteManifest(manifest) => manifest.write(&mut commit)?,
            Step::Copy { from, rows, family, to } => {
                let (input, (staged, output)) =
                    (paths::open_live_or_archived(&**disk, &from.path())?, Staged::create(disk)?);
                hfile::salvage(input, &family, RowOrder::Plain, &rows, from.bulk_load_seq(), Some(output))?;
                commit.install(staged, &to);
            }
            Step::SaveLogged { region, family, above } => {
                logged.push(LoggedStore { region, family, above, cells: Vec::new() })
            }
            Step::AddCatalogRows { region, schema, edits, seq, timestamp } => {
                for ((_, family), edits) in edits.by_store() {
                    let family = &schema.families[schema.require(&family)?];
                    let file = meta::stage_edits(disk, family, &edits, seq, timestamp)?;
                    commit.install(file, &FileId::new(&region, &family.name, FileId::new_name(None)).path());
                }
            }
        }
    }
    save_logged(disk, &mut commit, logged)?;
    journal::commit(&**disk, commit, set_aside, &report.text(true)).map(Some)
}

/// The log has a cap, so its cells fit in memory.
struct LoggedStore {
    region: RegionInfo,
    family: FamilySchema,
    above: SeqId,
    cells: Vec<(KeyBuf, Vec<u8>, SeqId)>,
}

fn save_logged(disk: &Arc<dyn Disk>, commit: &mut Commit, stores: Vec<LoggedStore>) -> Result<()> {
    if stores.is_empty() {
        return Ok(());
    }
    let place = |store: &LoggedStore| {
        (store.region.table.clone(), store.family.name.clone().into_bytes(), store.region.rows.start.clone())
    };
    let mut stores: BTreeMap<_, _> = stores.into_iter().map(|store| (place(&store), store)).collect();
    logs::visit(&**disk, &mut |table, Cell { key, value, seq, .. }| {
        let nearest =
            stores.range_mut(..=(table.clone(), key.family().to_vec(), key.row().to_vec())).next_back();
        if let Some(((of_table, family, _), store)) = nearest
            && (of_table, &**family) == (table, key.family())
            && store.region.rows.contains(key.row())
            && seq > store.above
        {
            store.cells.push((key.to_buf(), value.to_vec(), seq));
        }
    })?;
    for LoggedStore { region, family, cells, .. } in stores.values().filter(|store| !store.cells.is_empty()) {
        let mut cells: Vec<_> =
            cells.iter().map(|(key, value, seq)| Cell::new(key.as_key(), value, *seq)).collect();
        cells.sort_unstable_by(|&a, &b| RowOrder::Plain.cells(a, b));
        let mut file = NewFile::create(disk, WriterOptions::new(family, RowOrder::Plain))?;
        cells.iter().try_for_each(|&cell| file.append(cell))?;
        let origin = Origin {
            max_seq: cells.iter().map(|cell| cell.seq).max(),
            major: false,
            created: Timestamp::now(),
        };
        commit
            .install(file.finish(origin)?, &FileId::new(region, &family.name, FileId::new_name(None)).path());
    }
    Ok(())
}
