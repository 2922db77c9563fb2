//! Damage is an error that names the file, and never another answer.

use super::*;
use crate::error::Error;
use crate::hfile::block::Block;
use crate::hfile::encoding::{Encoder, Layout, TagForm};
use crate::hfile::trailer::{self, TRAILER_BYTES};
use crate::proto::hfile::FileTrailer;

fn reopen(bytes: &[u8]) -> Result<Arc<Reader>> {
    let disk = SimDisk::default();
    disk.write(path(), bytes).unwrap();
    open(&disk)
}

fn is_corrupt(error: &Error) -> bool {
    matches!(error, Error::Corrupt { path: named, .. } if named == path())
}

#[test]
fn every_flipped_byte_is_noticed() {
    let random = &mut fastrand::Rng::with_seed(2);
    for (encoding, compression) in
        [(Encoding::FastDiff, Compression::None), (Encoding::None, Compression::Lz4)]
    {
        let cells = random_cells(random, 50, RowOrder::Plain);
        let disk = write(&family(encoding, compression, BloomKind::Row, 60), &cells);
        let sound = open(&disk).unwrap();
        assert_eq!(sound.levels(), 2);
        for offset in 0..sound.size() as usize {
            // The second turns a checksum type from CRC32C to none.
            for mask in [1 << random.u8(..8), 2, 0xff] {
                disk.damage(path(), |bytes| bytes[offset] ^= mask);
                let error = open(&disk).and_then(|reader| {
                    assert_eq!(reader.summary(), sound.summary());
                    assert!(
                        scan(&reader, Caching::Normal).map_or_else(|e| is_corrupt(&e), |read| read == cells)
                    );
                    let passes = reader.may_contain(cells[9].0.as_key().row(), None);
                    assert!(passes.unwrap_or_else(|error| is_corrupt(&error)));
                    reader.verify()
                });
                assert!(error.as_ref().is_err_and(is_corrupt), "byte {offset} ^ {mask}: {error:?}");
                disk.damage(path(), |bytes| bytes[offset] ^= mask);
            }
        }
    }
}

#[test]
fn a_file_that_lost_any_part_does_not_open() {
    let bytes = write(&FamilySchema::new("f"), &even_rows(20)).read(path()).unwrap();
    for cut in 0..bytes.len() {
        let without_one = [&bytes[..cut], &bytes[cut + 1..]].concat();
        assert!(reopen(&bytes[..cut]).is_err_and(|error| is_corrupt(&error)), "cut at {cut}");
        assert!(reopen(&without_one).is_err_and(|error| is_corrupt(&error)), "byte {cut} lost");
    }
}

#[test]
fn a_cursor_shows_nothing_after_an_error_and_can_seek_past_the_damage() {
    let cells = even_rows(100);
    let disk = write(&family(Encoding::FastDiff, Compression::None, BloomKind::None, 1), &cells);
    let second = open(&disk).unwrap().root.child(0).offset / 16;
    disk.damage(path(), |bytes| bytes[second as usize + 40] ^= 1);

    let mut cursor = Cursor::new(open(&disk).unwrap(), Caching::Normal);
    cursor.seek(cells[0].0.as_key()).unwrap();
    let message = cursor.advance().unwrap_err().to_string();
    assert_eq!(message, format!("file: damaged at byte {second}: the block's checksum is wrong"));
    assert_eq!(cursor.current(), None);
    cursor.seek(cells[50].0.as_key()).unwrap();
    assert_eq!(cursor.current(), Some(borrowed(&cells[50])));
}

#[test]
fn every_failed_read_is_reported() {
    let cells = even_rows(300);
    let disk = write(&family(Encoding::Diff, Compression::None, BloomKind::None, 200), &cells);
    let read = || scan(&open(&disk)?, Caching::Normal);
    let start = disk.calls();
    assert!(read().unwrap() == cells);
    for nth in 0..disk.calls() - start {
        disk.fail_calls(disk.calls() + nth..disk.calls() + nth + 1);
        assert!(matches!(read(), Err(Error::Io { .. })), "call {nth}");
    }
}

/// A file may have no checksums, so the parsers must stand on their own.
#[test]
fn a_damaged_payload_never_causes_a_panic() {
    let random = &mut fastrand::Rng::with_seed(3);
    for encoding in ENCODINGS {
        let (cells, mut encoder) = (even_rows(12), Encoder::new(encoding, true, false));
        for (position, cell) in cells.iter().enumerate() {
            let last = position.checked_sub(1).map(|last| cells[last].0.as_key());
            encoder.add(borrowed(cell), last, last.map_or(0, |_| 8));
        }
        let (sound, mut block, mut refused) = (encoder.finish(), Block::default(), 0);
        for _ in 0..20_000 {
            let mut payload = sound[..random.usize(1..2 * sound.len()).min(sound.len())].to_vec();
            for _ in 0..random.usize(1..4) {
                let offset = random.usize(..payload.len());
                payload[offset] = random.u8(..) >> random.u8(..8);
            }
            let tags =
                *[TagForm::Plain, TagForm::Compressed].get(random.usize(..8)).unwrap_or(&TagForm::Absent);
            match (Layout { encoding, tags, seq_ids: true }).decode(&payload, &mut block) {
                Ok(()) => {
                    assert!((0..block.len()).all(|at| block.cell(at).unwrap().key.kind() != Kind::Search))
                }
                Err(_) => refused += 1,
            }
        }
        assert!((1..20_000).contains(&refused), "{encoding}");
    }
}

#[test]
fn what_cellfs_lacks_is_refused_by_name() {
    let disk = write(&FamilySchema::new("f"), &even_rows(3));
    let (bytes, fields) = (disk.read(path()).unwrap(), open(&disk).unwrap().trailer.fields.clone());
    let blocks = &bytes[..bytes.len() - TRAILER_BYTES];
    let version_2 = [&b"TRABLK\"$"[..], &[0; 200], &[2, 0, 0, 2]].concat();
    for (trailer, name) in [
        (trailer::encode(&FileTrailer { encryption_key: Some(vec![1]), ..fields.clone() }), "encrypted"),
        (trailer::encode(&FileTrailer { codec: Some(7), ..fields }), "LZMA"),
        (version_2, "version 2.2"),
    ] {
        // Such a file's blocks would not be readable.
        let error = reopen(&[&vec![0; blocks.len()], &*trailer].concat()).err();
        assert!(matches!(&error, Some(Error::Unsupported(message)) if message.contains(name)), "{error:?}");
    }
}
