//! Compression as Hadoop's codecs store it, and checksums.

mod compress;
mod decompress;
#[cfg(test)]
mod tests;

pub use compress::Compressor;
pub use decompress::decompress;

#[cfg(any(test, fuzzing))]
thread_local! {
    /// Without it, a fuzzer would never get past a checksum to the parser behind.
    pub static IGNORES_CHECKSUMS: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

#[inline]
pub fn crc32c(bytes: &[u8]) -> u32 {
    #[cfg(any(test, fuzzing))]
    if IGNORES_CHECKSUMS.get() {
        return 0;
    }

    crc_fast::crc32_iscsi(bytes)
}

/// The CRC of gzip, and of HBase before 2.0.
#[inline]
pub fn crc32(bytes: &[u8]) -> u32 {
    crc_fast::crc32_iso_hdlc(bytes)
}
