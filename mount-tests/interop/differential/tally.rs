//! Counts what was compared, since a run that compared little proves little.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use cellfs::model::{FamilySchema, KeepDeleted};

use crate::steps::{Action, Step};
use crate::table::Done;

#[derive(Default)]
pub struct Tally {
    pub operations: u64,
    /// A kind is entered wherever it could have occurred, so one that never did shows as 0.
    kinds: BTreeMap<&'static str, u64>,
}

impl Tally {
    pub fn add(&mut self, steps: &[Done]) {
        self.operations += steps.len() as u64 - 1;
        for Done { step, line, answer } in steps {
            let is_partial = |store: &str| !store.ends_with(" 0 0");
            self.count([
                ("histories", matches!(step, Step::Create(_))),
                ("writes", matches!(step, Step::Write(_))),
                ("reads", matches!(step, Step::Read(_))),
                ("flushes", matches!(step, Step::Flush)),
                ("compactions, major", matches!(step, Step::Major)),
                ("compactions, minor", matches!(step, Step::Minor)),
                (
                    "compactions, minor, of some files",
                    matches!(step, Step::Minor) && line.split('\t').skip(1).any(is_partial),
                ),
                ("splits", matches!(step, Step::Split(_))),
            ]);
            match step {
                Step::Create(families) => families.iter().for_each(|family| {
                    self.count([
                        ("families, new behavior", family.new_version_behavior),
                        ("families, old behavior", !family.new_version_behavior),
                        ("families with TTL", family.ttl_seconds != FamilySchema::UNLIMITED),
                        ("families with MIN_VERSIONS", family.min_versions > 0),
                        ("families with KEEP_DELETED_CELLS", family.keep_deleted != KeepDeleted::False),
                    ])
                }),
                Step::Write(write) => {
                    let has = |action, is_timed| {
                        write
                            .changes
                            .iter()
                            .any(|change| change.action == action && change.timestamp.is_some() == is_timed)
                    };
                    let checks = matches!(write.changes[0].action, Action::Check(_));
                    self.count([
                        ("writes of several cells", write.changes.len() > 2),
                        ("writes: check, met", checks && answer != "unmet"),
                        ("writes: check, unmet", answer == "unmet"),
                        ("writes: put", has(Action::Put, false)),
                        ("writes: put at a time", has(Action::Put, true)),
                        ("writes: append", has(Action::Append, false)),
                        ("writes: increment", has(Action::Increment, false) && answer.contains('=')),
                        ("writes: increment, refused", answer == "refused"),
                        ("writes: delete newest version", has(Action::DeleteVersion, false)),
                        ("writes: delete version", has(Action::DeleteVersion, true)),
                        ("writes: delete column", has(Action::DeleteColumn, false)),
                        ("writes: delete column up to a time", has(Action::DeleteColumn, true)),
                        ("writes: delete family version", has(Action::DeleteFamilyVersion, true)),
                        ("writes: delete family", has(Action::DeleteFamily, false)),
                        ("writes: delete family up to a time", has(Action::DeleteFamily, true)),
                        ("writes: delete row", has(Action::DeleteRow, false)),
                        ("writes: delete row up to a time", has(Action::DeleteRow, true)),
                    ]);
                }
                Step::Read(read) => {
                    let kinds = [
                        ("reads with cells", true),
                        ("reads with cells: get", read.is_get),
                        ("reads with cells: scan", !read.is_get),
                        (
                            "reads with cells: named columns",
                            read.columns.iter().any(|column| column.contains(':')),
                        ),
                        ("reads with cells: versions", read.versions > 1),
                        ("reads with cells: since", read.since > 0),
                        ("reads with cells: until", read.until.is_some()),
                        ("reads with cells: filter", read.filter.is_some()),
                        ("reads with cells: reverse", read.reverse),
                        ("reads with cells: raw", read.raw),
                        ("reads with cells: limit", read.limit.is_some()),
                    ];
                    self.count(kinds.map(|(kind, is_so)| (kind, is_so && answer.contains('='))));
                }
                _ => {}
            }
        }
    }

    fn count(&mut self, kinds: impl IntoIterator<Item = (&'static str, bool)>) {
        kinds.into_iter().for_each(|(kind, is_so)| *self.kinds.entry(kind).or_default() += u64::from(is_so));
    }

    pub fn assert_is_broad(&self) {
        for (kind, &count) in &self.kinds {
            assert!(count > 0, "nothing was compared of: {kind}");
        }
        assert!(self.kinds["reads with cells"] > self.kinds["reads"] / 2, "most reads were empty");
    }
}

impl Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kinds.iter().try_for_each(|(kind, count)| writeln!(f, "{count:>9}  {kind}"))?;
        write!(f, "{:>9}  operations compared ", self.operations)
    }
}
