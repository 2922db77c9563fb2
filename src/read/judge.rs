//! Decides, cell by cell, what a read shows and what a rewrite must keep.

use std::sync::Arc;

use super::history::{History, Marker};
use super::merge::Step;
use crate::model::bytes::same_bytes;
use crate::model::{Cell, FamilySchema, KeepDeleted, Key, Kind, SeqId, TableSchema, Timestamp};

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
    /// A column's first cell counts if it is a put in this range, and no marker or tag has a say.
    surely_live: (Timestamp, Timestamp),
    wants_one_version: bool,
}

impl Retention {
    fn new(family: &FamilySchema, now: Timestamp, purpose: Purpose) -> Self {
        let (floor, expired_before) = (family.dead_before(now), family.expired_before(now));
        let (surely_live, wanted) = match purpose {
            Purpose::Read { raw: true, .. } => ((Timestamp::LATEST, Timestamp::EARLIEST), 0),
            Purpose::Read { versions, since, until, .. } => ((expired_before.max(since), until), versions),
            Purpose::Rewrite(_) => ((expired_before, Timestamp::LATEST), FamilySchema::UNLIMITED),
        };
        Self {
            surely_live,
            wants_one_version: wanted.min(family.versions) <= 1,
            versions: family.versions,
            min_versions: family.min_versions,
            expired_before,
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

/// Most columns have one put and nothing else, so the history and the tally start only with the second cell.
#[derive(Clone, Copy)]
enum Progress {
    Entered,
    OnePut(Timestamp, SeqId),
    Tallied,
}

pub(super) struct Judge {
    schema: Arc<TableSchema>,
    now: Timestamp,
    purpose: Purpose,
    retention: Retention,
    /// The place in the schema of the family that `retention` is for.
    family: Option<usize>,
    column: Progress,
    /// Of this row and family, newest first. They sort before the cells that they cover.
    family_markers: Vec<Marker>,
    history: History,
    tally: Tally,
}

impl Judge {
    pub fn new(schema: Arc<TableSchema>, now: Timestamp, purpose: Purpose) -> Self {
        let (family, retention) = match schema.families.first() {
            Some(first) => (Some(0), Retention::new(first, now, purpose)),
            None => (None, Retention::new(&FamilySchema::as_in_hbase(""), now, purpose)),
        };
        let (family_markers, history, tally) = Default::default();
        Self {
            schema,
            now,
            purpose,
            retention,
            family,
            column: Progress::Entered,
            family_markers,
            history,
            tally,
        }
    }

    /// Takes note of the next key.
    #[inline(always)]
    pub fn enter(&mut self, key: Key<'_>, step: Step) {
        if step >= Step::Family {
            self.family_markers.clear();
            let is_same = match self.family {
                Some(last) => same_bytes(self.schema.families[last].name.as_bytes(), key.family()),
                None => false,
            };
            if !is_same {
                self.enter_family(key.family());
            }
        }
        if step >= Step::Column {
            self.column = Progress::Entered;
        }
    }

    fn enter_family(&mut self, name: &[u8]) {
        if let Some(position) = self.schema.position(name) {
            self.retention = Retention::new(&self.schema.families[position], self.now, self.purpose);
            self.family = Some(position);
        }
    }

    /// Whether nothing more is wanted from the column, but for family markers.
    #[inline(always)]
    pub fn column_is_finished(&self) -> bool {
        match self.column {
            Progress::Entered => false,
            Progress::OnePut(..) => self.retention.wants_one_version,
            Progress::Tallied => self.tally.finished,
        }
    }

    /// Whether the cell is shown or kept. Its key has been [entered](Self::enter).
    #[inline(always)]
    pub fn keeps(&mut self, cell: Cell<'_>) -> bool {
        let (timestamp, (oldest, newest)) = (cell.key.timestamp(), self.retention.surely_live);
        if matches!(self.column, Progress::Entered)
            && cell.key.kind_code() == Kind::Put as u8
            && (oldest..=newest).contains(&timestamp)
            && self.family_markers.is_empty()
            && cell.tags.is_empty()
        {
            self.column = Progress::OnePut(timestamp, cell.seq);
            return true;
        }
        self.tallies(cell)
    }

    #[inline(never)]
    fn tallies(&mut self, cell: Cell<'_>) -> bool {
        let so_far = std::mem::replace(&mut self.column, Progress::Tallied);
        if !matches!(so_far, Progress::Tallied) {
            self.history.clear();
            self.tally = Tally::default();
        }
        if let Progress::OnePut(timestamp, seq) = so_far {
            self.keeps_put(timestamp, seq);
        }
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
            return self.keeps_put(timestamp, cell.seq);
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
    fn keeps_put(&mut self, timestamp: Timestamp, seq: SeqId) -> bool {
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
            history.survives_replay(timestamp, seq, capacity)
        } else {
            history.survives_by_timestamp(timestamp, seq)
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
