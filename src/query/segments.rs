//! The path segments that pick rows.

use crate::error::{Result, fail};
use crate::formats::segment::Segment;
use crate::model::RowRange;

/// The default query is the whole table. The order of its segments makes no difference.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Query {
    start: Option<Vec<u8>>,
    stop: Option<Vec<u8>>,
    prefix: Option<Vec<u8>>,
    pub(super) limit: Option<u64>,
}

impl Query {
    /// This query with one more segment, or `None` if the name is no segment at all.
    pub fn narrow(&self, segment: &[u8]) -> Result<Option<Self>> {
        let Some(segment) = Segment::parse(segment) else { return Ok(None) };
        let mut query = self.clone();
        match segment.name {
            "start=" => segment.set(&mut query.start, segment.value().into())?,
            "stop=" => segment.set(&mut query.stop, segment.value().into())?,
            "prefix=" => segment.set(&mut query.prefix, segment.value().into())?,
            "limit=" => segment.set(&mut query.limit, segment.number()?)?,
            name @ ("reverse" | "after=" | "offset=" | "columns=" | "versions=" | "since=" | "until="
            | "raw" | "where=" | "match=" | "filter=" | "types=" | "salvage") => {
                fail!(Unsupported, "the segment {name} is not supported: use start= stop= prefix= limit=")
            }
            _ => return Ok(None),
        }
        Ok(Some(query))
    }

    pub(super) fn rows(&self) -> RowRange {
        let bounds = RowRange {
            start: self.start.clone().unwrap_or_default(),
            stop: self.stop.clone().unwrap_or_default(),
        };
        match &self.prefix {
            Some(prefix) => bounds.intersect(&RowRange::prefix(prefix)),
            None => bounds,
        }
    }
}
