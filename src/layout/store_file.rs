//! The names in a store's directory: HFiles, and the links and references that stand for them.

use std::path::{Path, PathBuf};

use prost::Message;

use super::paths::{self, is_hex};
use crate::model::{Key, KeyBuf, RegionInfo, RowRange, SeqId, TableName};
use crate::proto::{MAGIC, descriptors as proto};

/// Names a file in a store, whether it still lies there or has moved to the archive.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FileId {
    pub table: TableName,
    pub region: String,
    pub family: String,
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    HFile,
    /// `[namespace=]table=region-hfile`: all of another region's HFile.
    Link,
    /// `<hfile or link>.<parent region>`: the part of a parent's file that lies in this region.
    Reference,
}

/// What a reference file holds. cellfs itself never needs it, since a region reads only its own rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Half {
    /// The rows from this one on.
    Top(Vec<u8>),
    /// The rows before this one.
    Bottom(Vec<u8>),
}

impl Half {
    /// For a file that ends in `last_row`, and reaches past at most one end of `rows`.
    pub fn within(rows: &RowRange, last_row: &[u8]) -> Self {
        if rows.contains(last_row) { Self::Top(rows.start.clone()) } else { Self::Bottom(rows.stop.clone()) }
    }

    pub fn file_content(&self) -> Vec<u8> {
        [MAGIC, &self.to_proto().encode_to_vec()].concat()
    }

    pub(super) fn to_proto(&self) -> proto::Reference {
        let (Self::Top(row) | Self::Bottom(row)) = self;
        let split_key = KeyBuf::first_on_row(row).as_key().bytes().to_vec();
        proto::Reference { split_key, range: matches!(self, Self::Bottom(_)).into() }
    }

    pub(super) fn from_proto(message: &proto::Reference) -> Option<Self> {
        let row = Key::parse(&message.split_key)?.row().to_vec();
        Some(if message.range == 0 { Self::Top(row) } else { Self::Bottom(row) })
    }
}

impl FileId {
    pub fn new(region: &RegionInfo, family: &str, name: String) -> Self {
        Self { table: region.table.clone(), region: region.encoded_name(), family: family.to_owned(), name }
    }

    /// A name for a new HFile. The cells of a bulk-loaded one all have the id in its name.
    pub fn new_name(bulk_load: Option<SeqId>) -> String {
        let suffix = bulk_load.map(|seq| format!("_SeqId_{}_", seq.0)).unwrap_or_default();
        format!("{:032x}{suffix}", fastrand::u128(..))
    }

    pub fn path(&self) -> PathBuf {
        paths::region(&self.table, &self.region).join(&self.family).join(&self.name)
    }

    /// Undoes [`path`](Self::path), for a store file's.
    pub fn of_path(path: &Path) -> Option<Self> {
        let [paths::DATA, namespace, table, region, family, name] =
            path.to_str()?.split('/').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let table = TableName::new(namespace, table).ok()?;
        let id = Self { table, region: region.to_owned(), family: family.to_owned(), name: name.to_owned() };
        id.resolve().map(|_| id)
    }

    /// The name of a reference to this HFile or link.
    pub fn reference_name(&self) -> String {
        format!("{}.{}", self.name, self.region)
    }

    /// The name of a link to this HFile.
    pub fn link_name(&self) -> String {
        format!("{}={}-{}", self.table.to_string().replace(':', "="), self.region, self.name)
    }

    /// What the name is, and the HFile that holds its cells. `None` if it is no store file's name.
    pub fn resolve(&self) -> Option<(FileKind, Self)> {
        let (table, rest) =
            self.name.rsplit_once('=').map_or((None, &*self.name), |(table, rest)| (Some(table), rest));
        let (rest, parent) = rest.split_once('.').map_or((rest, None), |(rest, parent)| (rest, Some(parent)));
        let (table, region, name) = match table {
            Some(table) => {
                let (region, name) = rest.split_once('-')?;
                (TableName::parse(&table.replacen('=', ":", 1)).ok()?, region, name)
            }
            None => (self.table.clone(), parent.unwrap_or(&self.region), rest),
        };
        let kind = match parent {
            Some(_) => FileKind::Reference,
            None if name == self.name => FileKind::HFile,
            None => FileKind::Link,
        };
        let target =
            Self { table, region: region.to_owned(), family: self.family.clone(), name: name.to_owned() };
        let stem = if target.bulk_load_seq().is_some() { name.split('_').next()? } else { name };
        (is_hex(stem) && is_hex(region) && parent.is_none_or(is_hex)).then_some((kind, target))
    }

    pub fn bulk_load_seq(&self) -> Option<SeqId> {
        self.name.split_once("_SeqId_")?.1.strip_suffix('_')?.parse().ok().and_then(SeqId::stored)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(name: &str) -> Option<(FileKind, String)> {
        let table = TableName::parse("t").unwrap();
        let id = FileId { table, region: "11".into(), family: "f".into(), name: name.into() };
        id.resolve().map(|(kind, target)| (kind, target.path().display().to_string()))
    }

    #[test]
    fn each_kind_of_name_leads_to_its_hfile() {
        for (name, kind, target) in [
            ("ab", FileKind::HFile, "data/default/t/11/f/ab"),
            ("ab_SeqId_7_", FileKind::HFile, "data/default/t/11/f/ab_SeqId_7_"),
            ("ab.22", FileKind::Reference, "data/default/t/22/f/ab"),
            ("ns=a.b-c=33-ab", FileKind::Link, "data/ns/a.b-c/33/f/ab"),
            ("u=33-ab_SeqId_7_.22", FileKind::Reference, "data/default/u/33/f/ab_SeqId_7_"),
        ] {
            assert_eq!(resolve(name), Some((kind, target.to_owned())));
        }
    }

    #[test]
    fn other_names_are_no_store_files() {
        for name in [".ab.crc", "ab.bak", "notes", "u=..-ab", "ab_SeqId_x_", ""] {
            assert_eq!(resolve(name), None, "{name}");
        }
    }
}
