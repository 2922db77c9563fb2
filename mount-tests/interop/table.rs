//! Runs steps on the engine, and answers each as `RunSteps.java` does.

use std::fmt::Write as _;
use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use cellfs::disk::SimDisk;
use cellfs::engine::{Engine, Options};
use cellfs::error::Error;
use cellfs::model::{
    Address, Admin, Amount, Compaction, Expected, FamilySchema, Filter, Inspect, Mutation, Pick,
    RegionStatus, RowRange, Scan, Scope, Selection, TableName, TableSchema, Tables, Timestamp, Version, When,
};

use crate::steps::{Action, Change, Read, Step, Write};

pub struct Table {
    engine: Arc<Engine>,
    name: TableName,
    clock: Arc<AtomicI64>,
}

/// A step that has run here.
pub struct Done {
    pub step: Step,
    /// What HBase is to run.
    pub line: String,
    pub answer: String,
}

impl Table {
    pub fn create(families: Vec<FamilySchema>) -> (Self, Done) {
        let clock = Arc::new(AtomicI64::new(0));
        let shared = clock.clone();
        let options = Options {
            background: false,
            clock: Box::new(move || Timestamp(shared.load(Relaxed))),
            ..Options::default()
        };
        let (engine, name) =
            (Engine::open(Arc::new(SimDisk::default()), options).unwrap(), TableName::parse("t").unwrap());
        engine
            .create_table(&name, TableSchema { families: families.clone(), ..TableSchema::default() }, &[])
            .unwrap();
        let step = Step::Create(families);
        (Self { engine, name, clock }, Done { line: step.to_string(), step, answer: String::new() })
    }

    pub fn run(&self, step: Step) -> Done {
        let (mut line, mut answer, scope) = (step.to_string(), String::new(), Scope::table(&self.name));
        match &step {
            Step::Create(_) => panic!("a history has one table"),
            Step::Write(write) => answer = self.write(write),
            Step::Read(read) => answer = self.read(read),
            Step::Flush => _ = self.engine.flush(&scope).unwrap(),
            Step::Minor => line += &self.compact_some(),
            Step::Major => _ = self.engine.compact(&scope, Compaction::Major).unwrap(),
            Step::Split(row) => _ = self.engine.split(&scope, &[row.clone().into()]).unwrap(),
        }
        Done { step, line, answer }
    }

    pub fn regions(&self) -> Vec<RegionStatus> {
        self.engine.regions(&Scope::table(&self.name)).unwrap()
    }

    /// What a write at the moment `now` would find.
    pub fn newest(&self, now: i64, row: &str, change: &Change) -> Option<Version> {
        let clock = self.clock.swap(now, Relaxed);
        let view = self.engine.view(&self.name).unwrap();
        self.clock.store(clock, Relaxed);
        view.get(change.address(row)).unwrap()
    }

    /// Returns which files were merged. HBase must merge the same, since under its old rules that changes answers.
    fn compact_some(&self) -> String {
        let (before, mut merged) = (self.regions(), String::new());
        self.engine.compact(&Scope::table(&self.name), Compaction::Minor).unwrap();
        for (old, new) in before.iter().zip(self.regions()) {
            let start = String::from_utf8_lossy(&old.info.rows.start);
            for (old, new) in old.stores.iter().zip(new.stores) {
                let is_new = |name| old.files.iter().all(|file| file.name != name);
                if let Some(older) = new.files.iter().position(|file| is_new(file.name.clone())) {
                    write!(merged, "\t{start} {} {older} {}", new.family, new.files.len() - older - 1)
                        .unwrap();
                }
            }
        }
        merged
    }

    fn write(&self, Write { now, row, changes }: &Write) -> String {
        self.clock.store(*now, Relaxed);
        match self
            .engine
            .mutate(&self.name, &Vec::from_iter(changes.iter().map(|change| change.mutation(row))))
        {
            Ok(applied) if applied.unmet.is_some() => "unmet".to_owned(),
            Ok(applied) => applied.values.iter().map(|value| shown(value)).collect(),
            Err(Error::Invalid(_)) => "refused".to_owned(),
            Err(error) => panic!("{error}"),
        }
    }

    fn read(&self, read: &Read) -> String {
        let Ok(filter) = read.filter.as_ref().map(|text| Filter::parse(text.as_bytes())).transpose() else {
            return "refused".to_owned();
        };
        let scan = Scan {
            reverse: read.reverse,
            raw: read.raw,
            versions: read.versions,
            since: Timestamp(read.since),
            until: read.until.map_or(Timestamp::LATEST, Timestamp),
            limit: read.limit,
            columns: Selection::new(read.columns.iter().map(|column| Pick::parse(column.as_bytes()))),
            filter: filter.map(Arc::new),
            ..Scan::new(read.rows())
        };
        let (view, mut cells) = (self.engine.view(&self.name).unwrap(), String::new());
        view.visit(&scan, &mut |cell| write!(cells, "{:?}{}", cell.key, shown(cell.value)).unwrap()).unwrap();
        cells
    }
}

fn shown(value: &[u8]) -> String {
    format!("={},{} ", value.len(), hex::encode(&value[..value.len().min(32)]))
}

impl Read {
    pub fn rows(&self) -> RowRange {
        match self.is_get {
            true => RowRange::single(self.start.as_bytes()),
            false => RowRange { start: self.start.clone().into(), stop: self.stop.clone().into() },
        }
    }
}

impl Change {
    fn address<'a>(&'a self, row: &'a str) -> Address<'a> {
        Address { row: row.as_bytes(), family: self.family.as_bytes(), qualifier: self.qualifier.as_bytes() }
    }

    fn mutation<'a>(&'a self, row: &'a str) -> Mutation<'a> {
        let (cell, value, until) = (self.address(row), &self.value[..], self.timestamp.map(Timestamp));
        let Address { row, family, .. } = cell;
        match (self.action, until) {
            (Action::Check(operator), _) => {
                Mutation::Check { cell, expected: Expected::as_in_hbase(value, operator) }
            }
            (Action::Put, _) => Mutation::Put { cell, when: until.map_or(When::Now, When::At), value },
            (Action::Append, _) => Mutation::Append { cell, when: When::Now, suffix: value },
            (Action::Increment, _) => Mutation::Increment {
                cell,
                amount: Amount::Long(i64::from_be_bytes(value.try_into().unwrap())),
            },
            (Action::DeleteVersion, Some(timestamp)) => Mutation::DeleteVersion { cell, timestamp },
            (Action::DeleteVersion, None) => Mutation::DeleteNewest { cell },
            (Action::DeleteColumn, _) => Mutation::DeleteColumn { cell, until },
            (Action::DeleteFamilyVersion, _) => {
                Mutation::DeleteFamilyVersion { row, family, timestamp: until.unwrap() }
            }
            (Action::DeleteFamily, _) => Mutation::DeleteFamily { row, family, until },
            (Action::DeleteRow, _) => Mutation::DeleteRow { row, until },
        }
    }
}
