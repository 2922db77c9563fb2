//! Whatever is done to a file, the cells of its untouched blocks come back, and no others.

use std::ops::Range;

use super::*;
use crate::error::Error;
use crate::hfile::block::Block;
use crate::hfile::frame::Buffers;
use crate::model::{RowRange, Tags};

/// With its tags.
pub type TaggedCell = (OwnedCell, Vec<u8>);

fn owned(cell: Cell<'_>) -> TaggedCell {
    ((cell.key.to_buf(), cell.value.to_vec(), cell.seq), cell.tags.bytes().to_vec())
}

/// Where each data block lies, and its cells.
fn data_blocks(reader: &Reader) -> Vec<(Range<usize>, Vec<TaggedCell>)> {
    let (mut blocks, mut offset, buffers, mut block) =
        (Vec::new(), 0, &mut Buffers::default(), Block::default());
    while offset < reader.frames.end {
        let (kind, extent) = reader.frames.peek(offset, buffers).unwrap();
        if kind.is_data() {
            reader.read_data(extent, buffers, &mut block).unwrap();
            let cells = (0..block.len()).map(|position| owned(block.cell(position).unwrap()));
            blocks.push((offset as usize..extent.end() as usize, cells.collect()));
        }
        offset = extent.end();
    }
    blocks
}

pub fn tagged_cells(reader: &Reader) -> Vec<TaggedCell> {
    data_blocks(reader).into_iter().flat_map(|(_, cells)| cells).collect()
}

/// Into a format of its own, so that the family is no help in reading.
pub fn salvaged(
    bytes: &[u8],
    name: &str,
    order: RowOrder,
    rows: &RowRange,
    seq: Option<SeqId>,
) -> Result<(Salvaged, Vec<TaggedCell>)> {
    let (disk, input) = (SimDisk::default(), Path::new("input"));
    disk.write(input, bytes)?;
    let found =
        salvage(disk.open(input)?, &FamilySchema::new(name), order, rows, seq, Some(disk.create(path())?))?;
    let reader = open(&disk)?;
    reader.verify()?;
    assert_eq!((reader.summary().max_seq, reader.summary().cell_count), (Some(found.max_seq), found.cells));
    Ok((found, tagged_cells(&reader)))
}

fn all_of(bytes: &[u8]) -> (Salvaged, Vec<TaggedCell>) {
    salvaged(bytes, "f", RowOrder::Plain, &RowRange::default(), None).unwrap()
}

fn random_file(
    random: &mut fastrand::Rng,
    encoding: Encoding,
    codec: Compression,
    order: RowOrder,
) -> SimDisk {
    let mut options = WriterOptions::new(&family(encoding, codec, BLOOMS[random.usize(..3)], 160), order);
    (options.cell_seq_ids, options.cell_tags) = (random.bool(), random.bool());
    let (disk, mut written) = (SimDisk::default(), Vec::new());
    let mut writer = Writer::new(disk.create(path()).unwrap(), options.clone());
    let count = [0, 1, 9, 150, 150, 150][random.usize(..6)];
    for cell in random_cells(random, count, order) {
        let tags: &[u8] =
            if options.cell_tags && random.u8(..9) == 0 { b"\0\x03\x01ab\0\x01\x07" } else { b"" };
        let seq = if options.cell_seq_ids { cell.2 } else { SeqId(0) };
        let cell = Cell { tags: Tags::parse(tags).unwrap(), seq, ..borrowed(&cell) };
        writer.append(cell).unwrap();
        written.push(owned(cell));
    }
    writer.finish(FLUSH).unwrap();
    assert_eq!(tagged_cells(&open(&disk).unwrap()), written);
    disk
}

fn spoil(random: &mut fastrand::Rng, bytes: &mut Vec<u8>) {
    // Most of a small file is the trailer's padding.
    let used = bytes.len() - trailer::TRAILER_BYTES + 100;
    for _ in 0..random.usize(..4) {
        let at = random.usize(..used);
        match random.u8(..4) {
            0 => bytes[at..at + random.usize(..600)].fill(0),
            1 => random.fill(&mut bytes[at..at + 50]),
            _ => bytes[at] ^= 1 << random.u8(..8),
        }
    }
    match random.u8(..4) {
        0 => bytes.truncate(random.usize(..used)),
        1 => bytes.truncate(used),
        _ => {}
    }
}

#[test]
fn untouched_blocks_come_back_and_the_rest_is_named() {
    for (seed, (encoding, codec)) in
        (0..).zip(ENCODINGS.repeat(3).into_iter().flat_map(|encoding| CODECS.map(|codec| (encoding, codec))))
    {
        let random = &mut fastrand::Rng::with_seed(seed);
        let order = if seed % 8 == 0 { RowOrder::Meta } else { RowOrder::Plain };
        let disk = random_file(random, encoding, codec, order);
        let (blocks, whole) = (data_blocks(&open(&disk).unwrap()), disk.read(path()).unwrap());
        for round in 0..8 {
            let mut bytes = whole.clone();
            spoil(random, &mut bytes);
            let (found, cells) = salvaged(&bytes, "f", order, &RowRange::default(), None).unwrap();
            let (kept, gone): (Vec<_>, Vec<_>) =
                blocks.iter().partition(|(place, _)| bytes.get(place.clone()) == whole.get(place.clone()));
            assert!(cells.iter().eq(kept.iter().flat_map(|(_, cells)| cells)), "seed {seed}, round {round}");
            for ((key, ..), _) in gone.iter().flat_map(|(_, cells)| cells) {
                assert!(
                    found.lost.iter().any(|lost| lost.contains(key.as_key().row())),
                    "seed {seed}, round {round}"
                );
            }
            let rows = cells.iter().map(|((key, ..), _)| RowRange::single(key.as_key().row()));
            assert_eq!(found.span, rows.reduce(|span, row| span.hull(&row)));
        }
    }
}

#[test]
fn one_damaged_byte_outside_the_data_loses_nothing() {
    let disk = write(&family(Encoding::FastDiff, Compression::Lz4, BloomKind::Row, 64), &even_rows(40));
    let (reader, whole) = (open(&disk).unwrap(), disk.read(path()).unwrap());
    let (blocks, cells) = (data_blocks(&reader), tagged_cells(&reader));
    assert_eq!(reader.levels(), 2);
    let offsets = (0..reader.frames.end as usize + 100).step_by(3).chain(whole.len() - 4..whole.len());
    for offset in offsets.filter(|offset| !blocks.iter().any(|(place, _)| place.contains(offset))) {
        let mut bytes = whole.clone();
        bytes[offset] ^= 1 << (offset % 8);
        let (found, kept) = all_of(&bytes);
        assert_eq!((&*found.lost, &kept), (&[][..], &cells), "byte {offset}");
    }
}

#[test]
fn a_loss_reaches_from_neighbour_to_neighbour() {
    let disk = write(&family(Encoding::None, Compression::None, BloomKind::None, 64), &even_rows(10));
    let (blocks, whole) = (data_blocks(&open(&disk).unwrap()), disk.read(path()).unwrap());
    let rows = |first, last: Option<usize>| RowRange {
        start: numbered_row(first),
        stop: last.map(|last| RowRange::single(&numbered_row(last)).stop).unwrap_or_default(),
    };
    for (block, lost) in [(0, rows(0, Some(4))), (2, rows(6, Some(12))), (4, rows(14, Some(18)))] {
        let mut bytes = whole.clone();
        bytes[blocks[block].0.start + 40] ^= 1;
        let (found, _) = all_of(&bytes);
        assert_eq!((found.cells, found.lost, Some(found.max_seq)), (8, vec![lost], FLUSH.max_seq));
    }
    let (found, _) = all_of(&whole[..blocks[2].0.end]);
    assert_eq!((found.cells, found.lost, found.max_seq), (6, vec![rows(10, None)], SeqId(1)));
    assert_eq!(all_of(b"").0, Salvaged { lost: vec![RowRange::default()], ..Salvaged::default() });

    // Bytes that were taken out, and a block that was written in the wrong place.
    let (found, _) = all_of(&[&whole[..blocks[2].0.start + 50], &whole[blocks[2].0.start + 60..]].concat());
    assert_eq!((found.cells, found.lost), (8, vec![rows(6, Some(12))]));
    let mut bytes = whole.clone();
    bytes.copy_within(blocks[0].0.clone(), blocks[3].0.start);
    let (found, _) = all_of(&bytes);
    assert_eq!((found.cells, found.lost), (8, vec![rows(0, Some(2)), rows(10, Some(16))]));

    let (found, cells) = salvaged(&whole, "f", RowOrder::Plain, &rows(4, Some(6)), Some(SeqId(9))).unwrap();
    assert_eq!(found, Salvaged { cells: 2, span: Some(rows(0, Some(18))), lost: vec![], max_seq: SeqId(9) });
    assert!(cells.iter().all(|((.., seq), _)| *seq == SeqId(9)));
}

#[test]
fn an_hfile_within_a_value_is_not_taken_for_the_file() {
    let format = family(Encoding::None, Compression::None, BloomKind::None, 64);
    let mut cells = even_rows(6);
    cells[4].1 = write(&format, &even_rows(40)[20..]).read(path()).unwrap();
    let disk = write(&format, &cells);
    let (blocks, mut bytes) = (data_blocks(&open(&disk).unwrap()), disk.read(path()).unwrap());
    assert_eq!(all_of(&bytes[..blocks[2].0.end - 9]).0.cells, 4);
    bytes[blocks[2].0.end - 9] ^= 1;
    assert_eq!(all_of(&bytes).0.cells, 5);
}

#[test]
fn a_large_damaged_file_can_be_searched() {
    let cells: Vec<_> = even_rows(600).into_iter().map(|(key, _, seq)| (key, vec![7; 9000], seq)).collect();
    let format = family(Encoding::Prefix, Compression::None, BloomKind::Row, 20_000);
    let disk = write(&format, &cells);
    disk.damage(path(), |bytes| bytes.truncate(bytes.len() - 1));
    let cache = Arc::new(BlockCache::new(1 << 20));
    let (reader, gaps) =
        Reader::open_damaged(disk.open(path()).unwrap(), &format, RowOrder::Plain, cache).unwrap();
    assert_eq!((reader.root.len(), gaps.len()), (3, 0));
    let mut cursor = Cursor::new(reader, Caching::Normal);
    for (row, cell) in cells.iter().enumerate().rev() {
        cursor.seek(KeyBuf::first_on_row(&numbered_row((2 * row).saturating_sub(1))).as_key()).unwrap();
        assert_eq!(cursor.current(), Some(borrowed(cell)));
    }
}

#[test]
fn encrypted_and_obsolete_files_are_refused() {
    let fields = crate::proto::hfile::FileTrailer {
        comparator: Some(String::new()),
        index_levels: 1,
        encryption_key: Some(vec![1]),
        ..Default::default()
    };
    let version_1 = [&b"TRABLK\"$"[..], &[0; 51], &[1]].concat();
    for (bytes, name) in [(trailer::encode(&fields), "encrypted"), (version_1, "version 1")] {
        let error = salvaged(&bytes, "f", RowOrder::Plain, &RowRange::default(), None).unwrap_err();
        assert!(matches!(&error, Error::Unsupported(message) if message.contains(name)), "{error}");
    }
}
