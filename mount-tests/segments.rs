//! The segments of a query, beyond its bounds.

use crate::fixture::run;

const PEOPLE: &str = r#"
    rm -r $R; echo geo >> $T/schema
    printf '%s\n' id,cf:name,cf:age,geo:zip a,Ann,9,007 b,Bob,18,7 c,Cy,n/a, d,,40.5,10 > $T/import/people.csv
"#;

fn with_people(script: &str) {
    run(&format!("{PEOPLE}{script}"));
}

#[test]
fn pages_follow_one_another_in_either_direction() {
    with_people(
        r#"
    always 'for kind in scan stream; do
        holds $T/$kind/reverse/keys d c b a
        holds $T/$kind/start=b/stop=d/reverse/keys c b
        holds $T/$kind/after=b/limit=1/keys c
        holds $T/$kind/after=c/reverse/keys b a
        holds $T/$kind/limit=2/offset=1/reverse/columns=cf:name/rows.csv row,cf:name b,Bob a,Ann
    done'
    "#,
    );
}

#[test]
fn columns_are_picked_and_keep_the_order_given() {
    with_people(
        r#"
    holds $T/scan/columns=geo,cf:name,cf:none/limit=1/rows.csv row,geo:zip,cf:name,cf:none a,007,Ann,
    holds $T/scan/columns=cf:name,cf/limit=1/rows.jsonl '{"row":"a","cf:name":"Ann","cf:age":"9"}'
    holds $T/scan/columns=geo/keys a b d
    refused 'cat $T/scan/columns=name/keys' "unknown family 'name'" family:qualifier
    "#,
    );
}

#[test]
fn where_compares_numbers_as_numbers_and_the_rest_as_text() {
    with_people(
        r#"
    echo 18 > $T/rows/c/cf:age
    finds() { is "$(cat "$T/scan/$1/keys" | xargs)" "$2"; is "$(cat "$T/stream/$1/keys" | xargs)" "$2"; }
    finds 'where=cf:age>=18' 'b c d'
    finds 'where=cf:age > 9/where=cf:age<40' 'b c'
    finds 'where=cf:name!=Bob' 'a c'
    finds 'where=cf:name>1' ''
    finds 'where=cf:name<B' a
    finds 'where=geo:zip==7' 'a b'
    finds "where=geo:zip='007'" a
    finds 'where=cf:age~^1.$/where=row~[^b]' c
    finds 'where=cf:age~%2F/until=2000-01-01' ''
    holds $T/scan/where=geo:zip=10/columns=cf:age/rows.csv row,cf:age d,40.5
    refused 'cat "$T/scan/where=cf:age=>1/keys"' 'is not a column, one of'
    refused 'cat "$T/stream/where=cf:name~(/keys"' 'unclosed group'
    refused 'cat "$T/stream/where=fc:age=1/keys"' "unknown family 'fc'"
    "#,
    );
}

#[test]
fn a_filter_works_beside_the_other_segments_and_says_where_it_is_wrong() {
    with_people(
        r#"
    F="$T/scan/filter=SingleColumnValueFilter('geo', 'zip', =, 'regexstring:7', true, true) AND QualifierFilter(!=, 'binary:age')"
    holds "$F/reverse/rows.csv" row,cf:name,geo:zip b,Bob,7 a,Ann,007
    holds "$F/where=cf:age>9/keys" b; lists "$F/rows" a b; lists "$F/rows/a" cf:name geo:zip
    holds "$T/stream/filter=PageFilter(3)/offset=1/count" 2; absent "$T/scan/filter=PageFilter(3)/rows/d"
    refused "cat \"\$T/scan/filter=PrefixFilter('a') AND Prefix('b')/keys\"" 'column 23'
    grep '^cat ' $PROJECT/docs/filters.md > examples; echo info >> $T/schema; bash -e examples > /dev/null
    "#,
    );
}

#[test]
fn a_sum_is_exact_and_refuses_what_is_no_number() {
    with_people(
        r#"
    refused 'cat $T/scan/sum=cf:age' "cf:age in row 'c' is 'n/a'"
    holds "$T/stream/where=cf:age>0/sum=cf:age" 67.5
    holds $T/scan/limit=2/sum=cf:age 27
    holds $T/scan/prefix=z/sum=cf:age 0
    printf '%s\tcf:price\t%s\n' a 0.10 b 0.20 c 9007199254740993 > $T/put
    holds $T/scan/sum=cf:price 9007199254740993.30
    "#,
    );
}

#[test]
fn versions_are_picked_by_count_and_by_time() {
    run(r#"
        rm -r $R; echo > $T/control/flush; echo > $T/control/major_compact
        for day in 1 2 3; do printf 'r\tcf:q\t%s000\tv%s\n' $(date -ud 2027-01-0$day +%s) $day; done > $T/put
        gives() { is "$(cut -f 4 "$T/scan/$1/cells.tsv" | xargs)" "$2"; }
        always 'gives versions=2 "v3 v2"; gives since=2027-01-02 "v3 v2"; gives until=2027-01-02T07:00+08:00 v1
            gives since=1798848000000/until=2027-01-02 v2
            holds $T/scan/until=2027-01-02/rows.csv row,cf:q r,v2
            holds $T/scan/until=2027-01-02/where=q=v2/keys r; holds $T/scan/where=q=v2/keys'
        gives until=9999-12-31T23:59-08:00 'v3 v2 v1'
        refused 'cat $T/scan/versions=all/rows.csv' cells.tsv
        refused 'cat $T/scan/since=2027-13-01/keys' 'is no time'
    "#);
}

#[test]
fn raw_shows_markers_and_what_they_hide_until_a_major_compaction() {
    run(r#"
        rm $C
        always 'is "$(cut -f 4,5 $T/scan/raw/cells.tsv | xargs -d "\n")" "$(printf "\tDeleteColumn a\\\\n\tPut")"'
        mentions $T/stream/raw/cells.jsonl '"kind":"DeleteColumn"'
        refused 'cat $T/scan/raw/rows.csv' markers
        echo > $T/control/major_compact; holds $T/scan/raw/cells.tsv
    "#);
}

#[test]
fn a_family_that_keeps_deleted_cells_shows_them_to_a_read_of_the_past() {
    run(r#"
        echo 'kept KEEP_DELETED_CELLS=TRUE' >> $T/schema
        printf 'r1\t%s:old\t5\tv\n' cf kept > $T/put; rm $R/*
        checks='holds $T/scan/until=9/rows.csv row,kept:old r1,v; holds $T/scan/keys'
        always "$checks"; echo > $T/control/major_compact; eval "$checks"
    "#);
}

#[test]
fn types_decode_output_and_encode_bounds_and_operands() {
    run(r#"
        T=$D/orders; mkdir $T
        python3 -c 'import struct
        hex = lambda *packed: "".join(f"\\x{byte:02X}" for byte in struct.pack(*packed))
        for customer, order, cents in (6, 1, 5), (7, 1, 266), (7, 2, -3), (70, 1, 2 ** 62 + 1):
            print(hex(">qi", customer, order), "o:cents", 5, hex(">q", cents), sep="\t")' > $T/put
        Q=$T/scan/types=row:long+int,o:cents:long
        holds $Q/prefix=7/rows.csv row,o:cents 7+1,266 7+2,-3
        holds $Q/after=7+1/limit=1/rows.jsonl '{"row":"7+2","o:cents":-3}'
        holds "$Q/where=o:cents<6/reverse/keys" 7+2 6+1
        holds $Q/where=row=7+1/cells.tsv '7+1\to:cents\t5\t266'
        holds $Q/sum=o:cents 4611686018427388173
        lists $Q/start=7/stop=8/rows 7+1 7+2; holds_bytes $Q/rows/7+1/o:cents 266
        refused "cat $Q/prefix=x/keys" "'x' is not of the type long"
        refused "cat $T/scan/types=o:cents:int/rows.csv" 'o:cents in row' 'has 8 bytes, and int takes 4'
    "#);
}

#[test]
fn matching_rows_are_a_read_only_directory() {
    with_people(
        r#"
    Q="$T/scan/where=cf:age>10/columns=cf/rows"
    lists "$Q" b d; lists "$Q/b" cf:age cf:name; holds_bytes "$Q/b/cf:name" Bob
    absent "$Q/a"; absent "$Q/b/geo:zip"
    is $(stat -c %.3Y "$Q/b/cf:name") $(stat -c %.3Y $T/rows/b/cf:name)
    refused "echo v > '$Q/b/cf:name'"; refused "rm '$Q/b/cf:name'"; refused "mkdir '$Q/e'"
    echo 1 > $T/rows/b/cf:age; absent "$Q/b"
    holds_bytes $T/stream/until=$(timestamps $T/rows/b/cf:age | head -n 1)/rows/b/cf:age 18

    Q=$T/scan/reverse/offset=1/limit=2/rows
    is "$(ls -U $Q | xargs)" 'c b'; absent $Q/a; absent $Q/d; is "$(grep -rl Cy $Q)" $Q/c/cf:name
    rm -r $T/rows/d; absent $Q/c; holds_bytes $Q/a/cf:name Ann
    "#,
    );
}

#[test]
fn bounds_and_columns_seek() {
    run(r#"
        load 300000; seq -f $'wide\tcf:c%06.0f\tv' 300000 > $T/import/cells.tsv
        blocks() { echo $(($(status block_cache_hits) + $(status block_cache_misses))); }
        for query in start=k015/limit=10 stop=k015/reverse/limit=10 reverse/limit=2 after=k0200000/where=v~1/limit=3 \
            prefix=wide/columns=cf:c150000,cf:c299999 prefix=wide/where=c250000=v; do
            before=$(blocks); [ -s $T/scan/$query/keys ]; below $(($(blocks) - before)) 60
        done
    "#);
}
