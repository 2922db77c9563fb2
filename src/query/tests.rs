use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::*;
use crate::disk::SimDisk;
use crate::engine::{self, Engine};
use crate::error::{Error, Result};
use crate::model::{
    Address, Admin, Column, Mutation, Scope, TableName, TableSchema, Tables, Timestamp, When,
};

/// A table beside what it should hold: by row, then column, the one version's value.
struct Fixture {
    engine: Arc<Engine>,
    table: TableName,
    model: BTreeMap<String, BTreeMap<String, String>>,
}

fn query(path: &str) -> Result<Query> {
    let narrow = |query: Query, name: &str| Ok(query.narrow(name.as_bytes())?.expect("a segment"));
    path.split_terminator('/').try_fold(Query::default(), narrow)
}

impl Fixture {
    fn new() -> Self {
        let options = engine::Options { background: false, ..Default::default() };
        let engine = Engine::open(Arc::new(SimDisk::default()), options).unwrap();
        let (table, mut schema) = (TableName::parse("t").unwrap(), TableSchema::default());
        schema.family_or_new("f");
        schema.family_or_new("g");
        engine.create_table(&table, schema, &[]).unwrap();
        Self { engine, table, model: BTreeMap::new() }
    }

    fn put(&mut self, row: &str, column: &str, value: &str) {
        let parsed = Column::parse(column.as_bytes()).unwrap();
        let (cell, when) = (Address::new(row.as_bytes(), &parsed), When::At(Timestamp(5)));
        self.engine.mutate(&self.table, &[Mutation::Put { cell, when, value: value.as_bytes() }]).unwrap();
        self.model.entry(row.into()).or_default().insert(column.into(), value.into());
    }

    fn delete(&mut self, row: &str, column: &str) {
        let parsed = Column::parse(column.as_bytes()).unwrap();
        let cell = Address::new(row.as_bytes(), &parsed);
        self.engine.mutate(&self.table, &[Mutation::DeleteColumn { cell, until: None }]).unwrap();
        self.model.entry(row.into()).or_default().remove(column);
    }

    fn flush(&self) {
        self.engine.flush(&Scope::table(&self.table)).unwrap();
    }

    fn output(&self, path: &str, format: &str) -> Output {
        let format = Format::parse(format.as_bytes()).unwrap().unwrap();
        Output::new(self.engine.view(&self.table).unwrap(), &query(path).unwrap(), &format)
    }

    fn read(&self, path: &str, format: &str) -> String {
        let (mut output, mut text) = (self.output(path, format), Vec::new());
        while output.next_chunk(&mut text).unwrap() {}
        String::from_utf8(text).unwrap()
    }

    /// For keys and values that need no escapes.
    fn assert_agrees(&self, path: &str) {
        let mut rows: Vec<_> = self.model.iter().filter(|(_, cells)| !cells.is_empty()).collect();
        let mut limit = usize::MAX;
        for segment in path.split_terminator('/') {
            match segment.split_once('=').unwrap() {
                ("start", key) => rows.retain(|(row, _)| row.as_str() >= key),
                ("stop", key) => rows.retain(|(row, _)| key.is_empty() || row.as_str() < key),
                ("prefix", key) => rows.retain(|(row, _)| row.starts_with(key)),
                (_, number) => limit = number.parse().unwrap(),
            }
        }
        rows.truncate(limit);
        let columns: BTreeSet<_> = rows.iter().flat_map(|(_, cells)| cells.keys()).collect();
        let mut csv = columns.iter().fold("row".to_owned(), |line, column| line + "," + column) + "\n";
        let (mut keys, mut lines) = (String::new(), String::new());
        for (row, cells) in &rows {
            let values = columns.iter().map(|&column| cells.get(column).map_or("", String::as_str));
            csv += &(values.fold(row.to_string(), |line, value| line + "," + value) + "\n");
            keys += &format!("{row}\n");
            lines.extend(cells.iter().map(|(column, value)| format!("{row}\t{column}\t5\t{value}\n")));
        }
        let (tsv, count) = (csv.replace(',', "\t"), format!("{}\n", rows.len()));
        for (format, expected) in
            [("rows.csv", csv), ("rows.tsv", tsv), ("cells.tsv", lines), ("keys", keys), ("count", count)]
        {
            assert!(self.read(path, format) == expected, "{path}{format}");
        }
    }
}

#[test]
fn random_queries_agree_with_a_model_across_deletes_and_flushes() {
    let (mut fixture, mut random) = (Fixture::new(), fastrand::Rng::with_seed(1));
    let key = |random: &mut fastrand::Rng, least| -> String {
        (0..random.usize(least..=2)).map(|_| random.char('a'..='c')).collect()
    };
    for step in 0..600 {
        let (row, column) = (key(&mut random, 1), random.choice(["f:", "f:a", "f:b", "g:a"]).unwrap());
        match random.u8(..40) {
            0 => fixture.flush(),
            1..20 => fixture.delete(&row, column),
            _ => fixture.put(&row, column, &step.to_string()),
        }
        let mut segments =
            ["start", "stop", "prefix"].map(|name| format!("{name}={}/", key(&mut random, 0))).to_vec();
        segments.push(format!("limit={}/", random.u8(..5)));
        random.shuffle(&mut segments);
        fixture.assert_agrees(&segments[..random.usize(..=4)].concat());
    }
}

#[test]
fn a_large_result_comes_whole_and_in_order() {
    let mut fixture = Fixture::new();
    for number in 0..12_000 {
        fixture.put(&format!("{number:05}"), ["f:a", "g:b"][number % 2], &number.to_string().repeat(100));
    }
    fixture.flush();
    fixture.put("11998", "f:late", "x");
    fixture.put("11999", "f:gone", "x");
    fixture.delete("11999", "f:gone");
    for path in ["", "stop=04095/", "stop=04096/", "stop=04097/", "start=00100/stop=11000/", "limit=9000/"] {
        fixture.assert_agrees(path);
    }
}

#[test]
fn sparse_rows_under_a_wide_header_come_in_bounded_pieces() {
    let mut fixture = Fixture::new();
    for number in 0..5000 {
        fixture.put(&format!("{number:04}"), &format!("f:{number}"), "x");
    }
    let (mut output, mut piece, mut lines) = (fixture.output("limit=5000/", "rows.csv"), Vec::new(), 0);
    while output.next_chunk(&mut piece).unwrap() {
        assert!(piece.len() < 512 << 10);
        lines += memchr::memchr_iter(b'\n', &piece).count();
        piece.clear();
    }
    assert_eq!(lines, 5001);
}

#[test]
fn rows_drop_a_final_newline_and_cells_keep_it() {
    let mut fixture = Fixture::new();
    fixture.put("a/\t", "f:x,y", "1,\"2\"\n");
    assert_eq!(fixture.read("prefix=a%2F/", "rows.csv"), "row,\"f:x,y\"\na/\t,\"1,\"\"2\"\"\"\n");
    assert_eq!(fixture.read("", "rows.tsv"), "row\tf:x,y\na/\\t\t1,\"2\"\n");
    assert_eq!(fixture.read("", "cells.tsv"), "a/\\t\tf:x,y\t5\t1,\"2\"\\n\n");
    assert_eq!(fixture.read("", "keys"), "a/\\t\n");
}

#[test]
fn names_are_segments_or_formats_or_refused_with_a_reason() {
    assert_eq!(query("limit=1/start=%61").unwrap(), query("start=a/limit=1").unwrap());
    for path in ["start=a/start=b", "limit=", "limit=-1", "limit=ten"] {
        assert!(matches!(query(path), Err(Error::Invalid(_))), "{path}");
    }
    assert!(matches!(query("where=f:a>=1"), Err(Error::Unsupported(reason)) if reason.contains("where=")));
    assert!(matches!(Format::parse(b"sum=f:a"), Err(Error::Unsupported(_))));
    for name in [&b".git"[..], b"start", b"\xff=1", b"keys=1"] {
        assert_eq!((Query::default().narrow(name).unwrap(), Format::parse(name).unwrap()), (None, None));
    }
}
