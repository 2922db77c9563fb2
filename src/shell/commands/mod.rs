//! Every command. `help.txt` has a paragraph for each, which starts with its name.

mod attributes;
mod columns;
mod general;
mod listing;
mod namespaces;
mod reads;
mod regions;
mod snapshots;
mod tables;
mod writes;

use regex::Regex;

use super::session::Call;
use crate::error::{Error, Result};
use crate::model::TableName;
use crate::model::text::Printable;

type Run = fn(&mut Call<'_>) -> Result<()>;

pub(super) struct Command {
    name: &'static str,
    pub run: Run,
    effect: Effect,
}

#[derive(PartialEq)]
enum Effect {
    Reads,
    Writes,
    /// Writes after a question.
    Asks,
}

const fn reads(name: &'static str, run: Run) -> Command {
    Command { name, run, effect: Effect::Reads }
}

const fn writes(name: &'static str, run: Run) -> Command {
    Command { name, run, effect: Effect::Writes }
}

const fn asks(name: &'static str, run: Run) -> Command {
    Command { name, run, effect: Effect::Asks }
}

const COMMANDS: &[Command] = &[
    reads("help", general::help),
    reads("status", general::status),
    reads("version", general::version),
    reads("whoami", general::whoami),
    reads("show_filters", general::show_filters),
    reads("set_output", general::set_output),
    reads("exit", general::exit),
    writes("create", tables::create),
    writes("alter", tables::alter),
    reads("describe", tables::describe),
    reads("list", tables::list),
    reads("exists", tables::exists),
    writes("enable", tables::enable),
    writes("disable", tables::disable),
    reads("is_enabled", tables::is_enabled),
    reads("is_disabled", tables::is_disabled),
    writes("drop", tables::drop),
    asks("enable_all", tables::enable_all),
    asks("disable_all", tables::disable_all),
    asks("drop_all", tables::drop_all),
    writes("truncate", tables::truncate),
    writes("truncate_preserve", tables::truncate_preserve),
    writes("create_namespace", namespaces::create),
    writes("alter_namespace", namespaces::alter),
    reads("describe_namespace", namespaces::describe),
    writes("drop_namespace", namespaces::drop),
    reads("list_namespace", namespaces::list),
    reads("list_namespace_tables", namespaces::list_tables),
    writes("put", writes::put),
    reads("get", reads::get),
    reads("scan", reads::scan),
    reads("count", reads::count),
    writes("delete", writes::delete),
    writes("deleteall", writes::deleteall),
    writes("append", writes::append),
    writes("incr", writes::incr),
    reads("get_counter", reads::get_counter),
    writes("flush", regions::flush),
    writes("compact", regions::compact),
    writes("major_compact", regions::major_compact),
    writes("split", regions::split),
    writes("merge_region", regions::merge),
    reads("list_regions", regions::list),
    reads("locate_region", regions::locate),
    reads("get_splits", regions::get_splits),
    writes("snapshot", snapshots::take),
    reads("list_snapshots", snapshots::list),
    reads("list_table_snapshots", snapshots::list_of_tables),
    writes("clone_snapshot", snapshots::clone),
    writes("restore_snapshot", snapshots::restore),
    writes("delete_snapshot", snapshots::delete),
    asks("delete_all_snapshot", snapshots::delete_all),
    asks("delete_table_snapshots", snapshots::delete_of_tables),
];

/// The keys of hashes, for a line editor to complete.
pub const KEYWORDS: &str = "BATCH BLOCKCACHE BLOCKSIZE BLOOMFILTER CACHE COLUMN COLUMNS COMPRESSION DATA_BLOCK_ENCODING DURABILITY \
    FILTER FORMATTER INTERVAL IN_MEMORY KEEP_DELETED_CELLS LIMIT MAXLENGTH MAX_FILESIZE MEMSTORE_FLUSHSIZE METHOD MIN_VERSIONS \
    NAME NEW_VERSION_BEHAVIOR NUMREGIONS RAW REVERSED ROWPREFIXFILTER SPLITALGO SPLITS SPLITS_FILE STARTROW STOPROW TIMERANGE \
    TIMESTAMP TTL VERSIONS";

pub fn command_names() -> impl Iterator<Item = &'static str> {
    COMMANDS.iter().map(|command| command.name)
}

/// Whether a statement of this name needs a store that can be written.
pub fn may_write(name: &str) -> bool {
    find(name).is_ok_and(|command| command.effect != Effect::Reads)
}

pub fn may_ask(name: &str) -> bool {
    find(name).is_ok_and(|command| command.effect == Effect::Asks)
}

pub(super) fn find(name: &str) -> Result<&'static Command> {
    let name = match name {
        "desc" => "describe",
        "quit" => "exit",
        "alter_async" => "alter",
        name => name,
    };
    let unknown = || Error::Invalid(format!("'{name}' is not a command of this shell: help lists them"));
    COMMANDS.iter().find(|command| command.name == name).ok_or_else(unknown)
}

/// What a statement of this name says to a question.
pub fn answer(name: &str) -> Option<bool> {
    [(true, ["y", "yes"]), (false, ["n", "no"])]
        .into_iter()
        .find_map(|(answer, words)| words.contains(&&*name.to_lowercase()).then_some(answer))
}

/// A regular expression that must match a whole name.
struct Pattern(Regex);

impl Pattern {
    /// Takes the next argument. With none, every name matches.
    fn take(call: &mut Call<'_>) -> Result<Self> {
        Self::new(
            &call.arguments.optional("the pattern", super::Value::into_string)?.unwrap_or(".*".to_owned()),
        )
    }

    fn new(text: &str) -> Result<Self> {
        let faulty = |_| {
            Error::Invalid(format!(
                "'{}' is no regular expression: write .* for any text",
                Printable(text.as_bytes())
            ))
        };
        Regex::new(&format!("^(?:{text})$")).map(Self).map_err(faulty)
    }

    fn matches(&self, name: &str) -> bool {
        self.0.is_match(name)
    }

    /// With or without `default:`.
    fn matches_table(&self, table: &TableName) -> bool {
        let names_namespace = self.0.as_str()["^(?:".len()..].contains(':');
        self.matches(&if names_namespace {
            format!("{}:{}", table.namespace(), table.table())
        } else {
            table.to_string()
        })
    }
}
