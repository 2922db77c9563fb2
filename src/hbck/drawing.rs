//! A table's regions, drawn down the line of its keys so that a hole or an overlap can be seen.

use std::collections::BTreeSet;
use std::fmt::Write;

use crate::model::text::Printable;
use crate::model::{RowRange, TableName};

/// So many sound stretches are drawn on each side of a fault, and at each end.
const CONTEXT: usize = 2;

pub(super) struct Chain {
    pub table: TableName,
    /// The regions that claim any rows, by encoded name, in order of their start.
    pub links: Vec<(String, RowRange)>,
}

impl Chain {
    pub fn draw(&self, text: &mut String, details: bool) {
        let stretches = self.stretches();
        let is_faulty =
            |position: usize| stretches.get(position).is_none_or(|(_, holders)| holders.len() != 1);
        let is_drawn = |position: usize| {
            details || position < CONTEXT || (position - CONTEXT..=position + CONTEXT).any(is_faulty)
        };
        _ = writeln!(text, "Table {}", self.table);
        let mut position = 0;
        while let Some((rows, holders)) = stretches.get(position) {
            let start = if rows.start.is_empty() {
                "(start)".to_owned()
            } else {
                format!("'{}'", Printable(&rows.start))
            };
            let hidden = (position..).take_while(|&later| !is_drawn(later)).count();
            _ = match &holders[..] {
                _ if hidden > 1 => writeln!(text, "  +- {start}\n  |     ... {hidden} regions"),
                [] => writeln!(text, "  +- {start}\n  .     HOLE"),
                [holder] => writeln!(text, "  +- {start}\n  |     {holder}"),
                _ => writeln!(
                    text,
                    "  +- {start}\n  {:6}OVERLAP {}",
                    "|".repeat(holders.len().min(5)),
                    holders.join(" ")
                ),
            };
            position += hidden.max(1);
        }
        text.push_str("  +- (end)\n\n");
    }

    /// All rows, cut at every bound, with the regions that hold each piece.
    fn stretches(&self) -> Vec<(RowRange, Vec<&str>)> {
        let bounds: BTreeSet<_> = self
            .links
            .iter()
            .flat_map(|(_, rows)| [&rows.start, &rows.stop])
            .filter(|bound| !bound.is_empty())
            .cloned()
            .collect();
        let (mut ahead, mut open) = (self.links.iter().peekable(), Vec::new());
        let with_holders = |piece: RowRange| {
            open.extend(std::iter::from_fn(|| ahead.next_if(|(_, rows)| rows.start <= piece.start)));
            open.retain(|(_, rows)| rows.contains(&piece.start));
            (piece, open.iter().map(|(name, _)| name.as_str()).collect())
        };
        RowRange::default().cut_at(&Vec::from_iter(bounds)).into_iter().map(with_holders).collect()
    }
}
