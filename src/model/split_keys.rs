//! Evenly spaced split keys, as HBase's `RegionSplitter` makes them.

use strum::{EnumString, VariantNames};

use super::limits::MAX_REGIONS;
use crate::error::{Result, fail};

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, VariantNames)]
#[strum(ascii_case_insensitive)]
pub enum SplitAlgorithm {
    /// For keys that start with eight lower-case hex digits.
    HexStringSplit,
    /// For keys that start with eight decimal digits.
    DecimalStringSplit,
    /// For keys that start with random bytes.
    UniformSplit,
}

impl SplitAlgorithm {
    /// Takes the name with or without its Java package.
    pub fn parse(name: &str) -> Result<Self> {
        super::options::choice(name.rsplit(['.', '$']).next().unwrap_or(name))
            .map_err(|error| error.at("SPLITALGO"))
    }

    /// The last region takes what the division leaves over.
    pub fn keys(self, regions: u64) -> Result<Vec<Vec<u8>>> {
        if !(1..=MAX_REGIONS as u64).contains(&regions) {
            fail!(Invalid, "NUMREGIONS must be from 1 to {MAX_REGIONS}");
        }
        let (span, spell): (u128, fn(u128) -> Vec<u8>) = match self {
            Self::HexStringSplit => (1 << 32, |point| format!("{point:08x}").into()),
            Self::DecimalStringSplit => (100_000_000, |point| format!("{point:08}").into()),
            Self::UniformSplit => (1 << 64, |point| (point as u64).to_be_bytes().into()),
        };
        let regions = u128::from(regions);
        Ok((1..regions).map(|nth| spell(nth * (span / regions))).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_those_of_hbase() {
        let first_two =
            |name, regions| SplitAlgorithm::parse(name).unwrap().keys(regions).unwrap()[..2].concat();
        assert_eq!(first_two("HexStringSplit", 15), b"1111111122222222");
        assert_eq!(first_two("HexStringSplit", 10), b"1999999933333332");
        assert_eq!(first_two("decimalstringsplit", 15), b"0666666613333332");
        assert_eq!(first_two("UniformSplit", 10), 0x1999999999999999_3333333333333332_u128.to_be_bytes());
    }
}
