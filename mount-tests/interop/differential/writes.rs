//! All that was ever written to one family of one row, and whether that meets a listed difference.

use std::collections::{BTreeMap, BTreeSet};

use cellfs::model::{BloomKind, FamilySchema, KeepDeleted, Timestamp};

use crate::steps::{Action, Change};

#[derive(Clone, Default)]
pub struct Writes {
    /// Each list is in the order of writing, and has the family's markers too.
    columns: BTreeMap<&'static str, Vec<Written>>,
    family_markers: Vec<Written>,
}

/// An append or an increment counts as a put, and the delete of a row as that of a family.
type Written = (Action, i64);

fn covers_family(action: Action) -> bool {
    matches!(action, Action::DeleteFamilyVersion | Action::DeleteFamily | Action::DeleteRow)
}

fn deletes_version(action: Action) -> bool {
    matches!(action, Action::DeleteVersion | Action::DeleteFamilyVersion)
}

fn puts(column: &[Written]) -> impl Iterator<Item = i64> {
    column.iter().filter(|(action, _)| *action == Action::Put).map(|&(_, timestamp)| timestamp)
}

/// How many versions a column may have, before one is certain to be stored but not shown.
fn room(family: &FamilySchema) -> usize {
    (if family.min_versions > 0 { family.min_versions } else { family.versions }) as usize
}

impl Writes {
    /// Takes note of the changes of one write. Returns whether HBase should agree.
    pub fn add(
        &mut self,
        family: &FamilySchema,
        now: i64,
        changes: &[&Change],
        newest: impl Fn(&Change) -> Option<i64>,
    ) -> bool {
        let mut changed = Vec::<&Change>::new();
        for &change in changes {
            let Change { action, qualifier, timestamp, .. } = *change;
            if !covers_family(action) {
                self.columns.entry(qualifier).or_insert_with(|| self.family_markers.clone());
            }
            let bearing =
                self.columns.iter().filter(|(own, _)| covers_family(action) || [qualifier, ""].contains(own));
            let bearing =
                Vec::from_iter(bearing.flat_map(|(_, column)| column).chain(&self.family_markers).copied());
            let latest =
                bearing.iter().map(|&(_, timestamp)| timestamp).max().filter(|&latest| latest >= now);
            // HBase looks the cell up by name, which it gets wrong in these families.
            let reads = matches!(
                (action, timestamp),
                (Action::Check(_) | Action::Append | Action::Increment, _) | (Action::DeleteVersion, None)
            );
            if reads
                && family.new_version_behavior
                && (family.bloom == BloomKind::RowCol || family.min_versions > 1)
            {
                return false;
            }
            let written = match (action, timestamp, latest) {
                (Action::Check(_), _, None) => continue,
                (Action::Check(_), ..) => return false,
                (_, Some(timestamp), _) => timestamp,
                (Action::DeleteVersion, ..) => newest(change).unwrap_or(now),
                (_, _, None) => now,
                // Both give the next timestamp if the latest is that of a version which shows.
                (Action::Append | Action::Increment, _, Some(latest)) if newest(change) == Some(latest) => {
                    latest + 1
                }
                // Automatic timestamps.
                _ => return false,
            };
            // In HBase the changes of one write tie.
            if changed.iter().any(|other| {
                other.qualifier == qualifier || covers_family(other.action) || covers_family(action)
            }) {
                return false;
            }
            changed.push(change);
            if deletes_version(action) && family.new_version_behavior && self.hides_expired(family, now) {
                return false;
            }
            let action =
                if matches!(action, Action::Append | Action::Increment) { Action::Put } else { action };
            let columns =
                self.columns.iter_mut().filter(|(own, _)| covers_family(action) || **own == qualifier);
            columns.for_each(|(_, column)| column.push((action, written)));
            self.family_markers.extend(covers_family(action).then_some((action, written)));
        }
        // Here HBase's compactions count markers as versions, and with those of the column before.
        let all = || self.columns.values().flatten().chain(&self.family_markers);
        let keeps_markers = family.new_version_behavior && family.keep_deleted != KeepDeleted::False;
        if keeps_markers && all().count() > room(family) && all().any(|&(action, _)| action != Action::Put) {
            return false;
        }
        // HBase's bugs with the empty qualifier.
        let is_buggy = |&(action, _): &Written| {
            family.new_version_behavior || covers_family(action) || deletes_version(action)
        };
        !self.columns.get("").is_some_and(|column| column.iter().any(is_buggy))
            && self.columns.values().all(|column| is_safe(column, family))
    }

    pub fn has_empty_qualifier(&self) -> bool {
        self.columns.contains_key("")
    }

    pub fn has_family_markers(&self) -> bool {
        !self.family_markers.is_empty()
    }

    /// Whether a version may have expired, and not be among the `MIN_VERSIONS` that stay.
    pub fn hides_expired(&self, family: &FamilySchema, now: i64) -> bool {
        let expired_before = family.expired_before(Timestamp(now)).0;
        let hides = |column: &Vec<_>| {
            puts(column).count() > room(family) && puts(column).any(|put| put < expired_before)
        };
        family.min_versions > 0 && self.columns.values().any(hides)
    }

    /// Whether the engine may have added markers, so that expired versions stay hidden.
    pub fn has_own_markers(&self, family: &FamilySchema) -> bool {
        family.new_version_behavior
            && family.min_versions > 0
            && self.columns.values().flatten().any(|&(action, _)| deletes_version(action))
    }

    /// Whether HBase's answer to a read of the past is the same before and after a compaction.
    pub fn has_one_past(&self, family: &FamilySchema, now: i64) -> bool {
        let expired_before = family.expired_before(Timestamp(now)).0;
        let is_purged = |&(action, timestamp): &Written| action != Action::Put && timestamp < expired_before;
        let purges = family.keep_deleted == KeepDeleted::Ttl && family.min_versions > 0;
        !self.hides_expired(family, now)
            && self.columns.values().all(|column| {
                puts(column).count() <= family.versions as usize && !(purges && column.iter().any(is_purged))
            })
    }
}

fn is_safe(column: &[Written], family: &FamilySchema) -> bool {
    let (count, versions) = (puts(column).count(), BTreeSet::from_iter(puts(column)));
    let has_version_delete = column.iter().any(|&(action, _)| deletes_version(action));
    let has_late_put = || {
        column.iter().enumerate().any(|(position, &(action, marker))| {
            action != Action::Put
                && puts(&column[position..])
                    .any(|put| put == marker || put < marker && !deletes_version(action))
        })
    };
    if family.new_version_behavior {
        // Overwritten puts count as versions, and so do those that a family version's marker hid before a lower one.
        let is_forgotten = |(position, &(action, marker)): (usize, &Written)| {
            let is_lower =
                |&(later, at): &Written| covers_family(later) && !deletes_version(later) && at < marker;
            action == Action::DeleteFamilyVersion
                && versions.contains(&marker)
                && column[position..].iter().any(is_lower)
        };
        let miscounts =
            has_version_delete && count > versions.len() || column.iter().enumerate().any(is_forgotten);
        return !(miscounts && count > family.versions as usize);
    }
    // HBase's rewrites count the deleted cells that they keep as versions, and drop a marker with no put below it.
    if family.keep_deleted != KeepDeleted::False
        && (has_late_put() || has_version_delete && count > room(family))
    {
        return false;
    }
    // HBase's flush drops the markers below a surplus version.
    let is_buried = |&(action, marker): &Written| {
        matches!(action, Action::DeleteVersion | Action::DeleteColumn)
            && versions.range(marker + 1..).count() > room(family)
    };
    !(has_version_delete && column.iter().any(is_buried))
}
