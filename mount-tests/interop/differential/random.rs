//! Proposes a table and steps on it, with no regard for what HBase gets wrong.

use cellfs::model::{BloomKind, Encoding, FamilySchema, KeepDeleted, Operator};
use fastrand::Rng;

use super::history::History;
use crate::random_filters::{Generator, QUALIFIERS, VALUES, columns, row};
use crate::steps::{Action, Change, Read, Step, Write};

/// How far the clock goes in a history, and so what a TTL must be under to matter.
const SPAN_MS: i64 = 8000;

struct Proposer {
    random: Rng,
    families: Vec<FamilySchema>,
    rows: Vec<String>,
    qualifiers: Vec<&'static str>,
    now: i64,
    tick_ms: i64,
    /// Those of earlier writes, by row, for later steps to hit.
    timestamps: Vec<Vec<i64>>,
}

pub fn history(seed: u64) -> History {
    let mut random = Rng::with_seed(seed);
    let families =
        Vec::from_iter(["a", "b", "c"][..random.usize(1..=3)].iter().map(|name| family(&mut random, name)));
    let rows = Vec::from_iter((0..random.usize(8..40)).map(|_| row(&mut random, 3)));
    let count = random.usize(2..=4);
    let qualifiers = random.choose_multiple(QUALIFIERS, count);
    let length = (rows.len() * families.len() * count * random.usize(6..30)).min(5000);
    let (timestamps, tick_ms) = (vec![vec![3]; rows.len()], 1 + 2 * SPAN_MS / length as i64);
    // The engine leaves files out of a minor compaction only if there are over ten.
    let hoards_files = random.usize(..5) == 0;
    let steps_per_upkeep = length / if hoards_files { 24 } else { 9 };

    let mut history = History::new(families.clone());
    let mut proposer = Proposer { random, families, rows, qualifiers, now: 10_000, tick_ms, timestamps };
    while history.steps.len() < length {
        if proposer.random.usize(..steps_per_upkeep) == 0 {
            proposer.upkeep(&mut history, hoards_files);
        } else if proposer.random.usize(..5) < 2 {
            history.offer(Step::Read(proposer.read()));
        } else {
            let write = proposer.write(&history);
            history.offer(Step::Write(write));
        }
    }
    history
}

fn family(random: &mut Rng, name: &str) -> FamilySchema {
    let versions = random.choice([1, 2, 3, 5, FamilySchema::UNLIMITED]).unwrap();
    let expires = random.usize(..3) == 0;
    FamilySchema {
        versions,
        new_version_behavior: random.bool(),
        ttl_seconds: if expires { random.u32(2..6) } else { FamilySchema::UNLIMITED },
        min_versions: if expires { random.u32(..3).min(versions - 1) } else { 0 },
        keep_deleted: *[KeepDeleted::True, KeepDeleted::Ttl]
            .get(random.usize(..7))
            .unwrap_or(&KeepDeleted::False),
        bloom: random.choice([BloomKind::None, BloomKind::Row, BloomKind::RowCol]).unwrap(),
        encoding: random.choice([Encoding::None, Encoding::FastDiff]).unwrap(),
        block_size_bytes: 1 << 10,
        ..FamilySchema::as_in_hbase(name)
    }
}

impl Proposer {
    fn one_in(&mut self, count: usize) -> bool {
        self.random.usize(..count) == 0
    }

    fn upkeep(&mut self, history: &mut History, hoards_files: bool) {
        match self.random.usize(..10) {
            _ if hoards_files => {
                history.offer(if history.most_files() > 11 { Step::Minor } else { Step::Flush })
            }
            0..=4 => history.offer(Step::Flush),
            5 => history.offer(Step::Minor),
            6 => history.offer(Step::Major),
            7 | 8 => {
                history.offer(Step::Flush);
                history.offer(Step::Major);
                // Some reads can be compared only now.
                (0..20).for_each(|_| history.offer(Step::Read(self.read())));
            }
            _ => history.offer(Step::Split(self.bound())),
        }
    }

    fn bound(&mut self) -> String {
        let length = self.random.usize(1..=3);
        row(&mut self.random, length)
    }

    fn timestamp(&mut self, row: usize) -> i64 {
        match self.random.usize(..40) {
            0 => self.now + self.random.i64(0..SPAN_MS / 8),
            1..=4 => self.random.i64(0..6),
            5..=14 => self.now - self.random.i64(0..SPAN_MS / 2),
            _ => *self.random.choice(self.timestamps[row].iter().rev().take(12)).unwrap(),
        }
    }

    fn write(&mut self, history: &History) -> Write {
        self.now += self.random.i64(0..=2 * self.tick_ms);
        let row = self.random.usize(..self.rows.len());
        let count = if self.one_in(6) { 3 } else { 1 };
        let mut changes = Vec::from_iter((0..count).map(|_| self.change(row)));
        changes.sort_by_key(|change| (change.family.clone(), change.qualifier));
        if self.one_in(6) {
            let action = Action::Check(self.random.choice(Operator::SPELLINGS).unwrap().1);
            let mut check = Change { action, ..self.change(row) };
            if let Some(stored) =
                history.table.newest(self.now, &self.rows[row], &check).filter(|_| self.random.bool())
            {
                check.value = stored.value;
            }
            changes.insert(0, check);
        }
        Write { now: self.now, row: self.rows[row].clone(), changes }
    }

    fn change(&mut self, row: usize) -> Change {
        let given = self.timestamp(row);
        let maybe_given = Some(given).filter(|_| self.random.bool());
        let (action, timestamp) = match self.random.usize(..50) {
            0..=27 => (Action::Put, maybe_given),
            28..=30 => (Action::Append, None),
            31..=36 => (Action::Increment, None),
            37..=42 => (Action::DeleteVersion, maybe_given),
            43..=45 => (Action::DeleteColumn, maybe_given),
            46 | 47 => (Action::DeleteFamilyVersion, Some(given)),
            48 => (Action::DeleteFamily, maybe_given),
            _ => (Action::DeleteRow, maybe_given),
        };
        self.timestamps[row].push(timestamp.unwrap_or(self.now));
        let value = match action {
            Action::Increment => self.random.i64(-3..300).to_be_bytes().into(),
            // These tell one write from another, and can be counted with.
            Action::Put if self.random.bool() => format!("{:08}", self.now).into(),
            Action::Put | Action::Append => self.random.choice(VALUES).unwrap().into(),
            _ => Vec::new(),
        };
        let family = self.random.choice(&self.families).unwrap().name.clone();
        let qualifier =
            if row < 2 && self.one_in(3) { "" } else { self.random.choice(&self.qualifiers).unwrap() };
        Change { action, family, qualifier, timestamp, value }
    }

    fn read(&mut self) -> Read {
        let (row, count) = (self.random.usize(..self.rows.len()), self.random.usize(1..=3));
        let (is_get, filters) = (self.random.bool(), self.one_in(4));
        let (reverse, raw) = (!is_get && self.one_in(3), !is_get && self.one_in(4));
        let versions = self.random.choice([1, 1, 2, 3, 99, 99]).unwrap();
        let chosen = self.random.choose_multiple(&self.families, count);
        let families = Vec::from_iter(chosen.iter().map(|family| &*family.name));
        let filter =
            filters.then(|| Generator { random: &mut self.random, families: &families, reverse }.filter());
        let columns = match raw {
            true => families.iter().map(|&family| family.to_owned()).collect(),
            false => columns(&mut self.random, &chosen, &self.qualifiers, filters && versions > 1),
        };
        let mut read = Read {
            is_get,
            reverse,
            raw,
            versions,
            filter,
            start: self.rows[row].clone(),
            ..Read::of(columns)
        };
        if !is_get {
            let mut bounds = [self.bound(), self.bound()];
            bounds.sort();
            [read.start, read.stop] = bounds.map(|bound| if self.one_in(4) { String::new() } else { bound });
            read.limit = self.random.bool().then(|| self.random.u64(1..4));
        }
        let mut times = [self.timestamp(row), self.timestamp(row)];
        times.sort_unstable();
        read.since = if self.one_in(5) { times[0] } else { 0 };
        read.until = self.one_in(3).then_some(times[1]);
        read
    }
}
