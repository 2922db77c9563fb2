//! Results under `stream/`: made as they are read, in constant memory.
//!
//! A stream looks like a regular file, so programs seek in it: `head` and a shell's `read` give back what they
//! did not use. The last piece is kept for them. For any earlier offset the result is made again from its view.

use std::time::{Duration, Instant};

use super::files::window;
use crate::error::{Error, Result};
use crate::query::Output;

const PATIENCE: Duration = Duration::from_millis(200);

pub(super) struct Stream {
    start: Box<dyn Fn() -> Output + Send>,
    /// It repeats a failure to every read past the sound text, so that an answer never just ends early.
    output: Output,
    text: Vec<u8>,
    /// Where `text` lies in the whole result.
    text_offset: u64,
}

impl Stream {
    pub fn new(start: impl Fn() -> Output + Send + 'static) -> Self {
        Self { output: start(), start: Box::new(start), text: Vec::new(), text_offset: 0 }
    }

    fn rewind(&mut self) {
        (self.output, self.text_offset) = ((self.start)(), 0);
        self.text.clear();
    }

    pub fn read(&mut self, offset: u64, size: usize) -> Result<&[u8]> {
        if offset < self.text_offset {
            self.rewind();
        }
        let started = Instant::now();
        // As from a pipe, a reader gets what there is rather than wait long for more.
        let wanted = || if started.elapsed() < PATIENCE { size as u64 } else { 1 };
        while self.text_offset + (self.text.len() as u64) < offset + wanted() {
            let passed = self.text.len().min((offset - self.text_offset) as usize);
            self.text.drain(..passed);
            self.text_offset += passed as u64;
            match self.output.next_chunk(&mut self.text) {
                Ok(true) => {}
                Err(Error::Interrupted) => {
                    self.rewind();
                    return Err(Error::Interrupted);
                }
                Err(failure) if self.text.is_empty() => return Err(failure),
                _ => break,
            }
        }
        Ok(window(&self.text, offset - self.text_offset, size))
    }
}
