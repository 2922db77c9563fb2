//! Telling a cellfs store from any other directory, and making one ready.

use std::path::Path;

use prost::Message;

use super::commit::{self, Commit, INTENT};
use super::paths;
use crate::disk::Disk;
use crate::error::{Error, Result, fail};
use crate::proto::{MAGIC, descriptors};

/// Holds the version of cellfs's own formats: the log and the intents.
pub const VERSION_FILE: &str = "cellfs.version";
const NEW_VERSION_FILE: &str = ".cellfs.version";
const VERSION: u32 = 1;
pub const HBASE_VERSION_FILE: &str = "hbase.version";
const HBASE_VERSION: &str = "8";

/// Claims an empty directory, or checks a store and finishes its last commit. Any other directory is
/// refused untouched. Returns true if the store has yet to be [filled](initialize).
pub fn prepare_for_writing(disk: &dyn Disk) -> Result<bool> {
    let root = Path::new("");
    if disk.list(root)?.iter().all(|entry| ["lost+found", NEW_VERSION_FILE].contains(&entry.name.as_str())) {
        write_version(disk)?;
    }
    check_version(disk)?;
    commit::recover(disk)?;
    disk.create_dirs(Path::new(paths::WALS))?;
    Ok(!disk.exists(Path::new(paths::DATA))?)
}

/// Makes the directory a cellfs store.
pub fn write_version(disk: &dyn Disk) -> Result<()> {
    let new = Path::new(NEW_VERSION_FILE);
    disk.remove(new)?;
    disk.write(new, format!("{VERSION}\n").as_bytes())?;
    disk.rename(new, Path::new(VERSION_FILE))?;
    disk.sync_dir(Path::new(""))
}

pub fn prepare_for_reading(disk: &dyn Disk) -> Result<()> {
    check_version(disk)?;
    if disk.exists(Path::new(INTENT))? {
        fail!(
            Refused,
            "the store crashed in the middle of a commit: mount it once without --read-only to finish that"
        );
    }
    Ok(())
}

/// Adds the files that make a directory an HBase root.
pub fn initialize(commit: &mut Commit) -> Result<()> {
    let id = format!("{:032x}", fastrand::u128(..));
    let id = [&id[..8], &id[8..12], &id[12..16], &id[16..20], &id[20..]].join("-");
    commit.write(Path::new("hbase.id"), &text_file(id))?;
    write_hbase_version(commit)?;
    commit.create_dir(Path::new(paths::ARCHIVE));
    Ok(())
}

pub fn write_hbase_version(commit: &mut Commit) -> Result<()> {
    commit.write(Path::new(HBASE_VERSION_FILE), &text_file(HBASE_VERSION.to_owned()))
}

pub fn check_hbase_version(disk: &dyn Disk) -> Result<()> {
    let path = Path::new(HBASE_VERSION_FILE);
    if disk.read(path)? != text_file(HBASE_VERSION.to_owned()) {
        return Err(Error::corrupt(path, 0, format!("it does not hold version {HBASE_VERSION}")));
    }
    Ok(())
}

fn text_file(text: String) -> Vec<u8> {
    [MAGIC, &descriptors::Text { text }.encode_to_vec()].concat()
}

pub fn check_version(disk: &dyn Disk) -> Result<()> {
    let path = Path::new(VERSION_FILE);
    if !disk.exists(path)? {
        fail!(
            Invalid,
            "this is not a cellfs store (it has no {VERSION_FILE}), and a new one needs an empty directory"
        );
    }
    match String::from_utf8_lossy(&disk.read(path)?).trim().parse() {
        Ok(VERSION) => Ok(()),
        Ok(other) => fail!(
            Unsupported,
            "the store has format version {other}, and this cellfs reads version {VERSION}"
        ),
        Err(_) => Err(Error::corrupt(path, 0, "it holds no version number")),
    }
}
