//! Namespaces and tables, and the catalog tables that list them.

use super::Engine;
use super::change::Change;
use crate::error::{Result, fail};
use crate::model::text::Printable;

use crate::layout::{FileId, meta, paths, root};
use crate::model::options::Options;
use crate::model::{
    Properties, RegionInfo, RowRange, SeqId, TableName, TableSchema, TableView, Timestamp,
    check_namespace_name,
};

const BUILT_IN_NAMESPACES: [&str; 2] = [TableName::DEFAULT_NAMESPACE, TableName::SYSTEM_NAMESPACE];

impl Engine {
    /// Fills a new store in one commit, so that a crash leaves it whole or still new.
    pub(super) fn initialize(&self) -> Result<()> {
        let mut change = Change::new(&self.disk);
        root::initialize(&mut change.commit)?;
        for namespace in BUILT_IN_NAMESPACES {
            change.commit.create_dir(&paths::namespace(namespace));
            change.catalog.set_namespace(namespace, Properties::new());
        }
        let meta = meta::meta_region();
        change.set_schema(&meta.table, meta::meta_schema())?;
        change.add_region(meta, SeqId(0))?;
        self.add_table(&mut change, &meta::namespace_table(), meta::namespace_schema(), &[])?;
        self.commit(change)?;
        self.namespaces.write().extend(BUILT_IN_NAMESPACES.map(str::to_owned));
        Ok(())
    }

    pub(super) fn add_namespace(&self, name: &str, properties: Properties) -> Result<()> {
        check_namespace_name(name)?;
        let _ddl = self.ddl.lock();
        if self.namespaces.read().contains(name) {
            fail!(Exists, "namespace {name} exists");
        }
        let mut change = Change::new(&self.disk);
        change.commit.create_dir(&paths::namespace(name));
        change.catalog.set_namespace(name, properties);
        self.commit(change)?;
        self.namespaces.write().insert(name.to_owned());
        Ok(())
    }

    pub(super) fn properties_of(&self, namespace: &str) -> Result<Properties> {
        self.check_namespace(namespace)?;
        meta::namespace_properties(&self.view_of(&*self.table(&meta::namespace_table())?)?, namespace)
    }

    pub(super) fn replace_properties(&self, namespace: &str, properties: Properties) -> Result<()> {
        let _ddl = self.ddl.lock();
        self.properties_of(namespace)?;
        let mut change = Change::new(&self.disk);
        change.catalog.set_namespace(namespace, properties);
        self.commit(change)
    }

    pub(super) fn remove_empty_namespace(&self, name: &str) -> Result<()> {
        let _ddl = self.ddl.lock();
        self.check_namespace(name)?;
        if BUILT_IN_NAMESPACES.contains(&name) {
            fail!(Refused, "namespace {name} is built in");
        }
        if let Some(table) = self.tables.read().keys().find(|table| table.namespace() == name) {
            fail!(NotEmpty, "namespace {name} still has tables, such as {}", table.table());
        }
        let mut change = Change::new(&self.disk);
        change.commit.remove(&paths::namespace(name));
        change.catalog.remove_namespace(name);
        self.commit(change)?;
        self.namespaces.write().remove(name);
        Ok(())
    }

    pub(super) fn add_user_table(
        &self,
        name: &TableName,
        schema: TableSchema,
        splits: &[Vec<u8>],
    ) -> Result<()> {
        self.check_writable()?;
        schema.check()?;
        let _ddl = self.ddl.lock();
        self.check_namespace(name.namespace())?;
        if name.is_system() {
            fail!(Refused, "namespace {} is for the store's own tables", name.namespace());
        }
        if self.tables.read().contains_key(name) {
            fail!(Exists, "table {name} exists");
        }
        let mut change = Change::new(&self.disk);
        self.add_table(&mut change, name, schema, &super::split::checked_keys(splits, 1)?)?;
        self.commit(change)
    }

    pub(super) fn remove_empty_table(&self, name: &TableName) -> Result<()> {
        let table = self.user_table(name)?;
        let (_ddl, _shape, _gate) = (self.ddl.lock(), table.lock_shape()?, table.gate.write());
        let _flushing = table.flushing.lock();
        let view = self.view_of(&table)?;
        if view.has_rows(RowRange::default())? {
            fail!(
                NotEmpty,
                "table {name} has rows: echo {} > control/drop removes it with them",
                name.table()
            );
        }
        let mut change = Change::new(&self.disk);
        change.remove_table(&view.state)?;
        self.commit(change)
    }

    fn add_table(
        &self,
        change: &mut Change,
        name: &TableName,
        schema: TableSchema,
        splits: &[Vec<u8>],
    ) -> Result<()> {
        change.catalog.set_table_state(name, schema.disabled);
        change.set_schema(name, schema)?;
        self.add_regions(change, name, RowRange::default().cut_at(splits)).map(drop)
    }

    /// No edit logged so far will be replayed into them.
    pub(super) fn add_regions(
        &self,
        change: &mut Change,
        table: &TableName,
        ranges: impl IntoIterator<Item = RowRange>,
    ) -> Result<Vec<RegionInfo>> {
        let floor = self.take_seq();
        let regions: Vec<_> = ranges.into_iter().map(|rows| self.new_region(table, rows)).collect();
        regions.iter().try_for_each(|region| change.add_region(region.clone(), floor))?;
        Ok(regions)
    }

    /// Its id is the clock, or higher where that keeps its name apart from every earlier region's.
    fn new_region(&self, table: &TableName, rows: RowRange) -> RegionInfo {
        let mut last_id = self.last_region_id.lock();
        *last_id = (*last_id + 1).max(self.now().0 as u64);
        RegionInfo { table: table.clone(), rows, id: *last_id, retired: false }
    }

    pub(super) fn note_region_id(&self, id: u64) {
        let mut last_id = self.last_region_id.lock();
        *last_id = id.max(*last_id);
    }

    fn check_namespace(&self, name: &str) -> Result<()> {
        if !self.namespaces.read().contains(name) {
            fail!(NotFound, "there is no namespace {}", Printable(name.as_bytes()));
        }
        Ok(())
    }

    /// Writes the change's catalog rows as small HFiles, so that they commit with it. The caller holds
    /// `committing`, which keeps those files in sequence order.
    pub(super) fn stage_catalog_edits(&self, change: &mut Change) -> Result<()> {
        for ((table, family), edits) in std::mem::take(&mut change.catalog).by_store() {
            // Losing a catalog table must not take the rest of the store with it.
            let Some((region, schema, latest)) = self.catalog_store(change, &table, &family) else {
                continue;
            };
            let family = &schema.families[schema.require(&family)?];
            let file = meta::stage_edits(
                &self.disk,
                family,
                &edits,
                self.take_seq(),
                self.now().max(latest.next()),
            )?;
            change.add_file(
                FileId { table, region, family: family.name.clone(), name: FileId::new_name(None) },
                file,
            );
        }
        Ok(())
    }

    /// A catalog table's one region, its schema, and the latest timestamp in one of its families.
    fn catalog_store(
        &self,
        change: &Change,
        table: &TableName,
        family: &[u8],
    ) -> Option<(String, TableSchema, Timestamp)> {
        if let Some((region, schema)) = change.new_table(table) {
            return Some((region.encoded_name(), schema.clone(), Timestamp(0)));
        }
        let state = self.table(table).ok()?.state().ok()?;
        let region = state.regions[0].check_intact().ok()?;
        let latest = region.stores[state.schema.position(family)?].max_timestamp().ok()?;
        Some((region.name.clone(), TableSchema::clone(&state.schema), latest))
    }
}
