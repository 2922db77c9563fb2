//! Memory that several sorts divide among themselves.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// One user's part of a budget. It shrinks while others are at work, so it must be asked again.
#[derive(Clone, Debug)]
pub struct Allowance {
    bytes_if_alone: usize,
    users: Arc<AtomicUsize>,
}

impl Allowance {
    /// Below this a sort would write more runs than is worth it.
    const MIN_BYTES: usize = 1 << 20;

    pub fn fixed(bytes: usize) -> Self {
        Self::shared(bytes, Arc::default())
    }

    pub fn shared(bytes: usize, users: Arc<AtomicUsize>) -> Self {
        Self { bytes_if_alone: bytes, users }
    }

    pub fn quarters(&self, quarters: usize) -> Self {
        Self::shared(self.bytes_if_alone / 4 * quarters, self.users.clone())
    }

    pub fn bytes(&self) -> usize {
        (self.bytes_if_alone / self.users.load(Relaxed).max(1)).max(Self::MIN_BYTES.min(self.bytes_if_alone))
    }
}
