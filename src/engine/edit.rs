//! Turns mutations into cells: chooses timestamps, and reads what appends, increments and moves need.

use std::sync::atomic::Ordering::Relaxed;

use super::store::Store;
use super::view::View;
use crate::error::{Result, fail};
use crate::model::text::Printable;
use crate::model::{
    Address, Amount, Applied, Cell, Durability, FamilySchema, KeyBuf, Kind, Mutation, RowRange, Scan, SeqId,
    TableView, Timestamp, Version, When, limits,
};
use crate::wal::Record;

/// One atomic write is one log record, and is held in memory until it is flushed.
const MAX_RECORD_BYTES: usize = 256 << 20;

/// One atomic write in progress. Each cell takes an id of its own, since the order of steps decides what
/// a delete hides and what a put pushes out.
pub(super) struct Edit<'a> {
    /// Sees the cells of this edit too.
    view: &'a View,
    record: &'a mut Record,
    last_seq: &'a mut SeqId,
    key: KeyBuf,
    pub outcome: Outcome,
}

#[derive(Default)]
pub(super) struct Outcome {
    pub applied: Applied,
    pub needs_log: bool,
    pub needs_sync: bool,
    pub fills_region: bool,
}

impl<'a> Edit<'a> {
    pub fn new(view: &'a View, record: &'a mut Record, last_seq: &'a mut SeqId) -> Self {
        record.begin(&view.state.name, SeqId(last_seq.0 + 1));
        Self { view, record, last_seq, key: KeyBuf::default(), outcome: Outcome::default() }
    }

    /// Takes a failed or unmet edit's cells out of the memstores. Their ids are not used again.
    pub fn roll_back(view: &View, record: &Record) {
        for cell in record.as_ref().cells() {
            let (store, _) =
                view.store_of(cell.key.row(), cell.key.family()).expect("the store that took the cell");
            store.active.remove(cell);
        }
    }

    /// Stops at a check that fails, with an outcome that says only that.
    pub fn apply_all(&mut self, mutations: &[Mutation<'_>]) -> Result<()> {
        for (position, &mutation) in mutations.iter().enumerate() {
            if !self.apply(mutation)? {
                let applied = Applied { unmet: Some(position), ..Applied::default() };
                self.outcome = Outcome { applied, ..Outcome::default() };
                break;
            }
        }
        Ok(())
    }

    /// Returns whether the write goes on.
    fn apply(&mut self, mutation: Mutation<'_>) -> Result<bool> {
        match mutation {
            Mutation::Check { cell, expected } => {
                return Ok(expected.is_met_by(self.newest(cell)?.as_ref().map(|newest| &newest.value[..])));
            }
            Mutation::Put { cell, when, value } => self.put(cell, when, value),
            Mutation::Append { cell, when, suffix } => self.update(cell, when, |newest| {
                let mut value = newest.unwrap_or_default();
                value.extend_from_slice(suffix);
                Ok(value)
            }),
            Mutation::Increment { cell, amount } => self.increment(cell, amount),
            Mutation::DeleteVersion { cell, timestamp } => self.delete_version(cell, timestamp),
            Mutation::DeleteNewest { cell } => {
                let newest = self.newest(cell)?;
                self.delete_version(cell, newest.map_or(self.view.now, |newest| newest.timestamp))
            }
            Mutation::DeleteColumn { cell, until } => self.delete_column(cell, until),
            Mutation::DeleteFamilyVersion { row, family, timestamp } => {
                self.settle_expiry(row, family)?;
                self.write(Address { row, family, qualifier: b"" }, timestamp, Kind::DeleteFamilyVersion, b"")
            }
            Mutation::DeleteFamily { row, family, until } => self.delete_family(row, family, until),
            Mutation::DeleteRow { row, until } => {
                let mut families = self.view.state.schema.families.iter();
                families.try_for_each(|family| self.delete_family(row, family.name.as_bytes(), until))
            }
            Mutation::MoveCell { from, to } => self.move_cell(from, to),
            Mutation::MoveRow { from, to } => self.move_row(from, to),
        }?;
        Ok(true)
    }

    fn put(&mut self, cell: Address<'_>, when: When, value: &[u8]) -> Result<()> {
        let timestamp = match when {
            When::At(timestamp) => timestamp,
            When::Amend(own) if self.view.get(cell)?.is_some_and(|newest| newest.timestamp == own) => own,
            When::Now | When::Amend(_) => self.view.fresh_timestamp(cell)?,
        };
        self.outcome.applied.last_put = Some(timestamp);
        self.write(cell, timestamp, Kind::Put, value)
    }

    /// Puts what `change` makes of the newest value, and reports it.
    fn update(
        &mut self,
        cell: Address<'_>,
        when: When,
        change: impl FnOnce(Option<Vec<u8>>) -> Result<Vec<u8>>,
    ) -> Result<()> {
        let value = change(self.newest(cell)?.map(|newest| newest.value))?;
        self.put(cell, when, &value)?;
        self.outcome.applied.values.push(value);
        Ok(())
    }

    fn increment(&mut self, cell: Address<'_>, amount: Amount) -> Result<()> {
        self.update(cell, When::Now, |newest| {
            let sum = amount.add_to(newest.as_deref());
            sum.map_err(|error| error.at(format_args!("{} of row '{}'", cell.column(), Printable(cell.row))))
        })
    }

    fn delete_version(&mut self, cell: Address<'_>, timestamp: Timestamp) -> Result<()> {
        self.settle_expiry(cell.row, cell.family)?;
        self.write(cell, timestamp, Kind::Delete, b"")
    }

    fn delete_column(&mut self, cell: Address<'_>, until: Option<Timestamp>) -> Result<()> {
        let (store, _) = self.view.store_of(cell.row, cell.family)?;
        let until = match until {
            Some(until) => until,
            None => store.latest_write(cell, self.view.now)?.unwrap_or(self.view.now),
        };
        self.write(cell, until, Kind::DeleteColumn, b"")
    }

    fn delete_family(&mut self, row: &[u8], family: &[u8], until: Option<Timestamp>) -> Result<()> {
        let (store, _) = self.view.store_of(row, family)?;
        let mut latest = self.view.now;
        // The row is read only if it may have a version that is ahead of the clock.
        if until.is_none() && store.max_timestamp()? > latest {
            self.view.visit(&Scan { since: latest, ..Scan::new(RowRange::single(row)) }, &mut |cell| {
                if cell.key.family() == family {
                    latest = latest.max(cell.key.timestamp());
                }
            })?;
        }
        self.write(Address { row, family, qualifier: b"" }, until.unwrap_or(latest), Kind::DeleteFamily, b"")
    }

    /// Under `MIN_VERSIONS`, deleting one version would uncover an expired one, unless a compaction had
    /// already dropped that. Deleting what has expired makes the answer the same either way.
    fn settle_expiry(&mut self, row: &[u8], family: &[u8]) -> Result<()> {
        let (_, options) = self.view.store_of(row, family)?;
        let expired_before = options.expired_before(self.view.now);
        if options.min_versions == 0 || !options.new_version_behavior || expired_before <= Timestamp(0) {
            return Ok(());
        }
        let cells = self.read(&Scan::new(RowRange::single(row)).all_versions())?;
        for versions in cells.chunk_by(|a, b| a.0.as_key().column_bytes() == b.0.as_key().column_bytes()) {
            let oldest = versions[versions.len() - 1].0.as_key();
            let until = Timestamp(oldest.timestamp().min(expired_before).0 - 1);
            if oldest.family() == family && until.0 >= 0 {
                self.write(
                    Address { row, family, qualifier: oldest.qualifier() },
                    until,
                    Kind::DeleteColumn,
                    b"",
                )?;
            }
        }
        Ok(())
    }

    fn move_cell(&mut self, from: Address<'_>, to: Address<'_>) -> Result<()> {
        let versions_of = |cell: Address<'_>| Scan::cell(cell.row, cell.column()).all_versions();
        self.view.store_of(to.row, to.family)?;
        let versions = self.read(&versions_of(from))?;
        let Some((_, newest)) = versions.first() else {
            fail!(NotFound, "there is no cell {}", from.column())
        };
        if from == to {
            return Ok(());
        }
        if self.view.get(to)?.is_some() {
            self.put(to, When::Now, &newest.value)?;
        } else {
            for (_, version) in versions.iter().rev() {
                self.write(to, version.timestamp, Kind::Put, &version.value)?;
            }
            self.check_arrival(&versions_of(to), versions.len())?;
        }
        self.delete_column(from, None)
    }

    fn move_row(&mut self, from: &[u8], to: &[u8]) -> Result<()> {
        limits::check_row(to)?;
        if self.view.has_rows(RowRange::single(to))? {
            fail!(
                NotEmpty,
                "row '{}' has cells already: move single cells into it, or remove it first",
                Printable(to)
            );
        }
        let cells_of = |row| Scan::new(RowRange::single(row)).all_versions();
        let cells = self.read(&cells_of(from))?;
        for (key, version) in cells.iter().rev() {
            let (family, qualifier) = key.as_key().column();
            self.write(Address { row: to, family, qualifier }, version.timestamp, Kind::Put, &version.value)?;
        }
        self.check_arrival(&cells_of(to), cells.len())?;
        for family in cells.chunk_by(|a, b| a.0.as_key().family() == b.0.as_key().family()) {
            self.delete_family(from, family[0].0.as_key().family(), None)?;
        }
        Ok(())
    }

    fn check_arrival(&self, target: &Scan, moved: usize) -> Result<()> {
        let mut visible = 0;
        self.view.visit(target, &mut |_| visible += 1)?;
        if visible < moved {
            fail!(
                Invalid,
                "only {visible} of {moved} versions would survive the move, under the target's VERSIONS, TTL and \
                 delete markers: copy the value with cp instead"
            );
        }
        Ok(())
    }

    /// Refuses a row or a family that could not be written.
    fn newest(&self, cell: Address<'_>) -> Result<Option<Version>> {
        self.view.store_of(cell.row, cell.family)?;
        self.view.get(cell)
    }

    fn read(&self, scan: &Scan) -> Result<Vec<(KeyBuf, Version)>> {
        let (mut cells, mut bytes) = (Vec::new(), 0);
        self.view.visit(scan, &mut |cell| {
            bytes += cell.key.bytes().len() + cell.value.len();
            if bytes <= MAX_RECORD_BYTES {
                cells.push((cell.key.to_buf(), cell.into()));
            }
        })?;
        limits::check_size("atomic write", bytes, MAX_RECORD_BYTES).map(|()| cells)
    }

    fn write(&mut self, cell: Address<'_>, timestamp: Timestamp, kind: Kind, value: &[u8]) -> Result<()> {
        let (store, family) = self.view.store_of(cell.row, cell.family)?;
        limits::check_qualifier(cell.qualifier)?;
        limits::check_value_size(value.len())?;
        limits::check_size("atomic write", self.record.size(), MAX_RECORD_BYTES)?;
        if timestamp.0 < 0 || timestamp == Timestamp::LATEST {
            fail!(Invalid, "timestamp {timestamp} is out of range");
        }
        self.key.set(cell.row, cell.family, cell.qualifier, timestamp, kind);
        self.last_seq.0 += 1;
        self.record.push(self.key.as_key(), value);
        store.active.insert(Cell::new(self.key.as_key(), value, *self.last_seq));

        let region = self.view.state.region_of(cell.row)?;
        region.writes.fetch_add(1, Relaxed);
        let active_bytes: usize = region.stores.iter().map(|store| store.active.bytes()).sum();
        self.outcome.fills_region |= active_bytes as u64 >= self.view.state.schema.flush_size_bytes;
        self.outcome.needs_log |= family.durability != Durability::SkipWal;
        self.outcome.needs_sync |= family.durability == Durability::FsyncWal;
        Ok(())
    }
}

impl View {
    /// Also checks the row and the family of a write.
    fn store_of(&self, row: &[u8], family: &[u8]) -> Result<(&Store, &FamilySchema)> {
        limits::check_row(row)?;
        let position = self.state.schema.require(family)?;
        Ok((&self.state.region_of(row)?.stores[position], &self.state.schema.families[position]))
    }

    /// The clock, or the first timestamp after it at which a put would be the newest version.
    pub(super) fn fresh_timestamp(&self, cell: Address<'_>) -> Result<Timestamp> {
        let (store, family) = self.store_of(cell.row, cell.family)?;
        let mut latest = store.latest_write(cell, self.now)?;
        if !family.new_version_behavior {
            // Here a marker hides later puts too, and the family's markers have the empty qualifier.
            latest = latest.max(store.latest_write(Address { qualifier: b"", ..cell }, self.now)?);
        } else if latest.is_some() {
            // What is hidden must not count, or the answer would change when a compaction drops it.
            latest = None;
            let newest = Scan { since: self.now, ..Scan::cell(cell.row, cell.column()) };
            self.visit(&newest, &mut |newest| latest = Some(newest.key.timestamp()))?;
        }
        Ok(latest.map_or(self.now, Timestamp::next))
    }
}
