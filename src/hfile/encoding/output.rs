//! Where decoded keys and values are put together from their pieces.
//!
//! Pieces are short. A copy of fixed size is an instruction or two, where any other is a call, so a piece
//! of up to `USUAL` bytes is copied with whatever follows it, and the next piece overwrites the excess.

use crate::hfile::wire::{Input, Parsed};

const OVERLONG: &str = "the block's cells are longer than its stated size";
/// Room for the excess of the last piece.
pub const SLACK_BYTES: usize = 64;

pub struct Output<'a> {
    pub bytes: &'a mut [u8],
    pub len: usize,
}

impl Output<'_> {
    #[inline(always)]
    pub fn put<const N: usize>(&mut self, bytes: [u8; N]) -> Parsed<()> {
        self.room(N)?.copy_from_slice(&bytes);
        self.len += N;
        Ok(())
    }

    /// Moves `length` bytes from `input`.
    #[inline(always)]
    pub fn take<const USUAL: usize>(&mut self, input: &mut Input<'_>, length: usize) -> Parsed<()> {
        match input.0.first_chunk::<USUAL>() {
            Some(padded) if length <= USUAL => self.room(USUAL)?.copy_from_slice(padded),
            _ => copy_long(self.room(length)?, { *input }.take(length)?),
        }
        input.take(length)?;
        self.len += length;
        Ok(())
    }

    /// Appends bytes that were put earlier.
    #[inline(always)]
    pub fn repeat<const USUAL: usize>(&mut self, start: usize, length: usize) -> Parsed<()> {
        if length <= USUAL {
            self.room(USUAL)?;
            self.bytes.copy_within(start..start + USUAL, self.len);
        } else {
            self.room(length)?;
            self.bytes.copy_within(start..start + length, self.len);
        }
        self.len += length;
        Ok(())
    }

    #[inline(always)]
    fn room(&mut self, length: usize) -> Parsed<&mut [u8]> {
        self.bytes.get_mut(self.len..self.len + length).ok_or(OVERLONG)
    }
}

/// Kept apart, or the compiler would merge the copy of fixed size into this one.
#[inline(never)]
fn copy_long(to: &mut [u8], from: &[u8]) {
    to.copy_from_slice(from);
}
