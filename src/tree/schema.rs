//! The `schema` file: a line for each family, and one for the table's own options if any is set.

use std::sync::atomic::Ordering::Relaxed;

use super::lines::numbered;
use super::{Tree, names};
use crate::error::{Result, fail};
use crate::model::options::{Options, abbreviate};
use crate::model::text::Printable;
use crate::model::{TableName, TableSchema, Timestamp, check_family_name};

pub(super) fn text(schema: &TableSchema) -> String {
    let spell = |owner: &dyn Options| {
        let options =
            owner.options().into_iter().map(|(name, value)| format!("{name}={}", abbreviate(name, value)));
        options.collect::<Vec<_>>().join(" ")
    };
    let mut text = String::new();
    for family in &schema.families {
        let name = String::from_utf8_lossy(&names::encode(family.name.as_bytes())).into_owned();
        text += &format!(
            "{} {}\n",
            name.replace(' ', "%20").replace('=', "%3D").replace('#', "%23"),
            spell(family)
        );
    }
    if schema.options() != TableSchema::default().options() {
        text += &format!("{}\n", spell(schema));
    }
    text
}

fn apply_line(schema: &mut TableSchema, line: &[u8]) -> Result<()> {
    let mut words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).peekable();
    let owner: &mut dyn Options = match words.next_if(|first| !first.contains(&b'=')) {
        Some(family) => schema.family_or_new(check_family_name(&names::decode(family))?),
        None => schema,
    };
    for word in words {
        let Some((name, value)) = str::from_utf8(word).ok().and_then(|word| word.split_once('=')) else {
            fail!(
                Invalid,
                "'{}' is not NAME=VALUE: write one family a line, such as: info VERSIONS=3",
                Printable(word)
            );
        };
        owner.set(name, value)?;
    }
    Ok(())
}

impl Tree {
    /// Options that a line does not name stay as they are.
    pub(super) fn write_schema(&self, table: &TableName, text: &[u8], first: u64) -> Result<()> {
        self.db.alter(table, &|schema| {
            let mut lines =
                numbered(text, first).filter(|(_, line)| !line.trim_ascii_start().starts_with(b"#"));
            lines.try_for_each(|(number, line)| {
                apply_line(schema, line).map_err(|error| error.at(format_args!("line {number}")))
            })
        })?;
        self.schema_changed(table);
        Ok(())
    }

    pub(super) fn schema_changed(&self, table: &TableName) {
        self.schema_written.store(Timestamp::now().0, Relaxed);
        self.table_changed(table);
    }

    /// Gives a new table the families of its first write.
    pub(super) fn adopt_families(&self, table: &TableName, families: &[impl AsRef<[u8]>]) -> Result<()> {
        if families.is_empty() {
            return Ok(());
        }
        self.db.alter(table, &|schema| {
            families.iter().try_for_each(|family| {
                check_family_name(family.as_ref()).map(|name| _ = schema.family_or_new(name))
            })
        })
    }
}
