//! Results under `stream/`: made as they are read, in constant memory.

use crate::error::{Error, Result, fail};
use crate::query::Output;

pub(super) struct Stream {
    /// `None` at the end.
    output: Option<Output>,
    /// Repeated to every read after the text that came before it, so that an answer never just ends early.
    failure: Option<Error>,
    text: Vec<u8>,
    /// How much of `text` has been read, and of the whole result.
    taken: usize,
    position: u64,
}

impl Stream {
    pub fn new(output: Output) -> Self {
        Self { output: Some(output), failure: None, text: Vec::new(), taken: 0, position: 0 }
    }

    pub fn read(&mut self, offset: u64, size: usize) -> Result<&[u8]> {
        if offset != self.position {
            fail!(
                Invalid,
                "a result under stream/ can only be read in order: use scan/ for an ordinary file"
            );
        }
        if self.text.len() - self.taken < size {
            self.text.drain(..std::mem::take(&mut self.taken));
        }
        while let Some(output) = self.output.as_mut().filter(|_| self.text.len() - self.taken < size) {
            let more = output.next_chunk(&mut self.text);
            if !matches!(more, Ok(true)) {
                (self.output, self.failure) = (None, more.err());
            }
        }
        let piece = self.taken..self.text.len().min(self.taken + size);
        if let Some(failure) = self.failure.as_ref().filter(|_| piece.is_empty()) {
            return Err(failure.clone());
        }
        self.taken = piece.end;
        self.position += piece.len() as u64;
        Ok(&self.text[piece])
    }
}
