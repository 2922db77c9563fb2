//! Values that HBase keeps in MOB files, apart from the cells that refer to them.

use std::path::PathBuf;
use std::sync::Arc;

use quick_cache::sync::Cache;

use super::salvage::MobLosses;
use crate::disk::Disk;
use crate::error::{Error, Result};
use crate::hfile::{BlockCache, Caching, Cursor, Reader};
use crate::layout::paths;
use crate::model::{Cell, FamilySchema, RowOrder, TableName, check_family_name};

/// Each holds a descriptor.
const OPEN_FILES: usize = 32;

pub(super) struct MobFiles {
    disk: Arc<dyn Disk>,
    blocks: Arc<BlockCache>,
    readers: Cache<PathBuf, Arc<Reader>>,
    /// Set in a salvaging view, which leaves out a cell whose value cannot be read.
    pub losses: Option<MobLosses>,
}

/// Serves the cells of one store file.
pub(super) struct MobValues {
    pub files: Arc<MobFiles>,
    /// For references that name no table.
    pub table: TableName,
}

impl MobFiles {
    pub fn new(disk: Arc<dyn Disk>, blocks: Arc<BlockCache>, losses: Option<MobLosses>) -> Arc<Self> {
        Arc::new(Self { disk, blocks, readers: Cache::new(OPEN_FILES), losses })
    }

    fn reader(&self, path: &PathBuf, family: &str) -> Result<Arc<Reader>> {
        self.readers.get_or_insert_with(path, || {
            let file = paths::open_live_or_archived(&*self.disk, path)?;
            match Reader::open(file.clone(), self.blocks.clone()) {
                Err(_) if self.losses.is_some() => {
                    let family = FamilySchema::as_in_hbase(family);
                    Reader::open_damaged(file, &family, RowOrder::Plain, self.blocks.clone())
                        .map(|(reader, _)| reader)
                }
                opened => opened,
            }
        })
    }
}

impl MobValues {
    /// As [`Source::mob_value`](crate::read::Source::mob_value).
    pub fn of(&self, reference: Cell<'_>) -> Result<Option<Vec<u8>>> {
        match (self.fetch(reference), &self.files.losses) {
            (Err(Error::Interrupted), _) => Err(Error::Interrupted),
            (Err(cause), Some(losses)) => {
                losses.note(reference.key.row(), &cause);
                Ok(None)
            }
            (fetched, _) => fetched.map(Some),
        }
    }

    fn fetch(&self, reference: Cell<'_>) -> Result<Vec<u8>> {
        let Some((length, family, path)) = self.parse(reference) else {
            let reason = format!("{:?} is a malformed reference to a MOB file", reference.key);
            return Err(Error::corrupt(&paths::table(&self.table), 0, reason));
        };
        // A missing file would otherwise pass for a missing cell.
        let reader = self.files.reader(&path, family).map_err(|error| match error.is_missing_file() {
            true => Error::corrupt(
                &path,
                0,
                "this MOB file is missing, also from archive/: copy it from the cluster",
            ),
            false => error,
        })?;
        let mut cursor = Cursor::new(reader, Caching::Normal);
        cursor.seek(reference.key)?;
        let found = cursor.current().filter(|cell| cell.key == reference.key && cell.value.len() == length);
        let lacking = || Error::corrupt(&path, 0, "this MOB file lacks a value that a cell refers to");
        found.map(|cell| cell.value.to_vec()).ok_or_else(lacking)
    }

    /// A reference's value is the real one's length, then the name of its file.
    fn parse<'a>(&self, reference: Cell<'a>) -> Option<(usize, &'a str, PathBuf)> {
        let (length, name) = reference.value.split_first_chunk()?;
        let is_name =
            !name.is_empty() && name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let name = str::from_utf8(name).ok().filter(|_| is_name)?;
        let table = match reference.tags.mob_table() {
            Some(table) => TableName::parse(str::from_utf8(table).ok()?).ok()?,
            None => self.table.clone(),
        };
        let family = check_family_name(reference.key.family()).ok()?;
        Some((
            u32::from_be_bytes(*length) as usize,
            family,
            paths::mob_region(&table).join(family).join(name),
        ))
    }
}
