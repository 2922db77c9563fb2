//! Imports into the engine on the simulated disk, read back through queries.

mod compressed;
mod json;
mod keys;
mod properties;
mod saved_files;

use std::sync::Arc;

use super::*;
use crate::disk::SimDisk;
use crate::engine::{self, Engine};
use crate::error::{Error, Result};
use crate::model::{Admin, TableName, TableSchema, Tables};
use crate::query::{Format, Output, Plan, Query};
use crate::sort::Allowance;

struct Fixture {
    disk: SimDisk,
    engine: Arc<Engine>,
    table: TableName,
    memory_bytes: usize,
}

impl Fixture {
    fn new(families: &[&str]) -> Self {
        let (disk, options) =
            (SimDisk::default(), engine::Options { background: false, ..Default::default() });
        let engine = Engine::open(Arc::new(disk.clone()), options).unwrap();
        let (table, mut schema) = (TableName::parse("t").unwrap(), TableSchema::default());
        families.iter().for_each(|family| _ = schema.family_or_new(family));
        engine.create_table(&table, schema, &[]).unwrap();
        Self { disk, engine, table, memory_bytes: 256 << 20 }
    }

    /// `path` is as it would be under `import/`.
    fn begin(&self, path: &str) -> Result<Import> {
        let (segments, name) = path.rsplit_once('/').unwrap_or(("", path));
        let narrow = |options: Options, name: &str| Ok(options.narrow(name.as_bytes())?.expect("a segment"));
        let options = segments.split_terminator('/').try_fold(Options::default(), narrow)?;
        let (engine, scratch) = (self.engine.clone(), self.engine.scratch());
        Import::begin(
            engine,
            scratch,
            self.table.clone(),
            name.as_bytes(),
            &options,
            &Allowance::fixed(self.memory_bytes),
        )
    }

    fn import(&self, path: &str, bytes: &[u8], piece_bytes: usize) -> Result<Loaded> {
        let mut import = self.begin(path)?;
        bytes.chunks(piece_bytes).try_for_each(|piece| import.write(piece))?;
        import.commit()
    }

    fn read(&self, format: &str) -> String {
        String::from_utf8(self.read_bytes(format)).unwrap()
    }

    fn read_bytes(&self, format: &str) -> Vec<u8> {
        let format = Format::parse(format.as_bytes()).unwrap();
        let view = self.engine.view(&self.table).unwrap();
        let plan = Plan::new(view.schema(), &Query::default(), &format).unwrap();
        let mut output = Output::new(view, plan.into());
        let mut text = Vec::new();
        while output.next_chunk(&mut text).unwrap() {}
        text
    }

    /// The table after one import into it.
    #[track_caller]
    fn after(path: &str, bytes: impl AsRef<[u8]>, format: &str) -> String {
        let fixture = Self::new(&[]);
        fixture.import(path, bytes.as_ref(), 7).unwrap();
        fixture.read(format)
    }

    /// Fails before the close, which a shell would not report.
    #[track_caller]
    fn assert_refused(&self, path: &str, bytes: impl AsRef<[u8]>, words: &[&str]) {
        let error =
            self.begin(path).and_then(|mut import| import.write(bytes.as_ref())).unwrap_err().to_string();
        assert!(words.iter().all(|word| error.contains(word)), "{error}");
    }
}

#[test]
fn a_bare_column_finds_its_family() {
    for (families, path, header) in [
        (&[][..], "x.csv", "row,geo:lat,info:name"),
        (&[], "family=p/x.csv", "row,geo:lat,p:name"),
        (&["geo"], "x.csv", "row,geo:lat,geo:name"),
        (&["a", "geo"], "family=a/x.csv", "row,a:name,geo:lat"),
    ] {
        let fixture = Fixture::new(families);
        assert_eq!(
            fixture.import(path, b"id,name,geo:lat\n1,x,x\n2,,\n", 9).unwrap(),
            Loaded { rows: 1, cells: 2 }
        );
        assert_eq!(fixture.read("rows.csv"), format!("{header}\n1,x,x\n"));
    }
}

#[test]
fn faults_fail_the_write_and_name_their_line() {
    let fixture = Fixture::new(&["f"]);
    fixture.assert_refused("x.csv", "id,g:a\n", &["line 1", "echo g >> schema"]);
    fixture.assert_refused("x.csv", "id,a,f:a\n", &["line 1", "fields 2 and 3"]);
    fixture.assert_refused("x.csv", "id,a\n1,x\n2\n", &["line 3", "found 1"]);
    fixture.assert_refused("x.csv", "id,a\n1,x\n,y\n", &["line 3", "key is empty"]);
    fixture.assert_refused(
        "x.csv",
        "id,a\n1,x\n2,y\n1,z\n3\n",
        &["line 4", "'1'", "line 2", "duplicates=last"],
    );
    fixture.assert_refused(
        "x.csv",
        format!("id,a\n{},x\n", "k".repeat(1 << 15)),
        &["line 2", "row key is over"],
    );
    fixture.assert_refused(
        "x.csv",
        format!("id,a\nk,{}x\n", "x".repeat(10 << 20)),
        &["line 2", "value is over"],
    );
    fixture.assert_refused("key=no/x.csv", "id,a\n", &["line 1", "key=no", "id, a"]);
    fixture.assert_refused("key=ID/x.csv", "id,Id\n", &["line 1", "field 1 and field 2"]);
    fixture.assert_refused("cells.tsv", "r\tf:a\t1\t\tDeleteColumn\n", &["line 1", "raw"]);
    fixture.assert_refused("cells.tsv", "r\tg:a\t1\tx\n", &["line 1", "unknown family"]);
    fixture.assert_refused(
        "cells.tsv",
        "r\tf:a\t1\tx\nr\tf:a\t1\ty\n",
        &["line 2", "version 1 of f:a", "line 1"],
    );
    fixture.assert_refused("cells.tsv", "r\tf:a\t1\tx\nr\tf:a\ty\n", &["line 2", "without a timestamp"]);
    let four_versions: String = (1..5).map(|at| format!("r\tf:a\t{at}\tx\nq{at}\tf:a\tx\n")).collect();
    fixture.assert_refused("cells.tsv", four_versions, &["line 7", "VERSIONS=all"]);
    Fixture::new(&["f", "g"]).assert_refused("x.csv", "id,a\n", &["line 1", "family="]);
    assert_eq!(fixture.read("count"), "0\n");
}

#[test]
fn bad_names_and_options_are_refused_before_any_write() {
    let fixture = Fixture::new(&["f"]);
    for path in [
        "csv",
        "x.txt",
        "family=g/x.csv",
        "key=a/key=b/x.csv",
        "separator=ab/x.csv",
        "encoding=x/x.csv",
        "duplicates=first/x.csv",
        "quoting=x/x.csv",
        "key=a/cells.tsv",
        "header=id,g:a/x.csv",
        "x.parquet.gz",
        "format=doc/x.csv",
        "sheet=a/x.csv",
        "skip=1/x.parquet",
        "key={a/x.csv",
        "key=a}/x.csv",
        "key={}/x.csv",
        "key={a:pad0}/x.csv",
        "key={a:salt1}/x.csv",
        "types=row:byte/x.csv",
    ] {
        assert!(matches!(fixture.begin(path), Err(Error::Invalid(_))), "{path}");
    }
    assert_eq!(Options::default().narrow(b"x=1.csv").unwrap(), None);
}

#[test]
fn only_names_that_end_in_the_word_cells_hold_cells() {
    for name in ["cells.tsv", "a.cells.tsv", "A-Cells.TSV", "a_cells.tsv"] {
        assert_eq!(Fixture::new(&[]).import(name, b"r\tf:a\t1\tx", 99).unwrap().cells, 1);
    }
    Fixture::new(&[]).assert_refused("stemcells.tsv", "r\tf:a\t1\tx\n", &["line 1", "*.cells.tsv"]);
}

#[test]
fn each_commit_loads_what_was_added_and_a_drop_loads_nothing() {
    let fixture = Fixture::new(&[]);
    let mut import = fixture.begin("x.csv").unwrap();
    for (text, rows) in [("id,a\n", 0), ("1,x\n2,y", 2), ("", 0), ("\n3,z\n", 1)] {
        import.write(text.as_bytes()).unwrap();
        assert_eq!(import.commit().unwrap().rows, rows);
    }
    import.write(b"4,dropped\n").unwrap();
    drop(import);
    assert_eq!(fixture.read("rows.csv"), "row,info:a\n1,x\n2,y\n3,z\n");
}

#[test]
fn pieces_may_come_in_any_order_but_must_all_come() {
    let (text, mut random) = ("row,f:a\n1,x\n2,y\n3,z\n", fastrand::Rng::with_seed(1));
    let mut pieces: Vec<_> = (0..).step_by(3).zip(text.as_bytes().chunks(3)).collect();
    for _ in 0..20 {
        random.shuffle(&mut pieces);
        let fixture = Fixture::new(&[]);
        let [mut whole, mut holed] = [(); 2].map(|()| fixture.begin("x.csv").unwrap());
        for &(offset, piece) in &pieces {
            whole.write_at(offset, piece).unwrap();
            if offset != 12 {
                holed.write_at(offset, piece).unwrap();
            }
        }
        assert!(holed.commit().unwrap_err().to_string().contains("from start to end"));
        whole.commit().unwrap();
        assert_eq!(fixture.read("rows.csv"), text);
    }
}

#[test]
fn a_line_cannot_go_on_after_it_was_loaded() {
    let mut import = Fixture::new(&[]).begin("x.csv").unwrap();
    import.write(b"id,a\n1,x").unwrap();
    import.commit().unwrap();
    assert!(import.write(b"y,z\n").unwrap_err().to_string().starts_with("line 2: it was loaded"));
}

#[test]
fn a_file_that_is_cut_short_loads_nothing() {
    for bytes in [&b"id,a\n1,x\n2,\"y\n3,z\n"[..], b"id,a\n1,x\n2", b"id,a\n1,x\n2,\xe4\xba"] {
        let fixture = Fixture::new(&[]);
        assert!(fixture.import("x.csv", bytes, 99).unwrap_err().to_string().starts_with("line 3"));
        assert_eq!(fixture.read("count"), "0\n");
    }
}
