//! The workloads as file operations, the same for cellfs and for the do-nothing server.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rust_decimal::Decimal;

use crate::figures::{Figures, rate};
use crate::orders::{self, Order};
use crate::plan::{Pick, Plan, SHORT_SCAN_ROWS};
use crate::system::{self, CHUNK_BYTES};
use crate::workload::Workload;

/// Where the orders are, beneath a mount point or a store.
pub const TABLE: &str = "data/default/orders";
pub const TABLE_NAME: &str = "orders";

pub struct Mount<'a> {
    pub path: &'a Path,
    /// Whether what is read back can be checked.
    pub keeps_data: bool,
}

impl Mount<'_> {
    pub fn measure(&self, plan: &Plan, workloads: &[Workload], figures: &mut Figures) -> Result<()> {
        for workload in plan.among(workloads) {
            for round in 0..plan.rounds {
                let figure =
                    self.round(plan, workload, round).with_context(|| format!("{workload} failed"))?;
                figures.record(workload, figure)?;
            }
        }
        Ok(())
    }

    fn round(&self, plan: &Plan, workload: Workload, round: usize) -> Result<f64> {
        let (picks, rows, sorted) = (plan.picks(workload, round), plan.orders.rows(), &plan.orders.sorted);
        match workload {
            Workload::Scan => self.query(rows, "rows.tsv", orders::checksum(sorted, "\t")),
            Workload::ScanCsv => self.query(rows, "rows.csv", orders::checksum(sorted, ",")),
            Workload::Sum => self.sum(sorted),
            Workload::Where => {
                let customer = plan.orders.sought_customer();
                let matches: Vec<Order> =
                    sorted.iter().copied().filter(|order| order.customer() == customer).collect();
                self.query(
                    rows,
                    &format!("where=info:customer={customer}/rows.tsv"),
                    orders::checksum(&matches, "\t"),
                )
            }
            Workload::Count => rate(rows, || self.expect_count(&self.path.join(TABLE), rows)),
            Workload::ReadCell => self.read_cells(&picks),
            Workload::Scan50 => self.short_scans("scan", &picks),
            Workload::Stream50 => self.short_scans("stream", &picks),
            Workload::WriteCell => self.write_cells(&picks),
            Workload::PutLine => self.put_lines(&picks),
            Workload::List => self.list(rows),
            Workload::PutStream => self.put_stream(&format!("streamed{round}"), plan.streamed()),
            _ => unreachable!("{workload} is not a file operation"),
        }
    }

    fn query(&self, rows: usize, query: &str, checksum: u64) -> Result<f64> {
        read_files(rows, &[(self.in_table("stream").join(query), checksum)])
    }

    fn sum(&self, orders: &[Order]) -> Result<f64> {
        let expected: Decimal =
            orders.iter().map(|order| order.amount().parse::<Decimal>()).sum::<Result<_, _>>()?;
        rate(orders.len(), || {
            let sum: Decimal =
                fs::read_to_string(self.in_table("stream/sum=info:amount"))?.trim_end().parse()?;
            ensure!(sum == expected, "the sum is {sum}, not {expected}");
            Ok(())
        })
    }

    /// One read each: a short read of a file is the whole of it.
    fn read_cells(&self, picks: &[Pick]) -> Result<f64> {
        let (paths, mut buffer) = (self.cell_paths(picks), [0; 4096]);
        rate(picks.len(), || {
            for (path, pick) in paths.iter().zip(picks) {
                let length = File::open(path)?.read(&mut buffer)?;
                let right = &buffer[..length] == pick.amount.as_bytes();
                ensure!(right || !self.keeps_data, "{} is not {}", path.display(), pick.amount);
            }
            Ok(())
        })
    }

    fn write_cells(&self, picks: &[Pick]) -> Result<f64> {
        let paths = self.cell_paths(picks);
        let write = |(path, pick): (&PathBuf, &Pick)| Ok(fs::write(path, &pick.amount)?);
        let rate = rate(picks.len(), || paths.iter().zip(picks).try_for_each(write))?;
        self.expect_stored(picks).and(Ok(rate))
    }

    fn put_lines(&self, picks: &[Pick]) -> Result<f64> {
        let line = |pick: &Pick| format!("{}\tinfo:amount\t{}\n", pick.key, pick.amount);
        let lines: Vec<String> = picks.iter().map(line).collect();
        let rate =
            rate(picks.len(), || write_each(&self.in_table("put"), lines.iter().map(String::as_bytes)))?;
        self.expect_stored(picks).and(Ok(rate))
    }

    fn put_stream(&self, name: &str, orders: &[Order]) -> Result<f64> {
        let table = self.path.join(TABLE).with_file_name(name);
        fs::create_dir_all(&table)?;
        let lines: String = orders.iter().flat_map(|order| order.put_lines()).collect();
        let rate =
            rate(orders.len(), || write_each(&table.join("put"), lines.as_bytes().chunks(CHUNK_BYTES)))?;
        self.expect_count(&table, orders.len()).and(Ok(rate))
    }

    fn short_scans(&self, directory: &str, picks: &[Pick]) -> Result<f64> {
        let path = |key| self.in_table(&format!("{directory}/start={key}/limit={SHORT_SCAN_ROWS}/rows.tsv"));
        let files: Vec<_> =
            picks.iter().map(|pick| (path(pick.key), orders::checksum(pick.rows_from_key, "\t"))).collect();
        read_files(picks.len(), &files)
    }

    fn list(&self, rows: usize) -> Result<f64> {
        rate(rows, || {
            let listing = system::output(Command::new("ls").arg("-f").arg(self.in_table("rows")))?;
            let listed = listing.lines().filter(|name| !name.starts_with('.')).count();
            ensure!(listed == rows, "{listed} rows were listed, not {rows}");
            Ok(())
        })
    }

    fn expect_stored(&self, picks: &[Pick]) -> Result<()> {
        if self.keeps_data { self.read_cells(picks).map(drop) } else { Ok(()) }
    }

    pub fn expect_count(&self, table: &Path, rows: usize) -> Result<()> {
        if self.keeps_data {
            let count = fs::read_to_string(table.join("stream/count"))?;
            ensure!(count.trim_end() == rows.to_string(), "the count is {count:?}, not {rows}");
        }
        Ok(())
    }

    fn cell_paths(&self, picks: &[Pick]) -> Vec<PathBuf> {
        picks.iter().map(|pick| self.in_table(&format!("rows/{}/info:amount", pick.key))).collect()
    }

    fn in_table(&self, path: &str) -> PathBuf {
        self.path.join(TABLE).join(path)
    }
}

/// Reads each file to its end, and checks it against its checksum.
pub fn read_files(items: usize, files: &[(PathBuf, u64)]) -> Result<f64> {
    let mut buffer = vec![0; CHUNK_BYTES];
    rate(items, || {
        for (path, checksum) in files {
            let found = system::checksum(File::open(path)?, &mut buffer)?;
            ensure!(found == *checksum, "{} does not hold the rows that it should", path.display());
        }
        Ok(())
    })
}

pub fn write_each<'a>(path: &Path, mut pieces: impl Iterator<Item = &'a [u8]>) -> Result<()> {
    let mut file = File::create(path)?;
    Ok(pieces.try_for_each(|piece| file.write_all(piece))?)
}
