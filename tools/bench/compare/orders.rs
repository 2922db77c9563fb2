//! The input, and the answers that it should give.

use std::fs::{self, File};
use std::iter::once;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::system;

/// The first line of `rows.tsv`.
pub const HEADER: &str = "row\tinfo:amount\tinfo:city\tinfo:customer\tinfo:status\n";

pub struct Orders {
    pub path: PathBuf,
    pub input_header: &'static str,
    /// As in the file, where they are unsorted.
    pub unsorted: Vec<Order>,
    pub sorted: Vec<Order>,
}

/// A line of the file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Order(&'static str);

impl Orders {
    /// Runs `tools/orders`, unless `dir` has its output from an earlier run.
    pub fn generate(dir: &Path, rows: usize) -> Result<Self> {
        let path = dir.join(format!("orders-{rows}.tsv"));
        if !path.exists() {
            let unfinished = path.with_extension("part");
            system::output(system::tool("orders").arg(rows.to_string()).stdout(File::create(&unfinished)?))?;
            fs::rename(unfinished, &path)?;
        }
        let text = fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let mut lines = text.leak().lines();
        let input_header = lines.next().context("the orders have no header")?;
        let unsorted: Vec<Order> = lines.map(Order).collect();
        let mut sorted = unsorted.clone();
        // Keys have one length, so lines sort as their keys do.
        sorted.sort_unstable();
        Ok(Self { path, input_header, unsorted, sorted })
    }

    pub fn rows(&self) -> usize {
        self.sorted.len()
    }

    /// Whom `where=` looks for: `user77`, or the next who has an order.
    pub fn sought_customer(&self) -> &'static str {
        let customers = self.unsorted.iter().map(|order| order.customer());
        customers.filter(|&customer| customer >= "user77").min().expect("a quarter of them are")
    }
}

impl Order {
    /// The key, and the values in the order of [`HEADER`].
    fn fields(self) -> [&'static str; 5] {
        let mut fields = self.0.split('\t');
        let [key, customer, city, amount, status] = [(); 5].map(|()| fields.next().expect("five fields"));
        [key, amount, city, customer, status]
    }

    pub fn key(self) -> &'static str {
        self.fields()[0]
    }

    pub fn amount(self) -> &'static str {
        self.fields()[1]
    }

    pub fn customer(self) -> &'static str {
        self.fields()[3]
    }

    /// With no newline.
    pub fn input_line(self) -> &'static str {
        self.0
    }

    pub fn tsv_line(self) -> String {
        self.fields().join("\t") + "\n"
    }

    /// A line for `put` for each cell.
    pub fn put_lines(self) -> impl Iterator<Item = String> {
        let [key, values @ ..] = self.fields();
        let columns = HEADER.trim_end().split('\t').skip(1);
        columns.zip(values).map(move |(column, value)| format!("{key}\t{column}\t{value}\n"))
    }
}

/// The checksum that `rows.tsv` should have for these rows, or with a comma `rows.csv`: no value needs quotes.
pub fn checksum(orders: &[Order], separator: &str) -> u64 {
    let lines = once(HEADER.to_owned()).chain(orders.iter().map(|order| order.tsv_line()));
    system::checksum_of(lines.map(|line| line.replace('\t', separator)))
}
