//! Filters among the other parts of a scan, and what they cost. `mount-tests/interop/` holds them to HBase.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::{Fixture, Line, cell};
use crate::engine::cursor::TableCursor;
use crate::engine::view::View;
use crate::error::Result;
use crate::model::{
    Admin, Batch, CellSink, Column, Condition, FamilySchema, Filter, Key, Mutation, Operator, RowOrder,
    RowRange, Scan, Scope, Tables, Test, Timestamp, When,
};
use crate::read::{self, PlainCursor, PlainTable, Stage};

pub(super) fn filtered(text: &str) -> Scan {
    Scan { filter: Some(Arc::new(Filter::parse(text.as_bytes()).unwrap())), ..Scan::new(RowRange::default()) }
}

fn reversed(text: &str) -> Scan {
    Scan { reverse: true, ..filtered(text) }
}

/// A view or its cursor, with a count of the cells that were read.
#[derive(Clone)]
struct Counted<T>(T, Arc<AtomicUsize>);

impl PlainTable for Counted<View> {
    type Cursor = Counted<TableCursor>;

    fn families(&self) -> &[FamilySchema] {
        self.0.families()
    }

    fn row_order(&self) -> RowOrder {
        self.0.row_order()
    }

    fn plain(&self, scan: Scan) -> Self::Cursor {
        Counted(self.0.plain(scan), self.1.clone())
    }

    fn start_of_tail(&self, rows: &RowRange, bytes: u64) -> Result<Vec<u8>> {
        self.0.start_of_tail(rows, bytes)
    }
}

impl Stage for Counted<TableCursor> {
    fn extend(&mut self, batch: &mut Batch) -> Result<bool> {
        let (before, more) = (batch.len(), self.0.extend(batch));
        self.1.fetch_add(batch.len() - before, Relaxed);
        more
    }

    fn skip_to(&mut self, wanted: Key<'_>) -> Result<()> {
        self.0.skip_to(wanted)
    }
}

impl PlainCursor for Counted<TableCursor> {
    fn confine(&mut self, row: &[u8]) -> Result<()> {
        self.0.confine(row)
    }
}

impl Fixture {
    /// Rows `r00000` on, each with columns `f:q00000` on, whose values start with their number.
    fn grid(rows: usize, columns: usize) -> Self {
        let store = Self::new("f BLOCKSIZE=1K");
        let part = |sink: &mut dyn CellSink| {
            (0..rows * columns).try_for_each(|at| {
                let (row, column) = (format!("r{:05}", at / columns), format!("f:q{:05}", at % columns));
                sink.put(cell(&row, &column), Some(Timestamp(1)), format!("{at:<40}").as_bytes())
            })
        };
        store.engine.load(&store.table, &[], vec![Box::new(part)]).unwrap();
        store
    }

    /// Returns how many cells the scan gives, and how many its plain scans gave.
    fn cost(&self, scan: &Scan) -> (usize, usize) {
        let table =
            Counted(self.engine.view_of(&self.engine.table(&self.table).unwrap()).unwrap(), Arc::default());
        let (mut cursor, mut batch, mut cells) = (read::open(&table, scan), Batch::default(), 0);
        while cursor.fill(&mut batch).unwrap() {
            cells += batch.len();
        }
        (cells, table.1.load(Relaxed))
    }

    pub(super) fn values(&self, scan: &Scan) -> String {
        Vec::from_iter(self.scan(scan).unwrap().into_iter().map(|line| line.3.trim().to_owned())).join(" ")
    }
}

#[test]
fn filters_seek_to_their_rows_and_stop_after_them() {
    let store = Fixture::grid(20_000, 1);
    assert_eq!(store.cost(&filtered("KeyOnlyFilter()")), (20_000, 20_000));
    for (scan, cells) in [
        (filtered("PrefixFilter('r1234')"), 10),
        (reversed("PrefixFilter('r1234')"), 10),
        (filtered("PrefixFilter('r1999') OR PrefixFilter('r0001') OR RowFilter(=, 'binary:r10000')"), 21),
        (filtered("RowFilter(>=, 'binaryprefix:r15') AND PageFilter(3)"), 3),
        (reversed("InclusiveStopFilter('r19998')"), 2),
        (filtered("PrefixFilter('r1234') AND WHILE KeyOnlyFilter()"), 10),
        (reversed("PrefixFilter('r1234') AND WHILE KeyOnlyFilter()"), 10),
        (filtered("WHILE ValueFilter(!=, 'binaryprefix:7')"), 7),
        (Scan { limit: Some(1), ..filtered("ValueFilter(=, 'binaryprefix:7 ')") }, 1),
    ] {
        let (found, reads) = store.cost(&scan);

        assert!(found == cells && reads < 300, "{found} cells of {reads} read: {scan:?}");
    }
}

#[test]
fn filters_seek_within_wide_rows() {
    let store = Fixture::grid(3, 10_000);
    assert_eq!(store.cost(&filtered("KeyOnlyFilter()")), (30_000, 30_000));
    for (text, cells) in [
        ("FirstKeyOnlyFilter()", 3),
        ("ColumnPrefixFilter('q0777')", 30),
        ("MultipleColumnPrefixFilter('q0999', 'q0333')", 60),
        ("ColumnRangeFilter('q05000', false, 'q05002', true)", 6),
        ("ColumnPaginationFilter(2, 3)", 6),
        ("ColumnPrefixFilter('q0111') OR QualifierFilter(>, 'binary:q09990')", 57),
        ("ColumnValueFilter('f', 'q07000', !=, 'null:')", 3),
        ("ColumnPrefixFilter('q07') AND FirstKeyOnlyFilter()", 3),
        ("RowFilter(=, 'substring:x')", 0),
        ("SingleColumnValueFilter('f', 'q00001', =, 'binary:x')", 0),
        ("SKIP QualifierFilter(!=, 'binary:q00001')", 0),
    ] {
        for scan in [filtered(text), reversed(text)] {
            let (found, reads) = store.cost(&scan);

            assert!(found == cells && reads < 600, "{found} cells of {reads} read: {scan:?}");
        }
    }
}

#[test]
fn a_wide_row_is_judged_whole_and_given_in_small_batches() {
    let store = Fixture::grid(3, 10_000);
    let scan =
        filtered("SingleColumnValueExcludeFilter('f', 'q09999', >, 'binaryprefix:19999') AND PageFilter(2)");
    let (mut cursor, mut batch) =
        (store.engine.view(&store.table).unwrap().scan(&scan).unwrap(), Batch::default());
    let (mut rows, mut cells) = (Vec::new(), 0);
    while cursor.fill(&mut batch).unwrap() {
        assert!(batch.len() < 2500);
        rows.extend(
            batch
                .cells_by_row()
                .filter(|&(_, starts_row)| starts_row)
                .map(|(cell, _)| cell.key.row().to_vec()),
        );
        cells += batch.len();
    }
    assert_eq!((rows, cells), (vec![b"r00000".to_vec(), b"r00002".to_vec()], 2 * 9999));
}

#[test]
fn offset_limit_and_keys_apply_to_what_the_filter_gives() {
    let store = Fixture::grid(30, 3);
    store.engine.split(&Scope::table(&store.table), &[b"r00002".to_vec(), b"r00020".to_vec()]).unwrap();
    for text in [
        "ValueFilter(=, 'substring:7')",
        "PageFilter(4)",
        "SKIP ValueFilter(!=, 'substring:1')",
        "WHILE ValueFilter(!=, 'binaryprefix:14')",
        "PrefixFilter('r0002') OR RowFilter(=, 'binary:r00001')",
    ] {
        for scan in [filtered(text), reversed(text)] {
            let whole = store.scan(&scan).unwrap();
            let rows = Vec::from_iter(whole.chunk_by(|left, right| left.0 == right.0));
            assert!((4..30).contains(&rows.len()), "{text}");
            assert_eq!(
                store.scan(&Scan { offset: 1, limit: Some(2), ..scan.clone() }).unwrap(),
                rows[1..3].concat()
            );
            assert_eq!(store.scan(&Scan { limit: Some(0), ..scan.clone() }).unwrap(), []);
            let key = |row: &&[Line]| (row[0].0.clone(), row[0].1.clone(), 1, String::new());
            assert_eq!(
                store.scan(&Scan { keys_only: true, ..scan }).unwrap(),
                Vec::from_iter(rows.iter().map(key))
            );
        }
    }
}

#[test]
fn a_filter_sees_only_rows_that_meet_the_conditions() {
    let test = Test::Bytes(Operator::Greater, b"6".to_vec());
    let conditions = Arc::from([Condition { column: Some(Column::new(b"f", b"q00001")), test }]);
    let scan = Scan { conditions, ..filtered("FirstKeyOnlyFilter() AND PageFilter(2)") };
    assert!(scan.sifts() && !scan.is_divisible() && filtered("PrefixFilter('a')").is_divisible());
    assert_eq!(Fixture::grid(30, 3).values(&scan), "6 60");
}

#[test]
fn old_versions_are_offered_only_without_new_version_behavior() {
    let store = Fixture::new("new VERSIONS=3; old VERSIONS=3 NEW_VERSION_BEHAVIOR=false");
    for (family, at) in ["new", "old"].into_iter().flat_map(|family| [1, 2, 3].map(|at| (family, at))) {
        let (column, value) = (format!("{family}:q"), format!("{family}{at}"));
        store
            .mutate(Mutation::Put {
                cell: cell("r", &column),
                when: When::At(Timestamp(at)),
                value: value.as_bytes(),
            })
            .unwrap();
    }
    let scan = filtered("ValueFilter(!=, 'substring:3')");
    assert_eq!(store.values(&scan), "old2");
    assert_eq!(store.values(&Scan { versions: 2, ..scan }), "new2 old2 old1");
}

#[test]
fn a_seek_passes_no_delete_marker() {
    let store = Fixture::grid(2, 500);
    store.mutate(Mutation::DeleteFamily { row: b"r00001", family: b"f", until: None }).unwrap();
    (0..100).for_each(|column| store.put("r00001", &format!("f:a{column}"), "later"));
    assert_eq!(store.values(&filtered("ColumnPrefixFilter('q00400')")), "400");
}

#[test]
fn a_prefix_that_extends_another_hides_no_column() {
    let columns =
        Fixture::grid(1, 30).scan(&filtered("MultipleColumnPrefixFilter('q0001', 'q00012')")).unwrap();
    assert_eq!(BTreeSet::from_iter(columns.into_iter().map(|line| line.1)).len(), 10);
}
