//! The `cellfs` command: its arguments, and a file for each subcommand.

mod adopt;
mod daemon;
mod editor;
mod export;
mod hbck;
mod hfile;
mod import;
mod input;
mod losses;
mod mount;
mod options;
mod place;
mod scan;
mod script_files;
mod segments;
mod shell;
mod store;
mod umount;
mod wal;

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// HBase's table store as a directory.
///
/// Exit status: 0 is success, 1 a failure, 2 wrong usage, 3 a partial rescue.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Mount a store, creating it and the mount point if need be. Returns once the mount is usable
    Mount(mount::Arguments),
    /// Unmount a store. Returns once its daemon has flushed and let it go
    #[command(alias = "unmount")]
    Umount(umount::Arguments),
    /// Run statements of the HBase shell: typed, from a file, or from standard input
    Shell(shell::Arguments),
    /// Print the result of a query
    Scan(scan::Arguments),
    /// Load a file into a table, whole or not at all. Creates the table and the store if need be
    Import(import::Arguments),
    /// Write each table's schema and cells to a directory, as text
    Export(export::Arguments),
    /// Check a store or an HBase root, and say how each fault would be mended
    Hbck(hbck::CheckArguments),
    /// Mend all that a deep check finds. Nothing is deleted, and it can be undone
    Repair(hbck::RepairArguments),
    /// Copy a root that HBase wrote into a new, writable store
    Adopt(adopt::Arguments),
    /// Print an HFile's cells: row, column, timestamp, value and kind, between tabs
    Hfile(hfile::Arguments),
    /// Print a log's cells: table, region, sequence id, row, column, timestamp, value and kind, between tabs
    Wal(wal::Arguments),
}

/// Wrong usage that the parser of arguments cannot see.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Usage(String);

pub fn main() -> ExitCode {
    let command = Arguments::parse_from(hbck::respell(std::env::args_os())).command;
    // The tree logs each failure as a warning. Any command but a daemon prints its own.
    let filter = if let Command::Mount(_) = command { "cellfs=warn" } else { "cellfs=error" };
    env_logger::Builder::from_env(env_logger::Env::default().default_filter_or(filter)).init();
    let result = match command {
        Command::Mount(arguments) => mount::run(arguments),
        Command::Umount(arguments) => umount::run(&arguments).map(|()| ExitCode::SUCCESS),
        Command::Shell(arguments) => shell::run(&arguments),
        Command::Scan(arguments) => scan::run(&arguments),
        Command::Import(arguments) => import::run(&arguments).map(|()| ExitCode::SUCCESS),
        Command::Export(arguments) => export::run(&arguments),
        Command::Hbck(arguments) => hbck::check(&arguments),
        Command::Repair(arguments) => hbck::repair(&arguments),
        Command::Adopt(arguments) => adopt::run(&arguments),
        Command::Wal(arguments) => wal::run(&arguments),
        Command::Hfile(arguments) => hfile::run(&arguments).map(|()| ExitCode::SUCCESS),
    };
    result.unwrap_or_else(|error| {
        // The reader has what it wanted, as with `| head`.
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        eprintln!("cellfs: {error:#}");
        if let Some(interrupted) = error.downcast_ref::<input::Interrupted>() {
            interrupted.end_process();
        }
        if error.is::<Usage>() { ExitCode::from(2) } else { ExitCode::FAILURE }
    })
}
