//! Reads ahead of a filter: by little after a seek, and by more and more while there is none.

use super::sieve::Sieve;
use crate::error::Result;
use crate::model::Batch;
use crate::read::Stage;

const FIRST_STRIDE_BYTES: usize = 256;
/// Stepping over less than this is cheaper than a seek.
const PASSED_BYTES_BEFORE_SEEK: usize = 1 << 10;

pub(super) struct Feed {
    stage: Box<dyn Stage>,
    pub input: Batch,
    /// How many cells of the input have been dealt with.
    pub used: usize,
    more: Result<bool>,
}

impl Feed {
    pub fn new(stage: Box<dyn Stage>) -> Self {
        Self { stage, input: Batch::default(), used: 0, more: Ok(true) }
    }

    /// Returns whether the input has unused cells, after reading some if need be.
    pub fn refill(&mut self, sieve: &mut Sieve) -> Result<bool> {
        while self.used == self.input.len() {
            if !self.more.clone()? {
                return Ok(false);
            }
            let mut stride_bytes =
                if self.input.is_empty() { FIRST_STRIDE_BYTES } else { self.input.target_bytes * 2 };
            if sieve.passed_over_bytes >= PASSED_BYTES_BEFORE_SEEK
                && let Some(last) = self.input.cells().last()
            {
                self.stage.skip_to(sieve.next_wanted(last.key).as_key())?;
                (sieve.passed_over_bytes, stride_bytes) = (0, FIRST_STRIDE_BYTES);
            }
            self.input.target_bytes = stride_bytes.min(Batch::TARGET_BYTES);
            self.input.clear();
            self.used = 0;
            self.more = self.stage.extend(&mut self.input);
        }
        Ok(true)
    }
}
