//! Real HBase, standalone and with its defaults. `tools/peers/Bench.java` is the client.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::Result;

use crate::figures::Figures;
use crate::plan::{Pick, Plan};
use crate::system;
use crate::workload::Workload::{self, *};

const CLIENT_WORKLOADS: &[Workload] =
    &[Disk, Scan, Count, ReadCell, Scan50, Stream50, WriteCell, PutLine, PutStream];

pub fn measure(plan: &Plan, dir: &Path) -> Result<Figures> {
    let mut figures = Figures::default();
    for round in 0..plan.rounds_for(&[Start, IdleMemory]) {
        let start = Instant::now();
        let server = Server::start(dir.join(format!("empty{round}")), "")?;
        figures.record(Start, start.elapsed().as_secs_f64())?;
        figures.record(IdleMemory, system::idle_memory_bytes(&server.pid()?)?)?;
    }

    // With a slab of 2 MiB for each memstore, a thousand regions would fill the heap.
    for (name, workloads, settings) in
        [("loaded", CLIENT_WORKLOADS, ""), ("regions", &[Hbck], "hbase.hregion.memstore.mslab.enabled=false")]
    {
        let workloads = plan.among(workloads);
        if workloads.is_empty() {
            continue;
        }
        write_picks(plan, &workloads, dir)?;
        let server = Server::start(dir.join(name), settings)?;
        let mut client = server.command("java");
        client.arg(system::in_tools("peers/Bench.java")).arg(&plan.orders.path).arg(dir);
        client.args([plan.rounds, plan.streamed().len()].map(|number| number.to_string()));
        client.args(workloads.iter().map(Workload::to_string));
        figures.record_lines(&system::output(&mut client)?)?;
    }
    // These pairs are one operation to HBase, and the later of each meets a warmer JVM.
    for (earlier, later) in [(Scan50, Stream50), (WriteCell, PutLine)] {
        if let Some(warmer) = figures.get(later) {
            figures.record(earlier, warmer)?;
        }
    }
    Ok(figures)
}

fn write_picks(plan: &Plan, workloads: &[Workload], dir: &Path) -> Result<()> {
    let line = |pick: &Pick| format!("{}\t{}\t{}\n", pick.key, pick.amount, pick.rows_from_key.len());
    for &workload in workloads {
        for round in 0..plan.rounds {
            let lines: String = plan.picks(workload, round).iter().map(line).collect();
            fs::write(dir.join(format!("{workload}-{round}")), lines)?;
        }
    }
    Ok(())
}

struct Server {
    dir: PathBuf,
}

impl Server {
    fn start(dir: PathBuf, settings: &str) -> Result<Self> {
        let server = Self { dir };
        system::output(server.command("standalone").env("SETTINGS", settings))?;
        Ok(server)
    }

    fn pid(&self) -> Result<String> {
        Ok(fs::read_to_string(self.dir.join("master.pid"))?.trim_end().to_owned())
    }

    fn command(&self, verb: &str) -> Command {
        let mut command = system::tool("hbase");
        command.arg(verb).arg(&self.dir);
        command
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        system::tidy_up(&mut self.command("stop"));
    }
}
