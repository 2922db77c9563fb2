//! Runs a bash script against a real mount of its own, under a watchdog.
//!
//! `fixture.sh` tells what a script finds: its variables, and the words that it checks things with.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, waitid};
use tempfile::TempDir;

/// Only a hang should reach this, however busy the machine.
const WATCHDOG_SECONDS: u64 = 300;

/// Mounts a new store, runs the script, and unmounts. Panics if any of its commands fails.
#[track_caller]
pub fn run(script: &str) {
    run_for(WATCHDOG_SECONDS, script);
}

/// For a script that may take longer. Its output is shown under `--nocapture`.
#[track_caller]
pub fn run_for(watchdog_seconds: u64, script: &str) {
    let case = Case(tempfile::Builder::new().prefix("cellfs-").tempdir().expect("no scratch directory"));
    let status = case.run(watchdog_seconds, script).expect("cannot run the script");
    let log = fs::read(case.0.path().join("log")).expect("the script left no log");
    assert!(status.success(), "the script failed ({status}):\n{}", String::from_utf8_lossy(&log));
    print!("{}", String::from_utf8_lossy(&log));
}

/// A scratch directory. Dropping it ends the daemons and mounts that were left in it.
struct Case(TempDir);

impl Case {
    fn run(&self, watchdog_seconds: u64, script: &str) -> std::io::Result<ExitStatus> {
        let dir = self.0.path().canonicalize()?;
        fs::write(dir.join("fixture.sh"), include_str!("fixture.sh"))?;
        fs::write(dir.join("script"), unindented(script))?;
        fs::create_dir(dir.join("bin"))?;
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_cellfs"), dir.join("bin/cellfs"))?;
        let log = File::options().create(true).append(true).open(dir.join("log"))?;

        // The watchdog is a process, so that it outlives a test run that is itself interrupted.
        let mut watchdog = Command::new("timeout")
            .args(["--verbose", "--kill-after=5", &watchdog_seconds.to_string(), "bash", "-c"])
            .arg(r#". "$CASE/fixture.sh"; set_up; . "$CASE/script"; tear_down"#)
            .env("CASE", &dir)
            .env("PROJECT", env!("CARGO_MANIFEST_DIR"))
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log)
            .process_group(0)
            .spawn()?;
        // Not reaped yet, so that the group's id cannot pass to a stranger before the group is ended.
        let group = Pid::from_child(&watchdog);
        waitid(WaitId::Pid(group), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT)?;
        kill_process_group(group, Signal::KILL)?;
        watchdog.wait()
    }
}

impl Drop for Case {
    fn drop(&mut self) {
        let Ok(dir) = self.0.path().canonicalize() else { return };
        end_detached_daemons(&dir);
        let mounts = fs::read_to_string("/proc/self/mounts").unwrap_or_default();
        for mount_point in mounts.lines().rev().filter_map(|line| line.split(' ').nth(1)) {
            if Path::new(mount_point).starts_with(&dir) {
                // A failure here has printed its reason, and must not hide the test's own.
                let _ = Command::new("fusermount3").args(["-u", "-z", mount_point]).status();
            }
        }
    }
}

/// Takes the first line's indentation off every line, for the sake of here-documents.
fn unindented(script: &str) -> String {
    let margin = &script[..script.len() - script.trim_start().len()];
    if margin.starts_with('\n') { script.replace(margin, "\n") } else { script.to_owned() }
}

/// Those that left the script's process group. One that has ended may have passed its pid on, so its
/// arguments must still name this case.
fn end_detached_daemons(dir: &Path) {
    let pids = fs::read_to_string(dir.join("detached")).unwrap_or_default();
    for pid in pids.lines().filter_map(|line| Pid::from_raw(line.parse().ok()?)) {
        let arguments = fs::read_to_string(format!("/proc/{pid}/cmdline")).unwrap_or_default();
        if arguments.split('\0').any(|argument| Path::new(argument).starts_with(dir)) {
            let _ = kill_process(pid, Signal::KILL);
        }
    }
}
