//! One pass over a damaged file: which data blocks can be believed, and which rows lay in the rest.

use std::sync::Arc;

use super::Gap;
use super::format::Format;
use super::walk::{Step, Walk};
use crate::disk::ReadFile;
use crate::error::Result;
use crate::hfile::block::Block;
use crate::hfile::frame::{BlockKind, Extent};
use crate::hfile::index::Entries;
use crate::hfile::info;
use crate::hfile::tally::Tally;
use crate::hfile::trailer::Trailer;
use crate::model::{Key, KeyBuf, RowOrder, RowRange};

/// Memory holds one key for this much of the file.
const RUN_BYTES: u64 = 2 << 20;

pub struct Survey<'a> {
    format: &'a Format,
    family: &'a [u8],
    order: RowOrder,
    /// Stretches of sound blocks with nothing else between them, each under its first key.
    pub runs: Entries,
    run: Option<(KeyBuf, Extent)>,
    pub gaps: Vec<Gap>,
    pub tally: Tally,
    pub has_tags: bool,
    /// The last cell that was accepted, and where its block starts.
    pub last: Option<(KeyBuf, u64)>,
    /// Where damage that may have held cells began, if there was any after that block.
    damage: Option<u64>,
    /// False where bytes were put in or taken out, which leaves every later link wrong.
    links_hold: bool,
}

impl<'a> Survey<'a> {
    pub fn of(
        file: &Arc<dyn ReadFile>,
        format: &'a Format,
        family: &'a [u8],
        order: RowOrder,
    ) -> Result<Self> {
        let (runs, run, gaps, has_tags, last, damage) = Default::default();
        let tally = Tally::new();
        let mut survey =
            Self { format, family, order, runs, run, gaps, tally, has_tags, last, damage, links_hold: true };
        if !survey.walk(Walk::new(file.clone(), format.checksum))? {
            survey.judge_end(&**file);
        }
        survey.end_run();
        Ok(survey)
    }

    /// Returns whether the last data block was seen to be the last.
    fn walk(&mut self, mut walk: Walk) -> Result<bool> {
        let (format, mut block) = (self.format, Block::default());
        while let Some(step) = walk.step()? {
            match step {
                Step::Sound { kind, .. } | Step::Damaged { kind: Some(kind), .. }
                    if kind.follows_all_data() && self.damage.is_none() =>
                {
                    return Ok(true);
                }
                Step::Sound { kind, extent, previous } if kind.is_data() => {
                    let decode = |payload: &[u8]| format.layout.decode(payload, &mut block);
                    match walk.read((kind, extent), format.compression, decode)? {
                        Some(()) => self.consider(&block, extent, previous),
                        None => self.note_damage(extent.offset),
                    }
                }
                Step::Sound { extent, .. } => self.extend_run(extent),
                Step::Damaged {
                    kind: Some(BlockKind::LeafIndex | BlockKind::BloomChunk),
                    alone: true,
                    ..
                } => self.end_run(),
                Step::Damaged { offset, .. } => self.note_damage(offset),
            }
        }
        Ok(false)
    }

    fn consider(&mut self, block: &Block, extent: Extent, previous: Option<u64>) {
        let keys = || (0..block.len()).map(|position| block.key(position));
        let sorted = |left: Key<'_>, right: Key<'_>| self.order.keys(left, right).is_le();
        if self.last.as_ref().is_some_and(|(last, _)| !sorted(last.as_key(), block.key(0)))
            || !keys().is_sorted_by(|&left, &right| sorted(left, right))
            || keys().any(|key| key.family() != self.family)
        {
            let rows = || keys().map(Key::row);
            self.add_gap(rows().min().unwrap_or_default().to_vec(), rows().max(), extent.offset);
            return self.note_damage(extent.offset);
        }
        // Each data block says where the one before it starts, so damage between two may prove to be harmless.
        let (is_linked, damage) = (previous == self.last_offset(), self.damage.take());
        if !is_linked && (damage.is_some() || self.links_hold) {
            self.add_gap(self.last_row(), Some(block.key(0).row()), damage.unwrap_or(extent.offset));
        }
        self.links_hold = is_linked;

        if self.run.as_ref().is_some_and(|(_, run)| u64::from(run.size) >= RUN_BYTES) {
            self.end_run();
        }
        self.run.get_or_insert_with(|| (block.key(0).to_buf(), Extent { size: 0, ..extent }));
        self.extend_run(extent);
        for cell in (0..block.len()).filter_map(|position| block.cell(position)) {
            self.tally.add(cell);
            self.has_tags |= !cell.tags.is_empty();
        }
        self.last = Some((block.key(block.len() - 1).to_buf(), extent.offset));
    }

    /// After damage or a cut, only the file info or the trailer can say that no cell followed.
    fn judge_end(&mut self, file: &dyn ReadFile) {
        let stated = self.format.info.as_ref().map(|info| info.get(info::LAST_KEY).and_then(Key::parse));
        let is_whole = match stated {
            Some(stated) => stated == self.last.as_ref().map(|(last, _)| last.as_key()),
            None => Trailer::read(file).is_ok_and(|trailer| {
                trailer.fields.last_data_offset == self.last_offset().map_or(-1, |offset| offset as i64)
            }),
        };
        if !is_whole {
            self.add_gap(self.last_row(), stated.flatten().map(Key::row), self.damage.unwrap_or(file.size()));
        }
    }

    fn last_offset(&self) -> Option<u64> {
        self.last.as_ref().map(|&(_, offset)| offset)
    }

    fn last_row(&self) -> Vec<u8> {
        self.last.as_ref().map_or(&*self.format.first_row, |(last, _)| last.as_key().row()).to_vec()
    }

    /// Both rows are part of it, since a row can span blocks.
    fn add_gap(&mut self, start: Vec<u8>, last_row: Option<&[u8]>, offset: u64) {
        let stop = last_row.filter(|&last| *last >= *start).map(|last| RowRange::single(last).stop);
        let rows = match self.order {
            RowOrder::Plain => RowRange { start, stop: stop.unwrap_or_default() },
            // Rows that are neighbours in meta's order are scattered in that of bytes.
            RowOrder::Meta => RowRange::default(),
        };
        match self.gaps.last_mut() {
            Some(last) if last.rows.overlaps(&rows) => last.rows = last.rows.hull(&rows),
            _ => self.gaps.push(Gap { rows, offset }),
        }
    }

    fn note_damage(&mut self, offset: u64) {
        self.damage.get_or_insert(offset);
        self.end_run();
    }

    fn extend_run(&mut self, block: Extent) {
        if let Some((_, run)) = &mut self.run {
            run.size = run.size.saturating_add(block.size);
        }
    }

    fn end_run(&mut self) {
        if let Some((first, extent)) = self.run.take() {
            self.runs.push(first.as_key().bytes().to_vec(), extent);
        }
    }
}
