//! A view of what can still be read.
//!
//! All damage is found before the first cell is given. The view then holds, in place of each damaged file, a
//! reader of its sound blocks, so every kind of read works on it unchanged.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::files::StoreFile;
use super::mob::MobFiles;
use super::region::Region;
use super::store::may_bear_on;
use super::table::TableState;
use super::view::View;
use crate::error::{Error, Result};
use crate::hfile::{Caching, Cursor, Gap, Reader};
use crate::interrupt;
use crate::model::{FamilySchema, KeyBuf, Loss, RowOrder, RowRange, Scan, TableView, Timestamp};

/// For each cause, the rows from the first to the last whose MOB values it kept from being read.
#[derive(Default)]
pub(super) struct MobLosses(Mutex<BTreeMap<String, RowRange>>);

impl MobLosses {
    pub fn note(&self, row: &[u8], cause: &Error) {
        let row = RowRange::single(row);
        self.0.lock().entry(cause.to_string()).and_modify(|rows| *rows = rows.hull(&row)).or_insert(row);
    }

    fn list(&self) -> Vec<Loss> {
        self.0.lock().clone().into_iter().map(|(cause, rows)| Loss { rows, cause }).collect()
    }
}

impl View {
    pub fn salvaged(&self, scan: &Scan) -> Result<(Self, Vec<Loss>)> {
        let mut salvager = Salvager::default();
        let mut state = TableState::clone(&self.state);
        for region in &mut state.regions[self.overlapping(&scan.rows)] {
            *region = Arc::new(salvager.region(
                region,
                &self.state.schema.families,
                &scan.within(&region.info.rows),
            ));
        }
        // What an interruption kept from being read is not lost.
        interrupt::check()?;
        let Salvager { mobs, mut losses } = salvager;
        let view = Self { state: Arc::new(state), ..self.clone() };
        if let Some(mobs) = mobs
            && (!scan.keys_only || scan.sifts())
        {
            // Only a read tells which references are still in force.
            let whole =
                Scan { since: scan.since, until: scan.until, raw: scan.raw, ..Scan::new(scan.rows.clone()) };
            let columns = if scan.sifts() { whole.columns.clone() } else { scan.columns.clone() };
            view.visit(&Scan { columns, versions: scan.versions, ..whole }, &mut |_| ())?;
            losses.extend(mobs.losses.iter().flat_map(MobLosses::list));
        }
        losses.sort_by(|a, b| (&a.rows.start, &a.rows.stop).cmp(&(&b.rows.start, &b.rows.stop)));
        losses.dedup_by(|later, first| later.rows == first.rows);
        Ok((view, losses))
    }
}

#[derive(Default)]
struct Salvager {
    /// Set once a file has tags.
    mobs: Option<Arc<MobFiles>>,
    losses: Vec<Loss>,
}

impl Salvager {
    /// `scan` lies within the region.
    fn region(&mut self, damaged: &Region, families: &[FamilySchema], scan: &Scan) -> Region {
        let mut region = Region::new(damaged.info.clone(), damaged.floor, None);
        region.stores.clone_from(&damaged.stores);
        if let Some(cause) = &damaged.damage {
            self.lose(scan.rows.clone(), cause);
        }
        for (store, family) in region.stores.iter_mut().zip(families) {
            let is_read = scan.sifts() || scan.columns.has_family(family.name.as_bytes());
            let files =
                store.files.iter().filter(|_| is_read).filter_map(|file| self.file(file, family, scan));
            store.files = files.collect();
        }
        region.sort_files();
        region
    }

    /// `None` if nothing of it can be read.
    fn file(&mut self, file: &StoreFile, family: &FamilySchema, scan: &Scan) -> Option<Arc<StoreFile>> {
        let mut file = file.clone();
        if try_reading(&file, scan).is_err() {
            interrupt::check().ok()?;
            let (order, cache) = (file.id.table.row_order(), file.opener.blocks.clone());
            let opened = file
                .opener
                .bytes_of(&file.target)
                .and_then(|bytes| Reader::open_damaged(bytes, family, order, cache));
            let (reader, gaps) = opened.inspect_err(|cause| self.lose(scan.rows.clone(), cause)).ok()?;
            for Gap { rows, offset } in gaps {
                let cause = Error::corrupt(&file.target.path(), offset, "blocks are unreadable or missing");
                self.lose(rows.intersect(&scan.rows), &cause);
            }
            file.reader = Ok(reader);
        }
        if !file.has_tags() {
            return Some(Arc::new(file));
        }
        let (disk, blocks) = (file.opener.disk.clone(), file.opener.blocks.clone());
        Some(file.served_by(
            self.mobs.get_or_insert_with(|| MobFiles::new(disk, blocks, Some(MobLosses::default()))),
        ))
    }

    fn lose(&mut self, rows: RowRange, cause: &Error) {
        if !rows.is_empty() {
            self.losses.push(Loss { rows, cause: cause.to_string() });
        }
    }
}

/// Reads all of the file that the scan could, so that a narrow scan pays only for damage that is in its way.
fn try_reading(file: &StoreFile, scan: &Scan) -> Result<()> {
    may_bear_on(file, scan, Timestamp::EARLIEST)?;
    let (reader, all) = (file.reader()?, RowRange::default());
    let rows = if reader.summary().order == RowOrder::Plain { &scan.rows } else { &all };
    let mut cursor = Cursor::new(reader.clone(), Caching::Never);
    cursor.seek(KeyBuf::first_on_row(&rows.start).as_key())?;
    while cursor.current().is_some_and(|cell| rows.contains(cell.key.row())) {
        cursor.advance()?;
    }
    Ok(())
}
