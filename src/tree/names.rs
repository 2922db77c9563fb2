//! Any bytes as a file name, and back.

use std::borrow::Cow;
use std::sync::Arc;

use md5::{Digest, Md5};
use percent_encoding::{percent_decode, percent_encode_byte};
use quick_cache::Weighter;
use quick_cache::sync::Cache;

use crate::model::text::all_bytes;

const MAX_NAME_BYTES: usize = 255;
/// Stands between an alias's readable start and the hash of the whole key.
const ALIAS_MARK: &[u8] = b"%~";
const ALIAS_START_BYTES: usize = 200;

/// The one listed spelling of a key, whatever its length.
pub(crate) fn encode(key: &[u8]) -> Vec<u8> {
    let mut name = Vec::with_capacity(key.len());
    let mut at = 0;
    for chunk in key.utf8_chunks() {
        for character in chunk.valid().chars() {
            let (bytes, rest) = key[at..].split_at(character.len_utf8());
            let special = match character {
                '/' => true,
                '.' => at == 0,
                '@' | '~' => rest.is_empty(),
                '%' => {
                    rest.starts_with(b"~")
                        || rest
                            .first_chunk()
                            .is_some_and(|two: &[u8; 2]| two.iter().all(u8::is_ascii_hexdigit))
                }
                other => other.is_control(),
            };
            if special {
                escape(&mut name, bytes)
            } else {
                name.extend_from_slice(bytes)
            }
            at += bytes.len();
        }
        escape(&mut name, chunk.invalid());
        at += chunk.invalid().len();
    }
    name
}

/// As [`encode`], for a directory that has names of its own.
pub(super) fn encode_beside(key: &[u8], reserved: &[&str]) -> Vec<u8> {
    if reserved.iter().any(|name| name.as_bytes() == key) {
        return [percent_encode_byte(key[0]).as_bytes(), &key[1..]].concat();
    }
    encode(key)
}

pub(crate) fn decode(name: &[u8]) -> Cow<'_, [u8]> {
    percent_decode(name).into()
}

fn escape(name: &mut Vec<u8>, bytes: &[u8]) {
    bytes.iter().for_each(|&byte| name.extend_from_slice(percent_encode_byte(byte).as_bytes()));
}

/// Short names for long keys. An alias depends on its key alone, so it can always be found again by a search
/// among the keys that start alike. Those that were listed lately need no search.
pub(crate) struct Aliases(Cache<Vec<u8>, Arc<[u8]>, BySize>);

#[derive(Clone)]
struct BySize;

impl Weighter<Vec<u8>, Arc<[u8]>> for BySize {
    fn weight(&self, alias: &Vec<u8>, key: &Arc<[u8]>) -> u64 {
        (alias.len() + key.len() + 100) as u64
    }
}

impl Aliases {
    pub fn new(bytes: usize) -> Self {
        Self(Cache::with_weighter(1024, bytes as u64, BySize))
    }

    pub fn listed_name(&self, key: &[u8]) -> Vec<u8> {
        let name = encode(key);
        if name.len() <= MAX_NAME_BYTES {
            return name;
        }
        let alias = alias(key, &name);
        self.0.insert(alias.clone(), key.into());
        alias
    }

    #[inline]
    pub fn write_listed_name(&self, out: &mut Vec<u8>, key: &[u8]) {
        // Most keys have no byte that is ever escaped, wherever it stands.
        let is_plain = |byte| (b' '..b'~').contains(&byte) & (byte != b'/') & (byte != b'%');
        match key {
            [b'.', ..] | [.., b'@'] => out.extend(self.listed_name(key)),
            _ if key.len() <= MAX_NAME_BYTES && all_bytes(key, is_plain) => out.extend_from_slice(key),
            _ => out.extend(self.listed_name(key)),
        }
    }

    /// If the name is an alias: how its key starts.
    pub fn key_prefix(name: &[u8]) -> Option<Cow<'_, [u8]>> {
        let (start, hash) = name.split_last_chunk::<32>()?;
        let start = start.strip_suffix(ALIAS_MARK).filter(|start| start.len() >= ALIAS_START_BYTES - 5);
        start.filter(|_| hash.iter().all(u8::is_ascii_hexdigit)).map(decode)
    }

    pub fn remembered(&self, alias: &[u8]) -> Option<Arc<[u8]>> {
        self.0.get(alias)
    }
}

fn alias(key: &[u8], name: &[u8]) -> Vec<u8> {
    // The cut falls inside neither a character nor an escape.
    let mut end = str::from_utf8(name).expect("names are text").floor_char_boundary(ALIAS_START_BYTES);
    end = name[end - 2..end].iter().position(|&byte| byte == b'%').map_or(end, |at| end - 2 + at);
    let hash = format!("{:032x}", u128::from_be_bytes(Md5::digest(key).into()));
    [&name[..end], ALIAS_MARK, hash.as_bytes()].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_must_be_is_escaped() {
        let cases: [(&[u8], &str); 9] = [
            ("水果_001 100%".as_bytes(), "水果_001 100%"),
            (b"a/b", "a%2Fb"),
            (b"..", "%2E."),
            (b"%2F", "%252F"),
            (b"a\n\xff", "a%0A%FF"),
            (b"a@b@", "a@b%40"),
            (b"~a~", "~a%7E"),
            (b"%~", "%25%7E"),
            ("\u{9b}".as_bytes(), "%C2%9B"),
        ];
        for (key, name) in cases {
            assert_eq!(String::from_utf8(encode(key)).unwrap(), name);
        }
        assert_eq!(encode_beside(b"control", &["control"]), b"%63ontrol");
    }

    #[test]
    fn every_key_has_a_short_name_that_leads_back_to_it() {
        let (mut random, aliases) = (fastrand::Rng::with_seed(1), Aliases::new(64 << 20));
        let pieces: [&[u8]; 10] =
            [b"%", b"2", b"F", b"/", b".", b"~", b"@", b"\xff", "北".as_bytes(), "🦀".as_bytes()];
        for _ in 0..5000 {
            let length = *random.choice(&[1, 3, 6, 130, 400]).unwrap();
            let key: Vec<u8> = (0..length).flat_map(|_| random.choice(pieces).unwrap().to_vec()).collect();
            let name = aliases.listed_name(&key);
            assert!(name.len() <= MAX_NAME_BYTES && !name.contains(&b'/') && str::from_utf8(&name).is_ok());
            match Aliases::key_prefix(&name) {
                Some(prefix) => {
                    assert!(key.starts_with(&prefix) && *aliases.remembered(&name).unwrap() == *key)
                }
                None => assert_eq!(decode(&name), key),
            }
        }
    }
}
