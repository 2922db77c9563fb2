//! Turns cells of many stores, in any order, into one HFile for each, in bounded memory.

use std::path::PathBuf;
use std::sync::Arc;

use crate::disk::{Disk, LocalDisk, Scratch};
use crate::error::Result;
use crate::hfile::{Origin, Writer, WriterOptions};
use crate::layout::FileId;
use crate::model::{Cell, FamilySchema, Key, RegionInfo, RowOrder, RowRange, SeqId, Tags, Timestamp};
use crate::sort::record::{put_field, put_number, take_field, take_number};
use crate::sort::{Allowance, Sorter};

#[derive(Clone, Copy)]
pub(super) struct StoreNumber(u32);

/// When something was logged.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub seq: SeqId,
    pub written_ms: u64,
}

pub(super) struct SortedStores {
    sorter: Sorter,
    stores: Vec<Store>,
    sort_key: Vec<u8>,
    record: Vec<u8>,
}

struct Store {
    file: PathBuf,
    order: RowOrder,
    options: WriterOptions,
    max_seq: SeqId,
    /// A cell that comes before any of these, by both measures, is left out.
    cutoffs: Vec<Moment>,
}

impl SortedStores {
    pub fn new(memory_bytes: usize) -> Self {
        let scratch = Scratch::new(Arc::new(LocalDisk::temporary()), "");
        let sorter = Sorter::new(scratch, Allowance::fixed(memory_bytes));
        Self { sorter, stores: Vec::new(), sort_key: Vec::new(), record: Vec::new() }
    }

    /// It gets a file only if it gets a cell.
    pub fn add_store(&mut self, region: &RegionInfo, family: &FamilySchema) -> StoreNumber {
        let (file, order) =
            (FileId::new(region, &family.name, FileId::new_name(None)).path(), region.table.row_order());
        self.stores.push(Store {
            file,
            order,
            options: WriterOptions::new(family, order),
            max_seq: SeqId(0),
            cutoffs: Vec::new(),
        });
        StoreNumber(self.stores.len() as u32 - 1)
    }

    /// Takes back the cells that were logged before any of `cutoffs`.
    pub fn cut_off(&mut self, number: StoreNumber, cutoffs: &[Moment]) {
        self.stores[number.0 as usize].cutoffs.extend(cutoffs);
    }

    /// Of cells with one key and sequence id, the last is kept, as in a memstore.
    pub fn push(&mut self, number: StoreNumber, cell: Cell<'_>, written_ms: u64) -> Result<()> {
        let (store, sort_key) = (&mut self.stores[number.0 as usize], &mut self.sort_key);
        store.max_seq = store.max_seq.max(cell.seq);
        store.options.cell_tags |= !cell.tags.is_empty();
        sort_key.clear();
        sort_key.extend(number.0.to_be_bytes());
        for part in store.order.parts(cell.key.row()).into_iter().chain([Some(cell.key.qualifier())]) {
            put_sortable(sort_key, part);
        }
        sort_key.extend((cell.key.timestamp().0 ^ i64::MAX).to_be_bytes());
        sort_key.push(!cell.key.kind_code());
        sort_key.extend((!cell.seq.0).to_be_bytes());

        self.record.clear();
        [u64::from(number.0), cell.seq.0, written_ms]
            .into_iter()
            .for_each(|field| put_number(&mut self.record, field));
        [cell.key.bytes(), cell.value, cell.tags.bytes()]
            .into_iter()
            .for_each(|field| put_field(&mut self.record, field));
        self.sorter.push(sort_key, &self.record)
    }

    pub fn write_to(mut self, disk: &dyn Disk) -> Result<()> {
        let mut merge = self.sorter.sorted()?.range(&RowRange::default())?;
        let mut open: Option<(usize, Writer)> = None;
        let finish = |(number, writer): (usize, Writer)| {
            let Store { file, max_seq, .. } = &self.stores[number];
            writer.finish(Origin { max_seq: Some(*max_seq), major: false, created: Timestamp::now() })?;
            file.parent().map_or(Ok(()), |dir| disk.sync_dir(dir))
        };
        self.sort_key.clear();
        while let Some(record) = merge.next_record()? {
            let mut fields = record.value;
            let [number, seq, written_ms] = [(); 3].map(|()| take_number(&mut fields));
            let (number, seq) = (number as usize, SeqId(seq));
            let is_before = |cutoff: &Moment| seq < cutoff.seq && written_ms <= cutoff.written_ms;
            if record.key == self.sort_key || self.stores[number].cutoffs.iter().any(is_before) {
                continue;
            }
            record.key.clone_into(&mut self.sort_key);
            let [key, value, tags] = [(); 3].map(|()| take_field(&mut fields));
            open.take_if(|(current, _)| *current != number).map_or(Ok(()), finish)?;
            let (_, writer) = match &mut open {
                Some(open) => open,
                None => {
                    let Store { file, options, .. } = &self.stores[number];
                    file.parent().map_or(Ok(()), |dir| disk.create_dirs(dir))?;
                    open.insert((number, Writer::new(disk.create(file)?, options.clone())))
                }
            };
            writer.append(Cell { key: Key::trusted(key), value, tags: Tags::trusted(tags), seq })?;
        }
        open.map_or(Ok(()), finish)
    }
}

/// Appends a part of a key so that keys sort as plain bytes: an absent part first, and a prefix before the rest.
fn put_sortable(out: &mut Vec<u8>, part: Option<&[u8]>) {
    out.push(part.is_some().into());
    let Some(part) = part else { return };
    for piece in part.split_inclusive(|&byte| byte == 0) {
        out.extend_from_slice(piece);
        out.extend(piece.ends_with(&[0]).then_some(1));
    }
    out.extend([0, 0]);
}
