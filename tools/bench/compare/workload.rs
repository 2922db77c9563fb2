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
    ScanCsv,
    Count,
    Sum,
    Where,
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
    YcsbA,
    #[value(name = "ycsb-a-8")]
    YcsbA8,
    YcsbB,
    #[value(name = "ycsb-b-8")]
    YcsbB8,
    YcsbC,
    #[value(name = "ycsb-c-8")]
    YcsbC8,
    YcsbD,
    #[value(name = "ycsb-d-8")]
    YcsbD8,
    YcsbE,
    #[value(name = "ycsb-e-8")]
    YcsbE8,
    YcsbF,
    #[value(name = "ycsb-f-8")]
    YcsbF8,
    YcsbTail,
    #[value(name = "ycsb-tail-8")]
    YcsbTail8,
    Hbck,
    AbsentRow,
    // These four have the names that `db_bench` gives them.
    #[value(name = "fillrandom")]
    FillRandom,
    #[value(name = "readrandom")]
    ReadRandom,
    #[value(name = "seekrandom")]
    SeekRandom,
    #[value(name = "readseq")]
    ReadSeq,
    // From here on there is no peer, and the figures go in tables of their own.
    Growth,
    ShapePlain,
    #[value(name = "shape-10b")]
    ShapeTiny,
    #[value(name = "shape-1kb")]
    ShapeKilobyte,
    #[value(name = "shape-1mb")]
    ShapeMegabyte,
    ShapeWide,
    ShapeSequential,
    ShapeVersions,
    ShapeDeletes,
    ShapeOverlapping,
    ShapeCold,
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
            Self::ScanCsv => ("Full scan, `stream/rows.csv`", Unit::Rate("rows")),
            Self::Sum => ("`stream/sum=info:amount`", Unit::Rate("rows")),
            Self::Where => ("One customer's rows by `where=`, with no index", Unit::Rate("rows")),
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
            Self::YcsbA => ("YCSB A (half updates), 1 client", Unit::Rate("ops")),
            Self::YcsbA8 => ("YCSB A, 8 clients", Unit::Rate("ops")),
            Self::YcsbB => ("YCSB B (5% updates), 1 client", Unit::Rate("ops")),
            Self::YcsbB8 => ("YCSB B, 8 clients", Unit::Rate("ops")),
            Self::YcsbC => ("YCSB C (reads only), 1 client", Unit::Rate("ops")),
            Self::YcsbC8 => ("YCSB C, 8 clients", Unit::Rate("ops")),
            Self::YcsbD => ("YCSB D (latest rows), 1 client", Unit::Rate("ops")),
            Self::YcsbD8 => ("YCSB D, 8 clients", Unit::Rate("ops")),
            Self::YcsbE => ("YCSB E (short scans), 1 client", Unit::Rate("ops")),
            Self::YcsbE8 => ("YCSB E, 8 clients", Unit::Rate("ops")),
            Self::YcsbF => ("YCSB F (read, modify, write), 1 client", Unit::Rate("ops")),
            Self::YcsbF8 => ("YCSB F, 8 clients", Unit::Rate("ops")),
            Self::YcsbTail => ("YCSB A while compacting, 99th percentile, 1 client", Unit::Seconds),
            Self::YcsbTail8 => ("YCSB A while compacting, 99th percentile, 8 clients", Unit::Seconds),
            Self::FillRandom => ("The library: put at random keys", Unit::Rate("puts")),
            Self::ReadRandom => ("The library: get at random keys", Unit::Rate("gets")),
            Self::SeekRandom => ("The library: seek to random keys", Unit::Rate("seeks")),
            Self::ReadSeq => ("The library: full scan", Unit::Rate("rows")),
            Self::Growth => ("Growth", Unit::Rate("rows")),
            Self::ShapePlain => ("Plain: random keys, one value of 100 B", Unit::Rate("cells")),
            Self::ShapeTiny => ("Values of 10 B", Unit::Rate("cells")),
            Self::ShapeKilobyte => ("Values of 1 KB", Unit::Rate("cells")),
            Self::ShapeMegabyte => ("Values of 1 MB", Unit::Rate("cells")),
            Self::ShapeWide => ("Rows of 1,000 columns", Unit::Rate("cells")),
            Self::ShapeSequential => ("Sequential keys", Unit::Rate("cells")),
            Self::ShapeVersions => ("100 versions of each cell", Unit::Rate("cells")),
            Self::ShapeDeletes => ("Nine rows in ten deleted", Unit::Rate("cells")),
            Self::ShapeOverlapping => ("Eight overlapping files", Unit::Rate("cells")),
            Self::ShapeCold => ("A cold page cache", Unit::Rate("cells")),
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

    pub fn has_own_table(self) -> bool {
        self >= Self::Growth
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
