//! HFiles, ours or HBase's. Their cells are written anew, in each region and with each family's options.

use std::sync::Arc;

use super::whole::Container;
use crate::disk::ReadFile;
use crate::error::{Error, Result, fail};
use crate::hfile::{BlockCache, Caching, Cursor, Reader};
use crate::import::file_kind::Format;
use crate::import::staging::Staging;
use crate::model::{Address, Cell, KeyBuf, Kind, Timestamp};

const INDEX_CACHE_BYTES: u64 = 1 << 20;

pub const CONTAINER: Container = Container {
    format: Format::HFile,
    signature: b"",
    // The major version.
    may_end_in: |tail| tail.ends_with(&[0, 0, 3]),
    is_whole: |file| open(file).is_ok(),
    // The damage is the caller's, and must not pass for the store's.
    read: |file, _, staging| match read(file.clone(), staging) {
        Err(ref damage @ Error::Corrupt { ref path, .. }) if path == file.path() => {
            Err(Error::Invalid(damage.to_string()))
        }
        other => other,
    },
};

fn open(file: Arc<dyn ReadFile>) -> Result<Arc<Reader>> {
    Reader::open(file, Arc::new(BlockCache::new(INDEX_CACHE_BYTES)))
}

fn read(file: Arc<dyn ReadFile>, staging: &mut Staging) -> Result<()> {
    let reader = open(file)?;
    reader.verify()?;
    let (has_tags, now) = (reader.summary().has_tags, Timestamp::now());
    if has_tags {
        staging.expect_tags();
    }
    let (mut cursor, mut previous, mut number) =
        (Cursor::new(reader, Caching::Never), KeyBuf::first_on_row(b""), 0);
    cursor.seek(previous.as_key())?;
    while let Some(cell) = cursor.current() {
        number += 1;
        // Of two writes at one timestamp, the later comes first and hides the other.
        if cell.key != previous.as_key() && !cell.has_expired(now) {
            previous.copy_from(cell.key);
            staging.record(number, |staging| stage(cell, has_tags, staging))?;
        }
        cursor.advance()?;
    }
    Ok(())
}

fn stage(Cell { key, value, tags, .. }: Cell<'_>, has_tags: bool, staging: &mut Staging) -> Result<()> {
    // A marker also hides cells in the other files of its store, which an import cannot know.
    if key.kind() != Kind::Put {
        fail!(
            Invalid,
            "{key:?} is a delete marker, which cannot be imported: run a major compaction on its table first, or import that table's cells.tsv"
        );
    }
    if tags.refer_to_mob() {
        fail!(
            Invalid,
            "{key:?} only refers to a value in a MOB file: mount its HBase root, and import that table's cells.tsv"
        );
    }
    if key.timestamp().0 < 0 {
        fail!(Invalid, "{key:?} has a negative timestamp, which no version can have");
    }
    let ((family, qualifier), timestamp) =
        (key.column(), Some(key.timestamp()).filter(|&at| at != Timestamp::LATEST));
    staging.add_tagged_cell(
        Address { row: key.row(), family, qualifier },
        timestamp,
        value,
        has_tags.then_some(tags),
    )
}
