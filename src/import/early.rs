//! Writes that come before their turn, as they do from DuckDB, which writes a file from several threads.

use std::collections::BTreeMap;

use super::spooled::{Spooled, out_of_order};
use crate::disk::Scratch;
use crate::error::Result;

const MAX_PIECES: usize = 10_000;

/// Holds them in scratch space until the gap before them is filled.
pub struct EarlyWrites {
    scratch: Scratch,
    held: Option<Spooled>,
    /// By their offset in the user's file: where they are held, and their length.
    pieces: BTreeMap<u64, (u64, usize)>,
}

impl EarlyWrites {
    pub fn new(scratch: Scratch) -> Self {
        Self { scratch, held: None, pieces: BTreeMap::new() }
    }

    /// Hands `pass` whatever can now be written to a file of `size` bytes without leaving a gap.
    pub fn write(
        &mut self,
        size: u64,
        offset: u64,
        bytes: &[u8],
        mut pass: impl FnMut(u64, &[u8]) -> Result<()>,
    ) -> Result<()> {
        if offset > size {
            return self.hold(offset, bytes);
        }
        pass(offset, bytes)?;
        let Some(held) = &self.held else { return Ok(()) };
        let (held, mut size) = (held.content()?, size.max(offset + bytes.len() as u64));
        while let Some(next) = self.pieces.first_entry().filter(|next| *next.key() <= size) {
            let (offset, (position, length)) = next.remove_entry();
            // Of two writes that overlap, it is no longer known which came last.
            if offset < size {
                return Err(out_of_order());
            }
            let mut piece = vec![0; length];
            held.read_at(position, &mut piece)?;
            pass(offset, &piece)?;
            size += length as u64;
        }
        self.held.take_if(|_| self.pieces.is_empty());
        Ok(())
    }

    pub fn check_no_gap(&self) -> Result<()> {
        if self.pieces.is_empty() { Ok(()) } else { Err(out_of_order()) }
    }

    fn hold(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        let held = match &mut self.held {
            Some(held) => held,
            none => none.insert(Spooled::new(&self.scratch)?),
        };
        if self.pieces.insert(offset, (held.size(), bytes.len())).is_some() || self.pieces.len() > MAX_PIECES
        {
            return Err(out_of_order());
        }
        held.write_at(held.size(), bytes)
    }
}
