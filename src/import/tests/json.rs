//! JSON Lines, of rows and of cells.

use super::Fixture;

#[test]
fn objects_may_differ_and_values_keep_their_text() {
    let text = r#"
        {"id": 7, "n": 1.10, "big": 123456789012345678901234567890, "no": null, "empty": ""}
        {"tags": [1, {"a": null}], "id": "\u5317", "n": true, "f:s": "a\"b"}
        {}
    "#;
    assert_eq!(
        Fixture::after("x.NDJSON", text, "rows.tsv"),
        "row\tf:s\tinfo:big\tinfo:n\tinfo:tags\n7\t\t123456789012345678901234567890\t1.10\t\n北\ta\"b\t\ttrue\t[1, {\"a\": null}]\n"
    );
    assert_eq!(Fixture::after("x.jsonl", r#"{"a":"x","row":"k"}"#, "rows.csv"), "row,info:a\nk,x\n");
}

#[test]
fn more_distinct_headers_than_are_kept_load_alike() {
    let text: String = (0..3000).map(|n| format!("{{\"id\":{n},\"{n:040}\":1}}\n")).collect();
    assert_eq!(Fixture::new(&[]).import("x.jsonl", text.as_bytes(), 4096).unwrap().cells, 3000);
}

#[test]
fn what_is_not_a_row_is_refused() {
    for (line, cause) in [
        (r#"[{"id":1,"a":1}]"#, "jq -c"),
        ("{", "jq -c"),
        (r#"{"id":1,"a":NaN}"#, "no NaN"),
        (r#"{"id":1,"a":-Infinity}"#, "no NaN"),
        (r#"{"id":1,"a":1} {"id":2,"a":1}"#, "trailing"),
        (r#"{"id":1,"a":"\ud800"}"#, "escape"),
        (r#"{"id":1,"a":1,"a":2}"#, "both the column"),
        (r#"{"id":null,"a":1}"#, "key is empty"),
        (r#"{"a":1}"#, "key=id names none"),
        (r#"{"id":0,"b":1}"#, "also on line 1"),
    ] {
        Fixture::new(&[]).assert_refused(
            "x.jsonl",
            format!("{{\"id\":0,\"a\":1}}\n{line}\n"),
            &["line 2", cause],
        );
    }
    let cell = "{\"row\":\"k\",\"column\":\"f:q\",\"value\":\"v\"}\n";
    Fixture::new(&[]).assert_refused("x.jsonl", cell, &["cells.jsonl"]);
}

#[test]
fn cells_hold_any_bytes_in_base64() {
    let text = r#"{"row_base64":"/w==","column_base64":"Zjr+","timestamp":5,"value_base64":"AP8="}
        {"value":"","column":"f:","row":"k","timestamp":6}"#;
    assert_eq!(
        Fixture::after("a.cells.jsonl", text, "cells.tsv"),
        "k\tf:\t6\t\n\\xFF\tf:\\xFE\t5\t\\x00\\xFF\n"
    );
    for (fields, cause) in [
        (r#""value":"v","kind":"DeleteColumn""#, "raw"),
        (r#""value":null"#, "no value"),
        (r#""value":"v","value_base64":"dg==""#, "twice"),
        (r#""value_base64":"!""#, "not base64"),
        (r#""value":"v","time":5"#, "no 'time'"),
    ] {
        let line = format!("{{\"row\":\"k\",\"column\":\"f:q\",{fields}}}\n");
        Fixture::new(&[]).assert_refused("cells.jsonl", line, &["line 1", cause]);
    }
}

#[test]
fn families_that_the_file_adds_do_not_move_its_bare_names() {
    let text = r#"{"id":1,"geo:x":1}
        {"id":2,"name":"a"}
        {"id":3,"name":"b","geo:x":2}"#;
    assert_eq!(Fixture::after("x.jsonl", text, "rows.csv"), "row,geo:x,info:name\n1,1,\n2,,a\n3,2,b\n");
}

#[test]
fn the_largest_value_is_restored_with_every_byte_escaped() {
    let value = r"\u0000".repeat(crate::model::limits::MAX_VALUE_BYTES);
    let line = format!(r#"{{"row":"k","column":"f:q","timestamp":1,"value":"{value}"}}"#);
    assert_eq!(Fixture::new(&[]).import("cells.jsonl", line.as_bytes(), 1 << 20).unwrap().cells, 1);
}

#[test]
fn an_empty_value_is_restored_whatever_its_type() {
    let line = r#"{"row":"k","column":"f:q","timestamp":1,"value":""}"#;
    assert_eq!(Fixture::after("types=q:long/cells.jsonl", line, "cells.tsv"), "k\tf:q\t1\t\n");
}
