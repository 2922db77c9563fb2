//! Compressed text, cut anywhere.

use std::io::Write;

use super::Fixture;

const EXTENSIONS: [&str; 3] = ["gz", "zst", "br"];

fn compress(extension: &str, text: &str) -> Vec<u8> {
    let mut out = Vec::new();
    let mut encoder: Box<dyn Write> = match extension {
        "gz" => Box::new(flate2::write::GzEncoder::new(&mut out, Default::default())),
        "zst" => Box::new(zstd::Encoder::new(&mut out, 1).unwrap().auto_finish()),
        _ => Box::new(brotli::CompressorWriter::new(&mut out, 4096, 1, 20)),
    };
    encoder.write_all(text.as_bytes()).unwrap();
    drop(encoder);
    out
}

#[test]
fn streams_that_follow_each_other_load_as_one_file() {
    // The second stream fills the output buffer exactly, several times over.
    let (first, second) = ("row,f:a\n1,", format!("{}\n", "x".repeat((256 << 10) - 1)));
    for extension in EXTENSIONS {
        let bytes = [first, &second, ""].map(|text| compress(extension, text)).concat();
        for (path, piece_bytes) in
            [(format!("x.csv.{extension}"), 1), (format!("format=csv.{extension}/x"), 1 << 20)]
        {
            let fixture = Fixture::new(&[]);
            fixture.import(&path, &bytes, piece_bytes).unwrap();
            assert!(fixture.read("rows.csv") == format!("{first}{second}"), "{path}");
        }
    }
}

#[test]
fn a_stream_that_is_cut_short_or_followed_by_other_bytes_loads_nothing() {
    for extension in EXTENSIONS {
        let (fixture, bytes) = (Fixture::new(&[]), compress(extension, "id,a\n1,x\n2,y\n"));
        let name = format!("x.csv.{extension}");
        for length in 1..bytes.len() {
            let error = fixture.import(&name, &bytes[..length], 5).unwrap_err().to_string();
            assert!(error.contains("cut short"), "{name} {length}: {error}");
        }
        assert!(fixture.import(&name, &[&bytes[..], b"3,z\n"].concat(), 5).is_err(), "{name}");
        assert_eq!(fixture.read("count"), "0\n");
    }
}

#[test]
fn faults_fail_the_write() {
    let fixture = Fixture::new(&[]);
    for extension in EXTENSIONS {
        fixture.assert_refused(&format!("x.csv.{extension}"), compress(extension, "id,a\n1\n"), &["line 2"]);
    }
    fixture.assert_refused("x.csv.gz", "id,a\n", &["not compressed with gzip"]);
    fixture.assert_refused("x.csv", compress("gz", "id,a\n"), &[".gz"]);
}
