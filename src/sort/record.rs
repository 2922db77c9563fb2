//! The bytes of a record, for runs and for those who pack fields into a record's value.
//!
//! Readers panic on bytes that these writers did not make: a run is checksummed before it is read.

/// Seven bits a byte, lowest first.
#[inline]
pub fn put_number(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

#[inline]
pub fn take_number(bytes: &mut &[u8]) -> u64 {
    let (mut number, mut shift) = (0, 0);
    loop {
        let byte = *bytes.split_off_first().expect("a whole number");
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return number;
        }
        shift += 7;
    }
}

#[inline]
pub fn put_field(out: &mut Vec<u8>, field: &[u8]) {
    put_number(out, field.len() as u64);
    out.extend_from_slice(field);
}

#[inline]
pub fn take_field<'a>(bytes: &mut &'a [u8]) -> &'a [u8] {
    let length = take_number(bytes) as usize;
    bytes.split_off(..length).expect("a whole field")
}

/// Two fields.
#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    pub key: &'a [u8],
    pub value: &'a [u8],
    /// Both, as they are stored.
    pub(super) bytes: &'a [u8],
}

impl<'a> Record<'a> {
    #[inline(always)]
    pub(super) fn first_in(bytes: &'a [u8]) -> Self {
        let mut rest = bytes;
        let (key, value) = (take_field(&mut rest), take_field(&mut rest));
        Self { key, value, bytes: &bytes[..bytes.len() - rest.len()] }
    }
}

/// The first seven bytes of `key`, then its length up to eight. Keys sort as their abbreviations do,
/// and two with the same abbreviation are equal unless it [`is_cut`].
#[inline]
pub(super) fn abbreviate(key: &[u8]) -> u64 {
    if let Some(&first) = key.first_chunk() {
        return u64::from_be_bytes(first) & !0xff | 8;
    }
    key.iter().enumerate().fold(key.len() as u64, |word, (at, &byte)| word | u64::from(byte) << (56 - 8 * at))
}

#[inline]
pub(super) fn is_cut(abbreviation: u64) -> bool {
    abbreviation as u8 == 8
}
