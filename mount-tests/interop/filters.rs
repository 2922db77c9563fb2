//! The same filters on the same cells, in the engine and in one of HBase's regions.

use cellfs::model::FamilySchema;
use fastrand::Rng;

use crate::java::{HBase, contrast};
use crate::random_filters::{Generator, QUALIFIERS, VALUES, columns, row};
use crate::steps::{Action, Change, Read, Step, Write};
use crate::table::{Done, Table};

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

/// Returns the table, which unlike HBase's has several regions and files, and the steps that fill HBase's.
fn load(random: &mut Rng, families: &[FamilySchema]) -> (Table, Vec<Done>) {
    let (table, created) = Table::create(families.to_vec());
    let mut history = vec![created];
    for row in ["c", "cea"] {
        table.run(Step::Split(row.to_owned()));
    }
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
                let put = Change {
                    action: Action::Put,
                    family: family.to_owned(),
                    qualifier,
                    timestamp: Some(timestamp),
                    value: value.into(),
                };
                history.push(table.run(Step::Write(Write { now: 0, row: row.clone(), changes: vec![put] })));
            }
        }
        if position == 2 || position == 8 {
            table.run(Step::Flush);
        }
    }
    (table, history)
}

fn scan(random: &mut Rng, families: &[FamilySchema], text: Option<&str>) -> Step {
    let (reverse, versions) = (random.usize(..3) == 0, random.choice([1, 1, 2, 99]).unwrap());
    let count = random.usize(1..=3);
    let chosen = random.choose_multiple(families, count);
    let columns = columns(random, &chosen, &QUALIFIERS, versions > 1);
    let (since, until) = if random.usize(..4) == 0 { (2, Some(4)) } else { (0, None) };
    let families = &Vec::from_iter(chosen.iter().map(|family| &*family.name));
    let filter = Some(text.map_or_else(|| Generator { random, families, reverse }.filter(), str::to_owned));
    Step::Read(Read { reverse, versions, since, until, filter, ..Read::of(columns) })
}

#[test]
#[ignore = "needs Java and HBase"]
fn random_filters_agree_with_hbase() {
    let (mut random, mut hbase) = (Rng::with_seed(1), HBase::start());
    let families = FAMILIES.map(|(name, versions, new_version_behavior)| FamilySchema {
        versions,
        new_version_behavior,
        ..FamilySchema::new(name)
    });
    let (table, writes) = load(&mut random, &families);
    let texts = ODD_TEXTS.map(Some).into_iter().chain([None; SCANS]);
    let scans = Vec::from_iter(texts.map(|text| table.run(scan(&mut random, &families, text))));
    assert!(hbase.run(&writes).iter().all(String::is_empty));
    let answers = hbase.run(&scans);

    assert_eq!(answers.iter().filter(|&answer| answer == "refused").count(), ODD_TEXTS.len() - 3);
    assert!(answers.iter().filter(|answer| answer.contains('=')).count() > SCANS / 2);
    let mut differences =
        Vec::from_iter(scans.iter().zip(answers).filter(|(ours, theirs)| ours.answer != *theirs));
    differences.sort_by_key(|(ours, _)| ours.line.len());
    for (ours, theirs) in differences.iter().take(10) {
        println!("{}\n{}", ours.line, contrast(&ours.answer, theirs));
    }
    assert_eq!(differences.len(), 0, "scans differ; the shortest are shown, from their last common cell");
}
