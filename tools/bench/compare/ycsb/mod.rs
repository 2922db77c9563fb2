//! YCSB's core mixes, as lists of operations that [`mount`] and `tools/peers/Ycsb.java` both run.
//!
//! A value starts with its key and its field's number, so a read can be checked whatever other clients
//! write meanwhile. The rest of it depends on the round alone, so afterwards each write must be found.

pub mod mount;
mod zipfian;

use std::fmt;
use std::iter::once;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fastrand::Rng;

use self::zipfian::Zipfian;
use crate::plan::Plan;
use crate::system;
use crate::workload::Workload::{self, *};

const FIELDS: usize = 10;
const VALUE_BYTES: usize = 100;
const MAX_SCAN_ROWS: usize = 100;
/// YCSB draws ranks among this many items, whatever the table's size, and hashes them onto its records.
const SCRAMBLED_ITEMS: u64 = 10_000_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mix {
    A,
    B,
    C,
    D,
    E,
    F,
}

#[derive(Clone, Copy)]
pub struct Run {
    mix: Mix,
    clients: usize,
    /// Major compactions run throughout, and the figure is the 99th percentile of latency.
    compacting: bool,
}

impl Run {
    pub fn of(workload: Workload) -> Option<Self> {
        let mix = match workload {
            YcsbA | YcsbA8 | YcsbTail | YcsbTail8 => Mix::A,
            YcsbB | YcsbB8 => Mix::B,
            YcsbC | YcsbC8 => Mix::C,
            YcsbD | YcsbD8 => Mix::D,
            YcsbE | YcsbE8 => Mix::E,
            YcsbF | YcsbF8 => Mix::F,
            _ => return None,
        };
        let many = matches!(workload, YcsbA8 | YcsbB8 | YcsbC8 | YcsbD8 | YcsbE8 | YcsbF8 | YcsbTail8);
        Some(Self {
            mix,
            clients: if many { 8 } else { 1 },
            compacting: matches!(workload, YcsbTail | YcsbTail8),
        })
    }

    /// Of all clients together: a second or two of HBase's time.
    fn operations(self) -> usize {
        let of_gets = if self.clients > 1 || self.compacting { 12_000 } else { 6_000 };
        if self.mix == Mix::E { of_gets / 4 } else { of_gets }
    }
}

/// Those that are to run, in order.
pub fn workloads(plan: &Plan) -> Vec<Workload> {
    plan.workloads.iter().copied().filter(|&workload| Run::of(workload).is_some()).collect()
}

/// A read, and then a write. Either may be absent.
pub struct Operation {
    key: String,
    read: Option<Read>,
    /// Fields by number, with their values.
    writes: Vec<(usize, String)>,
}

#[derive(Clone, Copy)]
enum Read {
    Row,
    /// From the key on. The table has at least as many.
    Rows(usize),
}

/// As `Ycsb.java` reads it.
impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.read {
            None => write!(f, "{}\tnone", self.key),
            Some(Read::Row) => write!(f, "{}\trow", self.key),
            Some(Read::Rows(rows)) => write!(f, "{}\t{rows}", self.key),
        }?;
        self.writes.iter().try_for_each(|(field, value)| write!(f, "\tfield{field}\t{value}"))
    }
}

/// The table before any mix has run.
pub struct Records {
    sorted_keys: Vec<String>,
    popularity: Zipfian,
    age: Zipfian,
}

impl Records {
    pub fn new(plan: &Plan) -> Self {
        let count = plan.orders.rows() as u64 / 20;
        let mut sorted_keys: Vec<String> = (0..count).map(key).collect();
        sorted_keys.sort_unstable();
        Self { sorted_keys, popularity: Zipfian::new(SCRAMBLED_ITEMS), age: Zipfian::new(count) }
    }

    fn count(&self) -> usize {
        self.sorted_keys.len()
    }

    /// Writes them as TSV, in the order of their numbers.
    pub fn write_in(&self, dir: &Path) -> Result<PathBuf> {
        let header = (0..FIELDS).fold("id".to_owned(), |header, field| format!("{header}\tfield{field}"));
        let record =
            |key: String| (0..FIELDS).fold(key.clone(), |line, field| line + "\t" + &value(&key, field, 0));
        let records = (0..self.count() as u64).map(key).map(record);
        let path = dir.join("records.tsv");
        system::write_lines(&path, once(header).chain(records)).and(Ok(path))
    }

    /// A list for each client.
    pub fn operations(&self, workload: Workload, round: usize) -> Vec<Vec<Operation>> {
        let run = Run::of(workload).expect("it is one of YCSB's");
        let stamp = (workload as u64) << 8 | round as u64;
        (0..run.clients as u64).map(|client| self.list_for(run, stamp, stamp << 8 | client)).collect()
    }

    /// `stamp` is unique to the round, and `client` in the whole plan.
    fn list_for(&self, run: Run, stamp: u64, client: u64) -> Vec<Operation> {
        let (mut rng, mut inserted, count) = (Rng::with_seed(client), Vec::new(), self.count() as u64);
        let writing_share = match run.mix {
            Mix::A | Mix::F => 0.5,
            Mix::B | Mix::D | Mix::E => 0.05,
            Mix::C => 0.0,
        };
        let operation = |_| {
            let key_to_visit = if run.mix == Mix::D {
                // Of the new rows, a client can count on its own alone.
                let age = self.age.rank(&mut rng) as usize;
                key(inserted.iter().copied().rev().chain((0..count).rev()).nth(age).expect("it is a rank"))
            } else {
                key(hash(self.popularity.rank(&mut rng)) % count)
            };
            let field = rng.usize(..FIELDS);
            let (key, read, fields) = match (run.mix, rng.f64() < writing_share) {
                (Mix::D | Mix::E, true) => {
                    let number = client << 32 | inserted.len() as u64;
                    inserted.push(number);
                    (key(number), None, 0..FIELDS)
                }
                (Mix::F, true) => (key_to_visit, Some(Read::Row), field..field + 1),
                (_, true) => (key_to_visit, None, field..field + 1),
                (Mix::E, false) => {
                    let left = self.count() - self.sorted_keys.partition_point(|key| *key < key_to_visit);
                    (key_to_visit, Some(Read::Rows(rng.usize(1..=MAX_SCAN_ROWS).min(left))), 0..0)
                }
                (_, false) => (key_to_visit, Some(Read::Row), 0..0),
            };
            Operation { writes: fields.map(|field| (field, value(&key, field, stamp))).collect(), key, read }
        };
        (0..run.operations() / run.clients).map(operation).collect()
    }
}

/// Padded, so that no key is a prefix of another.
fn key(number: u64) -> String {
    format!("user{:019}", hash(number))
}

/// FNV-1a, without its sign, as YCSB has it.
fn hash(number: u64) -> u64 {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    number.to_le_bytes().into_iter().fold(0xcbf2_9ce4_8422_2325, step).cast_signed().unsigned_abs()
}

fn value(key: &str, field: usize, stamp: u64) -> String {
    let mut value = format!("{key}{field}");
    let mut rng = Rng::with_seed(system::checksum_of([&value]) << 32 | stamp);
    value.extend((value.len()..VALUE_BYTES).map(|_| rng.alphanumeric()));
    value
}

/// Whether it could be a [`value`] of this cell.
fn belongs(value: &str, key: &str, field: usize) -> bool {
    value.len() == VALUE_BYTES && value.starts_with(key) && value.as_bytes()[key.len()] == b'0' + field as u8
}
