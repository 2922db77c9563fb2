//! One entry of a log, plain or compressed.

use bytes::BufMut;
use prost::Message;

use super::dictionary::Dictionary;
use super::input::{Fault, Input, MAX_FIELD_BYTES};
use crate::codec::decompress;
use crate::model::limits::MAX_ROW_BYTES;
use crate::model::{Cell, Compression, Key, Kind, SeqId, TableName, Tags, check_family_name};
use crate::proto::hbase_root::{LogHeader, LogKey, LoggedCompaction};

/// Cells of this family tell of flushes, compactions and the like, and are no table's data.
pub const MARKER_FAMILY: &[u8] = b"METAFAMILY";
/// A longer key is passed over in a search for where a damaged log goes on.
pub(super) const KEY_SEARCH_BYTES: usize = 1024;

const BAD_KEY: Fault = Fault::Malformed("an entry's key is malformed");
const BAD_CELL: Fault = Fault::Malformed("a cell is malformed");

/// One atomic write to one region.
#[derive(Default)]
pub struct Entry {
    /// Its full name, which is valid.
    pub table: String,
    /// Its encoded name.
    pub region: String,
    /// Of all its cells. Each region counts for itself.
    pub seq: SeqId,
    /// When it was logged, in milliseconds by its server's clock.
    pub written_ms: u64,
    bytes: Vec<u8>,
    /// For each cell, the lengths of its key, value and tags in `bytes`.
    lengths: Vec<[usize; 3]>,
}

impl Entry {
    /// Whether it tells of the region's clean close, which follows a flush.
    pub fn closes_region(&self) -> bool {
        // The event's first field is its type. HBase 1 has one qualifier for all types.
        const CLOSE_EVENT: &[u8] = &[0x08, 1];
        self.marker(b"HBASE::REGION_EVENT").is_some_and(|event| event.starts_with(CLOSE_EVENT))
    }

    pub fn compaction(&self) -> Option<LoggedCompaction> {
        LoggedCompaction::decode(self.marker(b"HBASE::COMPACTION")?).ok()
    }

    fn marker(&self, qualifier_prefix: &[u8]) -> Option<&[u8]> {
        let Cell { key, value, .. } = self.cells().next()?;
        (key.family() == MARKER_FAMILY && key.qualifier().starts_with(qualifier_prefix)).then_some(value)
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell<'_>> {
        let mut rest = self.bytes.as_slice();
        self.lengths.iter().map(move |lengths| {
            let [key, value, tags] = lengths.map(|length| rest.split_off(..length).expect("a whole cell"));
            Cell { key: Key::trusted(key), value, tags: Tags::trusted(tags), seq: self.seq }
        })
    }
}

pub(super) struct Decoder {
    key: LogKey,
    compression: Option<Compressed>,
}

struct Compressed {
    regions: Dictionary,
    tables: Dictionary,
    rows: Dictionary,
    families: Dictionary,
    qualifiers: Dictionary,
    tags: Option<Dictionary>,
    value_codec: Option<Compression>,
}

impl Decoder {
    pub fn new(header: &LogHeader, value_codec: Option<Compression>, of_one_region: bool) -> Self {
        let (many, few) = (i16::MAX as usize, i8::MAX as usize);
        let names = if of_one_region { 1 } else { many };
        let compression = header.has_dictionaries().then(|| Compressed {
            regions: Dictionary::new(names),
            tables: Dictionary::new(names),
            rows: Dictionary::new(many),
            families: Dictionary::new(few),
            qualifiers: Dictionary::new(few),
            tags: header.has_tag_dictionary().then(|| Dictionary::new(many)),
            value_codec,
        });
        Self { key: LogKey::default(), compression }
    }

    pub fn has_dictionaries(&self) -> bool {
        self.compression.is_some()
    }

    pub fn read(&mut self, input: &mut Input, entry: &mut Entry) -> Result<(), Fault> {
        self.read_key(input, entry)?;
        entry.bytes.clear();
        entry.lengths.clear();
        for _ in 0..self.key.cell_count() {
            let start = entry.bytes.len();
            let lengths = match &mut self.compression {
                Some(compression) => compression.read_cell(input, &mut entry.bytes)?,
                None => read_plain_cell(input, &mut entry.bytes)?,
            };
            Key::parse(&entry.bytes[start..][..lengths[0]])
                .filter(|&key| can_be_stored(key))
                .ok_or(BAD_CELL)?;
            Tags::parse(&entry.bytes[entry.bytes.len() - lengths[2]..]).ok_or(BAD_CELL)?;
            entry.lengths.push(lengths);
        }
        Ok(())
    }

    fn read_key(&mut self, input: &mut Input, entry: &mut Entry) -> Result<(), Fault> {
        let key = &mut self.key;
        key.clear();
        if key.merge(input.delimited()?).is_err() || !is_whole(key) {
            return Err(BAD_KEY);
        }
        let (region, table) = match &mut self.compression {
            Some(names) => (names.regions.expand(&key.region)?, names.tables.expand(&key.table)?),
            None => (&*key.region, &*key.table),
        };
        let text = |bytes| str::from_utf8(bytes).map_err(|_| BAD_KEY);
        if table != entry.table.as_bytes() {
            TableName::parse(text(table)?).map_err(|_| BAD_KEY)?;
            text(table)?.clone_into(&mut entry.table);
        }
        text(Some(region).filter(|region| is_encoded_name(region)).ok_or(BAD_KEY)?)?
            .clone_into(&mut entry.region);
        entry.seq = SeqId(key.seq());
        entry.written_ms = key.write_time();
        // Of no use but for the slots that they take.
        if let Some(names) = &mut self.compression {
            key.scopes.iter().try_for_each(|scope| names.families.expand(&scope.family).map(drop))?;
            key.attributes
                .iter()
                .try_for_each(|attribute| names.tables.expand(&attribute.value).map(drop))?;
        }
        Ok(())
    }

    pub fn begins_with_key(&self, bytes: &[u8]) -> bool {
        const REGION_FIELD: u8 = 0x0a;
        matches!(bytes, [..0x80, REGION_FIELD, ..] | [0x80..=0xff, _, REGION_FIELD, ..])
            && LogKey::decode_length_delimited(bytes)
                .is_ok_and(|key| is_whole(&key) && (self.has_dictionaries() || is_encoded_name(&key.region)))
    }
}

fn is_whole(key: &LogKey) -> bool {
    let is_counted = key.seq.is_some_and(|seq| i64::try_from(seq).is_ok()) && key.cell_count.is_some();
    is_counted && key.write_time.is_some() && !key.region.is_empty() && !key.table.is_empty()
}

fn is_encoded_name(region: &[u8]) -> bool {
    region.iter().all(u8::is_ascii_hexdigit)
}

fn can_be_stored(key: Key<'_>) -> bool {
    let has_row = (1..=MAX_ROW_BYTES).contains(&key.row().len()) || key.family() == MARKER_FAMILY;
    has_row && key.kind() != Kind::Search && check_family_name(key.family()).is_ok()
}

fn read_plain_cell(input: &mut Input, out: &mut Vec<u8>) -> Result<[usize; 3], Fault> {
    let (total, key, value) = (input.fixed(4)?, input.fixed(4)?, input.fixed(4)?);
    let after_value = total
        .checked_sub(8 + key + value)
        .filter(|&rest| rest <= 2 + usize::from(u16::MAX))
        .ok_or(BAD_CELL)?;
    out.extend_from_slice(input.take(key + value)?);
    let tags = if after_value == 0 { 0 } else { input.fixed(2)? };
    if after_value != 0 && after_value != 2 + tags {
        return Err(BAD_CELL);
    }
    out.extend_from_slice(input.take(tags)?);
    Ok([key, value, tags])
}

impl Compressed {
    fn read_cell(&mut self, input: &mut Input, out: &mut Vec<u8>) -> Result<[usize; 3], Fault> {
        let (start, key, value, tags) = (out.len(), input.uvarint()?, input.uvarint()?, input.uvarint()?);
        let row = self.rows.read(input)?;
        out.put_u16(row.len().try_into().map_err(|_| BAD_CELL)?);
        out.extend_from_slice(row);
        let family = self.families.read(input)?;
        out.put_u8(family.len().try_into().map_err(|_| BAD_CELL)?);
        out.extend_from_slice(family);
        out.extend_from_slice(self.qualifiers.read(input)?);
        out.extend_from_slice(input.take(Key::SUFFIX_BYTES)?);
        if out.len() != start + key || value > MAX_FIELD_BYTES || tags > u16::MAX.into() {
            return Err(BAD_CELL);
        }

        if let Some(codec) = self.value_codec {
            let stored = input.delimited()?;
            out.resize(start + key + value, 0);
            decompress(codec, stored, &mut out[start + key..])
                .map_err(|_| Fault::Malformed("a value does not decompress"))?;
        } else {
            out.extend_from_slice(input.take(value)?);
        }
        let end = out.len() + tags;
        while out.len() < end {
            if let Some(dictionary) = &mut self.tags {
                let tag = dictionary.read(input)?;
                out.put_u16(tag.len() as u16);
                out.extend_from_slice(tag);
            } else {
                out.extend_from_slice(input.take(tags)?);
            }
        }
        if out.len() == end { Ok([key, value, tags]) } else { Err(BAD_CELL) }
    }
}
