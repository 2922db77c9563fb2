//! The last 4,096 bytes of a file, which say where the rest is. They have no checksum of their own.

use prost::Message;

use crate::codec::crc32c;
use crate::disk::ReadFile;
use crate::error::{Error, Result, fail};
use crate::model::text::Printable;
use crate::model::{Compression, RowOrder};
use crate::proto::hfile::FileTrailer;

pub const TRAILER_BYTES: usize = 4096;
const MAGIC: &[u8] = b"TRABLK\"$";
/// The minor version, then three bytes of the major.
const VERSION: [u8; 4] = [3, 0, 0, 3];
/// Earlier major versions, and the sizes of their trailers.
const OBSOLETE: [(u8, usize); 2] = [(1, 60), (2, 212)];
const MAX_INDEX_LEVELS: u32 = 32;

/// By HBase's ordinal. The gap is LZMA.
const CODECS: [Option<Compression>; 9] = {
    use Compression::*;
    [
        Some(Lzo),
        Some(Gz),
        Some(None),
        Some(Snappy),
        Some(Lz4),
        Some(Bzip2),
        Some(Zstd),
        Option::None,
        Some(Brotli),
    ]
};

pub struct Trailer {
    pub fields: FileTrailer,
    pub offset: u64,
    pub minor_version: u8,
    pub compression: Compression,
    /// Of all its bytes. cellfs keeps a copy in the file info, which checksums do cover.
    pub crc: u32,
}

impl Trailer {
    pub fn read(file: &dyn ReadFile) -> Result<Self> {
        let (path, offset) = (file.path(), file.size().saturating_sub(TRAILER_BYTES as u64));
        let corrupt = |reason: &str| Error::corrupt(path, offset, reason);
        let mut bytes = vec![0; (file.size() - offset) as usize];
        file.read_at(offset, &mut bytes)?;

        let is_version = |major: u8, size: usize| {
            bytes.ends_with(&[0, 0, major])
                && bytes.len() >= size
                && bytes[bytes.len() - size..].starts_with(MAGIC)
        };
        if let Some((major, _)) = OBSOLETE.into_iter().find(|&(major, size)| is_version(major, size)) {
            let path = path.display();
            fail!(
                Unsupported,
                "{path} is HFile version {major}, and only 3 is read: compact it in a newer HBase"
            );
        }
        if !is_version(VERSION[3], TRAILER_BYTES) {
            return Err(corrupt("there is no trailer: the file was cut short, or is not an HFile"));
        }
        let fields = FileTrailer::decode_length_delimited(&bytes[MAGIC.len()..])
            .ok()
            .filter(|fields| {
                fields.comparator.is_some() && (1..=MAX_INDEX_LEVELS).contains(&fields.index_levels)
            })
            .ok_or_else(|| corrupt("the trailer is malformed"))?;
        if fields.encryption_key.is_some() {
            let path = path.display();
            fail!(
                Unsupported,
                "{path} is encrypted: in HBase, turn the family's ENCRYPTION off and compact it"
            );
        }
        let compression = match fields.codec.map(|ordinal| CODECS.get(ordinal as usize)) {
            None => Compression::None,
            Some(Some(&Some(compression))) => compression,
            Some(Some(None)) => {
                let path = path.display();
                fail!(
                    Unsupported,
                    "{path} names the LZMA codec: in HBase, change COMPRESSION and compact it"
                );
            }
            Some(None) => return Err(corrupt("the trailer names no known codec")),
        };
        Ok(Self { fields, offset, minor_version: bytes[TRAILER_BYTES - 4], compression, crc: crc32c(&bytes) })
    }

    pub fn order(&self, file: &dyn ReadFile) -> Result<RowOrder> {
        let class = self.fields.comparator();
        Ok(match class.rsplit(['.', '$']).next().unwrap_or(class) {
            "MetaComparator" | "MetaKeyComparator" | "MetaCellComparator" => RowOrder::Meta,
            "KVComparator" | "KeyComparator" | "CellComparator" | "CellComparatorImpl" => RowOrder::Plain,
            "InnerStoreCellComparator" => RowOrder::Plain,
            _ if self.fields.cell_count == 0 => RowOrder::Plain,
            _ => {
                let (path, class) = (file.path().display(), Printable(class.as_bytes()));
                fail!(Unsupported, "{path} is sorted by {class}, which is not one of HBase's comparators");
            }
        })
    }
}

pub fn comparator(order: RowOrder) -> &'static str {
    match order {
        RowOrder::Plain => "org.apache.hadoop.hbase.KeyValue$KVComparator",
        RowOrder::Meta => "org.apache.hadoop.hbase.KeyValue$MetaComparator",
    }
}

pub fn codec_ordinal(compression: Compression) -> u32 {
    CODECS.iter().position(|&codec| codec == Some(compression)).expect("every codec is listed") as u32
}

pub fn encode(fields: &FileTrailer) -> Vec<u8> {
    let mut bytes = [MAGIC, &fields.encode_length_delimited_to_vec()].concat();
    bytes.resize(TRAILER_BYTES - VERSION.len(), 0);
    bytes.extend_from_slice(&VERSION);
    bytes
}
