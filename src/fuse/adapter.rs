//! One method for each request: unpack, call the tree, reply.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use fuser::{
    AccessFlags, Errno, FileAttr, FileHandle, FileType, Filesystem, FopenFlags, Generation, INodeNo,
    InitFlags, KernelConfig, LockOwner, Mode, OpenFlags, Owner, RenameFlags, ReplyAttr, ReplyCreate,
    ReplyData, ReplyDirectory, ReplyEmpty, ReplyEntry, ReplyOpen, ReplyStatfs, ReplyWrite, Request,
    SecurityContext, SetAttr, WriteFlags,
};

use super::dispatch::Dispatcher;
use super::errno::errno;
use crate::error::Result;
use crate::tree::{Access, Attr, Caching, Caller, Entry, Ino, Opened};

/// A listing names no inodes, which would pin one for each entry. Programs skip an entry whose number is 0.
const UNKNOWN_INO: INodeNo = INodeNo(u32::MAX as u64);
const BLOCK_BYTES: u64 = 4096;
/// Programs size their reads and writes by this, and each is a round trip.
const PREFERRED_IO_BYTES: u32 = 128 << 10;

pub(super) struct Adapter(pub Dispatcher);

fn caller(request: &Request) -> Caller {
    Caller { pid: request.pid(), uid: request.uid().unwrap_or_default(), owner: None }
}

fn access(flags: OpenFlags, mode: Mode) -> Access {
    let (has, direction) = (|flag| flags.0 & flag != 0, flags.0 & libc::O_ACCMODE);
    Access {
        read: direction != libc::O_WRONLY,
        write: direction != libc::O_RDONLY,
        append: has(libc::O_APPEND),
        truncate: has(libc::O_TRUNC),
        temporary: has(libc::O_EXCL) && direction == libc::O_RDWR && mode.bits() & 0o077 == 0,
    }
}

fn file_attr(ino: Ino, attr: Attr) -> FileAttr {
    static OWNER: LazyLock<(u32, u32)> =
        LazyLock::new(|| (rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw()));
    let time = SystemTime::UNIX_EPOCH + Duration::from_millis(attr.modified.0.max(0) as u64);
    FileAttr {
        ino: INodeNo(ino),
        size: attr.size,
        blocks: attr.size.div_ceil(512),
        atime: time,
        mtime: time,
        ctime: time,
        crtime: time,
        kind: kind(attr.is_dir),
        perm: (if attr.is_dir { 0o555 } else { 0o444 }) | (if attr.writable { 0o200 } else { 0 }),
        // For a directory, 1 tells `find` that the number of subdirectories is unknown.
        nlink: attr.linked.into(),
        uid: OWNER.0,
        gid: OWNER.1,
        rdev: 0,
        blksize: PREFERRED_IO_BYTES,
        flags: 0,
    }
}

fn kind(is_dir: bool) -> FileType {
    if is_dir { FileType::Directory } else { FileType::RegularFile }
}

fn open_flags(opened: Opened) -> FopenFlags {
    let caching = match opened.caching {
        Caching::Shared => FopenFlags::empty(),
        Caching::Direct => FopenFlags::FOPEN_DIRECT_IO,
    };
    if opened.writes { caching } else { caching | FopenFlags::FOPEN_NOFLUSH }
}

fn reply_empty(reply: ReplyEmpty, result: Result<()>) {
    match result {
        Ok(()) => reply.ok(),
        Err(error) => reply.error(errno(&error)),
    }
}

/// An absent name is not cached, so it appears the moment that any path makes it.
fn reply_entry(reply: ReplyEntry, result: Result<Option<Entry>>) {
    match result {
        Ok(Some(entry)) => reply.entry_with_ttls(
            &entry.attr_ttl,
            &entry.name_ttl,
            &file_attr(entry.ino, entry.attr),
            Generation(0),
        ),
        Ok(None) => reply.error(Errno::ENOENT),
        Err(error) => reply.error(errno(&error)),
    }
}

impl Filesystem for Adapter {
    fn init(&mut self, _request: &Request, config: &mut KernelConfig) -> io::Result<()> {
        // Without it, `> cell` would store an empty version before the new one.
        config
            .add_capabilities(InitFlags::FUSE_ATOMIC_O_TRUNC)
            .map_err(|_| io::Error::other("the kernel lacks atomic O_TRUNC"))?;
        // These only make things faster, so a kernel may refuse them.
        _ = config.add_capabilities(InitFlags::FUSE_PARALLEL_DIROPS);
        _ = config.add_capabilities(InitFlags::FUSE_HANDLE_KILLPRIV_V2);
        _ = config.set_max_background(256);
        _ = config.set_max_write(1 << 20);
        // Pieces of one write must arrive in order.
        config.remove_capabilities(InitFlags::FUSE_ASYNC_DIO);
        Ok(())
    }

    fn lookup(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        let caller = caller(request);
        self.0.serve(name.as_bytes(), move |tree, name| {
            reply_entry(reply, tree.lookup(caller, parent.0, name))
        });
    }

    fn forget(&self, _request: &Request, ino: INodeNo, lookups: u64) {
        self.0.tree().forget(ino.0, lookups);
    }

    fn getattr(&self, request: &Request, ino: INodeNo, _handle: Option<FileHandle>, reply: ReplyAttr) {
        let caller = caller(request);
        self.0.serve(b"", move |tree, _| match tree.getattr(caller, ino.0) {
            Ok(Some((attr, ttl))) => reply.attr(&ttl, &file_attr(ino.0, attr)),
            Ok(None) => reply.error(Errno::ENOENT),
            Err(error) => reply.error(errno(&error)),
        });
    }

    fn access(&self, request: &Request, ino: INodeNo, mask: AccessFlags, reply: ReplyEmpty) {
        let caller = caller(request);
        self.0.serve(b"", move |tree, _| match tree.getattr(caller, ino.0) {
            Ok(Some((attr, _))) if mask.contains(AccessFlags::W_OK) && !attr.writable => {
                reply.error(Errno::EACCES)
            }
            Ok(Some((attr, _))) if mask.contains(AccessFlags::X_OK) && !attr.is_dir => {
                reply.error(Errno::EACCES)
            }
            Ok(None) => reply.error(Errno::ENOENT),
            result => reply_empty(reply, result.map(drop)),
        });
    }

    fn setattr(
        &self,
        request: &Request,
        ino: INodeNo,
        changes: SetAttr,
        handle: Option<FileHandle>,
        _kill_suid: bool,
        reply: ReplyAttr,
    ) {
        let caller = caller(request);
        self.0.serve(b"", move |tree, _| {
            match tree.setattr(caller, ino.0, handle.map(|handle| handle.0), changes.size) {
                Ok(attr) => reply.attr(&Duration::ZERO, &file_attr(ino.0, attr)),
                Err(error) => reply.error(errno(&error)),
            }
        });
    }

    fn mkdir(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        _mode: Mode,
        _umask: Mode,
        _owner: Owner,
        _contexts: &[SecurityContext<'_>],
        reply: ReplyEntry,
    ) {
        let caller = caller(request);
        self.0.serve(name.as_bytes(), move |tree, name| {
            reply_entry(reply, tree.mkdir(caller, parent.0, name).map(Some))
        });
    }

    fn mknod(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        _kind: FileType,
        _mode: Mode,
        _umask: Mode,
        _device: u32,
        _owner: Owner,
        _contexts: &[SecurityContext<'_>],
        reply: ReplyEntry,
    ) {
        reply_entry(
            reply,
            self.0.tree().refuse_special_file(caller(request), parent.0, name.as_bytes()).map(Some),
        );
    }

    fn symlink(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        _target: &Path,
        _owner: Owner,
        _contexts: &[SecurityContext<'_>],
        reply: ReplyEntry,
    ) {
        reply_entry(
            reply,
            self.0.tree().refuse_special_file(caller(request), parent.0, name.as_bytes()).map(Some),
        );
    }

    fn link(&self, request: &Request, _ino: INodeNo, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        reply_entry(
            reply,
            self.0.tree().refuse_special_file(caller(request), parent.0, name.as_bytes()).map(Some),
        );
    }

    fn unlink(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        let caller = caller(request);
        self.0.serve(name.as_bytes(), move |tree, name| {
            reply_empty(reply, tree.unlink(caller, parent.0, name))
        });
    }

    fn rmdir(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        let caller = caller(request);
        self.0
            .serve(name.as_bytes(), move |tree, name| reply_empty(reply, tree.rmdir(caller, parent.0, name)));
    }

    fn rename(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        new_parent: INodeNo,
        new_name: &OsStr,
        flags: RenameFlags,
        _owner: Option<Owner>,
        reply: ReplyEmpty,
    ) {
        // The kernel has checked NOREPLACE itself, with a fresh lookup.
        if !(flags - RenameFlags::RENAME_NOREPLACE).is_empty() {
            return reply.error(Errno::EINVAL);
        }
        let (caller, new_name) = (caller(request), new_name.as_bytes().to_vec());
        self.0.serve(name.as_bytes(), move |tree, name| {
            reply_empty(reply, tree.rename(caller, (parent.0, name), (new_parent.0, &new_name)))
        });
    }

    fn open(&self, request: &Request, ino: INodeNo, flags: OpenFlags, _kill_suid: bool, reply: ReplyOpen) {
        let caller = caller(request);
        self.0.serve(b"", move |tree, _| match tree.open(caller, ino.0, access(flags, Mode::all())) {
            Ok(Some(opened)) => reply.opened(FileHandle(opened.handle), open_flags(opened)),
            // The kernel then looks the name up again, and creates it if it was asked to.
            Ok(None) => reply.error(Errno::ESTALE),
            Err(error) => reply.error(errno(&error)),
        });
    }

    fn create(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        mode: Mode,
        _umask: Mode,
        flags: OpenFlags,
        _kill_suid: bool,
        _owner: Owner,
        _contexts: &[SecurityContext<'_>],
        reply: ReplyCreate,
    ) {
        let caller = caller(request);
        self.0.serve(name.as_bytes(), move |tree, name| {
            match tree.create(caller, parent.0, name, access(flags, mode)) {
                Ok((entry, opened)) => {
                    let (attr, handle) = (file_attr(entry.ino, entry.attr), FileHandle(opened.handle));
                    reply.created_with_ttls(
                        &entry.attr_ttl,
                        &entry.name_ttl,
                        &attr,
                        Generation(0),
                        handle,
                        open_flags(opened),
                    );
                }
                Err(error) => reply.error(errno(&error)),
            }
        });
    }

    fn read(
        &self,
        request: &Request,
        ino: INodeNo,
        handle: FileHandle,
        offset: u64,
        size: u32,
        _flags: OpenFlags,
        _owner: Option<LockOwner>,
        reply: ReplyData,
    ) {
        let caller = caller(request);
        self.0.serve(b"", move |tree, _| {
            let mut reply = Some(reply);
            let result = tree.read(caller, ino.0, handle.0, offset, size as usize, &mut |bytes| {
                reply.take().into_iter().for_each(|reply| reply.data(bytes))
            });
            if let (Some(reply), Err(error)) = (reply, result) {
                reply.error(errno(&error));
            }
        });
    }

    fn write(
        &self,
        request: &Request,
        ino: INodeNo,
        handle: FileHandle,
        offset: u64,
        data: &[u8],
        _write_flags: WriteFlags,
        _flags: OpenFlags,
        owner: Option<LockOwner>,
        reply: ReplyWrite,
    ) {
        let caller = Caller { owner: owner.map(|owner| owner.0), ..caller(request) };
        self.0.serve(data, move |tree, data| match tree.write(caller, ino.0, handle.0, offset, data) {
            Ok(()) => reply.written(data.len() as u32),
            Err(error) => reply.error(errno(&error)),
        });
    }

    fn flush(
        &self,
        request: &Request,
        ino: INodeNo,
        handle: FileHandle,
        owner: LockOwner,
        reply: ReplyEmpty,
    ) {
        let caller = Caller { owner: Some(owner.0), ..caller(request) };
        self.0.serve(b"", move |tree, _| reply_empty(reply, tree.flush(caller, ino.0, handle.0)));
    }

    fn fsync(
        &self,
        request: &Request,
        ino: INodeNo,
        handle: FileHandle,
        _data_only: bool,
        reply: ReplyEmpty,
    ) {
        let caller = caller(request);
        self.0.serve(b"", move |tree, _| reply_empty(reply, tree.fsync(caller, ino.0, Some(handle.0))));
    }

    fn release(
        &self,
        request: &Request,
        ino: INodeNo,
        handle: FileHandle,
        _flags: OpenFlags,
        _owner: Option<LockOwner>,
        _flush: bool,
        reply: ReplyEmpty,
    ) {
        let caller = caller(request);
        self.0.serve(b"", move |tree, _| {
            tree.release(caller, ino.0, handle.0);
            reply.ok();
        });
    }

    fn opendir(&self, request: &Request, ino: INodeNo, _flags: OpenFlags, reply: ReplyOpen) {
        let caller = caller(request);
        self.0.serve(b"", move |tree, _| match tree.opendir(caller, ino.0) {
            Ok(Some(handle)) => reply.opened(FileHandle(handle), FopenFlags::empty()),
            Ok(None) => reply.error(Errno::ENOENT),
            Err(error) => reply.error(errno(&error)),
        });
    }

    fn readdir(
        &self,
        request: &Request,
        ino: INodeNo,
        handle: FileHandle,
        offset: u64,
        mut reply: ReplyDirectory,
    ) {
        let caller = caller(request);
        self.0.serve(b"", move |tree, _| {
            let mut add = |name: &[u8], next, is_dir| {
                !reply.add(UNKNOWN_INO, next, kind(is_dir), OsStr::from_bytes(name))
            };
            match tree.readdir(caller, ino.0, handle.0, offset, &mut add) {
                Ok(()) => reply.ok(),
                Err(error) => reply.error(errno(&error)),
            }
        });
    }

    fn releasedir(
        &self,
        request: &Request,
        ino: INodeNo,
        handle: FileHandle,
        flags: OpenFlags,
        reply: ReplyEmpty,
    ) {
        self.release(request, ino, handle, flags, None, false, reply);
    }

    fn fsyncdir(
        &self,
        request: &Request,
        ino: INodeNo,
        _handle: FileHandle,
        _data_only: bool,
        reply: ReplyEmpty,
    ) {
        self.syncfs(request, ino, reply);
    }

    fn syncfs(&self, request: &Request, ino: INodeNo, reply: ReplyEmpty) {
        let caller = caller(request);
        self.0.serve(b"", move |tree, _| reply_empty(reply, tree.fsync(caller, ino.0, None)));
    }

    fn statfs(&self, _request: &Request, _ino: INodeNo, reply: ReplyStatfs) {
        self.0.serve(b"", move |tree, _| match tree.space() {
            Ok(space) => {
                let [total, free, available] = [space.total_bytes, space.free_bytes, space.available_bytes]
                    .map(|bytes| bytes / BLOCK_BYTES);
                reply.statfs(total, free, available, 0, 0, BLOCK_BYTES as u32, 255, BLOCK_BYTES as u32);
            }
            Err(error) => reply.error(errno(&error)),
        });
    }
}
