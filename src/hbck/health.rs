//! Whether each HFile is sound, and what it holds.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::parallel;
use super::survey::damage;
use crate::disk::{Disk, ReadFile};
use crate::error::{Error, Result};
use crate::hfile::{self, BlockCache, Reader};
use crate::layout::{FileId, paths};
use crate::model::text::Printable;
use crate::model::{FamilySchema, RowRange, SeqId};

/// Which files have every block read. Of the others, only the tail is.
#[derive(Clone, Copy)]
pub(super) enum Depth<'a> {
    None,
    Only(&'a HashSet<FileId>),
    All,
}

pub(super) enum Health {
    Missing,
    /// Not damaged, but of no use: encrypted, obsolete, or of another family.
    Unreadable(PathBuf, Error),
    Readable(Readable),
}

pub(super) struct Readable {
    /// In its store, or in the archive.
    pub path: PathBuf,
    /// Of its sound cells, if it has any.
    pub span: Option<RowRange>,
    pub seq: SeqId,
    /// With the rows that may have lost cells.
    pub damage: Option<(Error, Vec<RowRange>)>,
}

/// Each file comes with its family's options, which help to read a damaged one.
pub(super) fn examine(
    disk: &dyn Disk,
    files: Vec<(FileId, FamilySchema)>,
    depth: Depth<'_>,
) -> Result<HashMap<FileId, Health>> {
    let cache = Arc::new(BlockCache::new(16 << 20));
    let examine =
        |(file, family): &(FileId, _)| Ok((file.clone(), examine_one(disk, &cache, file, family, depth)?));
    parallel::map(&files, 1, examine).map(HashMap::from_iter)
}

fn examine_one(
    disk: &dyn Disk,
    cache: &Arc<BlockCache>,
    id: &FileId,
    family: &FamilySchema,
    depth: Depth<'_>,
) -> Result<Health> {
    let Ok(file) = damage(paths::open_live_or_archived(disk, &id.path()))? else {
        return Ok(Health::Missing);
    };
    let path = location(&*file, id);
    let is_deep = matches!(depth, Depth::All) || matches!(depth, Depth::Only(files) if files.contains(id));
    let opened = Reader::open(file.clone(), cache.clone());
    if let Some((first, _)) = opened.as_ref().ok().and_then(|reader| reader.summary().keys.as_ref())
        && first.as_key().family() != id.family.as_bytes()
    {
        return Ok(Health::Unreadable(
            path,
            Error::Invalid(format!("its cells are of the family '{}'", Printable(first.as_key().family()))),
        ));
    }
    let verified =
        opened.and_then(|reader| if is_deep { reader.verify().map(|()| reader) } else { Ok(reader) });
    let (span, seq, damage) = match damage(verified)? {
        Ok(reader) => (reader.summary().rows(), reader.summary().max_seq.unwrap_or_default(), None),
        Err(cause @ Error::Corrupt { .. }) => match damage(hfile::salvage(
            file,
            family,
            id.table.row_order(),
            &RowRange::default(),
            id.bulk_load_seq(),
            None,
        ))? {
            Ok(salvaged) => (salvaged.span, salvaged.max_seq, Some((cause, salvaged.lost))),
            Err(refusal) => return Ok(Health::Unreadable(path, refusal)),
        },
        Err(refusal) => return Ok(Health::Unreadable(path, refusal)),
    };
    Ok(Health::Readable(Readable { path, span, seq: id.bulk_load_seq().unwrap_or(seq), damage }))
}

/// Where under the store's root an HFile was found: in its store, or in the archive.
pub(super) fn location(file: &dyn ReadFile, id: &FileId) -> PathBuf {
    let archived = paths::archived(&id.path());
    if file.path().ends_with(&archived) { archived } else { id.path() }
}
