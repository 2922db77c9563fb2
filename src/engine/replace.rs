//! Replacing all of a table's rows at once: truncate, restore and drop. Each takes a snapshot first.

use super::Engine;
use super::change::Change;
use super::table::{Table, TableState};
use crate::error::Result;
use crate::layout::FileId;
use crate::layout::snapshot::ListedFile;
use crate::model::{Bounds, RegionInfo, RowRange, TableSchema};

impl Engine {
    pub(super) fn drop_with_rows(&self, table: &Table) -> Result<Option<String>> {
        let (_ddl, _shape) = (self.ddl.lock(), table.lock_shape()?);
        let _gate = self.quiesce(table, |_, _| true)?;
        let (state, mut change) = (table.state()?, Change::new(&self.disk));
        let snapshot = self.snapshot_before("drop", &state)?;
        change.remove_table(&state)?;
        self.commit(change).map(|()| Some(snapshot))
    }

    pub(super) fn delete_all_rows(&self, table: &Table, bounds: Bounds) -> Result<Option<String>> {
        let _shape = table.lock_shape()?;
        let _gate = self.quiesce(table, |_, _| true)?;
        let (state, mut change) = (table.state()?, Change::new(&self.disk));
        let snapshot =
            self.may_have_rows(table).then(|| self.snapshot_before("truncate", &state)).transpose()?;
        change.remove_all_regions(&state)?;
        let ranges = match bounds {
            Bounds::Keep => state.regions.iter().map(|region| region.info.rows.clone()).collect(),
            Bounds::Forget => vec![RowRange::default()],
        };
        self.add_regions(&mut change, &table.name, ranges)?;
        self.commit(change).map(|()| snapshot)
    }

    pub(super) fn restore_snapshot(&self, table: &Table, name: &str) -> Result<Option<String>> {
        // Once the view has the files open they stay, even if the snapshot is deleted.
        let (source, view) = {
            let _archiving = self.archiving.lock();
            let source = self.snapshot_named(name)?;
            let view = self.view_of_snapshot(&source);
            (source, view)
        };
        for file in view.state.files() {
            file.reader()?;
            self.note_seq(file.seq());
        }

        let _shape = table.lock_shape()?;
        let _gate = self.quiesce(table, |_, _| true)?;
        let state = table.state()?;
        state.check_intact()?;
        let snapshot =
            self.may_have_rows(table).then(|| self.snapshot_before("restore", &state)).transpose()?;
        let schema = TableSchema { disabled: state.schema.disabled, ..source.manifest.schema.clone() };
        self.relink(Change::new(&self.disk), &state, schema, &source.manifest.regions).map(|()| snapshot)
    }

    /// Gives a table new regions, which link to those of the listed files whose family it has, until compactions rewrite
    /// them. The caller holds those files open, has flushed the table, and holds its `shape` and `gate`.
    pub(super) fn relink(
        &self,
        mut change: Change,
        state: &TableState,
        schema: TableSchema,
        regions: &[(RegionInfo, Vec<ListedFile>)],
    ) -> Result<()> {
        change.remove_all_regions(state)?;
        let ranges = regions.iter().map(|(region, _)| region.rows.clone());
        for (region, (_, files)) in self.add_regions(&mut change, &state.name, ranges)?.iter().zip(regions) {
            for ListedFile { id, half, .. } in
                files.iter().filter(|file| schema.position(file.id.family.as_bytes()).is_some())
            {
                let (_, target) = id.resolve().expect("a manifest lists only store files");
                let link = FileId { name: target.link_name(), ..target };
                let name = if half.is_some() { link.reference_name() } else { link.name };
                change.add_pointer(&FileId::new(region, &id.family, name), half.as_ref())?;
            }
        }
        change.set_schema(&state.name, schema)?;
        let _archiving = self.archiving.lock();
        self.commit(change)
    }
}
