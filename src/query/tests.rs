use std::cmp::Ordering;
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

    fn delete_family(&mut self, row: &str, family: &str) {
        let delete = Mutation::DeleteFamily { row: row.as_bytes(), family: family.as_bytes(), until: None };
        self.engine.mutate(&self.table, &[delete]).unwrap();
        self.model.entry(row.into()).or_default().retain(|column, _| !column.starts_with(family));
    }

    fn flush(&self) {
        self.engine.flush(&Scope::table(&self.table)).unwrap();
    }

    fn output(&self, path: &str, format: &str) -> Output {
        let (view, format) =
            (self.engine.view(&self.table).unwrap(), Format::parse(format.as_bytes()).unwrap());
        let plan = Plan::new(view.schema(), &query(path).unwrap(), &format).unwrap();
        Output::new(view, plan.into())
    }

    fn read(&self, path: &str, format: &str) -> String {
        let (mut output, mut text) = (self.output(path, format), Vec::new());
        while output.next_chunk(&mut text).unwrap() {}
        String::from_utf8(text).unwrap()
    }

    /// For keys and values that need no escapes.
    fn assert_agrees(&self, path: &str) {
        let mut rows: Vec<(&String, Vec<(&String, &String)>)> =
            self.model.iter().map(|(row, cells)| (row, cells.iter().collect())).collect();
        let (mut offset, mut limit, mut picks, reverse) =
            (0, usize::MAX, Vec::new(), path.contains("reverse"));
        for segment in path.split_terminator('/').filter_map(|segment| segment.split_once('=')) {
            match segment {
                ("start", key) => rows.retain(|(row, _)| row.as_str() >= key),
                ("stop", key) => rows.retain(|(row, _)| key.is_empty() || row.as_str() < key),
                ("prefix", key) => rows.retain(|(row, _)| row.starts_with(key)),
                ("after", key) => rows.retain(|(row, _)| {
                    key.is_empty() || (row.as_str() != key && (row.as_str() < key) == reverse)
                }),
                ("where", test) => rows.retain(|(row, cells)| passes(test, row, cells)),
                ("columns", names) => picks = names.split(',').collect(),
                ("offset", number) => offset = number.parse().unwrap(),
                (_, number) => limit = number.parse().unwrap(),
            }
        }
        let place = |column: &str| {
            picks
                .iter()
                .position(|pick| *pick == column)
                .or(picks.iter().position(|pick| **pick == column[..1]))
        };
        rows.iter_mut()
            .for_each(|(_, cells)| cells.retain(|(column, _)| picks.is_empty() || place(column).is_some()));
        rows.retain(|(_, cells)| !cells.is_empty());
        if reverse {
            rows.reverse();
        }
        let rows: Vec<_> = rows.into_iter().skip(offset).take(limit).collect();

        let found = rows.iter().flat_map(|(_, cells)| cells).map(|(column, _)| column.as_str());
        let columns: BTreeSet<_> = found
            .chain(picks.iter().copied().filter(|pick| pick.contains(':')))
            .map(|column| (place(column), column))
            .collect();
        let mut csv = columns.iter().fold("row".to_owned(), |line, (_, column)| line + "," + column) + "\n";
        let (mut keys, mut lines, mut json, mut sum) = (String::new(), String::new(), String::new(), 0);
        for (row, cells) in &rows {
            let values = columns.iter().map(|&(_, column)| {
                (column, cells.iter().find(|cell| cell.0 == column).map_or("", |cell| cell.1))
            });
            csv += &(values.clone().fold(row.to_string(), |line, (_, value)| line + "," + value) + "\n");
            let fields: String = values
                .filter(|(_, value)| !value.is_empty())
                .map(|(column, value)| format!(r#","{column}":"{value}""#))
                .collect();
            json += &format!("{{\"row\":\"{row}\"{fields}}}\n");
            keys += &format!("{row}\n");
            lines.extend(cells.iter().map(|(column, value)| format!("{row}\t{column}\t5\t{value}\n")));
            sum += cells
                .iter()
                .filter(|cell| cell.0 == "f:a")
                .map(|cell| cell.1.parse::<u64>().unwrap())
                .sum::<u64>();
        }
        let (tsv, count) = (csv.replace(',', "\t"), format!("{}\n", rows.len()));
        let mut expected = vec![
            ("rows.csv", csv),
            ("rows.tsv", tsv),
            ("rows.jsonl", json),
            ("cells.tsv", lines),
            ("keys", keys),
            ("count", count),
        ];
        expected
            .extend((picks.is_empty() || place("f:a").is_some()).then(|| ("sum=f:a", format!("{sum}\n"))));
        for (format, expected) in expected {
            assert!(self.read(path, format) == expected, "{path}{format}");
        }
    }
}

/// For `COLUMN>NUMBER`, `COLUMN<NUMBER` and `COLUMN~TEXT`.
fn passes(test: &str, row: &str, cells: &[(&String, &String)]) -> bool {
    let (subject, rest) = test.split_at(test.find(['<', '>', '~']).unwrap());
    let Some(value) = (subject == "row")
        .then_some(row)
        .or(cells.iter().find(|cell| cell.0 == subject).map(|cell| cell.1.as_str()))
    else {
        return false;
    };
    match rest.split_at(1) {
        ("~", text) => value.contains(text),
        (operator, number) => {
            value.parse::<u64>().unwrap().cmp(&number.parse().unwrap())
                == if operator == "<" { Ordering::Less } else { Ordering::Greater }
        }
    }
}

#[test]
fn random_queries_agree_with_a_model_across_deletes_flushes_and_splits() {
    const COLUMNS: [&str; 5] = ["f:", "f:a", "f:b", "g:", "g:a"];
    let (mut fixture, mut random) = (Fixture::new(), fastrand::Rng::with_seed(1));
    let key = |random: &mut fastrand::Rng, least| -> String {
        (0..random.usize(least..=3)).map(|_| random.char('a'..='c')).collect()
    };
    for step in 0..2000 {
        let (row, column) = (key(&mut random, 1), random.choice(COLUMNS).unwrap());
        match random.u8(..120) {
            0 => drop(fixture.engine.split(&Scope::table(&fixture.table), &[row.into()]).unwrap()),
            1..4 => fixture.flush(),
            4..8 => fixture.delete_family(&row, &column[..1]),
            8..45 => fixture.delete(&row, column),
            _ => fixture.put(&row, column, &step.to_string()),
        }
        let mut picks = [&COLUMNS[..], &["f", "g"]].concat();
        random.shuffle(&mut picks);
        let mut segments = ["start", "stop", "prefix", "after"]
            .map(|name| format!("{name}={}/", key(&mut random, 0)))
            .to_vec();
        segments.extend([
            format!("limit={}/", random.u8(..5)),
            format!("offset={}/", random.u8(..5)),
            format!("columns={}/", picks[..random.usize(1..4)].join(",")),
            format!("where={column}>{}/", step / 2),
            format!("where={}<{}/", random.choice(COLUMNS).unwrap(), step - step / 8),
            format!("where=row~{}/", random.char('a'..='c')),
        ]);
        random.shuffle(&mut segments);
        let path = segments[..random.usize(..=4)].concat();
        fixture.assert_agrees(&path);
        fixture.assert_agrees(&(path + "reverse/"));
    }
    for direction in ["", "reverse/"] {
        let mut paged = String::new();
        while let page =
            fixture.read(&format!("{direction}after={}/limit=4/", paged.lines().last().unwrap_or("")), "keys")
            && !page.is_empty()
        {
            paged += &page;
        }
        assert_eq!(paged, fixture.read(direction, "keys"));
    }
}

#[test]
fn a_large_result_comes_whole_and_in_order() {
    let mut fixture = Fixture::new();
    for number in 0..12_000 {
        fixture.put(&format!("{number:05}"), ["f:b", "g:b"][number % 2], &number.to_string().repeat(100));
        fixture.put(&format!("{number:05}"), "f:a", &number.to_string());
    }
    fixture.flush();
    fixture.put("11998", "f:late", "x");
    fixture.put("11999", "f:gone", "x");
    fixture.delete("11999", "f:gone");
    for path in [
        "",
        "stop=04095/",
        "stop=04096/",
        "stop=04097/",
        "start=00100/stop=11000/",
        "limit=9000/",
        "offset=9000/",
        "where=f:a>7000/",
        "where=f:a<0/",
        "where=row~999/columns=g,f:a/",
    ] {
        fixture.assert_agrees(path);
        fixture.assert_agrees(&format!("{path}reverse/"));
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
    for path in [
        "start=a/start=b",
        "limit=",
        "limit=-1",
        "limit=ten",
        "versions=0",
        "since=May",
        "columns=",
        "where=f:a",
        "where=>1",
        "where=f:a=>1",
        "types=row:byte",
    ] {
        assert!(matches!(query(path), Err(Error::Invalid(_))), "{path}");
    }
    assert!(matches!(query("match=f:a:word"), Err(Error::Unsupported(reason)) if reason.contains("match=")));
    for name in [&b".git"[..], b"start", b"\xff=1", b"keys=1"] {
        assert_eq!((Query::default().narrow(name).unwrap(), Format::parse(name)), (None, None));
    }
}
