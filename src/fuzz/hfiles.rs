//! Store files, and the encodings of their blocks.

use std::path::Path;
use std::sync::Arc;

use crate::disk::{Disk, SimDisk};
use crate::error::{Error, Result};
use crate::hfile::Block;
use crate::hfile::encoding::{Encoder, Layout, TagForm};
use crate::hfile::{BlockCache, CODECS, Caching, Cursor, Origin, Reader, Writer, WriterOptions, salvage};
use crate::model::{
    BloomKind, Cell, Compression, Encoding, FamilySchema, KeyBuf, Kind, RowOrder, RowRange, SeqId, Tags,
    Timestamp,
};

const ENCODINGS: [Encoding; 5] =
    [Encoding::None, Encoding::Prefix, Encoding::Diff, Encoding::FastDiff, Encoding::RowIndexV1];
const TAG_FORMS: [TagForm; 3] = [TagForm::Absent, TagForm::Plain, TagForm::Compressed];

fn keys(rows: u8) -> Vec<KeyBuf> {
    let columns = [(&b""[..], Kind::DeleteFamily), (b"q", Kind::Put), (b"qq", Kind::Put)];
    let row = |row: u8| {
        columns.map(|(name, kind)| KeyBuf::new(&[b'r', row], b"f", name, Timestamp(row.into()), kind))
    };
    (0..rows).flat_map(row).collect()
}

fn cell(key: &KeyBuf, has_tags: bool) -> Cell<'_> {
    let tags = Tags::trusted(if has_tags { b"\0\x02\x70a" } else { b"" });
    Cell { tags, ..Cell::new(key.as_key(), b"value", SeqId(300)) }
}

pub fn files() -> Vec<Vec<u8>> {
    let blooms = [BloomKind::None, BloomKind::Row, BloomKind::RowCol];
    let file = |(number, compression): (usize, _)| {
        let (encoding, bloom) = (ENCODINGS[number % 5], blooms[number % 3]);
        let family =
            FamilySchema { encoding, compression, bloom, block_size_bytes: 60, ..FamilySchema::new("f") };
        let (disk, mut options) = (SimDisk::default(), WriterOptions::new(&family, RowOrder::Plain));
        options.cell_tags = number % 2 == 1;
        let mut writer = Writer::new(disk.create(Path::new("file"))?, options);
        let keys = keys(if number == 0 { 20 } else { 3 });
        keys.iter().try_for_each(|key| writer.append(cell(key, number % 2 == 1)))?;
        writer.finish(Origin { max_seq: Some(SeqId(400)), major: false, created: Timestamp(7) })?;
        disk.read(Path::new("file"))
    };
    let codecs = [Compression::None; 5].into_iter().chain(CODECS.into_iter().flatten());
    codecs.enumerate().map(file).collect::<Result<_>>().unwrap()
}

/// Whatever the file, what salvage makes of it is sound.
pub fn read_file(bytes: &[u8]) -> Result<()> {
    let (disk, damaged, saved) = (SimDisk::default(), Path::new("damaged"), Path::new("saved"));
    let open = |path| Reader::open(disk.open(path)?, Arc::new(BlockCache::new(1 << 20)));
    disk.write(damaged, bytes)?;
    let (family, rows, output) = (FamilySchema::new("f"), RowRange::default(), Some(disk.create(saved)?));
    if salvage(disk.open(damaged)?, &family, RowOrder::Plain, &rows, None, output).is_ok() {
        open(saved).and_then(|reader| reader.verify()).unwrap();
    }

    let reader = open(damaged)?;
    reader.describe().iter().for_each(|(name, value)| super::assert_is_line(&format!("{name}{value}")));
    let (verdict, mut cursor) = (reader.verify(), Cursor::new(reader.clone(), Caching::Normal));
    for key in keys(3).iter().rev() {
        reader.may_contain(key.as_key().row(), Some(b"q"))?;
        cursor.seek(key.as_key())?;
    }
    while cursor.current().is_some() {
        cursor.advance()?;
    }
    verdict
}

fn layout(choice: u8) -> Layout {
    let choice = usize::from(choice);
    Layout { encoding: ENCODINGS[choice % 5], tags: TAG_FORMS[choice / 5 % 3], seq_ids: choice / 15 % 2 == 0 }
}

fn encode<'a>(layout: Layout, cells: impl Iterator<Item = Cell<'a>>) -> Vec<u8> {
    let mut encoder = Encoder::new(layout.encoding, layout.seq_ids, layout.tags != TagForm::Absent);
    let mut last = None::<Cell<'_>>;
    for cell in cells {
        let before = last.replace(cell).map(|last| last.key);
        let pairs = before.iter().flat_map(|before| before.bytes()).zip(cell.key.bytes());
        encoder.add(cell, before, pairs.take_while(|(left, right)| left == right).count());
    }
    encoder.finish().to_vec()
}

/// The first byte picks the layout.
pub fn blocks() -> Vec<Vec<u8>> {
    let keys = keys(2);
    let block = |choice| {
        let cells = keys.iter().map(|key| cell(key, layout(choice).tags != TagForm::Absent));
        [vec![choice], encode(layout(choice), cells)].concat()
    };
    (0..30).filter(|&choice| layout(choice).tags != TagForm::Compressed).map(block).collect()
}

pub fn decode_block(input: &[u8]) -> Result<()> {
    let Some((&choice, payload)) = input.split_first() else { return Ok(()) };
    let mut block = Block::default();
    layout(choice).decode(payload, &mut block).map_err(|reason| Error::Invalid(reason.into()))?;
    for cell in (0..block.len()).map(|position| block.cell(position).unwrap()) {
        assert!(crate::model::Key::parse(cell.key.bytes()).is_some_and(|key| key.kind() != Kind::Search));
        assert!(Tags::parse(cell.tags.bytes()).is_some());
    }
    Ok(())
}
