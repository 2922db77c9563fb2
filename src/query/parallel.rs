//! Turns a large range of rows into text on several threads, and hands the text over in order.
//!
//! A thread does one bounded turn of work and ends. None ever waits for the reader, so a slow reader
//! holds only a few buffers, and a dropped query needs no one to be told.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::thread::{self, JoinHandle};
use std::{panic, vec};

use super::encoder::Encoder;
use super::part::Part;
use crate::error::{Error, Result};
use crate::model::{RowRange, Scan, TableView};

/// Sections are cut into parts only when they are reached, so the plan stays small for any table.
const SECTION_BYTES: u64 = 1 << 30;
/// Stored bytes. A part should usually fit one turn.
const PART_BYTES: u64 = 1 << 20;
const TURN_STEPS: usize = 256;
const TURN_TEXT_BYTES: usize = 8 << 20;

/// One more than the cores, which keeps them busy while the reader takes a turn's text.
static TURNS_AT_ONCE: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from).min(8) + 1);

pub struct Parallel {
    view: Arc<dyn TableView>,
    scan: Scan,
    encoder: Encoder,
    sections: vec::IntoIter<RowRange>,
    parts: vec::IntoIter<RowRange>,
    /// In the order of their rows.
    running: VecDeque<JoinHandle<Result<Turn>>>,
    spare_text: Vec<u8>,
    /// In the parts that have been handed over.
    pub rows: u64,
}

struct Turn {
    part: Part,
    encoder: Encoder,
    text: Vec<u8>,
    more: bool,
}

impl Turn {
    fn run(mut self) -> Result<Self> {
        self.text.clear();
        for _ in 0..TURN_STEPS {
            self.more = self.part.step(&mut self.encoder, &mut self.text)?;
            if !self.more || self.text.len() >= TURN_TEXT_BYTES {
                break;
            }
        }
        Ok(self)
    }
}

impl Parallel {
    /// The scan has no limit.
    pub fn new(view: Arc<dyn TableView>, scan: Scan, encoder: Encoder) -> Result<Self> {
        Ok(Self {
            sections: view.partition(&scan.rows, SECTION_BYTES)?.into_iter(),
            parts: Default::default(),
            running: VecDeque::new(),
            spare_text: Vec::new(),
            rows: 0,
            view,
            scan,
            encoder,
        })
    }

    /// Appends the text of the next turn. Returns false if there was none.
    pub fn step(&mut self, out: &mut Vec<u8>) -> Result<bool> {
        self.start_parts()?;
        let Some(oldest) = self.running.pop_front() else { return Ok(false) };
        let turn = oldest.join().unwrap_or_else(|cause| panic::resume_unwind(cause))?;
        out.extend_from_slice(&turn.text);
        if turn.more {
            self.running.push_front(spawn(move || turn.run())?);
        } else {
            self.rows += turn.part.rows;
            self.spare_text = turn.text;
            self.start_parts()?;
        }
        Ok(true)
    }

    fn start_parts(&mut self) -> Result<()> {
        while self.running.len() < *TURNS_AT_ONCE {
            if let Some(rows) = self.parts.next() {
                let (view, encoder) = (self.view.clone(), self.encoder.clone());
                let (scan, text) = (Scan { rows, ..self.scan.clone() }, std::mem::take(&mut self.spare_text));
                self.running.push_back(spawn(move || {
                    Turn { part: Part::open(&*view, &scan, None)?, encoder, text, more: true }.run()
                })?);
            } else if let Some(section) = self.sections.next() {
                self.parts = self.view.partition(&section, PART_BYTES)?.into_iter();
            } else {
                break;
            }
        }
        Ok(())
    }
}

fn spawn(turn: impl FnOnce() -> Result<Turn> + Send + 'static) -> Result<JoinHandle<Result<Turn>>> {
    let thread = thread::Builder::new().name("query".into());
    thread.spawn(turn).map_err(|cause| Error::io("start a thread for", Path::new("a query"), cause))
}
