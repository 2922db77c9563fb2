//! What cellfs does where `docs/differences.md` says that HBase does otherwise. `rules.rs` has more of these.

use super::filters::filtered;
use super::rules::{expect, play};
use super::{Fixture, cell};
use crate::model::{
    Admin, Expected, Mutation, Pick, RowRange, Scan, Scope, Selection, Tables, Timestamp, When,
};

const OLD: &str = "NEW_VERSION_BEHAVIOR=false";

impl Fixture {
    /// Each is a row and a column, and is its own value.
    fn holding(families: &str, cells: &[&str]) -> Self {
        let store = Self::new(families);
        for text in cells {
            let (row, column) = text.split_once('/').unwrap();
            store.put(row, column, text);
        }
        store
    }
}

#[test]
fn a_time_range_shows_no_version_past_the_limit() {
    for behavior in [OLD, ""] {
        expect(&format!("VERSIONS=2 {behavior}"), &[("P1 | P5 P6 | <1", &[]), ("P1 | P5 | <1", &[1])]);
        expect(&format!("TTL=10 MIN_VERSIONS=1 {behavior}"), &[("P1000 | P2000 @50000 | <1000", &[])]);
    }
}

#[test]
fn a_flush_keeps_the_markers_below_a_surplus_version() {
    assert_eq!(play(&format!("VERSIONS=2 {OLD}"), "f:q", "P1 | D5 | C1 P3 P4 P5 |", 1), [4]);
}

#[test]
fn keeping_deleted_cells_costs_no_version_and_no_marker() {
    expect(
        &format!("VERSIONS=2 KEEP_DELETED_CELLS=TRUE {OLD}"),
        &[("P1 P2 P3 D3 |", &[2, 1]), ("C9 | P3", &[])],
    );
    expect("VERSIONS=1 KEEP_DELETED_CELLS=TRUE", &[("P5 D9 |", &[5]), ("P5 F9 F8 F7 |", &[])]);
}

#[test]
fn deleted_cells_leave_the_past_when_their_marker_expires() {
    let cases: [(&str, &[i64]); 2] =
        [("P1000 C2000 @3000 | <1500", &[1000]), ("P1000 C2000 @50000 | <1500", &[])];
    expect("TTL=10 MIN_VERSIONS=1 KEEP_DELETED_CELLS=TTL", &cases);
}

#[test]
fn a_raw_scan_shows_what_this_store_has_kept() {
    let raw = |options, script| play(options, "f:q", &format!("{script} | R"), 1);
    assert_eq!(raw("VERSIONS=2", "P1 P2 P3"), [3, 2]);
    assert_eq!(raw(OLD, "C9 P5 D3"), [9, 3]);
}

#[test]
fn a_raw_scan_counts_versions_as_hbase_does() {
    assert_eq!(play("VERSIONS=9", "f:q", "P1 D2 P3 D4 D4 P5 R #1", 0), [5, 4]);
    let store = Fixture::holding("f", &["r/f:q"]);
    store.mutate(Mutation::DeleteNewest { cell: cell("r", "f:q") }).unwrap();
    assert_eq!(store.scan(&Scan { raw: true, ..filtered("PageFilter(9)") }).unwrap().len(), 1);
}

#[test]
fn the_changes_of_one_write_apply_in_order() {
    let (store, cell) = (Fixture::new("f VERSIONS=2"), cell("r", "f:q"));
    let put = |timestamp| Mutation::Put { cell, when: When::At(Timestamp(timestamp)), value: b"v" };
    let delete = |until| Mutation::DeleteFamily { row: b"r", family: b"f", until: Some(Timestamp(until)) };
    let write = |mutations: &[_]| {
        store.engine.mutate(&store.table, mutations).unwrap();
        Vec::from_iter(store.all().unwrap().into_iter().map(|line| line.2))
    };
    assert_eq!(write(&[put(1), put(2), put(3), Mutation::DeleteNewest { cell }]), [2]);
    assert_eq!(write(&[delete(9), delete(1), put(1)]), [1]);
}

#[test]
fn a_checked_cell_has_no_say_in_the_timestamp_of_another() {
    let store = Fixture::new("f");
    let put = |column, when| Mutation::Put { cell: cell("r", column), when, value: b"" };
    let check = Mutation::Check { cell: cell("r", "f:ahead"), expected: Expected::AbsentOrEmpty };
    let write = [put("f:ahead", When::At(Timestamp(900))), check, put("f:q", When::Now)];
    assert_eq!(store.engine.mutate(&store.table, &write).unwrap().last_put, Some(Timestamp(20)));
}

#[test]
fn a_named_column_reads_as_it_does_in_its_whole_family() {
    expect(&format!("TTL=10 MIN_VERSIONS=1 {OLD}"), &[("P1000 | P45000 @50000 N", &[45000])]);
    expect("TTL=10 MIN_VERSIONS=2", &[("P1000 | P45000 @50000 N #1", &[45000])]);
    expect("TTL=10 BLOOMFILTER=ROWCOL", &[("P1000 | @50000 N", &[]), ("P1000 | P2000 N", &[2000, 1000])]);
}

#[test]
fn the_empty_qualifier_is_a_column_like_any_other() {
    expect(&format!("TTL=10 {OLD}"), &[("P1000 | D1000 P45000 @50000", &[45000]), ("P5 | F3 P2", &[5])]);
    let store = Fixture::holding(&format!("f {OLD}"), &["r/f:", "r/f:", "r/f:q"]);
    assert_eq!(store.values(&filtered("ColumnPaginationFilter(1, 1)").all_versions()), "r/f:q");
}

#[test]
fn a_filter_is_offered_whole_rows_that_exist() {
    let store = Fixture::holding("f; g", &["b/f:q", "b/g:q"]);
    store.engine.flush(&Scope::default()).unwrap();
    let rows = RowRange { start: b"a".to_vec(), stop: Vec::new() };
    let named = Scan {
        rows,
        columns: Selection::new([Pick::parse(b"f:q")]),
        ..filtered("WHILE RowFilter(=, 'binary:b')")
    };
    assert_eq!(store.values(&named), "b/f:q");
    let excluding = |value| {
        filtered(&format!("SingleColumnValueExcludeFilter('f', 'q', =, 'binary:{value}', true, false)"))
    };
    assert_eq!(store.values(&excluding("other")), "");
    assert_eq!(store.values(&Scan { reverse: true, ..excluding("b/f:q") }), "b/g:q");
}

#[test]
fn a_split_changes_no_filtered_or_reversed_scan() {
    let store = Fixture::holding("f", &["a/f:q", "b/f:q", "e/f:q"]);
    store.mutate(Mutation::DeleteColumn { cell: cell("b", "f:q"), until: None }).unwrap();
    store.engine.split(&Scope::table(&store.table), &[b"c".to_vec()]).unwrap();
    assert_eq!(store.values(&Scan { reverse: true, ..Scan::new(RowRange::default()) }), "e/f:q a/f:q");
    assert_eq!(store.values(&filtered("PageFilter(1)")), "a/f:q");
}
