//! Ways to damage the sound store. Each does what it can, if another has been there first.

use std::path::Path;
use std::sync::Arc;

use super::store::{MAP, dir, name, new_file, sound};
use crate::disk::{Disk, SimDisk};
use crate::hbck::Fault;
use crate::layout::meta::{self, CatalogEdits};
use crate::layout::{Commit, descriptor, paths};
use crate::model::{RegionInfo, RowRange, SeqId, Timestamp};

pub struct Damage {
    pub name: &'static str,
    pub fault: Fault,
    /// Whether every cell still has an intact copy.
    pub loses_nothing: bool,
    pub inflict: fn(&SimDisk),
}

const META: &str = "data/hbase/meta";

pub fn all() -> Vec<Damage> {
    let harmless = |name, fault, inflict| Damage { name, fault, loses_nothing: true, inflict };
    let lossy = |name, fault, inflict| Damage { name, fault, loses_nothing: false, inflict };
    fn region(start: &str) -> &'static RegionInfo {
        MAP.region("t", start)
    }
    vec![
        harmless("meta is gone", Fault::MetaLost, |disk| remove(disk, META)),
        harmless("meta's files are cut", Fault::MetaDamaged, |disk| {
            meta_files().iter().for_each(|file| edit(disk, file, |bytes| bytes.truncate(100)))
        }),
        harmless("meta's descriptor is gone", Fault::MetaDamaged, |disk| {
            remove(disk, Path::new(META).join(paths::TABLE_DESCRIPTORS))
        }),
        harmless("meta has no rows", Fault::NotInMeta, |disk| {
            meta_files().iter().for_each(|file| remove(disk, file))
        }),
        harmless("meta lists a phantom", Fault::NotOnDisk, |disk| {
            tell_meta(disk, |edits| edits.add_region(&made_up("120", "130")))
        }),
        harmless("meta lists a dropped table", Fault::MetaStale, |disk| {
            tell_meta(disk, |edits| edits.set_table_state(&name("gone"), false))
        }),
        harmless("hbase:namespace is gone", Fault::Descriptor, |disk| remove(disk, "data/hbase/namespace")),
        harmless("hbase.version is gone", Fault::VersionFile, |disk| remove(disk, "hbase.version")),
        harmless("hbase.version is empty", Fault::VersionFile, |disk| {
            edit(disk, "hbase.version", Vec::clear)
        }),
        harmless("a descriptor is gone", Fault::Descriptor, |disk| remove(disk, "data/default/t/.tabledesc")),
        harmless("a descriptor is cut", Fault::Descriptor, |disk| {
            edit(disk, MAP.files("data/ns/copy/.tabledesc")[0], |bytes| bytes.truncate(9))
        }),
        harmless("a descriptor lacks a family", Fault::Descriptor, |disk| {
            let Ok(mut schema) = descriptor::read_schema(disk, &name("t")) else { return };
            schema.families.pop();
            let mut commit = Commit::new(&(Arc::new(disk.clone()) as _));
            descriptor::write_schema(&mut commit, disk, &name("t"), &schema).unwrap();
            commit.run().unwrap();
        }),
        harmless("a .regioninfo is gone", Fault::RegionInfo, |disk| {
            remove(disk, dir(region("100")).join(paths::REGION_INFO))
        }),
        harmless("a half's .regioninfo is cut", Fault::RegionInfo, |disk| {
            edit(disk, dir(region("400")).join(paths::REGION_INFO), |bytes| bytes.truncate(9))
        }),
        harmless("a parent's .regioninfo is gone", Fault::RegionInfo, |disk| {
            remove(disk, dir(MAP.parent()).join(paths::REGION_INFO))
        }),
        harmless("a parent is online", Fault::UnfinishedSplit, |disk| {
            add_region(disk, &RegionInfo { retired: false, ..MAP.parent().clone() }, None)
        }),
        harmless("a half is gone", Fault::Hole, |disk| remove(disk, dir(region("300")))),
        harmless("a region has a twin", Fault::DuplicateRegion, |disk| {
            add_region(disk, &made_up("100", "200"), Some(region("100")))
        }),
        harmless("a region straddles two", Fault::Overlap, |disk| {
            add_region(disk, &made_up("", "150"), Some(region("")))
        }),
        harmless("a region ends before it starts", Fault::DegenerateRegion, |disk| {
            add_region(disk, &made_up("250", "220"), Some(region("200")))
        }),
        harmless("a file is in the wrong region", Fault::CellsOutsideRegion, |disk| {
            _ = disk.rename(MAP.older_file(region("200"), "g"), &new_file(region(""), "g")).map(|()| {
                copy(
                    disk,
                    MAP.older_file(region("200"), "g"),
                    &paths::archived(MAP.older_file(region("200"), "g")),
                );
            })
        }),
        harmless("a file's tail is cut", Fault::CorruptFile, |disk| {
            edit(disk, MAP.older_file(region("100"), "g"), |bytes| bytes.truncate(bytes.len() - 100))
        }),
        lossy("a region is gone", Fault::Hole, |disk| remove(disk, dir(region("200")))),
        lossy("a parent's file is gone", Fault::DanglingReference, |disk| {
            remove(disk, MAP.older_file(MAP.parent(), "f"))
        }),
        lossy("a linked file is gone", Fault::DanglingLink, |disk| {
            remove(disk, MAP.older_file(MAP.parent(), "g"))
        }),
        lossy("a block is damaged", Fault::CorruptFile, |disk| {
            edit(disk, MAP.older_file(region(""), "f"), |bytes| bytes[45] ^= 1)
        }),
        lossy("a file is cut in its data", Fault::CorruptFile, |disk| {
            edit(disk, MAP.older_file(region("100"), "f"), |bytes| bytes.truncate(500))
        }),
        lossy("the log is damaged", Fault::CorruptLog, |disk| {
            edit(disk, MAP.files(paths::WALS).last().unwrap(), |bytes| {
                let at = memchr::memmem::find(bytes, b"only in the log").unwrap();
                bytes[at] ^= 1;
            })
        }),
        lossy("the log is emptied", Fault::CorruptLog, |disk| {
            edit(disk, MAP.files(paths::WALS).last().unwrap(), Vec::clear)
        }),
        harmless("a manifest is cut", Fault::Snapshot, |disk| {
            edit(disk, paths::snapshot("s").join("data.manifest"), |bytes| bytes.truncate(30))
        }),
    ]
}

fn meta_files() -> Vec<&'static Path> {
    ["info", "table"].iter().flat_map(|family| MAP.files(dir(&meta::meta_region()).join(family))).collect()
}

fn remove(disk: &SimDisk, path: impl AsRef<Path>) {
    disk.remove(path.as_ref()).unwrap();
}

fn edit(disk: &SimDisk, path: impl AsRef<Path>, change: impl FnOnce(&mut Vec<u8>)) {
    if disk.exists(path.as_ref()).unwrap() {
        disk.damage(path.as_ref(), change);
    }
}

/// From the sound store.
fn copy(disk: &SimDisk, from: &Path, to: &Path) {
    disk.create_dirs(to.parent().unwrap()).unwrap();
    disk.write(to, &sound().read(from).unwrap()).unwrap();
}

fn made_up(start: &str, stop: &str) -> RegionInfo {
    RegionInfo {
        table: name("t"),
        rows: RowRange { start: start.into(), stop: stop.into() },
        id: 7,
        retired: false,
    }
}

fn add_region(disk: &SimDisk, info: &RegionInfo, with_files_of: Option<&RegionInfo>) {
    let mut commit = Commit::new(&(Arc::new(disk.clone()) as _));
    descriptor::write_region(&mut commit, info).unwrap();
    commit.run().unwrap();
    for file in with_files_of.iter().flat_map(|other| MAP.files(dir(other).join("f"))) {
        copy(disk, file, &new_file(info, "f"));
    }
}

fn tell_meta(disk: &SimDisk, make: impl FnOnce(&mut CatalogEdits)) {
    let (disk, mut edits, schema): (Arc<dyn Disk>, _, _) =
        (Arc::new(disk.clone()), CatalogEdits::default(), meta::meta_schema());
    make(&mut edits);
    let mut commit = Commit::new(&disk);
    for ((_, family), edits) in edits.by_store() {
        let family = &schema.families[schema.require(&family).unwrap()];
        let file = meta::stage_edits(&disk, family, &edits, SeqId(1), Timestamp::now()).unwrap();
        commit.install(file, &new_file(&meta::meta_region(), &family.name));
    }
    commit.run().unwrap();
}
