//! Each side reads the other's HFiles, in every form that both have.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use cellfs::codec::{Compressor, decompress};
use cellfs::disk::{Disk, LocalDisk};
use cellfs::hfile::{Caching, Cursor, Origin, Writer, WriterOptions};
use cellfs::model::{Cell, Compression, FamilySchema, KeyBuf, Kind, RowOrder, SeqId, Timestamp};

use crate::checker::{self, assert_hbase_agrees};
use crate::java;

const ENCODINGS: [&str; 5] = ["NONE", "PREFIX", "DIFF", "FAST_DIFF", "ROW_INDEX_V1"];
/// Maven has no LZO or Brotli codec for this HBase.
const CODECS: [&str; 5] = ["NONE", "GZ", "SNAPPY", "LZ4", "ZSTD"];
const BLOOMS: [&str; 3] = ["NONE", "ROW", "ROWCOL"];

struct Cells {
    order: RowOrder,
    cells: Vec<(KeyBuf, Vec<u8>, SeqId)>,
}

impl Cells {
    /// Every kind of cell, with shared prefixes, equal keys, and a value that spans several codec chunks.
    fn random(count: usize, order: RowOrder) -> Self {
        use Kind::*;
        let random = &mut fastrand::Rng::with_seed(count as u64);
        let text = |random: &mut fastrand::Rng, usual_length: usize| -> Vec<u8> {
            let length =
                if random.u8(..50) == 0 { random.usize(..300) } else { random.usize(..=usual_length) };
            (0..length).map(|_| b"\0,ab\x80\xff"[random.usize(..6)]).collect()
        };
        let mut cells = Vec::new();
        for number in 0..count {
            let markers = [Delete, DeleteColumn, DeleteFamily, DeleteFamilyVersion];
            let kind = *markers.get(random.usize(..30)).unwrap_or(&Put);
            let row = [b"t,", &*text(random, count.ilog10() as usize + 3), b",1"].concat();
            let qualifier = if kind.covers_family() { Vec::new() } else { text(random, 2) };
            let timestamp =
                if random.bool() { 1_800_000_000_000 } else { random.i64(0..) >> random.u8(..63) };
            let value = match number {
                0 => (0..600_000).map(|_| random.u8(..)).collect(),
                _ => text(random, 2),
            };
            let seq = SeqId(random.u64(..) >> random.u8(4..64));
            cells.push((KeyBuf::new(&row, b"info", &qualifier, Timestamp(timestamp), kind), value, seq));
        }
        cells.sort_by(|left, right| order.keys(left.0.as_key(), right.0.as_key()).then(right.2.cmp(&left.2)));
        Self { order, cells }
    }

    fn iter(&self) -> impl Iterator<Item = Cell<'_>> {
        self.cells.iter().map(|(key, value, seq)| Cell::new(key.as_key(), value, *seq))
    }

    fn dump(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.iter().for_each(|cell| checker::put_cell(&mut out, cell));
        out
    }

    /// `form` is the file's name, and gives encoding, codec, Bloom filter, block size and origin.
    fn write(&self, dir: &Path, form: &str) -> PathBuf {
        let [encoding, codec, bloom, block_size, origin] = form.split('-').collect::<Vec<_>>()[..] else {
            panic!("{form} is malformed");
        };
        let family = FamilySchema {
            encoding: encoding.parse().unwrap(),
            compression: codec.parse().unwrap(),
            bloom: bloom.parse().unwrap(),
            block_size_bytes: block_size.parse().unwrap(),
            ..FamilySchema::new("info")
        };
        let mut options = WriterOptions::new(&family, self.order);
        options.cell_seq_ids = origin != "bulk";
        let max_seq = options.cell_seq_ids.then_some(SeqId(1 << 60));
        let mut writer = Writer::new(LocalDisk::new(dir).create(Path::new(form)).unwrap(), options);
        self.iter().for_each(|cell| writer.append(cell).unwrap());
        writer.finish(Origin { max_seq, major: false, created: Timestamp::now() }).unwrap();
        dir.join(form)
    }
}

/// Each encoding with each codec, and so with each Bloom filter and block size.
fn forms() -> impl Iterator<Item = String> {
    ENCODINGS.into_iter().enumerate().flat_map(|(shift, encoding)| {
        CODECS.into_iter().enumerate().map(move |(number, codec)| {
            let (bloom, block_size) = (BLOOMS[shift % 3], [100, 1500, 65536][number % 3]);
            format!("{encoding}-{codec}-{bloom}-{block_size}")
        })
    })
}

fn index_levels(file: &Path) -> u32 {
    let description = checker::open(file).describe();
    description.into_iter().find(|(name, _)| name == "index_levels").unwrap().1.parse().unwrap()
}

#[test]
#[ignore = "needs Java and HBase's jars"]
fn hbase_reads_our_files() {
    let dir = tempfile::tempdir().unwrap();
    let (dir, cells) = (dir.path(), Cells::random(3000, RowOrder::Plain));
    let mut files: Vec<PathBuf> = forms().map(|form| cells.write(dir, &format!("{form}-flush"))).collect();
    assert!(files.iter().all(|file| checker::dump(&checker::open(file)) == cells.dump()));
    assert!((1..=3).all(|levels| files.iter().any(|file| index_levels(file) == levels)));

    let many = Cells::random(120_000, RowOrder::Plain);
    files.extend([
        cells.write(dir, "FAST_DIFF-NONE-ROW-4096-bulk"),
        cells.write(dir, "NONE-NONE-ROW-4096-bulk"),
        many.write(dir, "FAST_DIFF-NONE-ROW-4096-many"),
        many.write(dir, "FAST_DIFF-NONE-ROWCOL-4096-many"),
        Cells::random(3000, RowOrder::Meta).write(dir, "ROW_INDEX_V1-NONE-NONE-500-meta"),
        Cells::random(1, RowOrder::Plain).write(dir, "FAST_DIFF-NONE-ROW-4096-one"),
        Cells::random(0, RowOrder::Plain).write(dir, "FAST_DIFF-SNAPPY-ROW-4096-empty"),
    ]);

    // One wrong checksum shows that HBase is testing them. It ends the block whose size is at byte 8.
    let (mut bytes, damaged) = (fs::read(&files[0]).unwrap(), dir.join("damaged"));
    let end = 33 + u32::from_be_bytes(bytes[8..12].try_into().unwrap()) as usize;
    bytes[end - 1] ^= 1;
    fs::write(&damaged, bytes).unwrap();
    files.push(damaged.clone());
    assert_eq!(checker::faults(&files).join("\n"), format!("{}: a checksum is wrong", damaged.display()));
}

#[test]
#[ignore = "needs Java and HBase's jars"]
fn we_read_hbases_files() {
    let dir = tempfile::tempdir().unwrap();
    let (plain, meta) = (Cells::random(3000, RowOrder::Plain), Cells::random(3000, RowOrder::Meta));
    fs::write(dir.path().join("plain.cells"), plain.dump()).unwrap();
    fs::write(dir.path().join("meta.cells"), meta.dump()).unwrap();

    let mut names: Vec<String> = forms().map(|form| format!("{form}-CRC32C-untagged-plain")).collect();
    for encoding in ENCODINGS {
        names.push(format!("{encoding}-NONE-ROW-65536-CRC32-tagged-plain"));
        names.push(format!("{encoding}-NONE-ROW-65536-NULL-dictionary-plain"));
    }
    names.push("NONE-NONE-ROWPREFIX_FIXED_LENGTH-1500-CRC32C-untagged-plain".into());
    names.push("ROW_INDEX_V1-NONE-ROWCOL-500-CRC32C-untagged-meta".into());
    let files: Vec<PathBuf> = names.iter().map(|name| dir.path().join(name)).collect();
    java::run(dir.path(), "WriteHFiles.java", &files);
    assert!(files.iter().any(|file| index_levels(file) >= 3));

    for (name, file) in names.iter().zip(&files) {
        let (reader, cells) = (checker::open(file), if name.ends_with("meta") { &meta } else { &plain });
        assert_eq!(reader.summary().order, cells.order, "{name}");
        assert!(checker::dump(&reader) == cells.dump(), "{name}");
        let mut cursor = Cursor::new(reader.clone(), Caching::Normal);
        for Cell { key, .. } in cells.iter() {
            assert!(reader.may_contain(key.row(), Some(key.qualifier())).unwrap(), "{name}: {key:?}");
            cursor.seek(key).unwrap();
            assert_eq!(cursor.current().map(|cell| cell.key), Some(key), "{name}");
        }
        let absent = cells.iter().map(|cell| [cell.key.row(), b"?"].concat());
        let passed = absent.filter(|row| reader.may_contain(row, Some(b"?")).unwrap()).count();
        let filters = ["ROW", "ROWCOL"].contains(&name.split('-').nth(2).unwrap());
        assert_eq!(passed < 600, filters, "{name}: {passed} absent rows pass");
    }
}

#[test]
#[ignore = "needs Java, HBase's jars and CELLFS_SAMPLES"]
fn both_read_the_same_from_a_real_clusters_files() {
    let samples = PathBuf::from(std::env::var_os("CELLFS_SAMPLES").expect("CELLFS_SAMPLES is set"));
    let (dir, archive) = (tempfile::tempdir().unwrap(), samples.join("hbase-2.6.4-killed.tar.gz"));
    let output = Command::new("tar").arg("-xzvf").arg(archive).current_dir(&dir).output().unwrap();
    assert!(output.status.success());
    let paths = str::from_utf8(&output.stdout).unwrap().lines().map(|name| dir.path().join(name));
    let is_hfile = |path: &PathBuf| fs::read(path).is_ok_and(|bytes| bytes.ends_with(&[3, 0, 0, 3]));
    assert_hbase_agrees(&paths.filter(is_hfile).collect::<Vec<_>>());
}

#[test]
#[ignore = "needs Java and HBase's jars"]
fn lzo_streams_pass_to_and_from_aircompressor() {
    let (dir, plain) = (tempfile::tempdir().unwrap(), Cells::random(20_000, RowOrder::Plain).dump());
    let [ours, decoded, theirs] = ["ours", "decoded", "theirs"].map(|name| dir.path().join(name));
    let mut stored = Vec::new();
    Compressor::new(Compression::Lzo).unwrap().compress(&plain, &mut stored);
    fs::write(&ours, stored).unwrap();
    java::run(dir.path(), "RecodeLzo.java", [&ours, &decoded, &theirs]);
    assert!(fs::read(decoded).unwrap() == plain);

    let mut read = vec![0; plain.len()];
    decompress(Compression::Lzo, &fs::read(theirs).unwrap(), &mut read).unwrap();
    assert!(read == plain);
}
