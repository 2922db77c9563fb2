//! Times cellfs beside its peers, and prints a Markdown table. `tools/benchmark` installs them and runs this.
//!
//! A [`Plan`] fixes the input, the workloads and the rows that each round visits, so every contender does the
//! same work. Contenders run one after another, each with its own module, and check what they read and
//! wrote. To add a workload, name it in [`workload`], and teach it to each contender that has its like.
//! [`growth`] and [`shapes`] time cellfs alone, and each makes a table of its own.

mod cellfs;
mod chart;
mod daemon;
mod duckdb;
mod figures;
mod files;
mod growth;
mod hbase;
mod key_value;
mod library;
mod null_fuse;
mod orders;
mod plan;
mod report;
mod shapes;
mod sqlite;
mod system;
mod values;
mod workload;
mod ycsb;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};

use crate::figures::Figures;
use crate::orders::Orders;
use crate::plan::Plan;
use crate::workload::Workload;

#[derive(Parser)]
#[command(bin_name = "tools/benchmark", about = "Time cellfs beside its peers")]
struct Options {
    /// Rows of `tools/orders` to load
    #[arg(long, default_value_t = 2_000_000, value_parser = clap::value_parser!(u32).range(1000..))]
    rows: u32,
    /// Rounds of each workload; the fastest counts
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..=50))]
    rounds: u8,
    /// What to measure, separated by commas [default: all]
    #[arg(long, value_delimiter = ',')]
    workloads: Vec<Workload>,
    /// What to compare with, separated by commas
    #[arg(
        long,
        value_delimiter = ',',
        require_equals = true,
        default_value = "fuse,no-bloom,duckdb,sqlite,rocksdb,hbase"
    )]
    peers: Vec<Peer>,
    /// Where the input is kept and the stores are made
    #[arg(long, default_value = env!("CARGO_TARGET_TMPDIR"))]
    dir: PathBuf,
    /// Draw the ratios in this SVG file; a relative path starts at the project's root
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Be the do-nothing server, at this mount point
    #[arg(long, hide = true)]
    serve_nothing: Option<PathBuf>,
    /// Cargo passes this to every benchmark
    #[arg(long = "bench", hide = true)]
    _bench: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Peer {
    None,
    /// A FUSE server that does nothing: the cost of the kernel's round trips
    Fuse,
    /// cellfs with BLOOMFILTER=NONE
    NoBloom,
    Duckdb,
    Sqlite,
    Rocksdb,
    Hbase,
}

/// Measures the planned workloads that it has a counterpart for, with an empty directory to work in.
type Contender<T = Figures> = fn(&Plan, &Path) -> Result<T>;

fn main() -> Result<()> {
    let options = Options::parse();
    if let Some(mount_point) = &options.serve_nothing {
        return null_fuse::serve(mount_point, options.rows.into());
    }
    system::finish_tidily_when_interrupted()?;

    std::fs::create_dir_all(&options.dir)?;
    let dir = options.dir.canonicalize()?;
    let orders = Orders::generate(&dir, options.rows as usize)?;
    let plan = Plan::new(orders, &options.workloads, options.rounds.into());

    let ours = run(&plan, &dir, "cellfs", cellfs::measure)?;
    let mut peers = Vec::new();
    for peer in options.peers {
        let (name, contender): (&str, Contender) = match peer {
            Peer::None => continue,
            Peer::Fuse => ("do-nothing FUSE", null_fuse::measure),
            Peer::NoBloom => ("no Bloom filter", library::measure_without_bloom),
            Peer::Duckdb => ("DuckDB", duckdb::measure),
            Peer::Sqlite => ("SQLite", sqlite::measure),
            Peer::Rocksdb => ("RocksDB", key_value::rocksdb::measure),
            Peer::Hbase => ("HBase", hbase::measure),
        };
        peers.push((name, run(&plan, &dir, name, contender)?));
    }
    let comparisons = report::compare(&plan, &ours, &peers);
    report::print(&plan, &ours, &comparisons)?;
    if let Some(file) = &options.chart {
        std::fs::write(file, chart::svg(&comparisons))
            .with_context(|| format!("cannot write {}", file.display()))?;
    }
    for (name, table) in [("growth", growth::table as Contender<_>), ("shapes", shapes::table)] {
        if let Some(table) = run(&plan, &dir, name, table)? {
            println!("{table}\n");
        }
    }
    println!("Machine: {}.", report::machine(&dir)?);
    Ok(())
}

fn run<T>(plan: &Plan, dir: &Path, name: &str, contender: Contender<T>) -> Result<T> {
    eprintln!("{name}");
    // So that nobody pays for writing back what the one before left.
    rustix::fs::syncfs(std::fs::File::open(dir)?)?;
    contender(plan, tempfile::tempdir_in(dir)?.path()).with_context(|| format!("while measuring {name}"))
}
