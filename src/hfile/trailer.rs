//! The last bytes of a file, which say where the rest is. They have no checksum of their own.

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
/// Major versions, and the sizes of their trailers.
const SIZES: [(u8, usize); 3] = [(3, TRAILER_BYTES), (2, 212), (1, 60)];
/// From here on, a file differs from ours only in having no tags and a shorter trailer.
const OLDEST_VERSION: (u8, u8) = (2, 3);
const MAX_INDEX_LEVELS: u32 = 32;

/// By HBase's ordinal. The gap is LZMA.
pub const CODECS: [Option<Compression>; 9] = {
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
    /// Major and minor.
    pub version: (u8, u8),
    pub compression: Compression,
    /// Of all its bytes. cellfs keeps a copy in the file info, which checksums do cover.
    pub crc: u32,
}

impl Trailer {
    pub fn read(file: &dyn ReadFile) -> Result<Self> {
        let (path, bytes) = (file.path(), read_bytes(file)?);
        let offset = file.size()
            - bytes.as_ref().map_or(file.size().min(TRAILER_BYTES as u64), |bytes| bytes.len() as u64);
        let corrupt = |reason: &str| Error::corrupt(path, offset, reason);
        let bytes = bytes
            .ok_or_else(|| corrupt("there is no trailer: the file was cut short, or is not an HFile"))?;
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
        Ok(Self { fields, offset, version: version(&bytes), compression, crc: crc32c(&bytes) })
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

pub fn refuse_obsolete(file: &dyn ReadFile) -> Result<()> {
    read_bytes(file).map(drop)
}

/// `None` if the file does not end in a trailer.
fn read_bytes(file: &dyn ReadFile) -> Result<Option<Vec<u8>>> {
    let mut tail = vec![0; file.size().min(TRAILER_BYTES as u64) as usize];
    file.read_at(file.size() - tail.len() as u64, &mut tail)?;
    let start = SIZES.into_iter().find_map(|(major, size)| {
        tail.len()
            .checked_sub(size)
            .filter(|&start| tail.ends_with(&[0, 0, major]) && tail[start..].starts_with(MAGIC))
    });
    if start.is_some() && version(&tail) < OLDEST_VERSION {
        let (path, (major, minor)) = (file.path().display(), version(&tail));
        fail!(
            Unsupported,
            "{path} is HFile version {major}.{minor}, and only 2.3 and later are read: compact it in a newer HBase"
        );
    }
    Ok(start.map(|start| tail.split_off(start)))
}

fn version(trailer: &[u8]) -> (u8, u8) {
    let [minor, .., major]: [u8; 4] = *trailer.last_chunk().expect("a whole trailer");
    (major, minor)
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
