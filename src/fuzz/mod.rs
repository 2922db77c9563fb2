//! Each parser as a function of any bytes, which may refuse them but must not panic, hang or print control codes.
//!
//! `tools/fuzz` hands these to libFuzzer. The tests run their seeds, some mutations, and all that it has found.

mod fixture;
mod hfiles;
mod logs;
mod stores;
#[cfg(test)]
mod tests;
mod texts;

use crate::codec::IGNORES_CHECKSUMS;
use crate::error::Result;

pub struct Target {
    pub name: &'static str,
    seeds: fn() -> Vec<Vec<u8>>,
    parse: fn(&[u8]) -> Result<()>,
}

pub static TARGETS: &[Target] = &[
    Target { name: "hfile", seeds: hfiles::files, parse: hfiles::read_file },
    Target { name: "encodings", seeds: hfiles::blocks, parse: hfiles::decode_block },
    Target { name: "wal", seeds: stores::segments, parse: stores::open_with_segment },
    Target { name: "hbase-wal", seeds: logs::hbase_logs, parse: logs::read_hbase_log },
    Target { name: "descriptors", seeds: stores::descriptors, parse: stores::open_with_descriptor },
    Target { name: "names", seeds: texts::names, parse: texts::spell_name },
    Target { name: "segments", seeds: texts::queries, parse: texts::run_query },
    Target { name: "filters", seeds: texts::filters, parse: texts::run_filter },
    Target { name: "shell", seeds: texts::scripts, parse: texts::run_script },
    Target { name: "imports", seeds: texts::imports, parse: texts::run_import },
];

impl Target {
    /// Inputs that it accepts.
    pub fn seeds(&self) -> Vec<Vec<u8>> {
        IGNORES_CHECKSUMS.set(true);
        (self.seeds)()
    }

    pub fn run(&self, input: &[u8]) -> Result<()> {
        IGNORES_CHECKSUMS.set(true);
        (self.parse)(input).inspect_err(|error| assert_is_line(&error.to_string()))
    }
}

#[track_caller]
fn assert_is_line(text: &str) {
    assert!(!text.contains(char::is_control), "a control code in {text:?}");
}

#[track_caller]
fn assert_is_text(bytes: &[u8]) {
    str::from_utf8(bytes).expect("output is UTF-8").split(['\n', '\t']).for_each(assert_is_line);
}
