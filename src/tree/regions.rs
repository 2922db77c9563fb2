//! Regions, stores and store files, where HBase has them.

use std::sync::Arc;

use super::listing::Name;
use super::node::Node;
use super::pages::Page;
use super::resolve::{Child, absent_if_missing};
use super::{Tree, names};
use crate::error::{Result, fail};
use crate::layout::paths;
use crate::model::text::escaped;
use crate::model::{FileStatus, RegionStatus, Scope, StoreStatus, TableName};

/// A family of such a name is listed with an escape.
const RESERVED_IN_REGION: [&str; 2] = ["region", "control"];

pub(super) fn fixed_children(dir: &Node) -> Vec<(&'static str, Child)> {
    match dir {
        Node::Region(scope) if let Scope { table: Some(table), region: Some(name), .. } = &**scope => vec![
            (
                paths::REGION_INFO,
                Child::Node(Node::DiskFile(paths::region(table, name).join(paths::REGION_INFO).into())),
            ),
            (RESERVED_IN_REGION[0], Child::Page(Page::Region(scope.clone()))),
            (RESERVED_IN_REGION[1], Child::Node(Node::Controls(scope.clone()))),
        ],
        Node::Store(scope) => vec![("memstore", Child::Page(Page::Memstore(scope.clone())))],
        Node::FileViews(scope, name) => vec![
            ("cells", Child::Page(Page::FileCells(scope.clone(), name.clone()))),
            ("meta", Child::Page(Page::FileProperties(scope.clone(), name.clone()))),
        ],
        _ => Vec::new(),
    }
}

impl Tree {
    pub(super) fn child_of_layout(&self, dir: &Node, name: &[u8]) -> Result<Option<Node>> {
        let Ok(name) = String::from_utf8(names::decode(name).into_owned()) else { return Ok(None) };
        Ok(match dir {
            Node::Table(table) if paths::is_hex(&name) => {
                Some(Node::Region(Arc::new(Scope { region: Some(name), ..Scope::table(table) })))
            }
            Node::Region(region) => {
                Some(Node::Store(Arc::new(Scope { family: Some(name), ..Scope::clone(region) })))
            }
            Node::Store(store) if name == "control" => Some(Node::Controls(store.clone())),
            Node::Store(store) => match name.strip_suffix('@') {
                Some(name) => Some(Node::FileViews(store.clone(), name.into())),
                None => absent_if_missing(self.store_file(store, &name))?
                    .flatten()
                    .map(|file| Node::DiskFile(file.path.into())),
            },
            _ => None,
        })
    }

    pub(super) fn list_layout(&self, dir: &Node, names: &mut Vec<Name>) -> Result<()> {
        match dir {
            Node::Table(table) => names.extend(
                self.db
                    .regions(&Scope::table(table))?
                    .into_iter()
                    .map(|region| Name::dir(region.encoded_name)),
            ),
            Node::Region(scope) => {
                let stores = self.db.regions(scope)?.into_iter().flat_map(|region| region.stores);
                names.extend(stores.map(|store| {
                    Name::dir(names::encode_beside(store.family.as_bytes(), &RESERVED_IN_REGION))
                }));
            }
            Node::Store(scope) => names.extend(
                self.store_status(scope)?
                    .into_iter()
                    .flat_map(|store| store.files)
                    .map(|file| Name::file(file.name)),
            ),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn store_status(&self, store: &Scope) -> Result<Option<StoreStatus>> {
        Ok(self.db.regions(store)?.pop().and_then(|mut region| region.stores.pop()))
    }

    pub(super) fn store_file(&self, store: &Scope, name: &str) -> Result<Option<FileStatus>> {
        Ok(self.store_status(store)?.and_then(|store| store.files.into_iter().find(|file| file.name == name)))
    }

    /// Name, start key, end key, bytes, files, reads and writes, between tabs.
    pub(super) fn regions_text(&self, table: &TableName) -> Result<String> {
        let line = |region: RegionStatus| {
            let (rows, (bytes, files)) = (&region.info.rows, totals(&region));
            let RegionStatus { encoded_name, reads, writes, .. } = &region;
            format!(
                "{encoded_name}\t{}\t{}\t{bytes}\t{files}\t{reads}\t{writes}\n",
                escaped(&rows.start),
                escaped(&rows.stop)
            )
        };
        Ok(self.db.regions(&Scope::table(table))?.into_iter().map(line).collect())
    }

    pub(super) fn region_text(&self, scope: &Scope) -> Result<String> {
        let Some(region) = self.db.regions(scope)?.pop() else { fail!(NotFound, "the region is gone") };
        let (info, (bytes, files)) = (&region.info, totals(&region));
        let fields = [
            ("name", escaped(&info.name())),
            ("encoded_name", region.encoded_name.clone()),
            ("table", info.table.to_string()),
            ("id", info.id.to_string()),
            ("start_key", escaped(&info.rows.start)),
            ("end_key", escaped(&info.rows.stop)),
            ("store_files", files.to_string()),
            ("store_file_bytes", bytes.to_string()),
            (
                "memstore_bytes",
                region.stores.iter().map(|store| store.memstore_bytes).sum::<u64>().to_string(),
            ),
            ("reads", region.reads.to_string()),
            ("writes", region.writes.to_string()),
        ];
        Ok(fields.iter().map(|(name, value)| format!("{name} {value}\n")).collect())
    }
}

/// The size and the number of a region's store files.
fn totals(region: &RegionStatus) -> (u64, usize) {
    let files = || region.stores.iter().flat_map(|store| &store.files);
    (files().map(|file| file.data_bytes).sum(), files().count())
}
