//! The figures as Markdown.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::figures::Figures;
use crate::plan::Plan;
use crate::system;
use crate::workload::Unit;

pub fn print(plan: &Plan, dir: &Path, ours: &Figures, peers: &[(&str, Figures)]) -> Result<()> {
    println!("| Work | cellfs | Peer | Its figure | Ratio |\n|---|--:|---|--:|--:|");
    for &workload in &plan.workloads {
        let (title, unit) = workload.title_and_unit();
        let our = ours.get(workload).expect("cellfs runs every workload");
        let comparison = |(name, figures): &(&str, Figures)| {
            let their = figures.get(workload)?;
            let ratio = if let Unit::Rate(_) = unit { our / their } else { their / our };
            Some(format!("{name} | {} | {}x", with_unit(their, unit), three_digits(ratio)))
        };
        let mut comparisons = peers.iter().filter_map(comparison);
        let first = comparisons.next().unwrap_or_else(|| "| |".to_owned());
        println!("| {title} | {} | {first} |", with_unit(our, unit));
        comparisons.for_each(|comparison| println!("| | | {comparison} |"));
    }

    let input = with_unit(system::disk_bytes(&plan.orders.path)?, Unit::Bytes);
    println!(
        "\nA ratio above 1 favours cellfs. The input is `tools/orders {}`, {input}.",
        plan.orders.rows()
    );
    println!("Speeds are the best of {} rounds, and sizes the largest.", plan.rounds);
    println!("One client and one server run at a time, each with its defaults and a warm page cache.");
    println!(
        "Single writes and `put` are logged and not synced, in cellfs and in HBase; imports are synced."
    );
    println!("\nMachine: {}.", machine(dir)?);
    Ok(())
}

fn machine(dir: &Path) -> Result<String> {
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
        Unit::Rate(things) => format!("{}k {things}/s", three_digits(figure / 1e3)),
        Unit::Seconds if figure >= 1.0 => format!("{} s", three_digits(figure)),
        Unit::Seconds => format!("{} ms", three_digits(figure * 1e3)),
        Unit::Bytes if figure >= 1e9 => format!("{} GB", three_digits(figure / 1e9)),
        Unit::Bytes => format!("{} MB", three_digits(figure / 1e6)),
    }
}

fn three_digits(number: f64) -> String {
    let decimals = [10.0, 100.0].iter().filter(|&&bound| number < bound).count();
    format!("{number:.decimals$}")
}
