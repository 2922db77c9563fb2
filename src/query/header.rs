//! Finds the columns of `rows.*`: those that `columns=` names, and others with a visible cell in the matching rows.
//!
//! What the store records only ever shortens the search, so no flush or compaction changes a header.

use std::sync::Arc;

use foldhash::HashSet;

use super::Plan;
use super::encoder::Encoder;
use super::pieces::Pieces;
use crate::error::{Result, fail};
use crate::interrupt;
use crate::model::{Column, Key, KeyBuf, Pick, RowOrder, RowRange, Scan, TableView, Timestamp};
use crate::sort::record::{put_field, take_field};

const MAX_COLUMNS: usize = 2 << 20;

/// Columns in the order of the result, each as [`Key::column_bytes`].
pub struct Header(Vec<Box<[u8]>>);

impl Header {
    #[inline]
    pub fn get(&self, position: usize) -> Option<&[u8]> {
        self.0.get(position).map(|column| &**column)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn columns(&self) -> impl Iterator<Item = Column> {
        self.0
            .iter()
            .map(|bytes| Key::split_column(bytes))
            .map(|(family, qualifier)| Column::new(family, qualifier))
    }

    /// Also returns the pieces of the result, so that what had to be read here need not be read again.
    pub fn find(view: &Arc<dyn TableView>, plan: &Arc<Plan>) -> Result<(Self, Pieces)> {
        let mut seen: HashSet<_> =
            plan.picks.iter().filter_map(Pick::as_column).map(|column| as_in_keys(&column)).collect();
        let mut pieces = Pieces::new(view, plan, plan.scan.clone())?;
        if plan.picks.is_empty() || plan.picks.iter().any(|pick| pick.qualifier.is_none()) {
            if let Some(batch) = pieces.peek_whole()? {
                batch.cells().for_each(|cell| _ = note(&mut seen, cell.key.column_bytes()));
            } else if let Some(rest) = search(view, plan, &mut seen)? {
                pieces = Pieces::new(view, plan, rest)?;
            }
        }
        let mut columns = Vec::from_iter(seen);
        columns.sort_unstable_by(|a, b| {
            let [a, b] = [a, b].map(|bytes| Key::split_column(bytes));
            let place = |(family, qualifier)| plan.order.as_ref()?.place(family, qualifier);
            (place(a), a).cmp(&(place(b), b))
        });
        Ok((Self(columns), pieces))
    }
}

/// Where rows have to be sifted, returns the part of the scan that is left after those which do not match.
fn search(
    view: &Arc<dyn TableView>,
    plan: &Arc<Plan>,
    seen: &mut HashSet<Box<[u8]>>,
) -> Result<Option<Scan>> {
    let (scan, mut most) = (&plan.scan, usize::MAX);
    if let Some(recorded) = view.recorded_columns() {
        let selected =
            recorded.columns.iter().filter(|column| scan.columns.covers(&column.family, &column.qualifier));
        let possible: HashSet<_> = selected.map(as_in_keys).chain(seen.iter().cloned()).collect();
        let all_times = (scan.since, scan.until) == (Timestamp::EARLIEST, Timestamp::LATEST);
        if recorded.exact && all_times && scan.rows.is_unbounded() && scan.is_divisible() && !scan.sifts() {
            *seen = possible;
            return Ok(None);
        }
        most = possible.len();
    }
    let undecoded = Arc::new(plan.undecoded());
    let (mut pieces, mut text, mut first_row) =
        (Pieces::new(view, &undecoded, scan.clone())?, Vec::new(), None);
    while (seen.len() < most || first_row.is_none())
        && pieces.next(&Encoder::Survey(Survey::default()), &mut text)?
    {
        interrupt::check()?;
        if seen.len() > MAX_COLUMNS {
            fail!(
                TooLarge,
                "the rows have over {MAX_COLUMNS} columns, which is the limit: read cells.tsv instead"
            );
        }

        let mut rest = &text[..];
        while !rest.is_empty() {
            let key = Key::trusted(take_field(&mut rest));
            first_row.get_or_insert_with(|| key.row().to_vec());
            note(seen, key.column_bytes());
        }
        text.clear();
    }
    let can_skip = scan.sifts() && scan.is_divisible() && view.row_order() == RowOrder::Plain;
    Ok(can_skip.then(|| match first_row {
        Some(row) if scan.reverse => scan.within(&RowRange { start: Vec::new(), ..RowRange::single(&row) }),
        Some(row) => scan.within(&RowRange { start: row, stop: Vec::new() }),
        None => Scan { limit: Some(0), ..scan.clone() },
    }))
}

/// Gives the first key of each column in its range.
#[derive(Clone, Default)]
pub struct Survey(HashSet<Box<[u8]>>);

impl Survey {
    /// Past this, a column may be given again.
    const MAX_REMEMBERED: usize = 1 << 16;

    pub fn cell(&mut self, out: &mut Vec<u8>, key: Key<'_>) {
        if self.0.len() == Self::MAX_REMEMBERED {
            self.0.clear();
        }
        if note(&mut self.0, key.column_bytes()) {
            put_field(out, key.bytes());
        }
    }
}

/// Returns whether the column is new.
fn note(seen: &mut HashSet<Box<[u8]>>, column: &[u8]) -> bool {
    !seen.contains(column) && seen.insert(column.into())
}

fn as_in_keys(column: &Column) -> Box<[u8]> {
    KeyBuf::first_on_column(b"", &column.family, &column.qualifier).as_key().column_bytes().into()
}
