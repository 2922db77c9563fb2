//! Lets whoever waits for long work give up on it, as Ctrl-C asks.
//!
//! A front end runs the work under a [`Watch`], and loops and waits far beneath it call [`check`]. To them an
//! interruption is one more failed read, so what was being changed is whole or absent.

use std::cell::Cell;
use std::time::{Duration, Instant};

use crate::error::{Error, Result};

/// Quicker work always runs to its end.
pub const INTERVAL: Duration = Duration::from_millis(100);

thread_local! {
    static WATCH: Cell<Option<Watch>> = const { Cell::new(None) };
}

#[derive(Clone, Copy)]
pub struct Watch {
    pub waiter: u32,
    pub has_given_up: fn(waiter: u32) -> bool,
    pub next_look: Instant,
}

impl Watch {
    pub fn new(waiter: u32, has_given_up: fn(u32) -> bool) -> Self {
        Self { waiter, has_given_up, next_look: Instant::now() + INTERVAL }
    }

    /// This thread's, to be passed to those that help it.
    pub fn current() -> Option<Self> {
        WATCH.get()
    }

    /// A watch that is already kept stays.
    pub fn over<T>(self, work: impl FnOnce() -> T) -> T {
        under(WATCH.get().or(Some(self)), work)
    }
}

/// With `None`, the work cannot be interrupted.
pub fn under<T>(watch: Option<Watch>, work: impl FnOnce() -> T) -> T {
    let outer = WATCH.replace(watch);
    let result = work();
    WATCH.set(outer);
    result
}

/// Once it has failed, it fails until the watch ends.
pub fn check() -> Result<()> {
    if let Some(watch) = WATCH.get().filter(|watch| Instant::now() >= watch.next_look) {
        if (watch.has_given_up)(watch.waiter) {
            WATCH.set(Some(Watch { has_given_up: |_| true, ..watch }));
            return Err(Error::Interrupted);
        }
        WATCH.set(Some(Watch::new(watch.waiter, watch.has_given_up)));
    }
    Ok(())
}

/// Takes a lock that may be held for long. `try_for` waits no longer than it is told.
pub fn wait<T>(mut try_for: impl FnMut(Duration) -> Option<T>) -> Result<T> {
    loop {
        if let Some(taken) = try_for(INTERVAL) {
            return Ok(taken);
        }
        check()?;
    }
}
