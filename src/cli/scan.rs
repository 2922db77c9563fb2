//! `cellfs scan`.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};

use super::losses::{self, PARTIAL_RESCUE};
use super::place::{self, CHUNK_BYTES, Mode, Purpose, TreePath};
use super::{Usage, segments};
use crate::model::TableName;
use crate::query::{self, Format, Query};

#[derive(clap::Args)]
#[command(override_usage = "cellfs scan <PLACE> <TABLE> [SEGMENT]... <FORMAT>", after_long_help = query::README)]
pub struct Arguments {
    /// A mount point, or a store's directory
    place: PathBuf,
    /// NAME or NAMESPACE:NAME
    #[arg(value_parser = TableName::parse)]
    table: TableName,
    /// As under scan/: segments such as prefix=11 and limit=10, and last a format such as rows.csv
    #[arg(required = true, value_name = "SEGMENT|FORMAT")]
    names: Vec<OsString>,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let (format, query) = arguments.names.split_last().expect("one is required");
    let format = segments::name(format);
    let what = "format, such as rows.csv, which must come last";
    match segments::known(&format, what, Format::parse(&format))? {
        Format::Parquet | Format::Xlsx if io::stdout().is_terminal() => {
            bail!(Usage("this format is binary, and is not for a terminal: redirect it to a file".to_owned()))
        }
        Format::Directory => {
            bail!(Usage("rows is a directory of a mount: use a format such as rows.csv".to_owned()))
        }
        _ => {}
    }
    let query = segments::check(query, "prefix=11", Query::narrow)?;
    let salvages = query.iter().any(|segment| segment == b"salvage");

    // The standard handle would look for line ends, and write each piece in two.
    let mut out = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    place::with(&arguments.place, Purpose::Read, |place| {
        let table = TreePath::table(&arguments.table);
        ensure!(
            place.exists(&table)?,
            "there is no table {} in {}",
            arguments.table,
            arguments.place.display()
        );
        let query = table.join("stream").join_all(query);
        let mut result = place.open(&query.join(format), Mode::READ)?;
        // They come first, since a reader that leaves early ends the command.
        let losses = if salvages { losses::of(place, &query)? } else { Vec::new() };
        losses.iter().for_each(|loss| eprintln!("cellfs: {loss}"));
        let mut buffer = vec![0; CHUNK_BYTES];
        while let length @ 1.. = result.read(&mut buffer)? {
            out.write_all(&buffer[..length]).context("cannot write the result")?;
        }
        Ok(if losses.is_empty() { ExitCode::SUCCESS } else { ExitCode::from(PARTIAL_RESCUE) })
    })
}
