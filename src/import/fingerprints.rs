//! Remembers keys by their hashes, within a budget, to notice a repeat while the file is being written.
//!
//! It only raises suspicions. Two keys can share a hash, and keys past the budget are not remembered.

use std::hash::BuildHasher;

use hashbrown::HashTable;

use crate::sort::Allowance;

pub struct Fingerprints<V> {
    hasher: foldhash::quality::RandomState,
    table: HashTable<(u64, V)>,
    memory: Allowance,
}

pub enum Sighting<'a, V> {
    First,
    /// With what was noted at the first.
    Again(&'a mut V),
    /// Not seen, as far as is known, and there is no room to note it.
    Unknown,
}

impl<V> Fingerprints<V> {
    pub fn new(memory: Allowance) -> Self {
        Self { hasher: Default::default(), table: HashTable::new(), memory }
    }

    #[inline]
    pub fn sight(&mut self, key: &[u8], note: V) -> Sighting<'_, V> {
        let hash = self.hasher.hash_one(key);
        // Growing holds the table and one of twice its size.
        let full = self.table.len() == self.table.capacity()
            && 3 * self.table.allocation_size() > self.memory.bytes();
        match self.table.find_entry(hash, |&(known, _)| known == hash) {
            Ok(entry) => Sighting::Again(&mut entry.into_mut().1),
            Err(_) if full => Sighting::Unknown,
            Err(absent) => {
                absent.into_table().insert_unique(hash, (hash, note), |&(known, _)| known);
                Sighting::First
            }
        }
    }

    pub fn clear(&mut self) {
        self.table = HashTable::new();
    }
}
