//! Decides, cell by cell, what a read shows and what a rewrite must keep.

use std::sync::Arc;

use super::history::{History, Marker};
use crate::model::{Cell, FamilySchema, KeepDeleted, Key, Kind, TableSchema, Timestamp};

/// How much of a store's history a rewrite has before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rewrite {
    /// Every file, so markers can go with what they hide.
    Whole,
    /// A memstore, or files that are adjacent in sequence order.
    Part { has_markers: bool },
}

#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Read { versions: u32, since: Timestamp, until: Timestamp, raw: bool },
    Rewrite(Rewrite),
}

/// One family's options, as of now.
#[derive(Clone, Copy)]
struct Retention {
    versions: u32,
    min_versions: u32,
    expired_before: Timestamp,
    keep_deleted: KeepDeleted,
    replays: bool,
    /// Nothing older than this can matter.
    floor: Timestamp,
}

impl Retention {
    fn new(family: &FamilySchema, now: Timestamp, purpose: Purpose) -> Self {
        let floor = family.dead_before(now);
        Self {
            versions: family.versions,
            min_versions: family.min_versions,
            expired_before: family.expired_before(now),
            keep_deleted: family.keep_deleted,
            replays: family.new_version_behavior,
            floor: match purpose {
                Purpose::Read { since, raw: true, .. } => since,
                Purpose::Read { since, .. } => floor.max(since),
                Purpose::Rewrite(_) => floor,
            },
        }
    }

    /// For a version with `newer` versions above it.
    #[inline]
    fn is_current(&self, timestamp: Timestamp, newer: u32) -> bool {
        newer < self.versions && (timestamp >= self.expired_before || newer < self.min_versions)
    }

    /// Whether a rewrite of the whole store keeps a marker, and with it the puts that it hides.
    fn keeps_deleted(&self, marker: Timestamp) -> bool {
        match self.keep_deleted {
            KeepDeleted::False => false,
            KeepDeleted::True => true,
            KeepDeleted::Ttl => marker >= self.expired_before,
        }
    }
}

#[derive(Default)]
struct Tally {
    /// Versions that are alive, and those of them that a read has shown.
    alive: u32,
    shown: u32,
    /// Distinct timestamps of puts, alive or not, and the last of them.
    written: u32,
    last_written: Option<Timestamp>,
    last_raw: Option<(Timestamp, Kind)>,
    /// Family markers already given to the history.
    family_markers: usize,
    marked: bool,
    /// A marker above was dropped, so no hidden put below it may stay.
    purged: bool,
    /// Every further put and column marker is to be dropped.
    finished: bool,
}

impl Tally {
    /// As in HBase, a raw read has the later of two cells with one key, and ends a column at a put too many.
    fn shows_raw(&mut self, kind: Kind, timestamp: Timestamp, versions: u32) -> bool {
        if self.last_raw.replace((timestamp, kind)) == Some((timestamp, kind)) {
            return false;
        }
        self.shown = self.shown.saturating_add(u32::from(kind == Kind::Put));
        self.finished = self.shown > versions;
        !self.finished || kind.covers_family()
    }
}

pub(super) struct Judge {
    schema: Arc<TableSchema>,
    now: Timestamp,
    purpose: Purpose,
    retention: Retention,
    row: Vec<u8>,
    /// As [`Key::column_bytes`].
    column: Vec<u8>,
    /// Of this row and family, newest first. They sort before the cells that they cover.
    family_markers: Vec<Marker>,
    history: History,
    tally: Tally,
}

impl Judge {
    pub fn new(schema: Arc<TableSchema>, now: Timestamp, purpose: Purpose) -> Self {
        let retention = Retention::new(&FamilySchema::as_in_hbase(""), now, purpose);
        let (row, column, family_markers, history, tally) = Default::default();
        Self { schema, now, purpose, retention, row, column, family_markers, history, tally }
    }

    /// Takes note of the next key, and says whether it begins a row.
    #[inline]
    pub fn enter(&mut self, key: Key<'_>) -> bool {
        let new_row = key.row() != self.row || self.column.is_empty();
        if new_row {
            key.row().clone_into(&mut self.row);
            self.family_markers.clear();
        }
        let column = key.column_bytes();
        if new_row || column != self.column {
            if !self.column.starts_with(&column[..1 + usize::from(column[0])]) {
                self.enter_family(key.family());
            }
            column.clone_into(&mut self.column);
            self.history.clear();
            self.tally = Tally::default();
        }
        new_row
    }

    /// The next key begins a row, even if that is the same one again.
    pub fn leave_row(&mut self) {
        self.column.clear();
    }

    fn enter_family(&mut self, name: &[u8]) {
        self.family_markers.clear();
        if let Some(position) = self.schema.position(name) {
            self.retention = Retention::new(&self.schema.families[position], self.now, self.purpose);
        }
    }

    /// Whether nothing more is wanted from the column, but for family markers.
    #[inline]
    pub fn column_is_finished(&self) -> bool {
        self.tally.finished
    }

    /// Whether the cell is shown or kept. Its key has been [entered](Self::enter).
    #[inline]
    pub fn keeps(&mut self, cell: Cell<'_>) -> bool {
        let (kind, timestamp) = (cell.key.kind(), cell.key.timestamp());
        if timestamp < self.retention.floor {
            self.tally.finished = true;
            return false;
        }
        if cell.has_expired(self.now) && !matches!(self.purpose, Purpose::Read { raw: true, .. }) {
            return false;
        }
        if let Purpose::Read { versions, until, raw, .. } = self.purpose {
            if raw {
                return timestamp <= until && self.tally.shows_raw(kind, timestamp, versions);
            }
            // A family that keeps deleted cells shows them to a read that ends before their marker.
            if kind != Kind::Put && timestamp > until && self.retention.keeps_deleted(timestamp) {
                return false;
            }
        }
        if kind.covers_family() {
            self.family_markers.push(Marker::of(cell));
            return self.keeps_marker(timestamp);
        }
        if self.tally.finished {
            return false;
        }
        while let Some(&marker) = self.family_markers.get(self.tally.family_markers)
            && marker.timestamp >= timestamp
        {
            self.tally.family_markers += 1;
            self.add_marker(marker);
        }
        if kind == Kind::Put {
            return self.keeps_put(cell, timestamp);
        }
        self.add_marker(Marker::of(cell));
        self.keeps_marker(timestamp)
    }

    fn add_marker(&mut self, marker: Marker) {
        self.history.add_marker(marker);
        self.tally.marked = true;
        self.tally.purged |= !self.retention.keeps_deleted(marker.timestamp);
    }

    fn keeps_marker(&self, timestamp: Timestamp) -> bool {
        match self.purpose {
            Purpose::Read { .. } => false,
            Purpose::Rewrite(Rewrite::Part { .. }) => true,
            Purpose::Rewrite(Rewrite::Whole) => self.retention.keeps_deleted(timestamp),
        }
    }

    #[inline]
    fn keeps_put(&mut self, cell: Cell<'_>, timestamp: Timestamp) -> bool {
        let Self { retention, tally, history, .. } = self;
        let overwritten = tally.last_written.replace(timestamp) == Some(timestamp);
        let written_above = tally.written;
        tally.written += u32::from(!overwritten);

        if let Purpose::Rewrite(Rewrite::Part { has_markers }) = self.purpose
            && retention.replays
        {
            // A hidden put may be the only evidence that it pushed out a version in an older file. It can
            // go only if undeleted versions above it fill the column, or if nothing at all is deleted.
            tally.finished = !tally.marked && tally.written >= retention.versions;
            return has_markers || !overwritten;
        }

        let survives = if retention.replays {
            let capacity = Some(retention.versions).filter(|&versions| versions < FamilySchema::UNLIMITED);
            history.survives_replay(timestamp, cell.seq, capacity)
        } else {
            history.survives_by_timestamp(timestamp, cell.seq)
        };
        if !survives {
            let rewrites = matches!(self.purpose, Purpose::Rewrite(_));
            return rewrites
                && !tally.purged
                && !overwritten
                && retention.is_current(timestamp, written_above);
        }
        let current = retention.is_current(timestamp, tally.alive);
        tally.alive += 1;
        // Only a read may stop at a full column: a rewrite of a part still owes the markers below.
        if let Purpose::Read { versions, until, .. } = self.purpose {
            let shown = current && timestamp <= until;
            tally.shown += u32::from(shown);
            tally.finished = !current || tally.alive >= retention.versions || tally.shown >= versions;
            return shown;
        }
        current
    }
}
