//! Offers a row's cells to a filter: only those that it has not waved past, and only so many versions.

use super::leaf::Shown;
use super::node::Node;
use super::verdict::{Hint, Standing, Verdict};
use crate::model::{Cell, FamilySchema, Filter, Key, KeyBuf, RowRange, Scan};

#[derive(Clone)]
pub(super) struct Sieve {
    pub tree: Node,
    standing: Standing,
    /// `None` if the scan below gives no more versions than are wanted.
    versions: Option<Versions>,
    /// Any cell outside these ranges is passed over.
    qualifiers: Option<Vec<RowRange>>,
    spans_rows: bool,
    can_end_at_a_cell: bool,
    /// As HBase does going forwards, where it shows if such a cell can end the scan.
    offers_rejected_rows: bool,
    row_is_over: bool,
    /// No later row is wanted.
    pub has_ended: bool,
    /// Of the cells since the last one that was offered.
    pub passed_over_bytes: usize,
}

/// Without `NEW_VERSION_BEHAVIOR` a filter is offered all the versions that a family keeps, and the scan's count
/// applies to those that it includes. With it, the count applies to those that are offered. As in HBase, a raw
/// scan's markers count too.
#[derive(Clone)]
struct Versions {
    wanted: u32,
    counting_offers: Vec<Vec<u8>>,
    /// As [`Key::column_bytes`].
    column: Vec<u8>,
    counts_offers: bool,
    count: u32,
}

impl Versions {
    fn new(scan: &Scan, families: &[FamilySchema]) -> Option<Self> {
        let selected = families.iter().filter(|family| scan.columns.has_family(family.name.as_bytes()));
        let (new, old): (Vec<_>, Vec<_>) =
            selected.partition(|family| family.new_version_behavior && !scan.raw);
        old.iter().any(|family| scan.raw || family.versions > scan.versions).then(|| Self {
            wanted: scan.versions,
            counting_offers: new.iter().map(|family| family.name.as_bytes().to_vec()).collect(),
            column: Vec::new(),
            counts_offers: false,
            count: 0,
        })
    }

    /// Counts a version, and returns whether it is one too many. `is_included` is false before it is offered.
    fn is_surplus(&mut self, key: Key<'_>, is_included: bool) -> bool {
        if !is_included && key.column_bytes() != self.column {
            key.column_bytes().clone_into(&mut self.column);
            self.counts_offers = self.counting_offers.iter().any(|family| family == key.family());
            self.count = 0;
        }
        self.count += u32::from(is_included != self.counts_offers);
        self.count > self.wanted
    }
}

impl Sieve {
    pub fn new(filter: &Filter, scan: &Scan, families: &[FamilySchema]) -> Self {
        Self {
            tree: Node::new(filter, scan.reverse),
            standing: Standing::default(),
            versions: Versions::new(scan, families),
            qualifiers: filter.qualifiers(),
            spans_rows: filter.spans_rows(),
            can_end_at_a_cell: filter.can_end_at_a_cell(),
            offers_rejected_rows: filter.can_end_at_a_cell() && !scan.reverse,
            row_is_over: true,
            has_ended: false,
            passed_over_bytes: 0,
        }
    }

    pub fn needs_all_versions(&self) -> bool {
        self.versions.is_some()
    }

    /// Forgets the row's cells: to meet them `again`, or before the next row.
    #[inline]
    pub fn rewind(&mut self, again: bool) {
        self.tree.rewind(again);
        self.standing.clear();
        (self.row_is_over, self.passed_over_bytes) = (false, 0);
        if let Some(versions) = &mut self.versions {
            versions.column.clear();
        }
    }

    #[inline]
    pub fn begin_row(&mut self, row: &[u8]) {
        self.rewind(false);
        self.row_is_over = self.tree.rejects_key(row) && !self.offers_rejected_rows;
        self.has_ended = self.tree.is_finished();
    }

    /// The caller needs no more cells of this row, though the filter may.
    pub fn release_row(&mut self) {
        self.row_is_over |= !self.can_end_at_a_cell;
    }

    /// Returns how to show the cell, if it is included.
    #[inline]
    pub fn offer(&mut self, cell: Cell<'_>) -> Option<Shown> {
        if self.row_is_over
            || self.standing.covers(cell.key, || self.tree.hint())
            || self.ranges_after(cell.key).is_some()
        {
            self.passed_over_bytes += cell.key.bytes().len() + cell.value.len();
            return None;
        }
        self.passed_over_bytes = 0;
        let mut is_surplus =
            |is_included| self.versions.as_mut().is_some_and(|count| count.is_surplus(cell.key, is_included));
        let mut verdict = if is_surplus(false) { Verdict::NextColumn } else { self.tree.offer(cell) };
        if verdict.includes() && is_surplus(true) {
            verdict = Verdict::NextColumn;
        }
        self.standing.set(verdict, cell.key);
        if self.can_end_at_a_cell {
            self.has_ended = self.tree.is_finished();
            self.row_is_over = self.has_ended;
        } else if verdict != Verdict::Include && !self.spans_rows {
            self.row_is_over = self.tree.is_doomed();
        }
        verdict.includes().then(|| self.tree.show(cell, Shown::Value))
    }

    /// Where the filter has asked to go, if it has.
    #[inline]
    pub fn hint(&self) -> Option<Hint<'_>> {
        if self.standing.verdict == Verdict::Seek { self.tree.hint() } else { None }
    }

    /// If the key's qualifier lies in none of the wanted ranges, those that follow it.
    #[inline]
    fn ranges_after(&self, key: Key<'_>) -> Option<&[RowRange]> {
        let (ranges, qualifier) = (self.qualifiers.as_ref()?, key.qualifier());
        let (before, after) = ranges.split_at(ranges.partition_point(|range| *range.start <= *qualifier));
        before.last().is_none_or(|range| !range.contains(qualifier)).then_some(after)
    }

    /// The first key that may be wanted, after one that was passed over.
    pub fn next_wanted(&self, passed: Key<'_>) -> KeyBuf {
        let (row, (family, qualifier)) = (passed.row(), passed.column());
        let successor = |name| [name, &b"\0"[..]].concat();
        let verdict = self.standing.covers(passed, || self.tree.hint()).then_some(self.standing.verdict);
        match (verdict, self.hint(), self.ranges_after(passed)) {
            _ if self.row_is_over => KeyBuf::last_on_row(row),
            (_, Some(Hint::RowsFrom(_) | Hint::RowsBelow(_)), _) => KeyBuf::last_on_row(row),
            (Some(Verdict::NextFamily), ..) | (.., Some([])) => {
                KeyBuf::first_on_column(row, &successor(family), b"")
            }
            (.., Some([next, ..])) => KeyBuf::first_on_column(row, family, &next.start),
            (Some(_), Some(Hint::Qualifier(wanted)), _) => KeyBuf::first_on_column(row, family, wanted),
            _ => KeyBuf::first_on_column(row, family, &successor(qualifier)),
        }
    }
}
