//! What users type: names, queries, filters, shell statements and files to import.

use std::sync::Arc;

use super::{assert_is_line, assert_is_text, fixture};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::formats::delimited::Dialect;
use crate::import::{self, Import};
use crate::layout::FileId;
use crate::model::text::{Printable, escaped, unescape};
use crate::model::{Column, TableName};
use crate::query::{Format, Query};
use crate::sort::Allowance;
use crate::tree::names::{self, Aliases};

thread_local! {
    /// For targets that only read.
    static STORE: Arc<Engine> = fixture::open(&fixture::disk()).unwrap();
}

fn seeds(texts: &[&str]) -> Vec<Vec<u8>> {
    texts.iter().map(|text| text.as_bytes().to_vec()).collect()
}

fn unknown(name: &[u8]) -> Error {
    Error::NotFound(Printable(name).to_string())
}

pub fn names() -> Vec<Vec<u8>> {
    let file = "data/default/t/0a1b/f/n=t=0a1b-2c3d_SeqId_4_.5e6f";
    seeds(&["n:t", "f:q@", ".%2F%~\\x41\u{1b}", file, &"北%2".repeat(60)])
}

pub fn spell_name(key: &[u8]) -> Result<()> {
    let (name, listed) = (names::encode(key), Aliases::new(1 << 20).listed_name(key));
    let mut written = Vec::new();
    Aliases::new(1 << 20).write_listed_name(&mut written, key);
    assert_eq!(written, listed);
    assert_eq!(names::decode(&name), key);
    assert_eq!(unescape(escaped(key).as_bytes()).unwrap(), key);
    assert_is_line(str::from_utf8(&listed).unwrap());
    assert!(listed.len() <= 255 && !listed.contains(&b'/') && !listed.starts_with(b"."));
    assert_eq!(Aliases::key_prefix(&listed).is_some_and(|prefix| key.starts_with(&prefix)), listed != name);

    let text = String::from_utf8_lossy(key);
    _ = (
        Aliases::key_prefix(key),
        FileId::of_path(text.as_ref().as_ref()).map(|file| (file.resolve(), file.bulk_load_seq())),
    );
    let table =
        TableName::parse(&text).map(|table| assert_eq!(TableName::parse(&table.to_string()).unwrap(), table));
    let column = Column::parse(key).map(|column| assert_eq!(column.name(), key));
    [table, column, unescape(key).map(drop)]
        .into_iter()
        .flat_map(Result::err)
        .for_each(|error| assert_is_line(&error.to_string()));
    Ok(())
}

pub fn queries() -> Vec<Vec<u8>> {
    seeds(&[
        "start=a/stop=z%0A/reverse/offset=1/limit=2/columns=f:n,g/rows.csv",
        "prefix=a/after=a/versions=all/since=0/until=2020-01-01T00:00:00Z/raw/cells.tsv",
        "where=f:n>=7/where=g:q~^北/salvage/rows.jsonl",
        "types=row:text,f:%1B:long/where=f:%1B!=3/table",
        "prefix=z/types=f:%1B:int+short+short/cells.jsonl",
        "versions=2/filter=KeyOnlyFilter()/count",
        "sum=f:n",
        "keys",
    ])
}

pub fn run_query(path: &[u8]) -> Result<()> {
    let mut names = path.split(|&byte| byte == b'/');
    let format = names.next_back().and_then(Format::parse).ok_or_else(|| unknown(path))?;
    let query =
        names.try_fold(Query::default(), |query, name| query.narrow(name)?.ok_or_else(|| unknown(name)))?;
    let output = STORE.with(|db| fixture::read(&**db, &fixture::table(), &query, &format))?;
    match format {
        Format::Parquet | Format::Xlsx => {}
        // It is exact, as a cell's own file is.
        Format::Rows(Dialect::Csv) => assert!(str::from_utf8(&output).is_ok()),
        _ => assert_is_text(&output),
    }
    Ok(())
}

pub fn filters() -> Vec<Vec<u8>> {
    seeds(&[
        "(PrefixFilter('a') OR RowFilter(>=, 'binary:m')) AND SKIP ValueFilter(!=, 'substring:it''s')",
        "WHILE QualifierFilter(=, 'regexstring:^[n-q]\\b.*$') AND FamilyFilter(<, 'binaryprefix:g')",
        "SingleColumnValueFilter('f', 'n', =, 'binary:7', true, false) OR PageFilter(2)",
        "SingleColumnValueExcludeFilter('f', 'n', <=, 'binary:7') AND KeyOnlyFilter(true)",
        "ColumnRangeFilter('a', true, 'q', false) AND ColumnPaginationFilter(1, 0) OR TimestampsFilter(1, 2)",
        "DependentColumnFilter('f', 'n', true, >, 'binary:1') AND MultipleColumnPrefixFilter('n', 'q')",
        "ColumnValueFilter('f', 'n', =, 'binary:7') OR ColumnCountGetFilter(1) OR FirstKeyOnlyFilter()",
        "InclusiveStopFilter('m') AND ColumnPrefixFilter('n')",
    ])
}

pub fn run_filter(text: &[u8]) -> Result<()> {
    let filter = percent_encoding::percent_encode(text, percent_encoding::NON_ALPHANUMERIC);
    let run = |rest| run_query(format!("filter={filter}/{rest}").as_bytes());
    ["cells.tsv", "reverse/rows.tsv"].into_iter().try_for_each(run)
}

pub fn scripts() -> Vec<Vec<u8>> {
    seeds(&[
        "put 't', \"r\\x01\\u{4eac}\", 'f:q', 1_0, 5; get 't', 'a', {COLUMN => ['f:n:toInt', 'g'], VERSIONS => 2}",
        "scan 't', {STARTROW => 'z', LIMIT => 2, REVERSED => true, FILTER => \"PrefixFilter('a')\"} # why",
        "scan 't', RAW => true, TIMERANGE => [0, 9], FORMATTER => 'toString'\ncount 't', INTERVAL => 1",
        "incr 't', 'r', 'f:c', -3; get_counter 't', 'r', 'f:c'; append 't', 'a', 'g:', 'y'; delete 't', 'a', 'g:'",
        "create_namespace 'n', {'k' => 'v'}; create 'n:u', 'f', SPLITS => %w[a b]; list; describe_namespace 'n'",
        "alter 't', {NAME => 'f', TTL => '1 DAY', COMPRESSION => 'GZ'}, METADATA => {'a' => 'b'}; describe 't'",
        "flush 't'; compact 't'; split 't'; list_regions 't'; status; deleteall 't', {ROWPREFIXFILTER => 'a'}",
        "disable 't'; restore_snapshot 's'; enable 't'; list_snapshots 's.*'; truncate_preserve 't'",
        "=begin\n=end\ndisable_all 't.*'\ny\ndrop('t'); help 'get'",
    ])
}

pub fn run_script(text: &[u8]) -> Result<()> {
    fixture::run_script(&*fixture::open(&fixture::disk())?, text)
}

/// The first line is the path under `import/`.
pub fn imports() -> Vec<Vec<u8>> {
    seeds(&[
        "family=f/a.csv\n\u{feff}id,n,g:q\r\n1,\"a\"\"\n\",\r\n2,,x",
        "key={a:pad8}_{b:desc}{a:salt16}/timestamp=t/duplicates=last/family=f/a.tsv\na\tb\tt\n1\t2\t2020-01-01\n",
        "header=k,f:v/separator=;/encoding=gbk/skip=1/types=row:long,f:v:double/a.csv\ntitle\n1;2.5\n",
        "family=f/a.jsonl\n{\"id\": 1, \"a\": [1, {\"b\": null}], \"c\": \"\\u001b\"}\n{\"id\": \"x\", \"d\": 1e3}\n",
        "cells.tsv\nr\tf:q\t5\ta\\tb\\xFF\nr\tf:q\t4\t\n",
        "cells.jsonl\n{\"row\":\"r\",\"column\":\"f:q\",\"timestamp\":5,\"value\":\"v\"}\n",
    ])
}

/// The file is loaded whole or not at all.
pub fn run_import(input: &[u8]) -> Result<()> {
    let (path, file) = input.split_at(memchr::memchr(b'\n', input).map_or(0, |end| end + 1));
    let mut names = path.trim_ascii_end().split(|&byte| byte == b'/');
    let name = names.next_back().unwrap_or_default();
    let narrow = |options: import::Options, name| options.narrow(name)?.ok_or_else(|| unknown(name));
    let options = names.try_fold(import::Options::default(), narrow)?;

    let (db, table) = (fixture::open(&fixture::disk())?, fixture::table());
    let before = fixture::backup(&*db, &table)?;
    let mut import =
        Import::begin(db.clone(), db.scratch(), table.clone(), name, &options, &Allowance::fixed(16 << 20))?;
    let loaded = file.chunks(31).try_for_each(|piece| import.write(piece)).and_then(|()| import.commit());
    let after = fixture::backup(&*db, &table).unwrap();
    assert!(loaded.is_ok() || after == before);
    loaded.map(drop)
}
