//! Opening, reading, writing and closing files.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::inodes::Ino;
use super::listing::Listing;
use super::node::{Attr, Node};
use super::pages::Page;
use super::resolve::{Entry, absent_if_missing};
use super::shell::ShellWriter;
use super::spool::Spool;
use super::stream::Stream;
use super::writing::{Sink, Writing};
use super::{Caller, Tree};
use crate::disk::ReadFile;
use crate::error::{Error, Result, fail};
use crate::layout::paths;
use crate::model::{Reservation, Timestamp};
use crate::query::Output;

pub type HandleId = u64;

/// What vim creates to learn whether it may rename a file. Being refused is an answer, and no fault.
const VIM_PROBE: &[u8] = b"4913";

#[derive(Clone, Copy, Debug, Default)]
pub struct Access {
    pub read: bool,
    pub write: bool,
    pub append: bool,
    pub truncate: bool,
    /// Created as `mkstemp` does: exclusively, for reading and writing, and for its owner alone.
    pub temporary: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Opened {
    pub handle: HandleId,
    pub caching: Caching,
    /// Whether the tree needs to hear of each close.
    pub writes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caching {
    /// The content is the inode's, and may go through the page cache.
    Shared,
    /// Each handle has content of its own.
    Direct,
}

pub(super) enum Handle {
    Value { value: Vec<u8>, _held: Reservation },
    Spool { spool: Arc<Spool>, _place: Reservation },
    Disk { file: Arc<dyn ReadFile>, _place: Reservation },
    Stream { stream: Box<Mutex<Stream>>, _place: Reservation },
    Listing(Box<Mutex<Listing>>),
    Writing(Mutex<Writing>),
}

impl Tree {
    /// `None` if the file is gone or replaced, so that its name must be looked up again.
    pub fn open(&self, caller: Caller, ino: Ino, access: Access) -> Result<Option<Opened>> {
        self.noting(caller, ino, b"", || {
            let node = self.inodes.node(ino)?;
            if access.write || access.truncate {
                let sink = absent_if_missing(self.sink(caller, ino, &node, access))?.flatten();
                if access.truncate && sink.is_some() {
                    self.leases.lapse(ino, &node);
                }
                return Ok(sink.map(|sink| self.add_writer(caller, ino, sink)));
            }
            absent_if_missing(caller.watch().over(|| self.reader(caller, ino, &node))).map(Option::flatten)
        })
    }

    pub fn create(
        &self,
        caller: Caller,
        parent: Ino,
        name: &[u8],
        access: Access,
    ) -> Result<(Entry, Opened)> {
        let create = || {
            self.check_writable()?;
            let (epoch, dir) = (self.leases.epoch(), self.inodes.node(parent)?);
            let (node, sink) = match &dir {
                Node::Row(_) | Node::Table(_) if super::temp::is_temporary(name, access) => {
                    self.create_temp(&dir, name)?
                }
                Node::Row(_) | Node::Versions(_) => self.create_cell(caller, &dir, name, access)?,
                Node::Imports(table, options) => self.create_import(table, options, name, access)?,
                Node::Rows(_) => {
                    fail!(Refused, "rows are directories: mkdir the row, then write ROW/family:qualifier")
                }
                _ => fail!(Refused, "files can be made only in a row and in import/"),
            };
            let entry = self.enter(epoch, parent, name, node, Attr::file(0, Timestamp::now(), true));
            Ok((entry, self.add_writer(caller, entry.ino, sink)))
        };
        if name == VIM_PROBE { create() } else { self.noting(caller, parent, name, create) }
    }

    /// Hands `reply` up to `size` bytes; none only at the end of the file.
    pub fn read(
        &self,
        caller: Caller,
        ino: Ino,
        handle: HandleId,
        offset: u64,
        size: usize,
        reply: &mut dyn FnMut(&[u8]),
    ) -> Result<()> {
        self.looking(caller, ino, b"", || {
            match &*self.handle(handle)? {
                Handle::Value { value, .. } => {
                    self.fresh_reads.remove(handle);
                    reply(window(value, offset, size));
                }
                Handle::Spool { spool, .. } => spool.read(offset, size, reply)?,
                Handle::Disk { file, .. } => reply(&read_window(&**file, offset, size)?),
                Handle::Stream { stream, .. } => reply(stream.lock().read(offset, size)?),
                Handle::Writing(writing) => writing.lock().read(self, offset, size, reply)?,
                Handle::Listing(_) => fail!(Invalid, "this is a directory"),
            }
            Ok(())
        })
    }

    /// Takes all of `data`, or fails.
    pub fn write(&self, caller: Caller, ino: Ino, handle: HandleId, offset: u64, data: &[u8]) -> Result<()> {
        self.with_writing(caller, ino, handle, |writing| {
            writing.write(self, caller, offset, data)?;
            if let Some(size) = writing.size() {
                self.inodes.report(ino, Attr::file(size, Timestamp::now(), true));
            }
            Ok(())
        })
    }

    /// A descriptor of the file was closed. There may be others.
    pub fn flush(&self, caller: Caller, ino: Ino, handle: HandleId) -> Result<()> {
        self.with_writing(caller, ino, handle, |writing| writing.close(self, caller))
    }

    /// With no handle, as for a directory, it syncs what has been stored.
    pub fn fsync(&self, caller: Caller, ino: Ino, handle: Option<HandleId>) -> Result<()> {
        handle.map_or(Ok(()), |handle| {
            self.with_writing(caller, ino, handle, |writing| writing.checkpoint(self))
        })?;
        self.drafts.await_closed(|_| true);
        self.noting(caller, ino, b"", || self.db.sync())
    }

    /// The last descriptor is gone. Its `close` has returned already, so an error reaches only `errors`.
    pub fn release(&self, caller: Caller, ino: Ino, handle: HandleId) {
        _ = self.with_writing(caller, ino, handle, |writing| writing.release(self));
        self.fresh_reads.remove(handle);
        if self.handles.remove(&handle).is_some() {
            self.inodes.closed(ino);
        }
    }

    /// Only a size means anything. Modes, owners and times are accepted so that copying programs succeed.
    pub fn setattr(
        &self,
        caller: Caller,
        ino: Ino,
        handle: Option<HandleId>,
        size: Option<u64>,
    ) -> Result<Attr> {
        match (size, handle) {
            (Some(size), Some(handle)) => {
                self.with_writing(caller, ino, handle, |writing| writing.truncate(self, size))?
            }
            (Some(size), None) => {
                let gone = || Error::NotFound("the file is gone".to_owned());
                let opened =
                    self.open(caller, ino, Access { write: true, ..Access::default() })?.ok_or_else(gone)?;
                let stored = self.with_writing(caller, ino, opened.handle, |writing| {
                    writing.truncate(self, size).and_then(|()| writing.release(self))
                });
                self.release(caller, ino, opened.handle);
                stored?;
            }
            (None, _) => self.noting(caller, ino, b"", || match self.inodes.node(ino)? {
                Node::Page(edition) if matches!(edition.page, Page::Control(..) | Page::Shell) => {
                    fail!(Refused, "a control file runs when a line is written to it: use echo")
                }
                _ => self.check_writable(),
            })?,
        }
        // A file that was imported is gone, but its copier may still want to set its mode.
        Ok(self.getattr(caller, ino)?.map_or(Attr::file(0, self.started, true), |(attr, _)| attr))
    }

    pub(super) fn add_handle(&self, ino: Ino, handle: Handle) -> HandleId {
        let id = self.next_handle.fetch_add(1, Relaxed);
        self.handles.insert(id, Arc::new(handle));
        self.inodes.opened(ino);
        id
    }

    pub(super) fn handle(&self, id: HandleId) -> Result<Arc<Handle>> {
        self.handles
            .get(&id)
            .map(|handle| handle.clone())
            .ok_or_else(|| Error::Invalid("the file is not open".to_owned()))
    }

    fn add_writer(&self, caller: Caller, ino: Ino, sink: Box<dyn Sink>) -> Opened {
        self.pages.let_go(caller);
        let handle = self.add_handle(ino, Handle::Writing(Mutex::new(Writing::new(sink))));
        Opened { handle, caching: Caching::Direct, writes: true }
    }

    /// Does nothing for a handle that only reads. A failure is noted once, however often it is repeated.
    fn with_writing(
        &self,
        caller: Caller,
        ino: Ino,
        handle: HandleId,
        call: impl FnOnce(&mut Writing) -> Result<()>,
    ) -> Result<()> {
        let handle = self.handle(handle)?;
        let Handle::Writing(writing) = &*handle else { return Ok(()) };
        let writing = &mut *writing.lock();
        if writing.has_failed() { call(writing) } else { self.noting(caller, ino, b"", || call(writing)) }
    }

    fn reader(&self, caller: Caller, ino: Ino, node: &Node) -> Result<Option<Opened>> {
        let opened = |handle, caching| Opened { handle, caching, writes: false };
        let on_disk = |file| self.place_for_result().map(|_place| Handle::Disk { file, _place });
        let reader = match node {
            Node::Cell(cell, at) => {
                return Ok(self
                    .read_cell(caller, ino, cell, *at)?
                    .map(|handle| opened(handle, Caching::Direct)));
            }
            Node::Temp(file) => Some((self.value_handle(file.content())?, Caching::Direct)),
            Node::Part(part) => {
                part.content()?.map(on_disk).transpose()?.map(|handle| (handle, Caching::Direct))
            }
            Node::Fixed(text) => Some((self.value_handle(text.as_bytes().to_vec())?, Caching::Shared)),
            Node::Page(edition) => {
                // `errors` must open even then, to say why the others do not.
                let is_result = !matches!(edition.page, Page::Errors | Page::Status);
                let _place = if is_result { self.place_for_result()? } else { Reservation::default() };
                self.pages
                    .open(caller, edition)
                    .map(|spool| (Handle::Spool { spool, _place }, Caching::Shared))
            }
            Node::DiskFile(path) => {
                Some((on_disk(paths::open_live_or_archived(&*self.disk, path)?)?, Caching::Shared))
            }
            Node::Stream(table, query, format) => {
                let (view, plan) = self.prepare_query(caller, ino, table, query, format)?;
                let stream = Stream::new(move || Output::new(view.clone(), plan.clone()));
                Some((
                    Handle::Stream { stream: Box::new(Mutex::new(stream)), _place: self.place_for_result()? },
                    Caching::Direct,
                ))
            }
            _ => None,
        };
        Ok(reader.map(|(handle, caching)| opened(self.add_handle(ino, handle), caching)))
    }

    pub(super) fn value_handle(&self, value: Vec<u8>) -> Result<Handle> {
        self.hold(value.len()).map(|_held| Handle::Value { value, _held })
    }

    fn sink(&self, caller: Caller, ino: Ino, node: &Node, access: Access) -> Result<Option<Box<dyn Sink>>> {
        if !matches!(node, Node::Page(edition) if edition.page.can_only_read()) {
            self.check_writable()?;
        }
        match node {
            Node::Cell(cell, at) => self.open_cell(caller, cell, *at, access),
            Node::Temp(file) => file.open(access).map(Some),
            Node::Part(part) => part.open(self, access),
            Node::Upload(table, options) => {
                self.upload(table, options, &self.inodes.name(ino), access).map(Some)
            }
            Node::Page(edition) if edition.page == Page::Shell => {
                Ok(Some(Box::new(ShellWriter::new(caller, access))))
            }
            Node::Page(edition) => {
                let content = self.pages.open(caller, edition);
                self.line_file(&edition.page, content, access).map(Some)
            }
            _ => fail!(Refused, "this file can only be read"),
        }
    }
}

/// The part of `bytes` that a read asks for.
pub(super) fn window(bytes: &[u8], offset: u64, size: usize) -> &[u8] {
    let rest = bytes.get(offset as usize..).unwrap_or_default();
    &rest[..rest.len().min(size)]
}

pub(super) fn read_window(file: &dyn ReadFile, offset: u64, size: usize) -> Result<Vec<u8>> {
    let mut bytes = vec![0; file.size().saturating_sub(offset).min(size as u64) as usize];
    if !bytes.is_empty() {
        file.read_at(offset, &mut bytes)?;
    }
    Ok(bytes)
}
