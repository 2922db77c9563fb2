//! The line file `put`.

use crate::fixture::run;

#[test]
fn a_line_has_three_fields_or_four() {
    run(r#"
        printf 'r1\tcf:q\tb\nr1\tcf:q\t5\told\nr2\tcf:q\t\n' > $T/put
        printf 'r3\tcf:q\tappended\n' >> $T/put
        always 'history_is $C old a b; holds $T/rows/r2/cf:q; holds_bytes $T/rows/r3/cf:q appended'
    "#);
}

#[test]
fn fields_are_escaped_as_in_cells_tsv() {
    run(r#"
        printf '%s\t%s\t%s\n' 'a\tb' 'cf:\x00' '\\\r\n\xFF' > $T/put
        holds_bytes $T/rows/a%09b/cf:%00 '\\\r\n\xFF'
    "#);
}

#[test]
fn lines_for_one_cell_in_one_write_are_each_a_version() {
    run(r#"
        seq -f $'r1\tcf:q\t%g' 50 > $T/put
        always 'history_is $C a $(seq 50)'
    "#);
}

#[test]
fn it_reads_as_empty() {
    run(r#"
        printf 'r2\tcf:q\tv\n' > $T/put
        holds $T/put
    "#);
}

#[test]
fn a_line_is_applied_before_write_returns() {
    run(r#"
        perl -e '
            open F, ">", shift; syswrite F, "r2\tcf:q\tv\n" or die $!;
            kill KILL => shift' $T/put $PID
        daemon_exits 137
        mount_store
        holds_bytes $T/rows/r2/cf:q v
    "#);
}

#[test]
fn a_split_line_waits_for_its_end_and_the_last_runs_at_close() {
    run(r#"
        perl -e '
            open F, ">", shift; $rows = shift;
            syswrite F, "r2\tcf:q\tfirst ";
            die "applied too early" if -e "$rows/r2";
            syswrite F, "half\nr3\tcf:q\tunended";
            die "applied too late" unless -e "$rows/r2";
            die "applied too early" if -e "$rows/r3";
            close F or die $!' $T/put $T/rows
        holds_bytes $T/rows/r2/cf:q 'first half'
        holds_bytes $T/rows/r3/cf:q unended
    "#);
}

#[test]
fn no_value_is_torn_where_a_write_ends() {
    run(r#"
        rm -r $R
        awk 'BEGIN { for (i = 0; i < 1e5; i++) print "r" i "\tcf:q\t123456" }' > $T/put
        always 'is "$(cut -f 4 $T/stream/cells.tsv | uniq -c | xargs)" "100000 123456"'
    "#);
}

#[test]
fn writers_at_once_do_not_mix_their_lines() {
    run(r#"
        rm -r $R
        for writer in 1 2 3 4; do
            awk -v w=$writer 'BEGIN { for (i = 0; i < 2e4; i++) print w "-" i "\tcf:q\t" w "-" i }' > $T/put &
            writers+=($!)
        done
        for pid in ${writers[@]}; do wait $pid; done
        is $(awk '$1 == $4' $T/stream/cells.tsv | wc -l) 80000
    "#);
}

#[test]
fn a_value_shows_at_once_though_its_name_was_cached_or_cached_as_absent() {
    run(r#"
        absent $T/rows/r9; absent $R/cf:new; holds $C a
        printf '%s\t%s\tmuch-longer\n' r9 cf:q r1 cf:new r1 cf:q > $T/put
        for cell in $T/rows/r9/cf:q $R/cf:new $C; do
            is $(stat -c %s $cell) 11
            is $(busybox cat $cell) much-longer
        done
    "#);
}

#[test]
fn a_bad_line_is_refused_with_its_reason() {
    run(r#"
        refused 'printf "r2\tnofamily:q\tv\n" > $T/put' 'unknown family'
        refused 'printf "r2\tname\tv\n" > $T/put' 'family:qualifier'
        refused 'printf "r2 cf:q v\n" > $T/put' 'field|tab'
        refused 'printf "r2\tcf:q\tsoon\tv\n" > $T/put' 'timestamp'
        refused 'printf "\tcf:q\tv\n" > $T/put' 'empty'
        refused 'printf "r2\tcf:q\t%s\n" "C:\\dir" > $T/put' 'backslash'
        { printf 'r2\tcf:q\t'; head -c 11M /dev/zero | tr '\0' x; echo; } > line
        refused 'cat line > $T/put' 'limit'
    "#);
}

#[test]
fn a_line_that_never_ends_is_refused() {
    run(r#"
        refused 'head -c 100M /dev/zero | tr "\0" x > $T/put' 'limit'
    "#);
}

#[test]
fn the_lines_of_a_write_are_all_checked_before_any_runs() {
    run(r#"
        printf 'r2\tcf:q\tgood\nr3\tnofamily:q\tbad\n' > lines
        refused 'cat lines > $T/put' 'line 2'
    "#);
}

#[test]
fn after_one_failure_every_write_on_the_handle_fails() {
    run(r#"
        exec 3> $T/put
        printf 'r2\tcf:q\tv\n' >&3
        exits 1 printf 'nonsense\n' >&3
        exits 1 printf 'r3\tcf:q\tv\n' >&3
        exec 3>&-
        printf 'r4\tcf:q\tv\n' > $T/put
        lists $T/rows r1 r2 r4
    "#);
}
