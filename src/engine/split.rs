//! Deciding where regions are split, and which are merged.

use std::sync::atomic::Ordering::Relaxed;

use super::Engine;
use super::region::Region;
use super::reshape::Plan;
use super::store::Store;
use super::table::{PATIENCE, Table};
use super::view::View;
use crate::error::{Result, fail};
use crate::model::limits::{self, MAX_REGIONS};
use crate::model::text::Printable;
use crate::model::{RowRange, Scan, Scope, TableView};

/// A smaller file has too few blocks for its index to give a fair midpoint.
const MIN_INDEXED_BYTES: u64 = 1 << 20;

impl Engine {
    pub(super) fn split_on_request(&self, table: &Table, scope: &Scope, keys: &[Vec<u8>]) -> Result<usize> {
        let _shape = table.lock_shape()?;
        let view = self.view_of(table)?;
        let regions = &view.state.regions;
        let only = scope.region.as_ref().map(|name| view.state.position_of_name(name)).transpose()?;
        let mut plans = Vec::new();
        if keys.is_empty() {
            for position in only.map_or(0..regions.len(), |only| only..only + 1) {
                plans.extend(
                    view.midpoint(&regions[position])?.map(|row| Plan::split(&view, position, &[row])),
                );
            }
            if plans.is_empty() {
                fail!(Invalid, "there is no midpoint, since no region has two rows: name a key to split at");
            }
        }
        let mut keys = checked_keys(keys, regions.len() + plans.len())?;
        if let Some(key) = keys.iter().find(|key| only.is_some_and(|only| only != view.state.position(key))) {
            fail!(Invalid, "'{}' is not in this region: use the table's control/split", Printable(key));
        }
        keys.retain(|key| regions[view.state.position(key)].info.rows.start != *key);
        for cuts in keys.chunk_by(|a, b| view.state.position(a) == view.state.position(b)) {
            plans.push(Plan::split(&view, view.state.position(&cuts[0]), cuts));
        }
        drop(view);
        self.reshape(table, &plans)?;
        self.counters.splits.fetch_add(plans.len() as u64, Relaxed);
        Ok(plans.iter().map(|plan| plan.daughters.len() - 1).sum())
    }

    /// Splits each region that has a store over `MAX_FILESIZE`.
    pub(super) fn split_due(&self, table: &Table) -> Result<()> {
        let limit = table.state()?.schema.max_file_size_bytes;
        let largest = |region: &Region| region.stores.iter().map(Store::data_bytes).max().unwrap_or(0);
        let is_due = |region: &Region| {
            let bytes = largest(region);
            // The search for a row to split at can read the whole region, so one that failed waits for real change.
            let has_changed = bytes.abs_diff(region.unsplittable_bytes.load(Relaxed)) > bytes / 8;
            bytes > limit && has_changed && !region.has_references() && region.split_rest.is_over()
        };
        if table.name.is_system() || !table.state()?.regions.iter().any(|region| is_due(region)) {
            return Ok(());
        }
        let Some(_shape) = table.shape.try_write_for(PATIENCE) else { return Ok(()) };
        let due: Vec<_> = table
            .state()?
            .regions
            .iter()
            .filter(|region| is_due(region))
            .map(|region| region.identity())
            .collect();
        let split = |name: &str| {
            let view = self.view_of(table)?;
            let position = view.state.position_of_name(name)?;
            let region = &view.state.regions[position];
            // Halving what a large import left would rewrite it again and again.
            let cuts = match largest(region) / limit {
                0 | 1 => Vec::from_iter(view.midpoint(region)?),
                times => {
                    let bytes = region.stores.iter().map(Store::data_bytes).sum::<u64>() / (2 * times);
                    view.partition(&region.info.rows, bytes)?
                        .into_iter()
                        .skip(1)
                        .map(|rows| rows.start)
                        .filter(|row| row.len() <= limits::MAX_SPLIT_KEY_BYTES)
                        .collect()
                }
            };
            if cuts.is_empty() {
                region.unsplittable_bytes.store(largest(region), Relaxed);
            } else if view.state.regions.len() + cuts.len() <= MAX_REGIONS {
                let plan = Plan::split(&view, position, &cuts);
                drop(view);
                self.reshape(table, &[plan])?;
                self.counters.splits.fetch_add(1, Relaxed);
            }
            Ok(())
        };
        due.iter().try_for_each(|region| split(&region.name).inspect_err(|_| region.split_rest.begin()))
    }

    pub(super) fn merge_regions(&self, table: &Table, names: &[String]) -> Result<String> {
        let _shape = table.lock_shape()?;
        let state = table.state()?;
        let mut positions =
            names.iter().map(|name| state.position_of_name(name)).collect::<Result<Vec<_>>>()?;
        positions.sort_unstable();
        let [first, .., last] = positions[..] else { fail!(Invalid, "name two regions to merge") };
        if !positions.iter().copied().eq(first..=last) {
            fail!(
                Invalid,
                "only regions that follow one another can be merged: the file regions lists them in order"
            );
        }
        let (start, stop) =
            (state.regions[first].info.rows.start.clone(), state.regions[last].info.rows.stop.clone());
        drop(state);
        self.reshape(table, &[Plan { parents: first..last + 1, daughters: vec![RowRange { start, stop }] }])?;
        self.counters.merges.fetch_add(1, Relaxed);
        Ok(table.state()?.regions[first].name.clone())
    }
}

/// Split keys in order and each once, for a table that has so many regions now.
pub(super) fn checked_keys(keys: &[Vec<u8>], regions: usize) -> Result<Vec<Vec<u8>>> {
    let mut keys = keys.to_vec();
    keys.sort_unstable();
    keys.dedup();
    if regions + keys.len() > MAX_REGIONS {
        fail!(TooLarge, "the table would be over the limit of {MAX_REGIONS} regions");
    }
    for key in &keys {
        limits::check_row(key)?;
        limits::check_size("split key", key.len(), limits::MAX_SPLIT_KEY_BYTES)?;
    }
    Ok(keys)
}

impl Plan {
    fn split(view: &View, position: usize, cuts: &[Vec<u8>]) -> Self {
        Self {
            parents: position..position + 1,
            daughters: view.state.regions[position].info.rows.cut_at(cuts),
        }
    }
}

impl View {
    /// As in HBase, the middle block of the largest file. Failing that, the middle row.
    fn midpoint(&self, region: &Region) -> Result<Option<Vec<u8>>> {
        let rows = &region.check_intact()?.info.rows;
        let largest = region.files().max_by_key(|file| file.data_bytes());
        let mut middle = None;
        if let Some(file) =
            largest.filter(|file| file.data_bytes() >= MIN_INDEXED_BYTES && !region.has_references())
        {
            middle = file.reader()?.mid_row()?;
        }
        if middle.is_none() {
            let (scan, mut count) = (Scan::keys(rows.clone()), 0);
            self.visit(&scan, &mut |_| count += 1)?;
            if count >= 2 {
                let upto_middle = Scan { limit: Some(count / 2 + 1), ..scan };
                self.visit(&upto_middle, &mut |cell| {
                    cell.key.row().clone_into(middle.get_or_insert_default())
                })?;
            }
        }
        middle.iter_mut().for_each(|row| row.truncate(limits::MAX_SPLIT_KEY_BYTES));
        Ok(middle.filter(|row| *row > rows.start))
    }
}
