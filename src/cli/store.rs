//! Finding and opening a store's directory, for a mount or for one command.

use std::fs::{self, DirBuilder, Permissions};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::fs::Access;

use super::options::{Options, share_of_descriptors};
use crate::disk::{Disk, LocalDisk, Scratch};
use crate::engine::{self, Engine};
use crate::error::Error;
use crate::model::text::Printable;
use crate::rescue::{self, Note, Rescued};
use crate::tree::{ErrorLog, Settings, Tree};

/// A daemon that has just been unmounted or killed may hold the store for a moment longer, and so may a command.
const LOCK_PATIENCE: Duration = Duration::from_secs(5);

/// The path as the kernel would list it, also if its end does not exist yet or is a dead mount.
pub fn resolve(path: &Path) -> Result<PathBuf> {
    ensure!(!path.to_string_lossy().contains("://"), "{} is not a directory of this machine", path.display());
    let path = std::path::absolute(path)?;
    match (path.canonicalize(), path.parent().zip(path.file_name())) {
        (Ok(real), _) => Ok(real),
        (Err(_), Some((parent, name))) => Ok(resolve(parent)?.join(name)),
        (Err(error), None) => Err(error).with_context(|| format!("cannot find {}", path.display())),
    }
}

/// Refuses to write at `output` if that is within `input` and HBase wrote that. Both are resolved.
pub fn check_outside_root(output: &Path, input: &Path) -> Result<()> {
    ensure!(
        !output.starts_with(input) || !rescue::is_hbase_root(&LocalDisk::new(input))?,
        "{} lies inside HBase's root, which is never changed: name a directory outside it",
        output.display()
    );
    Ok(())
}

/// For its owner alone, as befits a directory that will hold tables. It may exist, and keeps its mode unless it is empty.
pub fn create_dir(dir: &Path) -> Result<()> {
    let created = DirBuilder::new().recursive(true).mode(0o700).create(dir);
    created.with_context(|| format!("cannot create {}", dir.display()))?;
    let is_empty = LocalDisk::new(dir).list(Path::new(""))?.iter().all(|entry| entry.name == "lost+found");
    // The owner fails only on a file system that has no modes.
    if is_empty && fs::set_permissions(dir, Permissions::from_mode(0o700)).is_err() {
        ensure!(
            fs::metadata(dir)?.uid() == rustix::process::geteuid().as_raw(),
            "{} is another user's, so it cannot be made private: name a new directory inside it",
            dir.display()
        );
    }
    Ok(())
}

/// Leaves the directory's time of last access alone, since it may be HBase's root.
pub fn has_entries(dir: &Path) -> bool {
    LocalDisk::new(dir).list(Path::new("")).is_ok_and(|entries| !entries.is_empty())
}

pub struct StoreFiles {
    pub disk: Arc<dyn Disk>,
    /// Set for a root that HBase wrote, whose disk is an overlay.
    pub rescue_notes: Option<Vec<Note>>,
}

pub fn files(store: &Path, options: &Options) -> Result<StoreFiles> {
    let local = Arc::new(LocalDisk::new(store));
    rescue::check_adoption_finished(&*local)?;
    if !rescue::is_hbase_root(&*local)? {
        return Ok(StoreFiles { disk: local, rescue_notes: None });
    }
    let Rescued { disk, notes } = Rescued::open(local, options.import_bytes())?;
    Ok(StoreFiles { disk, rescue_notes: Some(notes) })
}

/// The engine must be closed when the tree has served its last call.
pub fn open(store: &Path, options: &Options) -> Result<(Arc<Engine>, Tree)> {
    let cannot_open = || format!("cannot open {}", store.display());
    let StoreFiles { disk, rescue_notes } = files(store, options).with_context(cannot_open)?;
    let errors = Arc::new(ErrorLog::default());
    let mut read_only = options.read_only || rescue_notes.is_some();
    if !read_only && let Err(cause) = rustix::fs::access(store, Access::WRITE_OK) {
        eprintln!("cellfs: {} cannot be written, so it is opened read-only: {cause}", store.display());
        read_only = true;
    }

    for note in rescue_notes.iter().flatten() {
        eprintln!("cellfs: {}{}", if note.loses_data { "lost: " } else { "" }, note.cause);
    }
    let open = || {
        let errors = errors.clone();
        let report = Box::new(move |error: &Error| errors.note(0, b"", error));
        let mut options = engine::Options { report, read_only, ..options.engine() };
        if rescue_notes.is_some() {
            options.read_only_reason = rescue::READ_ONLY_REASON;
        }
        Engine::open(disk.clone(), options)
    };
    let engine = patiently(open).with_context(cannot_open)?;
    let settings = Settings {
        store_name: Printable(store.as_os_str().as_encoded_bytes()).to_string(),
        read_only,
        rescue_notes,
        scratch: match read_only {
            true => Scratch::new(Arc::new(LocalDisk::temporary()), ""),
            false => engine.scratch(),
        },
        import_bytes: options.import_bytes(),
        inode_bytes: options.inode_bytes(),
        spool_bytes: options.spool_bytes,
        open_results: share_of_descriptors(8),
    };
    Ok((engine.clone(), Tree::new(engine, disk, errors, settings)))
}

/// Tries again for a while if the store's lock is taken.
pub fn patiently<T>(mut lock: impl FnMut() -> Result<T, Error>) -> Result<T, Error> {
    let started = Instant::now();
    loop {
        match lock() {
            Err(Error::Busy(_)) if started.elapsed() < LOCK_PATIENCE => {
                std::thread::sleep(Duration::from_millis(10))
            }
            locked => return locked,
        }
    }
}
