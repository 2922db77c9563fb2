//! Versions, deletes and expiry, case by case. Each script must give its answer however its `|`s are taken:
//! as nothing, as a flush, or as a flush and a major compaction.

use std::sync::atomic::Ordering::Relaxed;

use super::{Fixture, cell, configure};
use crate::error::Error;
use crate::model::{
    Admin, Amount, Applied, Compaction, Expected, Inspect, Mutation, Operator, RowRange, Scan, Scope,
    Selection, Tables, Timestamp, When,
};

/// `P5` puts at 5 and `P` at the clock; `D`, `C`, `V` and `F` are the markers Delete, DeleteColumn,
/// DeleteFamilyVersion and DeleteFamily; `@9` sets the clock; `NAME=VALUE` alters the family.
/// The final read ends at 9 with `<9`, takes two versions with `#2`, is raw with `R` and names the column with `N`.
pub(super) fn play(options: &str, column: &str, script: &str, upkeep: usize) -> Vec<i64> {
    let store = Fixture::new(&format!("f {options}"));
    let (cell, scope) = (cell("r", column), Scope::table(&store.table));
    let (row, family) = (cell.row, cell.family);
    let mut scan = Scan::new(RowRange::default()).all_versions();
    for step in script.split_whitespace() {
        let at = step[1..].parse().ok().map(Timestamp);
        let mutation = match &step[..1] {
            _ if step.contains('=') => {
                store.engine.alter(&store.table, &|schema| configure(schema, &format!("f {step}"))).unwrap();
                continue;
            }
            "|" => {
                (0..upkeep).for_each(|_| _ = store.engine.flush(&scope).unwrap());
                (1..upkeep).for_each(|_| _ = store.engine.compact(&scope, Compaction::Major).unwrap());
                continue;
            }
            "@" => {
                store.clock.store(at.unwrap().0, Relaxed);
                continue;
            }
            "<" | "#" | "R" | "N" => {
                match &step[..1] {
                    "<" => scan.until = at.unwrap(),
                    "#" => scan.versions = at.unwrap().0 as u32,
                    "R" => scan.raw = true,
                    _ => scan.columns = Selection::one(cell.column()),
                }
                continue;
            }
            "P" => Mutation::Put { cell, when: at.map_or(When::Now, When::At), value: b"v" },
            "D" => at.map_or(Mutation::DeleteNewest { cell }, |timestamp| Mutation::DeleteVersion {
                cell,
                timestamp,
            }),
            "C" => Mutation::DeleteColumn { cell, until: at },
            "V" => Mutation::DeleteFamilyVersion { row, family, timestamp: at.unwrap() },
            "F" => Mutation::DeleteFamily { row, family, until: at },
            other => panic!("no step {other}"),
        };
        store.mutate(mutation).unwrap();
    }
    store.scan(&scan).unwrap().into_iter().map(|line| line.2).collect()
}

pub(super) fn expect(options: &str, cases: &[(&str, &[i64])]) {
    for (script, timestamps) in cases {
        for (column, upkeep) in
            ["f:q", "f:"].into_iter().flat_map(|column| (0..3).map(move |upkeep| (column, upkeep)))
        {
            assert_eq!(
                play(options, column, script, upkeep),
                *timestamps,
                "{script} in {column} with upkeep {upkeep}"
            );
        }
    }
}

#[test]
fn a_delete_hides_only_what_was_written_before_it() {
    expect(
        "VERSIONS=2",
        &[
            ("P5 | C9 | P3 |", &[3]),
            ("P5 F9 | P5", &[5]),
            ("P5 P3 | V5 | P5 D3", &[5]),
            ("P99 | C | P", &[20]),
        ],
    );
}

#[test]
fn a_version_that_was_pushed_out_never_returns() {
    expect("VERSIONS=1", &[("P1 | P2 D2 |", &[]), ("P1 | P2 | VERSIONS=3", &[2]), ("P2 | P1 | D2", &[])]);
    expect("VERSIONS=3", &[("P2 P1 | P5 P3 D3 P5 |", &[5, 2])]);
}

#[test]
fn the_known_bugs_of_hbase_are_not_copied() {
    let cases: [(&str, &[i64]); 7] = [
        ("P5 | F9", &[]),
        ("P5 | V5", &[]),
        ("P5 P3 | D3", &[5]),
        ("P5 C3 | P2", &[5, 2]),
        ("P2 P5 P5 | D9 P5", &[5, 2]),
        ("P1 P2 P3 | D3", &[2]),
        ("P5 | F9 F3", &[]),
    ];
    expect("VERSIONS=2", &cases);
    expect("VERSIONS=1", &[("P5 V5 | P4 F3", &[4])]);
}

#[test]
fn a_put_with_no_timestamp_is_the_newest_whatever_the_clock_says() {
    expect("VERSIONS=3", &[("P P | P", &[22, 21, 20]), ("P | @5 P", &[21, 20]), ("P900 | P", &[901, 900])]);
    let classic = |script| play("NEW_VERSION_BEHAVIOR=false", "f:q", script, 1);
    assert_eq!([classic("P C | P"), classic("F90 | P")], [[21], [91]]);
}

#[test]
fn under_the_old_behavior_a_marker_hides_later_puts_too() {
    expect(
        "VERSIONS=2 NEW_VERSION_BEHAVIOR=false",
        &[("C9 P3 P10 |", &[10]), ("V5 P5 P4 |", &[4]), ("P1 P2 | P3 P3", &[3, 2])],
    );
}

#[test]
fn expired_versions_are_hidden_but_for_the_minimum() {
    expect(
        "TTL=10",
        &[("P1000 P5000 | @12000", &[5000]), ("P1000 | @11000", &[1000]), ("P1000 | @12000 | TTL=99", &[])],
    );
    let cases: [(&str, &[i64]); 3] = [
        ("P1000 P2000 | @50000 |", &[2000]),
        ("P1000 P2000 | @50000 | D2000", &[]),
        ("P1000 P2000 @50000 | P", &[50000]),
    ];
    expect("TTL=10 MIN_VERSIONS=1", &cases);
}

#[test]
fn a_major_compaction_drops_markers_unless_deleted_cells_are_kept() {
    let cells_left = |options: &str, clock: i64| {
        let (store, cell) = (Fixture::new(options), cell("r", "f:q"));
        store.put("r", "f:q", "v");
        store.mutate(Mutation::DeleteColumn { cell, until: None }).unwrap();
        store.engine.flush(&Scope::default()).unwrap();
        store.clock.store(clock, Relaxed);
        store.engine.compact(&Scope::default(), Compaction::Major).unwrap();
        assert_eq!(store.all().unwrap(), []);
        let state = store.engine.table(&store.table).unwrap().state().unwrap();
        state.regions[0].stores[0].files[0].reader().unwrap().summary().cell_count
    };
    assert_eq!(cells_left("f", 30), 0);
    assert_eq!(cells_left("f KEEP_DELETED_CELLS=TRUE", 30), 2);
    assert_eq!(cells_left("f KEEP_DELETED_CELLS=TRUE TTL=1 MIN_VERSIONS=1", 9000), 2);
    assert_eq!(cells_left("f KEEP_DELETED_CELLS=TTL TTL=1 MIN_VERSIONS=1", 30), 2);
    assert_eq!(cells_left("f KEEP_DELETED_CELLS=TTL TTL=1 MIN_VERSIONS=1", 9000), 0);
}

#[test]
fn an_amending_put_keeps_its_timestamp_only_while_it_is_the_newest() {
    let store = Fixture::new("f");
    let put =
        |when| store.mutate(Mutation::Put { cell: cell("r", "f:q"), when, value: b"v" }).unwrap().unwrap().0;
    assert_eq!(
        [put(When::Now), put(When::Amend(Timestamp(20))), put(When::Now), put(When::Amend(Timestamp(20)))],
        [20, 20, 21, 22]
    );
}

#[test]
fn a_batch_with_one_bad_mutation_changes_nothing() {
    let store = Fixture::new("f");
    let put = |column| Mutation::Put { cell: cell("r", column), when: When::Now, value: b"v" };
    let error = store.engine.mutate(&store.table, &[put("f:q"), put("nope:q")]).unwrap_err();
    assert!(error.to_string().contains("echo nope >> schema"), "{error}");
    store.put("s", "f:other", "v");
    assert_eq!(store.all().unwrap().len(), 1);
    assert_eq!(store.reopen().all().unwrap().len(), 1);
}

#[test]
fn a_move_that_would_lose_versions_is_refused() {
    let store = Fixture::new("f VERSIONS=3; g VERSIONS=1");
    (0..2).for_each(|_| store.put("r", "f:q", "v"));
    let moved = store.mutate(Mutation::MoveCell { from: cell("r", "f:q"), to: cell("r", "g:q") });
    assert!(matches!(moved, Err(Error::Invalid(_))));
    assert_eq!(store.all().unwrap().len(), 2);
}

#[test]
fn a_table_made_again_does_not_inherit_the_log_of_its_namesake() {
    let store = Fixture::new("f");
    store.put("r", "f:q", "v");
    store.mutate(Mutation::DeleteColumn { cell: cell("r", "f:q"), until: None }).unwrap();
    let schema = store.engine.schema(&store.table).unwrap();
    store.engine.remove_table(&store.table).unwrap();
    store.engine.create_table(&store.table, (*schema).clone(), &[]).unwrap();
    let store = store.reopen();
    assert_eq!(store.engine.regions(&Scope::table(&store.table)).unwrap()[0].stores[0].memstore_bytes, 0);
}

#[test]
fn writers_wait_for_flushes_and_keep_the_log_and_the_files_bounded() {
    let store = Fixture::new("f; g");
    store.put("rare", "g:q", "pins the log");
    (0..6000).for_each(|row| store.put(&format!("r{row}"), "f:q", &"v".repeat(100)));
    let metric = |name| store.engine.metrics().iter().find(|metric| metric.name == name).unwrap().value;
    assert!(metric("wal_bytes") <= 33 << 10 && metric("flushes") > 20 && metric("write_stalls") > 20);
    assert!(store.engine.regions(&Scope::table(&store.table)).unwrap()[0].stores[0].files.len() <= 16);
    assert_eq!(store.reopen().all().unwrap().len(), 6001);
}

#[test]
fn appends_and_increments_report_their_new_values_in_order() {
    let store = Fixture::new("f");
    let append = |suffix| Mutation::Append { cell: cell("r", "f:text"), when: When::Now, suffix };
    let add = |amount| Mutation::Increment { cell: cell("r", "f:count"), amount: Amount::Long(amount) };
    let applied = store.engine.mutate(&store.table, &[append(b"a"), add(5), append(b"b"), add(-7)]).unwrap();
    assert_eq!(applied.values, [&b"a"[..], &5_i64.to_be_bytes(), b"ab", &(-2_i64).to_be_bytes()]);
}

#[test]
fn a_delete_with_no_timestamp_takes_the_newest_version() {
    expect("VERSIONS=3", &[("P1 P2 P90 | D", &[2, 1]), ("P1 P2 D | D | D P1", &[1])]);
}

#[test]
fn an_unmet_check_undoes_its_write_and_is_no_error() {
    let store = Fixture::new("f");
    let write = |expected| {
        let append = |row| Mutation::Append { cell: cell(row, "f:q"), when: When::Now, suffix: b"v" };
        store.engine.mutate(
            &store.table,
            &[append("r"), Mutation::Check { cell: cell("r", "f:q"), expected }, append("s")],
        )
    };
    assert_eq!(write(Expected::Absent).unwrap(), Applied { unmet: Some(1), ..Applied::default() });
    assert_eq!(store.all().unwrap(), []);
    assert_eq!(write(Expected::Value(Operator::Equal, b"v")).unwrap().unmet, None);
    assert_eq!(write(Expected::Value(Operator::Less, b"vv")).unwrap().unmet, Some(1));
    let mistyped = store.mutate(Mutation::Check { cell: cell("r", "g:q"), expected: Expected::Absent });
    assert!(matches!(mistyped, Err(Error::Invalid(_))));
    assert_eq!(store.reopen().all().unwrap().len(), 2);
}

#[test]
fn an_empty_cell_is_absent_only_to_the_check_of_hbase() {
    let met =
        |expected: Expected<'_>| [None, Some(&b""[..]), Some(b"b")].map(|stored| expected.is_met_by(stored));
    assert_eq!(met(Expected::Absent), [true, false, false]);
    assert_eq!(met(Expected::as_in_hbase(b"", Operator::Equal)), [true, true, false]);
    assert_eq!(met(Expected::as_in_hbase(b"", Operator::NotEqual)), [false, false, true]);
    assert_eq!(met(Expected::as_in_hbase(b"a", Operator::NotEqual)), [false, true, true]);
    assert_eq!(met(Expected::as_in_hbase(b"a", Operator::Less)), [false, false, true]);
}
