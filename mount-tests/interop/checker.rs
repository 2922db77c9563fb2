//! HBase's verdict on any list of HFiles. `CheckHFiles.java` says what it checks.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cellfs::disk::{Disk, LocalDisk};
use cellfs::hfile::{BlockCache, Caching, Cursor, Reader};
use cellfs::model::{Cell, KeyBuf};

use crate::java;

/// Panics unless HBase finds each file sound, and reads from it what cellfs reads. Starts one JVM.
pub fn assert_hbase_agrees(files: &[PathBuf]) {
    assert!(!files.is_empty(), "there are no files to check");
    let faults = faults(files);
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// A line for each file that HBase rejects, or reads differently from cellfs.
pub fn faults(files: &[PathBuf]) -> Vec<String> {
    let dir = tempfile::tempdir().unwrap();
    let arguments = [dir.path()].into_iter().chain(files.iter().map(PathBuf::as_path));
    let verdicts = java::run(dir.path(), "CheckHFiles.java", arguments);
    assert_eq!(verdicts.lines().count(), files.len(), "{verdicts}");

    let mut faults = Vec::new();
    for (number, (file, verdict)) in files.iter().zip(verdicts.lines()).enumerate() {
        let from_hbase = |extension| std::fs::read(dir.path().join(format!("{number}.{extension}"))).unwrap();
        let fault = if verdict != "ok" {
            verdict
        } else if from_hbase("cells") != dump(&open(file)) {
            "HBase reads other cells"
        } else if from_hbase("mid") != open(file).mid_row().unwrap().unwrap_or_default() {
            "HBase would split it at another row"
        } else {
            continue;
        };
        faults.push(format!("{}: {fault}", file.display()));
    }
    faults
}

pub fn open(file: &Path) -> Arc<Reader> {
    Reader::open(LocalDisk::new("").open(file).unwrap(), Arc::new(BlockCache::new(16 << 20))).unwrap()
}

/// Every cell, as [`put_cell`] gives it.
pub fn dump(reader: &Arc<Reader>) -> Vec<u8> {
    reader.verify().unwrap();
    let (mut cursor, mut out) = (Cursor::new(Arc::clone(reader), Caching::Never), Vec::new());
    cursor.seek(KeyBuf::first_on_row(b"").as_key()).unwrap();
    while let Some(cell) = cursor.current() {
        put_cell(&mut out, cell);
        cursor.advance().unwrap();
    }
    out
}

/// The form in which cells pass to and from the Java programs: a KeyValue, then an `i64` sequence id.
pub fn put_cell(out: &mut Vec<u8>, Cell { key, value, seq, .. }: Cell<'_>) {
    let lengths = [key.bytes(), value].map(|field| (field.len() as u32).to_be_bytes());
    out.extend([lengths.as_flattened(), key.bytes(), value, &seq.0.to_be_bytes()].concat());
}
