//! HBase's store file format, HFile version 3. `docs/hfile.md` has the layout.
//!
//! A [`Writer`] takes cells in order. A [`Reader`] holds what a file's tail says, and is shared; each read
//! makes a [`Cursor`] on it. Blocks are checked and decoded once, as they are loaded, and a [`BlockCache`]
//! keeps them in that form. [`salvage()`] reads what is left of a damaged file.

mod block;
mod bloom;
mod cache;
mod cursor;
pub(crate) mod encoding;
mod frame;
mod index;
mod info;
mod inspect;
mod reader;
mod salvage;
mod sample;
mod tally;
#[cfg(test)]
mod tests;
mod trailer;
mod wire;
mod writer;

pub use block::{Block, Stretch};
pub use cache::BlockCache;
pub use cursor::{Caching, Cursor};
pub use info::Summary;
pub use reader::Reader;
pub use salvage::{Gap, Salvaged, salvage};
pub use trailer::CODECS;
pub use writer::{Origin, Writer, WriterOptions};
