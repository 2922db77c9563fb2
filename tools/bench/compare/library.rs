//! The engine called as a library, with no kernel in between.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use cellfs::disk::LocalDisk;
use cellfs::engine::{Engine, Options};
use cellfs::model::{Address, Admin, BloomKind, CellSink, TableName, TableSchema, Tables};

use crate::figures::{Figures, rate};
use crate::plan::Plan;
use crate::workload::Workload;

const OVERLAPPING_FILES: usize = 8;

/// cellfs as its own peer.
pub fn measure_without_bloom(plan: &Plan, dir: &Path) -> Result<Figures> {
    let mut figures = Figures::default();
    absent_rows(plan, dir, BloomKind::None, &mut figures).map(|()| figures)
}

pub fn absent_rows(plan: &Plan, dir: &Path, bloom: BloomKind, figures: &mut Figures) -> Result<()> {
    if plan.rounds_for(&[Workload::AbsentRow]) == 0 {
        return Ok(());
    }
    let store = tempfile::tempdir_in(dir)?;
    // With no background work, the files stay apart.
    let engine = Engine::open(
        Arc::new(LocalDisk::new(store.path())),
        Options { background: false, ..Options::default() },
    )?;
    let (table, mut schema) = (TableName::parse("orders")?, TableSchema::default());
    schema.family_or_new("info").bloom = bloom;
    engine.create_table(&table, schema, &[])?;
    for file in 0..OVERLAPPING_FILES {
        let mut orders = plan.orders.sorted.iter().skip(file).step_by(OVERLAPPING_FILES);
        let part = move |sink: &mut dyn CellSink| {
            orders.try_for_each(|order| sink.put(amount_of(order.key()), None, order.amount().as_bytes()))
        };
        engine.load(&table, &[], vec![Box::new(part)])?;
    }
    for round in 0..plan.rounds {
        let keys: Vec<_> =
            plan.picks(Workload::AbsentRow, round).iter().map(|pick| format!("{}x", pick.key)).collect();
        let get_each = || {
            for key in &keys {
                ensure!(engine.view(&table)?.get(amount_of(key))?.is_none(), "{key} is there");
            }
            Ok(())
        };
        figures.record(Workload::AbsentRow, rate(keys.len(), get_each)?)?;
    }
    Ok(())
}

fn amount_of(row: &str) -> Address<'_> {
    Address { row: row.as_bytes(), family: b"info", qualifier: b"amount" }
}
