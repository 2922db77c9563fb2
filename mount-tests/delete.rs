//! The line file `delete`.

use crate::fixture::run;

#[test]
fn a_line_names_a_row_a_family_a_column_or_a_version() {
    run(r#"
        rm -r $R; echo g >> $T/schema
        for row in a b c d e; do printf "$row\t%s\t%s\t%s\n" cf:q 1 old cf:q 2 new cf: 1 bare g:q 1 other; done > $T/put
        printf 'a\nb\tcf\nc\tcf:q\nd\tcf:q\t2\ne\tcf:\nabsent\n' > $T/delete
        always 'holds $(cells) "b\tg:q\tother" "c\tcf:\tbare" "c\tg:q\tother" \
            "d\tcf:\tbare" "d\tcf:q\told" "d\tg:q\tother" "e\tcf:q\tnew" "e\tcf:q\told" "e\tg:q\tother"'
    "#);
}

#[test]
fn the_keys_of_a_query_delete_its_rows() {
    run(r#"
        load 60000
        printf '%s\tcf:q\tv\n' 'k001\t\n\xFF' > $T/put
        cat $T/stream/start=k001/stop=k005/keys > $T/delete
        always 'is $(rows_in $T) 20001; holds $T/stream/start=k0009999/limit=2/keys k0009999 k0050000'
    "#);
}

#[test]
fn deleting_rows_reads_none() {
    run(r#"
        load 1000
        cat $T/stream/keys > keys
        before=$(cut -f 6 $T/regions)
        cat keys > $T/delete
        is $(cut -f 6 $T/regions) $before
        is $(rows_in $T) 0
    "#);
}

#[test]
fn versions_ahead_of_the_clock_go_too_and_later_writes_stay() {
    run(r#"
        printf '%s\tcf:q\t9000000000000\tfuture\n' r1 r2 > $T/put; flush
        printf 'r1\nr2\n' > $T/delete
        printf 'r2\tcf:q\t5\trestored\n' > $T/put
        always 'holds $(cells) "r2\tcf:q\trestored"'
    "#);
}

#[test]
fn what_is_deleted_is_absent_at_once_though_it_was_cached() {
    run(r#"
        echo b > $R/cf:p; echo c > $R/cf:r; mkdir $T/rows/empty
        rm $R/cf:r; stat $R $C $R/cf:p $T/rows/empty > /dev/null
        printf 'r1\tcf:p\n' > $T/delete
        exits 1 test -e $R/cf:p
        printf 'r1\nempty\n' > $T/delete
        for gone in $C $R $T/rows/empty; do exits 1 test -e $gone; done
        lists $T/rows
        mkdir $R; echo again > $C
        history_is $C again
    "#);
}

#[test]
fn a_bad_line_deletes_nothing() {
    run(r#"
        printf 'r1\nr1\tcff\n' > lines
        refused 'cat lines > $T/delete' 'line 2' 'unknown family'
        refused 'printf "r1\tcff:q\n" > $T/delete' 'unknown family'
        refused 'printf "r1\t\n" > $T/delete' 'empty'
        refused 'printf "r1\tcf:q\t\n" > $T/delete' 'timestamp'
        refused 'printf "r1\tcf\t5\n" > $T/delete' 'family:qualifier'
        refused 'printf "\tcf\n" > $T/delete' 'empty'
        refused 'cat $T/stream/cells.tsv > $T/delete' 'cut -f 1-3'
        refused 'echo default > $M/data/hbase/namespace/delete' 'only be read'
        mkdir $D/new
        refused 'printf "r1\tcf\n" > $D/new/delete' 'unknown family'
        cut -f 1-3 $T/stream/cells.tsv > $T/delete
        lists $T/rows
    "#);
}
