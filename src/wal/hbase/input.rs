//! A log's bytes, read through a window.

use std::path::Path;
use std::sync::Arc;

use crate::disk::ReadFile;
use crate::error::Error;

const WINDOW_BYTES: usize = 256 << 10;
/// HBase takes no larger request, so a longer field is damage.
pub(super) const MAX_FIELD_BYTES: usize = 256 << 20;

pub(super) enum Fault {
    CutShort,
    Malformed(&'static str),
    Failed(Error),
}

impl Fault {
    pub fn reason(&self) -> &'static str {
        if let Self::Malformed(reason) = self { reason } else { "an entry runs past the end of the log" }
    }

    pub fn into_error(self, path: &Path, offset: u64) -> Error {
        if let Self::Failed(error) = self { error } else { Error::corrupt(path, offset, self.reason()) }
    }
}

pub(super) struct Input {
    file: Arc<dyn ReadFile>,
    end: u64,
    window: Vec<u8>,
    window_offset: u64,
    /// How much of the window has been taken.
    taken: usize,
}

impl Input {
    pub fn new(file: Arc<dyn ReadFile>, end: u64) -> Self {
        Self { file, end, window: Vec::new(), window_offset: 0, taken: 0 }
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    pub fn offset(&self) -> u64 {
        self.window_offset + self.taken as u64
    }

    pub fn is_at_end(&self) -> bool {
        self.offset() == self.end
    }

    pub fn seek(&mut self, offset: u64) {
        self.window.clear();
        (self.window_offset, self.taken) = (offset.min(self.end), 0);
    }

    /// Fewer bytes only at the end.
    #[inline]
    pub fn peek(&mut self, length: usize) -> Result<&[u8], Fault> {
        let left = (self.end - self.offset()) as usize;
        let length = length.min(left);
        if self.window.len() - self.taken < length {
            self.seek(self.offset());
            self.window.resize(length.max(WINDOW_BYTES).min(left), 0);
            self.file.read_at(self.window_offset, &mut self.window).map_err(Fault::Failed)?;
        }
        Ok(&self.window[self.taken..][..length])
    }

    #[inline]
    pub fn take(&mut self, length: usize) -> Result<&[u8], Fault> {
        if length > MAX_FIELD_BYTES {
            return Err(Fault::Malformed("a length is beyond belief"));
        }
        if length as u64 > self.end - self.offset() {
            return Err(Fault::CutShort);
        }
        self.peek(length)?;
        self.taken += length;
        Ok(&self.window[self.taken - length..self.taken])
    }

    #[inline]
    pub fn u8(&mut self) -> Result<u8, Fault> {
        Ok(self.take(1)?[0])
    }

    /// A big-endian number of `width` bytes.
    pub fn fixed(&mut self, width: usize) -> Result<usize, Fault> {
        Ok(self.take(width)?.iter().fold(0, |number, &byte| number << 8 | usize::from(byte)))
    }

    pub fn uvarint(&mut self) -> Result<usize, Fault> {
        let mut number = 0;
        for shift in [0, 7, 14, 21, 28] {
            let byte = self.u8()?;
            number |= usize::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(Fault::Malformed("a length has more than five bytes"))
    }

    /// A uvarint length, then that many bytes.
    pub fn delimited(&mut self) -> Result<&[u8], Fault> {
        let length = self.uvarint()?;
        self.take(length)
    }
}
