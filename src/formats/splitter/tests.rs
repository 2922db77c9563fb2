use encoding_rs::UTF_8;

use super::*;
use crate::formats::delimited::Dialect;

const CSV: Syntax = Syntax { encoding: UTF_8, separator: b',', quoting: Quoting::Csv, skip_lines: 0 };
const TSV: Syntax = Syntax { separator: b'\t', quoting: Quoting::Backslash, ..CSV };

type Records = Vec<(u64, Vec<String>)>;

fn split(syntax: Syntax, text: &[u8], piece_bytes: usize) -> Result<Records, String> {
    let (mut splitter, mut records) = (Splitter::new(syntax), Vec::new());
    let mut keep = |record: &Record<'_>| {
        let field = |index| Ok(String::from_utf8_lossy(&record.field(index)?).into_owned());
        records.push((record.line, (0..record.field_count()).map(field).collect::<Result<_>>()?));
        Ok(())
    };
    let pushed = text.chunks(piece_bytes).try_for_each(|piece| splitter.push(piece, &mut keep));
    pushed.and_then(|()| splitter.flush(&mut keep)).map_err(|error| error.to_string())?;
    Ok(records)
}

fn random_text(random: &mut fastrand::Rng, most_pieces: usize) -> String {
    let pieces = ["a", "n", "京", " ", ",", "\t", "\"", "\"", "\\", "\n", "\r", "\r\n"];
    (0..random.usize(..=most_pieces)).map(|_| random.choice(pieces).unwrap()).collect()
}

#[test]
fn written_fields_read_back() {
    let mut random = fastrand::Rng::with_seed(1);
    for (dialect, syntax) in [(Dialect::Csv, CSV), (Dialect::Tsv, TSV)].repeat(300) {
        let (mut text, mut expected) = (Vec::new(), Vec::new());
        for _ in 0..random.usize(..5) {
            let fields = [(); 2].map(|()| random_text(&mut random, 5));
            dialect.write_field(&mut text, fields[0].as_bytes());
            text.push(dialect.separator());
            dialect.write_field(&mut text, fields[1].as_bytes());
            text.extend(random.choice(["\n", "\r\n", "\r", "\n\n"]).unwrap().bytes());
            expected.push(fields.to_vec());
        }
        let records = split(syntax, &text, random.usize(1..20)).unwrap();
        assert_eq!(records.into_iter().map(|(_, fields)| fields).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn any_cut_of_any_bytes_gives_the_same_records_or_error() {
    let mut random = fastrand::Rng::with_seed(2);
    for syntax in [CSV, TSV, Syntax { skip_lines: 1, ..CSV }].repeat(1000) {
        let mut text = random_text(&mut random, 14).into_bytes();
        if random.u8(..8) == 0 {
            text.insert(random.usize(..=text.len()), 0xe4);
        }
        let whole = split(syntax, &text, usize::MAX);
        for piece_bytes in 1..4 {
            assert_eq!(split(syntax, &text, piece_bytes), whole, "{}", text.escape_ascii());
        }
    }
}

#[test]
fn lines_are_counted_as_an_editor_counts_them() {
    let records = split(CSV, b"a\r\n\r\n\"b\r\nc\",d\n\ne", 1).unwrap();
    assert_eq!(records.iter().map(|(line, _)| *line).collect::<Vec<_>>(), [1, 3, 6]);
    assert!(split(CSV, b"a\n\"b\n\xff", 1).unwrap_err().starts_with("line 3: the text is not valid UTF-8"));
}

#[test]
fn an_endless_record_is_refused() {
    let error = split(CSV, &[b"a\n\"", &vec![b'x'; MAX_LINE_BYTES][..]].concat(), 4096).unwrap_err();
    assert!(error.starts_with("line 2: the record") && error.contains("over the limit"), "{error}");
    assert!(split(CSV, &vec![b','; MAX_FIELDS], 4096).unwrap_err().contains("fields"));
}
