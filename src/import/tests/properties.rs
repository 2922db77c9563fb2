//! Seeded round trips, under any cut of the input and any memory budget.

use std::collections::BTreeMap;

use super::Fixture;
use crate::model::{Address, Mutation, Tables, Timestamp, When};

fn random_bytes(random: &mut fastrand::Rng, pieces: &[&[u8]], least: usize) -> Vec<u8> {
    (0..random.usize(least..4)).flat_map(|_| *random.choice(pieces).unwrap()).copied().collect()
}

fn assert_round_trips(format: &str, pieces: &[&[u8]], finish_value: &[u8]) {
    for seed in 0..40 {
        let (source, mut random) = (Fixture::new(&["f", "f!", "g"]), fastrand::Rng::with_seed(seed));
        for _ in 0..random.usize(..150) {
            let [row, qualifier, value] = [1, 0, 0].map(|least| random_bytes(&mut random, pieces, least));
            let family = random.choice(["f", "f!", "g"]).unwrap().as_bytes();
            let cell =
                Address { row: &row, family, qualifier: &qualifier[..qualifier.len() * random.usize(..2)] };
            let (when, value) =
                (When::At(Timestamp(random.i64(0..5) << 40)), &[&value, finish_value].concat());
            source.engine.mutate(&source.table, &[Mutation::Put { cell, when, value }]).unwrap();
        }
        let bytes = source.read_bytes(format);
        let copy = Fixture { memory_bytes: random.choice([2000, 1 << 20]).unwrap(), ..Fixture::new(&[]) };
        copy.import(format, &bytes, random.usize(1..100)).unwrap();
        let shown_as = if format.starts_with("cells") { "cells.tsv" } else { "rows.tsv" };
        assert_eq!(copy.read(shown_as), source.read(shown_as), "{format}, seed {seed}");
    }
}

#[test]
fn cells_read_back_for_any_bytes_and_every_version() {
    let pieces: [&[u8]; 11] =
        [b"\0", b"\x01", b"\xff", b"\t", b"\n", b"\r", b"\\", b"\"", b":", b" ", b"\xef\xbb\xbf"];
    assert_round_trips("cells.tsv", &pieces, b"");
    assert_round_trips("cells.jsonl", &pieces, b"");
    assert_round_trips("cells.tsv", &pieces[10..], b"");
    assert_round_trips("cells.tsv", &pieces[..2], b"");
}

#[test]
fn rows_of_text_read_back() {
    let pieces = ["n", "京", ",", ";", "\t", "\n", "\r", "\\", "\"", " ", "\x0c"].map(str::as_bytes);
    // An empty value stores no cell, and a final newline is not shown.
    for format in ["rows.csv", "rows.tsv", "rows.jsonl", "rows.parquet", "rows.xlsx"] {
        assert_round_trips(format, &pieces, b" ");
    }
}

#[test]
fn a_large_file_loads_alike_in_memory_and_through_runs() {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut rows, mut cells, mut last) = (String::from("id,info:a\n"), String::new(), BTreeMap::new());
    for number in 0..30_000 {
        let key = format!("{}{}", "common/".repeat(20), random.u32(..20_000));
        rows += &format!("{key},{number}\n");
        cells += &format!("{key}\tinfo:a\t{number}\n");
        last.insert(key, number);
    }
    let expected: String = last.iter().map(|(key, number)| format!("{key},{number}\n")).collect();
    for memory_bytes in [100 << 10, 64 << 20] {
        for (path, text) in [("duplicates=last/x.csv", &rows), ("duplicates=last/cells.tsv", &cells)] {
            let fixture = Fixture { memory_bytes, ..Fixture::new(&[]) };
            assert_eq!(fixture.import(path, text.as_bytes(), 4096).unwrap().rows, last.len() as u64);
            assert!(fixture.read("rows.csv") == format!("row,info:a\n{expected}"), "{path} {memory_bytes}");
        }
    }
}

#[test]
fn a_repeat_is_found_in_a_spilled_run_and_past_the_fingerprints() {
    let fixture = Fixture { memory_bytes: 8000, ..Fixture::new(&[]) };
    let rows = (2..3000).fold(String::from("id,a\n"), |text, line| text + &format!("k{line},x\n"));
    fixture.assert_refused("x.csv", format!("{rows}k2,y\n"), &["line 3000", "on line 2:"]);
    fixture.assert_refused("x.csv", format!("{rows}k2999,y\n"), &["line 3000", "on line 2999:"]);
    let error = fixture.import("x.csv", format!("{rows}k2900,y\n").as_bytes(), 4096).unwrap_err();
    assert!(error.to_string().starts_with("line 3000: the key 'k2900' is also on line 2900"), "{error}");
    assert_eq!(fixture.read("count"), "0\n");
}

#[test]
fn whichever_disk_call_fails_the_import_is_whole_or_absent() {
    let text = (0..60).fold(String::from("id,a\n"), |text, number| text + &format!("k{number},x\n"));
    for nth in 0.. {
        let fixture = Fixture { memory_bytes: 600, ..Fixture::new(&[]) };
        let failing = fixture.disk.calls() + nth;
        fixture.disk.fail_calls(failing..failing + 1);
        let loaded = fixture.import("x.csv", text.as_bytes(), 50).is_ok();
        if fixture.disk.calls() <= failing {
            assert!(loaded);
            break;
        }
        let count = fixture.read("count");
        assert!(count == "60\n" || (count == "0\n" && !loaded), "call {nth}: {count}");
    }
}
