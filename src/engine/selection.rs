//! Which of a store's files to merge: a pure function of their sizes, oldest first.
//!
//! Only adjacent files may be merged, since the rules for versions replay writes in order.

use std::cmp::Reverse;
use std::ops::Range;

/// With this many files, a store takes no more until some are merged.
pub(super) const CROWDED_FILES: usize = 16;
/// Background compaction waits for this many files of like size.
pub(super) const MIN_FILES: usize = 3;
const MAX_FILES: usize = 10;
/// Files this small together are merged whatever their ratio.
const TRIVIAL_BYTES: u64 = 1 << 20;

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
