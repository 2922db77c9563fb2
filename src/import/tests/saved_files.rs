//! Files as people save them give the clean file's result, or a message with the way out.

use super::Fixture;

const CLEAN: &str = "id,name,city\n007,\"Li, Wei\",北京\n008,Ann,\n";
const LOADED: &str = "row,info:city,info:name\n007,北京,\"Li, Wei\"\n008,,Ann\n";

#[track_caller]
fn assert_loads(path: &str, bytes: impl AsRef<[u8]>, expected: &str) {
    for piece_bytes in [1, usize::MAX] {
        let fixture = Fixture::new(&[]);
        fixture.import(path, bytes.as_ref(), piece_bytes).unwrap();
        assert_eq!(fixture.read("rows.csv"), expected);
    }
}

#[track_caller]
fn assert_needs(segment: &str, name: &str, bytes: impl AsRef<[u8]>, expected: &str) {
    Fixture::new(&[]).assert_refused(name, &bytes, &[segment.split_inclusive('=').next().unwrap()]);
    assert_loads(&format!("{segment}/{name}"), bytes, expected);
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

#[test]
fn harmless_differences_need_no_option() {
    let marked = format!("\u{feff}{CLEAN}");
    assert_loads("X.CSV", &marked, LOADED);
    assert_loads("x.csv", utf16(&marked, u16::to_le_bytes), LOADED);
    assert_loads("x.csv", utf16(&marked, u16::to_be_bytes), LOADED);
    assert_loads("x.csv", CLEAN.trim_end(), LOADED);
    for line_end in ["\r\n", "\r", "\r\r\n", "\n\n", "\n  \n", "\n,,\n", ",,\n"] {
        assert_loads("x.csv", CLEAN.replace('\n', line_end), LOADED);
    }
    assert_loads("key=id/x.csv", CLEAN.replace("id,name,city", "\n id , \"name\",city "), LOADED);
    assert_loads("key=id/x.csv", "city,id,name\n北京,007,\"Li, Wei\"\n,008,Ann\n", LOADED);
}

#[test]
fn an_ambiguous_file_is_refused_with_the_segment_that_settles_it() {
    assert_needs("separator=semicolon", "x.csv", "id;name;city\n007;Li, Wei;北京\n008;Ann;\n", LOADED);
    assert_needs("separator=%3B", "x.csv", "\"id\";name;city\n007;Li, Wei;北京\n008;Ann;\n", LOADED);
    assert_needs("separator=comma", "x.tsv", "id,a\n1,x\n", "row,info:a\n1,x\n");
    assert_needs("separator=space", "x.csv", "id a\n1 x\n", "row,info:a\n1,x\n");
    assert_needs("encoding=gbk", "x.csv", encoding_rs::GBK.encode(CLEAN).0, LOADED);
    assert_needs("encoding=utf-16le", "x.csv", utf16("id,a\n1,x\n", u16::to_le_bytes), "row,info:a\n1,x\n");
    assert_needs("header=id,name,city", "x.csv", CLEAN.split_once('\n').unwrap().1, LOADED);
    for title in ["People", "People,,", "People, May", "People,May,", "Exported: May", "# a; b", "2024"] {
        assert_needs("skip=2", "x.csv", format!("{title}\n\n{CLEAN}"), LOADED);
    }
    assert_needs("quoting=csv", "x.tsv", "id\tname\tcity\n007\t\"Li, Wei\"\t北京\n008\tAnn\t\n", LOADED);
    assert_needs("quoting=none", "x.tsv", "id\tdir\n1\tC:\\data\n", "row,info:dir\n1,C:\\data\n");
    assert_needs("quoting=none", "x.csv", "id,a\n1,\"x\" y\n", "row,info:a\n1,\"\"\"x\"\" y\"\n");
    assert_needs("spaces=trim", "x.csv", "id , a, b\n1  , x,\" y\"\n", "row,info:a,info:b\n1,x, y\n");
    assert_needs("spaces=keep", "x.csv", "id, a\n1, x\n", "row,info:a\n1, x\n");
    assert_needs("skip=2", "x.csv", format!("Exported,May\nBy,Ann\n{CLEAN}"), LOADED);
    assert_needs("header=id,a/skip=1", "x.csv", ",a\n0,x\n", "row,info:a\n0,x\n");
    assert_needs("duplicates=last", "x.csv", "id,a,b\n1,x,x\n1,y,\n", "row,info:a\n1,y\n");
}

#[test]
fn the_header_of_a_joined_file_is_not_a_row() {
    Fixture::new(&[]).assert_refused(
        "x.csv",
        format!("{CLEAN}id,name,city\n"),
        &["line 4", "header is repeated"],
    );
}

#[test]
fn given_names_hide_neither_the_files_header_nor_its_separator() {
    let fixture = Fixture::new(&[]);
    fixture.assert_refused("header=id,v/x.csv", "ID,V\n1,2\n", &["line 1", "skip=1"]);
    fixture.assert_refused("header=id,v/x.csv", "a;1,5\n", &["line 1", "separator=semicolon"]);
    fixture.assert_refused("header=id,v/x.csv", "a\t1\n", &["line 1", "separator=tab"]);
    assert_loads("header=id,v/separator=comma/x.csv", "a;1,5\n", "row,info:v\na;1,5\n");
    assert_loads("header=id,v/x.tsv", "Li, Wei\t5\n", "row,info:v\n\"Li, Wei\",5\n");
}

#[test]
fn a_colon_within_a_heading_names_no_family() {
    let (text, loaded) =
        ("id,Time (hh:mm),Unnamed: 2\n1,a,b\n", "row,info:Time (hh:mm),info:Unnamed: 2\n1,a,b\n");
    assert_loads("x.csv", text, loaded);
    let ours = "row,my family:q\n1,a\n";
    assert_loads("x.csv", ours, ours);
    let fixture = Fixture::new(&["my family"]);
    fixture.import("x.csv", b"id,my family:q\n1,a\n", 99).unwrap();
    assert_eq!(fixture.read("rows.csv"), ours);
}
