//! Bulk loads: sorted cells written straight to HFiles, past the log and the memstores.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::Engine;
use super::change::Change;
use super::table::{Table, TableState};
use super::view::View;
use crate::error::Result;
use crate::hfile::{Block, Origin, WriterOptions};
use crate::layout::{FileId, NewFile, Staged};
use crate::model::{Address, CellSink, Key, Kind, LoadPart, RowRange, SeqId, TableSchema, Timestamp};
use crate::model::{Tags, check_family_name};

/// A finished file, and the store that it is for.
struct Loaded {
    region: usize,
    family: String,
    cells: u64,
    file: Staged,
}

impl Engine {
    pub(super) fn bulk_load(
        &self,
        table: &Table,
        new_families: &[String],
        parts: Vec<LoadPart<'_>>,
    ) -> Result<()> {
        new_families.iter().try_for_each(|name| check_family_name(name.as_bytes()).map(drop))?;
        let with_new_families = |schema: &TableSchema| {
            let mut schema = schema.clone();
            new_families.iter().for_each(|name| _ = schema.family_or_new(name));
            schema
        };
        self.compact_if_crowded(table, |_| true);
        let _shape = table.shape.read();
        let mut view = self.view_of(table)?;
        view.state.schema.check_enabled(&table.name)?;
        let state: &mut TableState = Arc::make_mut(&mut view.state);
        state.schema = Arc::new(with_new_families(&state.schema));
        state
            .regions
            .iter_mut()
            .for_each(|region| Arc::make_mut(region).follow(&state.schema, &self.memstore_bytes));

        let write = |part: LoadPart<'_>| {
            let mut loader = Loader::new(self, &view);
            part(&mut loader)?;
            loader.finish_region().map(|()| loader.loaded)
        };
        let loaded: Result<Vec<_>> = std::thread::scope(|scope| {
            let mut parts = parts.into_iter();
            let first = parts.next();
            let others: Vec<_> = parts.map(|part| scope.spawn(|| write(part))).collect();
            let others = others
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            first.map(write).into_iter().chain(others).collect()
        });
        let loaded: Vec<Loaded> = loaded?.into_iter().flatten().collect();

        // Replay skips every edit below a store's newest file, so older edits are flushed first.
        let regions = &view.state.regions;
        let targets: foldhash::HashSet<_> =
            loaded.iter().map(|file| (&*regions[file.region].name, &*file.family)).collect();
        let _gate =
            self.quiesce(table, |region, store| targets.contains(&(&*region.name, &*store.family)))?;

        let (mut change, seq) = (Change::new(&self.disk), self.take_seq());
        let schema = table.state()?.schema.clone();
        if with_new_families(&schema) != *schema {
            change.set_schema(&table.name, with_new_families(&schema))?;
        }
        for Loaded { region, family, cells, file } in loaded {
            change.add_file(regions[region].file_id(&family, FileId::new_name(Some(seq))), file);
            regions[region].writes.fetch_add(cells, Relaxed);
        }
        self.commit(change)
    }
}

/// Writes one part of a load: a file for each store that it reaches.
struct Loader<'a> {
    engine: &'a Engine,
    view: &'a View,
    region: usize,
    /// The rows of that region.
    rows: RowRange,
    /// By position of family.
    outputs: Vec<Option<Output>>,
    loaded: Vec<Loaded>,
}

struct Output {
    file: NewFile,
    /// Cells that the file is yet to take. A key that was only just put together from its pieces is slow to read.
    waiting: Block,

    cells: u64,
    /// The store has cells as new as the clock, so each column must be asked for its timestamp.
    reaches_clock: bool,
}

impl Output {
    const MAX_WAITING_BYTES: usize = 8 << 10;

    #[inline(never)]
    fn write_waiting(&mut self) -> Result<()> {
        self.waiting.seal();
        self.file.append_all(&self.waiting).map(|()| self.waiting.clear())
    }
}

impl<'a> Loader<'a> {
    fn new(engine: &'a Engine, view: &'a View) -> Self {
        let outputs = view.state.schema.families.iter().map(|_| None).collect();
        let rows = view.state.regions[0].info.rows.clone();
        Self { engine, view, region: 0, rows, outputs, loaded: Vec::new() }
    }

    fn start_file(&self, family: usize, has_tags: bool) -> Result<Output> {
        let state = &self.view.state;
        let store = &state.regions[self.region].check_intact()?.stores[family];
        let mut options = WriterOptions::new(&state.schema.families[family], state.name.row_order());
        (options.cell_seq_ids, options.cell_tags) = (false, has_tags);
        let reaches_clock = store.max_timestamp()? >= self.view.now;
        Ok(Output {
            file: NewFile::create(&self.engine.disk, options)?,
            waiting: Block::default(),
            cells: 0,
            reaches_clock,
        })
    }

    fn finish_region(&mut self) -> Result<()> {
        for (output, family) in self.outputs.iter_mut().zip(&self.view.state.schema.families) {
            if let Some(mut output) = output.take() {
                output.write_waiting()?;
                let Output { file, cells, .. } = output;
                let file = file.finish(Origin { max_seq: None, major: false, created: self.view.now })?;
                self.loaded.push(Loaded { region: self.region, family: family.name.clone(), cells, file });
            }
        }
        Ok(())
    }
}

impl CellSink for Loader<'_> {
    #[inline(always)]
    fn put_tagged(
        &mut self,
        cell: Address<'_>,
        timestamp: Option<Timestamp>,
        value: &[u8],
        tags: Option<Tags<'_>>,
    ) -> Result<()> {
        let state = &self.view.state;
        if !self.rows.stops_after(cell.row) {
            self.finish_region()?;
            self.region = state.position(cell.row);
            self.rows = state.regions[self.region].info.rows.clone();
        }
        let family = state.schema.require(cell.family)?;
        if self.outputs[family].is_none() {
            self.outputs[family] = Some(self.start_file(family, tags.is_some())?);
        }
        let output = self.outputs[family].as_mut().expect("just started");
        let timestamp = match timestamp {
            Some(timestamp) => timestamp,
            None if output.reaches_clock => self.view.fresh_timestamp(cell)?,
            None => self.view.now,
        };
        output.cells += 1;
        output.waiting.push_with(
            #[inline(always)]
            |bytes| Key::write(bytes, cell, timestamp, Kind::Put),
            value,
            SeqId(0),
            tags.unwrap_or_default(),
        );
        if output.waiting.bytes.len() < Output::MAX_WAITING_BYTES { Ok(()) } else { output.write_waiting() }
    }
}
