//! A query and a format, checked against a table's schema and turned into a scan.

use std::sync::Arc;

use super::comparison::{check_family, column_named};
use super::decoded::Decoded;
use super::reordered::{ColumnOrder, Reordered};
use super::{Format, Query};
use crate::error::{Result, fail};
use crate::model::{
    Column, Cursor, Filter, Loss, Pick, RowRange, Scan, Selection, TableSchema, TableView, Timestamp, Types,
};

pub struct Plan {
    pub scan: Scan,
    pub(super) format: Format,
    pub(super) types: Arc<Types>,
    /// Those of `columns=`, as they were given.
    pub(super) picks: Vec<Pick>,
    /// Set unless it is HBase's.
    pub(super) order: Option<Arc<ColumnOrder>>,
    /// The column of `sum=`.
    pub(super) summed: Option<Column>,
    salvages: bool,
    /// What [`salvage`](Self::salvage) found.
    pub(super) losses: Vec<Loss>,
}

impl Plan {
    pub fn new(schema: &TableSchema, query: &Query, format: &Format) -> Result<Self> {
        let (types, picks) =
            (query.types.clone().unwrap_or_default(), query.columns.clone().unwrap_or_default());
        picks
            .iter()
            .try_for_each(|pick| check_family(&pick.family, schema).map_err(|error| error.at("columns=")))?;
        for column in types.columns.iter().filter_map(|(name, _)| Column::split(name).ok()) {
            check_family(column.0, schema).map_err(|error| error.at("types="))?;
        }
        let conditions = query.comparisons.iter().map(|comparison| comparison.resolve(schema, &types));
        let scan = Scan {
            reverse: query.reverse.is_some(),
            columns: Selection::new(picks.iter().cloned()),
            keys_only: matches!(format, Format::Keys | Format::Count),
            versions: versions(query, format)?,
            since: query.since.unwrap_or(Timestamp::EARLIEST),
            until: query.until.unwrap_or(Timestamp::LATEST),
            raw: query.raw.is_some(),
            conditions: conditions.collect::<Result<_>>().map_err(|error| error.at("where="))?,
            filter: query.filter.as_deref().map(Filter::parse).transpose()?.map(Arc::new),
            offset: query.offset.unwrap_or(0),
            limit: query.limit,
            ..Scan::new(RowRange::default())
        };
        let order = ColumnOrder::new(&picks).filter(|_| format.is_of_rows() && *format != Format::Directory);
        let mut plan = Self {
            scan,
            format: format.clone(),
            types: types.into(),
            picks,
            order: order.map(Arc::new),
            salvages: query.salvages() || *format == Format::Lost,
            losses: Vec::new(),
            summed: None,
        };
        plan.bound(query)?;
        if let Format::Sum(name) = format {
            plan.summed = Some(column_named(name, schema).map_err(|error| error.at("sum="))?);
        }
        plan.simplify_total()?;
        Ok(plan)
    }

    /// If the query asks for it, replaces `view` with one that passes over damage. Returns what the result must own up to.
    pub fn salvage(&mut self, view: &mut Arc<dyn TableView>) -> Result<&[Loss]> {
        if self.salvages {
            (*view, self.losses) = view.salvage(&self.scan)?;
        }
        Ok(if self.format == Format::Lost { &[] } else { &self.losses })
    }

    /// The stored form of a key, or of the start of one.
    pub fn key(&self, text: &[u8]) -> Result<Vec<u8>> {
        let Some(packing) = self.types.row.as_ref().filter(|_| !text.is_empty()) else {
            return Ok(text.to_vec());
        };
        let mut key = Vec::new();
        packing.encode_start(&mut key, text).map(|_| key)
    }

    /// The cells of `scan`, which is this plan's or a part of it, as the result shows them.
    pub fn cursor(&self, view: &dyn TableView, scan: &Scan) -> Result<Box<dyn Cursor>> {
        let mut cursor = view.scan(scan)?;
        if !self.types.is_empty() {
            cursor = Box::new(Decoded::new(cursor, self.types.clone()));
        }
        if let Some(order) = &self.order {
            cursor = Box::new(Reordered::new(cursor, order.clone()));
        }
        Ok(cursor)
    }

    /// The same cells, with the keys that are stored and in HBase's order.
    pub(super) fn undecoded(&self) -> Self {
        Self {
            scan: self.scan.clone(),
            format: self.format.clone(),
            types: Arc::default(),
            picks: Vec::new(),
            order: None,
            salvages: false,
            losses: Vec::new(),
            summed: None,
        }
    }

    fn bound(&mut self, query: &Query) -> Result<()> {
        let key = |name, text: &Option<Vec<u8>>| {
            self.key(text.as_deref().unwrap_or_default()).map_err(|error| error.at(name))
        };
        let bounds = RowRange { start: key("start=", &query.start)?, stop: key("stop=", &query.stop)? };
        let (prefix, after) = (key("prefix=", &query.prefix)?, key("after=", &query.after)?);
        self.scan.rows = bounds.intersect(&RowRange::prefix(&prefix));
        if !after.is_empty() {
            self.scan.pass(&after);
        }
        Ok(())
    }

    /// A total needs neither an order nor other columns, unless they decide which cells count.
    fn simplify_total(&mut self) -> Result<()> {
        let counts_all = self.scan.is_divisible() && self.scan.filter.is_none();
        self.scan.reverse &= !(counts_all && matches!(self.format, Format::Count | Format::Sum(_)));
        match &self.summed {
            Some(column) if !self.scan.columns.covers(&column.family, &column.qualifier) => {
                fail!(Invalid, "columns= leaves out {column}, so there is nothing to sum")
            }
            Some(column) if counts_all => self.scan.columns = Selection::one(column.clone()),
            _ => {}
        }
        Ok(())
    }
}

fn versions(query: &Query, format: &Format) -> Result<u32> {
    if format.is_of_rows() && query.versions.is_some_and(|versions| versions > 1) {
        fail!(
            Invalid,
            "this format has one value for each column: read versions= as cells.tsv or cells.jsonl"
        );
    }
    if query.raw.is_some() && (format.is_of_rows() || matches!(format, Format::Sum(_))) {
        fail!(Invalid, "this format cannot show delete markers: read raw as cells.tsv or cells.jsonl");
    }
    let default = if matches!(format, Format::Cells | Format::JsonCells) { Scan::ALL_VERSIONS } else { 1 };
    Ok(query.versions.unwrap_or(default))
}
