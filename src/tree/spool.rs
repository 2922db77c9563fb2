//! Text that is made once and then read at any offset: in memory while small, else in a scratch file.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::Settings;
use super::files::{read_window, window};
use super::quotas::Quota;
use crate::disk::{ReadFile, ScratchFile};
use crate::error::{Result, fail};
use crate::model::Reservation;

const MAX_MEMORY_BYTES: usize = 256 << 10;

/// What all spools hold on disk, whether they are open or have only been looked up.
#[derive(Clone, Default)]
pub(super) struct Budget {
    bytes: Arc<AtomicU64>,
    files: Arc<Quota>,
}

impl Budget {
    pub fn used(&self) -> u64 {
        self.bytes.load(Relaxed)
    }
}

pub(super) struct Spool {
    /// All of the text, if there is no file.
    memory: Vec<u8>,
    reader: Option<Arc<dyn ReadFile>>,
    file: Option<ScratchFile>,
    file_bytes: u64,
    place: Option<Reservation>,
    budget: Budget,
}

impl Spool {
    /// Calls `produce` until it returns false. Each call appends some text.
    pub fn fill(
        settings: &Settings,
        budget: &Budget,
        mut produce: impl FnMut(&mut Vec<u8>) -> Result<bool>,
    ) -> Result<Self> {
        let mut spool = Self {
            memory: Vec::new(),
            reader: None,
            file: None,
            file_bytes: 0,
            place: None,
            budget: budget.clone(),
        };
        while produce(&mut spool.memory)? {
            if spool.memory.len() > MAX_MEMORY_BYTES {
                spool.spill(settings)?;
            }
        }
        if spool.file.is_some() || spool.memory.len() > MAX_MEMORY_BYTES {
            spool.spill(settings)?;
            spool.reader = spool.file.as_ref().map(ScratchFile::reader).transpose()?;
        }
        spool.memory.shrink_to_fit();
        Ok(spool)
    }

    pub fn size(&self) -> u64 {
        self.file_bytes + self.memory.len() as u64
    }

    /// All of the text, if it is small.
    pub fn in_memory(&self) -> Option<&[u8]> {
        self.file.is_none().then_some(&self.memory)
    }

    pub fn read(&self, offset: u64, size: usize, reply: &mut dyn FnMut(&[u8])) -> Result<()> {
        match &self.reader {
            Some(file) => reply(&read_window(&**file, offset, size)?),
            None => reply(window(&self.memory, offset, size)),
        }
        Ok(())
    }

    fn spill(&mut self, settings: &Settings) -> Result<()> {
        let bytes = self.memory.len() as u64;
        self.file_bytes += bytes;
        if self.budget.bytes.fetch_add(bytes, Relaxed) + bytes > settings.spool_bytes {
            let limit = settings.spool_bytes;
            fail!(
                TooLarge,
                "the results being read are over {limit} bytes together: use stream/, or mount with -o spool=SIZE"
            );
        }
        let limit = settings.open_results;
        self.place = self.place.take().or_else(|| self.budget.files.take(1, limit));
        if self.place.is_none() {
            fail!(
                TooLarge,
                "{limit} results are open or were just looked up, which is the limit: close some"
            );
        }
        let file = self.file.take().map_or_else(|| settings.scratch.create(), Ok)?;
        self.file.insert(file).append(&self.memory)?;
        self.memory.clear();
        Ok(())
    }
}

impl Drop for Spool {
    fn drop(&mut self) {
        self.budget.bytes.fetch_sub(self.file_bytes, Relaxed);
    }
}
