//! A FUSE server that does nothing, mounted as cellfs is: what a path through the kernel costs.
//!
//! Every name exists, writes vanish, and every cell reads the same. It keeps no state but a counter.
//! Its threads, capabilities and open flags must follow those in `src/fuse/`. It sleeps between requests, as
//! FUSE servers usually do.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Result, ensure};
use fuser::*;

use crate::figures::Figures;
use crate::files::Mount;
use crate::plan::Plan;
use crate::workload::Workload::{List, PutLine, PutStream, ReadCell, WriteCell};

const TTL: Duration = Duration::from_secs(3600);
const VALUE: &[u8] = b"1234.56";

/// The server is a process of its own, as cellfs is.
pub fn measure(plan: &Plan, dir: &Path) -> Result<Figures> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("--serve-nothing").arg(dir).arg("--rows").arg(plan.orders.rows().to_string());
    // In its own group, so that Ctrl-C does not end it before it has unmounted.
    command.process_group(0);
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mounted = BufReader::new(server.stdout.take().expect("it is piped")).lines().next().is_some();

    let mut figures = Figures::default();
    let workloads = [ReadCell, WriteCell, PutLine, List, PutStream];
    let mount = Mount { path: dir, keeps_data: false };
    let outcome = if mounted { mount.measure(plan, &workloads, &mut figures) } else { Ok(()) };
    ensure!(server.wait()?.success(), "the server failed");
    outcome.and(Ok(figures))
}

/// Prints a line once mounted, and unmounts at the end of standard input.
pub fn serve(mount_point: &Path, rows: u64) -> Result<()> {
    let mut config = Config::default();
    config.n_threads = Some(std::thread::available_parallelism()?.get().clamp(2, 8) + 1);
    config.clone_fd = true;
    config.mount_options = vec![MountOption::NoAtime];
    let session = spawn_mount(Nothing { rows, inodes: AtomicU64::new(1) }, mount_point, &config)?;
    println!("mounted");
    io::stdin().read_to_end(&mut Vec::new())?;
    Ok(session.umount_and_join()?)
}

struct Nothing {
    rows: u64,
    inodes: AtomicU64,
}

/// The root is inode 1, so directories are odd.
fn attributes(ino: INodeNo) -> FileAttr {
    let is_dir = ino.0 % 2 == 1;
    FileAttr {
        ino,
        size: VALUE.len() as u64,
        blocks: 1,
        atime: UNIX_EPOCH,
        mtime: UNIX_EPOCH,
        ctime: UNIX_EPOCH,
        crtime: UNIX_EPOCH,
        kind: if is_dir { FileType::Directory } else { FileType::RegularFile },
        perm: 0o777,
        nlink: 1,
        uid: 0,
        gid: 0,
        rdev: 0,
        blksize: 128 << 10,
        flags: 0,
    }
}

impl Nothing {
    /// Offers names as long as the orders' keys, from `offset` on, until `add` says that the reply is full.
    fn list(&self, offset: u64, mut add: impl FnMut(INodeNo, u64, &str) -> bool) {
        let mut name = "k".repeat(26);
        for next in offset + 1..=self.rows {
            let mut digits = itoa::Buffer::new();
            let digits = digits.format(next);
            name.replace_range(name.len() - digits.len().., digits);
            if add(INodeNo(u64::MAX), next, &name) {
                break;
            }
        }
    }
}

impl Filesystem for Nothing {
    fn init(&mut self, _: &Request, config: &mut KernelConfig) -> io::Result<()> {
        // What the kernel refuses here, it refuses cellfs too.
        _ = config.add_capabilities(InitFlags::FUSE_ATOMIC_O_TRUNC);
        _ = config.add_capabilities(InitFlags::FUSE_PARALLEL_DIROPS);
        _ = config.add_capabilities(InitFlags::FUSE_HANDLE_KILLPRIV_V2);
        _ = config.set_max_background(256);
        _ = config.set_max_write(1 << 20);
        config.remove_capabilities(InitFlags::FUSE_ASYNC_DIO);
        Ok(())
    }

    fn lookup(&self, _: &Request, _: INodeNo, name: &OsStr, reply: ReplyEntry) {
        let is_file = name == "put" || name.as_encoded_bytes().contains(&b':');
        let ino = INodeNo(2 * self.inodes.fetch_add(1, Ordering::Relaxed) + u64::from(!is_file));
        reply.entry(&TTL, &attributes(ino), Generation(0));
    }

    fn getattr(&self, _: &Request, ino: INodeNo, _: Option<FileHandle>, reply: ReplyAttr) {
        reply.attr(&TTL, &attributes(ino));
    }

    fn open(&self, _: &Request, _: INodeNo, flags: OpenFlags, _: bool, reply: ReplyOpen) {
        let mut answer = FopenFlags::FOPEN_DIRECT_IO;
        answer.set(FopenFlags::FOPEN_NOFLUSH, flags.acc_mode() == OpenAccMode::O_RDONLY);
        reply.opened(FileHandle(0), answer);
    }

    fn read(
        &self,
        _: &Request,
        _: INodeNo,
        _: FileHandle,
        offset: u64,
        _: u32,
        _: OpenFlags,
        _: Option<LockOwner>,
        reply: ReplyData,
    ) {
        reply.data(if offset == 0 { VALUE } else { &[] });
    }

    fn write(
        &self,
        _: &Request,
        _: INodeNo,
        _: FileHandle,
        _: u64,
        data: &[u8],
        _: WriteFlags,
        _: OpenFlags,
        _: Option<LockOwner>,
        reply: ReplyWrite,
    ) {
        reply.written(data.len() as u32);
    }

    fn flush(&self, _: &Request, _: INodeNo, _: FileHandle, _: LockOwner, reply: ReplyEmpty) {
        reply.ok();
    }

    fn readdir(&self, _: &Request, _: INodeNo, _: FileHandle, offset: u64, mut reply: ReplyDirectory) {
        self.list(offset, |ino, next, name| reply.add(ino, next, FileType::Directory, name));
        reply.ok();
    }
}
