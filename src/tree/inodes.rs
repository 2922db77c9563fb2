//! The inodes that the kernel holds, and the names that it knows them by.
//!
//! A number is never used for a second thing. An inode pins no block and no view.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::HashMap;
use foldhash::fast::FixedState;
use parking_lot::Mutex;

use super::node::{Attr, Node, RowId};
use crate::error::{Error, Result};

pub type Ino = u64;

pub const ROOT: Ino = 1;
/// An inode with its names and its share of the two maps, for keys of ordinary length.
const BYTES_PER_INODE: usize = 500;

type Name = Arc<[u8]>;

/// A name in a directory. Its hash comes first, so that a search seldom has to fetch a name.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Link {
    parent: Ino,
    hash: u64,
    name: Name,
}

impl Link {
    fn new(parent: Ino, name: impl Into<Name>) -> Self {
        let name = name.into();
        Self { parent, hash: FixedState::default().hash_one(&name), name }
    }

    fn first_in(parent: Ino) -> Self {
        Self { parent, hash: 0, name: Name::default() }
    }
}

struct Inode {
    node: Node,
    parent: Ino,
    name: Name,
    /// References that the kernel has yet to forget.
    lookups: u64,
    open_handles: u32,
    /// As last reported. It outlives the file, for those who still have that open.
    attr: Attr,
}

pub(super) struct Inodes(Mutex<Table>);

struct Table {
    inodes: HashMap<Ino, Inode>,
    /// Ordered, so that a directory's children can be found when it is renamed.
    children: BTreeMap<Link, Ino>,
    last_ino: Ino,
}

impl Default for Inodes {
    fn default() -> Self {
        let attr = Attr::dir(Default::default());
        let root = Inode {
            node: Node::Root,
            parent: ROOT,
            name: Name::default(),
            lookups: 1,
            open_handles: 0,
            attr,
        };
        Self(Mutex::new(Table {
            inodes: [(ROOT, root)].into_iter().collect(),
            children: BTreeMap::new(),
            last_ino: ROOT,
        }))
    }
}

impl Inodes {
    pub fn count(&self) -> usize {
        self.0.lock().inodes.len()
    }

    pub fn node(&self, ino: Ino) -> Result<Node> {
        let node = self.0.lock().inodes.get(&ino).map(|inode| inode.node.clone());
        node.ok_or_else(|| Error::NotFound(format!("inode {ino} has been forgotten")))
    }

    pub fn name(&self, ino: Ino) -> Name {
        self.0.lock().inodes.get(&ino).map(|inode| inode.name.clone()).unwrap_or_default()
    }

    /// From the mount's root, and with `name` added unless that is empty.
    pub fn path(&self, mut ino: Ino, name: &[u8]) -> Vec<u8> {
        let table = self.0.lock();
        let mut parts = vec![name];
        while let Some(inode) = table.inodes.get(&ino).filter(|_| ino != ROOT) {
            parts.push(&inode.name);
            ino = inode.parent;
        }
        parts.retain(|part| !part.is_empty());
        parts.reverse();
        parts.join(&b'/')
    }

    /// A number for a page, which is an inode of its own under a name that others share.
    pub fn reserve(&self) -> Ino {
        self.0.lock().next_ino()
    }

    /// Adds the kernel's reference to the inode of this name, making one if need be.
    pub fn remember(&self, parent: Ino, name: &[u8], node: Node, attr: Attr) -> Ino {
        let table = &mut *self.0.lock();
        let link = Link::new(parent, name);
        let known = table.children.get(&link).copied().filter(|ino| table.inodes[ino].node == node);
        let ino = match (&node, known) {
            (Node::Page(edition), _) => edition.ino,
            (_, Some(ino)) => ino,
            (_, None) => {
                let ino = table.next_ino();
                table.children.insert(link.clone(), ino);
                ino
            }
        };
        let inode = table.inodes.entry(ino).or_insert(Inode {
            node,
            parent,
            name: link.name,
            lookups: 0,
            open_handles: 0,
            attr,
        });
        inode.lookups += 1;
        inode.attr = attr;
        ino
    }

    pub fn forget(&self, ino: Ino, lookups: u64) {
        self.update(ino, |inode| inode.lookups = inode.lookups.saturating_sub(lookups));
    }

    pub fn opened(&self, ino: Ino) {
        self.update(ino, |inode| inode.open_handles += 1);
    }

    pub fn closed(&self, ino: Ino) {
        self.update(ino, |inode| inode.open_handles -= 1);
    }

    /// Returns whether the kernel was last told something else.
    pub fn report(&self, ino: Ino, attr: Attr) -> bool {
        self.update(ino, |inode| std::mem::replace(&mut inode.attr, attr) != attr).unwrap_or(false)
    }

    pub fn attr_if_open(&self, ino: Ino) -> Option<Attr> {
        self.0.lock().inodes.get(&ino).filter(|inode| inode.open_handles > 0).map(|inode| inode.attr)
    }

    /// Whether its name has been removed, or has passed to another inode.
    pub fn is_detached(&self, ino: Ino) -> bool {
        let table = self.0.lock();
        table.inodes.get(&ino).is_none_or(|inode| {
            table.children.get(&Link::new(inode.parent, inode.name.clone())) != Some(&ino)
        })
    }

    pub fn detach(&self, parent: Ino, name: &[u8]) {
        self.0.lock().children.remove(&Link::new(parent, name));
    }

    /// The kernel keeps an inode across a rename, so from now on that stands for `node`.
    pub fn rename(&self, from: (Ino, &[u8]), to: (Ino, &[u8]), node: Option<Node>) -> Option<Ino> {
        let table = &mut *self.0.lock();
        let link = Link::new(to.0, to.1);
        table.children.remove(&link);
        let ino = table.children.remove(&Link::new(from.0, from.1))?;
        let inode = table.inodes.get_mut(&ino)?;
        (inode.parent, inode.name) = (link.parent, link.name.clone());
        if let Some(node) = node {
            inode.node = node;
            let row = inode.node.row().cloned();
            table.children.insert(link, ino);
            row.inspect(|row| table.move_children(ino, row));
        }
        Some(ino)
    }

    /// If the inodes are over budget, the older half of them, with directory and name.
    pub fn surplus(&self, budget_bytes: usize) -> Vec<(Ino, Ino, Name)> {
        let table = self.0.lock();
        let keep = budget_bytes / BYTES_PER_INODE;
        if table.inodes.len() <= keep {
            return Vec::new();
        }
        // A directory is in use while it has a child, so those at the top of the tree are spared anyway.
        let idle = table.inodes.iter().filter(|(ino, inode)| **ino != ROOT && inode.open_handles == 0);
        let mut idle: Vec<_> = idle.map(|(&ino, inode)| (ino, inode.parent, inode.name.clone())).collect();
        drop(table);
        // Children are younger than their directories, and must go first.
        idle.sort_unstable_by_key(|inode| std::cmp::Reverse(inode.0));
        idle.split_off((keep / 2).min(idle.len()))
    }

    fn update<T>(&self, ino: Ino, change: impl FnOnce(&mut Inode) -> T) -> Option<T> {
        let table = &mut *self.0.lock();
        let inode = table.inodes.get_mut(&ino)?;
        let result = change(inode);
        if inode.lookups == 0 && inode.open_handles == 0 && ino != ROOT {
            let link = table.inodes.remove(&ino).map(|inode| Link::new(inode.parent, inode.name))?;
            if table.children.get(&link) == Some(&ino) {
                table.children.remove(&link);
            }
        }
        Some(result)
    }
}

impl Table {
    fn next_ino(&mut self) -> Ino {
        self.last_ino += 1;
        self.last_ino
    }

    fn move_children(&mut self, dir: Ino, row: &RowId) {
        let children: Vec<Ino> =
            self.children.range(Link::first_in(dir)..Link::first_in(dir + 1)).map(|(_, &ino)| ino).collect();
        for child in children {
            if let Some(of_child) = self.inodes.get_mut(&child).and_then(|inode| inode.node.row_mut()) {
                *of_child = row.clone();
            }
            self.move_children(child, row);
        }
    }
}
