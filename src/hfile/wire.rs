//! The integers and byte strings that blocks are made of.
//!
//! Fixed widths are big-endian. A *uvarint* is protobuf's. A *vlong* is Hadoop's: one byte for -112 to
//! 127, or else a byte that gives sign and width, then the number.

/// Why bytes do not parse. Whoever knows the file and offset turns it into an error.
pub type Parsed<T> = Result<T, &'static str>;

const CUT_SHORT: &str = "a field runs past the end of its block";

/// The bytes that are still to be parsed.
#[derive(Clone, Copy)]
pub struct Input<'a>(pub &'a [u8]);

impl<'a> Input<'a> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn take(&mut self, length: usize) -> Parsed<&'a [u8]> {
        self.0.split_off(..length).ok_or(CUT_SHORT)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Parsed<[u8; N]> {
        let (array, rest) = self.0.split_first_chunk().ok_or(CUT_SHORT)?;
        self.0 = rest;
        Ok(*array)
    }

    #[inline]
    pub fn u8(&mut self) -> Parsed<u8> {
        self.array().map(u8::from_be_bytes)
    }

    #[inline]
    pub fn u16(&mut self) -> Parsed<u16> {
        self.array().map(u16::from_be_bytes)
    }

    #[inline]
    pub fn u32(&mut self) -> Parsed<u32> {
        self.array().map(u32::from_be_bytes)
    }

    #[inline]
    pub fn u64(&mut self) -> Parsed<u64> {
        self.array().map(u64::from_be_bytes)
    }

    #[inline(always)]
    pub fn uvarint(&mut self) -> Parsed<usize> {
        let mut value = 0;
        for shift in [0, 7, 14, 21, 28] {
            let byte = self.u8()?;
            value |= usize::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err("a length has more than five bytes")
    }

    /// Lengths and sequence ids are the only vlongs, and neither is ever negative.
    #[inline(always)]
    pub fn vlong(&mut self) -> Parsed<u64> {
        match self.u8()? {
            small @ ..0x80 => Ok(small.into()),
            first @ 0x88..0x90 => {
                let digits = self.take(usize::from(0x90 - first))?;
                Ok(digits.iter().fold(0, |value, &digit| value << 8 | u64::from(digit)))
            }
            _ => Err("a length or sequence id is negative"),
        }
    }

    /// A vlong length, then that many bytes.
    pub fn vbytes(&mut self) -> Parsed<&'a [u8]> {
        let length = self.vlong()?;
        self.take(length as usize)
    }
}

/// Appends the first `length` of `bytes`.
#[inline(always)]
pub fn put_first<const N: usize>(out: &mut Vec<u8>, bytes: [u8; N], length: usize) {
    let end = out.len() + length;
    out.extend_from_slice(&bytes);
    out.truncate(end);
}

#[inline]
pub fn put_u32(out: &mut Vec<u8>, value: usize) {
    out.extend_from_slice(&(value as u32).to_be_bytes());
}

#[inline]
pub fn put_u64(out: &mut Vec<u8>, value: u64) {
    out.extend_from_slice(&value.to_be_bytes());
}

#[inline]
pub fn put_uvarint(out: &mut Vec<u8>, mut value: usize) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

#[inline]
pub fn put_vlong(out: &mut Vec<u8>, value: u64) {
    if value < 0x80 {
        return out.push(value as u8);
    }
    let width = width(value);
    out.push(0x90 - width as u8);
    put_first(out, (value << (64 - 8 * width)).to_be_bytes(), width);
}

pub fn put_vbytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put_vlong(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

/// The bytes that `value` needs: at least one.
#[inline]
pub fn width(value: u64) -> usize {
    (value | 1).ilog2() as usize / 8 + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vlongs_are_hadoops() {
        let cases: [(u64, &[u8]); 4] = [
            (127, b"\x7f"),
            (128, b"\x8f\x80"),
            (256, b"\x8e\x01\x00"),
            (i64::MAX as u64, b"\x88\x7f\xff\xff\xff\xff\xff\xff\xff"),
        ];
        for (value, bytes) in cases {
            let mut out = Vec::new();
            put_vlong(&mut out, value);
            assert_eq!((&*out, Input(bytes).vlong()), (bytes, Ok(value)));
        }
        assert!(Input(b"\x87\x70").vlong().is_err());
    }
}
