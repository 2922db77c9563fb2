use std::io::Write;

use super::compress::MAX_CHUNK_BYTES;
use super::*;
use crate::model::Compression::{self, *};

const WRITTEN: [Compression; 7] = [None, Gz, Snappy, Lz4, Lzo, Zstd, Brotli];

fn sample(length: usize, alphabet: u8) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(length as u64);
    (0..length).map(|_| random.u8(..=alphabet)).collect()
}

fn compressed(compression: Compression, plain: &[u8]) -> Vec<u8> {
    let mut stored = Vec::new();
    Compressor::new(compression).unwrap().compress(plain, &mut stored);
    stored
}

fn decompressed(compression: Compression, stored: &[u8], length: usize) -> std::io::Result<Vec<u8>> {
    let mut plain = vec![0; length];
    decompress(compression, stored, &mut plain).map(|()| plain)
}

#[test]
fn checksums_match_their_published_check_values() {
    assert_eq!((crc32c(b"123456789"), crc32(b"123456789")), (0xe306_9283, 0xcbf4_3926));
}

#[test]
fn every_codec_round_trips() {
    for compression in WRITTEN {
        for length in [0, 1, 2, 3, 4, 17, 5000, MAX_CHUNK_BYTES, 2 * MAX_CHUNK_BYTES + 1] {
            for plain in [sample(length, 0), sample(length, 15), sample(length, 255)] {
                let stored = compressed(compression, &plain);
                assert!(
                    decompressed(compression, &stored, length).unwrap() == plain,
                    "{compression} {length}"
                );
            }
        }
    }
}

#[test]
fn a_wrong_size_or_a_cut_is_an_error() {
    let plain = sample(600, 3);
    for compression in WRITTEN {
        let stored = compressed(compression, &plain);
        assert!(decompressed(compression, &stored, 599).is_err(), "{compression}");
        assert!(decompressed(compression, &stored, 601).is_err(), "{compression}");
        for cut in 0..stored.len() {
            assert!(decompressed(compression, &stored[..cut], 600).is_err(), "{compression} cut at {cut}");
        }
    }
}

#[test]
fn several_groups_and_a_closing_zero_are_read() {
    let stored = [compressed(Lz4, b"one, "), compressed(Lz4, b"two"), vec![0; 4]].concat();
    assert_eq!(decompressed(Lz4, &stored, 8).unwrap(), b"one, two");
}

#[test]
fn forms_that_are_never_written_are_read() {
    let plain = sample(5000, 3);
    let bare_frame = zstd::bulk::compress(&plain, 1).unwrap();
    assert_eq!(decompressed(Zstd, &bare_frame, plain.len()).unwrap(), plain);

    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(&plain).unwrap();
    assert_eq!(decompressed(Bzip2, &encoder.finish().unwrap(), plain.len()).unwrap(), plain);
}
