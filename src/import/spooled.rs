//! A user's file, kept in scratch space until it is whole.

use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use crate::disk::{ReadFile, Scratch, ScratchFile};
use crate::error::{Error, Result};

/// With the bookkeeping. A writer of zip files goes back only to fill in the header of each member.
const MAX_PATCH_BYTES: usize = 1 << 20;

/// Scratch files can only grow, so what is written over earlier bytes stays in memory.
pub struct Spooled {
    file: Arc<ScratchFile>,
    size: u64,
    patches: Vec<Patch>,
    patch_bytes: usize,
}

/// An offset, and the bytes that were written there.
type Patch = (u64, Vec<u8>);

impl Spooled {
    pub fn new(scratch: &Scratch) -> Result<Self> {
        Ok(Self { file: Arc::new(scratch.create()?), size: 0, patches: Vec::new(), patch_bytes: 0 })
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn write_at(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        let behind = self.size.checked_sub(offset).ok_or_else(out_of_order)?;
        let (over, after) = bytes.split_at(behind.min(bytes.len() as u64) as usize);
        if !over.is_empty() {
            self.patch_bytes += over.len() + size_of::<Patch>();
            if self.patch_bytes > MAX_PATCH_BYTES {
                return Err(out_of_order());
            }
            self.patches.push((offset, over.to_vec()));
        }
        self.file.append(after)?;
        self.size += after.len() as u64;
        Ok(())
    }

    /// The file as it is now.
    pub fn content(&self) -> Result<Arc<dyn ReadFile>> {
        Ok(Arc::new(Content {
            reader: self.file.reader()?,
            patches: self.patches.clone(),
            _file: self.file.clone(),
        }))
    }
}

pub fn out_of_order() -> Error {
    Error::Invalid(
        "a file must be written to import/ from start to end: write it elsewhere and copy it in".to_owned(),
    )
}

struct Content {
    reader: Arc<dyn ReadFile>,
    patches: Vec<Patch>,
    _file: Arc<ScratchFile>,
}

impl ReadFile for Content {
    fn path(&self) -> &Path {
        Path::new("the imported file")
    }

    fn size(&self) -> u64 {
        self.reader.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        self.reader.read_at(offset, buffer)?;
        for (at, patch) in &self.patches {
            let source = patch.iter().skip(offset.saturating_sub(*at) as usize);
            let target = buffer.iter_mut().skip(at.saturating_sub(offset) as usize);
            target.zip(source).for_each(|(target, source)| *target = *source);
        }
        Ok(())
    }
}

/// A file as other crates read one.
pub struct Position {
    pub file: Arc<dyn ReadFile>,
    pub offset: u64,
}

impl Read for Position {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.size().saturating_sub(self.offset).min(buffer.len() as u64) as usize;
        if length > 0 {
            self.file.read_at(self.offset, &mut buffer[..length]).map_err(io::Error::other)?;
        }
        self.offset += length as u64;
        Ok(length)
    }
}

impl Seek for Position {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let offset = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(distance) => self.file.size().checked_add_signed(distance),
            SeekFrom::Current(distance) => self.offset.checked_add_signed(distance),
        };
        self.offset = offset.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.offset)
    }
}
