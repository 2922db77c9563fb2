//! RocksDB, timed by its own `db_bench`.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::{CACHE_BYTES, KEY_BYTES, VALUE_BYTES, WRITE_BUFFER_BYTES};
use crate::figures::Figures;
use crate::plan::Plan;
use crate::system;
use crate::workload::Workload::{self, FillRandom, ReadSeq};

/// What cellfs's filters have.
const BLOOM_BITS_PER_KEY: usize = 10;

pub fn measure(plan: &Plan, dir: &Path) -> Result<Figures> {
    let (mut figures, steps, count) = (Figures::default(), super::steps(plan), super::count(plan));
    if steps.is_empty() {
        return Ok(figures);
    }
    let names: Vec<String> = steps.iter().map(Workload::to_string).collect();
    let options = format!(
        "--benchmarks={} --num={count} --key_size={KEY_BYTES} --value_size={VALUE_BYTES} --threads=1 --seed=1 \
         --write_buffer_size={WRITE_BUFFER_BYTES} --max_write_buffer_number=2 --cache_size={CACHE_BYTES} \
         --bloom_bits={BLOOM_BITS_PER_KEY} --compression_type=none --sync=false --disable_wal=false \
         --progress_reports=false",
        names.join(",")
    );
    let output = system::output(Command::new("db_bench").args(options.split(' ')).arg("--db").arg(dir))?;
    let mut lines = output.lines().filter(|line| line.contains("micros/op"));
    for (step, name) in steps.into_iter().zip(names) {
        let line = lines.next().filter(|line| line.starts_with(&name));
        let line = line.with_context(|| format!("no figure for {step} in: {output}"))?;
        expect_hits(step, line, count as f64)?;
        figures.record(step, number_before("ops/sec", line)?)?;
    }
    Ok(figures)
}

/// `db_bench` compares no values, so the number of keys that it met is all that can be checked.
fn expect_hits(step: Workload, line: &str, count: f64) -> Result<()> {
    let existing = count * (1.0 - (-1f64).exp());
    let (hits, expected) = match step {
        FillRandom => (number_before("operations;", line)?, count),
        ReadSeq => (number_before("operations;", line)?, existing),
        _ => (number_before("of", line)?, existing),
    };
    // That is five standard deviations or more.
    ensure!((hits - expected).abs() < 3.0 * count.sqrt(), "about {expected:.0} keys were due in: {line}");
    Ok(())
}

fn number_before(word: &str, line: &str) -> Result<f64> {
    let words: Vec<&str> = line.split([' ', '(']).collect();
    let pair = words.windows(2).find(|pair| pair[1] == word);
    Ok(pair.with_context(|| format!("no '{word}' in: {line}"))?[0].parse()?)
}
