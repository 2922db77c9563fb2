//! The options of `-o`, and how the memory budget is shared out.

use std::str::FromStr;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::engine;
use crate::error::{Error, Result, fail};
use crate::model::options::parse_size;

const MIN_MEMORY_BYTES: u64 = 16 << 20;
/// A command reads most blocks once, and filling a large cache would only cost it time.
const COMMAND_CACHE_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, Debug)]
pub enum Setting {
    Memory(usize),
    Spool(u64),
    AllowOther,
    ReadOnly,
}

impl FromStr for Setting {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(match text.split_once('=').unwrap_or((text, "")) {
            ("memory", size) if parse_size(size)? < MIN_MEMORY_BYTES => {
                fail!(Invalid, "memory must be at least 16M")
            }
            ("memory", size) => Self::Memory(parse_size(size)? as usize),
            ("spool", size) => Self::Spool(parse_size(size)?),
            ("allow_other", "") => Self::AllowOther,
            ("ro", "") => Self::ReadOnly,
            _ => fail!(Invalid, "the options are memory=SIZE, spool=SIZE, allow_other and ro"),
        })
    }
}

pub struct Options {
    memory_bytes: usize,
    max_cache_bytes: usize,
    pub spool_bytes: u64,
    pub allow_other: bool,
    pub read_only: bool,
}

impl Options {
    pub fn new(settings: &[Setting]) -> Self {
        let mut options = Self {
            memory_bytes: 1 << 30,
            max_cache_bytes: usize::MAX,
            spool_bytes: 16 << 30,
            allow_other: false,
            read_only: false,
        };
        for &setting in settings {
            match setting {
                Setting::Memory(bytes) => options.memory_bytes = bytes,
                Setting::Spool(bytes) => options.spool_bytes = bytes,
                Setting::AllowOther => options.allow_other = true,
                Setting::ReadOnly => options.read_only = true,
            }
        }
        options
    }

    /// For a store that is opened by one command, with no mount.
    pub fn for_command(read_only: bool) -> Self {
        Self { read_only, max_cache_bytes: COMMAND_CACHE_BYTES, ..Self::new(&[]) }
    }

    /// Of sixteen parts of the budget, memstores have five, the block cache five, imports four and inodes one.
    /// The last is for buffers.
    fn sixteenths(&self, parts: usize) -> usize {
        self.memory_bytes / 16 * parts
    }

    pub fn engine(&self) -> engine::Options {
        engine::Options {
            memstore_bytes: self.sixteenths(5),
            block_cache_bytes: self.sixteenths(5).min(self.max_cache_bytes) as u64,
            open_files: share_of_descriptors(4),
            read_only: self.read_only,
            ..engine::Options::default()
        }
    }

    pub fn import_bytes(&self) -> usize {
        self.sixteenths(4)
    }

    pub fn inode_bytes(&self) -> usize {
        self.sixteenths(1)
    }
}

/// One of so many `parts` of the descriptors that the process may have. It raises its soft limit to get them.
pub fn share_of_descriptors(parts: u64) -> usize {
    const WANTED: u64 = 16_384;
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let (current, allowed) = (current.unwrap_or(WANTED), maximum.unwrap_or(WANTED).min(WANTED));
    let is_granted =
        current >= allowed || setrlimit(Resource::Nofile, Rlimit { current: Some(allowed), maximum }).is_ok();
    (if is_granted { allowed } else { current } / parts).max(4) as usize
}
