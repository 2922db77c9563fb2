//! The one error type: a variant for each thing that a caller does differently.
//!
//! A message names the cause and, where there is one, the way out. It is a single line: users' bytes
//! enter it through [`Printable`](crate::model::text::Printable).

use std::cell::Cell;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Cloneable, because an open file and a stopped store repeat their first failure.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Exists(String),
    /// Removing or replacing it would discard data.
    #[error("{0}")]
    NotEmpty(String),
    /// The caller's input is wrong.
    #[error("{0}")]
    Invalid(String),
    /// The caller's input is past a stated limit.
    #[error("{0}")]
    TooLarge(String),
    /// The operation is never allowed on its target.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    ReadOnly(String),
    /// Well-formed, but a feature or format that cellfs lacks.
    #[error("{0}")]
    Unsupported(String),
    /// Something else holds what is needed.
    #[error("{0}")]
    Busy(String),
    /// The work was dropped because its writer died, or the store is closing.
    #[error("{0}")]
    Cancelled(String),
    /// The call can be made again.
    #[error("interrupted by a signal")]
    Interrupted,
    /// A check has found faults.
    #[error("{0}")]
    Unclean(String),
    /// The state of the disk is unknown after this failure, so nothing more is written.
    #[error("writes have stopped until the store is mounted again: {0}")]
    Stopped(Arc<Error>),
    #[error("{}: damaged at byte {offset}: {reason}", shown(path))]
    Corrupt { path: PathBuf, offset: u64, reason: String },
    #[error("cannot {action} {}: {cause}", shown(path))]
    Io { action: &'static str, path: PathBuf, cause: Arc<io::Error> },
}

fn shown(path: &Path) -> String {
    path.to_string_lossy().replace(char::is_control, "?")
}

impl Error {
    #[cold]
    pub fn corrupt(path: &Path, offset: u64, reason: impl ToString) -> Self {
        Self::Corrupt { path: path.to_owned(), offset, reason: reason.to_string() }
    }

    #[cold]
    pub fn io(action: &'static str, path: &Path, cause: impl Into<io::Error>) -> Self {
        Self::Io { action, path: path.to_owned(), cause: Arc::new(cause.into()) }
    }

    /// Says where in the caller's input the fault lies, such as `line 7`. Other faults are unchanged.
    #[cold]
    pub fn at(mut self, place: impl std::fmt::Display) -> Self {
        if let Self::NotFound(message)
        | Self::Exists(message)
        | Self::NotEmpty(message)
        | Self::Invalid(message)
        | Self::TooLarge(message)
        | Self::Refused(message)
        | Self::Unsupported(message) = &mut self
        {
            *message = format!("{place}: {message}");
        }
        self
    }

    /// Marks a failure after which the state of the disk is unknown.
    #[cold]
    pub fn fatal(self) -> Self {
        if let Self::Stopped(_) = self { self } else { Self::Stopped(Arc::new(self)) }
    }

    pub fn is_missing_file(&self) -> bool {
        matches!(self, Self::Io { cause, .. } if cause.kind() == io::ErrorKind::NotFound)
    }
}

thread_local! {
    static IS_CONTAINED: Cell<bool> = const { Cell::new(false) };
}

/// For other crates' decoders, which may panic on a user's damaged file. `None` if `call` did, and then
/// whatever it was changing must be dropped.
pub fn contain_panic<T>(call: impl FnOnce() -> T) -> Option<T> {
    let outer = IS_CONTAINED.replace(true);
    let result = catch_unwind(AssertUnwindSafe(call));
    IS_CONTAINED.set(outer);
    result.ok()
}

/// Tells a panic hook that this thread's panic need not end the process.
pub fn panic_is_contained() -> bool {
    IS_CONTAINED.get()
}

/// Returns early with a formatted error: `fail!(Invalid, "no family {name}")`.
macro_rules! fail {
    ($variant:ident, $($message:tt)+) => {
        return Err($crate::error::Error::$variant(format!($($message)+)))
    };
}
pub(crate) use fail;
