//! cellfs, through its command and a real mount, with every default.

use std::fs;
use std::path::Path;
use std::time::Instant;

use ::cellfs::model::BloomKind;
use anyhow::Result;

use crate::daemon::Daemon;
use crate::figures::{Figures, rate};
use crate::files::TABLE;
use crate::plan::Plan;
use crate::workload::Workload::{self, *};
use crate::{key_value, library, system, ycsb};

const FILE_WORKLOADS: &[Workload] =
    &[Scan, ScanCsv, Count, Sum, Where, ReadCell, Scan50, Stream50, WriteCell, PutLine, List, PutStream];

pub fn measure(plan: &Plan, dir: &Path) -> Result<Figures> {
    let mut figures = Figures::default();
    for round in 0..plan.rounds_for(&[Start, IdleMemory]) {
        let start = Instant::now();
        let daemon = Daemon::start(&dir.join(format!("empty{round}")), &[])?;
        figures.record(Start, start.elapsed().as_secs_f64())?;
        figures.record(IdleMemory, system::idle_memory_bytes(&daemon.pid()?)?)?;
    }
    work_on_orders(plan, dir, &mut figures)?;
    ycsb::mount::measure(plan, &dir.join("ycsb"), &mut figures)?;
    check_many_regions(plan, &dir.join("regions"), &mut figures)?;
    library::absent_rows(plan, dir, BloomKind::Row, &mut figures)?;
    key_value::engine::measure(plan, dir, &mut figures)?;
    Ok(figures)
}

fn work_on_orders(plan: &Plan, dir: &Path, figures: &mut Figures) -> Result<()> {
    if plan.rounds_for(&[&[Import, ImportMemory, Disk, DeepCheck], FILE_WORKLOADS].concat()) == 0 {
        return Ok(());
    }
    // Each import has a new daemon, so that the peak is its own. The last one serves the other workloads.
    for round in 1..plan.rounds_for(&[Import, ImportMemory]) {
        import(plan, &dir.join(format!("import{round}")), figures)?;
    }
    let daemon = import(plan, &dir.join("loaded"), figures)?;
    figures.record(Disk, system::disk_bytes(&daemon.store.join(TABLE))?)?;
    for _ in 0..plan.rounds_for(&[DeepCheck]) {
        figures.record(DeepCheck, rate(plan.orders.rows(), || daemon.hbck(&["--deep"]))?)?;
    }
    daemon.mount().measure(plan, FILE_WORKLOADS, figures)
}

fn import(plan: &Plan, dir: &Path, figures: &mut Figures) -> Result<Daemon> {
    let (daemon, rows) = (Daemon::start(dir, &[])?, plan.orders.rows());
    figures.record(Import, daemon.import(&plan.orders.path, rows)?)?;
    figures.record(ImportMemory, system::peak_memory_bytes(&daemon.pid()?)?)?;
    daemon.mount().expect_count(&daemon.table(), rows)?;
    Ok(daemon)
}

/// Each region has a store file of one row.
fn check_many_regions(plan: &Plan, dir: &Path, figures: &mut Figures) -> Result<()> {
    let rounds @ 1.. = plan.rounds_for(&[Hbck]) else { return Ok(()) };
    let daemon = Daemon::start(dir, &[])?;
    let (table, keys) = (daemon.create_table()?, (0..1000).map(|key| format!("{key:03}")));
    fs::write(table.join("control/split"), String::from_iter(keys.clone().skip(1).map(|key| key + "\n")))?;
    fs::write(
        table.join("import/rows.tsv"),
        keys.fold("id\tv\n".to_owned(), |rows, key| rows + &key + "\t1\n"),
    )?;
    (0..rounds).try_for_each(|_| figures.record(Hbck, 1.0 / rate(1, || daemon.hbck(&[]))?))
}
