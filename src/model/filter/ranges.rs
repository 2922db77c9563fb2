//! The rows and qualifiers that a filter can let through, so that a scan need not read the others.

use std::cmp::Ordering::{Equal, Greater, Less};
use std::ops::Bound;

use super::comparator::Comparator;
use super::{Comparison, Filter, Term};
use crate::model::{Operator, RowRange};

impl Filter {
    /// The parts of `rows` that a scan in this direction must read: in order, and apart from each other.
    pub fn narrow(&self, rows: &RowRange, reverse: bool) -> Vec<RowRange> {
        if self.can_end_at_a_cell() {
            return vec![rows.clone()];
        }
        let up_to = if reverse { Operator::GreaterOrEqual } else { Operator::LessOrEqual };
        let passable = self.passable(&|term| match term {
            Term::Prefix(prefix) => Some(vec![RowRange::prefix(prefix)]),
            Term::InclusiveStop(row) => Some(around(RowRange::single(row), up_to)),
            Term::Row(test) => test.passable(),
            _ => None,
        });
        intersection(&passable, std::slice::from_ref(rows))
    }

    /// The ranges of the only qualifiers that need be offered, in order. `None` if any may be needed.
    pub fn qualifiers(&self) -> Option<Vec<RowRange>> {
        let counts_cells =
            self.has(&|part| matches!(part, Self::Term(Term::FirstKeyOnly | Term::ColumnPagination { .. })));
        if counts_cells || self.can_end_at_a_cell() || self.judges_whole_rows() {
            return None;
        }
        let side = |bound: &Bound<Vec<u8>>, inclusive, exclusive| match bound {
            Bound::Included(qualifier) => around(RowRange::single(qualifier), inclusive),
            Bound::Excluded(qualifier) => around(RowRange::single(qualifier), exclusive),
            Bound::Unbounded => vec![RowRange::default()],
        };
        let passable = self.passable(&|term| match term {
            Term::ColumnPrefixes(prefixes) => {
                Some(prefixes.iter().map(|prefix| RowRange::prefix(prefix)).collect())
            }
            Term::ColumnRange { min, max } => Some(intersection(
                &side(min, Operator::GreaterOrEqual, Operator::Greater),
                &side(max, Operator::LessOrEqual, Operator::Less),
            )),
            Term::ColumnValue(column, _) => Some(vec![RowRange::single(&column.qualifier)]),
            Term::Qualifier(test) => test.passable(),
            _ => None,
        });
        (!passable.iter().any(RowRange::is_unbounded)).then_some(passable)
    }

    /// `of_term` gives `None` for a term that sets no bounds.
    fn passable(&self, of_term: &dyn Fn(&Term) -> Option<Vec<RowRange>>) -> Vec<RowRange> {
        let all = vec![RowRange::default()];
        match self {
            Self::And(parts) => {
                parts.iter().fold(all, |ranges, part| intersection(&ranges, &part.passable(of_term)))
            }
            Self::Or(parts) => union(parts.iter().flat_map(|part| part.passable(of_term)).collect()),
            Self::Term(term) => of_term(term).unwrap_or(all),
            Self::Skip(_) | Self::While(_) => all,
        }
    }
}

impl Comparison {
    fn passable(&self) -> Option<Vec<RowRange>> {
        match &self.comparator {
            Comparator::Binary(bytes) => Some(around(RowRange::single(bytes), self.operator)),
            Comparator::BinaryPrefix(prefix) => Some(around(RowRange::prefix(prefix), self.operator)),
            _ => None,
        }
    }
}

/// The keys that an operator accepts, given those which compare as equal.
fn around(equal: RowRange, operator: Operator) -> Vec<RowRange> {
    let below = (!equal.start.is_empty()).then(|| RowRange { start: Vec::new(), stop: equal.start.clone() });
    let above = (!equal.stop.is_empty()).then(|| RowRange { start: equal.stop.clone(), stop: Vec::new() });
    let sides = [(Less, below), (Equal, Some(equal)), (Greater, above)].into_iter();
    union(sides.filter_map(|(side, rows)| rows.filter(|_| operator.accepts(side))).collect())
}

fn intersection(left: &[RowRange], right: &[RowRange]) -> Vec<RowRange> {
    let pairs = left.iter().flat_map(|left| right.iter().map(|right| left.intersect(right)));
    pairs.filter(|rows| !rows.is_empty()).collect()
}

fn union(mut ranges: Vec<RowRange>) -> Vec<RowRange> {
    ranges.sort_by(|left, right| left.start.cmp(&right.start));
    ranges.dedup_by(|next, kept| {
        let touches = kept.stop.is_empty() || next.start <= kept.stop;
        if touches && !kept.stop.is_empty() && (next.stop.is_empty() || next.stop > kept.stop) {
            kept.stop = std::mem::take(&mut next.stop);
        }
        touches
    });
    ranges
}
