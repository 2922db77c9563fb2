//! A snapshot's two files, in HBase's manifest format. They name store files, and hold no cells.

use prost::Message;

use super::descriptor::{region_from_proto, region_to_proto, schema_from_proto, schema_to_proto};
use super::{Commit, FileId, Half, paths};
use crate::codec::crc32c;
use crate::disk::Disk;
use crate::error::{Error, Result, fail};
use crate::model::{RegionInfo, RowRange, SnapshotInfo, TableName, TableSchema, Timestamp};
use crate::proto::descriptors as proto;

const DESCRIPTION: &str = ".snapshotinfo";
pub const MANIFEST: &str = "data.manifest";

#[derive(Clone)]
pub struct Manifest {
    pub info: SnapshotInfo,
    pub schema: TableSchema,
    /// In order of row.
    pub regions: Vec<(RegionInfo, Vec<ListedFile>)>,
}

#[derive(Clone)]
pub struct ListedFile {
    pub id: FileId,
    /// Set for a reference.
    pub half: Option<Half>,
    pub size: Option<u64>,
}

impl Manifest {
    /// The HFiles that hold its cells.
    pub fn targets(&self) -> impl Iterator<Item = FileId> {
        self.regions.iter().flat_map(|(_, files)| files).filter_map(|file| Some(file.id.resolve()?.1))
    }

    pub fn write(&self, commit: &mut Commit) -> Result<()> {
        let SnapshotInfo { name, table, taken } = &self.info;
        let regions = self.regions.iter().map(|(info, files)| region_to_manifest(info, files)).collect();
        let manifest =
            proto::SnapshotManifest { schema: schema_to_proto(table, &self.schema), regions }.encode_to_vec();
        let mut description = proto::SnapshotDescription {
            name: name.clone(),
            table: table.to_string(),
            creation_time: taken.0,
            kind: 1,
            version: 2,
            checksum: None,
        };
        description.checksum = Some(checksum(&description, &manifest));
        commit.write(&paths::snapshot(name).join(MANIFEST), &manifest)?;
        commit.write(&paths::snapshot(name).join(DESCRIPTION), &description.encode_to_vec())
    }

    pub fn read(disk: &dyn Disk, name: &str) -> Result<Self> {
        let dir = paths::snapshot(name);
        let damaged = || Error::corrupt(&dir, 0, "the snapshot's description or manifest is unreadable");
        let description = disk.read(&dir.join(DESCRIPTION))?;
        let mut description = proto::SnapshotDescription::decode(&*description).map_err(|_| damaged())?;
        if description.version < 2 && disk.exists(&dir.join(paths::TABLE_DESCRIPTORS))? {
            fail!(
                Unsupported,
                "{} is a snapshot of version 1, which is not read: in HBase, clone it",
                dir.display()
            );
        }
        let manifest = disk.read(&dir.join(MANIFEST))?;
        let recorded = description.checksum.take();
        if description.version != 2 || recorded.is_some_and(|sum| sum != checksum(&description, &manifest)) {
            return Err(damaged());
        }
        let table = TableName::parse(&description.table).map_err(|_| damaged())?;
        let manifest = proto::SnapshotManifest::decode(&*manifest).map_err(|_| damaged())?;
        let schema = schema_from_proto(manifest.schema, &dir.join(MANIFEST))?;

        let regions = manifest.regions.into_iter().map(|region| region_from_manifest(region, &schema));
        let mut regions = regions.collect::<Option<Vec<_>>>().ok_or_else(damaged)?;
        regions.retain(|(info, _)| !info.retired);
        regions.sort_by(|a, b| a.0.rows.start.cmp(&b.0.rows.start));
        let cuts: Vec<_> = regions.iter().skip(1).map(|(info, _)| info.rows.start.clone()).collect();
        if !regions.iter().map(|(info, _)| &info.rows).eq(&RowRange::default().cut_at(&cuts)) {
            return Err(Error::corrupt(&dir, 0, "the snapshot's regions do not hold every row once"));
        }
        let info = SnapshotInfo { name: name.to_owned(), table, taken: Timestamp(description.creation_time) };
        Ok(Self { info, schema, regions })
    }
}

/// HBase's own snapshots have none.
fn checksum(description: &proto::SnapshotDescription, manifest: &[u8]) -> u32 {
    crc32c(&[&description.encode_to_vec(), manifest].concat())
}

fn region_to_manifest(info: &RegionInfo, files: &[ListedFile]) -> proto::SnapshotRegion {
    let file = |file: &ListedFile| proto::SnapshotFile {
        name: file.id.name.clone(),
        reference: file.half.as_ref().map(Half::to_proto),
        size: file.size,
    };
    let family = |files: &[ListedFile]| proto::SnapshotFamily {
        name: files[0].id.family.clone(),
        files: files.iter().map(file).collect(),
    };
    let families = files.chunk_by(|a, b| a.id.family == b.id.family).map(family).collect();
    proto::SnapshotRegion { info: region_to_proto(info), families }
}

fn region_from_manifest(
    message: proto::SnapshotRegion,
    schema: &TableSchema,
) -> Option<(RegionInfo, Vec<ListedFile>)> {
    let info = region_from_proto(message.info)?;
    let (region, mut files) = (info.encoded_name(), Vec::new());
    for family in message.families {
        schema.position(family.name.as_bytes())?;
        for proto::SnapshotFile { name, reference, size } in family.files {
            let id = FileId {
                table: info.table.clone(),
                region: region.clone(),
                family: family.name.clone(),
                name,
            };
            id.resolve()?;
            files.push(ListedFile { id, half: reference.as_ref().and_then(Half::from_proto), size });
        }
    }
    Some((info, files))
}
