//! What a line file answers to a handle that is open both ways: a queue, read through a file's offset.
//!
//! Reads and writes move the same offset, so an offset cannot be a place in the text. It only tells how much of
//! the last read was used: a shell's `read` takes a block, and seeks back to the end of the first line.

use bytes::{Buf, BytesMut};

use crate::error::{Result, fail};

const MAX_UNREAD_BYTES: usize = 64 << 20;

#[derive(Default)]
pub(super) struct Replies {
    unread: BytesMut,
    /// The handle's offset at the start of `unread`.
    offset: u64,
    /// How much of `unread` the last read took, and may yet give back.
    lent: usize,
}

impl Replies {
    /// Empty when every reply so far has been read.
    pub fn read(&mut self, offset: u64, size: usize) -> &[u8] {
        self.move_to(offset);
        self.lent = size.min(self.unread.len());
        &self.unread[..self.lent]
    }

    pub fn are_read(&mut self, offset: u64) -> bool {
        self.move_to(offset);
        self.unread.is_empty()
    }

    pub fn unread_bytes(&self) -> usize {
        self.unread.len()
    }

    pub fn push(&mut self, text: &[u8]) {
        self.unread.extend_from_slice(text);
    }

    pub fn begin_write(&mut self, offset: u64) -> Result<()> {
        // A writer that is back where its last read began has rewound or appends. It has given nothing back.
        if offset == self.offset {
            self.unread.advance(std::mem::take(&mut self.lent));
        }
        self.move_to(offset);
        self.check_room()
    }

    pub fn check_room(&self) -> Result<()> {
        if self.unread.len() > MAX_UNREAD_BYTES {
            fail!(
                TooLarge,
                "over {MAX_UNREAD_BYTES} bytes of results are unread: read them, or open the file only for writing"
            );
        }
        Ok(())
    }

    /// Only a write that succeeds moves the offset.
    pub fn end_write(&mut self, bytes: usize) {
        self.offset += bytes as u64;
    }

    fn move_to(&mut self, offset: u64) {
        let lent = std::mem::take(&mut self.lent) as u64;
        self.unread.advance(offset.checked_sub(self.offset).map_or(lent, |used| used.min(lent)) as usize);
        self.offset = offset;
    }
}
