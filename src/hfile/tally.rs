//! What a writer notes of its cells, for the file info.

use super::info::{self, FileInfo};
use super::wire::put_vbytes;
use crate::model::bytes::same_bytes;
use crate::model::{Cell, Kind, SeqId};

/// Every open file holds its qualifiers in memory, so a longer list is left out.
const MAX_QUALIFIERS: usize = 1000;
const MAX_QUALIFIER_BYTES: usize = 64 << 10;

pub struct Tally {
    pub cells: u64,
    pub max_seq: SeqId,
    key_bytes: u64,
    value_bytes: u64,
    markers: u64,
    family_markers: u64,
    min_timestamp: i64,
    max_timestamp: i64,
    earliest_put: i64,
    /// `None` once there are too many.
    qualifiers: Option<Qualifiers>,
}

impl Tally {
    pub fn new() -> Self {
        Self {
            cells: 0,
            max_seq: SeqId(0),
            key_bytes: 0,
            value_bytes: 0,
            markers: 0,
            family_markers: 0,
            min_timestamp: i64::MAX,
            max_timestamp: -1,
            earliest_put: i64::MAX,
            qualifiers: Some(Qualifiers::default()),
        }
    }

    #[inline(always)]
    pub fn add(&mut self, Cell { key, value, seq, .. }: Cell<'_>) {
        let timestamp = key.timestamp().0;
        self.cells += 1;
        self.max_seq = self.max_seq.max(seq);
        self.key_bytes += key.bytes().len() as u64;
        self.value_bytes += value.len() as u64;
        self.min_timestamp = self.min_timestamp.min(timestamp);
        self.max_timestamp = self.max_timestamp.max(timestamp);
        if key.kind_code() == Kind::Put as u8 {
            self.earliest_put = self.earliest_put.min(timestamp);
            if self.qualifiers.as_mut().is_some_and(|known| !known.add(key.qualifier())) {
                self.qualifiers = None;
            }
            return;
        }
        let kind = key.kind();
        assert!(kind != Kind::Search, "{key:?} is not a cell's key");
        self.markers += 1;
        self.family_markers += u64::from(kind.covers_family());
        // These cover all older cells, so a read of any earlier time needs this file.
        if matches!(kind, Kind::DeleteColumn | Kind::DeleteFamily) {
            self.min_timestamp = self.min_timestamp.min(0);
        }
    }

    pub fn record(&self, file_info: &mut FileInfo) {
        let average = |bytes: u64| ((bytes / self.cells.max(1)) as u32).to_be_bytes();
        file_info.set(info::AVERAGE_KEY_BYTES, average(self.key_bytes));
        file_info.set(info::AVERAGE_VALUE_BYTES, average(self.value_bytes));
        file_info
            .set(info::TIME_RANGE, [self.min_timestamp, self.max_timestamp].map(i64::to_be_bytes).concat());
        file_info.set(info::EARLIEST_PUT, self.earliest_put.to_be_bytes());
        file_info.set(info::MARKERS, self.markers.to_be_bytes());
        file_info.set(info::FAMILY_MARKERS, self.family_markers.to_be_bytes());
        if let Some(qualifiers) = &self.qualifiers {
            let mut list = Vec::new();
            qualifiers.sorted.iter().for_each(|qualifier| put_vbytes(&mut list, qualifier));
            file_info.set(info::QUALIFIERS, list);
        }
    }
}

#[derive(Default)]
struct Qualifiers {
    sorted: Vec<Vec<u8>>,
    bytes: usize,
    /// Rows mostly have the same columns, so the next qualifier is mostly the next in the list.
    expected: usize,
}

impl Qualifiers {
    /// False if the list has grown too long.
    #[inline(always)]
    fn add(&mut self, qualifier: &[u8]) -> bool {
        if self.sorted.get(self.expected).is_none_or(|expected| !same_bytes(expected, qualifier)) {
            self.expected =
                self.sorted.binary_search_by(|known| (**known).cmp(qualifier)).unwrap_or_else(|gap| {
                    self.sorted.insert(gap, qualifier.to_vec());
                    self.bytes += qualifier.len();
                    gap
                });
        }
        self.expected = if self.expected + 1 == self.sorted.len() { 0 } else { self.expected + 1 };
        self.sorted.len() <= MAX_QUALIFIERS && self.bytes <= MAX_QUALIFIER_BYTES
    }
}
