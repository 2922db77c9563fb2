//! The layout of HBase's output: two columns, which wrap on a terminal, and local times.

use jiff::tz::TimeZone;
use unicode_width::UnicodeWidthChar;

use crate::model::Timestamp;

#[derive(Clone, Default)]
pub(super) struct Printer {
    /// Of the terminal, or 0 for none.
    pub width: usize,
    /// `None` for that of the system.
    pub zone: Option<TimeZone>,
    /// Shows timestamps as they are typed.
    pub epoch: bool,
}

impl Printer {
    pub fn header(&self, out: &mut Vec<u8>, left: &str, right: &str) {
        self.columns(out, ["", "  "], left.as_bytes(), right.as_bytes());
    }

    /// Both are UTF-8.
    #[inline]
    pub fn row(&self, out: &mut Vec<u8>, left: &[u8], right: &[u8]) {
        self.columns(out, [" ", " "], left, right);
    }

    #[inline]
    fn columns(&self, out: &mut Vec<u8>, [margin, gap]: [&str; 2], mut left: &[u8], mut right: &[u8]) {
        let left_width = self.width / 4;
        loop {
            out.extend_from_slice(margin.as_bytes());
            let room = take_width(out, &mut left, left_width);
            out.resize(out.len() + room, b' ');
            out.extend_from_slice(gap.as_bytes());
            take_width(out, &mut right, (self.width - left_width).saturating_sub(2));
            out.push(b'\n');
            if left.is_empty() && right.is_empty() {
                return;
            }
        }
    }

    /// As Java's `LocalDateTime`, which leaves out seconds and milliseconds that are zero.
    pub fn timestamp(&self, timestamp: Timestamp) -> String {
        let pattern = match timestamp.0 {
            _ if self.epoch => return timestamp.to_string(),
            exact if exact % 1000 != 0 => "%FT%T%.3f",
            exact if exact % 60_000 != 0 => "%FT%T",
            _ => "%FT%H:%M",
        };
        self.time(timestamp, pattern)
    }

    /// One that is past the calendar's end stays a number.
    pub fn time(&self, timestamp: Timestamp, pattern: &str) -> String {
        let Ok(moment) = jiff::Timestamp::from_millisecond(timestamp.0) else { return timestamp.to_string() };
        moment
            .to_zoned_datetime(self.zone.clone().unwrap_or_else(TimeZone::system))
            .strftime(pattern)
            .to_string()
    }
}

/// Moves as much of `text` as fits `width`, or with 0 all of it. Returns the room that is left.
#[inline]
fn take_width(out: &mut Vec<u8>, text: &mut &[u8], width: usize) -> usize {
    let (mut end, mut room) = (text.len(), width);
    if width > 0 {
        // Only so much is decoded, or a long value would be read again for each of its lines.
        let start = text[..end.min(width * 16)].utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let fits = |&(at, character): &(usize, char)| {
            room.checked_sub(character.width().unwrap_or(0)).map(|left| room = left).is_some() || at == 0
        };
        end = start.char_indices().take_while(fits).last().map_or(end, |(at, last)| at + last.len_utf8());
    }
    out.extend_from_slice(text.split_off(..end).expect("the end is within the text"));
    room
}
