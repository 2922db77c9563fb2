//! Passes cells from one core to another, so that a compaction reads on one while it writes on the other.

use std::thread;

use crate::error::{Error, Result};
use crate::hfile::Block;
use crate::model::Cell;

const PARCEL_BYTES: usize = 256 << 10;
const PARCELS_UNDER_WAY: usize = 4;

/// `produce` runs on this thread, and `consume` on another. The first to fail stops both.
pub(super) fn relay(
    produce: impl FnOnce(&mut dyn FnMut(Cell<'_>) -> Result<()>) -> Result<()>,
    mut consume: impl FnMut(&Block) -> Result<()> + Send,
) -> Result<()> {
    let (full, arriving) = crossbeam_channel::bounded::<Block>(PARCELS_UNDER_WAY);
    let (emptied, spare) = crossbeam_channel::unbounded();
    thread::scope(|scope| {
        let consumer = scope.spawn(move || {
            arriving.into_iter().try_for_each(|mut parcel| {
                consume(&parcel)?;
                parcel.clear();
                _ = emptied.send(parcel);
                Ok(())
            })
        });
        let send = move |parcel: &mut Block| {
            parcel.seal();
            let sent = full.send(std::mem::replace(parcel, spare.try_recv().unwrap_or_default()));
            sent.map_err(|_| Error::Cancelled("the writer has failed".to_owned()))
        };
        let mut parcel = Block::default();
        let produced = produce(&mut |cell| {
            parcel.push_cell(cell);
            if parcel.bytes.len() < PARCEL_BYTES { Ok(()) } else { send(&mut parcel) }
        });
        let produced = produced.and_then(|()| send(&mut parcel));
        drop(send);
        consumer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(produced)
    })
}
