//! Reads several runs as one, through a tournament tree.

use std::hint::select_unpredictable;

use super::record::{Record, abbreviate};
use super::run::{Run, RunCursor};
use crate::error::Result;
use crate::model::RowRange;
use crate::model::bytes::common_prefix;

/// Greater than any abbreviation.
const ENDED: u64 = u64::MAX;

/// Records in order of key. Of those with one key, the latest comes first.
pub struct Merge<'a> {
    /// Oldest first.
    cursors: Vec<RunCursor<'a>>,
    /// The winner, then the loser of each match: node `n` is fed by nodes `2n` and `2n + 1`, and cursor
    /// `c` stands at `cursors.len() + c`.
    tree: Vec<Player>,
    /// The length of the prefix that every key has, which abbreviations leave out.
    shared: usize,
    stop: Vec<u8>,
    /// The winner's record has been given out.
    taken: bool,
}

#[derive(Clone, Copy)]
struct Player {
    abbreviation: u64,
    cursor: usize,
}

impl<'a> Merge<'a> {
    pub(super) fn new(runs: &'a [Run], keys: &RowRange) -> Result<Self> {
        let ends = || runs.iter().flat_map(|run| [&run.marks[0].key, &run.last_key]);
        let shared = ends().min().zip(ends().max()).map_or(0, |(least, most)| common_prefix(least, most));
        let cursors = runs.iter().map(|run| RunCursor::before(run, &keys.start)).collect::<Result<_>>()?;
        let tree = vec![Player { abbreviation: ENDED, cursor: 0 }; runs.len().max(1)];
        let mut merge = Self { cursors, tree, shared, stop: keys.stop.clone(), taken: false };
        if !runs.is_empty() {
            merge.tree[0] = merge.play_first_round(1)?;
        }
        Ok(merge)
    }

    fn play_first_round(&mut self, node: usize) -> Result<Player> {
        if let Some(cursor) = node.checked_sub(self.cursors.len()) {
            return self.advance(cursor);
        }
        let (left, right) = (self.play_first_round(2 * node)?, self.play_first_round(2 * node + 1)?);
        let (winner, loser) = if self.beats(left, right) { (left, right) } else { (right, left) };
        self.tree[node] = loser;
        Ok(winner)
    }

    #[inline]
    pub fn next_record(&mut self) -> Result<Option<Record<'_>>> {
        if self.taken {
            let mut player = self.advance(self.tree[0].cursor)?;
            let mut node = (self.cursors.len() + player.cursor) / 2;
            while node > 0 {
                let rival = self.tree[node];
                (player, self.tree[node]) =
                    select_unpredictable(self.beats(rival, player), (rival, player), (player, rival));
                node /= 2;
            }
            self.tree[0] = player;
        }
        let winner = self.tree[0];
        let record = (winner.abbreviation != ENDED).then(|| self.cursors[winner.cursor].record());
        let record = record.filter(|record| self.stop.is_empty() || *record.key < *self.stop);
        self.taken = record.is_some();
        Ok(record)
    }

    #[inline]
    fn advance(&mut self, cursor: usize) -> Result<Player> {
        let abbreviation =
            self.cursors[cursor].advance()?.map_or(ENDED, |key| abbreviate(&key[self.shared..]));
        Ok(Player { abbreviation, cursor })
    }

    #[inline]
    fn beats(&self, left: Player, right: Player) -> bool {
        if left.abbreviation != right.abbreviation || left.abbreviation == ENDED {
            return left.abbreviation < right.abbreviation;
        }
        let key = |player: Player| &self.cursors[player.cursor].record().key[self.shared..];
        key(left).cmp(key(right)).then(right.cursor.cmp(&left.cursor)).is_lt()
    }
}
