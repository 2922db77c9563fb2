//! Values that cost nothing to make: windows on one random text.

use std::iter::repeat_with;

use fastrand::Rng;

/// Far more than a block holds, and few enough to stay in the processor's cache.
const WINDOWS: u64 = 1 << 18;

pub struct Values {
    text: String,
    bytes: usize,
}

impl Values {
    pub fn new(bytes: usize) -> Self {
        let mut rng = Rng::with_seed(1);
        Self { text: repeat_with(|| rng.alphanumeric()).take(WINDOWS as usize + bytes).collect(), bytes }
    }

    pub fn text(&self, number: u64) -> &str {
        &self.text[Rng::with_seed(number).u64(..WINDOWS) as usize..][..self.bytes]
    }

    pub fn get(&self, number: u64) -> &[u8] {
        self.text(number).as_bytes()
    }
}
