//! Decompressing a block whose plain size is known.

use std::cell::RefCell;
use std::io::{self, Read};

use crate::model::Compression;

const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";

thread_local! {
    /// Making a context costs more than decoding a small block.
    static ZSTD: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
}

/// Fills `plain` exactly, or fails.
pub fn decompress(compression: Compression, stored: &[u8], plain: &mut [u8]) -> io::Result<()> {
    if stored.is_empty() && plain.is_empty() {
        return Ok(());
    }
    let filled = match compression {
        Compression::None => drain(stored, plain),
        Compression::Gz => drain(flate2::bufread::GzDecoder::new(stored), plain),
        Compression::Bzip2 => drain(bzip2::bufread::BzDecoder::new(stored), plain),
        Compression::Snappy => {
            unframe(stored, plain, |chunk, out| Ok(snap::raw::Decoder::new().decompress(chunk, out)?))
        }
        Compression::Lz4 => unframe(stored, plain, |chunk, out| {
            lz4_flex::block::decompress_into(chunk, out).map_err(io::Error::other)
        }),
        Compression::Lzo => unframe(stored, plain, |chunk, out| {
            lzokay::decompress::decompress(chunk, out).map_err(io::Error::other)
        }),
        // Hadoop's native codec writes a bare frame. Read as a length, its magic is over 600 MiB.
        Compression::Zstd if stored.starts_with(ZSTD_MAGIC) => unzstd(stored, plain),
        Compression::Zstd => unframe(stored, plain, unzstd),
        Compression::Brotli => {
            unframe(stored, plain, |chunk, out| drain(brotli::Decompressor::new(chunk, 4096), out))
        }
    }?;
    if filled < plain.len() { Err(io::Error::other("it is shorter than its stated size")) } else { Ok(()) }
}

fn unzstd(frame: &[u8], out: &mut [u8]) -> io::Result<usize> {
    ZSTD.with_borrow_mut(|context| context.decompress_to_buffer(frame, out))
}

/// Reads to the end of a stream, where its own checksum is tested.
fn drain(mut stream: impl Read, out: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < out.len() {
        match stream.read(&mut out[filled..])? {
            0 => return Ok(filled),
            read => filled += read,
        }
    }
    if stream.read(&mut [0])? == 0 { Ok(filled) } else { Err(overlong()) }
}

/// Undoes Hadoop's framing: groups, each a plain length and then chunks until that length is reached.
fn unframe(
    mut stored: &[u8],
    plain: &mut [u8],
    decode: impl Fn(&[u8], &mut [u8]) -> io::Result<usize>,
) -> io::Result<usize> {
    let mut filled = 0;
    while filled < plain.len() {
        let group_end = filled + take_length(&mut stored)?;
        let group = plain.get_mut(..group_end).ok_or_else(overlong)?;
        while filled < group_end {
            let length = take_length(&mut stored)?;
            let chunk = stored.split_off(..length).ok_or(io::ErrorKind::UnexpectedEof)?;
            filled += decode(chunk, &mut group[filled..])?;
        }
    }
    Ok(filled)
}

fn take_length(stored: &mut &[u8]) -> io::Result<usize> {
    let mut length = [0; 4];
    stored.read_exact(&mut length)?;
    Ok(u32::from_be_bytes(length) as usize)
}

fn overlong() -> io::Error {
    io::Error::other("it is longer than its stated size")
}
