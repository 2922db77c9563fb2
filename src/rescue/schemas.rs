//! Tables' descriptors, as any release of HBase spells them, or inferred.

use std::collections::BTreeSet;
use std::path::Path;

use prost::Message;

use super::stores::family_names;
use super::{Note, NoteKind, Rescue, region_names};
use crate::disk::Disk;
use crate::error::{Error, Result};
use crate::layout::{descriptor, meta, paths};
use crate::model::options::Options;
use crate::model::{FamilySchema, TableName, TableSchema};
use crate::proto::MAGIC;
use crate::proto::descriptors::{self as proto, Attribute};
use crate::proto::hbase_root::TableSettings;

pub(super) const TRACKER: &str = "hbase.store.file-tracker.impl";
const TRACKER_BEFORE_MIGRATION: &str = "hbase.store.file-tracker.migration.src.impl";
/// The options that decide which cells show. Any other is about how new files are written.
const RETENTION: [&str; 5] =
    ["VERSIONS", "MIN_VERSIONS", "TTL", "KEEP_DELETED_CELLS", "NEW_VERSION_BEHAVIOR"];

pub(super) struct Descriptor {
    pub schema: TableSchema,
    settings: TableSettings,
}

impl Descriptor {
    fn parse(bytes: &[u8], path: &Path) -> Result<Self> {
        let decoded = || {
            let recorded_size = path.file_name()?.to_str()?.split('.').nth(3);
            let body = bytes
                .strip_prefix(MAGIC)
                .filter(|_| recorded_size.is_none_or(|size| size.parse() == Ok(bytes.len())))?;
            let message = proto::TableSchema::decode(body)
                .ok()
                .filter(|message| !message.column_families.is_empty())?;
            Some((message, TableSettings::decode(body).ok()?))
        };
        let (mut message, settings) =
            decoded().ok_or_else(|| Error::corrupt(path, 0, "it is no table descriptor"))?;
        drop_unusable_options(&mut message);
        Ok(Self { schema: descriptor::schema_from_proto(message, path)?, settings })
    }

    /// Whether `.filelist` says which of a family's files are live. `None` if that is left to the cluster's settings.
    pub fn lists_files(&self, family: &str) -> Option<bool> {
        let table = &self.settings;
        let own = table.families.iter().filter(|own| own.name == family);
        let settings = own
            .flat_map(|own| [&own.attributes, &own.configuration])
            .chain([&table.attributes, &table.configuration]);
        let setting = |name: &str| {
            let found = settings.clone().flatten().find(|setting| setting.name == name.as_bytes())?;
            Some(String::from_utf8_lossy(&found.value).to_ascii_uppercase())
        };
        let mut tracker = setting(TRACKER)?;
        if tracker.contains("MIGRATION") {
            tracker = setting(TRACKER_BEFORE_MIGRATION)?;
        }
        Some(tracker == "FILE" || tracker.contains("FILEBASED"))
    }
}

/// Leaves an option at its default where HBase has a value that cellfs lacks, such as `PREFIX_TREE` or -1.
pub(super) fn drop_unusable_options(message: &mut proto::TableSchema) {
    message.attributes.retain(|attribute| is_usable(TableSchema::default(), attribute));
    for family in &mut message.column_families {
        family.attributes.retain(|attribute| is_usable(FamilySchema::as_in_hbase("any"), attribute));
    }
}

fn is_usable(mut owner: impl Options, attribute: &Attribute) -> bool {
    let (name, value) = (String::from_utf8_lossy(&attribute.name), String::from_utf8_lossy(&attribute.value));
    // To HBase, `ttl` is only a user's note.
    let is_option = name == name.to_ascii_uppercase();
    match owner.try_set(&name, &value) {
        Ok(is_known) => is_option || !is_known,
        // No guess is made at these: the descriptor counts as damaged.
        Err(_) => RETENTION.contains(&&*name) && (&*name, &*value) != ("TTL", "-1"),
    }
}

impl Rescue {
    /// The one with the highest number that can be read.
    pub(super) fn read_descriptor(&mut self, table: &TableName) -> Result<Option<Descriptor>> {
        for (_, path) in descriptor::table_infos(&*self.root, table)?.into_iter().rev() {
            match self.root.read(&path).and_then(|bytes| Descriptor::parse(&bytes, &path)) {
                Ok(descriptor) => return Ok(Some(descriptor)),
                Err(error) => {
                    self.notes.push(Note::new(NoteKind::TableDescriptor, path, error).in_table(table))
                }
            }
        }
        Ok(None)
    }

    /// Gives the table a descriptor that the engine reads.
    pub(super) fn describe_table(
        &mut self,
        table: &TableName,
        found: Option<&Descriptor>,
        disabled: bool,
    ) -> Result<()> {
        let dir = paths::table(table).join(paths::TABLE_DESCRIPTORS);
        let schema = match found {
            Some(found) => found.schema.clone(),
            None if !self.overlay.exists(&paths::table(table))? => return Ok(()),
            None => {
                let schema = self.infer_schema(table)?;
                let outcome = match schema.families.is_empty() {
                    true => "and the table no family: it is left out",
                    false => {
                        "so the table's families are those of its directories, with every version and no TTL"
                    }
                };
                let cause = format!("has no readable descriptor, {outcome}");
                self.notes.push(Note::about(NoteKind::TableDescriptor, &dir, &cause).in_table(table));
                if schema.families.is_empty() {
                    return self.overlay.remove(&paths::table(table));
                }
                schema
            }
        };
        let schema = TableSchema { disabled, ..schema };
        if descriptor::read_schema(&*self.overlay, table).is_ok_and(|read| read == schema) {
            return Ok(());
        }
        self.overlay.remove(&dir)?;
        self.commit(|commit| descriptor::write_schema(commit, &*self.overlay, table, &schema))
    }

    fn infer_schema(&self, table: &TableName) -> Result<TableSchema> {
        let mut schema = match table {
            _ if *table == meta::meta_table() => meta::meta_schema(),
            _ if *table == meta::namespace_table() => meta::namespace_schema(),
            _ => TableSchema::default(),
        };
        let mut names = BTreeSet::new();
        for region in region_names(&*self.overlay, table)? {
            names.extend(family_names(&*self.overlay, &paths::region(table, &region))?);
        }
        names.retain(|name| schema.position(name.as_bytes()).is_none());
        for name in names {
            *schema.family_or_new(&name) =
                FamilySchema { versions: FamilySchema::UNLIMITED, ..FamilySchema::as_in_hbase(&name) };
        }
        Ok(schema)
    }
}
