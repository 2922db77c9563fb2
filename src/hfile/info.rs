//! The file info, a map of names to bytes, and the [`Summary`] that is drawn from it.

use std::collections::BTreeMap;
use std::str::FromStr;

use prost::Message;

use super::encoding::{Layout, TagForm};
use super::trailer::Trailer;
use super::wire::{Input, Parsed};
use crate::model::{BloomKind, Compression, Encoding, Key, KeyBuf, RowOrder, RowRange, SeqId, Timestamp};
use crate::proto::{MAGIC, hfile as proto};

pub const AVERAGE_KEY_BYTES: &str = "hfile.AVG_KEY_LEN";
pub const AVERAGE_VALUE_BYTES: &str = "hfile.AVG_VALUE_LEN";
pub const BLOOM_KIND: &str = "BLOOM_FILTER_TYPE";
pub const BULK_LOAD_TIME: &str = "BULKLOAD_TIMESTAMP";
pub const CELL_VERSION: &str = "KEY_VALUE_VERSION";
pub const CREATED: &str = "hfile.CREATE_TIME_TS";
pub const EARLIEST_PUT: &str = "EARLIEST_PUT_TS";
pub const ENCODING: &str = "DATA_BLOCK_ENCODING";
pub const FAMILY_MARKERS: &str = "DELETE_FAMILY_COUNT";
pub const LAST_BLOOM_KEY: &str = "LAST_BLOOM_KEY";
pub const LAST_KEY: &str = "hfile.LASTKEY";
pub const MAJOR: &str = "MAJOR_COMPACTION_KEY";
pub const MAX_CELL_SEQ: &str = "MAX_MEMSTORE_TS_KEY";
pub const MAX_SEQ: &str = "MAX_SEQ_ID_KEY";
pub const MAX_TAGS_BYTES: &str = "hfile.MAX_TAGS_LEN";
pub const TAGS_COMPRESSED: &str = "hfile.TAGS_COMPRESSED";
pub const TIME_RANGE: &str = "TIMERANGE";

// When HBase cuts a file in two for a bulk load, the halves inherit every name outside `hfile.`.
pub const BLOCK_SIZE: &str = "hfile.cellfs.BLOCK_SIZE";
pub const MARKERS: &str = "hfile.cellfs.MARKER_COUNT";
pub const QUALIFIERS: &str = "hfile.cellfs.QUALIFIERS";
pub const TRAILER_CRC: &str = "hfile.cellfs.TRAILER_CRC";

/// What is known of a file without reading its cells.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Summary {
    pub order: RowOrder,
    pub cell_count: u64,
    /// The first and the last; `None` when there are no cells.
    pub keys: Option<(KeyBuf, KeyBuf)>,
    /// At most 0 if a marker covers all older versions. The range is the widest possible if unrecorded.
    pub min_timestamp: Timestamp,
    pub max_timestamp: Timestamp,
    /// `None` in a bulk load.
    pub max_seq: Option<SeqId>,
    /// 0 if unrecorded.
    pub created: Timestamp,
    /// Whether a major compaction wrote the file.
    pub major: bool,
    /// Whether any cell is not a put; true if unrecorded, as is the next.
    pub has_markers: bool,
    pub has_family_markers: bool,
    /// Whether any cell has a tag.
    pub has_tags: bool,
    /// The distinct qualifiers of puts, sorted. Only cellfs records them, and only while they are few.
    pub qualifiers: Option<Vec<Vec<u8>>>,
    pub compression: Compression,
    pub encoding: Encoding,
    /// ROWPREFIX_FIXED_LENGTH, which cellfs does not consult, shows as none.
    pub bloom: BloomKind,
    /// Only cellfs records it.
    pub block_size_bytes: Option<u32>,
}

impl Summary {
    /// From its first row to just after its last.
    pub fn rows(&self) -> Option<RowRange> {
        let (first, last) = self.keys.as_ref()?;
        Some(RowRange { start: first.as_key().row().to_vec(), ..RowRange::single(last.as_key().row()) })
    }
}

#[derive(Clone, Default)]
pub struct FileInfo(pub BTreeMap<Vec<u8>, Vec<u8>>);

impl FileInfo {
    pub fn set(&mut self, name: &str, value: impl AsRef<[u8]>) {
        self.0.insert(name.into(), value.as_ref().to_vec());
    }

    pub fn encode(&self) -> Vec<u8> {
        let entries = self.0.clone().into_iter().map(|(name, value)| proto::FileInfoEntry { name, value });
        [MAGIC, &proto::FileInfo { entries: entries.collect() }.encode_length_delimited_to_vec()].concat()
    }

    pub fn parse(payload: &[u8]) -> Parsed<Self> {
        let message = payload
            .strip_prefix(MAGIC)
            .and_then(|bytes| proto::FileInfo::decode_length_delimited(bytes).ok());
        let entries = message.ok_or("the file info is malformed")?.entries;
        Ok(Self(entries.into_iter().map(|entry| (entry.name, entry.value)).collect()))
    }

    pub fn get(&self, name: &str) -> Option<&[u8]> {
        self.0.get(name.as_bytes()).map(Vec::as_slice)
    }

    pub fn u32(&self, name: &str) -> Parsed<Option<u32>> {
        self.get(name).map(|value| Input(value).u32()).transpose()
    }

    fn u64(&self, name: &str) -> Parsed<Option<u64>> {
        self.get(name).map(|value| Input(value).u64()).transpose()
    }

    fn is_true(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| value != [0])
    }

    fn choice<T: FromStr>(&self, name: &str) -> Option<T> {
        str::from_utf8(self.get(name)?).ok()?.parse().ok()
    }

    /// Fails with the name of an encoding that cellfs lacks.
    pub fn encoding(&self) -> Result<Encoding, &[u8]> {
        self.get(ENCODING).map_or(Ok(Encoding::None), |name| self.choice(ENCODING).ok_or(name))
    }

    pub fn layout(&self, encoding: Encoding) -> Parsed<Layout> {
        let tags = match self.get(MAX_TAGS_BYTES) {
            None => TagForm::Absent,
            Some(_) if self.is_true(TAGS_COMPRESSED) => TagForm::Compressed,
            Some(_) => TagForm::Plain,
        };
        Ok(Layout { encoding, tags, seq_ids: self.u32(CELL_VERSION)? == Some(1) })
    }

    pub fn time_range(&self) -> Parsed<(Timestamp, Timestamp)> {
        let (min, max) = match self.get(TIME_RANGE) {
            None => (None, None),
            Some(value) if let Some(message) = value.strip_prefix(MAGIC) => {
                let range = proto::TimeRange::decode(message).map_err(|_| "the time range is malformed")?;
                (range.min, range.max)
            }
            Some(value) => {
                let mut input = Input(value);
                (Some(input.u64()? as i64), Some(input.u64()? as i64))
            }
        };
        Ok((Timestamp(min.unwrap_or(i64::MIN)), Timestamp(max.unwrap_or(i64::MAX))))
    }

    pub fn qualifiers(&self) -> Parsed<Option<Vec<Vec<u8>>>> {
        let Some(mut input) = self.get(QUALIFIERS).map(Input) else { return Ok(None) };
        let mut qualifiers = Vec::new();
        while !input.is_empty() {
            qualifiers.push(input.vbytes()?.to_vec());
        }
        Ok(Some(qualifiers))
    }

    /// `first` is the first key of the index, which alone is never shortened.
    pub fn summary(
        &self,
        trailer: &Trailer,
        order: RowOrder,
        encoding: Encoding,
        first: Option<Key<'_>>,
    ) -> Parsed<Summary> {
        let keys = match (trailer.fields.cell_count, first, self.get(LAST_KEY).and_then(Key::parse)) {
            (0, None, None) => None,
            (1.., Some(first), Some(last)) => Some((first.to_buf(), last.to_buf())),
            _ => return Err("the trailer, index and file info disagree on whether there are cells"),
        };
        let (min_timestamp, max_timestamp) = self.time_range()?;
        Ok(Summary {
            order,
            cell_count: trailer.fields.cell_count,
            keys,
            min_timestamp,
            max_timestamp,
            // HBase writes -1 for a store that has had no write.
            max_seq: self.u64(MAX_SEQ)?.map(|seq| SeqId((seq as i64).max(0) as u64)),
            created: Timestamp(self.u64(CREATED)?.unwrap_or(0) as i64),
            major: self.is_true(MAJOR),
            has_markers: self.u64(MARKERS)? != Some(0),
            has_family_markers: self.u64(FAMILY_MARKERS)? != Some(0),
            has_tags: self.u32(MAX_TAGS_BYTES)?.is_some_and(|bytes| bytes > 0),
            qualifiers: self.qualifiers()?,
            compression: trailer.compression,
            encoding,
            bloom: self.choice(BLOOM_KIND).unwrap_or(BloomKind::None),
            block_size_bytes: self.u32(BLOCK_SIZE)?,
        })
    }
}
