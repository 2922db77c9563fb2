//! How a file's data blocks are written: as its tail says, or failing that, found by trial.

use std::sync::Arc;

use super::walk::{Step, Walk};
use crate::disk::ReadFile;
use crate::error::{Error, Result};
use crate::hfile::block::Block;
use crate::hfile::encoding::{self, Layout, TagForm};
use crate::hfile::frame::{BlockKind, Checksum, Extent};
use crate::hfile::info::FileInfo;
use crate::hfile::trailer::{self, CODECS};
use crate::hfile::{BlockCache, Reader};
use crate::model::{Compression, FamilySchema};

pub struct Format {
    pub compression: Compression,
    pub layout: Layout,
    pub checksum: Option<Checksum>,
    /// The file's own, if it survives.
    pub info: Option<FileInfo>,
    /// The first row, if the index survives.
    pub first_row: Vec<u8>,
}

impl Format {
    pub fn of(file: &Arc<dyn ReadFile>, family: &FamilySchema, cache: &Arc<BlockCache>) -> Result<Self> {
        trailer::refuse_obsolete(&**file)?;
        let refusal = match Reader::open(file.clone(), cache.clone()) {
            Ok(reader) => return Ok(Self::stated_by(&reader)),
            Err(Error::Corrupt { .. }) => None,
            // Damage to a trailer can also name a key, a codec or a comparator. The blocks will tell.
            Err(refusal @ Error::Unsupported(_)) => Some(refusal),
            Err(failure) => return Err(failure),
        };
        let mut trial =
            Trial { walk: Walk::new(file.clone(), None), codec: None, layouts: Vec::new(), info: None };
        trial.run(family.compression)?;
        let Trial { walk, codec, layouts, info } = trial;
        let stated = info.as_ref().and_then(|info| info.layout(info.encoding().ok()?).ok());
        let stated = stated.filter(|stated| layouts.is_empty() || layouts.contains(stated));
        let layout = match (stated.or(layouts.first().copied()), refusal) {
            (Some(layout), _) => layout,
            (None, Some(refusal)) => return Err(refusal),
            (None, None) => Layout { encoding: family.encoding, tags: TagForm::Absent, seq_ids: true },
        };
        let (compression, info) = (codec.unwrap_or(family.compression), info.filter(|_| stated.is_some()));
        Ok(Self { compression, layout, checksum: walk.checksum, info, first_row: Vec::new() })
    }

    fn stated_by(reader: &Reader) -> Self {
        let first_row = reader.summary().keys.as_ref().map(|(first, _)| first.as_key().row().to_vec());
        Self {
            compression: reader.frames.compression,
            layout: reader.layout,
            checksum: Some(reader.frames.checksum),
            info: Some(reader.info.clone()),
            first_row: first_row.unwrap_or_default(),
        }
    }
}

struct Trial {
    walk: Walk,
    codec: Option<Compression>,
    /// Those that fit every data block so far, the likeliest first. A block with no tags fits several.
    layouts: Vec<Layout>,
    info: Option<FileInfo>,
}

impl Trial {
    fn run(&mut self, likely_codec: Compression) -> Result<()> {
        while let Some(step) = self.walk.step()? {
            let Step::Sound { kind, extent, .. } = step else { continue };
            if kind == BlockKind::FileInfo || (kind.is_data() && self.layouts.len() != 1) {
                let all = || std::iter::once(likely_codec).chain(CODECS.into_iter().flatten()).collect();
                for codec in self.codec.map_or_else(all, |codec| vec![codec]) {
                    if self.learn_from((kind, extent), codec)? {
                        self.codec = Some(codec);
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    /// False if the block makes no sense in this codec.
    fn learn_from(&mut self, block: (BlockKind, Extent), codec: Compression) -> Result<bool> {
        let Self { walk, layouts, info, .. } = self;
        let learnt = walk.read(block, codec, |payload| {
            if block.0 == BlockKind::FileInfo {
                return FileInfo::parse(payload).map(|parsed| *info = Some(parsed));
            }
            let mut fitting = layouts.clone();
            if fitting.is_empty() {
                let encoding = encoding::of_block(block.0, payload).ok_or("the encoding is unknown")?;
                for tags in [TagForm::Absent, TagForm::Plain, TagForm::Compressed] {
                    fitting.extend([true, false].map(|seq_ids| Layout { encoding, tags, seq_ids }));
                }
            }
            let mut cells = Block::default();
            fitting.retain(|layout| layout.decode(payload, &mut cells).is_ok());
            (!fitting.is_empty()).then(|| *layouts = fitting).ok_or("no layout fits")
        })?;
        Ok(learnt.is_some())
    }
}
