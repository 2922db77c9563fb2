//! `cellfs export`.
//!
//! `LOST` is written first and removed last, so an export that has none is whole, however it ended. Each file
//! gets its name once it is synced.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Error, Result, ensure};

use super::place::{self, CHUNK_BYTES, Mode, Place, Purpose, TreePath};
use super::store;
use crate::model::TableName;

const LOST: &str = "LOST";
const PARTIAL_RESCUE: u8 = 3;

#[derive(clap::Args)]
pub struct Arguments {
    /// A mount point, or a store's directory
    place: PathBuf,
    /// A new or empty directory, for NAMESPACE/TABLE/schema and cells.tsv. LOST names what could not be read
    out: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let out = &store::resolve(&arguments.out)?;
    let is_in_use = out.read_dir().is_ok_and(|mut entries| entries.next().is_some());
    ensure!(
        !is_in_use,
        "{} is not empty, and an export replaces nothing: name a new directory",
        out.display()
    );

    let lost = place::with(&arguments.place, Purpose::Read, |place| {
        store::create_dir(out)?;
        out.parent().map_or(Ok(()), sync_dir)?;
        write_lost(out, "the export did not finish\n")?;
        export_all(place, out)
    })?;
    if lost.is_empty() {
        fs::remove_file(out.join(LOST)).with_context(|| cannot_write(out))?;
        return sync_dir(out).map(|()| ExitCode::SUCCESS);
    }
    write_lost(out, &lost.iter().map(|(table, cause)| format!("{table}\t{cause:#}\n")).collect::<String>())?;
    lost.iter()
        .for_each(|(table, cause)| eprintln!("cellfs: table {table} is not exported whole: {cause:#}"));
    Ok(ExitCode::from(PARTIAL_RESCUE))
}

/// Returns the tables that could not be read to their end.
fn export_all(place: &dyn Place, out: &Path) -> Result<Vec<(TableName, Error)>> {
    let mut namespaces = place.list(&TreePath::data())?;
    namespaces.retain(|namespace| namespace != TableName::SYSTEM_NAMESPACE);
    let mut lost = Vec::new();
    for namespace in namespaces {
        let namespace_dir = out.join(if namespace == LOST { "%4COST" } else { &namespace });
        make_dir(&namespace_dir)?;
        for name in place.list(&TreePath::data().join(&namespace))? {
            let (table, dir) = (TableName::new(&namespace, &name)?, namespace_dir.join(name));
            make_dir(&dir)?;
            // Families are only ever added, so a schema that is read later has all those of the cells.
            let cells = copy(place, &TreePath::table(&table).join("stream"), &dir, "cells.tsv")?;
            let schema = copy(place, &TreePath::table(&table), &dir, "schema")?;
            lost.extend(cells.or(schema).map(|cause| (table, cause)));
        }
    }
    Ok(lost)
}

/// Fails if the copy cannot be written. If the original cannot be read it returns why, and keeps what came before.
fn copy(place: &dyn Place, from: &TreePath, dir: &Path, name: &str) -> Result<Option<Error>> {
    let mut original = match place.open(&from.join(name), Mode::READ) {
        Ok(original) => original,
        Err(cause) => return Ok(Some(cause)),
    };
    let (mut copy, mut buffer) = (Draft::create(dir, name)?, vec![0; CHUNK_BYTES]);
    loop {
        match original.read(&mut buffer) {
            Ok(0) => return copy.keep_as(name).map(|()| None),
            Ok(length) => copy.write(&buffer[..length])?,
            Err(cause) => return copy.keep_whole_lines_as(&format!("partial.{name}")).map(|()| Some(cause)),
        }
    }
}

fn write_lost(out: &Path, text: &str) -> Result<()> {
    let mut lost = Draft::create(out, LOST)?;
    lost.write(text.as_bytes())?;
    lost.keep_as(LOST)
}

/// A file under a hidden name, which is removed unless it is kept.
struct Draft<'a> {
    dir: &'a Path,
    file: tempfile::NamedTempFile,
    bytes: u64,
    bytes_in_whole_lines: u64,
}

impl<'a> Draft<'a> {
    fn create(dir: &'a Path, name: &str) -> Result<Self> {
        let file =
            tempfile::Builder::new().prefix(&format!(".{name}.")).make_in(dir, |path| File::create_new(path));
        Ok(Self { dir, file: file.with_context(|| cannot_write(dir))?, bytes: 0, bytes_in_whole_lines: 0 })
    }

    fn write(&mut self, data: &[u8]) -> Result<()> {
        if let Some(last) = memchr::memrchr(b'\n', data) {
            self.bytes_in_whole_lines = self.bytes + last as u64 + 1;
        }
        self.bytes += data.len() as u64;
        self.file.as_file().write_all(data).with_context(|| cannot_write(self.dir))
    }

    fn keep_as(self, name: &str) -> Result<()> {
        let kept =
            self.file.as_file().sync_all().and_then(|()| Ok(self.file.persist(self.dir.join(name))?));
        kept.with_context(|| cannot_write(self.dir))?;
        sync_dir(self.dir)
    }

    /// A line that is cut short would read as a shorter value.
    fn keep_whole_lines_as(self, name: &str) -> Result<()> {
        if self.bytes_in_whole_lines == 0 {
            return Ok(());
        }
        self.file.as_file().set_len(self.bytes_in_whole_lines).with_context(|| cannot_write(self.dir))?;
        self.keep_as(name)
    }
}

fn make_dir(dir: &Path) -> Result<()> {
    fs::create_dir(dir).with_context(|| format!("cannot create {}", dir.display()))?;
    dir.parent().map_or(Ok(()), sync_dir)
}

fn sync_dir(dir: &Path) -> Result<()> {
    File::open(dir).and_then(|dir| dir.sync_all()).with_context(|| cannot_write(dir))
}

fn cannot_write(dir: &Path) -> String {
    format!("cannot write to {}", dir.display())
}
