//! Real HBase, standalone and with its defaults. `tools/peers/Bench.java` is the client.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::Result;

use crate::figures::Figures;
use crate::plan::{Pick, Plan};
use crate::workload::Workload::{self, *};
use crate::{system, ycsb};

const ORDERS_WORKLOADS: &[Workload] =
    &[Disk, Scan, ScanCsv, Count, Sum, Where, ReadCell, Scan50, Stream50, WriteCell, PutLine, PutStream];
/// Each pair is one operation to HBase, so the first stands for both.
const TWINS: [(Workload, Workload); 3] = [(Scan, ScanCsv), (Scan50, Stream50), (WriteCell, PutLine)];
const CLIENT_SOURCES: [&str; 3] = ["peers/Bench.java", "peers/Store.java", "peers/Ycsb.java"];

pub fn measure(plan: &Plan, dir: &Path) -> Result<Figures> {
    let mut figures = Figures::default();
    let first_twin =
        |workload| TWINS.iter().find(|twins| twins.1 == workload).map_or(workload, |twins| twins.0);
    let on_orders: BTreeSet<Workload> = plan.among(ORDERS_WORKLOADS).into_iter().map(first_twin).collect();
    // YCSB comes first, and leaves both JVMs warm for the rest.
    let workloads: Vec<Workload> = ycsb::workloads(plan).into_iter().chain(on_orders).collect();

    if !workloads.is_empty() || plan.rounds_for(&[Start, IdleMemory]) > 0 {
        let start = Instant::now();
        let server = Server::start(dir.join("loaded"), "")?;
        figures.record(Start, start.elapsed().as_secs_f64())?;
        figures.record(IdleMemory, system::idle_memory_bytes(&server.pid()?)?)?;
        if !workloads.is_empty() {
            write_picks(plan, &workloads, dir)?;
            write_ycsb(plan, dir)?;
            figures.record_lines(&server.run_client(plan, &workloads, dir)?)?;
        }
    }
    if plan.rounds_for(&[Hbck]) > 0 {
        // With a slab of 2 MiB for each memstore, a thousand regions would fill the heap.
        let server = Server::start(dir.join("regions"), "hbase.hregion.memstore.mslab.enabled=false")?;
        figures.record_lines(&server.run_client(plan, &[Hbck], dir)?)?;
    }
    for (first, second) in TWINS {
        if let Some(figure) = figures.get(first) {
            figures.record(second, figure)?;
        }
    }
    Ok(figures)
}

fn write_picks(plan: &Plan, workloads: &[Workload], dir: &Path) -> Result<()> {
    let line = |pick: &Pick| format!("{}\t{}\t{}", pick.key, pick.amount, pick.rows_from_key.len());
    for &workload in workloads.iter().filter(|workload| workload.picks_per_round() > 0) {
        for round in 0..plan.rounds {
            system::write_lines(
                &dir.join(format!("{workload}-{round}")),
                plan.picks(workload, round).iter().map(line),
            )?;
        }
    }
    Ok(())
}

fn write_ycsb(plan: &Plan, dir: &Path) -> Result<()> {
    let workloads = ycsb::workloads(plan);
    if workloads.is_empty() {
        return Ok(());
    }
    let records = ycsb::Records::new(plan);
    records.write_in(dir)?;
    let write = |name: String, workload, round| {
        let lists = records.operations(workload, round).into_iter().enumerate();
        let lines = lists.flat_map(|(client, list)| {
            list.into_iter().map(move |operation| format!("{client}\t{operation}"))
        });
        system::write_lines(&dir.join(name), lines)
    };
    for workload in workloads {
        (0..plan.rounds).try_for_each(|round| write(format!("{workload}-{round}"), workload, round))?;
        // As a round that no other list has.
        write(format!("{workload}-warm-up"), workload, plan.rounds)?;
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

    /// Returns its figures. `inputs` has the lists that the workloads need.
    fn run_client(&self, plan: &Plan, workloads: &[Workload], inputs: &Path) -> Result<String> {
        // Java 17 runs only single files from source. The settings' directory is on the class path.
        let mut javac = self.command("java");
        javac.args(["com.sun.tools.javac.Main", "-proc:none", "-d"]).arg(self.dir.join("conf"));
        system::output(javac.args(CLIENT_SOURCES.map(system::in_tools)))?;

        let mut client = self.command("java");
        client.arg("Bench").arg(&plan.orders.path).arg(inputs);
        client.args([plan.rounds, plan.streamed().len()].map(|number| number.to_string()));
        client.arg(plan.orders.sought_customer());
        system::output(client.args(workloads.iter().map(Workload::to_string)))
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
