//! What is written is read back, whatever the options.

use std::collections::BTreeSet;

use super::*;

fn check_seeks(reader: &Arc<Reader>, cells: &[OwnedCell], random: &mut fastrand::Rng) {
    let order = reader.summary().order;
    let caching = [Caching::Never, Caching::Normal, Caching::Keep][random.usize(..3)];
    let mut cursor = Cursor::new(Arc::clone(reader), caching);
    let mut position = 0;
    for _ in 0..150 {
        let nearby = (position + random.usize(..8)).saturating_sub(4);
        let key = match (random.u8(..4), cells.get(nearby)) {
            (0, Some((key, ..))) => key.clone(),
            (1, Some((key, ..))) => KeyBuf::first_on_row(key.as_key().row()),
            _ => random_key(random),
        };
        cursor.seek(key.as_key()).unwrap();
        position = cells.partition_point(|cell| order.keys(cell.0.as_key(), key.as_key()).is_lt());
        for step in 0..random.usize(1..6) {
            assert_eq!(cursor.current(), cells.get(position + step).map(borrowed), "{:?}", key.as_key());
            cursor.advance().unwrap();
        }
    }
}

#[test]
fn every_mix_of_options_reads_back() {
    let random = &mut fastrand::Rng::with_seed(1);
    let mut depths = BTreeSet::new();
    for (encoding, compression) in ENCODINGS.into_iter().flat_map(|e| CODECS.map(|c| (e, c))) {
        for (bloom, block_size) in BLOOMS.into_iter().flat_map(|b| [1, 700, 16 << 10].map(|s| (b, s))) {
            let family = family(encoding, compression, bloom, block_size);
            let order = if random.u8(..4) == 0 { RowOrder::Meta } else { RowOrder::Plain };
            let count = random.usize(..if compression == Compression::None { 6000 } else { 400 });
            let cells = random_cells(random, count, order);
            let reader = open(&write_with(WriterOptions::new(&family, order), FLUSH, &cells)).unwrap();

            assert!(scan(&reader, Caching::Normal).unwrap() == cells, "{family:?}");
            check_seeks(&reader, &cells, random);
            for key in cells.iter().map(|cell| cell.0.as_key()) {
                assert!(reader.may_contain(key.row(), None).unwrap());
                let qualifier = if key.kind().covers_family() { b"any" } else { key.qualifier() };
                assert!(reader.may_contain(key.row(), Some(qualifier)).unwrap());
            }
            reader.verify().unwrap();
            depths.insert(reader.levels());
        }
    }
    assert_eq!(depths, BTreeSet::from([1, 2, 3, 4]));
}

#[test]
fn bloom_filters_of_many_chunks_pass_every_row_and_few_others() {
    let cells = even_rows(60_000);
    for bloom in [BloomKind::Row, BloomKind::RowCol] {
        let reader = open(&write(&FamilySchema { bloom, ..FamilySchema::new("f") }, &cells)).unwrap();
        let passed = |first: usize| {
            let rows = (first..120_000).step_by(2).map(numbered_row);
            rows.filter(|row| reader.may_contain(row, Some(b"q")).unwrap()).count()
        };
        assert_eq!(passed(0), 60_000);
        assert!(passed(1) < 700, "{bloom}: {}", passed(1));
    }
}

#[test]
fn a_long_run_of_equal_keys_spans_blocks_and_is_found_from_its_start() {
    let key = |row: &[u8]| KeyBuf::new(row, b"f", b"q", Timestamp(1), Kind::Put);
    let mut cells = vec![(key(b"a"), Vec::new(), SeqId(1))];
    cells.extend((1..=5).rev().map(|seq| (key(b"b"), vec![7; 10 << 20], SeqId(seq))));
    let reader = open(&write(&FamilySchema::new("f"), &cells)).unwrap();
    assert_eq!(reader.root.len(), 2);

    let mut cursor = Cursor::new(Arc::clone(&reader), Caching::Never);
    cursor.seek(key(b"b").as_key()).unwrap();
    assert_eq!(cursor.current().unwrap().seq, SeqId(5));
    assert!(scan(&reader, Caching::Never).unwrap() == cells);
}

#[test]
fn the_longest_keys_read_back() {
    use crate::model::limits::{MAX_QUALIFIER_BYTES, MAX_ROW_BYTES};
    let key = |last: u8| {
        let row = [vec![b'r'; MAX_ROW_BYTES - 1], vec![last]].concat();
        KeyBuf::new(&row, b"f", &vec![b'q'; MAX_QUALIFIER_BYTES], Timestamp(1), Kind::Put)
    };
    let cells: Vec<OwnedCell> = (0..40).map(|last| (key(last), vec![last], SeqId(1))).collect();
    for (encoding, block_size) in ENCODINGS.into_iter().flat_map(|e| [1, 1 << 20].map(|s| (e, s))) {
        let reader =
            open(&write(&family(encoding, Compression::None, BloomKind::RowCol, block_size), &cells));
        let reader = reader.unwrap();
        assert!(scan(&reader, Caching::Normal).unwrap() == cells);
        reader.verify().unwrap();
    }
}

#[test]
#[should_panic(expected = "is appended after")]
fn cells_out_of_order_are_a_bug() {
    let mut cells = even_rows(2);
    cells.reverse();
    write(&FamilySchema::new("f"), &cells);
}

#[test]
#[should_panic(expected = "is of another family")]
fn cells_of_another_family_are_a_bug() {
    write(&FamilySchema::new("g"), &even_rows(1));
}
