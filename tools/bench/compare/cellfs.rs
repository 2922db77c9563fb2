//! cellfs, through its command and a real mount, with every default.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use ::cellfs::model::BloomKind;
use anyhow::Result;

use crate::figures::{Figures, rate};
use crate::files::{Mount, TABLE};
use crate::plan::Plan;
use crate::workload::Workload::{self, *};
use crate::{library, system};

const BINARY: &str = env!("CARGO_BIN_EXE_cellfs");
const FILE_WORKLOADS: &[Workload] =
    &[Scan, Count, ReadCell, Scan50, Stream50, WriteCell, PutLine, List, PutStream];

pub fn measure(plan: &Plan, dir: &Path) -> Result<Figures> {
    let mut figures = Figures::default();
    for round in 0..plan.rounds_for(&[Start, IdleMemory]) {
        let start = Instant::now();
        let daemon = Daemon::start(&dir.join(format!("empty{round}")))?;
        figures.record(Start, start.elapsed().as_secs_f64())?;
        figures.record(IdleMemory, system::idle_memory_bytes(&daemon.pid()?)?)?;
    }

    // Each import has a new daemon, so that the peak is its own. The last one serves the other workloads.
    for round in 1..plan.rounds_for(&[Import, ImportMemory]) {
        Daemon::start(&dir.join(format!("import{round}")))?.import(plan, &mut figures)?;
    }
    let daemon = Daemon::start(&dir.join("loaded"))?;
    daemon.import(plan, &mut figures)?;
    figures.record(Disk, system::disk_bytes(&daemon.store.join(TABLE))?)?;
    for _ in 0..plan.rounds_for(&[DeepCheck]) {
        figures.record(DeepCheck, rate(plan.orders.rows(), || daemon.hbck(&["--deep"]))?)?;
    }
    daemon.mount().measure(plan, FILE_WORKLOADS, &mut figures)?;
    drop(daemon);
    check_many_regions(plan, &dir.join("regions"), &mut figures)?;
    library::absent_rows(plan, dir, BloomKind::Row, &mut figures)?;
    Ok(figures)
}

/// Each region has a store file of one row.
fn check_many_regions(plan: &Plan, dir: &Path, figures: &mut Figures) -> Result<()> {
    let rounds @ 1.. = plan.rounds_for(&[Hbck]) else { return Ok(()) };
    let daemon = Daemon::start(dir)?;
    let (table, keys) = (daemon.mount_point.join(TABLE), (0..1000).map(|key| format!("{key:03}")));
    fs::create_dir_all(&table)?;
    fs::write(table.join("control/split"), String::from_iter(keys.clone().skip(1).map(|key| key + "\n")))?;
    fs::write(
        table.join("import/rows.tsv"),
        keys.fold("id\tv\n".to_owned(), |rows, key| rows + &key + "\t1\n"),
    )?;
    (0..rounds).try_for_each(|_| figures.record(Hbck, 1.0 / rate(1, || daemon.hbck(&[]))?))
}

struct Daemon {
    store: PathBuf,
    mount_point: PathBuf,
}

impl Daemon {
    fn start(dir: &Path) -> Result<Self> {
        let (store, mount_point) = (dir.join("db"), dir.join("mnt"));
        fs::create_dir(dir)?;
        system::output(Command::new(BINARY).arg("mount").args([&store, &mount_point]))?;
        Ok(Self { store, mount_point })
    }

    fn pid(&self) -> Result<String> {
        system::field(self.mount_point.join("status"), "pid ")
    }

    /// Fails if there is a finding.
    fn hbck(&self, options: &[&str]) -> Result<()> {
        system::output(Command::new(BINARY).arg("hbck").arg(&self.mount_point).args(options)).map(drop)
    }

    fn mount(&self) -> Mount<'_> {
        Mount { path: &self.mount_point, keeps_data: true }
    }

    fn import(&self, plan: &Plan, figures: &mut Figures) -> Result<()> {
        let (table, rows) = (self.mount_point.join(TABLE), plan.orders.rows());
        fs::create_dir_all(&table)?;
        let mut copy = Command::new("cp");
        copy.arg(&plan.orders.path).arg(table.join("import/"));
        figures.record(Import, rate(rows, || system::output(&mut copy).map(drop))?)?;
        figures.record(ImportMemory, system::peak_memory_bytes(&self.pid()?)?)?;
        self.mount().expect_count(&table, rows)
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        system::tidy_up(Command::new(BINARY).arg("umount").arg(&self.mount_point));
    }
}
