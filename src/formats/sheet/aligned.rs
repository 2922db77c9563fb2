//! `table`: columns padded with spaces, for a terminal. Fields keep the escapes of TSV.

use unicode_width::UnicodeWidthStr;

use super::{Heading, Sheet, fields};
use crate::error::Result;
use crate::formats::delimited::Dialect;

/// The first rows decide the widths.
const MEASURED_BYTES: usize = 1 << 20;
/// One long value must not push every row apart.
const MAX_WIDTH: usize = 60;
const GAP: usize = 2;

pub struct Aligned {
    widths: Vec<usize>,
    /// The lines so far, until the widths are settled.
    held: Option<Vec<u8>>,
}

impl Aligned {
    pub fn new(headings: Vec<Heading>) -> Self {
        let (widths, mut header) = (vec![0; headings.len()], Vec::new());
        Dialect::Tsv.write_header(&mut header, headings.into_iter().map(|heading| heading.name));
        Self { widths, held: Some(header) }
    }

    fn write(&self, line: &[u8], out: &mut Vec<u8>) {
        // A field that is too wide takes room from the next ones, which then fall back in line.
        let (mut written, mut column_start) = (0, 0);
        for (field, column_width) in fields(line).zip(&self.widths) {
            if !field.is_empty() {
                let start = if written == 0 { column_start } else { column_start.max(written + GAP) };
                out.resize(out.len() + start - written, b' ');
                out.extend_from_slice(field);
                written = start + width(field);
            }
            column_start += column_width + GAP;
        }
        out.push(b'\n');
    }
}

impl Sheet for Aligned {
    fn add(&mut self, line: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let Some(held) = &mut self.held else {
            self.write(line, out);
            return Ok(());
        };
        held.extend_from_slice(line);
        held.push(b'\n');
        if held.len() >= MEASURED_BYTES { self.finish(out) } else { Ok(()) }
    }

    fn finish(&mut self, out: &mut Vec<u8>) -> Result<()> {
        let held = self.held.take().unwrap_or_default();
        let lines = || held.split(|&byte| byte == b'\n').filter(|line| !line.is_empty());
        for line in lines() {
            self.widths
                .iter_mut()
                .zip(fields(line))
                .for_each(|(widest, field)| *widest = width(field).min(MAX_WIDTH).max(*widest));
        }
        lines().for_each(|line| self.write(line, out));
        Ok(())
    }
}

fn width(field: &[u8]) -> usize {
    if field.is_ascii() { field.len() } else { String::from_utf8_lossy(field).width() }
}
