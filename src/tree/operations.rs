//! What the lines of a control file ask for, and doing it.

use super::Tree;
use super::control::Action;
use crate::error::{Error, Result, fail};
use crate::model::limits::MAX_REGIONS;
use crate::model::text::{Printable, unescape};
use crate::model::{Bounds, Compaction, Scope, SplitAlgorithm, TableName};

pub(super) enum Operation {
    Flush,
    Compact(Compaction),
    /// At the midpoint if there are no keys.
    Split(Vec<Vec<u8>>),
    Merge(Vec<String>),
    Snapshot(String),
    Restore(String),
    Truncate,
    Drop,
}

impl Operation {
    /// Checks all the lines of one write. `merged` is the region that the handle's earlier writes made.
    pub fn parse(scope: &Scope, action: Action, lines: &[&[u8]], merged: Option<&str>) -> Result<Vec<Self>> {
        let lines: Vec<&[u8]> = lines.iter().copied().filter(|line| !line.trim_ascii().is_empty()).collect();
        let texts: Vec<String> =
            lines.iter().map(|line| String::from_utf8_lossy(line.trim_ascii()).into()).collect();
        let misused = |expected: &str, text: &str| {
            let (text, usage) = (Printable(text.as_bytes()), action.usage());
            Error::Invalid(format!("this file takes {expected}, not '{text}'. {usage}"))
        };
        let once = |operation, expected: &str, is_right: &dyn Fn(&str) -> bool| {
            let wrong = texts
                .iter()
                .map(String::as_str)
                .chain(texts.is_empty().then_some(""))
                .find(|text| !is_right(text));
            wrong.map_or(Ok(vec![operation]), |text| Err(misused(expected, text)))
        };
        let plain = |operation| once(operation, "an empty line or 1", &|text| matches!(text, "" | "1"));
        // Naming the table is what shows that its loss is meant.
        let confirmed = |operation| {
            let table = table_of(scope);
            let names_it =
                |text: &str| text == table.table() || TableName::parse(text).is_ok_and(|name| name == *table);
            once(operation, &format!("the table's name, {}", table.table()), &names_it)
        };
        let named = |operation: fn(String) -> Self| match texts.is_empty() {
            true => Err(misused("a snapshot's name", "")),
            false => texts
                .iter()
                .map(|name| TableName::of_snapshot(name).map(|_| operation(name.clone())))
                .collect(),
        };
        match action {
            Action::Flush => plain(Self::Flush),
            Action::Compact => plain(Self::Compact(Compaction::Minor)),
            Action::MajorCompact => plain(Self::Compact(Compaction::Major)),
            Action::Split => split_keys(&lines).map(|keys| Vec::from_iter(keys.map(Self::Split))),
            Action::Merge => {
                let groups: Vec<Vec<String>> = texts.iter().map(|text| region_names(text)).collect();
                // `cut -f 1 regions` gives one name a line, and a long list comes in several writes.
                let is_list = groups.iter().all(|group| group.len() == 1);
                let list = || merged.map(str::to_owned).into_iter().chain(groups.concat()).collect();
                let groups = if is_list { vec![list()] } else { groups };
                match groups.iter().find(|group| group.len() < 2) {
                    Some(group) => Err(misused("two regions", &group.concat())),
                    None => Ok(groups.into_iter().map(Self::Merge).collect()),
                }
            }
            Action::Snapshot => named(Self::Snapshot),
            Action::Restore => named(Self::Restore),
            Action::Truncate => confirmed(Self::Truncate),
            Action::Drop => confirmed(Self::Drop),
            Action::Hbck | Action::Repair => unreachable!("a check is no operation"),
        }
    }
}

/// No keys stand for the midpoint, and `None` for one region, which needs no split.
fn split_keys(lines: &[&[u8]]) -> Result<Option<Vec<Vec<u8>>>> {
    let mut keys = Vec::new();
    for line in lines {
        let text = String::from_utf8_lossy(line).to_ascii_uppercase();
        if ["NUMREGIONS", "SPLITALGO"].iter().any(|word| text.trim_start().starts_with(word)) {
            keys.extend(even_keys(&String::from_utf8_lossy(line))?);
        } else {
            keys.push(unescape(line)?.into_owned());
        }
        if keys.len() >= MAX_REGIONS {
            fail!(TooLarge, "a table may have {MAX_REGIONS} regions");
        }
    }
    Ok(Some(keys).filter(|keys| lines.is_empty() || !keys.is_empty()))
}

fn even_keys(line: &str) -> Result<Vec<Vec<u8>>> {
    let (mut regions, mut algorithm) = (None, None);
    for word in line.split([' ', '\t', ',']).filter(|word| !word.is_empty()) {
        match word.split_once('=') {
            Some((name, value)) if name.eq_ignore_ascii_case("NUMREGIONS") => regions = value.parse().ok(),
            Some((name, value)) if name.eq_ignore_ascii_case("SPLITALGO") => {
                algorithm = Some(SplitAlgorithm::parse(value)?)
            }
            _ => {
                fail!(Invalid, "'{}' is neither NUMREGIONS=N nor SPLITALGO=NAME", Printable(word.as_bytes()))
            }
        }
    }
    let (Some(regions), Some(algorithm)) = (regions, algorithm) else {
        fail!(Invalid, "give a number and an algorithm, as in NUMREGIONS=15 SPLITALGO=HexStringSplit");
    };
    algorithm.keys(regions)
}

/// A region may be named by the path of its directory.
fn region_names(line: &str) -> Vec<String> {
    line.split_whitespace()
        .filter_map(|path| path.trim_end_matches('/').rsplit('/').next())
        .map(str::to_owned)
        .collect()
}

fn table_of(scope: &Scope) -> &TableName {
    scope.table.as_ref().expect("only a table has this control file")
}

impl Tree {
    /// Returns what was done, in words.
    pub(super) fn perform(
        &self,
        scope: &Scope,
        operation: &Operation,
        merged: &mut Option<String>,
    ) -> Result<String> {
        let replaced = |snapshot: Option<String>| {
            self.forget_table(table_of(scope));
            snapshot.map_or("the table had no rows".to_owned(), |name| {
                format!("the old rows are in snapshots/{name}")
            })
        };
        match operation {
            Operation::Flush => self.db.flush(scope).map(|files| format!("store files written: {files}")),
            Operation::Compact(kind) => {
                self.db.compact(scope, *kind).map(|files| format!("store files replaced: {files}"))
            }
            Operation::Split(keys) => {
                self.db.split(scope, keys).map(|regions| format!("regions gained: {regions}"))
            }
            Operation::Merge(regions) => self
                .db
                .merge(table_of(scope), regions)
                .map(|name| format!("merged into {}", merged.insert(name))),
            Operation::Snapshot(name) => {
                self.db.take_snapshot(table_of(scope), name).map(|()| format!("took snapshots/{name}"))
            }
            Operation::Restore(name) => self.db.restore(table_of(scope), name).map(replaced),
            Operation::Truncate => self.db.truncate(table_of(scope), Bounds::Keep).map(replaced),
            Operation::Drop => self.db.drop_table(table_of(scope)).map(replaced),
        }
    }
}
