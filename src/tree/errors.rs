//! `errors`: the reasons that an errno cannot carry.

use std::collections::VecDeque;
use std::fmt::Display;

use parking_lot::Mutex;

use crate::model::text::Printable;

const KEPT_LINES: usize = 1000;
/// At either end of a long cause.
const KEPT_END_BYTES: usize = 4 << 10;

#[derive(Default)]
pub struct ErrorLog(Mutex<State>);

#[derive(Default)]
struct State {
    lines: VecDeque<String>,
    total: u64,
}

impl ErrorLog {
    /// Adds one line: time, pid, path and cause, between tabs. Work that nobody asked for has pid 0.
    pub fn note(&self, pid: u32, path: &[u8], error: &dyn Display) {
        let mut cause = error.to_string().replace(char::is_control, " ");
        if cause.len() > 2 * KEPT_END_BYTES {
            let middle = cause.floor_char_boundary(KEPT_END_BYTES)
                ..cause.ceil_char_boundary(cause.len() - KEPT_END_BYTES);
            cause.replace_range(middle, "...");
            cause.shrink_to_fit();
        }
        let path = Printable(if path.is_empty() { b"." } else { path });
        log::warn!("{path}: {cause}");
        let line = format!("{:.3}\t{pid}\t{path}\t{cause}\n", jiff::Timestamp::now());
        let state = &mut *self.0.lock();
        if state.lines.len() == KEPT_LINES {
            state.lines.pop_front();
        }
        state.lines.push_back(line);
        state.total += 1;
    }

    pub(super) fn text(&self) -> String {
        self.0.lock().lines.iter().map(String::as_str).collect()
    }

    pub(super) fn total(&self) -> u64 {
        self.0.lock().total
    }
}
