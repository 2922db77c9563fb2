//! What every layer agrees on: cells and their order, names, schemas, reads and writes.
//!
//! Front ends talk to a store through [`Tables`]: they read [`Batch`]es of [`Cell`]s from a
//! [`TableView`], and write [`Mutation`]s.

mod admin;
mod batch;
pub mod bytes;
mod cell;
mod condition;
mod filter;
mod hold;
mod inspect;
pub mod limits;
mod mutation;
mod name;
mod number;
pub mod options;
mod order;
mod region;
mod scan;
mod schema;
mod selection;
mod split_keys;
mod tables;
mod tags;
pub mod text;
mod types;

pub use admin::{Admin, Bounds, Compaction, Database, Properties, Scope, SnapshotInfo};
pub use batch::Batch;
pub use cell::{Cell, Key, KeyBuf, Kind, SeqId, Timestamp};
pub use condition::{Condition, Operator, Test};
pub use filter::{Comparison, Filter, Term};
pub use hold::{Hold, Unheld};
pub use inspect::{FileStatus, Inspect, Metric, MetricKind, RegionStatus, StoreStatus};
pub use mutation::{Address, Amount, Applied, Expected, Mutation, When};
pub use name::{Column, TableName, check_family_name, check_namespace_name};
pub use number::Number;
pub use order::RowOrder;
pub use region::RegionInfo;
pub use scan::{RowRange, Scan};
pub use schema::{BloomKind, Compression, Durability, Encoding, FamilySchema, KeepDeleted, TableSchema};
pub use selection::{Pick, Selection};
pub use split_keys::SplitAlgorithm;
pub use tables::{
    CellSink, Cursor, LoadPart, Loss, RecordedColumns, Reservation, TableView, Tables, Version,
};
pub use tags::Tags;
pub use types::{Packing, Type, Types};
