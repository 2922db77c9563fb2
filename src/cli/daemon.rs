//! Going into the background. A fork would lose the threads, so the command runs itself again.

use std::fs::File;
use std::io::{self, Read, Write};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result};

/// Marks the second run.
const VARIABLE: &str = "CELLFS_DAEMON";

pub fn is_daemon() -> bool {
    std::env::var_os(VARIABLE).is_some()
}

/// Returns when the daemon is ready, or has ended after printing why it cannot be.
pub fn start() -> Result<ExitCode> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(std::env::args_os().skip(1)).env(VARIABLE, "1").stdin(Stdio::null()).stdout(Stdio::piped());
    let mut daemon = command.spawn().context("cannot start the daemon")?;
    if daemon.stdout.take().expect("it was piped").read(&mut [0])? > 0 {
        return Ok(ExitCode::SUCCESS);
    }
    let status = daemon.wait()?;
    status
        .code()
        .filter(|&code| code != 0)
        .map(|code| ExitCode::from(code as u8))
        .with_context(|| format!("the daemon ended: {status}"))
}

/// Leaves the terminal and the caller's pipes, so that `$(cellfs mount ...)` returns, and reports readiness.
pub fn detach() -> Result<()> {
    rustix::process::setsid()?;
    std::env::set_current_dir("/")?;
    let null = File::options().write(true).open("/dev/null")?;
    rustix::stdio::dup2_stderr(&null)?;
    io::stdout().write_all(b"\n")?;
    Ok(rustix::stdio::dup2_stdout(&null)?)
}
