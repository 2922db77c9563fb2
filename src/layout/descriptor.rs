//! `.tableinfo` and `.regioninfo` files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use prost::Message;

use super::{Commit, paths};
use crate::codec::crc32c;
use crate::disk::Disk;
use crate::error::{Error, Result};
use crate::model::options::Options;
use crate::model::{FamilySchema, RegionInfo, RowRange, TableName, TableSchema, check_family_name};
use crate::proto::{MAGIC, descriptors as proto};

const TABLE_INFO_PREFIX: &str = ".tableinfo.";
/// HBase's descriptors have no checksum, and one wrong digit in `VERSIONS` or `TTL` would discard data.
const CHECKSUM_ATTRIBUTE: &[u8] = b"cellfs.CHECKSUM";

/// HBase has a table's state only in meta, which here follows the directories.
const DISABLED_ATTRIBUTE: &[u8] = b"cellfs.DISABLED";

pub fn read_schema(disk: &dyn Disk, table: &TableName) -> Result<TableSchema> {
    let Some((_, path)) = table_infos(disk, table)?.pop() else {
        return Err(Error::corrupt(
            &paths::table(table).join(paths::TABLE_DESCRIPTORS),
            0,
            "the descriptor is missing",
        ));
    };
    let bytes = disk.read(&path)?;
    let message = bytes.strip_prefix(MAGIC).and_then(|body| proto::TableSchema::decode(body).ok());
    let recorded_size = path.extension().and_then(|size| size.to_str()?.parse::<usize>().ok());
    // A damaged length can hide the checksum among the other attributes, and the rest would pass for a descriptor of HBase's.
    let is_ours = memchr::memmem::find(&bytes, CHECKSUM_ATTRIBUTE).is_some();
    let has_checksum = |message: &proto::TableSchema| {
        message.attributes.last().is_some_and(|attribute| attribute.name == CHECKSUM_ATTRIBUTE)
    };
    let message =
        message.filter(|message| recorded_size == Some(bytes.len()) && (has_checksum(message) || !is_ours));

    schema_from_proto(message.ok_or_else(|| Error::corrupt(&path, 0, "it is no table descriptor"))?, &path)
}

/// Replaces the table's descriptor with one of the next number.
pub fn write_schema(
    commit: &mut Commit,
    disk: &dyn Disk,
    table: &TableName,
    schema: &TableSchema,
) -> Result<()> {
    let earlier = table_infos(disk, table)?;
    earlier.iter().for_each(|(_, path)| commit.remove(path));
    let bytes = [MAGIC, &schema_to_proto(table, schema).encode_to_vec()].concat();
    let name = format!(
        "{TABLE_INFO_PREFIX}{:010}.{}",
        earlier.last().map_or(1, |(number, _)| number + 1),
        bytes.len()
    );
    commit.write(&paths::table(table).join(paths::TABLE_DESCRIPTORS).join(name), &bytes)
}

/// The table's descriptors with their numbers, oldest first.
pub fn table_infos(disk: &dyn Disk, table: &TableName) -> Result<Vec<(u32, PathBuf)>> {
    let dir = paths::table(table).join(paths::TABLE_DESCRIPTORS);
    let number = |name: &str| name.strip_prefix(TABLE_INFO_PREFIX)?.split('.').next()?.parse().ok();
    Ok(disk
        .list(&dir)?
        .iter()
        .filter_map(|entry| Some((number(&entry.name)?, dir.join(&entry.name))))
        .collect())
}

pub(super) fn schema_to_proto(table: &TableName, schema: &TableSchema) -> proto::TableSchema {
    let family = |family: &FamilySchema| proto::ColumnFamilySchema {
        name: family.name.clone().into_bytes(),
        attributes: attributes(family, &family.foreign),
    };
    let mut foreign = schema.foreign.clone();
    foreign.extend(schema.disabled.then(|| (DISABLED_ATTRIBUTE.to_vec(), b"true".to_vec())));
    let mut message = proto::TableSchema {
        table_name: Some(name_to_proto(table)),
        attributes: attributes(schema, &foreign),
        column_families: schema.families.iter().map(family).collect(),
    };
    message
        .attributes
        .push(proto::Attribute { name: CHECKSUM_ATTRIBUTE.to_vec(), value: checksum(&message) });
    message
}

pub fn schema_from_proto(mut message: proto::TableSchema, path: &Path) -> Result<TableSchema> {
    // Damage to the checksum's name must not turn it into a foreign attribute.
    if let Some(last) = message.attributes.pop() {
        match (last.name == CHECKSUM_ATTRIBUTE, last.value == checksum(&message)) {
            (true, true) => {}
            (false, false) => message.attributes.push(last),
            _ => return Err(Error::corrupt(path, 0, "the table descriptor's checksum is wrong")),
        }
    }
    let read = || {
        let mut schema = TableSchema::default();
        schema.foreign = set_all(&mut schema, message.attributes)?;
        schema.disabled = schema.foreign.remove(DISABLED_ATTRIBUTE).is_some();
        for stored in message.column_families {
            let mut family = FamilySchema::as_in_hbase(check_family_name(&stored.name)?);
            family.foreign = set_all(&mut family, stored.attributes)?;
            schema.families.push(family);
        }
        schema.families.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(schema)
    };
    read().map_err(|error: Error| Error::corrupt(path, 0, error))
}

fn checksum(message: &proto::TableSchema) -> Vec<u8> {
    format!("{:08x}", crc32c(&message.encode_to_vec())).into_bytes()
}

fn attributes(owner: &impl Options, foreign: &BTreeMap<Vec<u8>, Vec<u8>>) -> Vec<proto::Attribute> {
    let known = owner.options().into_iter().map(|(name, value)| (name.into(), value.into_bytes()));
    known.chain(foreign.clone()).map(|(name, value)| proto::Attribute { name, value }).collect()
}

/// Returns the attributes that are none of `owner`'s options.
fn set_all(
    owner: &mut impl Options,
    attributes: Vec<proto::Attribute>,
) -> Result<BTreeMap<Vec<u8>, Vec<u8>>> {
    let mut foreign = BTreeMap::new();
    for proto::Attribute { name, value } in attributes {
        if !owner.try_set(&String::from_utf8_lossy(&name), &String::from_utf8_lossy(&value))? {
            foreign.insert(name, value);
        }
    }
    Ok(foreign)
}

/// The directory's name is a hash of most of the file, and so serves as its checksum.
pub fn read_region(disk: &dyn Disk, table: &TableName, encoded_name: &str) -> Result<RegionInfo> {
    let path = paths::region(table, encoded_name).join(paths::REGION_INFO);
    let bytes = disk.read(&path)?;
    let message =
        bytes.strip_prefix(MAGIC).and_then(|body| proto::RegionInfo::decode_length_delimited(body).ok());
    let region = message.and_then(region_from_proto);
    let region = region.filter(|region| region.table == *table && region.encoded_name() == encoded_name);
    region.ok_or_else(|| Error::corrupt(&path, 0, "it does not describe this region"))
}

pub fn write_region(commit: &mut Commit, region: &RegionInfo) -> Result<()> {
    let path = paths::region(&region.table, &region.encoded_name()).join(paths::REGION_INFO);
    commit.write(&path, &[MAGIC, &region_to_proto(region).encode_length_delimited_to_vec()].concat())
}

pub(super) fn region_to_proto(region: &RegionInfo) -> proto::RegionInfo {
    proto::RegionInfo {
        region_id: region.id,
        table_name: name_to_proto(&region.table),
        start_key: region.rows.start.clone(),
        end_key: region.rows.stop.clone(),
        offline: region.retired,
        split: region.retired,
        replica_id: 0,
    }
}

pub(super) fn region_from_proto(message: proto::RegionInfo) -> Option<RegionInfo> {
    Some(RegionInfo {
        table: TableName::new(&message.table_name.namespace, &message.table_name.qualifier).ok()?,
        rows: RowRange { start: message.start_key, stop: message.end_key },
        id: message.region_id,
        retired: message.offline && message.split,
    })
}

fn name_to_proto(table: &TableName) -> proto::TableName {
    proto::TableName { namespace: table.namespace().to_owned(), qualifier: table.table().to_owned() }
}
