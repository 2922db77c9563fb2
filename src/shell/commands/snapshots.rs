//! Commands about snapshots.

use super::Pattern;
use super::tables::check_disabled;
use crate::error::Result;
use crate::model::{SnapshotInfo, TableName, TableSchema};
use crate::shell::session::Call;
use crate::shell::{Touched, Value};

const NAME: &str = "the snapshot's name";

pub fn take(call: &mut Call<'_>) -> Result<()> {
    let (table, name) = (call.arguments.table()?, call.arguments.string(NAME)?);
    call.arguments.options()?.finish(&["SKIP_FLUSH"])?;
    call.db.take_snapshot(&table, &name)
}

pub fn clone(call: &mut Call<'_>) -> Result<()> {
    let (name, table) = (call.arguments.string(NAME)?, call.arguments.table()?);
    call.arguments.options()?.finish(&["RESTORE_ACL", "CLONE_SFT"])?;
    call.db.snapshot(&name)?;
    clone_into(call, &name, &table)
}

fn clone_into(call: &mut Call<'_>, name: &str, table: &TableName) -> Result<()> {
    call.db.create_table(table, TableSchema::default(), &[])?;
    call.touched.push(Touched::Replaced(table.clone()));
    // The failure to restore says more than one to tidy up would.
    call.db.restore(table, name).map(drop).inspect_err(|_| _ = call.db.remove_table(table))
}

/// As in HBase, it also brings back a table that was dropped.
pub fn restore(call: &mut Call<'_>) -> Result<()> {
    let name = call.arguments.string(NAME)?;
    call.arguments.options()?.finish(&["RESTORE_ACL"])?;
    let table = call.db.snapshot(&name)?.table;
    if !call.db.tables().contains(&table) {
        return clone_into(call, &name, &table);
    }
    check_disabled(call, &table)?;
    call.db.restore(&table, &name).map(|_| call.touched.push(Touched::Replaced(table)))
}

pub fn delete(call: &mut Call<'_>) -> Result<()> {
    let name = call.arguments.string(NAME)?;
    call.arguments.finish().and_then(|()| remove(call, &name))
}

fn remove(call: &mut Call<'_>, name: &str) -> Result<()> {
    call.touched.push(Touched::Replaced(TableName::of_snapshot(name)?));
    call.db.delete_snapshot(name)
}

pub fn list(call: &mut Call<'_>) -> Result<()> {
    list_matching(call, Pattern::new(".*")?)
}

pub fn list_of_tables(call: &mut Call<'_>) -> Result<()> {
    Pattern::new(&call.arguments.string("the pattern of tables")?)
        .and_then(|tables| list_matching(call, tables))
}

fn list_matching(call: &mut Call<'_>, tables: Pattern) -> Result<()> {
    let names = Pattern::take(call).and_then(|names| print_matching(call, &tables, &names))?;
    call.reply.footer(names.len());
    call.reply.value = Some(Value::texts(names).to_string());
    Ok(())
}

pub fn delete_all(call: &mut Call<'_>) -> Result<()> {
    let names = Pattern::new(&call.arguments.string("the pattern")?)?;
    delete_matching(call, &Pattern::new(".*")?, &names)
}

pub fn delete_of_tables(call: &mut Call<'_>) -> Result<()> {
    let tables = Pattern::new(&call.arguments.string("the pattern of tables")?)?;
    Pattern::take(call).and_then(|names| delete_matching(call, &tables, &names))
}

fn delete_matching(call: &mut Call<'_>, tables: &Pattern, names: &Pattern) -> Result<()> {
    let names = print_matching(call, tables, names)?;
    let count = names.len();
    let on_yes = move |call: &mut Call<'_>| {
        names.iter().try_for_each(|name| remove(call, name))?;
        call.reply.line(format_args!("{count} snapshots successfully deleted."));
        Ok(())
    };
    match count {
        0 => call.skip_question("No snapshots matched the regex"),
        _ => call.ask(format_args!("Delete the above {count} snapshots"), Box::new(on_yes)),
    }
    Ok(())
}

fn print_matching(call: &mut Call<'_>, tables: &Pattern, names: &Pattern) -> Result<Vec<String>> {
    call.arguments.finish()?;
    let (printer, mut found) = (&call.session.printer, Vec::new());
    printer.header(&mut call.reply.text, "SNAPSHOT", "TABLE + CREATION TIME");
    for name in call.db.snapshots().into_iter().filter(|name| names.matches(name)) {
        let SnapshotInfo { table, taken, .. } = call.db.snapshot(&name)?;
        if tables.matches_table(&table) {
            printer.row(
                &mut call.reply.text,
                name.as_bytes(),
                format!("{table} ({})", printer.time(taken, "%F %T %z")).as_bytes(),
            );
            found.push(name);
        }
    }
    Ok(found)
}
