//! Mounting a tree, and keeping the kernel's caches in step with it.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use fuser::{Config, INodeNo, MountOption, Notifier, Session, SessionACL};

use super::adapter::Adapter;
use super::dispatch::Dispatcher;
use super::mounts::SUBTYPE;
use super::turns::Turns;
use crate::error::{Error, Result};
use crate::tree::{Ino, KernelCache, Tree};

const TIDY_INTERVAL: Duration = Duration::from_millis(250);

pub struct MountOptions {
    /// What `mount` and `df` show as the source.
    pub source: String,
    /// Lets other users in, as far as the files' modes do.
    pub allow_other: bool,
}

pub struct Mount {
    session: Session<Adapter>,
    point: PathBuf,
}

impl Mount {
    /// Requests wait until [`serve`](Self::serve) is called.
    pub fn new(tree: Tree, point: &Path, options: MountOptions) -> Result<Self> {
        let tree = Arc::new(tree);
        let listeners = std::thread::available_parallelism().map_or(2, usize::from).clamp(2, 8) + 1;
        let mut config = Config::default();
        config.n_threads = Some(listeners);
        config.clone_fd = true;
        config.mount_options = vec![
            MountOption::FSName(options.source),
            MountOption::Subtype(SUBTYPE.to_owned()),
            MountOption::NoAtime,
        ];
        if options.allow_other {
            config.acl = SessionACL::All;
            config.mount_options.push(MountOption::DefaultPermissions);
        }
        let turns = Arc::new(Turns::new(listeners));
        let adapter = Adapter(Dispatcher::new(tree.clone(), turns.clone(), listeners));
        let session = Session::new(adapter, point, &config).map_err(|cause| match cause.kind() {
            ErrorKind::NotFound => Error::Unsupported(format!(
                "FUSE is not available ({cause}): install fuse3, and check for /dev/fuse"
            )),
            _ => Error::io("mount on", point, cause),
        })?;
        turns.watch(
            session.as_fd().try_clone_to_owned().map_err(|cause| Error::io("mount on", point, cause))?,
        );
        tree.attach(Box::new(Kernel(session.notifier())));

        let tree = Arc::downgrade(&tree);
        std::thread::spawn(move || {
            while tree.upgrade().map(|tree| tree.tidy()).is_some() {
                std::thread::sleep(TIDY_INTERVAL);
            }
        });
        Ok(Self { session, point: point.to_owned() })
    }

    /// Returns when the tree has been unmounted.
    pub fn serve(self) -> Result<()> {
        self.session.run().map_err(|cause| Error::io("serve", &self.point, cause))
    }
}

/// The kernel's errors here only say that it has let the inode go already.
struct Kernel(Notifier);

impl KernelCache for Kernel {
    fn forget_attributes(&self, ino: Ino) {
        // A negative offset leaves the pages alone, and so waits for no read or write.
        _ = self.0.inval_inode(INodeNo(ino), -1, 0);
    }

    fn shed(&self, inodes: &[(Ino, Ino, Arc<[u8]>)]) {
        for some in inodes.chunks(512) {
            let numbers: Vec<_> = some.iter().map(|inode| INodeNo(inode.0)).collect();
            if self.0.prune(&numbers).is_err() {
                // Kernels before 6.18 can only be told to drop names.
                some.iter().for_each(|(_, dir, name)| {
                    _ = self.0.inval_entry(INodeNo(*dir), OsStr::from_bytes(name))
                });
            }
        }
    }
}
