//! The cells that are open for writing, as other calls must see them.
//!
//! A draft's bytes belong to its handle. Here is only what others need: that a new cell exists though nothing
//! is stored yet, and where the draft goes after a rename or a remove.

use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::node::CellId;
use crate::model::Timestamp;

/// The empty value of `: > cell` is stored on release, which the kernel sends after `close` has returned. The
/// next command may reach another thread first, and gives the release this long to arrive.
const RELEASE_GRACE: Duration = Duration::from_millis(100);

pub(super) type DraftId = u64;

pub(super) struct Draft {
    id: DraftId,
    pub cell: CellId,
    pub at: Option<Timestamp>,
    /// The process that opened it, which is told the size of what it has yet to store.
    pub pid: u32,
    pub unsaved_size: Option<u64>,
    pub modified: Timestamp,
    /// Created, and not stored yet.
    pub is_new: bool,
    /// When it was last closed with an empty value still to store.
    pub closed_empty: Option<Instant>,
}

#[derive(Default)]
pub(super) struct Drafts {
    state: Mutex<State>,
    settled: Condvar,
}

#[derive(Default)]
struct State {
    /// As few as there are writers at this moment.
    open: Vec<Draft>,
    last_id: DraftId,
}

impl Drafts {
    pub fn add(
        &self,
        cell: CellId,
        at: Option<Timestamp>,
        pid: u32,
        unsaved_size: Option<u64>,
        is_new: bool,
    ) -> DraftId {
        let state = &mut *self.state.lock();
        state.last_id += 1;
        let modified = at.unwrap_or_else(Timestamp::now);
        state.open.push(Draft {
            id: state.last_id,
            cell,
            at,
            pid,
            unsaved_size,
            modified,
            is_new,
            closed_empty: None,
        });
        state.last_id
    }

    /// `None` if its cell has been removed, so that it must store nothing.
    pub fn update<T>(&self, id: DraftId, change: impl FnOnce(&mut Draft) -> T) -> Option<T> {
        let mut state = self.state.lock();
        let result = state.open.iter_mut().find(|draft| draft.id == id).map(change);
        self.settled.notify_all();
        result
    }

    pub fn remove(&self, id: DraftId) {
        self.state.lock().open.retain(|draft| draft.id != id);
        self.settled.notify_all();
    }

    /// Sends the chosen drafts to another cell, or nowhere. Returns whether there were any.
    pub fn retarget(
        &self,
        chosen: impl Fn(&CellId, Option<Timestamp>) -> bool,
        to: impl Fn(&CellId) -> Option<CellId>,
    ) -> bool {
        let mut any = false;
        self.state.lock().open.retain_mut(|draft| {
            let is_chosen = chosen(&draft.cell, draft.at);
            any |= is_chosen;
            !is_chosen || to(&draft.cell).map(|cell| draft.cell = cell).is_some()
        });
        any
    }

    pub fn any_for(&self, cell: &CellId, at: Option<Timestamp>) -> bool {
        !self.select(|draft| (draft.cell == *cell && draft.at == at).then_some(())).is_empty()
    }

    pub fn select<T>(&self, pick: impl Fn(&Draft) -> Option<T>) -> Vec<T> {
        self.state.lock().open.iter().filter_map(pick).collect()
    }

    /// Waits for drafts of these cells that may have been closed for good to be stored, or written after all.
    pub fn await_closed(&self, cells: impl Fn(&CellId) -> bool) {
        let mut state = self.state.lock();
        let mut asked = None;
        loop {
            let closed =
                state.open.iter().filter_map(|draft| draft.closed_empty.filter(|_| cells(&draft.cell)));
            // A close that came after this call is no reason to wait.
            let earlier = closed.filter(|&closed| closed <= *asked.get_or_insert_with(Instant::now)).max();
            match earlier.map(|closed| closed + RELEASE_GRACE) {
                Some(deadline) if !self.settled.wait_until(&mut state, deadline).timed_out() => {}
                _ => return,
            }
        }
    }
}
