//! Finds separators and line ends.

const WINDOW_BYTES: usize = 64;

/// Fields are short, and a call of `memchr` for each costs more than its search. This tests a window of
/// bytes at once, and answers from a bit mask until the window is used up.
pub struct ByteFinder<'a> {
    text: &'a [u8],
    wanted: [u8; 3],
    window_end: usize,
    mask: u64,
}

impl<'a> ByteFinder<'a> {
    /// The wanted bytes are ASCII.
    #[inline]
    pub fn new(text: &'a [u8], wanted: [u8; 3]) -> Self {
        Self { text, wanted, window_end: 0, mask: 0 }
    }

    /// The first wanted byte at or after `from`, which never decreases between calls.
    #[inline]
    pub fn find(&mut self, mut from: usize) -> Option<usize> {
        while from < self.text.len() {
            if from >= self.window_end {
                let rest = &self.text[from..];
                self.mask = match rest.first_chunk() {
                    Some(window) => mask_of(window, self.wanted),
                    None => mask_of(
                        &std::array::from_fn(|at| rest.get(at).map_or(0x80, |&byte| byte)),
                        self.wanted,
                    ),
                };
                self.window_end = from + WINDOW_BYTES;
            }
            let ahead = self.mask >> (from + WINDOW_BYTES - self.window_end);
            if ahead != 0 {
                return Some(from + ahead.trailing_zeros() as usize);
            }
            from = self.window_end;
        }
        None
    }
}

/// Bit `n` is set if byte `n` is wanted.
#[inline]
fn mask_of(window: &[u8; WINDOW_BYTES], [first, second, third]: [u8; 3]) -> u64 {
    /// Multiplying by this gathers the low bit of each of eight bytes in the top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut hits = [0; WINDOW_BYTES];
    for (hit, &byte) in hits.iter_mut().zip(window) {
        *hit = u8::from((byte == first) | (byte == second) | (byte == third));
    }
    let eights = hits.as_chunks().0.iter().rev();
    eights.fold(0, |mask, &eight| mask << 8 | u64::from_le_bytes(eight).wrapping_mul(GATHER) >> 56)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_what_memchr_finds() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let rarity = random.u8(3..);
            let text: Vec<u8> = (0..random.usize(..300)).map(|_| random.u8(..rarity)).collect();
            let (mut finder, mut from) = (ByteFinder::new(&text, [0, 1, 2]), 0);
            while from <= text.len() {
                let expected = memchr::memchr3(0, 1, 2, &text[from..]).map(|found| from + found);
                assert_eq!(finder.find(from), expected);
                from = expected.unwrap_or(text.len()) + random.usize(1..4);
            }
        }
    }
}
