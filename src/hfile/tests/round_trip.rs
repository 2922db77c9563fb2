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
