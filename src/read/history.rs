//! What became of each put to one column.
//!
//! Under `NEW_VERSION_BEHAVIOR`, what is visible is what replaying the column's writes in sequence order
//! gives. Cells arrive in timestamp order instead, newest first. That is enough, because only cells with
//! the same or a higher timestamp can end a put's life: a marker that covers it, a put that overwrites
//! it, or so many newer versions alive at once that it is pushed out.

use crate::model::{Cell, Kind, SeqId, Timestamp};

/// The end of a life that has not ended.
const NEVER: SeqId = SeqId::MAX;

#[derive(Clone, Copy)]
pub(super) struct Marker {
    pub kind: Kind,
    pub timestamp: Timestamp,
    pub seq: SeqId,
}

impl Marker {
    pub fn of(cell: Cell<'_>) -> Self {
        Self { kind: cell.key.kind(), timestamp: cell.key.timestamp(), seq: cell.seq }
    }
}

#[derive(Default)]
pub(super) struct History {
    /// Markers that cover everything from here down. Like the lists below, latest first.
    covering: Vec<SeqId>,
    /// Markers and puts at exactly `timestamp`.
    same_timestamp: Vec<SeqId>,
    timestamp: Timestamp,
    /// When a version with a higher timestamp appeared (+1) or went (-1).
    changes: Vec<(SeqId, i64)>,
}

impl History {
    #[inline]
    pub fn clear(&mut self) {
        self.covering.clear();
        self.same_timestamp.clear();
        self.changes.clear();
    }

    /// Markers and puts must be given in order of falling timestamp.
    pub fn add_marker(&mut self, marker: Marker) {
        self.descend_to(marker.timestamp);
        let covers_older = matches!(marker.kind, Kind::DeleteColumn | Kind::DeleteFamily);
        insert(if covers_older { &mut self.covering } else { &mut self.same_timestamp }, marker.seq);
    }

    /// HBase's original rule: a marker hides what it covers, whenever that was written.
    #[inline]
    pub fn survives_by_timestamp(&mut self, timestamp: Timestamp, seq: SeqId) -> bool {
        self.descend_to(timestamp);
        self.same_timestamp.push(seq);
        self.covering.is_empty() && self.same_timestamp.len() == 1
    }

    /// The replay rule, for a column that holds at most `capacity` versions at a time.
    #[inline]
    pub fn survives_replay(&mut self, timestamp: Timestamp, born: SeqId, capacity: Option<u32>) -> bool {
        self.descend_to(timestamp);
        let mut died = first_since(&self.covering, born).min(first_since(&self.same_timestamp, born));
        insert(&mut self.same_timestamp, born);
        if let Some(capacity) = capacity {
            if self.changes.len() >= capacity as usize {
                died = self.pushed_out(born, died, capacity.into());
            }
            if born < died {
                if died != NEVER {
                    insert(&mut self.changes, (died, -1));
                }
                insert(&mut self.changes, (born, 1));
            }
        }
        died == NEVER
    }

    /// The first moment from `born` at which newer versions fill the column, or else `died`.
    fn pushed_out(&self, born: SeqId, died: SeqId, capacity: i64) -> SeqId {
        let (mut moment, mut newer) = (born, 0);
        for &(at, change) in self.changes.iter().rev() {
            if at > moment {
                if newer >= capacity || at >= died {
                    break;
                }
                moment = at;
            }
            newer += change;
        }
        if newer >= capacity { moment } else { died }
    }

    #[inline]
    fn descend_to(&mut self, timestamp: Timestamp) {
        if timestamp != self.timestamp {
            self.timestamp = timestamp;
            self.same_timestamp.clear();
        }
    }
}

/// Ids mostly fall as timestamps do, so this is mostly a push.
#[inline]
fn insert<T: Ord>(latest_first: &mut Vec<T>, item: T) {
    if latest_first.last().is_none_or(|last| *last >= item) {
        latest_first.push(item);
    } else {
        latest_first.insert(latest_first.partition_point(|other| *other >= item), item);
    }
}

/// An equal id counts: in HBase a marker wins that tie.
#[inline]
fn first_since(latest_first: &[SeqId], seq: SeqId) -> SeqId {
    latest_first[..latest_first.partition_point(|&other| other >= seq)].last().copied().unwrap_or(NEVER)
}
