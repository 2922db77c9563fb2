//! A range of a table's rows.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::files::{Files, StoreFile};
use super::memstore::MemStore;
use super::store::Store;
use crate::disk::Disk;
use crate::error::{Error, Result};
use crate::layout::{FileId, paths};
use crate::model::{RegionInfo, SeqId, TableSchema};

/// How long background work leaves a region alone after it has failed there.
const REST_AFTER_FAILURE: Duration = Duration::from_secs(60);

/// A region at one moment.
#[derive(Clone)]
pub(super) struct Region {
    identity: Arc<Identity>,
    /// One for each family, in the schema's order.
    pub stores: Vec<Store>,
}

/// What lasts as long as the region does.
pub(super) struct Identity {
    pub info: RegionInfo,
    pub name: String,
    /// Logged edits up to this id were for a predecessor.
    pub floor: SeqId,
    /// Set if this only stands in for rows whose region is missing or unreadable.
    pub damage: Option<Error>,
    pub compacting: Mutex<()>,
    pub compaction_rest: Rest,
    pub split_rest: Rest,
    /// The size of its largest store when no row was found to split it at.
    pub unsplittable_bytes: AtomicU64,
    pub reads: AtomicU64,
    pub writes: AtomicU64,
}

/// Keeps one kind of background work away from where it has just failed.
#[derive(Default)]
pub(super) struct Rest(Mutex<Option<Instant>>);

impl Rest {
    pub fn begin(&self) {
        *self.0.lock() = Some(Instant::now());
    }

    pub fn is_over(&self) -> bool {
        self.0.lock().is_none_or(|began| began.elapsed() >= REST_AFTER_FAILURE)
    }
}

impl Deref for Region {
    type Target = Identity;

    fn deref(&self) -> &Identity {
        &self.identity
    }
}

impl Region {
    /// Has no stores until it is [given families](Self::follow).
    pub fn new(info: RegionInfo, floor: SeqId, damage: Option<Error>) -> Self {
        let identity = Identity {
            name: info.encoded_name(),
            info,
            floor,
            damage,
            compacting: Mutex::default(),
            compaction_rest: Rest::default(),
            split_rest: Rest::default(),
            unsplittable_bytes: AtomicU64::default(),
            reads: AtomicU64::default(),
            writes: AtomicU64::default(),
        };
        Self { identity: Arc::new(identity), stores: Vec::new() }
    }

    pub fn open(
        disk: &dyn Disk,
        files: &Arc<Files>,
        info: RegionInfo,
        schema: &TableSchema,
        memstore_bytes: &Arc<AtomicUsize>,
    ) -> Result<Self> {
        let dir = paths::region(&info.table, &info.encoded_name());
        let mut region = Self::new(info, paths::read_floor(disk, &dir)?, None);
        region.follow(schema, memstore_bytes);
        for family in &schema.families {
            for entry in disk.list(&dir.join(&family.name))? {
                let id = region.file_id(&family.name, entry.name);
                region.store_mut(&family.name).files.extend(files.open(id));
            }
        }
        region.sort_files();
        Ok(region)
    }

    /// Adds a store for each new family.
    pub fn follow(&mut self, schema: &TableSchema, memstore_bytes: &Arc<AtomicUsize>) {
        for (position, family) in schema.families.iter().enumerate() {
            if self.stores.get(position).is_none_or(|store| store.family != family.name) {
                let (family, active) = (family.name.clone(), MemStore::new(memstore_bytes));
                self.stores.insert(position, Store { family, active, frozen: Vec::new(), files: Vec::new() });
            }
        }
    }

    pub fn identity(&self) -> Arc<Identity> {
        self.identity.clone()
    }

    /// For long work on the files alone, which must not keep flushed memstores in memory.
    pub fn forget_memstores(&mut self, memstore_bytes: &Arc<AtomicUsize>) {
        for store in &mut self.stores {
            (store.active, store.frozen) = (MemStore::new(memstore_bytes), Vec::new());
        }
    }

    pub fn files(&self) -> impl Iterator<Item = &Arc<StoreFile>> {
        self.stores.iter().flat_map(|store| &store.files)
    }

    pub fn has_references(&self) -> bool {
        self.stores.iter().any(Store::has_references)
    }

    pub fn sort_files(&mut self) {
        self.stores.iter_mut().for_each(|store| store.files.sort_by_key(|file| file.seq()));
    }

    pub fn check_intact(&self) -> Result<&Self> {
        self.damage.clone().map_or(Ok(self), Err)
    }

    pub fn store(&self, family: &str) -> &Store {
        self.stores.iter().find(|store| store.family == family).expect("a region never loses a family")
    }

    pub fn store_mut(&mut self, family: &str) -> &mut Store {
        self.stores.iter_mut().find(|store| store.family == family).expect("a region never loses a family")
    }

    pub fn file_id(&self, family: &str, name: String) -> FileId {
        FileId { table: self.info.table.clone(), region: self.name.clone(), family: family.to_owned(), name }
    }

    pub fn memstore_bytes(&self) -> usize {
        self.stores.iter().map(Store::memstore_bytes).sum()
    }

    /// The log must keep everything from this id on.
    pub fn oldest_unflushed_seq(&self) -> SeqId {
        let memstores = self.stores.iter().flat_map(Store::memstores);
        memstores.map(|memstore| memstore.summary().first_seq).min().unwrap_or(SeqId::MAX)
    }

    /// Logged edits of the store up to this id need no replay.
    pub fn flushed_seq(&self, store: &Store) -> SeqId {
        store.files.last().map_or(self.floor, |newest| newest.seq().max(self.floor))
    }
}
