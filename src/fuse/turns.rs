//! Which thread waits for the next request, and how.
//!
//! A small operation is five or six requests in a row, and its time goes mostly into waking threads. So while
//! requests come quickly, one thread serves them all, and polls for a moment between them instead of sleeping. The
//! others rest outside the kernel, which would otherwise wake one of them for every request. They go back when the
//! run of requests ends, when one takes long, or when requests queue up.

use std::os::fd::OwnedFd;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

/// Longer than a caller takes to wake and send its next request.
const POLL_TIME: Duration = Duration::from_micros(60);
/// One slow request can keep the others waiting for two of these at most.
const TICK: Duration = Duration::from_millis(1);
/// One caller can have a request waiting right after a release, which it does not wait for. More in a row take
/// several callers.
const BACKLOG: u32 = 3;
/// After polling in vain, this many requests go without, so that a slow or starved caller costs little.
const PAUSE_REQUESTS: u32 = 4;

#[derive(Default)]
pub(super) struct Turns {
    device: OnceLock<OwnedFd>,
    cores: usize,
    /// Threads that neither rest nor serve.
    listening: AtomicUsize,
    begun: AtomicU64,
    found_waiting: AtomicU32,
    paused_for: AtomicU32,
    /// Whether a resting thread is watching the run of requests for all of them.
    watched: Mutex<bool>,
    call: Condvar,
}

impl Turns {
    /// For that many threads, all of which are about to listen.
    pub fn new(threads: usize) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self { cores, listening: threads.into(), ..Self::default() }
    }

    pub fn watch(&self, device: OwnedFd) {
        self.device.get_or_init(|| device);
    }

    /// Runs one request, and returns when its thread should read the next.
    pub fn take(&self, serve: impl FnOnce()) {
        self.listening.fetch_sub(1, Relaxed);
        self.begun.fetch_add(1, Relaxed);
        let started = Instant::now();
        serve();
        let was_long = started.elapsed() > POLL_TIME;
        if self.listening.compare_exchange(0, 1, Relaxed, Relaxed).is_err() {
            self.rest();
        } else if self.is_ready() {
            // Callers need cores too, so quick requests gain from a second server only where some are spare.
            if was_long || (self.found_waiting.fetch_add(1, Relaxed) >= BACKLOG && self.cores > 2) {
                self.call.notify_one();
            }
        } else {
            self.found_waiting.store(0, Relaxed);
            // After a long request its caller has work of its own, and needs the core.
            if !was_long && self.cores > 1 {
                self.poll_briefly();
            }
        }
    }

    fn poll_briefly(&self) {
        if self.paused_for.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_ok() {
            return;
        }
        let started = Instant::now();
        while !self.is_ready() {
            if started.elapsed() > POLL_TIME {
                return self.paused_for.store(PAUSE_REQUESTS, Relaxed);
            }
        }
    }

    fn rest(&self) {
        let mut watched = self.watched.lock();
        if std::mem::replace(&mut *watched, true) {
            self.call.wait(&mut watched);
        } else {
            let mut begun = self.begun.load(Relaxed);
            while self.call.wait_for(&mut watched, TICK).timed_out()
                && std::mem::replace(&mut begun, self.begun.load(Relaxed)) != begun
            {}
            *watched = false;
            self.call.notify_all();
        }
        self.listening.fetch_add(1, Relaxed);
    }

    /// Also true once the mount is gone.
    fn is_ready(&self) -> bool {
        self.device.get().is_none_or(|device| {
            poll(&mut [PollFd::new(device, PollFlags::IN)], Some(&Timespec::default())) != Ok(0)
        })
    }
}
