//! Making, changing, listing and removing tables.

use super::{Pattern, attributes};
use crate::error::{Error, Result, fail};
use crate::model::text::Printable;
use crate::model::{Bounds, Scope, SplitAlgorithm, TableName, TableSchema};
use crate::shell::arguments::Options;
use crate::shell::converter::from_binary;
use crate::shell::session::Call;
use crate::shell::{Touched, Value};

pub fn create(call: &mut Call<'_>) -> Result<()> {
    let (table, mut schema, mut splits) = (call.arguments.table()?, TableSchema::default(), Vec::new());
    let mut hashes = call.arguments.rest().into_iter().map(as_hash).collect::<Result<Vec<_>>>()?;
    // What is said of the table holds for every family, wherever that is named.
    hashes.sort_by_key(|options| !options.0.iter().any(|(key, _)| key == "NAME"));
    for mut options in hashes {
        splits.append(&mut take_splits(&mut options)?);
        options.0.retain(|(key, value)| key != "METHOD" || *value != Value::text("table_att"));
        attributes::apply(&mut schema, options)?;
    }
    if schema.families.is_empty() {
        fail!(Invalid, "a table must have at least one column family");
    }
    call.db.create_table(&table, schema, &splits)?;
    call.reply.line(format_args!("Created table {table}"));
    call.reply.value = Some(format!("Hbase::Table - {table}"));
    Ok(())
}

/// A bare name stands for a family.
fn as_hash(argument: Value) -> Result<Options> {
    match argument {
        Value::Text(_) => Ok(Options(vec![("NAME".to_owned(), argument)])),
        other => other.into_options("an argument that is no family's name"),
    }
}

fn take_splits(options: &mut Options) -> Result<Vec<Vec<u8>>> {
    if options.take("SPLITS_FILE", Value::into_bytes)?.is_some() {
        fail!(
            Refused,
            "the daemon opens no file that a caller names: run this with `cellfs shell`, or give SPLITS"
        );
    }
    let keys = |value: Value, what: &str| {
        value.flatten().into_iter().map(|key| key.into_bytes(what).map(|key| from_binary(&key))).collect()
    };
    match (
        options.take("SPLITS", keys)?,
        options.take("NUMREGIONS", Value::into_integer)?,
        options.take("SPLITALGO", Value::into_string)?,
    ) {
        (keys, None, None) => Ok(keys.unwrap_or_default()),
        (None, Some(regions), Some(algorithm)) => {
            SplitAlgorithm::parse(&algorithm)?.keys(regions.max(0) as u64)
        }
        _ => fail!(Invalid, "give either SPLITS, or NUMREGIONS and SPLITALGO"),
    }
}

pub fn alter(call: &mut Call<'_>) -> Result<()> {
    let (table, arguments) = (call.arguments.table()?, call.arguments.rest());
    if arguments.is_empty() {
        fail!(Invalid, "there is nothing to alter");
    }
    call.touched.push(Touched::Table(table.clone()));
    let change = |schema: &mut TableSchema| {
        arguments.iter().try_for_each(|argument| alter_by(schema, as_hash(argument.clone())?))
    };
    call.db.alter(&table, &change)?;
    let regions = call.db.regions(&Scope::table(&table))?.len();
    call.reply.line(format_args!(
        "Updating all regions with the new schema...\n{regions}/{regions} regions updated.\nDone."
    ));
    Ok(())
}

fn alter_by(schema: &mut TableSchema, mut options: Options) -> Result<()> {
    let names = |value: Value, what: &str| {
        value.flatten().into_iter().map(|name| name.into_string(what)).collect::<Result<Vec<_>>>()
    };
    let (method, targets) =
        match (options.take("delete", names)?, options.take("METHOD", Value::into_string)?) {
            (Some(families), _) => ("delete".to_owned(), families),
            (None, Some(method)) if method != "table_att" => {
                (method, options.take("NAME", names)?.ok_or(Error::Invalid("NAME is missing".to_owned()))?)
            }
            (None, _) => return attributes::apply(schema, options),
        };
    options.finish(&[])?;
    targets.iter().try_for_each(|name| match &*method {
        "table_att_unset" | "table_conf_unset" => attributes::unset(schema, name),
        "delete" => match schema.position(name.as_bytes()) {
            None => fail!(NotFound, "the table has no family {}", Printable(name.as_bytes())),
            Some(_) if schema.families.len() == 1 => {
                fail!(Refused, "a table's only family cannot be deleted")
            }
            Some(position) => {
                schema.families.remove(position);
                Ok(())
            }
        },
        _ => fail!(Unsupported, "METHOD must be delete, table_att, table_att_unset or table_conf_unset"),
    })
}

pub fn describe(call: &mut Call<'_>) -> Result<()> {
    let table = call.only_table()?;
    let schema = call.db.schema(&table)?;
    call.reply
        .line(format_args!("Table {table} is {}", if schema.disabled { "DISABLED" } else { "ENABLED" }));
    call.reply.line(format_args!("{table}{}\nCOLUMN FAMILIES DESCRIPTION", attributes::of_table(&schema)));
    schema
        .families
        .iter()
        .for_each(|family| call.reply.line(format_args!("{}\n", attributes::of_family(family))));
    call.reply.footer(schema.families.len());
    call.reply.line("Quota is disabled");
    Ok(())
}

pub fn list(call: &mut Call<'_>) -> Result<()> {
    let pattern = Pattern::take(call)?;
    let names: Vec<_> = matching(call, &pattern)?.iter().map(TableName::to_string).collect();
    call.reply.list("TABLE", &names);
    Ok(())
}

fn matching(call: &Call<'_>, pattern: &Pattern) -> Result<Vec<TableName>> {
    call.arguments.finish()?;
    Ok(call
        .db
        .tables()
        .into_iter()
        .filter(|table| !table.is_system() && pattern.matches_table(table))
        .collect())
}

pub fn exists(call: &mut Call<'_>) -> Result<()> {
    let table = call.only_table()?;
    let exists = call.db.tables().contains(&table);
    call.reply.line(format_args!("Table {table} does {}exist", if exists { "" } else { "not " }));
    call.reply.value = Some(exists.to_string());
    Ok(())
}

pub fn is_enabled(call: &mut Call<'_>) -> Result<()> {
    say_whether_disabled_is(call, false)
}

pub fn is_disabled(call: &mut Call<'_>) -> Result<()> {
    say_whether_disabled_is(call, true)
}

fn say_whether_disabled_is(call: &mut Call<'_>, disabled: bool) -> Result<()> {
    let answer = call.only_table().and_then(|table| call.db.schema(&table))?.disabled == disabled;
    call.reply.line(answer);
    call.reply.value = Some(answer.to_string());
    Ok(())
}

pub fn enable(call: &mut Call<'_>) -> Result<()> {
    call.only_table().and_then(|table| set_disabled(call, &table, false))
}

pub fn disable(call: &mut Call<'_>) -> Result<()> {
    call.only_table().and_then(|table| set_disabled(call, &table, true))
}

fn set_disabled(call: &mut Call<'_>, table: &TableName, disabled: bool) -> Result<()> {
    call.touched.push(Touched::Table(table.clone()));
    call.db.alter(table, &|schema| {
        schema.disabled = disabled;
        Ok(())
    })
}

pub fn drop(call: &mut Call<'_>) -> Result<()> {
    call.only_table().and_then(|table| drop_disabled(call, &table))
}

fn drop_disabled(call: &mut Call<'_>, table: &TableName) -> Result<()> {
    check_disabled(call, table)?;
    call.db.drop_table(table).map(|_| call.touched.push(Touched::Replaced(table.clone())))
}

pub fn check_disabled(call: &Call<'_>, table: &TableName) -> Result<()> {
    if !call.db.schema(table)?.disabled {
        fail!(Refused, "Table {table} is enabled. Disable it first.");
    }
    Ok(())
}

pub fn enable_all(call: &mut Call<'_>) -> Result<()> {
    for_all(call, ["Enable", "enabled"], |call, table| set_disabled(call, table, false))
}

pub fn disable_all(call: &mut Call<'_>) -> Result<()> {
    for_all(call, ["Disable", "disabled"], |call, table| set_disabled(call, table, true))
}

pub fn drop_all(call: &mut Call<'_>) -> Result<()> {
    for_all(call, ["Drop", "dropped"], drop_disabled)
}

fn for_all(
    call: &mut Call<'_>,
    [verb, done]: [&'static str; 2],
    act: fn(&mut Call<'_>, &TableName) -> Result<()>,
) -> Result<()> {
    let text = call.arguments.string("the pattern")?;
    let tables = matching(call, &Pattern::new(&text)?)?;
    tables.iter().for_each(|table| call.reply.line(table));
    let count = tables.len();
    let on_yes = move |call: &mut Call<'_>| {
        // As in HBase, one that fails does not spare the others.
        let failures: Vec<_> = tables.iter().filter_map(|table| act(call, table).err()).collect();
        let failed = failures.len();
        if let Some(first) = failures.into_iter().next() {
            return Err(
                first.at(format_args!("{} tables were {done}, and {failed} were not", count - failed))
            );
        }
        call.reply.line(format_args!("{count} tables successfully {done}"));
        Ok(())
    };
    match count {
        0 => call.skip_question(format_args!("No tables matched the regex {}", Printable(text.as_bytes()))),
        _ => call.ask(format_args!("{verb} the above {count} tables"), Box::new(on_yes)),
    }
    Ok(())
}

pub fn truncate(call: &mut Call<'_>) -> Result<()> {
    delete_rows(call, Bounds::Forget)
}

pub fn truncate_preserve(call: &mut Call<'_>) -> Result<()> {
    delete_rows(call, Bounds::Keep)
}

fn delete_rows(call: &mut Call<'_>, bounds: Bounds) -> Result<()> {
    let table = call.only_table()?;
    call.db.truncate(&table, bounds)?;
    call.touched.push(Touched::Replaced(table.clone()));
    call.reply.line(format_args!(
        "Truncating '{table}' table (it may take a while):\nDisabling table...\nTruncating table..."
    ));
    set_disabled(call, &table, false)
}
