//! `cellfs mount`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};

use super::daemon;
use super::options::{Options, Setting};
use super::store::{self, resolve};
use crate::fuse::{Mount, MountOptions, mounts};
use crate::layout::root;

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
        if !crate::error::panic_is_contained() {
            std::process::abort();
        }
    }));
    let mut options = Options::new(&arguments.options);
    options.read_only |= arguments.read_only;

    let (store, point) = (resolve(&arguments.store)?, resolve(&arguments.point)?);
    clear_the_way(&store, &point)?;
    if !options.read_only {
        store::create_dir(&store)?;
    }
    let (engine, tree) = store::open(&store, &options)?;
    fs::create_dir_all(&point).with_context(|| format!("cannot create {}", point.display()))?;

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
    ensure!(
        !point.join(root::VERSION_FILE).exists(),
        "{} holds a store, which a mount there would hide",
        point.display()
    );
    Ok(())
}
