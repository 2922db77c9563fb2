//! `count` and `sum=`: the totals of a result's ranges, added up.

use super::Sheet;
use crate::error::{Result, fail};
use crate::model::Number;

#[derive(Default)]
pub struct Total(Option<Number>);

impl Sheet for Total {
    fn add(&mut self, line: &[u8], _out: &mut Vec<u8>) -> Result<()> {
        let Some(part) = Number::parse(line) else { fail!(TooLarge, "the sum is over the limit of 1e308") };
        self.0 = Some(self.0.map_or(part, |total| total.sum(part)));
        Ok(())
    }

    fn finish(&mut self, out: &mut Vec<u8>) -> Result<()> {
        out.extend_from_slice(format!("{}\n", self.0.unwrap_or(Number::ZERO)).as_bytes());
        Ok(())
    }
}
