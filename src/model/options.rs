//! Family and table options as text, under HBase's names: in descriptors, and as users write them.

use std::str::FromStr;

use strum::VariantNames;

use super::{Compression, FamilySchema, TableSchema};
use crate::error::{Error, Result, fail};

/// A family or a table, seen as named options.
pub trait Options {
    /// Every option, spelled as in a descriptor.
    fn options(&self) -> Vec<(&'static str, String)>;

    /// Takes any letter case, and users' spellings such as `30d` and `64K`. Returns false for an unknown name.
    fn try_set(&mut self, name: &str, value: &str) -> Result<bool>;

    /// Refuses values that HBase would, or that cellfs cannot write.
    fn check(&self) -> Result<()>;

    fn set(&mut self, name: &str, value: &str) -> Result<()> {
        if !self.try_set(name, value).map_err(|error| error.at(name))? {
            let known: Vec<_> = self.options().into_iter().map(|(name, _)| name).collect();
            fail!(Invalid, "unknown option '{}': use {}", name.escape_debug(), known.join(", "));
        }
        Ok(())
    }
}

impl Options for FamilySchema {
    fn options(&self) -> Vec<(&'static str, String)> {
        vec![
            ("VERSIONS", self.versions.to_string()),
            ("MIN_VERSIONS", self.min_versions.to_string()),
            ("TTL", self.ttl_seconds.to_string()),
            ("KEEP_DELETED_CELLS", self.keep_deleted.to_string()),
            ("NEW_VERSION_BEHAVIOR", self.new_version_behavior.to_string()),
            ("COMPRESSION", self.compression.to_string()),
            ("DATA_BLOCK_ENCODING", self.encoding.to_string()),
            ("BLOOMFILTER", self.bloom.to_string()),
            ("BLOCKSIZE", self.block_size_bytes.to_string()),
            ("BLOCKCACHE", self.block_cache.to_string()),
            ("IN_MEMORY", self.in_memory.to_string()),
            ("DURABILITY", self.durability.to_string()),
        ]
    }

    fn try_set(&mut self, name: &str, value: &str) -> Result<bool> {
        match name.to_ascii_uppercase().as_str() {
            "VERSIONS" if value.eq_ignore_ascii_case("all") => self.versions = Self::UNLIMITED,
            "VERSIONS" => self.versions = java_int(scaled(value, &[], "a number, or all")?)?,
            "MIN_VERSIONS" => self.min_versions = java_int(scaled(value, &[], "a number")?)?,
            "TTL" if value.eq_ignore_ascii_case("forever") => self.ttl_seconds = Self::UNLIMITED,
            "TTL" => {
                self.ttl_seconds =
                    java_int(scaled(value, DURATION_UNITS, "seconds, 90m, 12h, 30d or FOREVER")?)?
            }
            "KEEP_DELETED_CELLS" => self.keep_deleted = choice(value)?,
            "NEW_VERSION_BEHAVIOR" => self.new_version_behavior = flag(value)?,
            "COMPRESSION" => self.compression = choice(value)?,
            "DATA_BLOCK_ENCODING" => self.encoding = choice(value)?,
            "BLOOMFILTER" => self.bloom = choice(value)?,
            "BLOCKSIZE" => self.block_size_bytes = java_int(parse_size(value)?)?,
            "BLOCKCACHE" => self.block_cache = flag(value)?,
            "IN_MEMORY" => self.in_memory = flag(value)?,
            "DURABILITY" => self.durability = choice(value)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn check(&self) -> Result<()> {
        let fault = match self {
            Self { versions: 0, .. } => "VERSIONS must be at least 1",
            Self { ttl_seconds: 0, .. } => "TTL must be at least 1 second",
            Self { compression: Compression::Bzip2, .. } => {
                "BZIP2 can be read but not written: use ZSTD or GZ"
            }
            _ if self.min_versions > self.versions => "MIN_VERSIONS must not exceed VERSIONS",
            _ if !(1 << 10..=16 << 20).contains(&self.block_size_bytes) => "BLOCKSIZE must be from 1K to 16M",
            _ => return Ok(()),
        };
        fail!(Invalid, "family {}: {fault}", self.name)
    }
}

impl Options for TableSchema {
    fn options(&self) -> Vec<(&'static str, String)> {
        vec![
            ("MAX_FILESIZE", self.max_file_size_bytes.to_string()),
            ("MEMSTORE_FLUSHSIZE", self.flush_size_bytes.to_string()),
        ]
    }

    fn try_set(&mut self, name: &str, value: &str) -> Result<bool> {
        match name.to_ascii_uppercase().as_str() {
            "MAX_FILESIZE" => self.max_file_size_bytes = parse_size(value)?,
            "MEMSTORE_FLUSHSIZE" => self.flush_size_bytes = parse_size(value)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn check(&self) -> Result<()> {
        if self.max_file_size_bytes < 2 << 20 {
            fail!(Invalid, "MAX_FILESIZE must be at least 2M");
        }
        if self.flush_size_bytes < 1 << 20 {
            fail!(Invalid, "MEMSTORE_FLUSHSIZE must be at least 1M");
        }
        self.families.iter().try_for_each(Options::check)
    }
}

/// Suffixes and their worth, largest first.
type Units = [(&'static str, u64)];

const DURATION_UNITS: &Units = &[("d", 86_400), ("h", 3600), ("m", 60), ("s", 1)];
const SIZE_UNITS: &Units = &[("T", 1 << 40), ("G", 1 << 30), ("M", 1 << 20), ("K", 1 << 10)];

/// Reads `4096`, `64K`, `64KB` or `2GiB`. A kilobyte is 1,024 bytes.
pub fn parse_size(text: &str) -> Result<u64> {
    let upper = text.to_ascii_uppercase();
    let bare = upper.strip_suffix("IB").or(upper.strip_suffix('B')).unwrap_or(&upper);
    scaled(&text[..bare.len()], SIZE_UNITS, "a size such as 4096, 64K or 2G")
}

/// The short spelling of an option's value, which [`Options::set`] reads back.
pub fn abbreviate(name: &str, value: String) -> String {
    let Ok(number) = value.parse::<u64>() else { return value };
    let units = match name {
        "VERSIONS" if number == u64::from(FamilySchema::UNLIMITED) => return "all".to_owned(),
        "TTL" if number == u64::from(FamilySchema::UNLIMITED) => return "FOREVER".to_owned(),
        "TTL" => &DURATION_UNITS[..3],
        "BLOCKSIZE" | "MAX_FILESIZE" | "MEMSTORE_FLUSHSIZE" => SIZE_UNITS,
        _ => return value,
    };
    let unit = units.iter().find(|(_, worth)| number.is_multiple_of(*worth));
    unit.map_or(value, |(suffix, worth)| format!("{}{suffix}", number / worth))
}

fn scaled(text: &str, units: &Units, expected: &str) -> Result<u64> {
    let (digits, suffix) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let unit = units.iter().chain(&[("", 1)]).find(|(known, _)| known.eq_ignore_ascii_case(suffix));
    let number =
        digits.parse::<u64>().ok().zip(unit).and_then(|(number, (_, worth))| number.checked_mul(*worth));
    number.ok_or_else(|| unexpected(text, expected))
}

fn java_int(number: u64) -> Result<u32> {
    if number > i32::MAX as u64 {
        fail!(Invalid, "{number} is over the limit of {}", i32::MAX);
    }
    Ok(number as u32)
}

fn flag(text: &str) -> Result<bool> {
    text.to_ascii_lowercase().parse().map_err(|_| unexpected(text, "true or false"))
}

pub(super) fn choice<T: FromStr + VariantNames>(text: &str) -> Result<T> {
    text.parse().map_err(|_| unexpected(text, &format!("one of {}", T::VARIANTS.join(", "))))
}

fn unexpected(text: &str, expected: &str) -> Error {
    Error::Invalid(format!("expected {expected}, not '{}'", text.escape_debug()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_option_reads_back_in_both_spellings() {
        let mut family = FamilySchema::new("f");
        for (name, value) in [
            ("versions", "all"),
            ("TTL", "30d"),
            ("BLOCKSIZE", "8kb"),
            ("DATA_BLOCK_ENCODING", "row_index_v1"),
        ] {
            family.set(name, value).unwrap();
        }
        assert_eq!((family.ttl_seconds, family.block_size_bytes), (30 * 86_400, 8192));
        let (mut stored, mut typed) = (FamilySchema::as_in_hbase("f"), FamilySchema::as_in_hbase("f"));
        for (name, value) in family.options() {
            stored.set(name, &value).unwrap();
            typed.set(name, &abbreviate(name, value)).unwrap();
        }
        assert_eq!([stored, typed], [family.clone(), family]);
    }

    #[test]
    fn a_bad_option_is_named() {
        let message = |name, value| FamilySchema::new("f").set(name, value).unwrap_err().to_string();
        assert!(message("VERSION", "3").contains("unknown option 'VERSION'"));
        assert!(message("TTL", "-1").starts_with("TTL: expected seconds"));
        assert!(message("TTL", "99999d").contains("over the limit"));
        assert!(message("COMPRESSION", "zip").contains("ZSTD"));
    }
}
