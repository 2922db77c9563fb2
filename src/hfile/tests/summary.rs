//! What a file tells without its cells being read.

use super::*;
use crate::model::RowRange;

fn cell(row: &str, qualifier: &str, timestamp: i64, kind: Kind) -> OwnedCell {
    (
        KeyBuf::new(row.as_bytes(), b"f", qualifier.as_bytes(), Timestamp(timestamp), kind),
        Vec::new(),
        SeqId(3),
    )
}

fn summary_of(cells: &[OwnedCell]) -> Summary {
    open(&write(&FamilySchema::new("f"), cells)).unwrap().summary().clone()
}

#[test]
fn the_summary_describes_the_cells() {
    let cells = [cell("a", "y", 9, Kind::Put), cell("b", "w", 7, Kind::Delete), cell("b", "x", 5, Kind::Put)];
    let family = family(Encoding::Prefix, Compression::Bzip2, BloomKind::RowCol, 999);
    let origin = Origin { major: true, ..FLUSH };
    let reader = open(&write_with(WriterOptions::new(&family, RowOrder::Meta), origin, &cells)).unwrap();
    let expected = Summary {
        order: RowOrder::Meta,
        cell_count: 3,
        keys: Some((cells[0].0.clone(), cells[2].0.clone())),
        min_timestamp: Timestamp(5),
        max_timestamp: Timestamp(9),
        max_seq: FLUSH.max_seq,
        created: FLUSH.created,
        major: true,
        has_markers: true,
        has_family_markers: false,
        has_tags: false,
        qualifiers: Some(vec![b"x".to_vec(), b"y".to_vec()]),
        compression: Compression::Gz,
        encoding: Encoding::Prefix,
        bloom: BloomKind::RowCol,
        block_size_bytes: Some(999),
    };
    assert_eq!(*reader.summary(), expected);
    for (name, value) in [("cells", "3"), ("TIMERANGE", "5..9"), ("hfile.LASTKEY", "b/f:x/5/Put")] {
        assert!(reader.describe().contains(&(name.to_owned(), value.to_owned())), "{name}");
    }
}

#[test]
fn a_marker_that_covers_older_cells_opens_the_time_range() {
    let facts = |kind| {
        let summary = summary_of(&[cell("a", "", 9, kind)]);
        (summary.min_timestamp.0, summary.has_markers, summary.has_family_markers)
    };
    assert_eq!(facts(Kind::Put), (9, false, false));
    assert_eq!(facts(Kind::DeleteColumn), (0, true, false));
    assert_eq!(facts(Kind::DeleteFamilyVersion), (9, true, true));
    assert_eq!(facts(Kind::DeleteFamily), (0, true, true));
}

#[test]
fn a_long_list_of_qualifiers_is_left_out() {
    let listed = |count: usize, width: usize| {
        let cells: Vec<_> =
            (0..count).map(|number| cell("a", &format!("{number:0width$}"), 1, Kind::Put)).collect();
        summary_of(&cells).qualifiers.map(|qualifiers| qualifiers.len())
    };
    assert_eq!([listed(1000, 4), listed(1001, 4), listed(100, 1000)], [Some(1000), None, None]);
}

#[test]
fn a_bulk_load_has_no_sequence_ids() {
    let mut options = WriterOptions::new(&FamilySchema::new("f"), RowOrder::Plain);
    options.cell_seq_ids = false;
    let reader = open(&write_with(options, Origin { max_seq: None, ..FLUSH }, &even_rows(1))).unwrap();
    assert_eq!((reader.summary().max_seq, scan(&reader, Caching::Never).unwrap()[0].2), (None, SeqId(0)));
}

#[test]
fn a_file_with_no_cells_answers_everything() {
    for compression in CODECS {
        let reader = open(&write(&FamilySchema { compression, ..FamilySchema::new("f") }, &[])).unwrap();
        assert_eq!((&reader.summary().keys, reader.summary().max_seq), (&None, FLUSH.max_seq));
        assert_eq!(scan(&reader, Caching::Normal).unwrap(), []);
        assert!(!reader.may_contain(b"row", None).unwrap());
        assert_eq!(reader.mid_row().unwrap(), None);
        assert!(reader.sample_rows(&RowRange::default(), 1).unwrap().is_empty());
        reader.verify().unwrap();
    }
}

#[test]
fn sampled_rows_cut_a_range_evenly() {
    let cells = even_rows(20_000);
    let position = |row: &[u8]| cells.partition_point(|cell| cell.0.as_key().row() < row);
    for (block_size, levels) in [(4096, 2), (8192, 1), (256, 3)] {
        let reader =
            open(&write(&family(Encoding::None, Compression::None, BloomKind::None, block_size), &cells));
        let reader = reader.unwrap();
        assert_eq!(reader.levels(), levels);
        assert!((9_700..10_300).contains(&position(&reader.mid_row().unwrap().unwrap())));

        let part = RowRange { start: numbered_row(10_000), stop: numbered_row(31_000) };
        for (range, first, cuts) in [(RowRange::default(), 0, 8..=9), (part, 5_000, 4..=5)] {
            let rows = reader.sample_rows(&range, reader.size() / 10).unwrap();
            assert!(cuts.contains(&rows.len()) && rows.iter().all(|row| range.contains(row)));
            let positions: Vec<usize> =
                [first].into_iter().chain(rows.iter().map(|row| position(row))).collect();
            assert!(
                positions.windows(2).all(|pair| (1700..2500).contains(&(pair[1] - pair[0]))),
                "{positions:?}"
            );
        }
    }
}

#[test]
fn one_row_is_never_cut() {
    let cells: Vec<_> = (0..500).map(|number| cell("a", &format!("{number:03}"), 1, Kind::Put)).collect();
    let reader =
        open(&write(&family(Encoding::None, Compression::None, BloomKind::Row, 50), &cells)).unwrap();
    assert_eq!(reader.mid_row().unwrap(), None);
    assert!(reader.sample_rows(&RowRange::default(), 1).unwrap().is_empty());
}
