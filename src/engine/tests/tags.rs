//! Cells with a TTL of their own, which only a file from HBase can bring.

use std::sync::atomic::Ordering::Relaxed;

use super::{Fixture, cell};
use crate::model::{Admin, CellSink, Compaction, RowRange, Scan, Scope, Tables, Tags, Timestamp};

/// In each row, version 10 expires after 30 and version 5 after 55.
fn load_expiring(store: &Fixture) {
    let part = |sink: &mut dyn CellSink| {
        for row in ["a", "b", "c", "d"] {
            for (at, ttl_ms) in [(10, 20_i64), (5, 50)] {
                let tags = [&b"\0\x02\x01x\0\x09\x08"[..], &ttl_ms.to_be_bytes()].concat();
                sink.put_tagged(cell(row, "f:q"), Some(Timestamp(at)), b"v", Tags::parse(&tags))?;
            }
        }
        Ok(())
    };
    store.engine.load(&store.table, &[], vec![Box::new(part)]).unwrap();
}

fn timestamps_at(store: &Fixture, now: i64, raw: bool) -> Vec<i64> {
    store.clock.store(now, Relaxed);
    let lines = store.scan(&Scan { raw, ..Scan::new(RowRange::single(b"c")).all_versions() });
    lines.unwrap().into_iter().map(|(_, _, timestamp, _)| timestamp).collect()
}

#[test]
fn an_expired_cell_is_as_if_never_written() {
    for behavior in [true, false] {
        let store =
            Fixture::new(&format!("f TTL=999 MIN_VERSIONS=1 VERSIONS=1 NEW_VERSION_BEHAVIOR={behavior}"));
        load_expiring(&store);
        assert_eq!([30, 31, 56].map(|now| timestamps_at(&store, now, false)), [vec![10], vec![5], vec![]]);
        assert_eq!(timestamps_at(&store, 56, true), [10, 5]);
    }
}

#[test]
fn rewrites_drop_expired_cells_and_make_none_immortal() {
    let store = Fixture::new("f");
    load_expiring(&store);
    store.clock.store(31, Relaxed);
    // Several cuts at once are made by copying.
    store.engine.split(&Scope::table(&store.table), &[b"b".to_vec(), b"c".to_vec(), b"d".to_vec()]).unwrap();
    store.engine.compact(&Scope::default(), Compaction::Major).unwrap();
    assert_eq!(timestamps_at(&store, 31, true), [5]);
    assert!(timestamps_at(&store, 56, false).is_empty());
}
