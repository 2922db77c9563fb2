//! DuckDB's sorted load. `tools/peers/duckdb_load.py` times it, so that Python's start does not count.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::figures::Figures;
use crate::plan::Plan;
use crate::system;
use crate::workload::Workload::{Disk, Import, ImportMemory};

pub fn measure(plan: &Plan, dir: &Path) -> Result<Figures> {
    let mut figures = Figures::default();
    for round in 0..plan.rounds_for(&[Import, ImportMemory, Disk]) {
        let mut load = Command::new("python3");
        load.arg(system::in_tools("peers/duckdb_load.py")).arg(&plan.orders.path);
        load.arg(plan.orders.rows().to_string()).arg(dir.join(format!("round{round}.duckdb")));
        figures.record_lines(&system::output(&mut load)?)?;
    }
    Ok(figures)
}
