//! The commit protocol, which every change to the store's files goes through.
//!
//! 1. New files are written and synced under `.tmp/`.
//! 2. An intent, which lists every step, is synced and renamed into the root. This is the commit point.
//! 3. The steps are applied and synced. Each can be applied twice.
//! 4. The intent is removed.
//!
//! After a crash, [`recover`] repeats from step 3 if it finds an intent, and then empties `.tmp/`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use prost::Message;

use super::paths;
use crate::codec::crc32c;
use crate::disk::{Disk, WriteFile};
use crate::error::{Error, Result, fail};

pub const INTENT: &str = "cellfs.intent";
/// Of common file systems.
const MAX_NAME_BYTES: usize = 255;
const MAX_SYNC_THREADS: usize = 16;
const MIN_SYNCS_PER_THREAD: usize = 64;

/// Applied in the order of its fields.
#[derive(prost::Message)]
struct Intent {
    /// Each is skipped once its target exists, since a later step may put something new where it came from.
    #[prost(message, repeated, tag = "4")]
    asides: Vec<Rename>,
    #[prost(string, repeated, tag = "1")]
    dirs: Vec<String>,
    #[prost(message, repeated, tag = "2")]
    renames: Vec<Rename>,
    #[prost(string, repeated, tag = "3")]
    removals: Vec<String>,
}

#[derive(prost::Message)]
struct Rename {
    #[prost(string, tag = "1")]
    from: String,
    #[prost(string, tag = "2")]
    to: String,
}

/// A file under `.tmp/`, removed on drop unless a commit has taken it.
pub struct Staged {
    disk: Arc<dyn Disk>,
    path: Option<PathBuf>,
}

impl Staged {
    /// The caller syncs the file before it commits.
    pub fn create(disk: &Arc<dyn Disk>) -> Result<(Self, Arc<dyn WriteFile>)> {
        let path = Path::new(paths::TMP).join(format!("{:032x}", fastrand::u128(..)));
        let file = disk.create(&path)?;
        Ok((Self { disk: disk.clone(), path: Some(path) }, file))
    }

    fn write(disk: &Arc<dyn Disk>, bytes: &[u8]) -> Result<Self> {
        let (staged, file) = Self::create(disk)?;
        file.append(bytes)?;
        Ok(staged)
    }

    fn path(&self) -> &Path {
        self.path.as_deref().expect("a file that is still staged")
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        if let Some(Err(error)) = self.path.as_ref().map(|path| self.disk.remove(path)) {
            log::warn!("{error}");
        }
    }
}

/// Changes that happen together or not at all. Dropping it abandons them.
pub struct Commit {
    disk: Arc<dyn Disk>,
    intent: Intent,
    staged: Vec<Staged>,
    /// Small files are synced together at the end, which lets the file system do it in one go.
    unsynced: Vec<PathBuf>,
}

impl Commit {
    pub fn new(disk: &Arc<dyn Disk>) -> Self {
        Self { disk: disk.clone(), intent: Intent::default(), staged: Vec::new(), unsynced: Vec::new() }
    }

    pub fn create_dir(&mut self, dir: &Path) {
        self.intent.dirs.push(text(dir));
    }

    pub fn install(&mut self, file: Staged, to: &Path) {
        self.rename(file.path(), to);
        self.staged.push(file);
    }

    /// Creates or replaces a small file.
    pub fn write(&mut self, to: &Path, bytes: &[u8]) -> Result<()> {
        let file = Staged::write(&self.disk, bytes)?;
        self.unsynced.push(file.path().to_owned());
        self.install(file, to);
        Ok(())
    }

    pub fn archive(&mut self, file: &Path) {
        self.rename(file, &paths::archived(file));
    }

    /// Moves a file or a whole directory to a free name, before any other step.
    pub fn set_aside(&mut self, from: &Path, to: &Path) {
        self.intent.asides.push(Rename { from: text(from), to: text(to) });
    }

    /// The names that its renames give.
    pub fn targets(&self) -> impl Iterator<Item = &Path> {
        self.intent.renames.iter().map(|rename| Path::new(&rename.to))
    }

    /// Removes a file or a whole directory, after every rename.
    pub fn remove(&mut self, path: &Path) {
        self.intent.removals.push(text(path));
    }

    /// Whether it removes or archives anything.
    pub fn discards(&self) -> bool {
        let archives = |rename: &Rename| Path::new(&rename.to).starts_with(paths::ARCHIVE);
        !self.intent.removals.is_empty() || self.intent.renames.iter().any(archives)
    }

    pub fn rename(&mut self, from: &Path, to: &Path) {
        self.intent.renames.push(Rename { from: text(from), to: text(to) });
    }

    /// Only one commit may run at a time. An error leaves the store unchanged, unless it is
    /// [`Error::Stopped`]: then only recovery can tell.
    pub fn run(mut self) -> Result<()> {
        // Past the commit point, a step that can never succeed would keep the store from opening.
        let new_paths = self.intent.dirs.iter().chain(self.intent.renames.iter().map(|rename| &rename.to));
        if let Some(name) =
            new_paths.flat_map(|path| path.split('/')).find(|name| name.len() > MAX_NAME_BYTES)
        {
            fail!(TooLarge, "the file name '{name}' would be over the limit of {MAX_NAME_BYTES} bytes");
        }
        let disk = &*self.disk;
        let mut bytes = self.intent.encode_to_vec();
        bytes.extend(crc32c(&bytes).to_be_bytes());
        let mut intent = Staged::write(&self.disk, &bytes)?;
        let unsynced: Vec<_> = self.unsynced.iter().map(PathBuf::as_path).chain([intent.path()]).collect();
        sync_each(&unsynced, |path| disk.sync_file(path))?;
        disk.sync_dir(Path::new(paths::TMP))?;

        self.staged.iter_mut().for_each(|file| file.path = None);
        let written = intent.path.take().expect("just staged");
        disk.rename(&written, Path::new(INTENT))
            .and_then(|()| apply(disk, &self.intent))
            .map_err(Error::fatal)
    }
}

/// Finishes a commit that a crash cut short, and discards all other unfinished work.
pub(super) fn recover(disk: &dyn Disk) -> Result<()> {
    let path = Path::new(INTENT);
    if disk.exists(path)? {
        let bytes = disk.read(path)?;
        let checked =
            bytes.split_last_chunk().filter(|(body, checksum)| crc32c(body).to_be_bytes() == **checksum);
        let intent = checked.and_then(|(body, _)| Intent::decode(body).ok());
        apply(
            disk,
            &intent.ok_or_else(|| {
                Error::corrupt(
                    path,
                    0,
                    "the intent of the last commit is unreadable; `cellfs repair` sets it aside",
                )
            })?,
        )?;
    }
    let tmp = Path::new(paths::TMP);
    disk.create_dirs(tmp)?;
    // A process that was killed may have left the removal of its intent, or these names, unsynced.
    disk.sync_dir(Path::new(""))?;
    disk.list(tmp)?.iter().try_for_each(|leftover| disk.remove(&tmp.join(&leftover.name)))
}

/// Each phase is synced before the next, which would lose files if it outlived an earlier one.
fn apply(disk: &dyn Disk, intent: &Intent) -> Result<()> {
    let root = Path::new("");
    let sync_parents = |paths: &mut dyn Iterator<Item = &Path>| {
        let parents: BTreeSet<&Path> = paths.filter_map(Path::parent).collect();
        sync_each(&Vec::from_iter(parents), |dir| if disk.exists(dir)? { disk.sync_dir(dir) } else { Ok(()) })
    };
    disk.sync_dir(root)?;

    for (dirs, renames, replaces) in [(&[][..], &intent.asides, false), (&intent.dirs, &intent.renames, true)]
    {
        let targets = renames.iter().filter_map(|rename| Path::new(&rename.to).parent());
        let dirs: BTreeSet<&Path> =
            targets.chain(dirs.iter().map(Path::new)).flat_map(Path::ancestors).collect();
        for &dir in &dirs {
            if !disk.exists(dir)? {
                disk.create_dir(dir)?;
            }
        }
        sync_parents(&mut dirs.into_iter())?;

        for (from, to) in renames.iter().map(|rename| (Path::new(&rename.from), Path::new(&rename.to))) {
            if disk.exists(from)? && (replaces || !disk.exists(to)?) {
                disk.rename(from, to)?;
            }
        }
        sync_parents(&mut renames.iter().flat_map(|rename| [&rename.from, &rename.to]).map(Path::new))?;
    }

    intent.removals.iter().try_for_each(|path| disk.remove(Path::new(path)))?;
    sync_parents(&mut intent.removals.iter().map(Path::new))?;

    disk.remove(Path::new(INTENT))?;
    disk.sync_dir(root)
}

/// A commit for a thousand regions has thousands to sync, and a disk serves many at once in little more time than one.
fn sync_each(paths: &[&Path], sync: impl Fn(&Path) -> Result<()> + Sync) -> Result<()> {
    let sync_share = |share: &[&Path]| share.iter().try_for_each(|path| sync(path));
    let mut shares = paths.chunks(paths.len().div_ceil(MAX_SYNC_THREADS).max(MIN_SYNCS_PER_THREAD));
    let own = shares.next().unwrap_or_default();
    thread::scope(|scope| {
        let others: Vec<_> = shares.map(|share| scope.spawn(|| sync_share(share))).collect();
        let others = others
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        others.fold(sync_share(own), Result::and)
    })
}

/// Every name in a store is text.
fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
