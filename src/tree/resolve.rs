//! From a name to its node, and from a node to its attributes.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::inodes::Ino;
use super::node::{Attr, Delivery, Node};
use super::pages::Page;
use super::put::Verb;
use super::{Caller, Tree};
use crate::error::{Error, Result};
use crate::layout::paths;
use crate::model::{Scope, TableName, Timestamp};
use crate::query::{self, Format, Query};

const README: &str = include_str!("README.txt");
/// A cached name that has gone stale is found out when it is used, so this can be long.
const NAME_TTL: Duration = Duration::from_secs(3600);
/// But a file that is open must go on answering `fstat`, which looks the same as a `stat` of its old name.
const FILE_NAME_TTL: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub ino: Ino,
    pub attr: Attr,
    /// How long the kernel may go by the name without asking again.
    pub name_ttl: Duration,
    pub attr_ttl: Duration,
}

/// What a name in a directory would be.
pub(super) enum Child {
    Node(Node),
    /// Becomes a node when its text is made.
    Page(Page),
}

impl Child {
    pub fn is_dir(&self) -> bool {
        use Node::{Cell, DiskFile, Fixed, Page, Part, Stream, Temp, Upload};
        !matches!(
            self,
            Self::Page(_)
                | Self::Node(
                    Cell(..) | DiskFile(_) | Fixed(_) | Page(_) | Part(_) | Stream(..) | Temp(_) | Upload(..)
                )
        )
    }
}

impl Tree {
    /// Adds a reference to the inode, which the kernel gives back through [`forget`](Self::forget).
    pub fn lookup(&self, caller: Caller, parent: Ino, name: &[u8]) -> Result<Option<Entry>> {
        self.looking(caller, parent, name, || {
            let epoch = self.leases.epoch();
            let node = match self.child(&self.inodes.node(parent)?, name)? {
                Some(Child::Node(node)) => node,
                Some(Child::Page(page)) => match absent_if_missing(self.edition(caller, parent, page))? {
                    Some(edition) => Node::Page(edition),
                    None => return Ok(None),
                },
                None => return Ok(None),
            };
            Ok(self.attributes(caller, &node)?.map(|attr| self.enter(epoch, parent, name, node, attr)))
        })
    }

    pub fn forget(&self, ino: Ino, lookups: u64) {
        self.inodes.forget(ino, lookups);
    }

    /// The attributes and how long they may be cached, or `None` if the thing is gone.
    pub fn getattr(&self, caller: Caller, ino: Ino) -> Result<Option<(Attr, Duration)>> {
        self.noting(caller, ino, b"", || {
            let (epoch, node) = (self.leases.epoch(), self.inodes.node(ino)?);
            let removed = matches!(node, Node::Cell(..) | Node::Temp(_)) && self.inodes.is_detached(ino);
            let Some(attr) = (if removed { None } else { self.attributes(caller, &node)? }) else {
                let linked = matches!(node, Node::Upload(..));
                return Ok(self
                    .inodes
                    .attr_if_open(ino)
                    .map(|last| (Attr { linked, ..last }, Duration::ZERO)));
            };
            self.inodes.report(ino, attr);
            Ok(Some((self.fresh_reads.attr_for(caller, ino, attr), self.attr_ttl(epoch, ino, &node, attr))))
        })
    }

    pub(super) fn enter(&self, epoch: u64, parent: Ino, name: &[u8], node: Node, attr: Attr) -> Entry {
        let name_ttl = match node {
            Node::Page(_) => Duration::ZERO,
            _ if attr.is_dir => NAME_TTL,
            _ => FILE_NAME_TTL,
        };
        let ino = self.inodes.remember(parent, name, node.clone(), attr);
        Entry { ino, attr, name_ttl, attr_ttl: self.attr_ttl(epoch, ino, &node, attr) }
    }

    fn attr_ttl(&self, epoch: u64, ino: Ino, node: &Node, attr: Attr) -> Duration {
        match node {
            Node::Data | Node::Root | Node::Snapshots | Node::Fixed(_) | Node::Page(_) => NAME_TTL,
            // Its writer, or a reader of an older value, is told another size than everyone else.
            Node::Cell(cell, at)
                if self.drafts.any_for(cell, *at) || self.fresh_reads.disagree(ino, attr) =>
            {
                Duration::ZERO
            }
            _ => self.leases.grant(epoch, ino, node),
        }
    }

    /// The names that a directory always has, in the order of its listing.
    pub(super) fn fixed_children(&self, dir: &Node) -> Vec<(&'static str, Child)> {
        let (node, page) = (Child::Node, Child::Page);
        match dir {
            Node::Root => vec![
                ("README", node(Node::Fixed(README))),
                ("status", page(Page::Status)),
                ("metrics", page(Page::Metrics)),
                ("errors", page(Page::Errors)),
                ("control", node(Node::Controls(Arc::default()))),
                (paths::WALS, node(Node::DiskDir(Path::new(paths::WALS).into()))),
                (paths::ARCHIVE, node(Node::DiskDir(Path::new(paths::ARCHIVE).into()))),
                ("snapshots", node(Node::Snapshots)),
                (paths::DATA, node(Node::Data)),
            ],
            Node::Table(table) => {
                let mut children = vec![
                    ("schema", page(Page::Schema(table.clone()))),
                    ("rows", node(Node::Rows(table.clone()))),
                    ("scan", node(Node::Queries(table.clone(), Arc::default(), Delivery::Spooled))),
                    ("stream", node(Node::Queries(table.clone(), Arc::default(), Delivery::Streamed))),
                ];
                if table.as_snapshot().is_none() {
                    children.extend([
                        ("regions", page(Page::Regions(table.clone()))),
                        ("import", node(Node::Imports(table.clone(), Arc::default()))),
                        ("put", page(Page::Edits(table.clone(), Verb::Put))),
                        ("delete", page(Page::Edits(table.clone(), Verb::Delete))),
                        ("incr", page(Page::Edits(table.clone(), Verb::Incr))),
                        ("control", node(Node::Controls(Arc::new(Scope::table(table))))),
                    ]);
                }
                children
            }
            Node::Queries(..) => vec![("README", node(Node::Fixed(query::README)))],
            Node::Imports(..) => vec![("README", node(Node::Fixed(crate::import::README)))],
            Node::Controls(scope) => super::control::children(scope),
            Node::Region(_) | Node::Store(_) | Node::FileViews(..) => super::regions::fixed_children(dir),
            _ => Vec::new(),
        }
    }

    /// Reads the name, but does not ask whether such a thing exists.
    pub(super) fn child(&self, dir: &Node, name: &[u8]) -> Result<Option<Child>> {
        if let Some((_, child)) =
            self.fixed_children(dir).into_iter().find(|(fixed, _)| fixed.as_bytes() == name)
        {
            return Ok(Some(child));
        }
        if let Some(file) = self.temp_files.find(dir, name) {
            return Ok(Some(Child::Node(Node::Temp(file))));
        }
        let text = str::from_utf8(name).ok();
        let node = match dir {
            Node::Data => text.map(|name| Node::Namespace(name.into())),
            Node::Namespace(namespace) => {
                text.and_then(|name| TableName::new(namespace, name).ok()).map(Node::Table)
            }
            Node::Snapshots => text.and_then(|name| TableName::of_snapshot(name).ok()).map(Node::Table),
            Node::Rows(table) => self.row_named(table, name)?.map(Node::Row),
            Node::Row(row) => self.child_of_row(row, name)?,
            Node::Versions(cell) => Timestamp::parse(name).map(|at| Node::Cell(cell.clone(), Some(at))),
            Node::Queries(table, query, delivery) => return child_of_query(table, query, *delivery, name),
            Node::Matches(table, query) => self.child_of_matches(table, query, name)?,
            Node::MatchedRow(row, query) => return self.child_of_matched_row(row, query, name),
            Node::Imports(table, options) => return self.child_of_imports(table, options, name),
            Node::Table(_) | Node::Region(_) | Node::Store(_) => self.child_of_layout(dir, name)?,
            Node::DiskDir(path) => {
                let entry = self.disk.list(path)?.into_iter().find(|entry| entry.name.as_bytes() == name);
                entry.map(|entry| {
                    (if entry.is_dir { Node::DiskDir } else { Node::DiskFile })(path.join(entry.name).into())
                })
            }
            _ => None,
        };
        Ok(node.map(Child::Node))
    }

    /// `None` if the thing does not exist now.
    pub(super) fn attributes(&self, caller: Caller, node: &Node) -> Result<Option<Attr>> {
        let dir_if = |exists: bool| exists.then_some(Attr::dir(self.started));
        let read_only = |size| Attr::file(size, self.started, false);
        let read_only_dir = Attr { writable: false, ..Attr::dir(self.started) };
        let attr = || {
            Ok(match node {
                Node::Root | Node::Data | Node::Snapshots => dir_if(true),
                Node::Table(table)
                    if let Some(Ok(snapshot)) = table.as_snapshot().map(|name| self.db.snapshot(name)) =>
                {
                    Some(Attr::dir(snapshot.taken))
                }
                Node::Namespace(name) => dir_if(self.db.namespaces().iter().any(|known| **known == **name)),
                // A table that is damaged is still there.
                Node::Table(table)
                | Node::Rows(table)
                | Node::Queries(table, ..)
                | Node::Imports(table, _) => {
                    dir_if(!matches!(self.db.schema(table), Err(Error::NotFound(_))))
                }
                Node::Stream(table, ..) => self.db.schema(table).map(|_| Some(read_only(0).of_result()))?,
                Node::Matches(table, query) => {
                    self.directory_plan(table, query).map(|_| Some(read_only_dir))?
                }
                Node::MatchedRow(row, query) => self.row_matches(row, query)?.then_some(read_only_dir),
                Node::Row(row) => dir_if(self.row_exists(row)?),
                Node::Cell(cell, at) => self.cell_attr(caller, cell, *at)?,
                Node::Versions(cell) => dir_if(self.can_have_versions(cell)?),
                Node::Temp(file) => Some(file.attr()),
                Node::Upload(..) => None,
                Node::Part(part) => part.attr(),
                Node::Controls(scope) if scope.region.is_none() => dir_if(!matches!(
                    scope.table.as_ref().map(|table| self.db.schema(table)),
                    Some(Err(Error::NotFound(_)))
                )),
                Node::Controls(scope) | Node::Region(scope) => dir_if(!self.db.regions(scope)?.is_empty()),
                Node::Store(scope) => dir_if(self.store_status(scope)?.is_some()),
                Node::FileViews(scope, name) => dir_if(self.store_file(scope, name)?.is_some()),
                Node::DiskDir(path) => dir_if(self.disk.exists(path)?),
                Node::DiskFile(path) => Some(read_only(self.disk.open(path)?.size())),
                Node::Fixed(text) => Some(read_only(text.len() as u64)),
                Node::Page(edition) => Some(edition.attr),
            })
        };
        absent_if_missing(attr()).map(Option::flatten)
    }
}

fn child_of_query(
    table: &TableName,
    query: &Arc<Query>,
    delivery: Delivery,
    name: &[u8],
) -> Result<Option<Child>> {
    if let Some(format) = Format::parse(name) {
        return Ok(Some(match delivery {
            _ if format == Format::Directory => Child::Node(Node::Matches(table.clone(), query.clone())),
            Delivery::Spooled => Child::Page(Page::Result(table.clone(), query.clone(), format)),
            Delivery::Streamed => Child::Node(Node::Stream(table.clone(), query.clone(), format)),
        }));
    }
    match query.narrow(name)? {
        Some(narrowed) => Ok(Some(Child::Node(Node::Queries(table.clone(), Arc::new(narrowed), delivery)))),
        // Globs, shells and editors try all sorts of names. Only what looks like a try at a query is a fault.
        None if !name[1..].iter().any(|byte| b".=".contains(byte)) => Ok(None),
        None => Err(Error::NotFound(
            "this is neither a segment nor a result: the README beside it names them".to_owned(),
        )),
    }
}

pub(super) fn absent_if_missing<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if matches!(error, Error::NotFound(_)) || error.is_missing_file() => Ok(None),
        other => other.map(Some),
    }
}
