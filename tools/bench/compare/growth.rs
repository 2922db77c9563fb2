//! How import and scan fare as a table outgrows the memory budget.

use std::iter::once;
use std::path::Path;

use anyhow::Result;
use fastrand::Rng;

use crate::daemon::Daemon;
use crate::files::read_files;
use crate::orders::{HEADER, Order};
use crate::plan::Plan;
use crate::report::{three_digits, with_unit};
use crate::system;
use crate::workload::{Unit, Workload};

const BUDGET_MIB: u32 = 512;
/// The largest table takes long, and all sizes need as many rounds for their best to compare.
const MAX_ROUNDS: usize = 2;
/// An order's key starts with this many random hex digits.
const RANDOM_DIGITS: usize = 8;

#[derive(Default)]
struct Best {
    import: f64,
    scan: f64,
    peak_bytes: f64,
}

/// A Markdown table, if it is planned.
pub fn table(plan: &Plan, dir: &Path) -> Result<Option<String>> {
    let rounds @ 1.. = plan.rounds_for(&[Workload::Growth]).min(MAX_ROUNDS) else { return Ok(None) };
    let sizes = [plan.orders.rows() / 10, plan.orders.rows(), plan.orders.rows() * 10];
    let results: Vec<Best> =
        sizes.iter().map(|&rows| measure(plan, dir, rows, rounds)).collect::<Result<_>>()?;

    let mut table = format!(
        "| Rows, under `-o memory={BUDGET_MIB}M` | Import | Share | Scan | Share | Peak resident memory | Of the budget |\n\
         |--:|--:|--:|--:|--:|--:|--:|\n"
    );
    let with_share = |rate: f64, base: f64| {
        format!("{} | {:.0}%", with_unit(rate, Unit::Rate("rows")), 100.0 * rate / base)
    };
    for (rows, best) in sizes.iter().zip(&results) {
        table += &format!(
            "| {rows} | {} | {} | {} | {}x |\n",
            with_share(best.import, results[1].import),
            with_share(best.scan, results[1].scan),
            with_unit(best.peak_bytes, Unit::Bytes),
            three_digits(best.peak_bytes / f64::from(BUDGET_MIB << 20)),
        );
    }
    Ok(Some(format!(
        "{table}\nA share is of the rate in the middle row. Speeds are the best of {rounds} rounds."
    )))
}

fn measure(plan: &Plan, dir: &Path, rows: usize, rounds: usize) -> Result<Best> {
    let (orders, input) = (&plan.orders.unsorted, dir.join("rows.tsv"));
    let mut ranks: Vec<u32> = (0..u32::try_from(rows)?).collect();
    Rng::with_seed(1).shuffle(&mut ranks);
    let lines = ranks
        .into_iter()
        .map(|rank| line(orders, rank as usize, rows, |order| order.input_line().to_owned()));
    system::write_lines(&input, once(plan.orders.input_header.to_owned()).chain(lines))?;
    let lines = (0..rows).map(|rank| line(orders, rank, rows, Order::tsv_line));
    let checksum = system::checksum_of(once(HEADER.to_owned()).chain(lines));

    let mut best = Best::default();
    for _ in 0..rounds {
        let dir = tempfile::tempdir_in(dir)?;
        let daemon = Daemon::start(dir.path(), &["-o", &format!("memory={BUDGET_MIB}M")])?;
        let import = daemon.import(&input, rows)?;
        let scan = read_files(rows, &[(daemon.table().join("stream/rows.tsv"), checksum)])?;
        let peak_bytes = system::peak_memory_bytes(&daemon.pid()?)?;
        eprintln!("  {rows} rows: import {import:.0} and scan {scan:.0} a second, in {peak_bytes} bytes");
        best = Best {
            import: best.import.max(import),
            scan: best.scan.max(scan),
            peak_bytes: best.peak_bytes.max(peak_bytes),
        };
        system::stop_if_interrupted()?;
    }
    Ok(best)
}

/// The line of the row that has this rank by key: an order's, with the random digits drawn anew from the
/// rank's own share of their range. So any number of rows can be given in order, with none of them held.
fn line(orders: &[Order], rank: usize, rows: usize, format: impl Fn(Order) -> String) -> String {
    let share = (1 << (4 * RANDOM_DIGITS)) / rows;
    let digits = rank * share + Rng::with_seed(rank as u64).usize(..share);
    let mut line = format(orders[rank % orders.len()]);
    line.replace_range(..RANDOM_DIGITS, &format!("{digits:0RANDOM_DIGITS$x}"));
    line
}
