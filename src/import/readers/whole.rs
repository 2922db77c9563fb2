//! The formats whose index is at their end, so that nothing can be read until all is there.
//!
//! A file is read in the `write` that completes it, since a shell would discard the error of `close`.

use std::sync::Arc;

use super::Reader;
use crate::disk::{ReadFile, Scratch};
use crate::error::{Result, contain_panic, fail};
use crate::import::file_kind::Format;
use crate::import::staging::Staging;
use crate::import::{Options, Spooled};

/// Enough for the record that ends a zip file.
pub const TAIL_BYTES: usize = 22;

pub struct Container {
    pub format: Format,
    /// What every such file begins with.
    pub signature: &'static [u8],
    /// A quick test of the last bytes so far.
    pub may_end_in: fn(&[u8; TAIL_BYTES]) -> bool,
    /// Whether those bytes really are its end, and not a part of some value.
    pub is_whole: fn(Arc<dyn ReadFile>) -> bool,
    pub read: fn(Arc<dyn ReadFile>, &Options, &mut Staging) -> Result<()>,
}

pub struct Whole {
    container: &'static Container,
    options: Options,
    /// `None` once it has been read.
    file: Option<Spooled>,
    tail: [u8; TAIL_BYTES],
}

impl Whole {
    pub fn new(container: &'static Container, options: &Options, scratch: &Scratch) -> Result<Self> {
        Ok(Self {
            container,
            options: options.clone(),
            file: Some(Spooled::new(scratch)?),
            tail: [0; TAIL_BYTES],
        })
    }
}

impl Reader for Whole {
    fn write(&mut self, offset: u64, bytes: &[u8], staging: &mut Staging) -> Result<()> {
        let Container { format, signature, may_end_in, is_whole, .. } = self.container;
        let Some(file) = &mut self.file else {
            fail!(Invalid, "more bytes follow the end of the {format} file: import one file at a time");
        };
        if signature.iter().skip(offset as usize).zip(bytes).any(|(expected, found)| expected != found) {
            fail!(
                Invalid,
                "this is no {format} file, or is encrypted: save it as one, or give it the extension of its format"
            );
        }
        file.write_at(offset, bytes)?;
        if offset + (bytes.len() as u64) < file.size() {
            return Ok(());
        }
        let last = &bytes[bytes.len().saturating_sub(TAIL_BYTES)..];
        self.tail.rotate_left(last.len());
        self.tail[TAIL_BYTES - last.len()..].copy_from_slice(last);
        if !may_end_in(&self.tail) {
            return Ok(());
        }
        let content = file.content()?;
        if contain_panic(|| is_whole(content)) == Some(true) { self.finish(staging) } else { Ok(()) }
    }

    fn finish(&mut self, staging: &mut Staging) -> Result<()> {
        let Some(file) = self.file.take() else { return Ok(()) };
        let Some(read) = contain_panic(|| (self.container.read)(file.content()?, &self.options, staging))
        else {
            fail!(Invalid, "the {} file is damaged: it cannot be decoded", self.container.format);
        };
        read
    }
}
