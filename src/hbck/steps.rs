//! What a repair can do, and doing it in one commit.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::health::location;
use super::journal::{Journal, Paths};
use super::{Report, logs};
use crate::disk::Disk;
use crate::error::Result;
use crate::hfile::{self, Origin, WriterOptions};
use crate::layout::meta::{self, CatalogEdits};
use crate::layout::snapshot::Manifest;
use crate::layout::{Commit, FileId, NewFile, Staged, descriptor, paths, root};
use crate::model::{
    Cell, FamilySchema, RegionInfo, RowOrder, RowRange, SeqId, TableName, TableSchema, Timestamp,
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
    SaveLogged(LoggedEdits),
    AddCatalogRows {
        region: RegionInfo,
        schema: TableSchema,
        edits: CatalogEdits,
        seq: SeqId,
        timestamp: Timestamp,
    },
}

/// Those of a store's edits in the log that a file is to be made of.
pub(super) struct LoggedEdits {
    pub region: RegionInfo,
    pub family: FamilySchema,
    pub floor: SeqId,
    pub lacking: Lacking,
}

/// The edits that a store's files may not have.
pub(super) struct Lacking {
    pub above: SeqId,
    /// In these rows, whatever their ids.
    pub rows: Vec<RowRange>,
}

impl LoggedEdits {
    fn include(&self, row: &[u8], seq: SeqId) -> bool {
        let Lacking { above, rows } = &self.lacking;
        self.region.rows.contains(row)
            && seq > self.floor
            && (seq > *above || rows.iter().any(|rows| rows.contains(row)))
    }
}

/// Returns the directory that holds what was set aside, unless there was nothing to do.
pub(super) fn take(disk: &Arc<dyn Disk>, steps: Vec<Step>, report: &Report) -> Result<Option<PathBuf>> {
    if steps.is_empty() {
        return Ok(None);
    }
    let (mut commit, mut journal, mut logged) = (Commit::new(disk), Journal::default(), Vec::new());
    for step in steps {
        match step {
            Step::SetAside(path) => journal.set_aside.extend(disk.exists(&path)?.then_some(path)),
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
                journal.sources.insert(location(&*input, &from));
                hfile::salvage(input, &family, RowOrder::Plain, &rows, from.bulk_load_seq(), Some(output))?;
                commit.install(staged, &to);
            }
            Step::SaveLogged(edits) => logged.push(edits),
            Step::AddCatalogRows { region, schema, edits, seq, timestamp } => {
                for ((_, family), edits) in edits.by_store() {
                    let family = &schema.families[schema.require(&family)?];
                    let file = meta::stage_edits(disk, family, &edits, seq, timestamp)?;
                    commit.install(file, &FileId::new(&region, &family.name, FileId::new_name(None)).path());
                }
            }
        }
    }
    journal.from_log = save_logged(disk, &mut commit, logged)?;
    journal.commit(&**disk, commit, &report.text(true)).map(Some)
}

/// Returns the files that it adds to the commit. The log has a cap, so its cells fit in memory.
fn save_logged(disk: &Arc<dyn Disk>, commit: &mut Commit, stores: Vec<LoggedEdits>) -> Result<Paths> {
    let mut written = Paths::new();
    if stores.is_empty() {
        return Ok(written);
    }
    let place = |store: &LoggedEdits| {
        (store.region.table.clone(), store.family.name.clone().into_bytes(), store.region.rows.start.clone())
    };
    let mut stores: BTreeMap<_, _> =
        stores.into_iter().map(|store| (place(&store), (store, Vec::new()))).collect();
    logs::visit(&**disk, &mut |table, Cell { key, value, seq, .. }| {
        let nearest =
            stores.range_mut(..=(table.clone(), key.family().to_vec(), key.row().to_vec())).next_back();
        if let Some(((of_table, family, _), (store, cells))) = nearest
            && (of_table, &**family) == (table, key.family())
            && store.include(key.row(), seq)
        {
            cells.push((key.to_buf(), value.to_vec(), seq));
        }
    })?;
    for (LoggedEdits { region, family, .. }, cells) in stores.values().filter(|(_, cells)| !cells.is_empty())
    {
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
        let path = FileId::new(region, &family.name, FileId::new_name(None)).path();
        commit.install(file.finish(origin)?, &path);
        written.insert(path);
    }
    Ok(written)
}
