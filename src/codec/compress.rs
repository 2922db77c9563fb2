//! Compressing a block.
//!
//! GZ is one gzip member. The other codecs use Hadoop's framing: an `i32` plain length, then chunks that
//! each have an `i32` stored length and decode alone.

use std::io::{self, Write};

use crate::model::Compression;

/// Hadoop's decoders have 256 KiB buffers, which a longer chunk could overrun if it did not shrink.
pub(super) const MAX_CHUNK_BYTES: usize = 218_422;
/// The levels of HBase's own codecs.
const ZSTD_LEVEL: i32 = 3;
const BROTLI_QUALITY: i32 = 6;

/// Keeps a codec's tables from one block to the next.
pub struct Compressor(Method);

enum Method {
    None,
    Gz,
    Framed(ChunkCodec),
}

enum ChunkCodec {
    Snappy(Box<snap::raw::Encoder>),
    Lz4,
    Lzo(Box<lzokay::compress::Dict>),
    Zstd(zstd::bulk::Compressor<'static>),
    Brotli,
}

impl Compressor {
    /// `None` for a codec that is only read.
    pub fn new(compression: Compression) -> Option<Self> {
        Some(Self(match compression {
            Compression::None => Method::None,
            Compression::Gz => Method::Gz,
            Compression::Snappy => Method::Framed(ChunkCodec::Snappy(Box::new(snap::raw::Encoder::new()))),
            Compression::Lz4 => Method::Framed(ChunkCodec::Lz4),
            Compression::Lzo => Method::Framed(ChunkCodec::Lzo(lzokay::compress::Dict::new())),
            Compression::Zstd => Method::Framed(ChunkCodec::Zstd(
                zstd::bulk::Compressor::new(ZSTD_LEVEL).expect("a valid level"),
            )),
            Compression::Brotli => Method::Framed(ChunkCodec::Brotli),
            Compression::Bzip2 => return None,
        }))
    }

    /// Appends the stored form of `plain`, which is under 2 GiB.
    pub fn compress(&mut self, plain: &[u8], out: &mut Vec<u8>) {
        self.try_compress(plain, out).expect("compression into memory with room for the worst case");
    }

    fn try_compress(&mut self, plain: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        match &mut self.0 {
            Method::None => out.extend_from_slice(plain),
            Method::Gz => {
                let mut encoder = flate2::write::GzEncoder::new(out, flate2::Compression::default());
                encoder.write_all(plain)?;
                encoder.finish()?;
            }
            Method::Framed(codec) => {
                out.extend_from_slice(&(plain.len() as u32).to_be_bytes());
                for chunk in plain.chunks(MAX_CHUNK_BYTES) {
                    let start = out.len() + 4;
                    // Of these codecs, Snappy has the largest worst case but for LZO's constant.
                    out.resize(start + snap::raw::max_compress_len(chunk.len()) + 64, 0);
                    let stored = codec.compress(chunk, &mut out[start..])?;
                    out[start - 4..start].copy_from_slice(&(stored as u32).to_be_bytes());
                    out.truncate(start + stored);
                }
            }
        }
        Ok(())
    }
}

impl ChunkCodec {
    fn compress(&mut self, mut chunk: &[u8], mut out: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Snappy(encoder) => Ok(encoder.compress(chunk, out)?),
            Self::Lz4 => lz4_flex::block::compress_into(chunk, out).map_err(io::Error::other),
            Self::Lzo(dict) => {
                lzokay::compress::compress_no_alloc(chunk, out, dict).map_err(io::Error::other)
            }
            Self::Zstd(context) => context.compress_to_buffer(chunk, out),
            Self::Brotli => {
                let params = brotli::enc::BrotliEncoderParams {
                    quality: BROTLI_QUALITY,
                    lgwin: MAX_CHUNK_BYTES.next_power_of_two().ilog2() as i32,
                    size_hint: chunk.len(),
                    ..Default::default()
                };
                brotli::BrotliCompress(&mut chunk, &mut out, &params)
            }
        }
    }
}
