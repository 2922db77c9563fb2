//! What is measured.

use std::fmt;

use clap::ValueEnum;

/// In the order that they run: reads come before the writes that would change their answers, and the
/// listing comes after all that counts on the kernel not knowing a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Workload {
    Start,
    IdleMemory,
    Import,
    ImportMemory,
    Disk,
    Scan,
    Count,
    DeepCheck,
    ReadCell,
    #[value(name = "scan-50")]
    Scan50,
    #[value(name = "stream-50")]
    Stream50,
    WriteCell,
    PutLine,
    List,
    PutStream,
    Hbck,
    AbsentRow,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    /// So many of the named things a second.
    Rate(&'static str),
    Seconds,
    Bytes,
}

impl Workload {
    pub fn title_and_unit(self) -> (&'static str, Unit) {
        match self {
            Self::Start => ("Start on an empty store", Unit::Seconds),
            Self::IdleMemory => ("Resident memory when idle", Unit::Bytes),
            Self::Import => ("Import by `cp` into `import/`", Unit::Rate("rows")),
            Self::ImportMemory => ("Peak resident memory of the import", Unit::Bytes),
            Self::Disk => ("The table on disk, after the load", Unit::Bytes),
            Self::Scan => ("Full scan, `stream/rows.tsv`", Unit::Rate("rows")),
            Self::Count => ("`stream/count`", Unit::Rate("rows")),
            Self::DeepCheck => ("`cellfs hbck --deep`, to set beside the full scan", Unit::Rate("rows")),
            Self::Hbck => ("`cellfs hbck` of 1,000 regions; HBaseFsck in a warm JVM", Unit::Seconds),
            Self::ReadCell => ("Read a cell that the kernel has not seen", Unit::Rate("reads")),
            Self::Scan50 => ("50 rows from a random key, under `scan/`", Unit::Rate("scans")),
            Self::Stream50 => ("50 rows from a random key, under `stream/`", Unit::Rate("scans")),
            Self::WriteCell => ("Write a cell by open, write and close", Unit::Rate("writes")),
            Self::PutLine => ("`put`, one line a write", Unit::Rate("writes")),
            Self::AbsentRow => {
                ("The library: get an absent row, from eight overlapping files", Unit::Rate("gets"))
            }
            Self::List => ("`ls -f rows`", Unit::Rate("rows")),
            Self::PutStream => ("`put`, streamed", Unit::Rate("rows")),
        }
    }

    /// How many random rows a round visits: enough for a JVM to be warm by the last round.
    pub fn picks_per_round(self) -> usize {
        match self {
            Self::ReadCell | Self::WriteCell | Self::PutLine => 30_000,
            Self::AbsentRow => 100_000,
            Self::Scan50 | Self::Stream50 => 10_000,
            _ => 0,
        }
    }

    pub fn writes_picks(self) -> bool {
        matches!(self, Self::WriteCell | Self::PutLine)
    }
}

/// The name on the command line, which the peers' own drivers use too.
impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.to_possible_value().expect("no workload is hidden").get_name())
    }
}
