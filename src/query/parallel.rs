//! Turns a large range of rows into text on several threads, and hands the text over in order.
//!
//! Work is done in bounded turns, and only a few are ahead of the reader, so a slow one holds only a few buffers.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Plan;
use super::crew::{Crew, Pending, THREADS};
use super::encoder::Encoder;
use super::part::Part;
use crate::error::Result;
use crate::model::{RowRange, Scan, TableView};

/// Sections are cut into parts only when they are reached, so the plan stays small for any table.
const SECTION_BYTES: u64 = 1 << 30;
/// Stored bytes. A part should usually fit one turn.
const PART_BYTES: u64 = 1 << 20;
const TURN_STEPS: usize = 256;
const TURN_TEXT_BYTES: usize = 8 << 20;

/// Keeps the threads busy while the reader takes a turn's text.
const TURNS_PER_THREAD: usize = 2;

pub struct Parallel {
    view: Arc<dyn TableView>,
    plan: Arc<Plan>,
    scan: Scan,
    /// Like the parts, the next one last.
    sections: Vec<RowRange>,
    parts: Vec<RowRange>,
    /// In the order of the result.
    running: VecDeque<Pending<Result<Turn>>>,
    crew: Crew,
    spare_text: Vec<u8>,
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
            self.more = self.part.step(&self.encoder, &mut self.text)?;
            if !self.more || self.text.len() >= TURN_TEXT_BYTES {
                break;
            }
        }
        Ok(self)
    }
}

impl Parallel {
    /// The scan is divisible. No thread starts before the first step.
    pub fn new(view: &Arc<dyn TableView>, plan: &Arc<Plan>, scan: Scan) -> Result<Self> {
        let (sections, parts, running, crew, spare_text) = Default::default();
        let mut parallel =
            Self { view: view.clone(), plan: plan.clone(), scan, sections, parts, running, crew, spare_text };
        parallel.sections = parallel.cut(&parallel.scan.rows, SECTION_BYTES)?;
        parallel.cut_next_section().map(|()| parallel)
    }

    pub fn has_several_parts(&self) -> bool {
        self.parts.len() + self.sections.len() > 1
    }

    /// Appends the text of the next turn. Returns false if there was none.
    pub fn step(&mut self, encoder: &Encoder, out: &mut Vec<u8>) -> Result<bool> {
        self.start_parts(encoder)?;
        let Some(oldest) = self.running.pop_front() else { return Ok(false) };
        let turn = oldest.wait()??;
        out.extend_from_slice(&turn.text);
        if turn.more {
            self.running.push_front(self.crew.run(true, move || turn.run())?);
        } else {
            self.spare_text = turn.text;
            self.start_parts(encoder)?;
        }
        Ok(true)
    }

    fn start_parts(&mut self, encoder: &Encoder) -> Result<()> {
        while self.running.len() <= *THREADS * TURNS_PER_THREAD
            && let Some(rows) = self.parts.pop()
        {
            let (view, plan, encoder) = (self.view.clone(), self.plan.clone(), encoder.clone());
            let (scan, text) = (self.scan.within(&rows), std::mem::take(&mut self.spare_text));
            self.running.push_back(self.crew.run(false, move || {
                Turn { part: Part::open(&*view, &plan, &scan, None)?, encoder, text, more: true }.run()
            })?);
            self.cut_next_section()?;
        }
        Ok(())
    }

    fn cut_next_section(&mut self) -> Result<()> {
        if let Some(section) = self.sections.pop_if(|_| self.parts.is_empty()) {
            self.parts = self.cut(&section, PART_BYTES)?;
        }
        Ok(())
    }

    fn cut(&self, rows: &RowRange, bytes: u64) -> Result<Vec<RowRange>> {
        let mut ranges = self.view.partition(rows, bytes)?;
        if !self.scan.reverse {
            ranges.reverse();
        }
        Ok(ranges)
    }
}
