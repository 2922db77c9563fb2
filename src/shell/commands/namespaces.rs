//! Namespaces and their properties.

use super::Pattern;
use super::attributes::quoted;
use crate::error::{Result, fail};
use crate::model::Properties;
use crate::shell::Value;
use crate::shell::arguments::Options;
use crate::shell::converter::shown;
use crate::shell::session::Call;

const NAME: &str = "the namespace's name";

pub fn create(call: &mut Call<'_>) -> Result<()> {
    let (name, mut properties) = (call.arguments.string(NAME)?, Properties::new());
    for hash in call.arguments.rest() {
        set(&mut properties, hash.into_options("the properties")?)?;
    }
    call.db.create_namespace(&name, properties)
}

pub fn alter(call: &mut Call<'_>) -> Result<()> {
    let name = call.arguments.string(NAME)?;
    let mut properties = call.db.namespace_properties(&name)?;
    for hash in call.arguments.rest() {
        let mut options = hash.into_options("the change")?;
        match options.take("METHOD", Value::into_string)?.as_deref() {
            Some("set") => set(&mut properties, options)?,
            Some("unset") if let Some(key) = options.take("NAME", Value::into_string)? => {
                _ = properties.remove(&key)
            }
            _ => fail!(Invalid, "give METHOD => 'set' and properties, or METHOD => 'unset' and a NAME"),
        }
    }
    call.db.set_namespace_properties(&name, properties)
}

fn set(properties: &mut Properties, options: Options) -> Result<()> {
    for (key, value) in options.0 {
        let value = value.into_string(&key)?;
        properties.insert(key, value);
    }
    Ok(())
}

pub fn describe(call: &mut Call<'_>) -> Result<()> {
    let name = only_name(call)?;
    let properties = call.db.namespace_properties(&name)?;
    let pairs: String = properties
        .iter()
        .map(|(key, value)| format!(", {} => {}", shown(key.as_bytes()), quoted(value.as_bytes())))
        .collect();
    call.reply.line(format_args!("DESCRIPTION\n{{NAME => '{name}'{pairs}}}\nQuota is disabled"));
    Ok(())
}

pub fn drop(call: &mut Call<'_>) -> Result<()> {
    only_name(call).and_then(|name| call.db.remove_namespace(&name))
}

pub fn list(call: &mut Call<'_>) -> Result<()> {
    let (pattern, mut names) = (Pattern::take(call)?, call.db.namespaces());
    call.arguments.finish()?;
    names.retain(|name| pattern.matches(name));
    call.reply.list("NAMESPACE", &names);
    call.reply.value = None;
    Ok(())
}

pub fn list_tables(call: &mut Call<'_>) -> Result<()> {
    let name = only_name(call)?;
    call.db.namespace_properties(&name)?;
    let tables: Vec<_> = call
        .db
        .tables()
        .iter()
        .filter(|table| table.namespace() == name)
        .map(|table| table.table().to_owned())
        .collect();
    call.reply.list("TABLE", &tables);
    Ok(())
}

fn only_name(call: &mut Call<'_>) -> Result<String> {
    let name = call.arguments.string(NAME)?;
    call.arguments.finish().map(|()| name)
}
