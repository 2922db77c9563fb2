//! The tables and columns that commands name.

use std::sync::Arc;

use crate::error::{Result, fail};
use crate::model::text::Printable;
use crate::model::{Pick, TableName, TableSchema, TableView};
use crate::shell::converter::Converter;
use crate::shell::session::Call;

pub fn enabled_view(call: &Call<'_>, table: &TableName) -> Result<Arc<dyn TableView>> {
    let view = call.db.view(table)?;
    view.schema().check_enabled(table).map(|()| view)
}

pub fn check_family(schema: &TableSchema, family: &[u8]) -> Result<()> {
    if schema.families.is_empty() {
        fail!(NotFound, "the table has no column family yet: add one with alter");
    }
    if schema.position(family).is_none() {
        let known: Vec<_> = schema.families.iter().map(|known| format!("{}:*", known.name)).collect();
        fail!(
            NotFound,
            "Unknown column family '{}'! Valid column names: {}",
            Printable(family),
            known.join(", ")
        );
    }
    Ok(())
}

/// Reads `family`, `family:qualifier` or `family:qualifier:toLong`. Any other colon is part of the qualifier.
pub fn column_and_converter(name: &[u8]) -> Result<(Pick, Option<Converter>)> {
    let mut pick = Pick::parse(name);
    let Some(qualifier) = &mut pick.qualifier else { return Ok((pick, None)) };
    let colon = memchr::memrchr(b':', qualifier);
    let names_method = |suffix: &&str| {
        suffix.starts_with("c(")
            || suffix.strip_prefix("to").is_some_and(|rest| rest.starts_with(char::is_uppercase))
    };
    let converter = colon
        .and_then(|colon| str::from_utf8(&qualifier[colon + 1..]).ok())
        .filter(names_method)
        .map(Converter::parse)
        .transpose()?;
    qualifier.truncate(colon.filter(|_| converter.is_some()).unwrap_or(usize::MAX));
    Ok((pick, converter))
}
