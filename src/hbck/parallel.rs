//! A check is mostly many small reads that do not depend on one another.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use crate::error::Result;
use crate::interrupt::{self, Watch};

const MAX_THREADS: usize = 8;

/// The results are in the order of the items. A thread is worth starting for `items_per_thread` of them.
pub(super) fn map<T: Sync, U: Send>(
    items: &[T],
    items_per_thread: usize,
    work: impl Fn(&T) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    let next = AtomicUsize::new(0);
    let take_turns = || {
        let turns =
            std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&turn| turn < items.len());
        turns.map(|turn| Ok((turn, work(&items[turn])?))).collect::<Result<Vec<_>>>()
    };
    let threads = match items.len() / items_per_thread {
        0 | 1 => 1,
        wanted => thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS).min(wanted),
    };
    thread::scope(|scope| {
        let watch = Watch::current();
        let others: Vec<_> =
            (1..threads).map(|_| scope.spawn(move || interrupt::under(watch, take_turns))).collect();
        let mut done = take_turns()?;
        for other in others {
            done.append(&mut other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        done.sort_by_key(|(turn, _)| *turn);
        Ok(done.into_iter().map(|(_, result)| result).collect())
    })
}
