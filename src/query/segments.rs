//! The path segments of a query, as they were given.

use super::comparison::Comparison;
use crate::error::{Result, fail};
use crate::formats::segment::Segment;
use crate::model::{Filter, Pick, Scan, Timestamp, Types, check_family_name};

/// The default query is the whole table. The order of its segments makes no difference.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Query {
    pub(super) start: Option<Vec<u8>>,
    pub(super) stop: Option<Vec<u8>>,
    pub(super) prefix: Option<Vec<u8>>,
    pub(super) after: Option<Vec<u8>>,
    pub(super) reverse: Option<()>,
    pub(super) offset: Option<u64>,
    pub(super) limit: Option<u64>,
    pub(super) columns: Option<Vec<Pick>>,
    pub(super) versions: Option<u32>,
    pub(super) since: Option<Timestamp>,
    pub(super) until: Option<Timestamp>,
    pub(super) raw: Option<()>,
    pub(super) salvage: Option<()>,
    pub(super) comparisons: Vec<Comparison>,
    pub(super) filter: Option<Vec<u8>>,
    pub(super) types: Option<Types>,
}

impl Query {
    pub fn salvages(&self) -> bool {
        self.salvage.is_some()
    }

    /// This query with one more segment, or `None` if the name is no segment at all.
    pub fn narrow(&self, segment: &[u8]) -> Result<Option<Self>> {
        let Some(segment) = Segment::parse(segment) else { return Ok(None) };
        let (mut query, value) = (self.clone(), segment.value());
        let moment = || Timestamp::parse_moment(&value).map_err(|error| error.at(segment.name));
        match segment.name {
            "start=" => segment.set(&mut query.start, value.to_vec())?,
            "stop=" => segment.set(&mut query.stop, value.to_vec())?,
            "prefix=" => segment.set(&mut query.prefix, value.to_vec())?,
            "after=" => segment.set(&mut query.after, value.to_vec())?,
            "reverse" => segment.set(&mut query.reverse, ())?,
            "offset=" => segment.set(&mut query.offset, segment.number()?)?,
            "limit=" => segment.set(&mut query.limit, segment.number()?)?,
            "columns=" => segment.set(&mut query.columns, picks(segment)?)?,
            "versions=" => segment.set(&mut query.versions, versions(segment)?)?,
            "since=" => segment.set(&mut query.since, moment()?)?,
            "until=" => segment.set(&mut query.until, moment()?)?,
            "raw" => segment.set(&mut query.raw, ())?,
            "where=" => query.comparisons.push(Comparison::parse(segment.encoded)?),
            "filter=" => segment.set(&mut query.filter, Filter::parse(&value).map(|_| value.to_vec())?)?,
            "types=" => segment.set(&mut query.types, Types::parse(&segment.list())?)?,
            "salvage" => segment.set(&mut query.salvage, ())?,
            name @ "match=" => fail!(Unsupported, "the segment {name} is not supported"),
            _ => return Ok(None),
        }
        Ok(Some(query))
    }
}

fn picks(segment: Segment<'_>) -> Result<Vec<Pick>> {
    let pick = |name: &Vec<u8>| {
        let pick = Pick::parse(name);
        check_family_name(&pick.family).map_err(|error| error.at(segment.name))?;
        Ok(pick)
    };
    segment.list().iter().map(pick).collect()
}

fn versions(segment: Segment<'_>) -> Result<u32> {
    match segment.number() {
        _ if segment.encoded.eq_ignore_ascii_case(b"all") => Ok(Scan::ALL_VERSIONS),
        Ok(versions @ 1..) => Ok(versions.try_into().unwrap_or(Scan::ALL_VERSIONS)),
        _ => fail!(Invalid, "versions= takes a number from 1 on, or all"),
    }
}
