//! Reading what is left of a damaged file.
//!
//! Nothing but the data blocks is needed. `walk` finds the blocks whose checksums hold, `format` works out
//! how to decode them, and `survey` lists those that are in order. That list stands in for the index of an
//! ordinary [`Reader`], which [`salvage`] copies to a new file.

mod format;
mod survey;
mod walk;

use std::sync::Arc;

use self::format::Format;
use self::survey::Survey;
use super::block::Block;
use super::frame::{Buffers, Checksum, Extent, FrameReader};
use super::info::{self, FileInfo};
use super::trailer::Trailer;
use super::wire::Input;
use super::{BlockCache, Caching, Cursor, Origin, Reader, Writer, WriterOptions, index};
use crate::disk::{ReadFile, WriteFile};
use crate::error::{Error, Result};
use crate::model::{Cell, FamilySchema, KeyBuf, RowOrder, RowRange, SeqId, Timestamp};
use crate::proto::hfile::FileTrailer;

const INDEX_CACHE_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Salvaged {
    /// The sound cells within the rows asked for.
    pub cells: u64,
    /// The rows of all sound cells.
    pub span: Option<RowRange>,
    /// Where cells may be missing, whether or not within the rows asked for.
    pub lost: Vec<RowRange>,
    /// The input's if that is known, else the highest of any sound cell.
    pub max_seq: SeqId,
}

/// Rows that may have lost cells, and where in the file the damage begins.
#[derive(Clone, Debug)]
pub struct Gap {
    pub rows: RowRange,
    pub offset: u64,
}

/// Reads every sound cell of `input`, and writes those within `rows` to `output` as a finished file of
/// `family`. Damage is no error: only a failure of I/O is, and a file that is encrypted or obsolete.
pub fn salvage(
    input: Arc<dyn ReadFile>,
    family: &FamilySchema,
    order: RowOrder,
    rows: &RowRange,
    bulk_load_seq: Option<SeqId>,
    output: Option<Arc<dyn WriteFile>>,
) -> Result<Salvaged> {
    let (reader, gaps) =
        Reader::open_damaged(input, family, order, Arc::new(BlockCache::new(INDEX_CACHE_BYTES)))?;
    let mut options = WriterOptions::new(family, order);
    options.cell_tags = reader.summary().has_tags;
    let mut writer = output.map(|output| Writer::new(output, options));
    let max_seq = bulk_load_seq.or(reader.summary().max_seq).unwrap_or_default();

    let (mut cells, mut span) = (0, None::<RowRange>);
    let mut cursor = Cursor::new(reader, Caching::Never);
    cursor.seek(KeyBuf::first_on_row(b"").as_key())?;
    while let Some(cell) = cursor.current() {
        let row = cell.key.row();
        if !span.as_ref().is_some_and(|span| span.contains(row)) {
            let single = RowRange::single(row);
            span = Some(span.map(|span| span.hull(&single)).unwrap_or(single));
        }
        if rows.contains(row) {
            cells += 1;
            if let Some(writer) = &mut writer {
                writer.append(Cell { seq: bulk_load_seq.unwrap_or(cell.seq), ..cell })?;
            }
        }
        cursor.advance()?;
    }
    if let Some(writer) = writer {
        writer.finish(Origin { max_seq: Some(max_seq), major: false, created: Timestamp::now() })?;
    }
    Ok(Salvaged { cells, span, lost: gaps.into_iter().map(|gap| gap.rows).collect(), max_seq })
}

impl Reader {
    /// Reads the whole file, and gives a reader of its sound cells alone. Cells of another family are not sound.
    pub fn open_damaged(
        file: Arc<dyn ReadFile>,
        family: &FamilySchema,
        order: RowOrder,
        cache: Arc<BlockCache>,
    ) -> Result<(Arc<Self>, Vec<Gap>)> {
        let format = Format::of(&file, family, &cache)?;
        let Survey { runs, gaps, tally, has_tags, last, .. } =
            Survey::of(&file, &format, family.name.as_bytes(), order)?;
        let Format { compression, layout, checksum, info: own_info, .. } = format;

        let mut info = FileInfo::default();
        tally.record(&mut info);
        let highest_seq = tally.max_seq.0.to_be_bytes();
        let stated_seq = own_info.as_ref().and_then(|info| info.get(info::MAX_SEQ));
        info.set(info::MAX_SEQ, stated_seq.unwrap_or(&highest_seq));
        info.set(info::MAX_TAGS_BYTES, u32::from(has_tags).to_be_bytes());
        if let Some((last, _)) = last {
            info.set(info::LAST_KEY, last.as_key().bytes());
        }
        let fields = FileTrailer { cell_count: tally.cells, index_levels: 2, ..FileTrailer::default() };
        let trailer = Trailer { fields, offset: file.size(), version: (0, 0), compression, crc: 0 };

        let (mut payload, corrupt) = (Vec::new(), |reason| Error::corrupt(file.path(), 0, reason));
        runs.put_flat(&mut payload);
        let root = index::parse_flat(&mut Input(&payload), runs.len() as u32).map_err(corrupt)?;
        let first_key = (!root.is_empty()).then(|| root.key(0));
        let summary = info.summary(&trailer, order, layout.encoding, first_key).map_err(corrupt)?;
        let checksum = checksum.unwrap_or(Checksum::Crc32c);
        let reader = Self {
            frames: FrameReader { end: file.size(), file, compression, checksum },
            root: Arc::new(root.kept(order)),
            number: cache.new_reader_number(),
            middle: None,
            bloom: None,
            indexes_runs: true,
            trailer,
            layout,
            cache,
            info,
            summary,
        };
        Ok((Arc::new(reader), gaps))
    }

    /// The leaf that a run of sound blocks would have.
    pub(super) fn index_run(&self, run: Extent) -> Result<Arc<Block>> {
        // The run's own offset stands for its first data block.
        let id = (self.number, run.offset + 1);
        if let Some(leaf) = self.cache.get(id) {
            return Ok(leaf);
        }
        let (mut leaf, mut cells, mut offset) = (Block::default(), Block::default(), run.offset);
        let buffers = &mut Buffers::reading_ahead(run.size as usize);
        while offset < run.end() {
            let (kind, extent) = self.frames.peek(offset, buffers)?;
            if kind.is_data() {
                self.read_data(extent, buffers, &mut cells)?;
                let mut child = Vec::with_capacity(Extent::BYTES);
                extent.put(&mut child);
                leaf.push(cells.key_bytes(0), &child);
            }
            offset = extent.end();
        }
        leaf.seal();
        Ok(self.cache.insert(id, leaf.kept(self.summary().order)))
    }
}
