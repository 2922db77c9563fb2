//! The cells of one atomic write, as the payload of a frame.

use bytes::{Buf, BufMut};

use super::frame::FrameHeader;
use crate::model::{Cell, Key, SeqId, TableName};

/// A record being built. It leaves room for its frame's header, so that logging it takes one write.
#[derive(Debug, Default)]
pub struct Record {
    pub(super) frame: Vec<u8>,
}

impl Record {
    /// Starts afresh. The cells take consecutive ids from `first_seq`.
    pub fn begin(&mut self, table: &TableName, first_seq: SeqId) {
        self.begin_for(table.namespace(), table.table(), first_seq);
    }

    fn begin_for(&mut self, namespace: &str, table: &str, first_seq: SeqId) {
        self.frame.clear();
        self.frame.shrink_to(2 << 20);
        self.frame.resize(FrameHeader::BYTES, 0);
        self.frame.put_u64(first_seq.0);
        self.put_field(namespace.as_bytes());
        self.put_field(table.as_bytes());
    }

    pub fn push(&mut self, key: Key<'_>, value: &[u8]) {
        self.put_field(key.bytes());
        self.put_field(value);
    }

    pub fn size(&self) -> usize {
        self.frame.len()
    }

    pub fn as_ref(&self) -> RecordRef<'_> {
        RecordRef::parse(&self.frame[FrameHeader::BYTES..]).expect("a record that has begun")
    }

    fn put_field(&mut self, field: &[u8]) {
        self.frame.put_u32(field.len() as u32);
        self.frame.extend_from_slice(field);
    }
}

impl From<RecordRef<'_>> for Record {
    fn from(logged: RecordRef<'_>) -> Self {
        let mut record = Self::default();
        record.begin_for(logged.namespace, logged.table, logged.first_seq);
        record.frame.extend_from_slice(logged.cells);
        record
    }
}

#[derive(Clone, Copy, Debug)]
pub struct RecordRef<'a> {
    pub namespace: &'a str,
    pub table: &'a str,
    first_seq: SeqId,
    cells: &'a [u8],
}

impl<'a> RecordRef<'a> {
    pub(super) fn parse(mut payload: &'a [u8]) -> Option<Self> {
        let first_seq = SeqId::stored(payload.try_get_u64().ok()?)?;
        let namespace = str::from_utf8(take_field(&mut payload)?).ok()?;
        let table = str::from_utf8(take_field(&mut payload)?).ok()?;
        let record = Self { namespace, table, first_seq, cells: payload };
        while !payload.is_empty() {
            take_cell(&mut payload, first_seq)?;
        }
        Some(record)
    }

    pub fn cells(mut self) -> impl Iterator<Item = Cell<'a>> {
        (self.first_seq.0..).map_while(move |seq| take_cell(&mut self.cells, SeqId(seq)))
    }
}

fn take_cell<'a>(bytes: &mut &'a [u8], seq: SeqId) -> Option<Cell<'a>> {
    Some(Cell::new(Key::parse(take_field(bytes)?)?, take_field(bytes)?, seq))
}

fn take_field<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = bytes.try_get_u32().ok()?;
    bytes.split_off(..length as usize)
}
