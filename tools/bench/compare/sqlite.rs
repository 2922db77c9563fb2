//! SQLite's `select *` from a table clustered by key, printing the same bytes as `rows.tsv` and `rows.csv`.

use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};

use crate::figures::{Figures, rate};
use crate::orders;
use crate::plan::Plan;
use crate::system::{self, CHUNK_BYTES};
use crate::workload::Workload::{Scan, ScanCsv};

/// Rows go in by key, which leaves the pages full and in order: SQLite's best case.
const LOAD: &[&str] = &[
    ".import --schema temp /dev/stdin input",
    "CREATE TABLE orders (row PRIMARY KEY, [info:amount], [info:city], [info:customer], [info:status])
     WITHOUT ROWID",
    "INSERT INTO orders SELECT id, amount, city, customer, status FROM input ORDER BY id",
];

pub fn measure(plan: &Plan, dir: &Path) -> Result<Figures> {
    let mut figures = Figures::default();
    let workloads = plan.among(&[Scan, ScanCsv]);
    if workloads.is_empty() {
        return Ok(figures);
    }
    let sqlite = || {
        let mut command = Command::new("sqlite3");
        command
            .args(["-bail", "-init", "/dev/null", "-batch", "-tabs", "-header"])
            .arg(dir.join("orders.db"));
        command
    };
    system::output(sqlite().args(LOAD).stdin(File::open(&plan.orders.path)?))?;

    let mut buffer = vec![0; CHUNK_BYTES];
    for workload in workloads {
        // SQLite's own CSV would quote all that is not ASCII.
        let separator = if workload == Scan { "\t" } else { "," };
        let expected = orders::checksum(&plan.orders.sorted, separator);
        for _ in 0..plan.rounds {
            let figure = rate(plan.orders.rows(), || {
                let mut select = sqlite()
                    .args(["-separator", separator, "SELECT * FROM orders"])
                    .stdout(Stdio::piped())
                    .spawn()?;
                let found = system::checksum(select.stdout.take().expect("it is piped"), &mut buffer);
                ensure!(select.wait()?.success() && found? == expected, "the output is not the orders");
                Ok(())
            })?;
            figures.record(workload, figure)?;
        }
    }
    Ok(figures)
}
