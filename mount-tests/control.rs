//! Control files, `errors`, and walks of the whole mount, which must run nothing.

use crate::fixture::run;

#[test]
fn flush_works_for_the_store_a_table_or_a_region() {
    run(r#"
        for control in $M/control $T/control $(region)/control; do
            for line in '' 1; do
                echo v > $C
                mentions $(region)/cf/memstore r1
                echo $line > $control/flush
                holds $(region)/cf/memstore
            done
        done
    "#);
}

#[test]
fn a_tables_flush_leaves_other_tables_alone() {
    run(r#"
        mkdir -p $D/other/rows/r; echo v > $D/other/rows/r/cf:q
        echo > $D/other/control/flush
        mentions $(region)/cf/memstore r1
    "#);
}

#[test]
fn a_line_waits_for_its_end_or_its_writers_close() {
    run(r#"
        perl -e '
            open F, ">", shift; syswrite F, "1";
            open MEMSTORE, shift; <MEMSTORE> or die "flushed too early";
            close F or die $!' $T/control/flush $(region)/cf/memstore
        holds $(region)/cf/memstore
    "#);
}

#[test]
fn a_control_file_reads_as_usage_and_refuses_its_own_text() {
    run(r#"
        cat $T/control/flush > usage
        is "$(head -c 1 usage)" '#'
        mentions usage flush
        refused 'cat usage > $T/control/flush'
        mentions $(region)/cf/memstore r1
    "#);
}

#[test]
fn nonsense_touch_rm_and_mv_are_refused() {
    run(r#"
        refused 'echo nonsense > $T/control/flush' 'nonsense|empty line'
        refused 'touch $T/control/flush'
        refused 'rm -f $T/control/flush'
        refused 'mv $T/control/flush $T/control/other'
        refused 'echo > $T/control/other'
        mentions $(region)/cf/memstore r1
    "#);
}

#[test]
fn errors_gives_time_pid_path_and_cause() {
    run(r#"
        exits 1 bash -c 'echo $$ > pid; echo v > $R/nofamily:q'
        IFS=$'\t' read -r time pid path cause < <(tail -n 1 $M/errors)
        mentions <(echo "$time") '^[0-9]{4}-[0-9]{2}-[0-9]{2}'
        is $pid $(< pid)
        mentions <(echo "$path") 'data/default/t/rows/r1/nofamily:q$'
        mentions <(echo "$cause") 'unknown family' 'schema'
    "#);
}

#[test]
fn an_error_is_one_line_whatever_the_name() {
    run(r#"
        exits 1 tee $R/$'two\nlines\tand a tab' < /dev/null
        is "$(awk -F '\t' '{ print NF }' $M/errors | uniq)" 4
    "#);
}

#[test]
fn ordinary_work_leaves_errors_empty() {
    run(r#"
        sed -i s/a/b/ $C; cp -p $C $R/cf:copy; ls -lR $M > /dev/null; rm -r $R
        absent $R
        holds $M/errors
    "#);
}

#[test]
fn walks_of_the_mount_end_and_run_nothing() {
    run(r#"
        flush; echo needle > $C
        before=$(every_table; store_files)
        grep -rl needle $M > found
        mentions found 'rows/r1/cf:q$'
        tar cf all.tar -C $M . || is $? 1 # 1 means that a file such as `status` changed while it was read.
        tar xOf all.tar ./data/default/t/rows/r1/cf:q | cmp - $C
        du -s $M; ls -lR $M > /dev/null
        find $M > paths
        exits 1 grep -E '@|/(scan|stream)/[^R]' paths
        is "$(every_table; store_files)" "$before"
        mentions $(region)/cf/memstore needle
    "#);
}

#[test]
fn copying_a_table_runs_no_control_file() {
    run(r#"
        mkdir -p $D/other/rows/r; cp $T/schema $D/other/; echo v > $D/other/rows/r/cf:q
        cp -r $T/. $D/other/ || true # It may complain.
        holds $D/other/rows/r1/cf:q a
        is "$(store_files t; store_files other)" ''
    "#);
}
