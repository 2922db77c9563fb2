//! The same filters on the same cells, in the engine and in one of HBase's regions.

use std::fmt::Write;
use std::sync::Arc;

use cellfs::disk::SimDisk;
use cellfs::engine::{Engine, Options};
use cellfs::model::{
    Address, Admin, Filter, Mutation, Pick, RowRange, Scan, Scope, Selection, TableName, TableSchema,
    TableView, Tables, Timestamp, When,
};
use fastrand::Rng;

use crate::java;
use crate::random_filters::{Generator, QUALIFIERS, VALUES, row};

const SCANS: usize = 8000;

/// Name, `VERSIONS`, `NEW_VERSION_BEHAVIOR`.
const FAMILIES: [(&str, u32, bool); 4] = [("a", 3, false), ("b", 3, true), ("c", 1, false), ("d", 2, true)];

const ODD_TEXTS: [&str; 32] = [
    "",
    "()",
    "PrefixFilter",
    "PrefixFilter(",
    "PrefixFilter()",
    "PrefixFilter(a)",
    "PrefixFilter(\"a\")",
    "PrefixFilter('a)",
    "PrefixFilter('a', 'b')",
    "PrefixFilter('a'))",
    "prefixfilter('a')",
    "PrefixFilter('a') KeyOnlyFilter()",
    "PrefixFilter('a') AND",
    "OR KeyOnlyFilter()",
    "PrefixFilter('a') and KeyOnlyFilter()",
    "NOT KeyOnlyFilter()",
    "SKIP",
    "PageFilter('1')",
    "PageFilter(-1)",
    "PageFilter(1.5)",
    "TimestampsFilter(1, -2)",
    "KeyOnlyFilter(yes)",
    "RowFilter(==, 'binary:a')",
    "RowFilter(=, 'a')",
    "RowFilter(<, 'substring:a')",
    "RowFilter(=, 'regexstring:(')",
    "MultipleColumnPrefixFilter('p', 'p')",
    "SingleColumnValueFilter('a', 'p', =, 'binary:1', true)",
    "DependentColumnFilter('a', 'p', true, =)",
    // These are accepted.
    " PrefixFilter ( 'a', ) ",
    "(PrefixFilter('a'))AND(PageFilter(2))",
    "SKIP(WHILE KeyOnlyFilter())",
];

/// Returns the table, which unlike HBase's has several regions and files.
fn load(random: &mut Rng, script: &mut String) -> Arc<dyn TableView> {
    let engine =
        Engine::open(Arc::new(SimDisk::default()), Options { background: false, ..Options::default() })
            .unwrap();
    let (table, mut schema) = (TableName::parse("t").unwrap(), TableSchema::default());
    for (name, versions, is_new) in FAMILIES {
        let family = schema.family_or_new(name);
        (family.versions, family.new_version_behavior) = (versions, is_new);
        writeln!(script, "family\t{name}\t{versions}\t{is_new}").unwrap();
    }
    engine.create_table(&table, schema, &[b"c".to_vec(), b"cea".to_vec()]).unwrap();
    let rows = std::collections::BTreeSet::from_iter((0..16).map(|_| row(random, 3)));
    for (position, row) in rows.iter().enumerate() {
        for ((family, versions, _), qualifier) in
            FAMILIES.into_iter().flat_map(|family| QUALIFIERS.map(|qualifier| (family, qualifier)))
        {
            // What HBase shows of surplus versions depends on its flushes, so there are none.
            let count = if random.bool() { random.usize(1..=versions as usize) } else { 0 };
            for timestamp in random.choose_multiple(1..6, count) {
                // Long values make the engine seek, and read one row twice.
                let padding = match random.usize(..5) {
                    0 | 1 if position == 4 => 90_000,
                    0 => 600,
                    _ => 0,
                };
                let value = random.choice(VALUES).unwrap().to_owned() + &"_".repeat(padding);
                writeln!(script, "put\t{row}\t{family}\t{qualifier}\t{timestamp}\t{value}").unwrap();
                let cell = Address {
                    row: row.as_bytes(),
                    family: family.as_bytes(),
                    qualifier: qualifier.as_bytes(),
                };
                let put =
                    Mutation::Put { cell, when: When::At(Timestamp(timestamp)), value: value.as_bytes() };
                engine.mutate(&table, &[put]).unwrap();
            }
        }
        if position == 2 || position == 8 {
            engine.flush(&Scope::table(&table)).unwrap();
        }
    }
    engine.view(&table).unwrap()
}

/// Returns the script's line, and what HBase should answer.
fn scan(view: &dyn TableView, random: &mut Rng, text: Option<&str>) -> (String, String) {
    let (reverse, versions) = (random.usize(..3) == 0, random.choice([1, 1, 2, 99]).unwrap());
    let count = random.usize(1..=3);
    let families = random.choose_multiple(FAMILIES.map(|(name, ..)| name), count);
    let mut columns = Vec::new();
    for family in &families {
        // Under the new behaviour HBase cannot leave a named column's older versions.
        let can_name = versions == 1 || FAMILIES.iter().any(|&(name, _, is_new)| name == *family && !is_new);
        match random.usize(..3) {
            0 if can_name => columns.extend(
                random.choose_multiple(QUALIFIERS, 3).iter().map(|qualifier| format!("{family}:{qualifier}")),
            ),
            _ => columns.push(family.to_string()),
        }
    }

    let (since, until) = random.choice([(0, 9), (0, 9), (0, 9), (2, 4)]).unwrap();
    let text =
        text.map_or_else(|| Generator { random, families: &families, reverse }.filter(), str::to_owned);
    let line = format!("scan\t{reverse}\t{versions}\t{since}\t{until}\t{}\t{text}", columns.join(","));
    let Ok(filter) = Filter::parse(text.as_bytes()) else { return (line, "refused".to_owned()) };
    let scan = Scan {
        reverse,
        versions,
        since: Timestamp(since),
        until: Timestamp(until),
        columns: Selection::new(columns.iter().map(|column| Pick::parse(column.as_bytes()))),
        filter: Some(filter.into()),
        ..Scan::new(RowRange::default())
    };
    let mut cells = String::new();
    view.visit(&scan, &mut |cell| {
        let [row, family, qualifier] =
            [cell.key.row(), cell.key.family(), cell.key.qualifier()].map(String::from_utf8_lossy);
        let (length, start) = (cell.value.len(), hex::encode(&cell.value[..cell.value.len().min(4)]));
        write!(cells, "{row}/{family}:{qualifier}@{}={length},{start} ", cell.key.timestamp()).unwrap();
    })
    .unwrap();
    (line, cells)
}

#[test]
#[ignore = "needs Java and HBase"]
fn random_filters_agree_with_hbase() {
    let (mut random, mut script) = (Rng::with_seed(1), String::new());
    let view = load(&mut random, &mut script);
    let texts = ODD_TEXTS.map(Some).into_iter().chain([None; SCANS]);
    let scans = Vec::from_iter(texts.map(|text| scan(&*view, &mut random, text)));
    script.extend(scans.iter().map(|(line, _)| format!("{line}\n")));
    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join("script"), script).unwrap();
    let answers =
        java::run(dir.path(), "FilterScans.java", ["root", "script"].map(|name| dir.path().join(name)));

    assert_eq!(answers.lines().count(), scans.len());
    assert_eq!(answers.lines().filter(|&answer| answer == "refused").count(), ODD_TEXTS.len() - 3);
    assert!(answers.lines().filter(|answer| answer.contains('@')).count() > SCANS / 2);
    let mut differences =
        Vec::from_iter(scans.iter().zip(answers.lines()).filter(|((_, ours), theirs)| ours != theirs));
    differences.sort_by_key(|((line, _), _)| line.len());
    for ((line, ours), theirs) in differences.iter().take(10) {
        let same = ours.split(' ').zip(theirs.split(' ')).take_while(|(ours, theirs)| ours == theirs).count();
        let [ours, theirs] = [ours, *theirs]
            .map(|cells| Vec::from_iter(cells.split(' ').skip(same.saturating_sub(1)).take(5)).join(" "));
        println!("{line}\n  cellfs: {ours}\n  HBase:  {theirs}");
    }
    assert_eq!(differences.len(), 0, "scans differ; the shortest are shown, from their last common cell");
}
