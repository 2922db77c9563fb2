//! What all open files may take together, so that no program's descriptors can starve the store.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::Tree;
use crate::error::{Result, fail};
use crate::model::Reservation;

const MAX_HELD_BYTES: usize = 1 << 30;
/// A small file opens whatever the others hold.
const ALWAYS_HELD_BYTES: usize = 4 << 10;

#[derive(Default)]
pub(super) struct Quota(Arc<AtomicUsize>);

impl Quota {
    pub fn take(&self, amount: usize, limit: usize) -> Option<Reservation> {
        Some(Reservation::new(&self.0, amount)).filter(|_| self.0.load(Relaxed) <= limit)
    }
}

impl Tree {
    /// For a result or a store file.
    pub(super) fn place_for_result(&self) -> Result<Reservation> {
        let limit = self.settings.open_results;
        let Some(place) = self.open_results.take(1, limit) else {
            fail!(
                TooLarge,
                "{limit} results and store files are open already, which is the limit: close some"
            );
        };
        Ok(place)
    }

    pub(super) fn hold(&self, bytes: usize) -> Result<Reservation> {
        if bytes <= ALWAYS_HELD_BYTES {
            return Ok(Reservation::default());
        }
        let Some(held) = self.held_bytes.take(bytes, MAX_HELD_BYTES) else {
            fail!(
                TooLarge,
                "open files hold {MAX_HELD_BYTES} bytes of values and lines, which is the limit: close some"
            );
        };
        Ok(held)
    }
}
