//! Programs, processes and files of this machine.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use crc_fast::{CrcAlgorithm, Digest};

/// What `cat` reads and writes at a time.
pub const CHUNK_BYTES: usize = 128 << 10;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Turns Ctrl-C into an error after the round, so that servers are stopped on the way out.
pub fn finish_tidily_when_interrupted() -> Result<()> {
    Ok(ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::Relaxed))?)
}

pub fn stop_if_interrupted() -> Result<()> {
    ensure!(!INTERRUPTED.load(Ordering::Relaxed), "interrupted");
    Ok(())
}

pub fn in_tools(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tools").join(name)
}

pub fn tool(name: &str) -> Command {
    Command::new(in_tools(name))
}

/// Runs a command that must succeed, and returns what it printed.
pub fn output(command: &mut Command) -> Result<String> {
    let output =
        command.stderr(Stdio::inherit()).output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed: {}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}

/// For a destructor, which can only report a failure.
pub fn tidy_up(command: &mut Command) {
    if let Err(error) = output(command) {
        eprintln!("{error:#}");
    }
}

/// The value on the first line of a file that starts with `name`.
pub fn field(file: impl AsRef<Path>, name: &str) -> Result<String> {
    let file = file.as_ref();
    let text = fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
    let value = text.lines().find_map(|line| line.strip_prefix(name));
    let value = value.with_context(|| format!("{} has no {name}", file.display()))?;
    Ok(value.trim_start_matches([':', ' ', '\t']).to_owned())
}

/// A field of procfs that is given in kB, in bytes.
pub fn size_field(file: impl AsRef<Path>, name: &str) -> Result<f64> {
    Ok(field(file, name)?.trim_end_matches(" kB").parse::<f64>()? * 1024.0)
}

/// Lets a server that has just started settle first.
pub fn idle_memory_bytes(pid: &str) -> Result<f64> {
    std::thread::sleep(Duration::from_millis(500));
    size_field(format!("/proc/{pid}/status"), "VmRSS")
}

pub fn peak_memory_bytes(pid: &str) -> Result<f64> {
    size_field(format!("/proc/{pid}/status"), "VmHWM")
}

pub fn disk_bytes(path: &Path) -> Result<f64> {
    if path.is_file() {
        return Ok(path.metadata()?.len() as f64);
    }
    fs::read_dir(path)?.map(|entry| disk_bytes(&entry?.path())).sum()
}

/// Reads to the end. The hardware CRC costs little enough to be timed with the reading.
pub fn checksum(mut input: impl Read, buffer: &mut [u8]) -> Result<u64> {
    let mut digest = Digest::new(CrcAlgorithm::Crc32Iscsi);
    loop {
        match input.read(buffer)? {
            0 => return Ok(digest.finalize()),
            length => digest.update(&buffer[..length]),
        }
    }
}
