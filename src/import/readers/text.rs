//! The formats that are read line by line, compressed or not.

use super::Reader;
use super::decompress::Decompressor;
use crate::error::{Result, fail};
use crate::formats::splitter::{Record, Splitter};
use crate::import::Options;
use crate::import::file_kind::FileKind;
use crate::import::spooled::out_of_order;
use crate::import::staging::Staging;

/// How files begin that are often given a text file's name, and the extension that each should have.
const SIGNATURES: [(&[u8], &str); 4] = [
    (b"\x1f\x8b", ".gz"),
    (b"\x28\xb5\x2f\xfd", ".zst"),
    (b"PAR1\x15", ".parquet"),
    (b"PK\x03\x04", ".xlsx"),
];

/// What the lines of a format mean.
pub trait Lines: Send {
    fn read(&mut self, record: &Record<'_>, staging: &mut Staging) -> Result<()>;
}

pub struct Text<L> {
    size: u64,
    decompressor: Option<Decompressor>,
    splitter: Splitter,
    lines: L,
}

impl<L: Lines> Text<L> {
    pub fn new(kind: FileKind, options: &Options, lines: L) -> Self {
        let (decompressor, splitter) =
            (kind.compression.map(Decompressor::new), Splitter::new(options.syntax(kind.format)));
        Self { size: 0, decompressor, splitter, lines }
    }
}

impl<L: Lines> Reader for Text<L> {
    fn write(&mut self, offset: u64, bytes: &[u8], staging: &mut Staging) -> Result<()> {
        if offset != self.size {
            return Err(out_of_order());
        }
        self.size += bytes.len() as u64;
        let mut split =
            |text: &[u8]| self.splitter.push(text, |record| stage(&mut self.lines, record, staging));
        if let Some(decompressor) = &mut self.decompressor {
            return decompressor.push(bytes, &mut split);
        }
        if let Some((_, extension)) =
            SIGNATURES.iter().find(|(start, _)| offset == 0 && bytes.starts_with(start))
        {
            fail!(
                Invalid,
                "this is no text, and begins as a {extension} file does: end its name in {extension}"
            );
        }
        split(bytes)
    }

    fn finish(&mut self, staging: &mut Staging) -> Result<()> {
        self.decompressor.as_ref().map_or(Ok(()), Decompressor::check_ended)?;
        self.splitter.flush(|record| stage(&mut self.lines, record, staging))
    }
}

#[inline]
fn stage(lines: &mut impl Lines, record: &Record<'_>, staging: &mut Staging) -> Result<()> {
    staging.record(record.line, |staging| lines.read(record, staging))
}
