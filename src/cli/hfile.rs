//! `cellfs hfile`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use crate::disk::{Disk, LocalDisk};
use crate::formats::lines::write_raw_cell;
use crate::hfile::{BlockCache, Caching, Cursor, Reader};
use crate::model::KeyBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// An HFile, written by cellfs or by HBase
    file: PathBuf,
    /// Print its trailer and file info instead, as lines of name and value
    #[arg(long, short)]
    meta: bool,
    /// Check every block instead, and print nothing if all are sound
    #[arg(long, conflicts_with = "meta")]
    verify: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let reader = Reader::open(LocalDisk::new("").open(&arguments.file)?, Arc::new(BlockCache::new(1 << 20)))?;
    let mut out = BufWriter::with_capacity(128 << 10, io::stdout().lock());
    if arguments.verify {
        reader.verify()?;
    } else if arguments.meta {
        reader.describe().iter().try_for_each(|(name, value)| writeln!(out, "{name} {value}"))?;
    } else {
        let (mut cursor, mut line) = (Cursor::new(reader, Caching::Never), Vec::new());
        cursor.seek(KeyBuf::first_on_row(b"").as_key())?;
        while let Some(cell) = cursor.current() {
            line.clear();
            write_raw_cell(&mut line, cell);
            out.write_all(&line)?;
            cursor.advance()?;
        }
    }
    Ok(out.flush()?)
}
