//! From the bytes of each format to staged rows and cells.
//!
//! `text` reads the formats that stream, as they are written. `whole` keeps the others until their end has come.

mod cell_lines;
mod decompress;
mod hfile;
mod json;
mod parquet;
mod parquet_values;
mod tabular;
mod text;
mod whole;
mod xlsx;

use self::cell_lines::{JsonCells, TsvCells};
use self::json::JsonRows;
use self::tabular::Tabular;
use self::text::Text;
use self::whole::Whole;
use super::Options;
use super::file_kind::{FileKind, Format};
use super::shape::Families;
use super::staging::Staging;
use crate::disk::Scratch;
use crate::error::Result;

pub trait Reader: Send {
    fn write(&mut self, offset: u64, bytes: &[u8], staging: &mut Staging) -> Result<()>;

    /// The writer has closed the file. Another may go on with it, if the format allows.
    fn finish(&mut self, staging: &mut Staging) -> Result<()>;
}

pub fn open(
    kind: FileKind,
    options: &Options,
    families: &mut Families,
    scratch: &Scratch,
) -> Result<Box<dyn Reader>> {
    Ok(match kind.format {
        Format::Delimited(_) => {
            Box::new(Text::new(kind, options, Tabular::new(kind.format, options, families)?))
        }
        Format::JsonRows => Box::new(Text::new(kind, options, JsonRows::new(options))),
        Format::TsvCells => Box::new(Text::new(kind, options, TsvCells::new(options))),
        Format::JsonCells => Box::new(Text::new(kind, options, JsonCells::new(options))),
        Format::Parquet => Box::new(Whole::new(&parquet::CONTAINER, options, scratch)?),
        Format::Xlsx => Box::new(Whole::new(&xlsx::CONTAINER, options, scratch)?),
        Format::HFile => Box::new(Whole::new(&hfile::CONTAINER, options, scratch)?),
    })
}
