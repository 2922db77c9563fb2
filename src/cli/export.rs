//! `cellfs export`.
//!
//! `LOST` is written first and removed last, so an export that has none is whole, however it ended. Each file
//! gets its name once it is synced.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Error, Result, ensure};

use super::losses::{self, PARTIAL_RESCUE};
use super::place::{self, CHUNK_BYTES, Mode, Place, Purpose, TreePath};
use super::store;
use crate::formats::lines::write_loss;
use crate::model::{Loss, RowRange, TableName};

const LOST: &str = "LOST";

#[derive(clap::Args)]
pub struct Arguments {
    /// A mount point, or a store's directory
    place: PathBuf,
    /// A new or empty directory, for NAMESPACE/TABLE/schema and cells.tsv. LOST names what could not be read
    out: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let out = &store::resolve(&arguments.out)?;
    store::check_outside_root(out, &store::resolve(&arguments.place)?)?;
    let is_in_use = out.read_dir().is_ok_and(|mut entries| entries.next().is_some());
    ensure!(
        !is_in_use,
        "{} is not empty, and an export replaces nothing: name a new directory",
        out.display()
    );

    let lost = place::with(&arguments.place, Purpose::Read, |place| {
        store::create_dir(out)?;
        out.parent().map_or(Ok(()), sync_dir)?;
        write_lost(out, b"the export did not finish\n")?;
        export_all(place, out)
    })?;
    if lost.is_empty() {
        fs::remove_file(out.join(LOST)).with_context(|| cannot_write(out))?;
        return sync_dir(out).map(|()| ExitCode::SUCCESS);
    }
    let mut text = Vec::new();
    for (table, loss) in &lost {
        eprintln!("cellfs: table {table} is not exported whole: {loss}");
        write!(text, "{table}\t")?;
        write_loss(&mut text, loss);
    }
    write_lost(out, &text)?;
    Ok(ExitCode::from(PARTIAL_RESCUE))
}

/// Returns what could not be read.
fn export_all(place: &dyn Place, out: &Path) -> Result<Vec<(String, Loss)>> {
    let mut namespaces = place.list(&TreePath::data())?;
    namespaces.retain(|namespace| namespace != TableName::SYSTEM_NAMESPACE);
    let mut lost = losses::at_open(place)?;
    for namespace in namespaces {
        let namespace_dir = out.join(if namespace == LOST { "%4COST" } else { &namespace });
        make_dir(&namespace_dir)?;
        for name in place.list(&TreePath::data().join(&namespace))? {
            let (table, dir) = (TableName::new(&namespace, &name)?, namespace_dir.join(name));
            make_dir(&dir)?;
            let losses = export_table(place, &TreePath::table(&table), &dir)?;
            lost.extend(losses.into_iter().map(|loss| (table.to_string(), loss)));
        }
    }
    Ok(lost)
}

fn export_table(place: &dyn Place, table: &TreePath, dir: &Path) -> Result<Vec<Loss>> {
    let (stream, mut losses) = (table.join("stream"), Ok(Vec::new()));
    // Salvaging reads everything twice, so it waits for a failure.
    if copy(place, &stream, dir, "cells.tsv")?.is_some() {
        let query = stream.join("salvage");
        losses = copy(place, &query, dir, "cells.tsv")?.map_or_else(|| losses::of(place, &query), Err);
    }
    // Families are only ever added, so a schema that is read later has all those of the cells.
    let schema_failure = copy(place, table, dir, "schema")?;
    let everything = |cause| vec![Loss { rows: RowRange::default(), cause: format!("{cause:#}") }];
    Ok(losses.and_then(|losses| schema_failure.map_or(Ok(losses), Err)).unwrap_or_else(everything))
}

/// Fails if the copy cannot be written. If the original cannot be read it returns why, and keeps nothing.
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
            Err(cause) => return Ok(Some(cause)),
        }
    }
}

fn write_lost(out: &Path, text: &[u8]) -> Result<()> {
    let mut lost = Draft::create(out, LOST)?;
    lost.write(text)?;
    lost.keep_as(LOST)
}

/// A file under a hidden name, which is removed unless it is kept.
struct Draft<'a> {
    dir: &'a Path,
    file: tempfile::NamedTempFile,
}

impl<'a> Draft<'a> {
    fn create(dir: &'a Path, name: &str) -> Result<Self> {
        let file =
            tempfile::Builder::new().prefix(&format!(".{name}.")).make_in(dir, |path| File::create_new(path));
        Ok(Self { dir, file: file.with_context(|| cannot_write(dir))? })
    }

    fn write(&mut self, data: &[u8]) -> Result<()> {
        self.file.as_file().write_all(data).with_context(|| cannot_write(self.dir))
    }

    fn keep_as(self, name: &str) -> Result<()> {
        let kept =
            self.file.as_file().sync_all().and_then(|()| Ok(self.file.persist(self.dir.join(name))?));
        kept.with_context(|| cannot_write(self.dir))?;
        sync_dir(self.dir)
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
