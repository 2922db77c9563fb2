//! What each way of reading costs, in cache and in calls to the disk.

use super::*;

/// About 2,000 data blocks.
fn large_file() -> (SimDisk, Vec<OwnedCell>) {
    let cells = even_rows(60_000);
    (write(&family(Encoding::FastDiff, Compression::None, BloomKind::Row, 1024), &cells), cells)
}

#[test]
fn a_scan_reads_ahead_and_fills_the_cache_only_if_told_to_keep() {
    let (disk, cells) = large_file();
    let [never, normal, keep] = [Caching::Never, Caching::Normal, Caching::Keep].map(|caching| {
        let (reader, calls) = (open(&disk).unwrap(), disk.calls());
        assert!(scan(&reader, caching).unwrap() == cells);
        assert!(disk.calls() - calls < 150);
        reader.cache.used_bytes()
    });
    assert!(never < normal && normal < keep / 10, "{never} {normal} {keep}");
}

#[test]
fn a_scan_made_of_seeks_is_still_a_scan() {
    let (disk, cells) = large_file();
    let [normal, keep] = [Caching::Normal, Caching::Keep].map(|caching| {
        let reader = open(&disk).unwrap();
        let mut cursor = Cursor::new(Arc::clone(&reader), caching);
        cells
            .iter()
            .for_each(|cell| cursor.seek(KeyBuf::first_on_row(cell.0.as_key().row()).as_key()).unwrap());
        reader.cache.used_bytes()
    });
    assert!(normal < keep / 10, "{normal} {keep}");
}

#[test]
fn a_repeated_get_reads_nothing_from_the_disk() {
    let (disk, cells) = large_file();
    let (reader, cell) = (open(&disk).unwrap(), borrowed(&cells[31_234]));
    let get = || {
        let (mut cursor, calls) = (Cursor::new(Arc::clone(&reader), Caching::Normal), disk.calls());
        assert!(reader.may_contain(cell.key.row(), None).unwrap());
        cursor.seek(cell.key).unwrap();
        assert_eq!(cursor.current(), Some(cell));
        disk.calls() - calls
    };
    // The levels below the root, the Bloom chunk and the data block.
    let blocks = reader.levels() as u64 + 1;
    assert_eq!((get(), get()), (blocks, 0));
    assert_eq!((reader.cache.misses(), reader.cache.hits()), (blocks, blocks));
}

#[test]
fn the_cache_stays_within_its_capacity() {
    let (disk, cells) = large_file();
    for capacity in [0, 100 << 10] {
        let cache = Arc::new(BlockCache::new(capacity));
        let reader = Reader::open(disk.open(path()).unwrap(), Arc::clone(&cache)).unwrap();
        assert!(scan(&reader, Caching::Keep).unwrap() == cells);
        assert!((capacity / 2..=capacity).contains(&cache.used_bytes()));
    }
}
