//! A filter's tree at work: AND, OR, SKIP and WHILE over [`Leaf`]s.
//!
//! As in HBase, a row meets the tree in steps: its key, each cell, an edit of the cells that got through, and a
//! verdict on the whole. AND and OR combine their parts step by step, and not their final results. Many filters
//! count or remember what they are offered, so who is asked, and in which order, decides the answer.

use super::leaf::{Leaf, Shown};
use super::verdict::{Hint, Standing, Verdict};
use crate::model::{Cell, Filter, Key};

#[derive(Clone)]
pub(super) enum Node {
    Leaf(Box<Leaf>),
    And(Vec<Part>),
    Or(Vec<Part>),
    Skip {
        inner: Box<Node>,
        has_refused: bool,
    },
    /// It ends for good, unless the row that ended it is rewound.
    While {
        inner: Box<Node>,
        ended_before_cells: bool,
        has_ended: bool,
    },
}

#[derive(Clone)]
pub(super) struct Part {
    node: Node,
    /// Only OR keeps it.
    standing: Standing,
    /// On the cell last offered to the list. `Skip` if the part was not asked.
    verdict: Verdict,
}

impl Node {
    pub fn new(filter: &Filter, reverse: bool) -> Self {
        let part = |filter| Part {
            node: Self::new(filter, reverse),
            standing: Standing::default(),
            verdict: Verdict::Skip,
        };
        match filter {
            Filter::Term(term) => Self::Leaf(Leaf::new(term, reverse).into()),
            Filter::And(parts) => Self::And(parts.iter().map(part).collect()),
            Filter::Or(parts) => Self::Or(parts.iter().map(part).collect()),
            Filter::Skip(inner) => Self::Skip { inner: Self::new(inner, reverse).into(), has_refused: false },
            Filter::While(inner) => Self::While {
                inner: Self::new(inner, reverse).into(),
                ended_before_cells: false,
                has_ended: false,
            },
        }
    }

    fn is_hinting(&self) -> bool {
        matches!(self, Self::Leaf(leaf) if leaf.is_hinting())
    }

    /// Whether it wants no more cells, of this row or any other.
    #[inline]
    pub fn is_finished(&self) -> bool {
        match self {
            Self::Leaf(leaf) => leaf.is_finished(),
            Self::And(parts) => parts.iter().any(|part| part.node.is_finished()),
            Self::Or(parts) => parts.iter().all(|part| part.node.is_finished()),
            Self::Skip { .. } => false,
            Self::While { inner, has_ended, .. } => *has_ended || inner.is_finished(),
        }
    }

    /// Forgets the row's cells: to meet them `again`, or before the next row.
    pub fn rewind(&mut self, again: bool) {
        match self {
            Self::Leaf(leaf) => leaf.rewind(again),
            Self::And(parts) | Self::Or(parts) => {
                for part in parts {
                    part.node.rewind(again);
                    part.standing.clear();
                }
            }
            Self::Skip { inner, has_refused } => {
                inner.rewind(again);
                *has_refused = false;
            }
            Self::While { inner, ended_before_cells, has_ended } => {
                inner.rewind(again);
                if again { *has_ended = *ended_before_cells } else { *ended_before_cells = *has_ended }
            }
        }
    }

    /// The first step. If it rejects a key, it would include none of that row's cells.
    pub fn rejects_key(&mut self, row: &[u8]) -> bool {
        if self.is_finished() {
            return true;
        }
        match self {
            Self::Leaf(leaf) => leaf.rejects_key(row),
            Self::And(parts) => {
                let (mut is_rejected, mut may_hint) = (false, false);
                for Part { node, .. } in parts {
                    if node.rejects_key(row) { is_rejected = true } else { may_hint |= node.is_hinting() }
                }
                is_rejected && !may_hint
            }
            // Every part must see the key.
            Self::Or(parts) => parts.iter_mut().fold(true, |all, part| all & part.node.rejects_key(row)),
            Self::Skip { .. } => false,
            Self::While { inner, ended_before_cells, has_ended } => {
                *has_ended = inner.rejects_key(row);
                *ended_before_cells = *has_ended;
                *has_ended
            }
        }
    }

    /// The second step.
    #[inline]
    pub fn offer(&mut self, cell: Cell<'_>) -> Verdict {
        match self {
            Self::Leaf(leaf) => leaf.offer(cell),
            Self::And(parts) => offer_to_all(parts, cell),
            Self::Or(parts) => offer_to_any(parts, cell),
            Self::Skip { inner, has_refused: mark } | Self::While { inner, has_ended: mark, .. } => {
                let verdict = inner.offer(cell);
                *mark |= verdict != Verdict::Include;
                verdict
            }
        }
    }

    /// After a verdict of `Seek`.
    pub fn hint(&self) -> Option<Hint<'_>> {
        fn seeking(parts: &[Part]) -> impl Iterator<Item = Option<Hint<'_>>> {
            let parts = parts.iter().filter(|part| part.verdict == Verdict::Seek && !part.node.is_finished());
            parts.map(|part| part.node.hint())
        }
        match self {
            Self::Leaf(leaf) => leaf.hint(),
            Self::And(parts) => seeking(parts).max()?,
            Self::Or(parts) => seeking(parts).min()?,
            Self::Skip { .. } | Self::While { .. } => None,
        }
    }

    /// For the cell that it has just included.
    #[inline]
    pub fn show(&self, cell: Cell<'_>, shown: Shown) -> Shown {
        match self {
            Self::Leaf(leaf) => leaf.show(cell, shown),
            Self::And(parts) | Self::Or(parts) => parts
                .iter()
                .filter(|part| part.verdict.includes())
                .fold(shown, |shown, part| part.node.show(cell, shown)),
            Self::Skip { inner, .. } | Self::While { inner, .. } => inner.show(cell, shown),
        }
    }

    /// Whether it will reject the row, whatever cells follow.
    pub fn is_doomed(&self) -> bool {
        match self {
            Self::Leaf(leaf) => leaf.is_doomed(),
            Self::And(parts) => parts.iter().any(|part| part.node.is_doomed()),
            Self::Or(parts) => parts.iter().all(|part| part.node.is_doomed()),
            Self::Skip { has_refused, .. } => *has_refused,
            Self::While { inner, .. } => inner.is_doomed(),
        }
    }

    /// The third step, for each included cell once the row is over.
    pub fn retains(&self, key: Key<'_>) -> bool {
        match self {
            Self::Leaf(leaf) => leaf.retains(key),
            Self::And(parts) | Self::Or(parts) => parts.iter().all(|part| part.node.retains(key)),
            Self::Skip { .. } | Self::While { .. } => true,
        }
    }

    /// The last step, taken once, and only if a cell is retained.
    pub fn rejects_row(&mut self) -> bool {
        match self {
            Self::Leaf(leaf) => leaf.rejects_row(),
            Self::And(parts) => parts.iter_mut().any(|part| part.node.rejects_row()),
            Self::Or(parts) => parts.iter_mut().all(|part| part.node.rejects_row()),
            Self::Skip { has_refused, .. } => *has_refused,
            Self::While { inner, has_ended, .. } => {
                let rejects = inner.rejects_row();
                *has_ended |= rejects;
                rejects
            }
        }
    }
}

/// The parts after the first refusal are asked only for hints.
fn offer_to_all(parts: &mut [Part], cell: Cell<'_>) -> Verdict {
    let mut all = Verdict::Include;
    for Part { node, verdict, .. } in parts {
        if all.includes() {
            *verdict = if node.is_finished() { Verdict::NextFamily } else { node.offer(cell) };
            all = all.and(*verdict);
        } else if node.is_hinting() && node.offer(cell) == Verdict::Seek {
            (*verdict, all) = (Verdict::Seek, Verdict::Seek);
        } else {
            *verdict = Verdict::Skip;
        }
    }
    all
}

fn offer_to_any(parts: &mut [Part], cell: Cell<'_>) -> Verdict {
    let mut any: Option<Verdict> = None;
    for Part { node, standing, verdict } in parts {
        if node.is_finished() {
            *verdict = Verdict::Skip;
            continue;
        }
        if standing.covers(cell.key, || node.hint()) {
            *verdict = standing.verdict;
        } else {
            *verdict = node.offer(cell);
            standing.set(*verdict, cell.key);
        }
        any = Some(any.map_or(*verdict, |any| any.or(*verdict)));
    }
    any.unwrap_or(Verdict::Skip)
}
