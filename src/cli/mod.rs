//! The `cellfs` command: its arguments, and a file for each subcommand.

mod daemon;
mod hfile;
mod mount;
mod options;
mod umount;

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// HBase's table store as a directory.
///
/// Exit status: 0 is success, 1 a failure, 2 wrong usage.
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
    /// Print an HFile's cells: row, column, timestamp, value and kind, between tabs
    Hfile(hfile::Arguments),
}

pub fn main() -> ExitCode {
    env_logger::Builder::from_env(env_logger::Env::default().default_filter_or("cellfs=warn")).init();
    let result = match Arguments::parse().command {
        Command::Mount(arguments) => mount::run(arguments),
        Command::Umount(arguments) => umount::run(&arguments).map(|()| ExitCode::SUCCESS),
        Command::Hfile(arguments) => hfile::run(&arguments).map(|()| ExitCode::SUCCESS),
    };
    result.unwrap_or_else(|error| {
        // The reader has what it wanted, as with `| head`.
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        eprintln!("cellfs: {error:#}");
        ExitCode::FAILURE
    })
}
