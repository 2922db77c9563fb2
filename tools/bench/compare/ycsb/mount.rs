//! YCSB's clients as threads that use the mount: rows come from `stream/`, and go to `put`.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::{FIELDS, Operation, Read, Records, Run, belongs};
use crate::daemon::Daemon;
use crate::figures::Figures;
use crate::plan::Plan;
use crate::system::{self, CHUNK_BYTES};

pub fn measure(plan: &Plan, dir: &Path, figures: &mut Figures) -> Result<()> {
    let workloads = super::workloads(plan);
    if workloads.is_empty() {
        return Ok(());
    }
    let (daemon, records) = (Daemon::start(dir, &[])?, Records::new(plan));
    daemon.import(&records.write_in(dir)?, records.count())?;
    for workload in workloads {
        let compacting = Run::of(workload).is_some_and(|run| run.compacting);
        for number in 0..plan.rounds {
            let figure = round(&daemon.table(), &records.operations(workload, number), compacting);
            figures.record(workload, figure.with_context(|| format!("{workload} failed"))?)?;
        }
    }
    Ok(())
}

fn round(table: &Path, lists: &[Vec<Operation>], compacting: bool) -> Result<f64> {
    let done = AtomicBool::new(false);
    let (mut latencies, elapsed) = thread::scope(|scope| {
        let compactor = compacting.then(|| scope.spawn(|| compact_until(table, &done)));
        let start = Instant::now();
        let clients: Vec<_> =
            lists.iter().map(|list| scope.spawn(|| Client::open(table)?.run(list))).collect();
        let outcomes: Vec<_> = clients.into_iter().map(|client| client.join()).collect();
        let elapsed = start.elapsed();
        done.store(true, Ordering::Relaxed);
        compactor.map(|compactor| compactor.join().expect("it does not panic")).transpose()?;
        let latencies = outcomes.into_iter().map(|outcome| outcome.expect("it does not panic"));
        anyhow::Ok((latencies.collect::<Result<Vec<_>>>()?.concat(), elapsed))
    })?;
    let mut checker = Client::open(table)?;
    lists.iter().flatten().try_for_each(|operation| checker.expect_stored(operation))?;

    latencies.sort_unstable();
    let tail = latencies[latencies.len() * 99 / 100];
    Ok(if compacting { tail.as_secs_f64() } else { latencies.len() as f64 / elapsed.as_secs_f64() })
}

/// The flush gives each compaction something to merge.
fn compact_until(table: &Path, done: &AtomicBool) -> Result<()> {
    while !done.load(Ordering::Relaxed) {
        fs::write(table.join("control/flush"), "\n")?;
        fs::write(table.join("control/major_compact"), "\n")?;
    }
    Ok(())
}

struct Client {
    stream: PathBuf,
    put: File,
    buffer: Vec<u8>,
    result: Vec<u8>,
}

impl Client {
    fn open(table: &Path) -> Result<Self> {
        let (stream, put) = (table.join("stream"), File::create(table.join("put"))?);
        Ok(Self { stream, put, buffer: vec![0; CHUNK_BYTES], result: Vec::new() })
    }

    /// Returns each operation's latency.
    fn run(&mut self, list: &[Operation]) -> Result<Vec<Duration>> {
        let timed = |Operation { key, read, writes }: &Operation| {
            let start = Instant::now();
            if let Some(read) = read {
                self.read(key, *read)?;
            }
            let line = |(field, value): &(usize, String)| format!("{key}\tinfo:field{field}\t{value}\n");
            // With no lines, this makes no call.
            self.put.write_all(writes.iter().map(line).collect::<String>().as_bytes())?;
            Ok(start.elapsed())
        };
        list.iter().map(timed).collect()
    }

    /// Checks the rows, and returns them.
    fn read(&mut self, key: &str, read: Read) -> Result<&str> {
        let (query, expected) = match read {
            Read::Row => (format!("prefix={key}/rows.tsv"), 1),
            Read::Rows(rows) => (format!("start={key}/limit={rows}/rows.tsv"), rows),
        };
        self.result.clear();
        let file = File::open(self.stream.join(&query))?;
        system::read_pieces(file, &mut self.buffer, |piece| self.result.extend_from_slice(piece))?;
        let (_header, rows) = str::from_utf8(&self.result)?.split_once('\n').unwrap_or_default();
        let count = rows.lines().try_fold(0, |count, row| is_whole(row).then_some(count + 1));
        ensure!(
            rows.starts_with(key) && count == Some(expected),
            "{query} does not hold the rows that it should"
        );
        Ok(rows)
    }

    fn expect_stored(&mut self, Operation { key, writes, .. }: &Operation) -> Result<()> {
        if !writes.is_empty() {
            let row = self.read(key, Read::Row)?;
            ensure!(writes.iter().all(|(_, value)| row.contains(value)), "a write to {key} is lost");
        }
        Ok(())
    }
}

fn is_whole(row: &str) -> bool {
    let (key, values) = row.split_once('\t').unwrap_or_default();
    let mut values = values.split('\t');
    (0..FIELDS).all(|field| values.next().is_some_and(|value| belongs(value, key, field)))
        && values.next().is_none()
}
