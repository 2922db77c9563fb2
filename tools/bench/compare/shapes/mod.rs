//! cellfs alone, on tables that are unlike the orders.

mod shape;

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use cellfs::disk::LocalDisk;
use cellfs::engine::{Engine, Options};
use cellfs::model::{Address, CellSink, Column, TableName, Tables};
use fastrand::Rng;

use self::shape::{Contents, Shape};
use crate::daemon::{self, Daemon};
use crate::figures::rate;
use crate::files::{TABLE, TABLE_NAME, read_files, write_each};
use crate::library::FAMILY;
use crate::plan::Plan;
use crate::report::with_unit;
use crate::system::{self, CHUNK_BYTES};
use crate::workload::Unit;

const MAX_READS: usize = 5000;
const HEAD: &str = "| Shape | Import | `put`, streamed | Scan | Random read |\n|---|--:|--:|--:|--:|\n";
const NOTES: &str = "One round each, and bytes are those of values. The import is by `cellfs import`. \
                     Scans and reads each have a new mount,\nand count only the cells that they return.";

/// A Markdown table, if any shape is planned.
pub fn table(plan: &Plan, dir: &Path) -> Result<Option<String>> {
    let mut lines = String::new();
    for &workload in &plan.workloads {
        let Some(shape) = Shape::of(workload) else { continue };
        let (title, unit) = workload.title_and_unit();
        let rates = measure(&Contents::new(shape, plan.orders.rows() / 2), tempfile::tempdir_in(dir)?.path())
            .with_context(|| format!("{workload} failed"))?;
        let bytes = |cells| with_unit(cells * shape.value_bytes as f64, Unit::Bytes);
        let rates = rates.map(|cells| format!("{}, {}/s", with_unit(cells, unit), bytes(cells))).join(" | ");
        eprintln!("  {workload:17} {rates}");
        lines += &format!("| {title} | {rates} |\n");
        system::stop_if_interrupted()?;
    }
    Ok((!lines.is_empty()).then(|| format!("{HEAD}{lines}\n{NOTES}")))
}

/// Cells a second, in the order of the table's columns.
fn measure(contents: &Contents, dir: &Path) -> Result<[f64; 4]> {
    let put = put(contents, tempfile::tempdir_in(dir)?.path())?;
    let import = if contents.shape.files == 1 {
        import(contents, dir)?
    } else {
        load_apart(contents, dir)?;
        import(contents, tempfile::tempdir_in(dir)?.path())?
    };
    delete(contents, dir)?;
    let scan = scan(contents, &remount(contents.shape, dir)?, contents.shape.kept_one_in)?;
    Ok([import, put, scan, read(contents, &remount(contents.shape, dir)?)?])
}

fn create(shape: Shape, dir: &Path) -> Result<Daemon> {
    let daemon = Daemon::start(dir, &[])?;
    let versions = if shape.versions > 1 { format!(" VERSIONS={}", shape.versions) } else { String::new() };
    fs::write(daemon.create_table()?.join("schema"), format!("{FAMILY}{versions}\n"))?;
    Ok(daemon)
}

fn put(contents: &Contents, dir: &Path) -> Result<f64> {
    let (daemon, lines) = (create(contents.shape, dir)?, contents.put_lines());
    let write = || write_each(&daemon.table().join("put"), lines.as_bytes().chunks(CHUNK_BYTES));
    let rate = rate(contents.cells_written(), write)?;
    scan(contents, &daemon, 1).and(Ok(rate))
}

fn import(contents: &Contents, dir: &Path) -> Result<f64> {
    let (shape, store) = (contents.shape, daemon::store_in(dir));
    create(shape, dir)?;
    let input = |file| dir.join(format!("{file}.tsv"));
    (0..shape.files).try_for_each(|file| system::write_lines(&input(file), contents.input(file)))?;
    let rate = rate(contents.cells_written(), || {
        for file in 0..shape.files {
            let mut import = daemon::command("import");
            import.arg(&store).arg(TABLE_NAME).arg(input(file));
            system::output(import.args((shape.versions > 1).then_some("timestamp=time")))?;
        }
        Ok(())
    })?;
    scan(contents, &remount(shape, dir)?, 1).and(Ok(rate))
}

/// Makes the files through the library, since imports would have them merged.
fn load_apart(contents: &Contents, dir: &Path) -> Result<()> {
    let Shape { files, columns, versions, .. } = contents.shape;
    create(contents.shape, dir)?;
    let disk = Arc::new(LocalDisk::new(daemon::store_in(dir)));
    let engine = Engine::open(disk, Options { background: false, ..Options::default() })?;
    for file in 0..files {
        let part = move |sink: &mut dyn CellSink| {
            for row in (file..contents.rows.len()).step_by(files) {
                for column in 0..columns {
                    let (key, name) = (
                        contents.key(row),
                        Column::new(FAMILY.as_bytes(), contents.qualifier(column).as_bytes()),
                    );
                    sink.put(
                        Address::new(key.as_bytes(), &name),
                        None,
                        contents.value(row, column, versions).as_bytes(),
                    )?;
                }
            }
            Ok(())
        };
        engine.load(&TableName::parse(TABLE_NAME)?, &[], vec![Box::new(part)])?;
    }
    engine.close()?;
    let mut found = system::files_in(&daemon::store_in(dir).join(TABLE))?;
    found.retain(|file| file.parent().is_some_and(|family| family.ends_with(FAMILY)));
    ensure!(found.len() == files, "the store has {} files, not {files}", found.len());
    Ok(())
}

/// The unmount flushes the markers to a file of their own.
fn delete(contents: &Contents, dir: &Path) -> Result<()> {
    let doomed = contents.rows.iter().filter(|&row| row % contents.shape.kept_one_in != 0);
    let lines: String = doomed.map(|&row| contents.key(row) + "\n").collect();
    if lines.is_empty() {
        return Ok(());
    }
    let daemon = Daemon::start(dir, &[])?;
    write_each(&daemon.table().join("delete"), lines.as_bytes().chunks(CHUNK_BYTES))
}

/// Read-only, so that no compaction changes the shape.
fn remount(shape: Shape, dir: &Path) -> Result<Daemon> {
    let daemon = Daemon::start(dir, &["--read-only"])?;
    if shape.cold {
        system::evict_from_page_cache(&daemon.store)?;
    }
    Ok(daemon)
}

fn scan(contents: &Contents, daemon: &Daemon, kept_one_in: usize) -> Result<f64> {
    let cells = contents.rows.len().div_ceil(kept_one_in) * contents.shape.columns;
    let checksum = system::checksum_of(contents.output(kept_one_in));
    read_files(cells, &[(daemon.table().join("stream/rows.tsv"), checksum)])
}

/// Reads cells' own files, none of them twice.
fn read(contents: &Contents, daemon: &Daemon) -> Result<f64> {
    let Shape { columns, versions, kept_one_in, value_bytes, .. } = contents.shape;
    let rows = (0..contents.rows.len()).step_by(kept_one_in);
    let mut cells: Vec<_> = rows.flat_map(|row| (0..columns).map(move |column| (row, column))).collect();
    Rng::with_seed(2).shuffle(&mut cells);
    let file_and_value = |&(row, column): &(usize, usize)| {
        let path = format!("rows/{}/{}", contents.key(row), contents.column(column));
        (daemon.table().join(path), contents.value(row, column, versions))
    };
    let reads: Vec<_> = cells.iter().take(MAX_READS).map(file_and_value).collect();
    let mut buffer = vec![0; value_bytes];
    rate(reads.len(), || {
        for (path, value) in &reads {
            File::open(path)?.read_exact(&mut buffer)?;
            ensure!(buffer == value.as_bytes(), "{} has the wrong value", path.display());
        }
        Ok(())
    })
}
