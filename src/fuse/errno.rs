//! The one place where an error becomes an errno. The tree has put its reason in `errors`.

use std::io::ErrorKind;

use fuser::Errno;

use crate::error::Error;

pub(super) fn errno(error: &Error) -> Errno {
    match error {
        Error::NotFound(_) => Errno::ENOENT,
        Error::Exists(_) => Errno::EEXIST,
        Error::NotEmpty(_) => Errno::ENOTEMPTY,
        Error::Invalid(_) => Errno::EINVAL,
        Error::TooLarge(_) => Errno::EFBIG,
        Error::Refused(_) => Errno::EPERM,
        Error::ReadOnly(_) => Errno::EROFS,
        Error::Unsupported(_) => Errno::EOPNOTSUPP,
        Error::Busy(_) => Errno::EBUSY,
        Error::Unclean(_) => Errno::from_i32(libc::EUCLEAN),
        Error::Cancelled(_) => Errno::ECANCELED,
        Error::Interrupted => Errno::EINTR,
        Error::Stopped(_) | Error::Corrupt { .. } => Errno::EIO,
        // Any other errno of the store's disk would be taken to describe the caller's own file.
        Error::Io { cause, .. } => match cause.kind() {
            ErrorKind::StorageFull => Errno::ENOSPC,
            ErrorKind::QuotaExceeded => Errno::EDQUOT,
            _ => Errno::EIO,
        },
    }
}
