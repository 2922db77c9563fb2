//! A region's identity.

use md5::{Digest, Md5};

use super::{RowOrder, RowRange, TableName};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RegionInfo {
    pub table: TableName,
    pub rows: RowRange,
    /// When it was made, in milliseconds.
    pub id: u64,
    /// Split or merged away, and kept only for the files that its successors refer to.
    pub retired: bool,
}

impl RegionInfo {
    /// `hbase:meta`'s one region has an older form of name.
    const META_ENCODED_NAME: &str = "1588230740";

    /// The name of its directory.
    pub fn encoded_name(&self) -> String {
        match self.table.row_order() {
            RowOrder::Meta => Self::META_ENCODED_NAME.to_owned(),
            RowOrder::Plain => format!("{:032x}", u128::from_be_bytes(Md5::digest(self.stem()).into())),
        }
    }

    /// Its row in `hbase:meta`.
    pub fn name(&self) -> Vec<u8> {
        match self.table.row_order() {
            RowOrder::Meta => self.stem(),
            RowOrder::Plain => [self.stem(), format!(".{}.", self.encoded_name()).into_bytes()].concat(),
        }
    }

    fn stem(&self) -> Vec<u8> {
        [format!("{},", self.table).as_bytes(), &self.rows.start, format!(",{}", self.id).as_bytes()].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_match_hbase() {
        let table = TableName::parse("hbase:namespace").unwrap();
        let region = RegionInfo { table, rows: RowRange::default(), id: 1_583_413_912_793, retired: false };
        assert_eq!(region.name(), b"hbase:namespace,,1583413912793.077a6e561e777ff7d7b235487e686aa9.");
    }
}
