//! Cells that have been opened for reading, and not read yet.
//!
//! Many programs call `fstat` next and then read that many bytes. If the cell has changed meanwhile they must
//! still be told the size of the value that they opened, or they would take part of it for the whole. The kernel
//! does not say which open file an `fstat` is for, so it goes by process.

use parking_lot::Mutex;

use super::Caller;
use super::files::HandleId;
use super::inodes::Ino;
use super::node::Attr;

#[derive(Clone, Copy)]
struct FreshRead {
    handle: HandleId,
    ino: Ino,
    opener: Caller,
    attr: Attr,
}

#[derive(Default)]
pub(super) struct FreshReads(Mutex<Vec<FreshRead>>);

impl FreshReads {
    pub fn add(&self, handle: HandleId, ino: Ino, opener: Caller, attr: Attr) {
        self.0.lock().push(FreshRead { handle, ino, opener, attr });
    }

    pub fn remove(&self, handle: HandleId) {
        self.0.lock().retain(|read| read.handle != handle);
    }

    /// Whether anyone holds another value than the one with these attributes.
    pub fn disagree(&self, ino: Ino, current: Attr) -> bool {
        self.0.lock().iter().any(|read| read.ino == ino && read.attr != current)
    }

    /// The caller's, if it has one; else `current`. Among a process's, the largest: a reader that expects too
    /// much meets the end of the file.
    pub fn attr_for(&self, caller: Caller, ino: Ino, current: Attr) -> Attr {
        if !self.disagree(ino, current) {
            return current;
        }
        let reads: Vec<_> = self.0.lock().iter().filter(|read| read.ino == ino).copied().collect();
        let own =
            reads.into_iter().filter(|read| read.opener.is_same_process(caller.pid)).map(|read| read.attr);
        own.max_by_key(|attr| attr.size).unwrap_or(current)
    }
}
