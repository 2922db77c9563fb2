//! Results that are more than a line for each row: they align, add up or pack their rows.

mod aligned;
mod parquet;
mod total;
mod xlsx;

pub use aligned::Aligned;
pub use parquet::Parquet;
pub use total::Total;
pub use xlsx::Xlsx;

use crate::error::Result;
use crate::model::Type;

/// Holds a bounded number of rows, and appends to `out` whatever is ready. The same rows always give the same bytes.
pub trait Sheet: Send {
    /// Takes a line of TSV, without its newline.
    fn add(&mut self, line: &[u8], out: &mut Vec<u8>) -> Result<()>;

    fn finish(&mut self, out: &mut Vec<u8>) -> Result<()>;
}

pub struct Heading {
    pub name: Vec<u8>,
    /// Set if each field beneath it is empty, or the text of a value of this type.
    pub of_type: Option<Type>,
}

fn fields(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(|&byte| byte == b'\t')
}
