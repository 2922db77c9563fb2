//! HBase's snapshots, in the form that the engine reads.

use std::path::Path;

use prost::Message;

use super::Rescue;
use super::schemas::drop_unusable_options;
use crate::disk::Disk;
use crate::error::Result;
use crate::layout::paths;
use crate::layout::snapshot::{MANIFEST, Manifest};
use crate::model::TableName;
use crate::proto::descriptors::SnapshotManifest;

pub(super) fn snapshot_names(disk: &dyn Disk) -> Result<Vec<String>> {
    let mut names = paths::subdirectories(disk, Path::new(paths::SNAPSHOTS))?;
    names.retain(|name| TableName::of_snapshot(name).is_ok());
    Ok(names)
}

impl Rescue {
    /// One that cannot be read is left for the engine to report.
    pub(super) fn restore_snapshots(&mut self) -> Result<()> {
        for name in snapshot_names(&*self.root)? {
            let path = paths::snapshot(&name).join(MANIFEST);
            let Some(found) =
                self.root.read(&path).ok().and_then(|bytes| SnapshotManifest::decode(&*bytes).ok())
            else {
                continue;
            };
            let mut manifest = found.clone();
            drop_unusable_options(&mut manifest.schema);
            manifest.regions.retain(|region| {
                region.info.replica_id == 0
                    && (&*region.info.start_key, region.info.region_id) != (paths::MOB_START_KEY, 0)
            });
            if manifest != found {
                self.commit(|commit| commit.write(&path, &manifest.encode_to_vec()))?;
            }
            self.wanted_files
                .extend(Manifest::read(&*self.overlay, &name).iter().flat_map(Manifest::targets));
        }
        Ok(())
    }
}
