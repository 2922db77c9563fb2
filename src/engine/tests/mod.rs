//! The engine on the simulated disk, with a clock that moves only when told to.

mod crashes;
mod damage;
mod differences;
mod filters;
mod histories;
mod model;
mod regions;
mod rules;
mod tags;
mod upkeep;

use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use super::{Engine, Options};
use crate::disk::{Disk, SimDisk};
use crate::error::Result;
use crate::layout::meta::meta_table;
use crate::layout::paths;
use crate::model::options::Options as _;
use crate::model::{
    Address, Admin, Cell, Mutation, RowRange, Scan, TableName, TableSchema, TableView, Tables, Timestamp,
    When,
};

/// Row, column, timestamp, value.
type Line = (String, String, i64, String);

struct Fixture {
    disk: SimDisk,
    clock: Arc<AtomicI64>,
    engine: Arc<Engine>,
    table: TableName,
}

fn options(clock: &Arc<AtomicI64>) -> Options {
    let clock = clock.clone();
    Options {
        background: false,
        wal_bytes: 32 << 10,
        open_files: 4,
        clock: Box::new(move || Timestamp(clock.load(Relaxed))),
        report: Box::new(|_| ()),
        ..Options::default()
    }
}

/// Sets options as a `schema` file would: `f VERSIONS=2; g TTL=9`.
fn configure(schema: &mut TableSchema, families: &str) -> Result<()> {
    for line in families.split(';') {
        let mut words = line.split_whitespace();
        let family = schema.family_or_new(words.next().unwrap());
        words
            .map(|word| word.split_once('=').unwrap())
            .try_for_each(|(name, value)| family.set(name, value))?;
    }
    Ok(())
}

fn cell<'a>(row: &'a str, column: &'a str) -> Address<'a> {
    let (family, qualifier) = column.split_once(':').unwrap();
    Address { row: row.as_bytes(), family: family.as_bytes(), qualifier: qualifier.as_bytes() }
}

fn lines(view: &dyn TableView, scan: &Scan) -> Result<Vec<Line>> {
    let (text, mut lines) = (|bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap(), Vec::new());
    view.visit(scan, &mut |cell| {
        let column = format!("{}:{}", text(cell.key.family()), text(cell.key.qualifier()));
        lines.push((text(cell.key.row()), column, cell.key.timestamp().0, text(cell.value)));
    })?;
    Ok(lines)
}

impl Fixture {
    fn new(families: &str) -> Self {
        let store = Self::open(SimDisk::default(), Arc::new(AtomicI64::new(20))).unwrap();
        let mut schema = TableSchema::default();
        configure(&mut schema, families).unwrap();
        store.engine.create_table(&store.table, schema, &[]).unwrap();
        store
    }

    fn open(disk: SimDisk, clock: Arc<AtomicI64>) -> Result<Self> {
        let engine = Engine::open(Arc::new(disk.clone()), options(&clock))?;
        Ok(Self { disk, clock, engine, table: TableName::parse("t").unwrap() })
    }

    /// As after `kill -9`.
    fn reopen(self) -> Self {
        drop(self.engine);
        Self::open(self.disk, self.clock).unwrap()
    }

    fn after_power_loss(&self, seed: u64) -> Result<Self> {
        Self::open(self.disk.after_power_loss(seed), self.clock.clone())
    }

    /// One round of each background thread that changes files.
    fn upkeep(&self) -> Result<()> {
        self.engine.split_and_compact().and(self.engine.clean())
    }

    fn mutate(&self, mutation: Mutation<'_>) -> Result<Option<Timestamp>> {
        self.engine.mutate(&self.table, &[mutation]).map(|applied| applied.last_put)
    }

    fn put(&self, row: &str, column: &str, value: &str) {
        self.mutate(Mutation::Put { cell: cell(row, column), when: When::Now, value: value.as_bytes() })
            .unwrap();
    }

    fn scan(&self, scan: &Scan) -> Result<Vec<Line>> {
        lines(&*self.engine.view(&self.table)?, scan)
    }

    /// Meta has a row for each region, and names only parents that are still on disk.
    fn assert_meta_is_true(&self) {
        let (mut open, mut parents) = (Vec::new(), 0);
        let rows = RowRange::prefix(format!("{},", self.table).as_bytes());
        let mut note = |cell: Cell<'_>| match (cell.key.qualifier(), cell.value) {
            (b"state", b"OPEN") => open.push(cell.key.row().to_vec()),
            (qualifier, _) => {
                parents += usize::from(qualifier == b"splitA" || qualifier.starts_with(b"merge"))
            }
        };
        self.engine.view(&meta_table()).unwrap().visit(&Scan::new(rows), &mut note).unwrap();
        let state = self.engine.table(&self.table).unwrap().state().unwrap();
        assert_eq!(open, state.regions.iter().map(|region| region.info.name()).collect::<Vec<_>>());
        assert!(parents <= state.retired.len(), "{parents} parents in meta, of {:?}", state.retired);
        let dirs = self.disk.list(&paths::table(&self.table)).unwrap();
        assert_eq!(
            dirs.iter().filter(|dir| paths::is_hex(&dir.name)).count(),
            open.len() + state.retired.len()
        );
    }

    fn all(&self) -> Result<Vec<Line>> {
        self.scan(&Scan::new(RowRange::default()).all_versions())
    }
}
