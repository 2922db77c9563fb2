//! Which columns a read wants.

use std::cmp::Ordering;
use std::sync::Arc;

use super::Column;
use super::bytes::{compare_bytes, same_bytes};

/// One column, or with no qualifier a whole family.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pick {
    pub family: Vec<u8>,
    pub qualifier: Option<Vec<u8>>,
}

impl Pick {
    /// Reads `family` or `family:qualifier`.
    pub fn parse(name: &[u8]) -> Self {
        let (family, qualifier) =
            Column::split(name).map_or((name, None), |(family, rest)| (family, Some(rest)));
        Self { family: family.to_vec(), qualifier: qualifier.map(<[u8]>::to_vec) }
    }

    #[inline]
    pub fn covers(&self, family: &[u8], qualifier: &[u8]) -> bool {
        same_bytes(&self.family, family)
            && self.qualifier.as_ref().is_none_or(|own| same_bytes(own, qualifier))
    }

    pub fn as_column(&self) -> Option<Column> {
        self.qualifier.as_ref().map(|qualifier| Column::new(&self.family, qualifier))
    }
}

impl From<Column> for Pick {
    fn from(Column { family, qualifier }: Column) -> Self {
        Self { family, qualifier: Some(qualifier) }
    }
}

/// Picks in order, none within another. With none at all, as by default, every column is selected.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection(Arc<[Pick]>);

impl Selection {
    pub fn new(picks: impl IntoIterator<Item = Pick>) -> Self {
        let mut picks = Vec::from_iter(picks);
        picks.sort_unstable();
        picks.dedup_by(|next, kept| next == kept || (next.family == kept.family && kept.qualifier.is_none()));
        Self(picks.into())
    }

    pub fn one(column: Column) -> Self {
        Self(Arc::new([column.into()]))
    }

    #[inline]
    pub fn is_all(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_family(&self, family: &[u8]) -> bool {
        self.is_all() || self.0.iter().any(|pick| pick.family == family)
    }

    pub fn covers(&self, family: &[u8], qualifier: &[u8]) -> bool {
        self.is_all() || self.from(family, qualifier).0
    }

    /// The family and qualifier, if just one column is selected.
    pub fn as_single(&self) -> Option<(&[u8], &[u8])> {
        let [Pick { family, qualifier: Some(qualifier) }] = &*self.0 else { return None };
        Some((family, qualifier))
    }

    /// The picks that cover this column or lie after it, and whether the first of them covers it.
    #[inline(always)]
    pub fn from(&self, family: &[u8], qualifier: &[u8]) -> (bool, &[Pick]) {
        let (mut low, mut high) = (0, self.0.len());
        // The library's search compares once more at its end, and most selections have one pick.
        while low < high {
            let (middle, pick) = (low.midpoint(high), &self.0[low.midpoint(high)]);
            let by_family = compare_bytes(&pick.family, family);
            match pick
                .qualifier
                .as_ref()
                .filter(|_| by_family.is_eq())
                .map_or(by_family, |own| compare_bytes(own, qualifier))
            {
                Ordering::Less => low = middle + 1,
                Ordering::Equal => return (true, &self.0[middle..]),
                Ordering::Greater => high = middle,
            }
        }
        (false, &self.0[low..])
    }
}
