//! `cellfs wal`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use crate::disk::{Disk, LocalDisk};
use crate::error::Error;
use crate::formats::lines::write_raw_cell;
use crate::model::{Cell, TableName};
use crate::wal::hbase::LogReader;
use crate::wal::{self, Segment};

#[derive(clap::Args)]
pub struct Arguments {
    /// A log file of cellfs or of HBase, from WALs/, oldWALs/ or recovered.edits/
    file: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    // A compressed log is read differently in `recovered.edits`, so its whole path matters.
    let (disk, path) = (LocalDisk::new(""), std::path::absolute(&arguments.file)?);
    let (mut out, mut line) = (BufWriter::with_capacity(128 << 10, io::stdout().lock()), Vec::new());
    let mut print = |table: &str, region: &str, cell: Cell<'_>| {
        line.clear();
        write!(line, "{table}\t{region}\t{}\t", cell.seq.0)?;
        write_raw_cell(&mut line, cell);
        out.write_all(&line)
    };
    let mut status = ExitCode::SUCCESS;
    let mut report = |damage: Error| {
        eprintln!("cellfs: {damage}");
        status = ExitCode::FAILURE;
    };

    let file = disk.open(&path)?;
    if wal::is_segment(&*file) {
        for record in Segment::read(&disk, &path)?.records() {
            let Ok(record) = record.map_err(&mut report) else { continue };
            let table = TableName::new(record.namespace, record.table)?.to_string();
            record.cells().try_for_each(|cell| print(&table, "", cell))?;
        }
    } else {
        let mut reader = LogReader::open(file)?;
        while let Some(entry) = reader.next_entry().transpose() {
            let Ok(entry) = entry.map_err(&mut report) else { continue };
            entry.cells().try_for_each(|cell| print(&entry.table, &entry.region, cell))?;
        }
    }
    out.flush()?;
    Ok(status)
}
