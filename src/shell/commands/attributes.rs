//! The hashes of `create` and `alter`, and the same as `describe` prints them.

use std::collections::BTreeMap;

use crate::error::{Result, fail};
use crate::model::options::{Options as Attributes, abbreviate};
use crate::model::text::Printable;
use crate::model::{FamilySchema, TableSchema, check_family_name};
use crate::shell::Value;
use crate::shell::arguments::Options;
use crate::shell::converter::shown;

type Foreign = BTreeMap<Vec<u8>, Vec<u8>>;

/// These tune a cluster, and change no answer. They are kept in the descriptor, and have no effect.
const KEPT: &str = "CACHE_BLOOMS_ON_WRITE CACHE_DATA_IN_L1 CACHE_DATA_ON_WRITE CACHE_INDEX_ON_WRITE COMPACTION_ENABLED \
    COMPRESSION_COMPACT COMPRESSION_COMPACT_MAJOR COMPRESSION_COMPACT_MINOR COMPRESS_TAGS DFS_REPLICATION ENCODE_ON_DISK \
    EVICT_BLOCKS_ON_CLOSE FLUSH_POLICY INDEX_BLOCK_ENCODING IN_MEMORY_COMPACTION IS_MOB MERGE_ENABLED \
    MOB_COMPACT_PARTITION_POLICY MOB_THRESHOLD NORMALIZATION_ENABLED NORMALIZER_TARGET_REGION_COUNT NORMALIZER_TARGET_REGION_SIZE_MB \
    OWNER PREFETCH_BLOCKS_ON_OPEN PRIORITY REGION_MEMSTORE_REPLICATION REGION_REPLICATION REPLICATION_SCOPE SPLIT_ENABLED \
    SPLIT_POLICY STORAGE_POLICY";

/// Sets the options of the family that they name, which is added if it is new, or else of the table.
pub fn apply(schema: &mut TableSchema, mut options: Options) -> Result<()> {
    let family = options.take("NAME", Value::into_bytes)?;
    for key in ["MAX_FILESIZE", "MEMSTORE_FLUSHSIZE"] {
        options.take(key, |value, key| schema.set(key, &setting(value, key)?))?;
    }
    let Some(name) = family else {
        if let Some(durability) = options.take("DURABILITY", Value::into_string)? {
            schema.families.iter_mut().try_for_each(|family| family.set("DURABILITY", &durability))?;
        }
        if options.take("READONLY", Value::into_flag)? == Some(true) {
            fail!(
                Unsupported,
                "READONLY is not supported: disable the table, which can then still be read as files"
            );
        }
        let is_of_family = |key: &str| FamilySchema::new("").options().iter().any(|(known, _)| *known == key);
        if let Some((key, _)) = options.0.iter().find(|(key, _)| is_of_family(key)) {
            fail!(Invalid, "{key} is an option of a family: write {{NAME => 'family', {key} => ...}}");
        }
        return set_all(schema, options).map(|foreign| keep(&mut schema.foreign, foreign));
    };
    let is_new = schema.position(&name).is_none();
    let family = schema.family_or_new(check_family_name(&name)?);
    if is_new {
        family.versions = 1;
    }
    set_all(family, options).map(|foreign| keep(&mut family.foreign, foreign))
}

/// As in HBase, an empty value removes its key.
fn keep(kept: &mut Foreign, changes: Foreign) {
    for (key, value) in changes {
        _ = if value.is_empty() { kept.remove(&key) } else { kept.insert(key, value) };
    }
}

/// Returns those that are only to be kept.
fn set_all(owner: &mut impl Attributes, mut options: Options) -> Result<Foreign> {
    let mut foreign = Foreign::new();
    for group in ["CONFIGURATION", "METADATA"] {
        for (key, value) in options.take(group, Value::into_pairs)?.unwrap_or_default() {
            let value = value.or_empty().into_string(&key)?;
            if key.starts_with("cellfs.") {
                fail!(Refused, "names that start with cellfs. are reserved");
            } else if !owner.try_set(&key, &value)? {
                foreign.insert(key.into(), value.into());
            }
        }
    }
    for (key, value) in options.0 {
        if KEPT.split_whitespace().any(|kept| kept == key) {
            foreign.insert(key.clone().into(), value.into_bytes(&key)?);
        } else {
            owner.set(&key, &setting(value, &key)?)?;
        }
    }
    Ok(foreign)
}

/// Also takes what `describe` prints, such as `86400 SECONDS (1 DAY)` and `65536 B (64KB)`.
fn setting(value: Value, key: &str) -> Result<String> {
    let text = value.into_string(key)?;
    let words = text.split('(').next().unwrap_or_default().to_ascii_uppercase();
    let in_units = |amount: &[&str]| match amount {
        [number, unit] => Some(
            number
                .parse::<u64>()
                .ok()?
                .checked_mul(TIME_UNITS.iter().find(|(name, _)| *name == unit.trim_end_matches('S'))?.1)?,
        ),
        _ => None,
    };
    let seconds: Option<Vec<u64>> =
        words.split_whitespace().collect::<Vec<_>>().chunks(2).map(in_units).collect();
    Ok(match seconds.filter(|seconds| key == "TTL" && !seconds.is_empty()) {
        Some(seconds) => seconds.into_iter().fold(0, u64::saturating_add).to_string(),
        None => words.replace(' ', ""),
    })
}

const TIME_UNITS: [(&str, u64); 4] = [("DAY", 86_400), ("HOUR", 3600), ("MINUTE", 60), ("SECOND", 1)];

/// Puts one of the table's options back to its default.
pub fn unset(schema: &mut TableSchema, key: &str) -> Result<()> {
    match TableSchema::default().options().into_iter().find(|(known, _)| *known == key) {
        Some((_, default)) => schema.set(key, &default),
        None if schema.foreign.remove(key.as_bytes()).is_some() => Ok(()),
        None => fail!(NotFound, "the table has no attribute {}", Printable(key.as_bytes())),
    }
}

/// What follows a table's name, if any option is set.
pub fn of_table(schema: &TableSchema) -> String {
    let defaults = TableSchema::default().options();
    let pairs = spell(
        schema.options().into_iter().filter(|option| !defaults.contains(option)),
        schema.foreign.clone(),
    );
    if pairs.is_empty() { String::new() } else { format!(", {{TABLE_ATTRIBUTES => {{{pairs}}}}}") }
}

pub fn of_family(family: &FamilySchema) -> String {
    const ORDER: &str = "INDEX_BLOCK_ENCODING VERSIONS KEEP_DELETED_CELLS DATA_BLOCK_ENCODING TTL MIN_VERSIONS REPLICATION_SCOPE BLOOMFILTER \
        IN_MEMORY COMPRESSION BLOCKCACHE BLOCKSIZE NEW_VERSION_BEHAVIOR DURABILITY";
    let (mut options, mut foreign) = (family.options(), family.foreign.clone());
    for (key, default) in [("INDEX_BLOCK_ENCODING", "NONE"), ("REPLICATION_SCOPE", "0")] {
        options.push((
            key,
            foreign
                .remove(key.as_bytes())
                .map_or(default.to_owned(), |value| String::from_utf8_lossy(&value).into_owned()),
        ));
    }
    options.retain(|(_, value)| value != "USE_DEFAULT");
    options.sort_by_key(|(key, _)| ORDER.split_whitespace().position(|known| known == *key));
    format!("{{NAME => {}, {}}}", quoted(family.name.as_bytes()), spell(options.into_iter(), foreign))
}

fn spell(options: impl Iterator<Item = (&'static str, String)>, foreign: Foreign) -> String {
    let mut pairs: Vec<_> =
        options.map(|(key, value)| format!("{key} => {}", quoted(readable(key, value).as_bytes()))).collect();
    if !foreign.is_empty() {
        let metadata: Vec<_> =
            foreign.iter().map(|(key, value)| format!("{} => {}", quoted(key), quoted(value))).collect();
        pairs.push(format!("METADATA => {{{}}}", metadata.join(", ")));
    }
    pairs.join(", ")
}

pub fn quoted(text: &[u8]) -> String {
    format!("'{}'", shown(text).replace('\'', "\\'"))
}

fn readable(key: &str, value: String) -> String {
    match (key, abbreviate(key, value.clone()), value.parse::<u64>()) {
        ("TTL", forever, _) if forever == "FOREVER" => forever,
        ("TTL", _, Ok(seconds)) => {
            let mut left = seconds;
            let mut in_unit = |&(unit, worth): &(&str, u64)| {
                let count = std::mem::replace(&mut left, seconds % worth) / worth;
                (count > 0).then(|| format!("{count} {unit}{}", if count > 1 { "S" } else { "" }))
            };
            let parts = TIME_UNITS.iter().filter_map(&mut in_unit).collect::<Vec<_>>().join(" ");
            if seconds < 60 { parts } else { format!("{seconds} SECONDS ({parts})") }
        }
        ("BLOCKSIZE" | "MAX_FILESIZE" | "MEMSTORE_FLUSHSIZE", short, _) => format!("{value} B ({short}B)"),
        _ => value,
    }
}
