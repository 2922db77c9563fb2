//! A disk in memory that can fail any call and lose power.
//!
//! Killing a process cannot reveal a missing sync, since the page cache survives it. This disk tracks
//! what was synced, and [`SimDisk::after_power_loss`] keeps a random share of the rest.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::{DirEntry, Disk, ReadFile, Space, WriteFile};
use crate::error::{Error, Result, fail};

const SECTOR_BYTES: usize = 512;
const ROOT: NodeId = 0;

/// Clones share one disk.
#[derive(Clone, Default)]
pub struct SimDisk(Arc<Mutex<State>>);

/// A place in [`State::nodes`].
type NodeId = usize;
/// A directory, and a name in it.
type Link = (NodeId, String);

enum Node {
    Dir,
    File { bytes: Vec<u8>, synced: usize },
}

/// One atomic change of names: a create, a remove or a rename.
struct Relink {
    node: NodeId,
    from: Option<Link>,
    to: Option<Link>,
    synced: bool,
}

struct State {
    nodes: Vec<Node>,
    links: BTreeMap<Link, NodeId>,
    /// Every change of names since the disk was empty.
    history: Vec<Relink>,
    calls: u64,
    failing_calls: std::ops::Range<u64>,
    ignores_sync: fn(&Path) -> bool,
    lock: Weak<()>,
}

impl Default for State {
    fn default() -> Self {
        let (links, history, lock) = Default::default();
        Self {
            nodes: vec![Node::Dir],
            links,
            history,
            calls: 0,
            failing_calls: 0..0,
            ignores_sync: |_| false,
            lock,
        }
    }
}

impl SimDisk {
    /// The number of I/O calls so far.
    pub fn calls(&self) -> u64 {
        self.0.lock().calls
    }

    /// Makes the calls with these numbers fail, with no effect.
    pub fn fail_calls(&self, calls: std::ops::Range<u64>) {
        self.0.lock().failing_calls = calls;
    }

    /// Makes the syncs of these files and directories do nothing, as if the code had forgotten them.
    pub fn ignore_syncs(&self, of: fn(&Path) -> bool) {
        self.0.lock().ignores_sync = of;
    }

    /// A copy with all that was synced, and a random share of the other sectors and changes of names.
    pub fn after_power_loss(&self, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let state = self.0.lock();
        let survive = |node: &Node| match node {
            Node::Dir => Node::Dir,
            Node::File { bytes, synced } => {
                let mut bytes = bytes[..random.usize(*synced..=bytes.len())].to_vec();
                for sector in bytes[*synced..].chunks_mut(SECTOR_BYTES).filter(|_| random.u8(..4) == 0) {
                    sector.fill(0);
                }
                Node::File { synced: bytes.len(), bytes }
            }
        };
        let mut copy = State { nodes: state.nodes.iter().map(survive).collect(), ..State::default() };
        for change in state.history.iter().filter(|change| change.synced || random.bool()) {
            copy.relink(change.node, change.from.clone(), change.to.clone());
        }
        copy.history.iter_mut().for_each(|change| change.synced = true);
        Self(Arc::new(Mutex::new(copy)))
    }

    /// Changes a file behind its readers' backs, as failing hardware does.
    pub fn damage(&self, path: &Path, change: impl FnOnce(&mut Vec<u8>)) {
        let mut state = self.0.lock();
        let node = state.find(path).expect("a file to damage");
        let (bytes, synced) = state.file(node).expect("a file to damage");
        change(bytes);
        *synced = bytes.len();
    }

    fn sync(&self, path: &Path, sync: impl FnOnce(&mut State) -> io::Result<()>) -> Result<()> {
        self.call("sync", path, |state| if (state.ignores_sync)(path) { Ok(()) } else { sync(state) })
    }

    fn call<T>(
        &self,
        action: &'static str,
        path: &Path,
        call: impl FnOnce(&mut State) -> io::Result<T>,
    ) -> Result<T> {
        let mut state = self.0.lock();
        let failing = state.failing_calls.contains(&state.calls);
        state.calls += 1;
        if failing { Err(io::Error::other("simulated fault")) } else { call(&mut state) }
            .map_err(|cause| Error::io(action, path, cause))
    }
}

impl State {
    fn find(&self, path: &Path) -> io::Result<NodeId> {
        path.iter().try_fold(ROOT, |dir, name| {
            self.links
                .get(&(dir, name.to_string_lossy().into_owned()))
                .copied()
                .ok_or(ErrorKind::NotFound.into())
        })
    }

    fn link(&self, path: &Path) -> io::Result<Link> {
        let (dir, name) = path.parent().zip(path.file_name()).ok_or(ErrorKind::InvalidInput)?;
        Ok((self.find(dir)?, name.to_string_lossy().into_owned()))
    }

    fn file(&mut self, node: NodeId) -> io::Result<(&mut Vec<u8>, &mut usize)> {
        match &mut self.nodes[node] {
            Node::File { bytes, synced } => Ok((bytes, synced)),
            Node::Dir => Err(ErrorKind::IsADirectory.into()),
        }
    }

    fn add(&mut self, path: &Path, node: Node) -> io::Result<NodeId> {
        let link = self.link(path)?;
        if self.links.contains_key(&link) {
            return Err(ErrorKind::AlreadyExists.into());
        }
        self.nodes.push(node);
        self.relink(self.nodes.len() - 1, None, Some(link));
        Ok(self.nodes.len() - 1)
    }

    fn relink(&mut self, node: NodeId, from: Option<Link>, to: Option<Link>) {
        if let Some(from) = from.as_ref().filter(|&from| self.links.get(from) == Some(&node)) {
            self.links.remove(from);
        }
        self.links.extend(to.clone().map(|to| (to, node)));
        self.history.push(Relink { node, from, to, synced: false });
    }

    fn sync_file(&mut self, node: NodeId) -> io::Result<()> {
        self.file(node).map(|(bytes, synced)| *synced = bytes.len())
    }
}

impl Disk for SimDisk {
    fn create(&self, path: &Path) -> Result<Arc<dyn WriteFile>> {
        let node =
            self.call("create", path, |state| state.add(path, Node::File { bytes: Vec::new(), synced: 0 }))?;
        Ok(Arc::new(SimFile { disk: self.clone(), node, path: path.to_owned(), size: 0 }))
    }

    fn open(&self, path: &Path) -> Result<Arc<dyn ReadFile>> {
        self.call("open", path, |state| {
            let node = state.find(path)?;
            let size = state.file(node)?.0.len() as u64;
            Ok(Arc::new(SimFile { disk: self.clone(), node, path: path.to_owned(), size }) as _)
        })
    }

    fn list(&self, dir: &Path) -> Result<Vec<DirEntry>> {
        self.call("list", dir, |state| {
            let Ok(dir) = state.find(dir) else { return Ok(Vec::new()) };
            let entry = |((_, name), &node): (&Link, &NodeId)| match &state.nodes[node] {
                Node::Dir => DirEntry { name: name.clone(), is_dir: true, size: 0 },
                Node::File { bytes, .. } => {
                    DirEntry { name: name.clone(), is_dir: false, size: bytes.len() as u64 }
                }
            };
            Ok(state.links.range((dir, String::new())..(dir + 1, String::new())).map(entry).collect())
        })
    }

    fn exists(&self, path: &Path) -> Result<bool> {
        self.call("look for", path, |state| Ok(state.find(path).is_ok()))
    }

    fn create_dir(&self, dir: &Path) -> Result<()> {
        self.call("create", dir, |state| state.add(dir, Node::Dir).map(drop))
    }

    fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        self.call("rename", from, |state| {
            let (node, from, to) = (state.find(from)?, state.link(from)?, state.link(to)?);
            if state.links.get(&to).is_some_and(|&old| matches!(state.nodes[old], Node::Dir)) {
                return Err(ErrorKind::AlreadyExists.into());
            }
            state.relink(node, Some(from), Some(to));
            Ok(())
        })
    }

    fn remove(&self, path: &Path) -> Result<()> {
        self.call("remove", path, |state| {
            if let Ok(node) = state.find(path) {
                state.relink(node, Some(state.link(path)?), None);
            }
            Ok(())
        })
    }

    fn sync_dir(&self, dir: &Path) -> Result<()> {
        self.sync(dir, |state| {
            let dir = state.find(dir)?;
            for change in &mut state.history {
                change.synced |= change.from.iter().chain(&change.to).any(|link| link.0 == dir);
            }
            Ok(())
        })
    }

    fn sync_file(&self, path: &Path) -> Result<()> {
        self.sync(path, |state| state.sync_file(state.find(path)?))
    }

    fn space(&self) -> Result<Space> {
        Ok(Space { total_bytes: 1 << 40, free_bytes: 1 << 40, available_bytes: 1 << 40 })
    }

    fn lock(&self) -> Result<Box<dyn Send + Sync>> {
        let mut state = self.0.lock();
        if state.lock.strong_count() > 0 {
            fail!(Busy, "the simulated store is in use");
        }
        let guard = Arc::new(());
        state.lock = Arc::downgrade(&guard);
        Ok(Box::new(guard))
    }
}

struct SimFile {
    disk: SimDisk,
    node: NodeId,
    path: PathBuf,
    size: u64,
}

impl WriteFile for SimFile {
    fn append(&self, more: &[u8]) -> Result<()> {
        self.disk.call("write", &self.path, |state| {
            state.file(self.node).map(|file| file.0.extend_from_slice(more))
        })
    }

    fn reserve(&self, _size: u64) -> Result<()> {
        self.disk.call("make room in", &self.path, |_| Ok(()))
    }

    fn sync(&self) -> Result<()> {
        self.disk.sync(&self.path, |state| state.sync_file(self.node))
    }
}

impl ReadFile for SimFile {
    fn path(&self) -> &Path {
        &self.path
    }

    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let read = self.disk.call("read", &self.path, |state| {
            let stored =
                state.file(self.node)?.0.get(offset as usize..).and_then(|rest| rest.get(..buffer.len()));
            Ok(stored.map(|stored| buffer.copy_from_slice(stored)))
        })?;
        read.ok_or_else(|| Error::corrupt(&self.path, offset, "the file ends too soon"))
    }
}
