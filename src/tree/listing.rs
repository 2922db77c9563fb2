//! Reading directories, in bounded memory at any size.

use std::collections::VecDeque;
use std::ops::Range;

use super::files::{Handle, HandleId};
use super::inodes::Ino;
use super::node::Node;
use super::{Caller, Tree};
use crate::error::{Error, Result, fail};
use crate::model::{Batch, Cell, Cursor};

pub(super) struct Name {
    pub name: Vec<u8>,
    pub is_dir: bool,
}

impl Name {
    pub fn dir(name: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), is_dir: true }
    }

    pub fn file(name: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), is_dir: false }
    }
}

/// The names that come from the store, a batch at a time and all from one view.
pub(super) struct Scanned {
    pub cursor: Box<dyn Cursor>,
    pub write_name: fn(&Tree, Cell<'_>, &mut Vec<u8>),
    pub are_dirs: bool,
}

/// Names end to end, so that a million of them take no allocation each.
#[derive(Default)]
struct Window {
    text: Vec<u8>,
    /// Where each lies, and whether it is a directory's.
    names: VecDeque<(Range<usize>, bool)>,
}

impl Window {
    fn push(&mut self, is_dir: bool, write_name: impl FnOnce(&mut Vec<u8>)) {
        let start = self.text.len();
        write_name(&mut self.text);
        self.names.push_back((start..self.text.len(), is_dir));
    }

    fn drop_passed_text(&mut self) {
        let passed = self.names.front().map_or(self.text.len(), |(first, _)| first.start);
        self.text.drain(..passed);
        self.names.iter_mut().for_each(|(name, _)| *name = name.start - passed..name.end - passed);
    }
}

/// An offset is the number of names before it.
#[derive(Default)]
pub(super) struct Listing {
    /// From the start of the last reply on: the kernel may drop the end of one and ask again.
    window: Window,
    window_start: u64,
    scanned: Option<Scanned>,
    batch: Batch,
}

impl Tree {
    /// `None` if the directory is gone.
    pub fn opendir(&self, caller: Caller, ino: Ino) -> Result<Option<HandleId>> {
        let exists = self.getattr(caller, ino)?.is_some();
        Ok(exists.then(|| self.add_handle(ino, Handle::Listing(Box::default()))))
    }

    /// Offers `add` each name from `offset` on, with the offset after it and whether it is a directory's, until
    /// it returns false.
    pub fn readdir(
        &self,
        caller: Caller,
        ino: Ino,
        handle: HandleId,
        offset: u64,
        add: &mut dyn FnMut(&[u8], u64, bool) -> bool,
    ) -> Result<()> {
        self.looking(caller, ino, b"", || {
            let handle = self.handle(handle)?;
            let Handle::Listing(listing) = &*handle else { fail!(Invalid, "this is not a directory") };
            let listing = &mut *listing.lock();
            if offset == 0
                || offset < listing.window_start
                || listing.window.names.is_empty() && listing.window_start == 0
            {
                *listing = self.list(caller, ino, &self.inodes.node(ino)?)?;
            }
            // A cursor repeats its failure for good, and only a listing's start can be made again.
            self.offer(listing, offset, add).map_err(|error| match error {
                Error::Interrupted if offset > 0 => Error::Cancelled(error.to_string()),
                other => other,
            })
        })
    }

    fn offer(
        &self,
        listing: &mut Listing,
        offset: u64,
        add: &mut dyn FnMut(&[u8], u64, bool) -> bool,
    ) -> Result<()> {
        while listing.window_start < offset && (!listing.window.names.is_empty() || self.extend(listing)?) {
            listing.window.names.pop_front();
            listing.window_start += 1;
        }
        for position in 0.. {
            // An error waits for a call that has nothing else to give.
            if position == listing.window.names.len()
                && !self.extend(listing).or_else(|error| {
                    if position > 0 && !matches!(error, Error::Interrupted) { Ok(false) } else { Err(error) }
                })?
            {
                break;
            }
            let (name, is_dir) = &listing.window.names[position];
            if !add(&listing.window.text[name.clone()], offset + position as u64 + 1, *is_dir) {
                break;
            }
        }
        Ok(())
    }

    /// Adds names to the window, or returns false at the end.
    fn extend(&self, listing: &mut Listing) -> Result<bool> {
        let Some(Scanned { cursor, write_name, are_dirs }) = &mut listing.scanned else { return Ok(false) };
        if !cursor.fill(&mut listing.batch)? {
            listing.scanned = None;
            return Ok(false);
        }
        listing.window.drop_passed_text();
        listing
            .batch
            .cells()
            .for_each(|cell| listing.window.push(*are_dirs, |text| write_name(self, cell, text)));
        Ok(true)
    }

    fn list(&self, caller: Caller, ino: Ino, dir: &Node) -> Result<Listing> {
        let mut names = vec![Name::dir("."), Name::dir("..")];
        names.extend(
            self.fixed_children(dir)
                .iter()
                .map(|(name, child)| Name { name: (*name).into(), is_dir: child.is_dir() }),
        );
        names.extend(self.temp_files.names_in(dir).into_iter().map(Name::file));
        let mut scanned = None;
        match dir {
            Node::Data => names.extend(self.db.namespaces().into_iter().map(Name::dir)),
            Node::Snapshots => names.extend(self.db.snapshots().into_iter().map(Name::dir)),
            Node::Table(table) if table.as_snapshot().is_some() => {}
            Node::Namespace(namespace) => {
                let tables = self.db.tables().into_iter().filter(|table| table.namespace() == &**namespace);
                names.extend(tables.map(|table| Name::dir(table.table())));
            }
            Node::Rows(table) => scanned = Some(self.list_rows(table, &mut names)?),
            Node::Row(row) => scanned = Some(self.list_cells(row, &mut names)?),
            Node::Matches(table, query) => scanned = Some(self.list_matches(caller, ino, table, query)?),
            Node::MatchedRow(row, query) => scanned = Some(self.list_matched_cells(row, query)?),
            Node::Versions(cell) => scanned = Some(self.list_versions(cell)?),
            Node::Imports(table, _) => names.extend(self.names_in_imports(table).map(Name::file)),
            Node::Table(_) | Node::Region(_) | Node::Store(_) => self.list_layout(dir, &mut names)?,
            Node::DiskDir(path) => {
                let shown = self.disk.list(path)?.into_iter().filter(|entry| !entry.name.starts_with('.'));
                names.extend(shown.map(|entry| Name { name: entry.name.into(), is_dir: entry.is_dir }));
            }
            _ => {}
        }
        let mut window = Window::default();
        names.iter().for_each(|Name { name, is_dir }| window.push(*is_dir, |text| text.extend(name)));
        Ok(Listing { window, scanned, ..Listing::default() })
    }
}
