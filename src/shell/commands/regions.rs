//! Commands about regions and their stores.

use unicode_width::UnicodeWidthStr;

use super::columns::{check_family, enabled_view};
use crate::error::{Result, fail};
use crate::model::text::Printable;
use crate::model::{Compaction, RegionInfo, RegionStatus, Scope, TableName};
use crate::shell::Value;
use crate::shell::converter::{from_binary, shown};
use crate::shell::session::Call;

const SERVER: &str = "localhost";

pub fn flush(call: &mut Call<'_>) -> Result<()> {
    take_stores(call).and_then(|stores| call.db.flush(&stores)).map(drop)
}

pub fn compact(call: &mut Call<'_>) -> Result<()> {
    take_stores(call).and_then(|stores| call.db.compact(&stores, Compaction::Minor)).map(drop)
}

pub fn major_compact(call: &mut Call<'_>) -> Result<()> {
    take_stores(call).and_then(|stores| call.db.compact(&stores, Compaction::Major)).map(drop)
}

fn take_stores(call: &mut Call<'_>) -> Result<Scope> {
    let (name, family) = (
        call.arguments.bytes("the table or region")?,
        call.arguments.optional("the family", Value::into_string)?,
    );
    // Whether it is of ordinary files or of MOB files, which are the same here.
    call.arguments.optional("the type", Value::into_string)?;
    call.arguments.finish()?;
    let (table, region) = find(call, &name)?;
    family.iter().try_for_each(|family| check_family(&*call.db.schema(&table)?, family.as_bytes()))?;
    Ok(Scope { table: Some(table), region, family })
}

/// Takes the name of a table, or the encoded or full name of a region.
fn find(call: &Call<'_>, name: &[u8]) -> Result<(TableName, Option<String>)> {
    let as_table = TableName::parse(&String::from_utf8_lossy(name)).ok();
    if let Some(table) = as_table.filter(|table| call.db.tables().contains(table)) {
        return Ok((table, None));
    }
    let is_named = |region: &RegionStatus| {
        name == region.encoded_name.as_bytes()
            || name.ends_with(format!(".{}.", region.encoded_name).as_bytes())
    };
    let Some(region) = call.db.regions(&Scope::default())?.into_iter().find(is_named) else {
        fail!(NotFound, "there is no table or region {}", Printable(name));
    };
    Ok((region.info.table, Some(region.encoded_name)))
}

pub fn split(call: &mut Call<'_>) -> Result<()> {
    let (name, key) = (
        call.arguments.bytes("the table or region")?,
        call.arguments.optional("the key", Value::into_bytes)?,
    );
    call.arguments.finish()?;
    let (table, region) = find(call, &name)?;
    call.db
        .split(&Scope { region, ..Scope::table(&table) }, key.map(|key| from_binary(&key)).as_slice())
        .map(drop)
}

pub fn merge(call: &mut Call<'_>) -> Result<()> {
    // A last `true` would force regions that are apart together, and leave them overlapping others.
    let names = call.arguments.rest().into_iter().filter(|argument| !matches!(argument, Value::Bool(_)));
    let found = names.map(|name| find(call, &name.into_bytes("a region")?)).collect::<Result<Vec<_>>>()?;
    let (Some((table, _)), Some(regions)) =
        (found.first(), found.iter().map(|(_, region)| region.clone()).collect::<Option<Vec<_>>>())
    else {
        fail!(Invalid, "name two regions to merge");
    };
    call.db.merge(table, &regions).map(drop)
}

pub fn get_splits(call: &mut Call<'_>) -> Result<()> {
    let regions = call.only_table().and_then(|table| call.db.regions(&Scope::table(&table)))?;
    let keys: Vec<_> = regions.iter().skip(1).map(|region| shown(&region.info.rows.start)).collect();
    call.reply.line(format_args!("Total number of splits = {}", regions.len()));
    keys.iter().for_each(|key| call.reply.line(key));
    call.reply.value = Some(Value::texts(keys).to_string());
    Ok(())
}

pub fn locate(call: &mut Call<'_>) -> Result<()> {
    let (table, row) = (call.arguments.table()?, from_binary(&call.arguments.bytes("the row")?));
    call.arguments.finish()?;
    let regions = call.db.regions(&Scope::table(&table))?;
    let Some(region) = regions.iter().find(|region| region.info.rows.contains(&row)) else {
        fail!(NotFound, "the region of this row is damaged")
    };
    call.session.printer.header(&mut call.reply.text, "HOST", "REGION");
    call.session.printer.row(&mut call.reply.text, SERVER.as_bytes(), spell_region(&region.info).as_bytes());
    call.reply.footer(1);
    Ok(())
}

pub fn spell_region(region: &RegionInfo) -> String {
    let [name, start, end] =
        [&region.name(), &region.rows.start, &region.rows.stop].map(|bytes| shown(bytes));
    let state = if region.retired { ", OFFLINE => true, SPLIT => true" } else { "" };
    format!(
        "{{ENCODED => {}, NAME => '{name}', STARTKEY => '{start}', ENDKEY => '{end}'{state}}}",
        region.encoded_name()
    )
}

/// A heading, its least width, and what stands beneath it.
type Field = (&'static str, usize, fn(&RegionStatus) -> String);

const FIELDS: [Field; 7] = [
    ("SERVER_NAME", 12, |_| SERVER.to_owned()),
    ("REGION_NAME", 12, |region| shown(&region.info.name())),
    ("START_KEY", 10, |region| shown(&region.info.rows.start)),
    ("END_KEY", 10, |region| shown(&region.info.rows.stop)),
    ("SIZE", 5, |region| {
        (region.stores.iter().flat_map(|store| &store.files).map(|file| file.data_bytes).sum::<u64>() >> 20)
            .to_string()
    }),
    ("REQ", 5, |region| (region.reads + region.writes).to_string()),
    ("LOCALITY", 10, |_| "1.0".to_owned()),
];

pub fn list(call: &mut Call<'_>) -> Result<()> {
    let table = call.arguments.table()?;
    if call
        .arguments
        .0
        .pop_front()
        .is_some_and(|filter| ![Value::Nil, Value::text(""), Value::Hash(Vec::new())].contains(&filter))
    {
        fail!(
            Unsupported,
            "there is one server, so regions cannot be picked by server or locality: give {{}}"
        );
    }
    let named = |name: Value| {
        let name = name.into_string("a column")?;
        let Some(field) = FIELDS.into_iter().find(|field| field.0.eq_ignore_ascii_case(&name)) else {
            fail!(Invalid, "the columns are {}", FIELDS.map(|field| field.0).join(", "));
        };
        Ok(field)
    };
    let fields = call.arguments.rest().into_iter().map(named).collect::<Result<Vec<_>>>()?;
    enabled_view(call, &table)?;
    let regions = call.db.regions(&Scope::table(&table))?;
    let mut lines = vec![String::new(); 2 + regions.len()];
    for (heading, least, text_of) in if fields.is_empty() { FIELDS.to_vec() } else { fields } {
        let texts: Vec<_> = regions.iter().map(text_of).collect();
        let width = texts.iter().map(|text| text.width()).fold(least, usize::max);
        for (line, text) in
            lines.iter_mut().zip([heading.to_owned(), "-".repeat(width)].into_iter().chain(texts))
        {
            *line += &format!(" {}{text} |", " ".repeat(width - text.width()));
        }
    }
    call.reply.line(format_args!("{}\n {} rows", lines.join("\n"), regions.len()));
    Ok(())
}
