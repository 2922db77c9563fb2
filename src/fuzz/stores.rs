//! A whole store, one of whose files is the input: it is opened, read, written and compacted.

use std::path::{Path, PathBuf};

use super::fixture;
use crate::disk::{Disk, SimDisk};
use crate::error::Result;
use crate::model::{Admin, TableName};

fn files_under(disk: &SimDisk, dir: &Path) -> Vec<PathBuf> {
    let files = |entry: crate::disk::DirEntry| {
        let path = dir.join(entry.name);
        if entry.is_dir { files_under(disk, &path) } else { vec![path] }
    };
    disk.list(dir).unwrap().into_iter().flat_map(files).collect()
}

fn segment_path(disk: &SimDisk) -> PathBuf {
    files_under(disk, Path::new("WALs")).pop().unwrap()
}

/// Every file with a dot in its name: descriptors, versions, manifests and references.
fn descriptor_paths(disk: &SimDisk) -> Vec<PathBuf> {
    let mut paths = files_under(disk, Path::new(""));
    paths.retain(|path| {
        !path.starts_with("WALs") && path.file_name().unwrap().as_encoded_bytes().contains(&b'.')
    });
    paths
}

pub fn segments() -> Vec<Vec<u8>> {
    let disk = fixture::disk();
    vec![disk.read(&segment_path(&disk)).unwrap()]
}

/// The first byte picks the file.
pub fn descriptors() -> Vec<Vec<u8>> {
    let disk = fixture::disk();
    let seed = |(choice, path): (u8, PathBuf)| [vec![choice], disk.read(&path).unwrap()].concat();
    (0..).zip(descriptor_paths(&disk)).map(seed).collect()
}

pub fn open_with_segment(bytes: &[u8]) -> Result<()> {
    let disk = fixture::disk();
    disk.damage(&segment_path(&disk), |old| bytes.clone_into(old));
    use_store(&disk)
}

pub fn open_with_descriptor(input: &[u8]) -> Result<()> {
    let Some((&choice, bytes)) = input.split_first() else { return Ok(()) };
    let disk = fixture::disk();
    let paths = descriptor_paths(&disk);
    let path = &paths[usize::from(choice) % paths.len()];
    disk.damage(path, |old| bytes.clone_into(old));
    if path.parent().is_some_and(|dir| dir.ends_with(".tabledesc")) {
        disk.rename(path, &path.with_extension(bytes.len().to_string()))?;
    }
    use_store(&disk)
}

fn use_store(disk: &SimDisk) -> Result<()> {
    let db = fixture::open(disk)?;
    let snapshots = db.snapshots().into_iter().flat_map(|name| TableName::of_snapshot(&name));
    let read = db.tables().into_iter().chain(snapshots).map(|table| fixture::backup(&*db, &table).map(drop));
    let script =
        b"describe 't'; put 't', 'b', 'f:n', 8; major_compact 't'; clone_snapshot 's', 'c'; scan 'c'";
    read.fold(Ok(()), Result::and).and(fixture::run_script(&*db, script))
}
