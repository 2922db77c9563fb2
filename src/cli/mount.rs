//! `cellfs mount`.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::daemon;
use super::options::{Options, Setting};
use crate::disk::{Disk, LocalDisk, Scratch};
use crate::engine::{self, Engine};
use crate::error::Error;
use crate::fuse::{Mount, MountOptions, mounts};
use crate::model::text::Printable;
use crate::tree::{ErrorLog, Settings, Tree};

/// A daemon that has just been unmounted or killed may hold the store for a moment longer.
const LOCK_PATIENCE: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Arguments {
    /// The store's directory
    store: PathBuf,
    /// Where to mount it
    #[arg(value_name = "MNT")]
    point: PathBuf,
    /// Stay in the foreground, and end on Ctrl-C
    #[arg(long, short)]
    foreground: bool,
    /// Refuse every change, and write nothing to the store
    #[arg(long)]
    read_only: bool,
    /// memory=SIZE (1G), spool=SIZE (16G of disk for results under scan/), allow_other, ro
    #[arg(short = 'o', value_name = "OPTIONS", value_delimiter = ',')]
    options: Vec<Setting>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    if !arguments.foreground && !daemon::is_daemon() {
        return daemon::start();
    }
    // A thread that panics may leave a request unanswered for ever. Recovery is safe, so end them all.
    let print_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        print_panic(panic);
        std::process::abort();
    }));
    let mut options = Options::new(&arguments.options);
    options.read_only |= arguments.read_only;

    ensure!(
        !arguments.store.to_string_lossy().contains("://"),
        "a store must be a directory of this machine"
    );
    let (store, point) = (resolve(&arguments.store)?, resolve(&arguments.point)?);
    clear_the_way(&store, &point)?;
    if !options.read_only {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&store)
            .with_context(|| format!("cannot create {}", store.display()))?;
    }
    let (disk, errors) = (Arc::new(LocalDisk::new(&store)), Arc::new(ErrorLog::default()));
    let engine =
        open(&disk, &options, &errors).with_context(|| format!("cannot open {}", store.display()))?;
    fs::create_dir_all(&point).with_context(|| format!("cannot create {}", point.display()))?;

    let temp_dir = options
        .read_only
        .then(|| {
            tempfile::Builder::new().prefix("cellfs-").permissions(PermissionsExt::from_mode(0o700)).tempdir()
        })
        .transpose()?;
    let settings = Settings {
        store_name: Printable(store.as_os_str().as_encoded_bytes()).to_string(),
        read_only: options.read_only,
        scratch: temp_dir
            .as_ref()
            .map_or_else(|| engine.scratch(), |dir| Scratch::new(Arc::new(LocalDisk::new(dir.path())), "")),
        import_bytes: options.import_bytes(),
        inode_bytes: options.inode_bytes(),
        spool_bytes: options.spool_bytes,
    };
    let tree = Tree::new(engine.clone(), disk, errors, settings);

    // How serving ended, or `None` on a signal, when the mount is still there.
    let (stop, stopped) = crossbeam_channel::unbounded();
    let on_signal = stop.clone();
    ctrlc::set_handler(move || _ = on_signal.send(None))?;
    let source = store.to_string_lossy().into_owned();
    let mount = Mount::new(tree, &point, MountOptions { source, allow_other: options.allow_other })?;
    std::thread::spawn(move || stop.send(Some(mount.serve())));
    if !arguments.foreground {
        daemon::detach()?;
    }

    let unmounted = stopped.recv()?.unwrap_or_else(|| mounts::unmount(&point, true));
    engine.close()?;
    Ok(unmounted.map(|()| ExitCode::SUCCESS)?)
}

/// The path as the kernel would list it, also if its end does not exist yet or is a dead mount.
pub(super) fn resolve(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (path.canonicalize(), path.parent().zip(path.file_name())) {
        (Ok(real), _) => Ok(real),
        (Err(_), Some((parent, name))) => Ok(resolve(parent)?.join(name)),
        (Err(error), None) => Err(error).with_context(|| format!("cannot find {}", path.display())),
    }
}

/// Detaches a dead mount, and refuses whatever cannot work before anything is created.
fn clear_the_way(store: &Path, point: &Path) -> Result<()> {
    // A daemon that touches its own mount waits for itself.
    ensure!(!store.starts_with(point), "the store must not lie beneath the mount point");
    ensure!(!point.starts_with(store), "the mount point must not lie inside the store");
    for mounted in
        mounts::list()?.iter().rev().filter(|mounted| mounted.point == point || mounted.store == store)
    {
        if !mounted.is_dead() {
            bail!(
                "{} is in use: it is already mounted on {}",
                mounted.store.display(),
                mounted.point.display()
            );
        }
        if mounted.point == point {
            mounts::unmount(point, true)?;
        }
    }
    for path in [store, point] {
        ensure!(!path.exists() || path.is_dir(), "{} is not a directory", path.display());
    }
    Ok(())
}

fn open(disk: &Arc<LocalDisk>, options: &Options, errors: &Arc<ErrorLog>) -> Result<Arc<Engine>> {
    let started = Instant::now();
    while matches!(disk.lock(), Err(Error::Busy(_))) && started.elapsed() < LOCK_PATIENCE {
        std::thread::sleep(Duration::from_millis(10));
    }
    let errors = errors.clone();
    let report = Box::new(move |error: &Error| errors.note(0, b"", error));
    Ok(Engine::open(disk.clone(), engine::Options { report, ..options.engine() })?)
}
