//! What the records in the sort stand for.

use super::options::Duplicates;
use crate::error::{Result, fail};

use crate::model::{CellSink, TableSchema, check_family_name};
use crate::sort::Merge;
use crate::sort::record::take_number;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Loaded {
    /// Those that were given a cell.
    pub rows: u64,
    pub cells: u64,
}

/// Makes cells of sorted records.
pub trait Shape: Send + Sync {
    /// Each record will have a field of tags. Only single cells can.
    fn expect_tags(&mut self) {}

    /// Hears of each new key. Returns a prefix of it if the records
    /// under it now seem to break a rule that [`unpack`](Self::unpack) enforces.
    fn suspect<'k>(&mut self, _key: &'k [u8], _: &Families) -> Option<&'k [u8]> {
        None
    }

    /// Every record so far has been loaded.
    fn forget(&mut self) {}

    fn unpack(&self, records: Distinct<'_>, families: &Families, sink: &mut dyn CellSink) -> Result<Loaded>;

    /// The prefix that a sort key shares with all the others of its row.
    fn row_prefix<'k>(&self, key: &'k [u8]) -> &'k [u8];

    /// What a sort key stands for, in a message.
    fn describe(&self, key: &[u8]) -> String;
}

const DEFAULT_FAMILY: &str = "info";

/// The families that a load may use: the table's, or any at all if it has none.
pub struct Families {
    schema: TableSchema,
    open: bool,
    /// Settled at the start, so that the families which the file itself adds do not move it.
    default: Option<String>,
}

impl Families {
    pub fn new(schema: &TableSchema) -> Self {
        let default = match &schema.families[..] {
            [] => Some(DEFAULT_FAMILY.to_owned()),
            [only] => Some(only.name.clone()),
            _ => None,
        };
        Self { schema: schema.clone(), open: schema.families.is_empty(), default }
    }

    /// That of a bare column name, unless the table has several.
    pub fn default(&self) -> Option<&str> {
        self.default.as_deref()
    }

    pub fn schema(&self) -> &TableSchema {
        &self.schema
    }

    #[inline]
    pub fn admit(&mut self, family: &[u8]) -> Result<()> {
        if self.open && self.schema.position(family).is_none() {
            let name = check_family_name(family)?;
            self.schema.family_or_new(name);
        }
        self.schema.require(family).map(drop)
    }

    /// How many the family keeps.
    #[inline]
    pub fn versions(&self, family: &[u8]) -> Result<u32> {
        Ok(self.schema.families[self.schema.require(family)?].versions)
    }

    /// Those that the next load must add to the table.
    pub fn added(&self) -> Vec<String> {
        self.schema.families.iter().filter(|_| self.open).map(|family| family.name.clone()).collect()
    }

    /// The table has them now, and takes no others.
    pub fn close(&mut self) {
        self.open = false;
    }
}

/// Sorted records, one for each key.
pub struct Distinct<'a> {
    pub merge: Merge<'a>,
    pub duplicates: Duplicates,
    pub shape: &'a dyn Shape,
    /// What a message calls a record.
    pub unit: &'static str,
}

impl Distinct<'_> {
    /// Calls `visit` with the key, the line and the rest of each.
    #[inline]
    pub fn for_each(mut self, mut visit: impl FnMut(&[u8], u64, &[u8]) -> Result<()>) -> Result<()> {
        let (mut kept_key, mut kept_line) = (Vec::new(), 0);
        while let Some(record) = self.merge.next_record()? {
            let mut rest = record.value;
            let line = take_number(&mut rest);
            if record.key != kept_key {
                record.key.clone_into(&mut kept_key);
                kept_line = line;
                visit(record.key, line, rest)?;
            } else if self.duplicates == Duplicates::Refuse {
                fail!(
                    Invalid,
                    "{unit} {kept_line}: {} is also on {unit} {line}: remove one, or import under duplicates=last/",
                    self.shape.describe(record.key),
                    unit = self.unit
                );
            }
        }
        Ok(())
    }
}
