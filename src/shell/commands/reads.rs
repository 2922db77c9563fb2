//! Commands that read cells, and their options in HBase's meaning.

use std::sync::Arc;

use super::columns::{check_family, column_and_converter, enabled_view};
use super::listing::Listing;
use super::writes::Target;
use crate::error::{Error, Result, fail};
use crate::model::text::Printable;
use crate::model::{Batch, Column, Filter, RowRange, Scan, Selection, TableSchema, Timestamp, limits};
use crate::shell::Value;
use crate::shell::arguments::Options;
use crate::shell::converter::{Converter, shown};
use crate::shell::session::Call;

/// These only shape the transfer from a cluster.
const WITHOUT_EFFECT: &[&str] = &[
    "ALLOW_PARTIAL_RESULTS",
    "ATTRIBUTES",
    "CACHE",
    "CACHE_BLOCKS",
    "CONSISTENCY",
    "ISOLATION_LEVEL",
    "MAX_RESULT_SIZE",
    "READ_TYPE",
];

pub fn get(call: &mut Call<'_>) -> Result<()> {
    let (table, row) = (call.arguments.table()?, call.arguments.bytes("the row")?);
    limits::check_row(&row)?;
    let columns = Vec::from_iter(std::iter::from_fn(|| call.arguments.next_before_options()));
    let mut options = call.arguments.options()?;
    if !columns.is_empty() {
        let more = options.take("COLUMNS", |names, _| Ok(names))?;
        options.0.push(("COLUMNS".to_owned(), Value::Array(columns.into_iter().chain(more).collect())));
    }
    let (view, mut scan) = (enabled_view(call, &table)?, Scan::new(RowRange::single(&row)));
    let converters = take_cell_options(&mut options, view.schema(), &mut scan)?;
    let listing = Listing::new(&table, call.session.printer.clone(), converters, &mut options)?;
    options.finish(WITHOUT_EFFECT)?;
    listing.of_one_row(view.scan(&scan)?, &mut call.reply);
    Ok(())
}

pub fn scan(call: &mut Call<'_>) -> Result<()> {
    let (table, mut options) = (call.arguments.table()?, call.arguments.options()?);
    let (view, mut scan) = (enabled_view(call, &table)?, take_rows(&mut options)?);
    let converters = take_cell_options(&mut options, view.schema(), &mut scan)?;
    let listing = Listing::new(&table, call.session.printer.clone(), converters, &mut options)?;
    let batch = take_count(&mut options, "BATCH")?;
    options.finish(WITHOUT_EFFECT)?;
    listing.of_rows(view.scan(&scan)?, batch, &mut call.reply);
    Ok(())
}

pub fn count(call: &mut Call<'_>) -> Result<()> {
    let (table, interval) =
        (call.arguments.table()?, call.arguments.optional("the interval", Value::into_integer)?);
    let (view, mut options) = (enabled_view(call, &table)?, call.arguments.options()?);
    let interval =
        take_count(&mut options, "INTERVAL")?.or(interval.map(|rows| rows.max(1) as u64)).unwrap_or(1000);
    let mut scan = Scan { keys_only: true, ..take_rows(&mut options)? };
    take_cell_options(&mut options, view.schema(), &mut scan)?;
    options.finish(WITHOUT_EFFECT)?;
    let (mut keys, mut batch, mut rows) = (view.scan(&scan)?, Batch::default(), 0_u64);
    call.reply.pages = Some(Box::new(move |reply| {
        let more = keys.fill(&mut batch)?;
        for cell in batch.cells() {
            rows += 1;
            if rows.is_multiple_of(interval) {
                reply.line(format_args!("Current count: {rows}, row: {}", shown(cell.key.row())));
            }
        }
        if !more {
            reply.footer(rows);
            reply.value = Some(rows.to_string());
        }
        Ok(more)
    }));
    Ok(())
}

pub fn get_counter(call: &mut Call<'_>) -> Result<()> {
    let target = Target::take(call)?;
    // Old scripts pass an initial value, which HBase ignores too.
    call.arguments.optional("the initial value", Value::into_bytes)?;
    call.arguments.finish()?;
    let view = enabled_view(call, &target.table)?;
    check_family(view.schema(), target.cell().family)?;
    let line = view.get(target.cell())?.map(|newest| counter(&newest.value)).transpose()?;
    call.reply.line(line.as_deref().unwrap_or("No counter found at specified coordinates"));
    Ok(())
}

pub fn counter(value: &[u8]) -> Result<String> {
    let no_long =
        |_| Error::Invalid(format!("the value '{}' is not the 8 bytes of a counter", Printable(value)));
    Ok(format!("COUNTER VALUE = {}", i64::from_be_bytes(value.try_into().map_err(no_long)?)))
}

/// Unlike the tree's, the bounds of a reversed scan are in its direction, and a prefix replaces them as it stands.
fn take_rows(options: &mut Options) -> Result<Scan> {
    let mut key = |name| options.take(name, Value::into_bytes);
    let (start, stop, end, prefix) =
        (key("STARTROW")?, key("STOPROW")?, key("ENDROW")?, key("ROWPREFIXFILTER")?);
    let given = RowRange { start: start.unwrap_or_default(), stop: stop.or(end).unwrap_or_default() };
    let RowRange { start, stop } = prefix.map_or(given, |prefix| RowRange::prefix(&prefix));
    let just_after = |row: &[u8]| if row.is_empty() { Vec::new() } else { RowRange::single(row).stop };
    let reverse = options.take("REVERSED", Value::into_flag)?.unwrap_or(false);
    let rows = match reverse {
        _ if start == stop && !start.is_empty() => RowRange::single(&start),
        true => RowRange { start: just_after(&stop), stop: just_after(&start) },
        false => RowRange { start, stop },
    };
    let raw = options.take("RAW", Value::into_flag)?.unwrap_or(false);
    Ok(Scan { reverse, raw, limit: take_count(options, "LIMIT")?, ..Scan::new(rows) })
}

/// Returns the columns that have a converter of their own.
fn take_cell_options(
    options: &mut Options,
    schema: &TableSchema,
    scan: &mut Scan,
) -> Result<Vec<(Column, Converter)>> {
    let (mut picks, mut converters) = (Vec::new(), Vec::new());
    for key in ["COLUMN", "COLUMNS"] {
        for name in options.take(key, |names, _| Ok(names.flatten()))?.unwrap_or_default() {
            let (pick, converter) = column_and_converter(&name.into_bytes(key)?)?;
            check_family(schema, &pick.family)?;
            converters.extend(pick.as_column().zip(converter));
            picks.push(pick);
        }
    }
    scan.columns = Selection::new(picks);
    scan.versions = take_count(options, "VERSIONS")?
        .map_or(1, |versions| versions.try_into().unwrap_or(Scan::ALL_VERSIONS));
    if let Some(exact) = options.take("TIMESTAMP", Value::into_timestamp)? {
        (scan.since, scan.until) = (exact, exact);
    }
    let bounds = |range: Value, what: &str| {
        range.flatten().into_iter().map(|bound| bound.into_timestamp(what)).collect::<Result<Vec<_>>>()
    };
    match options.take("TIMERANGE", bounds)?.as_deref() {
        Some(&[since, before]) if since <= before => {
            (scan.since, scan.until) = (since, Timestamp(before.0 - 1))
        }
        Some(_) => fail!(Invalid, "TIMERANGE takes two timestamps, the lower first"),
        None => {}
    }
    scan.filter = options.take("FILTER", |text, what| Filter::parse(&text.into_bytes(what)?))?.map(Arc::new);
    Ok(converters)
}

/// As in HBase, zero or less means that none was given.
pub fn take_count(options: &mut Options, key: &str) -> Result<Option<u64>> {
    Ok(options.take(key, Value::into_integer)?.filter(|&count| count > 0).map(|count| count as u64))
}
