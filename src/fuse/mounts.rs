//! The cellfs mounts that the kernel lists, live or dead, and taking one away.

use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::io::Errno;
use rustix::mount::UnmountFlags;

use crate::error::{Error, Result, fail};

pub(super) const SUBTYPE: &str = "cellfs";

pub struct Mounted {
    pub store: PathBuf,
    pub point: PathBuf,
}

/// In the order in which they were mounted.
pub fn list() -> Result<Vec<Mounted>> {
    let path = Path::new("/proc/self/mounts");
    let table = std::fs::read(path).map_err(|cause| Error::io("read", path, cause))?;
    let ours = |line: &[u8]| {
        let mut fields = line.split(|&byte| byte == b' ');
        let (store, point, kind) = (fields.next()?, fields.next()?, fields.next()?);
        (kind.strip_prefix(b"fuse.")? == SUBTYPE.as_bytes())
            .then(|| Mounted { store: unescape(store), point: unescape(point) })
    };
    Ok(table.split(|&byte| byte == b'\n').filter_map(ours).collect())
}

impl Mounted {
    /// Whether its daemon has gone. The kernel never answers `statfs` from a cache.
    pub fn is_dead(&self) -> bool {
        matches!(rustix::fs::statfs(&self.point), Err(Errno::NOTCONN | Errno::CONNABORTED))
    }
}

/// A lazy unmount succeeds even while files are open.
pub fn unmount(point: &Path, lazy: bool) -> Result<()> {
    let busy =
        || Error::Busy(format!("{} is in use: close its files and leave its directories", point.display()));
    match rustix::mount::unmount(point, if lazy { UnmountFlags::DETACH } else { UnmountFlags::empty() }) {
        Err(Errno::PERM) => {}
        Err(Errno::BUSY) => return Err(busy()),
        result => return result.map_err(|cause| Error::io("unmount", point, cause)),
    }
    let mut helper = Command::new("fusermount3");
    let output = helper.arg(if lazy { "-uz" } else { "-u" }).arg("--").arg(point).output();
    let output = output.map_err(|cause: io::Error| Error::io("run", Path::new("fusermount3"), cause))?;
    if !output.status.success() {
        fail!(Refused, "{}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(())
}

/// The kernel writes spaces, tabs, newlines and backslashes as `\` and three octal digits.
fn unescape(field: &[u8]) -> PathBuf {
    let mut parts = field.split(|&byte| byte == b'\\');
    let mut bytes = parts.next().unwrap_or_default().to_vec();
    for (digits, rest) in parts.filter_map(|part| part.split_first_chunk::<3>()) {
        bytes.push(digits.iter().fold(0, |byte, digit| byte << 3 | (digit & 7)));
        bytes.extend_from_slice(rest);
    }
    OsString::from_vec(bytes).into()
}
