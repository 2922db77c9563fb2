//! A mounted store.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::figures::rate;
use crate::files::{Mount, TABLE};
use crate::system;

pub fn command(verb: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cellfs"));
    command.arg(verb);
    command
}

/// Where a daemon that is started in `dir` has its store.
pub fn store_in(dir: &Path) -> PathBuf {
    dir.join("db")
}

pub struct Daemon {
    pub store: PathBuf,
    mount_point: PathBuf,
}

impl Daemon {
    pub fn start(dir: &Path, options: &[&str]) -> Result<Self> {
        let (store, mount_point) = (store_in(dir), dir.join("mnt"));
        fs::create_dir_all(dir)?;
        system::output(command("mount").args([&store, &mount_point]).args(options))?;
        Ok(Self { store, mount_point })
    }

    pub fn pid(&self) -> Result<String> {
        system::field(self.mount_point.join("status"), "pid ")
    }

    /// Fails if there is a finding.
    pub fn hbck(&self, options: &[&str]) -> Result<()> {
        system::output(command("hbck").arg(&self.mount_point).args(options)).map(drop)
    }

    pub fn mount(&self) -> Mount<'_> {
        Mount { path: &self.mount_point, keeps_data: true }
    }

    pub fn table(&self) -> PathBuf {
        self.mount_point.join(TABLE)
    }

    pub fn create_table(&self) -> Result<PathBuf> {
        fs::create_dir_all(self.table())?;
        Ok(self.table())
    }

    /// Copies a file into a new table, and returns the rows a second.
    pub fn import(&self, file: &Path, rows: usize) -> Result<f64> {
        let mut copy = Command::new("cp");
        copy.arg(file).arg(self.create_table()?.join("import/"));
        rate(rows, || system::output(&mut copy).map(drop))
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        system::tidy_up(command("umount").arg(&self.mount_point));
    }
}
