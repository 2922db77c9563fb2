//! Looking at a whole file: describing it to people, and checking every byte of it.

use super::block::Block;
use super::frame::{BlockKind, Buffers, Extent};
use super::reader::Reader;
use super::{index, info};
use crate::error::Result;
use crate::interrupt;
use crate::model::text::Printable;
use crate::model::{Key, KeyBuf};

const READ_AHEAD_BYTES: usize = 256 << 10;

impl Reader {
    /// The trailer, then the file info under HBase's names.
    pub fn describe(&self) -> Vec<(String, String)> {
        let (fields, summary) = (&self.trailer.fields, self.summary());
        let mut pairs = Vec::new();
        let mut add = |name: &str, value: &dyn ToString| pairs.push((name.to_owned(), value.to_string()));
        add("version", &format!("{}.{}", self.trailer.version.0, self.trailer.version.1));
        add("size", &self.size());
        add("uncompressed_size", &fields.uncompressed_bytes);
        add("cells", &fields.cell_count);
        add("compression", &summary.compression);
        add("encoding", &summary.encoding);
        add("comparator", &Printable(fields.comparator().as_bytes()));
        add("index_levels", &fields.index_levels);
        add("index_size", &fields.uncompressed_index_bytes);
        add("root_index_entries", &fields.root_index_entries);
        add("meta_blocks", &fields.meta_index_entries);
        add("first_data_offset", &fields.first_data_offset);
        add("last_data_offset", &fields.last_data_offset);
        add("load_on_open_offset", &fields.load_on_open_offset);
        add("file_info_offset", &fields.file_info_offset);
        if let Some((first, last)) = &summary.keys {
            add("first_key", &format!("{:?}", first.as_key()));
            add("last_key", &format!("{:?}", last.as_key()));
        }
        for (name, value) in &self.info.0 {
            let name = Printable(name).to_string();
            add(&name, &self.info_text(&name, value));
        }
        if let Some(qualifiers) = &summary.qualifiers {
            let names: Vec<String> = qualifiers.iter().map(|name| Printable(name).to_string()).collect();
            add(info::QUALIFIERS, &names.join(", "));
        }
        pairs
    }

    fn info_text(&self, name: &str, value: &[u8]) -> String {
        use info::*;
        match name {
            AVERAGE_KEY_BYTES | AVERAGE_VALUE_BYTES | BLOCK_SIZE | CELL_VERSION | MAX_TAGS_BYTES
            | TRAILER_CRC | "BLOOM_FILTER_PARAM"
                if let Ok(number) = value.try_into() =>
            {
                u32::from_be_bytes(number).to_string()
            }
            BULK_LOAD_TIME
            | CREATED
            | EARLIEST_PUT
            | FAMILY_MARKERS
            | MARKERS
            | MAX_CELL_SEQ
            | MAX_SEQ
            | "hfile.LEN_OF_BIGGEST_CELL"
            | "MOB_CELLS_COUNT"
                if let Ok(number) = value.try_into() =>
            {
                i64::from_be_bytes(number).to_string()
            }
            LAST_KEY | "hfile.KEY_OF_BIGGEST_CELL" if let Some(key) = Key::parse(value) => format!("{key:?}"),
            TIME_RANGE => format!("{}..{}", self.summary().min_timestamp, self.summary().max_timestamp),
            _ if matches!(value, [0 | 0xff]) => (value != [0]).to_string(),
            _ => Printable(value).to_string(),
        }
    }

    /// Reads every block from the file, not the cache. Checks the checksums, the order of the cells, and
    /// that the index, the trailer and the summary tell the truth about them.
    pub fn verify(&self) -> Result<()> {
        let (buffers, block) = (Buffers::reading_ahead(READ_AHEAD_BYTES), Block::default());
        let mut check = Check { reader: self, buffers, block, offset: 0, cells: 0, last_key: None };
        check.node(&self.root, 0)?;
        check.other_blocks_until(self.frames.end)?;
        if check.cells != self.summary().cell_count {
            let reason =
                format!("the trailer counts {} cells, not {}", self.summary().cell_count, check.cells);
            return Err(self.frames.corrupt(self.trailer.offset, reason));
        }
        if check.last_key.as_ref() != self.summary().keys.as_ref().map(|(_, last)| last) {
            return Err(self.frames.corrupt(self.trailer.fields.file_info_offset, "the last key is wrong"));
        }
        self.mid_row().map(drop)
    }
}

/// Follows the index, and the file from front to back, in step.
struct Check<'a> {
    reader: &'a Reader,
    buffers: Buffers,
    block: Block,
    /// Every block before this has been read.
    offset: u64,
    cells: u64,
    last_key: Option<KeyBuf>,
}

impl Check<'_> {
    fn node(&mut self, node: &Block, depth: usize) -> Result<()> {
        let reader = self.reader;
        for position in 0..node.len() {
            let (key, extent) = (node.key(position), node.child(position));
            if depth + 1 == reader.levels() {
                self.data(key, extent)?;
                continue;
            }
            let kind = reader.node_kind(depth + 1);
            let child = reader.frames.read(kind, extent, &mut Buffers::default(), index::parse_node)?;
            if child.key(0) != key {
                return Err(reader
                    .frames
                    .corrupt(extent.offset, "the index block's key differs in its parent"));
            }
            self.node(&child, depth + 1)?;
        }
        Ok(())
    }

    fn data(&mut self, index_key: Key<'_>, extent: Extent) -> Result<()> {
        let (reader, summary) = (self.reader, self.reader.summary());
        let corrupt = |reason| Err(reader.frames.corrupt(extent.offset, reason));
        interrupt::check()?;
        self.other_blocks_until(extent.offset)?;
        reader.read_data(extent, &mut self.buffers, &mut self.block)?;
        let block = &self.block;

        let sorted = |left, right| summary.order.keys(left, right).is_le();
        let fits = match &self.last_key {
            Some(last) => sorted(last.as_key(), index_key) && sorted(index_key, block.key(0)),
            None => index_key == block.key(0),
        };
        let keys = || (0..block.len()).map(|position| block.key(position));
        if !fits || !keys().is_sorted_by(|&left, &right| sorted(left, right)) {
            return corrupt("the block's keys are out of order");
        }
        if !keys().all(|key| (summary.min_timestamp..=summary.max_timestamp).contains(&key.timestamp())) {
            return corrupt("a cell is outside the file's time range");
        }
        self.last_key = Some(block.key(block.len() - 1).to_buf());
        self.cells += block.len() as u64;
        self.offset = extent.end();
        Ok(())
    }

    fn other_blocks_until(&mut self, end: u64) -> Result<()> {
        let frames = &self.reader.frames;
        while self.offset < end {
            let (kind, extent) = frames.peek(self.offset, &mut self.buffers)?;
            frames.read(kind, extent, &mut self.buffers, |_| match kind {
                BlockKind::Data | BlockKind::EncodedData => Err("the index leaves out this data block"),
                _ => Ok(()),
            })?;
            self.offset = extent.end();
        }
        if self.offset > end {
            Err(frames.corrupt(end, "the index points into another block"))
        } else {
            Ok(())
        }
    }
}
