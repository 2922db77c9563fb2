//! Which of a store's files to merge: a pure function of what is known of them, oldest first.
//!
//! Only adjacent files may be merged, since the rules for versions replay writes in order.

use std::cmp::Reverse;
use std::ops::Range;

use crate::model::{FamilySchema, Timestamp};

/// With this many files, a store takes no more until some are merged.
pub(super) const CROWDED_FILES: usize = 16;
/// Background compaction waits for this many files of like size.
pub(super) const MIN_FILES: usize = 3;
const MAX_FILES: usize = 10;
/// Files this small together are merged whatever their ratio.
const TRIVIAL_BYTES: u64 = 1 << 20;

/// A store is rewritten whole when its oldest file is from half to one and a half times as old as this.
const MAJOR_PERIOD_MS: u64 = 7 * 86_400_000;

#[derive(Clone, Copy, Default)]
pub(super) struct Candidate {
    pub bytes: u64,
    pub is_reference: bool,
    /// Markers that a major compaction may drop.
    pub has_markers: bool,
    /// `None` if it has no cell.
    pub newest_cell: Option<Timestamp>,
    pub created: Timestamp,
}

/// What to merge unasked. `jitter` keeps regions from having their major compactions all at once.
pub(super) fn due(
    files: &[Candidate],
    family: &FamilySchema,
    now: Timestamp,
    jitter: u64,
) -> Option<Range<usize>> {
    let age = now.0.saturating_sub(files.first()?.created.0);
    let period = MAJOR_PERIOD_MS / 2 + fastrand::Rng::with_seed(jitter).u64(..MAJOR_PERIOD_MS);
    let expires = family.ttl_seconds != FamilySchema::UNLIMITED;
    let can_shrink = files.len() > 1 || files[0].has_markers || (expires && files[0].newest_cell.is_some());
    if files.iter().any(|file| file.is_reference) || (can_shrink && age > period as i64) {
        return Some(0..files.len());
    }
    // Files that have wholly expired are replaced without being read.
    let is_dead = |file: &Candidate| file.newest_cell.is_some_and(|newest| newest < family.dead_before(now));
    if let Some(first) = files.iter().position(is_dead) {
        let is_void = |file: &&Candidate| is_dead(file) || file.newest_cell.is_none();
        let start = first - files[..first].iter().rev().take_while(is_void).count();
        return Some(start..first + files[first..].iter().take_while(is_void).count());
    }
    by_ratio(&files.iter().map(|file| file.bytes).collect::<Vec<_>>(), MIN_FILES)
}

/// The longest run in which no file is over 1.2 times the rest together, so that a cell is rewritten only a
/// logarithmic number of times. Of equally long runs, the smallest.
pub(super) fn by_ratio(sizes: &[u64], min_files: usize) -> Option<Range<usize>> {
    let total = |run: &Range<usize>| sizes[run.clone()].iter().sum::<u64>();
    let in_ratio = |run: &Range<usize>| {
        let total = total(run);
        total <= TRIVIAL_BYTES || sizes[run.clone()].iter().all(|&size| size * 5 <= (total - size) * 6)
    };
    let runs = || {
        let starting_at =
            |start| (start + min_files..=sizes.len().min(start + MAX_FILES)).map(move |end| start..end);
        (0..sizes.len()).flat_map(starting_at)
    };
    let best = runs().filter(in_ratio).min_by_key(|run| (Reverse(run.len()), total(run)));
    best.or_else(|| runs().filter(|_| sizes.len() >= CROWDED_FILES).min_by_key(total))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn select(megabytes: &[u64]) -> Option<Range<usize>> {
        by_ratio(&megabytes.iter().map(|size| size << 20).collect::<Vec<_>>(), MIN_FILES)
    }

    #[test]
    fn files_of_like_size_merge_and_a_large_one_is_left_alone() {
        assert_eq!(select(&[100, 10]), None);
        assert_eq!(select(&[100, 10, 10]), None);
        assert_eq!(select(&[100, 10, 10, 10]), Some(1..4));
        assert_eq!(select(&[35, 10, 10, 10]), Some(0..4));
        assert_eq!(select(&[5; 14]), Some(0..10));
    }

    #[test]
    fn age_expiry_and_references_make_a_compaction_due() {
        const DAY: i64 = 86_400_000;
        let file = |day| Candidate {
            bytes: 9 << 20,
            newest_cell: Some(Timestamp(day * DAY)),
            ..Candidate::default()
        };
        let (lasting, mut expiring) = (FamilySchema::new("f"), FamilySchema::new("f"));
        expiring.ttl_seconds = 86_400;
        let on = |day, files: &[Candidate], family| due(files, family, Timestamp(day * DAY + 1), 7);
        assert_eq!(on(3, &[file(0), file(1)], &lasting), None);
        assert_eq!(on(11, &[file(0), file(1)], &lasting), Some(0..2));
        assert_eq!(on(11, &[file(0)], &lasting), None);
        assert_eq!(on(11, &[Candidate { has_markers: true, ..file(0) }], &lasting), Some(0..1));
        assert_eq!(on(0, &[Candidate { is_reference: true, ..file(0) }, file(1)], &lasting), Some(0..2));
        assert_eq!(on(2, &[Candidate::default(), file(0), file(1), file(2)], &expiring), Some(0..3));
        assert_eq!(on(99, &[Candidate::default()], &expiring), None);
    }

    #[test]
    fn a_crowded_store_merges_its_smallest_run_whatever_the_ratio() {
        let steep: Vec<u64> = (0..16).rev().map(|power| 3u64.pow(power)).collect();
        assert_eq!(select(&steep[..15]), None);
        assert_eq!(select(&steep), Some(13..16));
    }

    #[test]
    fn steady_flushes_keep_files_and_rewrites_few() {
        let (mut sizes, mut rewritten) = (Vec::new(), 0);
        for _ in 0..1000 {
            sizes.push(10 << 20);
            while let Some(run) = by_ratio(&sizes, MIN_FILES) {
                let merged: u64 = sizes[run.clone()].iter().sum();
                sizes.splice(run, [merged]);
                rewritten += merged;
            }
            assert!(sizes.len() < CROWDED_FILES);
        }
        assert!(rewritten / sizes.iter().sum::<u64>() <= 6);
    }
}
