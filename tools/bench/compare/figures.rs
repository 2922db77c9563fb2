//! One contender's results, and the rule that makes one figure of several rounds.

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::{Context, Error, Result};
use clap::ValueEnum;

use crate::report::with_unit;
use crate::system;
use crate::workload::{Unit, Workload};

#[derive(Default)]
pub struct Figures(BTreeMap<Workload, f64>);

impl Figures {
    /// Takes one round's figure. The fastest round counts, since noise only slows; of sizes, the largest.
    pub fn record(&mut self, workload: Workload, figure: f64) -> Result<()> {
        let (_, unit) = workload.title_and_unit();
        eprintln!("  {workload:17} {}", with_unit(figure, unit));
        let kept = self.0.entry(workload).or_insert(figure);
        *kept = if unit == Unit::Seconds { kept.min(figure) } else { kept.max(figure) };
        system::stop_if_interrupted()
    }

    /// Takes the `workload figure` lines of a peer's own driver.
    pub fn record_lines(&mut self, lines: &str) -> Result<()> {
        for line in lines.lines() {
            let (name, figure) = line.split_once(' ').with_context(|| format!("not a figure: {line}"))?;
            self.record(Workload::from_str(name, false).map_err(Error::msg)?, figure.parse()?)?;
        }
        Ok(())
    }

    pub fn get(&self, workload: Workload) -> Option<f64> {
        self.0.get(&workload).copied()
    }
}

/// Runs `work`, and returns how many `items` a second that makes.
pub fn rate(items: usize, work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(items as f64 / start.elapsed().as_secs_f64())
}
