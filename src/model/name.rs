//! Names of namespaces, tables, families and columns, under HBase's rules.

use std::fmt;
use std::sync::Arc;

use super::RowOrder;
use super::limits::{self, MAX_FAMILY_BYTES};
use super::text::Printable;
use crate::error::{Result, fail};

/// A table and its namespace. Cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TableName(Arc<(String, String)>);

impl TableName {
    pub const DEFAULT_NAMESPACE: &str = "default";
    pub const SYSTEM_NAMESPACE: &str = "hbase";
    /// No real namespace can have this name.
    const SNAPSHOTS: &str = ".snapshots";

    pub fn new(namespace: &str, table: &str) -> Result<Self> {
        check_namespace_name(namespace)?;
        check_table_name("table", table)?;
        Ok(Self(Arc::new((namespace.to_owned(), table.to_owned()))))
    }

    /// The read-only table that shows a snapshot.
    pub fn of_snapshot(name: &str) -> Result<Self> {
        check_table_name("snapshot", name)?;
        Ok(Self(Arc::new((Self::SNAPSHOTS.to_owned(), name.to_owned()))))
    }

    pub fn as_snapshot(&self) -> Option<&str> {
        (self.namespace() == Self::SNAPSHOTS).then(|| self.table())
    }

    /// Reads `table` or `namespace:table`.
    pub fn parse(name: &str) -> Result<Self> {
        let (namespace, table) = name.split_once(':').unwrap_or((Self::DEFAULT_NAMESPACE, name));
        Self::new(namespace, table)
    }

    pub fn namespace(&self) -> &str {
        &self.0.0
    }

    /// The name within its namespace.
    pub fn table(&self) -> &str {
        &self.0.1
    }

    pub fn is_system(&self) -> bool {
        self.namespace() == Self::SYSTEM_NAMESPACE
    }

    /// Refuses snapshots, and the catalog tables, which follow the store's directories.
    pub fn check_is_users(&self) -> Result<()> {
        if let Some(name) = self.as_snapshot() {
            fail!(
                Refused,
                "a snapshot can only be read: rmdir deletes it, and echo {name} > control/restore in a table \
                 lets you change it there"
            );
        }
        if self.is_system() {
            fail!(Refused, "{self} is kept by cellfs itself, and can only be read");
        }
        Ok(())
    }

    pub fn row_order(&self) -> RowOrder {
        if self.is_system() && self.table() == "meta" { RowOrder::Meta } else { RowOrder::Plain }
    }
}

/// HBase's full name, which leaves out the default namespace.
impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace() {
            Self::DEFAULT_NAMESPACE => f.write_str(self.table()),
            Self::SNAPSHOTS => write!(f, "snapshot {}", self.table()),
            namespace => write!(f, "{namespace}:{}", self.table()),
        }
    }
}

fn check_table_name(what: &str, name: &str) -> Result<()> {
    let allowed = |c: char| c.is_alphanumeric() || "_-.".contains(c);
    if name.is_empty() || name.starts_with(['.', '-']) || !name.chars().all(allowed) || name == "zookeeper" {
        fail!(
            Invalid,
            "'{}' cannot name a {what}: use letters, digits and _, and - or . after the first; zookeeper is reserved",
            Printable(name.as_bytes())
        );
    }
    Ok(())
}

pub fn check_namespace_name(name: &str) -> Result<()> {
    if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || c == '_') || name == "zookeeper" {
        let name = Printable(name.as_bytes());
        fail!(Invalid, "'{name}' cannot name a namespace: use letters, digits and _; zookeeper is reserved");
    }
    Ok(())
}

/// Returns the name as text, which it must be to name a directory in HBase.
pub fn check_family_name(name: &[u8]) -> Result<&str> {
    let forbidden = |c: char| c.is_control() || ":/\\".contains(c);
    match str::from_utf8(name) {
        Ok(text)
            if (1..=MAX_FAMILY_BYTES).contains(&text.len())
                && !text.starts_with('.')
                && !text.contains(forbidden)
                && text != "recovered.edits" =>
        {
            Ok(text)
        }
        _ => fail!(
            Invalid,
            "'{}' cannot name a family: use 1 to {MAX_FAMILY_BYTES} bytes of text, with no : / \\ or leading dot",
            Printable(name)
        ),
    }
}

/// A family and a qualifier. Columns sort as they do within a row.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Column {
    pub family: Vec<u8>,
    pub qualifier: Vec<u8>,
}

impl Column {
    pub fn new(family: &[u8], qualifier: &[u8]) -> Self {
        Self { family: family.to_vec(), qualifier: qualifier.to_vec() }
    }

    /// Reads and checks `family:qualifier`.
    pub fn parse(name: &[u8]) -> Result<Self> {
        let (family, qualifier) = Self::split(name)?;
        check_family_name(family)?;
        limits::check_qualifier(qualifier)?;
        Ok(Self::new(family, qualifier))
    }

    /// Cuts `family:qualifier` at its first colon.
    pub fn split(name: &[u8]) -> Result<(&[u8], &[u8])> {
        match memchr::memchr(b':', name) {
            Some(colon) => Ok((&name[..colon], &name[colon + 1..])),
            None => fail!(Invalid, "'{}' is not a column: write family:qualifier", Printable(name)),
        }
    }

    /// `family:qualifier`, unescaped.
    pub fn name(&self) -> Vec<u8> {
        [&self.family[..], b":", &self.qualifier].concat()
    }
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Printable(&self.name()).fmt(f)
    }
}
