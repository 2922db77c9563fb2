//! `cellfs umount`.

use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};

use super::store::resolve;
use crate::disk::{Disk, LocalDisk};
use crate::error::Error;
use crate::fuse::mounts;

#[derive(clap::Args)]
pub struct Arguments {
    /// The mount point
    #[arg(value_name = "MNT")]
    point: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let point = resolve(&arguments.point)?;
    let mounted = mounts::list()?.into_iter().rfind(|mounted| mounted.point == point);
    let mounted = mounted.with_context(|| format!("{} is not a cellfs mount", point.display()))?;
    let dead = mounted.is_dead();
    // The daemon can tell nobody of a failure once it is unmounted.
    let synced = if dead { Ok(()) } else { File::open(&point).and_then(|root| root.sync_all()) };
    mounts::unmount(&point, dead)?;

    // The kernel does not wait for the daemon, which holds the lock until it has flushed. If the store is
    // listed again, the lock is its next daemon's.
    let store = LocalDisk::new(&mounted.store);
    while !dead
        && matches!(store.lock_shared(), Err(Error::Busy(_)))
        && mounts::list()?.iter().all(|other| other.store != mounted.store)
    {
        std::thread::sleep(Duration::from_millis(2));
    }
    synced.context("the store is unmounted, but its latest writes could not be synced")
}
