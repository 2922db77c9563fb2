//! A store file on its way into a commit.

use std::sync::Arc;

use super::Staged;
use crate::disk::Disk;
use crate::error::Result;
use crate::hfile::{Block, Origin, Writer, WriterOptions};
use crate::model::Cell;

/// An HFile being written under `.tmp/`.
pub struct NewFile {
    staged: Staged,
    writer: Writer,
}

impl NewFile {
    pub fn create(disk: &Arc<dyn Disk>, options: WriterOptions) -> Result<Self> {
        let (staged, file) = Staged::create(disk)?;
        Ok(Self { staged, writer: Writer::new(file, options) })
    }

    #[inline]
    pub fn append(&mut self, cell: Cell<'_>) -> Result<()> {
        self.writer.append(cell)
    }

    pub fn append_all(&mut self, cells: &Block) -> Result<()> {
        cells.stretch(0).map_or(Ok(()), |cells| self.writer.append_all(cells))
    }

    pub fn finish(self, origin: Origin) -> Result<Staged> {
        self.writer.finish(origin).map(|()| self.staged)
    }
}
