//! The formats of a result, as other programs read them and as an import reads them back.

use crate::fixture::run;

/// Text that each format has to quote or escape in its own way.
const AWKWARD: &str = r#"
    rm -r $R
    printf '%s\tcf:a\t%s\n' 000111 =1+1 北京 'say "hi", twice' r3 'two\nlines\tand\\n' r4 ' 007 ' > $T/put
    printf '%s\tcf:b\t%s\n' 000111 '18\n' r5 '🦀 <&>' > $T/put
"#;

#[test]
fn duckdb_pandas_and_python_read_each_format_rightly() {
    run(&format!(
        "{AWKWARD}{}",
        r#"
    python3 - <<'END'
    import csv, json, os, duckdb, openpyxl, pandas
    rows = [["000111", "=1+1", "18"], ["r3", "two\nlines\tand\\n", None], ["r4", " 007 ", None],
            ["r5", None, "🦀 <&>"], ["北京", 'say "hi", twice', None]]
    names, scan = ["row", "cf:a", "cf:b"], os.environ["T"] + "/scan/"
    def check(found):
        found = [[field if isinstance(field, str) and field else None for field in row] for row in found]
        assert found == rows, found
    for source in f"read_csv('{scan}rows.csv', all_varchar=true)", f"'{scan}rows.parquet'", f"'{scan}rows.jsonl'":
        check(duckdb.sql(f'SELECT "row", "cf:a", "cf:b" FROM {source}').fetchall())
    for frame in (pandas.read_csv(scan + "rows.csv", dtype=str), pandas.read_parquet(scan + "rows.parquet"),
                  pandas.read_excel(scan + "rows.xlsx", dtype=str), pandas.read_json(scan + "rows.jsonl", lines=True, dtype=False)):
        assert list(frame.columns) == names
        check(frame.values)
    check(list(csv.reader(open(scan + "rows.csv", newline="", encoding="utf-8")))[1:])
    check([json.loads(line).get(name) for name in names] for line in open(scan + "rows.jsonl", encoding="utf-8"))
    assert openpyxl.load_workbook(scan + "rows.xlsx").active["B2"].data_type == "s"
    END
    "#
    ));
}

#[test]
fn typed_columns_are_numbers_in_parquet_and_xlsx() {
    run(r#"
        rm -r $R
        printf 'a\tcf:%s\t%s\n' n '\x00\x00\x00\x00\x00\x00\x01\n' big '\x40\0\0\0\0\0\0\x01' x '\x3F\xF8\0\0\0\0\0\0' on '\xFF' | sed 's/\\0/\\x00/g' > $T/put
        python3 - <<'END'
        import os, duckdb, openpyxl
        scan = os.environ["T"] + "/scan/types=n:long,big:long,x:double,on:bool/columns=cf:n,cf:big,cf:x,cf:on,cf:none/"
        assert duckdb.sql(f"FROM read_parquet('{scan}rows.parquet', hive_partitioning=false)").fetchall() == [("a", 266, 2 ** 62 + 1, 1.5, True, None)]
        assert list(openpyxl.load_workbook(scan + "rows.xlsx").active.values)[1] == ("a", 266, str(2 ** 62 + 1), 1.5, True, None)
        END
    "#);
}

#[test]
fn a_table_is_aligned_on_a_terminal() {
    run(r#"
        printf '北京\tcf:long-name\ta\\tb\nr2\tcf:q\tlast\n' > $T/put
        holds $T/scan/table 'row   cf:long-name  cf:q' 'r1                  a' 'r2                  last' '北京  a\\tb'
    "#);
}

#[test]
fn cells_jsonl_has_text_as_text_and_other_bytes_as_base64() {
    run(r#"
        rm -r $R; printf '\\xFF\tcf:q\t5\t\\x00"\\n\nr\tcf:\t6\t\\xFF\n' > $T/put
        holds $T/scan/cells.jsonl '{"row":"r","column":"cf:","timestamp":6,"value_base64":"/w=="}' \
            '{"row_base64":"/w==","column":"cf:q","timestamp":5,"value":"\\u0000\\"\\n"}'
    "#);
}

#[test]
fn a_stream_has_the_bytes_of_a_scan_in_every_format() {
    run(r#"
        load 30000; echo > $T/control/split
        for format in rows.{csv,tsv,jsonl,parquet,xlsx} cells.{tsv,jsonl} table keys count sum=v; do
            for query in . reverse prefix=none; do cat $T/stream/$query/$format | cmp - $T/scan/$query/$format; done
        done
    "#);
}

#[test]
fn what_a_worksheet_cannot_hold_is_refused() {
    run(r#"
        head -c 40000 /dev/zero | tr '\0' x > $C
        refused 'cat $T/scan/rows.xlsx' "cf:q in row 'r1'" 32,767
    "#);
}

#[test]
fn rows_of_text_read_back_from_every_format() {
    run(&format!(
        "{AWKWARD}{}",
        r#"
    for format in csv tsv jsonl parquet xlsx; do
        mkdir $D/$format; cp $T/scan/rows.$format $D/$format/import/
        cmp $D/$format/scan/rows.tsv $T/scan/rows.tsv
    done
    "#
    ));
}

#[test]
fn cells_read_back_with_every_byte_and_version() {
    run(r#"
        # Avro's and protobuf's bytes for 150 and "hi", then random ones.
        printf '\xAC\x02\x04hi' > $R/cf:avro; printf '\x08\x96\x01\x12\x02hi\n' > $R/cf:protobuf
        python3 -c 'import random
        random.seed(1)
        some = lambda least: "".join(f"\\x{byte:02X}" for byte in random.randbytes(random.randint(least, 3)))
        for _ in range(3000):
            print(some(1)[:4], "cf:" + some(0)[:4], random.randrange(9), some(0), sep="\t")' > $T/put
        for format in tsv jsonl; do
            mkdir $D/$format; cat $T/schema > $D/$format/schema; cp $T/scan/cells.$format $D/$format/import/
            cmp $D/$format/scan/cells.tsv $T/scan/cells.tsv
            for cell in cf:avro cf:protobuf; do cmp $D/$format/rows/r1/$cell $R/$cell; done
        done
    "#);
}
