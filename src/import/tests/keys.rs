//! `key=`, `timestamp=` and `types=`.

use super::Fixture;

#[test]
fn templates_make_keys() {
    for (template, value, key) in [
        ("{v}_{w}", "水果", "水果_x"),
        ("%7B{ V }%7D", "a", "{a}"),
        ("{v:pad8}", " 42", "00000042"),
        ("{v:reverse}", "荔枝é1", "1é枝荔"),
        ("{v:pad4:reverse}", "12", "2100"),
        ("{v:md5}", "abc", "900150983cd24fb0d6963f7d28e17f72"),
        ("{v:crc32}", "123456789", "cbf43926"),
        ("{v:salt16}_{v}", "123456789", "06_123456789"),
        ("{v:salt10}", "123456789", "2"),
        ("{v:desc}", "7", "9223372036854775800"),
        ("{v:desc}", "9223372036854775806", "0000000000000000001"),
        ("{v:desc}", "1970-01-01T01:00:01+01:00", "9223372036854774807"),
    ] {
        let keys = Fixture::after(&format!("key={template}/x.csv"), format!("w,v\nx,{value}\n"), "keys");
        assert_eq!(keys, format!("{key}\n"), "{template}");
    }
}

#[test]
fn only_a_plain_key_is_left_out_of_the_cells() {
    let text = "f:desc, id \nx,7\n";
    assert_eq!(Fixture::after("key=ID/x.csv", text, "rows.csv"), "row,f:desc\n7,x\n");
    assert_eq!(
        Fixture::after("key={f%3Adesc}{id:pad2}/x.csv", text, "rows.csv"),
        "row,f:desc,info:id\nx07,x,7\n"
    );
}

#[test]
fn a_value_that_would_sort_wrongly_is_refused() {
    for (template, value, cause) in [
        ("{v:pad2}", "123", ":pad3"),
        ("{v:pad4}", "-1", "digits only"),
        ("{v:pad4}", "1.5", "digits only"),
        ("{v:desc}", "-1", "not negative"),
        ("{v:desc}", "1969-12-31", "from 1970"),
        ("{w}_{v}", "", "is empty"),
    ] {
        let (path, text) = (format!("key={template}/x.csv"), format!("w,v\nx,{value}\n"));
        Fixture::new(&[]).assert_refused(&path, text, &["line 2", "column 'v'", cause]);
    }
    Fixture::new(&[]).assert_refused("key={v:padd8}/x.csv", "w,v\n", &["v:padd8", ":padN"]);
}

#[test]
fn records_of_one_key_at_different_times_are_versions() {
    let text = "id,at,a,b\nk,5,old,\nk,1970-01-01T00:00:01,new,x\n";
    assert_eq!(
        Fixture::after("timestamp=at/x.csv", text, "cells.tsv"),
        "k\tinfo:a\t1000\tnew\nk\tinfo:a\t5\told\nk\tinfo:b\t1000\tx\n"
    );
    for (more, words) in [
        ("k,5,again,\n", ["line 4", "also on line 2"]),
        ("k,6,x,\nk,7,x,\n", ["line 5", "VERSIONS=all"]),
        ("k,01/02/2024,x,\n", ["line 4", "column 'at'"]),
        ("k,,x,\n", ["line 4", "is no time"]),
        ("k,1969-01-01,x,\n", ["line 4", "before 1970"]),
    ] {
        Fixture::new(&[]).assert_refused("timestamp=at/x.csv", format!("{text}{more}"), &words);
    }
}

#[test]
fn types_encode_keys_and_values_in_every_format() {
    let expected = "\\x00\\x07\\x00\\x01\to:cents\t5\t\\x01\\n\n";
    for (path, text) in [
        ("timestamp=at/x.csv", "id,o:cents,at\n7+1,266,5\n"),
        ("timestamp=at/x.jsonl", r#"{"row":"7+1","o:cents":266,"at":5}"#),
        ("cells.tsv", "7+1\to:cents\t5\t266\n"),
        ("cells.jsonl", r#"{"row":"7+1","column":"o:cents","timestamp":5,"value":266}"#),
    ] {
        assert_eq!(
            Fixture::after(&format!("types=row:short+short,o:cents:short/{path}"), text, "cells.tsv"),
            expected
        );
    }
    assert_eq!(
        Fixture::after("key={a}+{b}/types=row:short+text/x.csv", "a,b\n1,x\n", "keys"),
        "\\x00\\x01x\n"
    );
    assert_eq!(Fixture::after("types=id:short/x.csv", "id,b\n1,x\n", "keys"), "\\x00\\x01\n");
    Fixture::new(&[]).assert_refused("types=a:int/x.csv", "id,a\n1,1.5\n", &["line 2", "info:a", "'1.5'"]);
    Fixture::new(&[]).assert_refused("types=b:int/x.csv", "id,a\n1,1\n", &["types=b", "id, a"]);
}
