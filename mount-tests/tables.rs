//! Namespaces, tables and their schemas.

use crate::fixture::run;

#[test]
fn mkdir_makes_namespaces_and_tables() {
    run(r#"
        mkdir -p $M/data/shop/orders $M/data/bare
        always 'lists $M/data/shop orders; lists $M/data/bare; lists $M/data/shop/orders/rows'
    "#);
}

#[test]
fn rmdir_removes_only_what_holds_no_data() {
    run(r#"
        mkdir -p $M/data/shop/orders
        refused 'rmdir $T' 'not empty'
        refused 'rmdir $M/data/shop' 'not empty'
        rmdir $M/data/shop/orders $M/data/shop
        rm -r $R
        rmdir $T
        always 'absent $M/data/shop; lists $D'
    "#);
}

#[test]
fn a_table_made_again_starts_empty() {
    run(r#"
        flush; echo b > $C
        rm -r $R; rmdir $T; mkdir $T
        always 'lists $T/rows; holds $T/schema'
    "#);
}

#[test]
fn names_that_hbase_would_refuse_are_refused() {
    run(r#"
        refused 'mkdir "$D/a b"' 'letters'
        refused 'mkdir $D/.hidden' 'letters'
        refused 'mkdir $M/data/a-b' 'letters'
        refused 'echo v > $D/file'
        refused 'mkdir $M/elsewhere'
        refused 'mkdir $T/elsewhere'
    "#);
}

#[test]
fn a_new_table_takes_its_family_from_its_first_write() {
    run(r#"
        mkdir -p $D/new/rows/r
        echo v > $D/new/rows/r/info:q
        always 'mentions $D/new/schema "^info .*VERSIONS=3"'
        refused 'echo v > $D/new/rows/r/second:q' 'echo second >> schema'
    "#);
}

#[test]
fn a_new_table_takes_its_families_from_its_first_put_or_import() {
    run(r#"
        mkdir $D/put $D/imported
        printf 'r\ta:q\tv\nr\tb:q\tv\n' > lines
        cat lines > $D/put/put
        printf 'id,a:q,b:q\nr,v,v\n' > $D/imported/import/x.csv
        for table in put imported; do is "$(cut -d ' ' -f 1 $D/$table/schema | xargs)" 'a b'; done
    "#);
}

#[test]
fn an_unknown_family_is_refused_until_it_is_added() {
    run(r#"
        refused 'echo v > $R/cf2:q' 'unknown family' 'echo cf2 >> schema'
        refused 'echo v >> $R/cf2:q' 'unknown family'
        refused 'echo v > $R/cf2:q@/5'
        echo cf2 >> $T/schema
        echo v > $R/cf2:q
        always 'holds $R/cf2:q v'
    "#);
}

#[test]
fn a_family_keeps_three_versions_unless_told_otherwise() {
    run(r#"
        printf 'three\nfive VERSIONS=5\n' >> $T/schema
        for n in $(seq 7); do echo $n | tee $R/three:q $R/five:q > $C; done
        always 'history_is $R/three:q 5 6 7; history_is $R/five:q 3 4 5 6 7; history_is $C a $(seq 7)'
    "#);
}

#[test]
fn raising_versions_brings_nothing_back() {
    run(r#"
        echo 'few VERSIONS=1' >> $T/schema
        echo 1 > $R/few:q; flush; echo 2 > $R/few:q
        echo 'few VERSIONS=3' >> $T/schema
        echo 3 > $R/few:q
        always 'history_is $R/few:q 2 3'
    "#);
}

#[test]
fn writing_the_schema_never_removes_a_family() {
    run(r#"
        echo other > $T/schema
        : > $T/schema
        always 'mentions $T/schema "^cf .*VERSIONS=all" "^other "; holds $C a'
    "#);
}

#[test]
fn a_schema_reads_back_into_itself_and_into_another_table() {
    run(r#"
        echo 'zipped COMPRESSION=GZ' >> $T/schema
        cp $T/schema schema
        mkdir $D/other
        cp schema $D/other/schema
        cat schema > $T/schema
        always 'cmp schema $T/schema; cmp schema $D/other/schema'
    "#);
}

#[test]
fn a_compressed_family_reads_back() {
    run(r#"
        echo 'zipped COMPRESSION=GZ' >> $T/schema
        seq 100000 | sed 's/.*/the same line/' > text
        cp text $R/zipped:q
        always 'cmp text $R/zipped:q'
        below $(store_files | grep zipped | xargs cat | wc -c) 100000
    "#);
}

#[test]
fn a_bad_schema_line_is_refused() {
    run(r#"
        refused 'echo cf VERSIONS=many >> $T/schema' 'VERSIONS'
        refused 'echo cf VERSIONS=0 >> $T/schema' 'VERSIONS'
        refused 'echo cf COLOUR=red >> $T/schema' 'COLOUR'
        refused 'echo cf COMPRESSION=RAR >> $T/schema' 'RAR|COMPRESSION'
        refused 'echo a:b >> $T/schema' 'family'
        refused 'rm $T/schema'
    "#);
}
