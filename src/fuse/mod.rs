//! The kernel's requests, translated into calls on the [`Tree`](crate::tree::Tree).

mod adapter;
mod dispatch;
mod errno;
pub mod mounts;
mod session;
mod turns;

pub use session::{Mount, MountOptions};
