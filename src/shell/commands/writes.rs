//! Commands that change cells.

use super::columns::{check_family, column_and_converter, enabled_view};
use super::reads::counter;
use crate::error::{Result, fail};
use crate::model::{
    Address, Amount, Applied, Batch, Column, Mutation, Pick, RowRange, Scan, TableName, Timestamp, When,
};
use crate::shell::converter::shown;
use crate::shell::session::Call;
use crate::shell::{Touched, Value};

/// The first three arguments of most. A family alone stands for its empty qualifier.
pub struct Target {
    pub table: TableName,
    row: Vec<u8>,
    column: Column,
}

impl Target {
    pub fn take(call: &mut Call<'_>) -> Result<Self> {
        let (table, row) = (call.arguments.table()?, call.arguments.bytes("the row")?);
        let (Pick { family, qualifier }, _) = column_and_converter(&call.arguments.bytes("the column")?)?;
        Ok(Self { table, row, column: Column { family, qualifier: qualifier.unwrap_or_default() } })
    }

    pub fn cell(&self) -> Address<'_> {
        Address::new(&self.row, &self.column)
    }

    fn apply(&self, call: &mut Call<'_>, mutation: Mutation<'_>) -> Result<Applied> {
        finish(call)?;
        check_family(&*call.db.schema(&self.table)?, &self.column.family)?;
        call.touched.push(Touched::Row(self.table.clone(), self.row.clone()));
        call.db.mutate(&self.table, &[mutation])
    }
}

/// Attributes are for coprocessors, of which there are none. A cell's own TTL and its visibility cannot be kept.
fn finish(call: &mut Call<'_>) -> Result<()> {
    call.arguments.options()?.finish(&["ATTRIBUTES"])
}

fn take_value(call: &mut Call<'_>) -> Result<Vec<u8>> {
    call.arguments.next("the value")?.or_empty().into_bytes("the value")
}

/// HBase reads the highest timestamp as none.
fn take_timestamp(call: &mut Call<'_>) -> Result<Option<Timestamp>> {
    Ok(call
        .arguments
        .optional("the timestamp", Value::into_timestamp)?
        .filter(|&timestamp| timestamp != Timestamp::LATEST))
}

pub fn put(call: &mut Call<'_>) -> Result<()> {
    let (target, value) = (Target::take(call)?, take_value(call)?);
    let when = take_timestamp(call)?.map_or(When::Now, When::At);
    target.apply(call, Mutation::Put { cell: target.cell(), when, value: &value }).map(drop)
}

pub fn append(call: &mut Call<'_>) -> Result<()> {
    let (target, suffix) = (Target::take(call)?, take_value(call)?);
    let applied =
        target.apply(call, Mutation::Append { cell: target.cell(), when: When::Now, suffix: &suffix })?;
    call.reply.line(format_args!("CURRENT VALUE = {}", shown(&applied.values[0])));
    Ok(())
}

pub fn incr(call: &mut Call<'_>) -> Result<()> {
    let (target, amount) = (Target::take(call)?, call.arguments.optional("the amount", Value::into_integer)?);
    let applied = target.apply(
        call,
        Mutation::Increment { cell: target.cell(), amount: Amount::Long(amount.unwrap_or(1)) },
    )?;
    counter(&applied.values[0]).map(|line| call.reply.line(line))
}

pub fn delete(call: &mut Call<'_>) -> Result<()> {
    let (table, row, column) =
        (call.arguments.table()?, call.arguments.bytes("the row")?, call.arguments.bytes("the column")?);
    let (pick, timestamp, view) = (pick_of(&column)?, take_timestamp(call)?, enabled_view(call, &table)?);
    finish(call)?;
    pick.iter().try_for_each(|pick| check_family(view.schema(), &pick.family))?;
    let mutation = match &pick {
        None => Mutation::DeleteRow { row: &row, until: timestamp },
        Some(Pick { family, qualifier: None }) => {
            let Some(timestamp) = timestamp else {
                fail!(Invalid, "delete takes a family only with a timestamp: deleteall deletes all of one")
            };
            Mutation::DeleteFamilyVersion { row: &row, family, timestamp }
        }
        Some(Pick { family, qualifier: Some(qualifier) }) => {
            let cell = Address { row: &row, family, qualifier };
            timestamp.map_or(Mutation::DeleteNewest { cell }, |timestamp| Mutation::DeleteVersion {
                cell,
                timestamp,
            })
        }
    };
    call.touched.push(Touched::Row(table.clone(), row.clone()));
    call.db.mutate(&table, &[mutation]).map(drop)
}

pub fn deleteall(call: &mut Call<'_>) -> Result<()> {
    let (table, rows) = (call.arguments.table()?, call.arguments.next("the row")?);
    let pick = pick_of(&call.arguments.optional("the column", Value::into_bytes)?.unwrap_or_default())?;
    let (until, view) = (take_timestamp(call)?, enabled_view(call, &table)?);
    finish(call)?;
    pick.iter().try_for_each(|pick| check_family(view.schema(), &pick.family))?;
    if !matches!(rows, Value::Hash(_)) {
        let row = rows.into_bytes("the row")?;
        call.touched.push(Touched::Row(table.clone(), row.clone()));
        return call.db.mutate(&table, &[all_versions(&row, pick.as_ref(), until)]).map(drop);
    }
    let mut options = rows.into_options("the rows")?;
    let Some(prefix) = options.take("ROWPREFIXFILTER", Value::into_bytes)? else {
        fail!(Invalid, "ROWPREFIXFILTER is missing")
    };
    options.finish(&["CACHE"])?;
    call.touched.push(Touched::Table(table.clone()));
    let (mut keys, mut batch) = (view.scan(&Scan::keys(RowRange::prefix(&prefix)))?, Batch::default());
    while keys.fill(&mut batch)? {
        let deletes: Vec<_> =
            batch.cells().map(|cell| all_versions(cell.key.row(), pick.as_ref(), until)).collect();
        call.db.mutate(&table, &deletes)?;
    }
    Ok(())
}

/// An empty name stands for the whole row.
fn pick_of(column: &[u8]) -> Result<Option<Pick>> {
    (!column.is_empty()).then(|| column_and_converter(column).map(|(pick, _)| pick)).transpose()
}

fn all_versions<'a>(row: &'a [u8], pick: Option<&'a Pick>, until: Option<Timestamp>) -> Mutation<'a> {
    match pick {
        None => Mutation::DeleteRow { row, until },
        Some(Pick { family, qualifier: None }) => Mutation::DeleteFamily { row, family, until },
        Some(Pick { family, qualifier: Some(qualifier) }) => {
            Mutation::DeleteColumn { cell: Address { row, family, qualifier }, until }
        }
    }
}
