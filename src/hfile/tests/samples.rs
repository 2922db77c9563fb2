//! Files that real HBase wrote. `CELLFS_SAMPLES` names their folder, whose READMEs state these facts.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use super::salvage::{salvaged, tagged_cells};
use super::*;
use crate::disk::LocalDisk;
use crate::error::Error;
use crate::model::RowRange;

fn sample(name: &str) -> PathBuf {
    Path::new(&std::env::var_os("CELLFS_SAMPLES").expect("CELLFS_SAMPLES is set")).join(name)
}

fn open_local(path: &Path) -> Result<Arc<Reader>> {
    Reader::open(LocalDisk::new("").open(path)?, Arc::new(BlockCache::new(64 << 20)))
}

/// All the cells, once the file is verified and each has been found through Bloom filter and index.
fn checked_cells(reader: &Arc<Reader>) -> Vec<OwnedCell> {
    reader.verify().unwrap();
    let cells = scan(reader, Caching::Never).unwrap();
    let ends = cells.first().zip(cells.last()).map(|(first, last)| (first.0.clone(), last.0.clone()));
    assert_eq!(reader.summary().keys, ends);
    let mut cursor = Cursor::new(Arc::clone(reader), Caching::Normal);
    for cell in cells.chunk_by(|left, right| left.0 == right.0).rev().map(|equal| borrowed(&equal[0])) {
        assert!(reader.may_contain(cell.key.row(), Some(cell.key.qualifier())).unwrap());
        cursor.seek(cell.key).unwrap();
        assert_eq!(cursor.current().map(|found| Cell::new(found.key, found.value, found.seq)), Some(cell));
    }
    cells
}

#[test]
#[ignore = "needs CELLFS_SAMPLES"]
fn hudis_files_hold_what_their_readme_says() {
    let long = format!("{}-", "a".repeat(100));
    // The name's end, rows, cells in each, index levels, and what surrounds the number in a row.
    let files = [
        ("9_16KB_NONE_5000", 5000, 1, 1, "", ""),
        ("9_64KB_NONE_5000", 5000, 1, 1, "", ""),
        ("9_16KB_GZ_20000", 20_000, 1, 1, "", ""),
        ("9_512KB_GZ_20000", 20_000, 1, 1, "", ""),
        ("13_16KB_GZ_20000_fake_first_key", 20_000, 1, 1, "", "-abcdefghij"),
        ("13_1KB_GZ_20000_large_keys", 20_000, 1, 2, &long, ""),
        ("13_1KB_GZ_10000_large_keys_deep_index", 10_000, 1, 3, &long, ""),
        ("9_16KB_GZ_200_20_non_unique", 200, 21, 1, "", ""),
        ("9_no_entry", 0, 1, 1, "", ""),
    ];
    assert_eq!(fs::read_dir(sample("public/hudi-rs")).unwrap().count(), files.len());
    for (name, rows, repeats, levels, before, after) in files {
        let reader = open_local(&sample(&format!("public/hudi-rs/hudi_1_0_hbase_2_4_{name}.hfile"))).unwrap();
        let cells = checked_cells(&reader);
        assert_eq!((cells.len(), reader.levels(), reader.summary().max_seq), (rows * repeats, levels, None));
        for (position, (key, value, _)) in cells.into_iter().enumerate() {
            let (number, repeat) = (position / repeats, position % repeats);
            let row = format!("hudi-key-{before}{number:09}{after}");
            let suffix = repeat.checked_sub(1).map_or(String::new(), |repeat| format!("_{repeat}"));
            assert_eq!(key, KeyBuf::new(row.as_bytes(), b"", b"", Timestamp::LATEST, Kind::Put), "{name}");
            assert_eq!(value, format!("hudi-value-{number:09}{suffix}").as_bytes(), "{name}");
        }
    }
}

#[test]
#[ignore = "needs CELLFS_SAMPLES"]
fn system_tables_of_other_versions_read() {
    let namespace = "077a6e561e777ff7d7b235487e686aa9";
    let region = format!("hbase:namespace,,1583413912793.{namespace}.");
    let (old, new) = ("hbase-2.2.3-root/data/hbase", "hbase-main-line/data/hbase");
    let stores = [
        (format!("{old}/meta/1588230740/info"), 10, [&*region; 2], ["regioninfo", "state"]),
        (format!("{old}/meta/1588230740/table"), 2, ["hbase:namespace"; 2], ["state"; 2]),
        (format!("{old}/namespace/{namespace}/info"), 2, ["default", "hbase"], ["d"; 2]),
        (format!("{new}/meta/1588230740/ns"), 2, ["default", "hbase"], ["d"; 2]),
        (format!("{new}/meta/1588230740/table"), 2, ["my_table"; 2], ["state"; 2]),
    ];
    for (store, count, rows, qualifiers) in stores {
        let file = fs::read_dir(sample("public").join(&store)).unwrap().next().unwrap().unwrap();
        let reader = open_local(&file.path()).unwrap();
        assert_eq!(reader.summary().order == RowOrder::Meta, store.contains("/meta/"));
        let cells = checked_cells(&reader);
        assert_eq!(cells.len(), count, "{store}");
        let ends = [cells[0].0.as_key(), cells[count - 1].0.as_key()];
        assert_eq!(ends.map(|key| key.row()), rows.map(str::as_bytes));
        assert_eq!(ends.map(|key| key.qualifier()), qualifiers.map(str::as_bytes));
        if store.ends_with("table") {
            assert_eq!([&cells[0].1, &cells[1].1], [&[8, 0], &[8, 3]]);
        }
    }
}

#[test]
#[ignore = "needs CELLFS_SAMPLES"]
fn version_1_is_refused_by_name() {
    let error = open_local(&sample("public/hbase-test-resources/8e8ab58dcf39412da19833fcd8f687ac")).err();
    assert!(
        matches!(&error, Some(Error::Unsupported(message)) if message.contains("version 1")),
        "{error:?}"
    );
}

/// These trailers have no CRC in the file info, so only their fit with the blocks vouches for them.
#[test]
#[ignore = "needs CELLFS_SAMPLES"]
fn damage_to_hbases_trailer_never_changes_the_cells() {
    for name in ["9_16KB_NONE_5000", "13_1KB_GZ_10000_large_keys_deep_index"] {
        let bytes = fs::read(sample(&format!("public/hudi-rs/hudi_1_0_hbase_2_4_{name}.hfile"))).unwrap();
        let disk = SimDisk::default();
        disk.write(path(), &bytes).unwrap();
        let read = || scan(&open(&disk)?, Caching::Never);
        let (cells, start) = (read().unwrap(), bytes.len() - trailer::TRAILER_BYTES);
        for (offset, bit) in (start..start + 100).flat_map(|offset| (0..8).map(move |bit| (offset, bit))) {
            disk.damage(path(), |bytes| bytes[offset] ^= 1 << bit);
            assert!(read().ok().is_none_or(|read| read == cells), "{name}: byte {offset}, bit {bit}");
            disk.damage(path(), |bytes| bytes[offset] ^= 1 << bit);
        }
    }
}

/// Codec, encoding, tags and sequence ids must all be found by trial.
fn assert_salvaged_without_its_tail(path: &Path) {
    let (reader, bytes) = (open_local(path).unwrap(), fs::read(path).unwrap());
    let family = path.parent().unwrap().file_name().unwrap().to_str().unwrap();
    let cut = &bytes[..reader.trailer.fields.file_info_offset as usize];
    let (found, cells) = salvaged(cut, family, reader.summary().order, &RowRange::default(), None).unwrap();
    assert!(found.lost.is_empty() && cells == tagged_cells(&reader), "{}", path.display());
}

/// No file of version 2 is at hand, so one of version 3 with no tags is given the shorter trailer.
#[test]
#[ignore = "needs CELLFS_SAMPLES"]
fn version_2_3_reads() {
    let (original, disk) =
        (sample("public/hudi-rs/hudi_1_0_hbase_2_4_9_16KB_GZ_20000.hfile"), SimDisk::default());
    let bytes = fs::read(&original).unwrap();
    disk.write(path(), &[&bytes[..bytes.len() - trailer::TRAILER_BYTES + 208], &[3, 0, 0, 2]].concat())
        .unwrap();
    let reader = open(&disk).unwrap();
    assert_eq!(reader.describe()[0].1, "2.3");
    assert!(checked_cells(&reader) == scan(&open_local(&original).unwrap(), Caching::Never).unwrap());
}

/// HBase's `Bytes.toStringBinary`.
fn as_hbase_prints(bytes: &[u8]) -> String {
    let text = |&byte: &u8| match byte {
        b' '..=b'~' if byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\x{byte:02X}"),
    };
    bytes.iter().map(text).collect()
}

#[test]
#[ignore = "needs CELLFS_SAMPLES"]
fn a_clusters_store_files_hold_what_it_scanned() {
    let (dir, archive) = (tempfile::tempdir().unwrap(), sample("hbase-2.6.4-killed.tar.gz"));
    let output = Command::new("tar").arg("-xzvf").arg(archive).current_dir(&dir).output().unwrap();
    assert!(output.status.success());

    let mut lines = BTreeSet::new();
    for name in str::from_utf8(&output.stdout).unwrap().lines() {
        let path = dir.path().join(name);
        if fs::read(&path).is_ok_and(|bytes| bytes.ends_with(&[3, 0, 0, 3])) {
            assert_salvaged_without_its_tail(&path);
            for (key, value, _) in checked_cells(&open_local(&path).unwrap()) {
                let (key, table) = (key.as_key(), name.split('/').nth(3).unwrap());
                let [row, family, qualifier, value] =
                    [key.row(), key.family(), key.qualifier(), &value].map(as_hbase_prints);
                lines.insert((table, format!("{row}\t{family}:{qualifier}\t{}\t{value}", key.timestamp())));
            }
        }
    }
    // A scan leaves out old versions and expired cells, but shows nothing of these tables that is not in a file.
    for table in ["codecs", "encodings", "tags", "deletes", "bulk"] {
        let scanned = fs::read_to_string(dir.path().join(format!("expected/default.{table}.tsv"))).unwrap();
        assert!(!scanned.is_empty());
        for line in scanned.lines() {
            assert!(lines.contains(&(table, line.to_owned())), "{table}: {line}");
        }
    }
}
