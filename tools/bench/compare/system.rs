//! Programs, processes and files of this machine.

use std::fs::{self, File};
use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use crc_fast::{CrcAlgorithm, Digest};
use rustix::fs::{Advice, fadvise};

/// What `cat` reads and writes at a time.
pub const CHUNK_BYTES: usize = 128 << 10;
const CHECKSUM: CrcAlgorithm = CrcAlgorithm::Crc32Iscsi;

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

/// The file itself, or all those beneath a directory.
pub fn files_in(path: &Path) -> Result<Vec<PathBuf>> {
    if path.is_file() {
        return Ok(vec![path.to_owned()]);
    }
    let nested: Result<Vec<_>> = fs::read_dir(path)?.map(|entry| files_in(&entry?.path())).collect();
    Ok(nested?.concat())
}

pub fn disk_bytes(path: &Path) -> Result<f64> {
    files_in(path)?.iter().map(|file| Ok(file.metadata()?.len() as f64)).sum()
}

/// The kernel keeps dirty pages, so the files must have been synced.
pub fn evict_from_page_cache(dir: &Path) -> Result<()> {
    files_in(dir)?.iter().try_for_each(|file| Ok(fadvise(File::open(file)?, 0, None, Advice::DontNeed)?))
}

/// Syncs them too, so that nothing timed pays for writing them back.
pub fn write_lines(path: &Path, mut lines: impl Iterator<Item = String>) -> Result<()> {
    let mut file = BufWriter::with_capacity(CHUNK_BYTES, File::create(path)?);
    lines.try_for_each(|line| writeln!(file, "{line}"))?;
    Ok(file.into_inner()?.sync_all()?)
}

/// Reads to the end, with no call but `read`.
pub fn read_pieces(mut input: impl Read, buffer: &mut [u8], mut take: impl FnMut(&[u8])) -> Result<()> {
    loop {
        match input.read(buffer)? {
            0 => return Ok(()),
            length => take(&buffer[..length]),
        }
    }
}

/// Reads to the end. The hardware CRC costs little enough to be timed with the reading.
pub fn checksum(input: impl Read, buffer: &mut [u8]) -> Result<u64> {
    let mut digest = Digest::new(CHECKSUM);
    read_pieces(input, buffer, |piece| digest.update(piece))?;
    Ok(digest.finalize())
}

/// The [`checksum`] of a file that has these pieces.
pub fn checksum_of(pieces: impl IntoIterator<Item: AsRef<[u8]>>) -> u64 {
    let mut digest = Digest::new(CHECKSUM);
    pieces.into_iter().for_each(|piece| digest.update(piece.as_ref()));
    digest.finalize()
}
