//! Measures block sizes, encodings and codecs on one HFile of orders. Times are one thread's CPU time.
//!
//! ```sh
//! tools/orders 2000000 > orders.tsv
//! cargo bench --bench hfile -- orders.tsv                  # the table in docs/hfile.md
//! cargo bench --bench hfile -- orders.tsv 8,FAST_DIFF,LZ4  # KiB a block, encoding, codec
//! ```

use std::hint::black_box;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use cellfs::disk::{Disk, LocalDisk};
use cellfs::hfile::{BlockCache, Caching, Cursor, Origin, Reader, Writer, WriterOptions};
use cellfs::model::{Cell, FamilySchema, Key, KeyBuf, Kind, RowOrder, SeqId, Timestamp};

const FORMATS: &str = "4,FAST_DIFF,NONE 8,FAST_DIFF,NONE 16,FAST_DIFF,NONE 64,FAST_DIFF,NONE \
    8,NONE,NONE 8,ROW_INDEX_V1,NONE 8,PREFIX,NONE 8,DIFF,NONE \
    8,NONE,LZ4 8,FAST_DIFF,LZ4 8,FAST_DIFF,SNAPPY 8,FAST_DIFF,ZSTD 8,FAST_DIFF,GZ \
    16,FAST_DIFF,LZ4 64,FAST_DIFF,LZ4 64,FAST_DIFF,ZSTD 64,NONE,NONE";
const SEEKS: usize = 100_000;
const RUNS: usize = 3;

/// Cells end to end, so that reading them costs the writer what a memstore's would.
#[derive(Default)]
struct Orders {
    bytes: Vec<u8>,
    lengths: Vec<(u16, u16)>,
    /// Rows in random order.
    targets: Vec<KeyBuf>,
}

impl Orders {
    fn load(path: &str) -> Result<Self> {
        let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {path}"))?;
        let mut lines: Vec<&str> = text.lines().collect();
        ensure!(lines.len() > 1, "{path} has no rows");
        let mut columns: Vec<(usize, &str)> = lines.swap_remove(0).split('\t').enumerate().skip(1).collect();
        columns.sort_by_key(|&(_, name)| name);
        lines.sort_unstable();

        let (mut orders, mut key, now) = (Self::default(), KeyBuf::default(), Timestamp::now());
        for line in &lines {
            let fields: Vec<&[u8]> = line.split('\t').map(str::as_bytes).collect();
            for &(position, name) in &columns {
                let value = fields.get(position).context("a row is too short")?;
                key.set(fields[0], b"info", name.as_bytes(), now, Kind::Put);
                orders.bytes.extend([key.as_key().bytes(), value].concat());
                orders.lengths.push((key.as_key().bytes().len().try_into()?, value.len().try_into()?));
            }
        }
        let mut random = fastrand::Rng::with_seed(1);
        let rows = std::iter::repeat_with(|| lines[random.usize(..lines.len())].split('\t').next());
        orders.targets = rows.flatten().take(SEEKS).map(|row| KeyBuf::first_on_row(row.as_bytes())).collect();
        Ok(orders)
    }

    fn write(&self, disk: &LocalDisk, path: &Path, family: &FamilySchema) -> Result<()> {
        disk.remove(path)?;
        let mut options = WriterOptions::new(family, RowOrder::Plain);
        options.cell_seq_ids = false;
        let (mut writer, mut rest) = (Writer::new(disk.create(path)?, options), &self.bytes[..]);
        for &(key_length, value_length) in &self.lengths {
            let (key, value);
            (key, rest) = rest.split_at(key_length.into());
            (value, rest) = rest.split_at(value_length.into());
            writer.append(Cell::new(Key::trusted(key), value, SeqId(0)))?;
        }
        Ok(writer.finish(Origin { max_seq: None, major: false, created: Timestamp::now() })?)
    }

    fn scan(&self, reader: &Arc<Reader>, caching: Caching) -> Result<()> {
        let (mut cursor, mut bytes) = (Cursor::new(Arc::clone(reader), caching), 0);
        cursor.seek(KeyBuf::first_on_row(b"").as_key())?;
        while let Some(cell) = black_box(cursor.current()) {
            bytes += cell.key.bytes().len() + cell.value.len();
            cursor.advance()?;
        }
        ensure!(bytes == self.bytes.len(), "the scan gave other cells");
        Ok(())
    }

    /// Each with a new cursor, as a get has.
    fn seek(&self, reader: &Arc<Reader>, caching: Caching) -> Result<()> {
        for target in self.targets.iter().map(KeyBuf::as_key) {
            let mut cursor = Cursor::new(Arc::clone(reader), caching);
            cursor.seek(target)?;
            ensure!(cursor.current().is_some_and(|cell| cell.key.row() == target.row()), "a row is missing");
        }
        Ok(())
    }
}

#[allow(unsafe_code)]
fn cpu_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live timespec, and the call keeps no copy of it.
    assert_eq!(unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) }, 0);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

fn best_seconds(work: impl Fn() -> Result<()>) -> Result<f64> {
    (0..RUNS).try_fold(f64::MAX, |best, _| {
        let start = cpu_time();
        work()?;
        Ok(best.min((cpu_time() - start).as_secs_f64()))
    })
}

fn measure(orders: &Orders, format: &str) -> Result<()> {
    let [kib, encoding, codec] = format.split(',').collect::<Vec<_>>()[..] else {
        bail!("{format} is not of the form 8,FAST_DIFF,LZ4");
    };
    let mut family = FamilySchema::new("info");
    family.block_size_bytes = kib.parse::<u32>()? << 10;
    (family.encoding, family.compression) = (encoding.parse()?, codec.parse()?);
    let dir = tempfile::tempdir()?;
    let (disk, path) = (LocalDisk::new(dir.path()), Path::new("orders"));

    let millions = orders.lengths.len() as f64 / 1e6;
    let write = millions / best_seconds(|| orders.write(&disk, path, &family))?;
    let reader = Reader::open(disk.open(path)?, Arc::new(BlockCache::new(4 << 30)))?;
    let scan = millions / best_seconds(|| orders.scan(&reader, Caching::Never))?;
    let uncached = 1e6 / SEEKS as f64 * best_seconds(|| orders.seek(&reader, Caching::Never))?;
    orders.scan(&reader, Caching::Keep)?;
    let cached = 1e6 / SEEKS as f64 * best_seconds(|| orders.seek(&reader, Caching::Normal))?;
    let size = reader.size() as f64 / 1e6;
    println!(
        "| {kib} | {encoding} | {codec} | {size:.0} | {write:.1} | {scan:.1} | {cached:.2} | {uncached:.1} |"
    );
    Ok(())
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1).filter(|argument| argument != "--bench");
    let orders = Orders::load(&arguments.next().context("name a file that tools/orders wrote")?)?;
    let chosen = arguments.collect::<Vec<_>>().join(" ");
    println!(
        "| Block, KiB | Encoding | Codec | File, MB | Write, M cells/s | Scan, M cells/s | Cached seek, µs | Uncached seek, µs |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    if chosen.is_empty() { FORMATS } else { &chosen }
        .split_whitespace()
        .try_for_each(|format| measure(&orders, format))
}
