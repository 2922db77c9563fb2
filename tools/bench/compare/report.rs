//! The figures as Markdown.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::figures::Figures;
use crate::plan::Plan;
use crate::system;
use crate::workload::{Unit, Workload};

/// A peer's figure for one workload.
pub struct Comparison {
    pub workload: Workload,
    pub peer: &'static str,
    figure: f64,
    /// Above 1 if it favours cellfs.
    pub ratio: f64,
}

pub fn compare(plan: &Plan, ours: &Figures, peers: &[(&'static str, Figures)]) -> Vec<Comparison> {
    let comparison = |workload: Workload, (peer, figures): &(&'static str, Figures)| {
        let (our, figure) = (ours.get(workload)?, figures.get(workload)?);
        let ratio =
            if let (_, Unit::Rate(_)) = workload.title_and_unit() { our / figure } else { figure / our };
        Some(Comparison { workload, peer, figure, ratio })
    };
    plan.workloads
        .iter()
        .flat_map(|&workload| peers.iter().filter_map(move |peer| comparison(workload, peer)))
        .collect()
}

pub fn print(plan: &Plan, ours: &Figures, comparisons: &[Comparison]) -> Result<()> {
    let workloads: Vec<_> =
        plan.workloads.iter().copied().filter(|workload| !workload.has_own_table()).collect();
    if workloads.is_empty() {
        return Ok(());
    }
    println!("| Work | cellfs | Peer | Its figure | Ratio |\n|---|--:|---|--:|--:|");
    for workload in workloads {
        let (title, unit) = workload.title_and_unit();
        let our = ours.get(workload).expect("cellfs runs every workload");
        let mut theirs = comparisons.iter().filter(|their| their.workload == workload).map(|their| {
            format!("{} | {} | {}x", their.peer, with_unit(their.figure, unit), three_digits(their.ratio))
        });
        let first = theirs.next().unwrap_or_else(|| "| |".to_owned());
        println!("| {title} | {} | {first} |", with_unit(our, unit));
        theirs.for_each(|their| println!("| | | {their} |"));
    }

    let input = with_unit(system::disk_bytes(&plan.orders.path)?, Unit::Bytes);
    println!(
        "\nA ratio above 1 favours cellfs. The input is `tools/orders {}`, {input}.",
        plan.orders.rows()
    );
    println!(
        "Speeds are the best of {} rounds, and sizes the largest. HBase's start is timed once.",
        plan.rounds
    );
    println!(
        "One server runs at a time, with its defaults and a warm page cache, and one client unless it says so."
    );
    println!(
        "The library and RocksDB have the same write buffers, cache and Bloom bits, and no compression."
    );
    println!(
        "Single writes and `put` are logged and not synced, in cellfs and in its peers; imports are synced.\n"
    );
    Ok(())
}

pub fn machine(dir: &Path) -> Result<String> {
    let cores = std::thread::available_parallelism()?;
    let processors = system::output(Command::new("lscpu").env("LC_ALL", "C"))?;
    let processor = processors.lines().find_map(|line| line.strip_prefix("Model name:")).unwrap_or("unknown");
    let memory = with_unit(system::size_field("/proc/meminfo", "MemTotal")?, Unit::Bytes);
    let kernel = system::output(Command::new("uname").arg("-sr"))?;
    let filesystem = system::output(Command::new("findmnt").args(["-nfo", "FSTYPE", "--target"]).arg(dir))?;
    Ok(format!(
        "{cores} cores of {}, {memory} of memory, {}, {}",
        processor.trim(),
        kernel.trim(),
        filesystem.trim()
    ))
}

pub fn with_unit(figure: f64, unit: Unit) -> String {
    match unit {
        Unit::Rate(things) if figure >= 1e6 => format!("{}M {things}/s", three_digits(figure / 1e6)),
        Unit::Rate(things) if figure < 1e3 => format!("{} {things}/s", three_digits(figure)),
        Unit::Rate(things) => format!("{}k {things}/s", three_digits(figure / 1e3)),
        Unit::Seconds if figure >= 1.0 => format!("{} s", three_digits(figure)),
        Unit::Seconds => format!("{} ms", three_digits(figure * 1e3)),
        Unit::Bytes if figure >= 1e9 => format!("{} GB", three_digits(figure / 1e9)),
        Unit::Bytes => format!("{} MB", three_digits(figure / 1e6)),
    }
}

pub fn three_digits(number: f64) -> String {
    let decimals = [10.0, 100.0].iter().filter(|&&bound| number < bound).count();
    format!("{number:.decimals$}")
}
