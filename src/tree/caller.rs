//! The process behind a request.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use quick_cache::sync::Cache;

use crate::interrupt::Watch;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Caller {
    /// A thread's id, or 0 from another pid namespace.
    pub pid: u32,
    pub uid: u32,
    /// The same for all threads of a process, in any namespace. Only writes and closes carry it.
    pub owner: Option<u64>,
}

/// The kernel's `PF_SIGNALED`.
const ENDED_BY_SIGNAL: u64 = 0x400;

impl Caller {
    /// For work that is safe to stop. The kernel would have us stop for any signal, and programs that take a timer's
    /// or a child's in their stride would then fail.
    pub(super) fn watch(self) -> Watch {
        Watch::new(self.pid, |thread| is_told_to_stop(thread).unwrap_or(false))
    }

    /// One that cannot be seen counts as running.
    pub(super) fn is_running(self) -> bool {
        self.pid == 0 || Path::new(&format!("/proc/{}", self.pid)).exists()
    }

    pub(super) fn is_same_process(self, thread: u32) -> bool {
        self.pid == thread || Path::new(&format!("/proc/{}/task/{thread}", self.pid)).exists()
    }

    /// Whether a signal is ending the process, which is waiting for its `close`. One that cannot be seen counts
    /// as finished.
    pub(super) fn is_killed(self) -> bool {
        self.is_exiting() && self.dies_of_signal().unwrap_or(false)
    }

    /// A process gives up its memory before its files. This must be asked first: `stat` waits for an `exec`,
    /// which may be waiting for this very close.
    fn is_exiting(self) -> bool {
        // Opening it costs as much as the rest of a put. A descriptor stays with its process, whoever gets the pid.
        static OPEN: LazyLock<Cache<u32, Arc<File>>> = LazyLock::new(|| Cache::new(16));
        let mut size = [0; 2];
        let mut read = || {
            OPEN.get_or_insert_with(&self.pid, || {
                File::open(format!("/proc/{}/statm", self.pid)).map(Arc::new)
            })?
            .read_exact_at(&mut size, 0)
        };
        let read = read().or_else(|_| {
            OPEN.remove(&self.pid);
            read()
        });
        read.is_ok() && size == *b"0 "
    }

    fn dies_of_signal(self) -> Option<bool> {
        let stat = fs::read(format!("/proc/{}/stat", self.pid)).ok()?;
        let after_name = str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?;
        let field = |number: usize| after_name.split_whitespace().nth(number - 3)?.parse::<u64>().ok();
        // The flag is also set in the other threads of a process that exits normally. The exit status tells
        // the two apart, but only the process's user and root can see it.
        let own_uid = rustix::process::geteuid();
        let sees_status = own_uid.is_root() || own_uid.as_raw() == self.uid;
        Some(if sees_status { field(52)? & 0x7f != 0 } else { field(9)? & ENDED_BY_SIGNAL != 0 })
    }
}

/// The kernel adds SIGKILL to the pending signals of every thread of a process that any signal will end.
fn is_told_to_stop(thread: u32) -> Option<bool> {
    let status = fs::read(format!("/proc/{thread}/status")).ok()?;
    let status = String::from_utf8_lossy(&status);
    let signals =
        |set| u64::from_str_radix(status.lines().find_map(|line| line.strip_prefix(set))?.trim(), 16).ok();
    let pending = (signals("SigPnd:")? | signals("ShdPnd:")?) & !signals("SigBlk:")?;
    Some([libc::SIGINT, libc::SIGTERM, libc::SIGKILL].iter().any(|signal| pending >> (signal - 1) & 1 == 1))
}
