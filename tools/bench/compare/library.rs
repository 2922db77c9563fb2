//! The engine called as a library, with no kernel in between.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use cellfs::disk::LocalDisk;
use cellfs::engine::{Engine, Options};
use cellfs::model::{Address, Admin, BloomKind, CellSink, TableName, TableSchema, TableView, Tables};
use tempfile::TempDir;

use crate::figures::{Figures, rate};
use crate::files::TABLE_NAME;
use crate::plan::Plan;
use crate::workload::Workload;

const OVERLAPPING_FILES: usize = 8;
pub const FAMILY: &str = "info";

/// A store of one table, which lasts until this is dropped.
pub struct Store {
    pub engine: Arc<Engine>,
    pub table: TableName,
    _dir: TempDir,
}

impl Store {
    pub fn create(parent: &Path, options: Options, schema: TableSchema) -> Result<Self> {
        let (dir, table) = (tempfile::tempdir_in(parent)?, TableName::parse(TABLE_NAME)?);
        let engine = Engine::open(Arc::new(LocalDisk::new(dir.path())), options)?;
        engine.create_table(&table, schema, &[])?;
        Ok(Self { engine, table, _dir: dir })
    }

    pub fn view(&self) -> Result<Arc<dyn TableView>> {
        Ok(self.engine.view(&self.table)?)
    }
}

/// Ends the background work before its directory goes.
impl Drop for Store {
    fn drop(&mut self) {
        if let Err(error) = self.engine.close() {
            eprintln!("{error}");
        }
    }
}

/// cellfs as its own peer.
pub fn measure_without_bloom(plan: &Plan, dir: &Path) -> Result<Figures> {
    let mut figures = Figures::default();
    absent_rows(plan, dir, BloomKind::None, &mut figures).map(|()| figures)
}

pub fn absent_rows(plan: &Plan, dir: &Path, bloom: BloomKind, figures: &mut Figures) -> Result<()> {
    if plan.rounds_for(&[Workload::AbsentRow]) == 0 {
        return Ok(());
    }
    let mut schema = TableSchema::default();
    schema.family_or_new(FAMILY).bloom = bloom;
    // With no background work, the files stay apart.
    let store = Store::create(dir, Options { background: false, ..Options::default() }, schema)?;
    for file in 0..OVERLAPPING_FILES {
        let mut orders = plan.orders.sorted.iter().skip(file).step_by(OVERLAPPING_FILES);
        let part = move |sink: &mut dyn CellSink| {
            orders.try_for_each(|order| sink.put(amount_of(order.key()), None, order.amount().as_bytes()))
        };
        store.engine.load(&store.table, &[], vec![Box::new(part)])?;
    }
    for round in 0..plan.rounds {
        let keys: Vec<_> =
            plan.picks(Workload::AbsentRow, round).iter().map(|pick| format!("{}x", pick.key)).collect();
        let get_each = || {
            for key in &keys {
                ensure!(store.view()?.get(amount_of(key))?.is_none(), "{key} is there");
            }
            Ok(())
        };
        figures.record(Workload::AbsentRow, rate(keys.len(), get_each)?)?;
    }
    Ok(())
}

fn amount_of(row: &str) -> Address<'_> {
    Address { row: row.as_bytes(), family: FAMILY.as_bytes(), qualifier: b"amount" }
}
