//! Open store files: one reader for each HFile, behind a bounded number of descriptors.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Weak};

use foldhash::HashMap;
use parking_lot::Mutex;
use quick_cache::sync::Cache;

use super::mob::{MobFiles, MobValues};
use crate::disk::{Disk, ReadFile};
use crate::error::{Error, Result, fail};
use crate::hfile::{BlockCache, Reader};
use crate::layout::{FileId, FileKind, Half, paths};
use crate::model::{RowRange, SeqId};

pub(super) struct Files {
    pub disk: Arc<dyn Disk>,
    pub blocks: Arc<BlockCache>,
    mobs: Arc<MobFiles>,
    descriptors: Cache<Arc<Path>, Arc<dyn ReadFile>>,
    readers: Mutex<HashMap<FileId, Weak<Reader>>>,
    /// Counts the times that everything was forgotten.
    era: AtomicU64,
}

/// A name in a store's directory, and the HFile behind it.
#[derive(Clone)]
pub(super) struct StoreFile {
    pub id: FileId,
    pub kind: FileKind,
    pub target: FileId,
    /// The id that all its cells have, if it was bulk-loaded.
    pub bulk_load_seq: Option<SeqId>,
    /// A file that cannot be opened fails the reads that need it, and no others.
    pub reader: Result<Arc<Reader>>,
    /// Set if its cells have tags.
    pub mobs: Option<Arc<MobValues>>,
    pub opener: Arc<Files>,
}

impl StoreFile {
    /// The highest id that it covers.
    pub fn seq(&self) -> SeqId {
        self.bulk_load_seq.or_else(|| self.reader.as_ref().ok()?.summary().max_seq).unwrap_or_default()
    }

    pub fn reader(&self) -> Result<&Arc<Reader>> {
        self.reader.as_ref().map_err(Error::clone)
    }

    pub fn served_by(self, files: &Arc<MobFiles>) -> Arc<Self> {
        let mobs =
            self.has_tags().then(|| MobValues { files: files.clone(), table: self.target.table.clone() });
        Arc::new(Self { mobs: mobs.map(Arc::new), ..self })
    }

    pub fn has_tags(&self) -> bool {
        self.reader.as_ref().is_ok_and(|reader| reader.summary().has_tags)
    }

    /// What a reference to it would say in a region of these rows. `None` if it has no cell there.
    pub fn half_within(&self, rows: &RowRange) -> Result<Option<Half>> {
        let span = self.reader()?.summary().rows().filter(|span| span.overlaps(rows));
        Ok(span.map(|span| Half::within(rows, &span.stop[..span.stop.len() - 1])))
    }

    /// A reference is taken to hold half of its target.
    pub fn data_bytes(&self) -> u64 {
        let size = self.reader.as_ref().map_or(0, |reader| reader.size());
        if self.kind == FileKind::Reference { size / 2 } else { size }
    }
}

impl Files {
    pub fn new(disk: Arc<dyn Disk>, block_cache_bytes: u64, open_files: usize) -> Arc<Self> {
        let blocks = Arc::new(BlockCache::new(block_cache_bytes));
        let mobs = MobFiles::new(disk.clone(), blocks.clone(), None);
        Arc::new(Self {
            disk,
            blocks,
            mobs,
            descriptors: Cache::new(open_files),
            readers: Mutex::default(),
            era: AtomicU64::new(0),
        })
    }

    /// `None` if the name is no store file's.
    pub fn open(self: &Arc<Self>, id: FileId) -> Option<Arc<StoreFile>> {
        let (kind, target) = id.resolve()?;
        let (bulk_load_seq, reader) = (target.bulk_load_seq(), self.reader(&target));
        let file = StoreFile { id, kind, target, bulk_load_seq, reader, mobs: None, opener: self.clone() };
        Some(file.served_by(&self.mobs))
    }

    /// After a repair, a name may stand for other bytes than a reader knows. Those who still read get an error.
    pub fn forget_all(&self) {
        self.era.fetch_add(1, SeqCst);
        self.readers.lock().clear();
        self.descriptors.clear();
    }

    /// Whether any table or view reads this HFile.
    pub fn is_open(&self, hfile: &FileId) -> bool {
        self.readers.lock().get(hfile).is_some_and(|reader| reader.strong_count() > 0)
    }

    fn reader(self: &Arc<Self>, hfile: &FileId) -> Result<Arc<Reader>> {
        let shared = self.readers.lock().get(hfile).and_then(Weak::upgrade);
        if let Some(reader) = shared {
            return Ok(reader);
        }
        let reader = Reader::open(self.bytes_of(hfile)?, self.blocks.clone())?;
        // If another thread has opened it meanwhile, there must still be only one.
        let mut readers = self.readers.lock();
        let shared = readers.get(hfile).and_then(Weak::upgrade).unwrap_or_else(|| reader.clone());
        readers.insert(hfile.clone(), Arc::downgrade(&shared));
        drop(readers);
        Ok(shared)
    }

    pub fn bytes_of(self: &Arc<Self>, hfile: &FileId) -> Result<Arc<dyn ReadFile>> {
        let path = Arc::from(hfile.path());
        let (file, archived) = (self.descriptor(&path)?, paths::archived(&path));
        Ok(Arc::new(MovableFile {
            files: self.clone(),
            id: hfile.clone(),
            found_at: if file.path().ends_with(&archived) { archived } else { hfile.path() },
            path,
            size: file.size(),
            era: self.era.load(SeqCst),
        }))
    }

    fn descriptor(&self, path: &Arc<Path>) -> Result<Arc<dyn ReadFile>> {
        self.descriptors.get_or_insert_with(path, || paths::open_live_or_archived(&*self.disk, path))
    }
}

/// An HFile that may move to the archive, and whose descriptor may be closed between reads.
struct MovableFile {
    files: Arc<Files>,
    id: FileId,
    path: Arc<Path>,
    found_at: PathBuf,
    size: u64,
    era: u64,
}

impl ReadFile for MovableFile {
    fn path(&self) -> &Path {
        &self.found_at
    }

    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let read = self.files.descriptor(&self.path).and_then(|file| file.read_at(offset, buffer));
        if self.era != self.files.era.load(SeqCst) {
            fail!(Cancelled, "the store has been repaired since this read began: begin it again");
        }
        read
    }
}

impl Drop for MovableFile {
    fn drop(&mut self) {
        let mut readers = self.files.readers.lock();
        if readers.get(&self.id).is_none_or(|reader| reader.strong_count() == 0) {
            readers.remove(&self.id);
            self.files.descriptors.remove(&self.path);
        }
    }
}
