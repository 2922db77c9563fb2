//! Noticing logs that should be in the root, and are not.
//!
//! A server's directory of logs is also removed when it stops cleanly, and once its logs have been split, while meta
//! goes on naming the server. The regions tell these apart: each marks its sequence id as it opens and closes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::regions::Region;
use super::{Note, NoteKind, Rescue, Tables, live_regions};
use crate::error::Result;
use crate::layout::paths;
use crate::model::SeqId;

/// The most that a region marks when it is first opened: 2 in HBase 1, and 1 since.
pub(super) const FIRST_OPEN: SeqId = SeqId(2);

/// For a region that meta says nothing of. One that was opened again and has not flushed since looks closed.
fn was_left_open(region: &Region) -> bool {
    let content = &region.content;
    !content.is_recovering
        && (content.floor <= FIRST_OPEN || content.flushed.values().any(|&seq| seq > content.floor))
}

impl Rescue {
    pub(super) fn look_for_meta_log(&mut self, meta: &Tables, logs: &[PathBuf]) {
        // Meta always has rows, so a close would have left a file.
        let was_open = |region: &&Region| {
            was_left_open(region) || (region.content.flushed.is_empty() && !region.content.is_recovering)
        };
        if let Some(region) = live_regions(meta).find(was_open).filter(|_| logs.is_empty()) {
            let cause = "has no log of hbase:meta, which was open: the latest splits, merges and table states may be missing";
            self.notes.push(
                Note::about(NoteKind::MissingLog, paths::WALS, cause)
                    .in_table(&region.info.table)
                    .losing_data(),
            );
        }
    }

    pub(super) fn look_for_server_logs(&mut self, tables: &Tables, logs: &[PathBuf]) -> Result<()> {
        let with_logs: BTreeSet<_> = logs.iter().filter_map(|log| log.iter().nth(1)?.to_str()).collect();
        let mut open_by_server: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for region in live_regions(tables) {
            match &region.opened {
                Some((server, seq)) if region.content.floor <= *seq => {
                    open_by_server.entry(&**server).or_default().push(region)
                }
                None if !region.is_served && logs.is_empty() && was_left_open(region) => {
                    open_by_server.entry("").or_default().push(region)
                }
                _ => {}
            }
        }
        for (server, regions) in open_by_server {
            let (dir, splitting) = (
                Path::new(paths::WALS).join(server),
                Path::new(paths::WALS).join(format!("{server}-splitting")),
            );
            let is_split =
                !self.root.exists(&dir)? && regions.iter().any(|region| region.content.is_recovering);
            if is_split || with_logs.contains(server) || self.root.exists(&splitting)? {
                continue;
            }
            let mut by_table: BTreeMap<_, Vec<_>> = BTreeMap::new();
            regions.iter().for_each(|region| {
                by_table.entry(&region.info.table).or_default().push(region.info.rows.clone())
            });
            for (table, rows) in by_table {
                let cause = format!(
                    "has no log, though table {table} had regions open there: their unflushed edits are missing"
                );
                self.notes.push(Note {
                    rows,
                    ..Note::about(NoteKind::MissingLog, &dir, &cause).in_table(table).losing_data()
                });
            }
        }
        Ok(())
    }
}
