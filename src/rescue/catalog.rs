//! What HBase's catalog tables say.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use prost::Message;

use super::{open_hfile, region_names};
use crate::disk::Disk;
use crate::error::Result;
use crate::hfile::{Caching, Cursor};
use crate::layout::meta::{described_region, meta_region, meta_table, namespace_table};
use crate::layout::{FileId, descriptor, paths};
use crate::model::{Batch, Properties, RegionInfo, RowRange, Scan, SeqId, TableName, Timestamp};
use crate::proto::descriptors as proto;
use crate::read::Scanner;

const DISABLED_OR_DISABLING: [i32; 2] = [1, 2];

#[derive(Default)]
pub(super) struct Catalog {
    /// By table and encoded name. The parents of splits and merges are retired.
    regions: BTreeMap<TableName, BTreeMap<String, Listed>>,
    disabled: BTreeSet<TableName>,
}

#[derive(Clone)]
pub(super) struct Listed {
    pub info: RegionInfo,
    /// The server that had it open, as its directory of logs is named, and the region's sequence id at that time.
    pub opened: Option<(String, SeqId)>,
}

/// The newest value in each column of one family of a row.
type Columns = BTreeMap<Vec<u8>, Vec<u8>>;

impl Catalog {
    /// Meta has no row for its own region.
    pub fn of_meta_itself() -> Self {
        let mut catalog = Self::default();
        catalog.add(meta_region(), None);
        catalog
    }

    /// Fails on any damage: the rest of meta might pass off an old region as live.
    pub fn read(disk: &dyn Disk) -> Result<Self> {
        let mut catalog = Self::default();
        visit_rows(disk, &meta_table(), "info", |_, columns| catalog.add_row(columns))?;
        visit_rows(disk, &meta_table(), "table", |row, columns| {
            let state = columns.get(&b"state"[..]).and_then(|state| proto::TableState::decode(&**state).ok());
            if state.is_some_and(|state| DISABLED_OR_DISABLING.contains(&state.state)) {
                catalog.disabled.extend(TableName::parse(&String::from_utf8_lossy(row)));
            }
        })?;
        Ok(catalog)
    }

    fn add_row(&mut self, columns: &Columns) {
        let value = |qualifier: &str| columns.get(qualifier.as_bytes()).map(Vec::as_slice);
        let number = |qualifier| Some(u64::from_be_bytes(value(qualifier)?.try_into().ok()?));
        let Some(mut info) = value("regioninfo").and_then(described_region) else { return };
        // HBase 1 keeps no state here.
        let state = str::from_utf8(value("state").unwrap_or(b"OPEN")).unwrap_or_default();
        if state.ends_with("_NEW") {
            return;
        }
        info.retired |= ["SPLIT", "MERGED"].contains(&state);
        let opened = || {
            let server = str::from_utf8(value("server")?).ok()?.rsplit_once(':')?;
            // The column keeps the case of the host's name, and the directory does not.
            let server = format!("{},{},{}", server.0.to_lowercase(), server.1, number("serverstartcode")?);
            Some((server, SeqId(number("seqnumDuringOpen")?)))
        };
        self.add(info, opened().filter(|_| !["CLOSED", "OFFLINE"].contains(&state)));
        for (_, parent) in columns.iter().filter(|(qualifier, _)| qualifier.starts_with(b"merge")) {
            if let Some(parent) = described_region(parent) {
                self.add(RegionInfo { retired: true, ..parent }, None);
            }
        }
    }

    fn add(&mut self, info: RegionInfo, opened: Option<(String, SeqId)>) {
        let (regions, name) = (self.regions.entry(info.table.clone()).or_default(), info.encoded_name());
        if regions.get(&name).is_none_or(|known| !known.info.retired) {
            regions.insert(name, Listed { info, opened });
        }
    }

    pub fn tables(&self) -> impl Iterator<Item = TableName> {
        self.regions.keys().cloned()
    }

    pub fn regions_of(&self, table: &TableName) -> BTreeMap<String, Listed> {
        self.regions.get(table).cloned().unwrap_or_default()
    }

    pub fn is_disabled(&self, table: &TableName) -> bool {
        self.disabled.contains(table)
    }
}

/// The namespaces that can be read, with their properties. After HBase 2 they are rows of meta.
pub(super) fn namespaces(disk: &dyn Disk) -> BTreeMap<String, Properties> {
    let (mut namespaces, text) =
        (BTreeMap::new(), |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned());
    for (table, family) in [(namespace_table(), "info"), (meta_table(), "ns")] {
        let read = visit_rows(disk, &table, family, |_, columns| {
            if let Some(found) =
                columns.get(&b"d"[..]).and_then(|value| proto::Namespace::decode(&**value).ok())
            {
                let properties = found.configuration.iter().map(|pair| (text(&pair.name), text(&pair.value)));
                namespaces.insert(found.name, properties.collect());
            }
        });
        read.unwrap_or_else(|error| log::warn!("{error}"));
    }
    namespaces
}

/// Reads one family of a catalog table, before there is an engine to do it.
fn visit_rows(
    disk: &dyn Disk,
    table: &TableName,
    family: &str,
    mut visit: impl FnMut(&[u8], &Columns),
) -> Result<()> {
    let schema = Arc::new(descriptor::read_schema(disk, table)?);
    if schema.position(family.as_bytes()).is_none() {
        return Ok(());
    }
    let mut readers = Vec::new();
    for region in region_names(disk, table)? {
        let dir = paths::region(table, &region).join(family);
        for entry in disk.list(&dir)? {
            if let Some((_, target)) = FileId::of_path(&dir.join(entry.name)).and_then(|file| file.resolve())
            {
                readers.push(open_hfile(paths::open_live_or_archived(disk, &target.path())?)?);
            }
        }
    }
    readers.sort_by_key(|reader| std::cmp::Reverse(reader.summary().max_seq));
    let sources = readers.into_iter().map(|reader| Cursor::new(reader, Caching::Never)).collect();
    let mut scanner = Scanner::new(
        sources,
        true,
        table.row_order(),
        schema,
        Timestamp::now(),
        Scan::new(RowRange::default()),
    )?;

    let (mut batch, mut row, mut columns, mut has_more) =
        (Batch::default(), Vec::new(), Columns::new(), true);
    while has_more {
        batch.clear();
        has_more = scanner.fill(&mut batch)?;
        for cell in batch.cells() {
            if cell.key.row() != row {
                visit(&row, &std::mem::take(&mut columns));
                cell.key.row().clone_into(&mut row);
            }
            columns.entry(cell.key.qualifier().to_vec()).or_insert_with(|| cell.value.to_vec());
        }
    }
    visit(&row, &columns);
    Ok(())
}
