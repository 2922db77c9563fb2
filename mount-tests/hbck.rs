//! Checks and repairs, through the control files and the command. `src/hbck/tests/` has every kind of damage.

use crate::fixture::run;

#[test]
fn one_echo_brings_back_a_deleted_meta() {
    run(r#"
        load 1000; echo k0000500 > $T/control/split
        mkdir -p $M/data/shop/other/rows/r; echo v > $M/data/shop/other/rows/r/cf:q
        states() { cut -f 1,2,4 $M/data/hbase/meta/stream/versions=1/cells.tsv | grep -e 'info:state.OPEN' -e table:state; }
        before=$(states)
        unmount
        rm -r $DB/data/hbase/meta
        mount_store
        fails 'echo > $M/control/hbck' '1 inconsistencies'
        mentions $M/control/hbck 'ERROR meta-lost' '^Status: INCONSISTENT'
        echo > $M/control/repair
        mentions $M/control/repair '1 inconsistencies repaired'
        echo deep > $M/control/hbck
        is "$(states)" "$before"
        echo k0000700 > $T/control/split
        always 'is $(rows_in $T) 1001; holds $M/data/shop/other/rows/r/cf:q v; echo > $M/control/hbck'
    "#);
}

#[test]
fn a_table_that_would_not_open_returns_with_no_restart() {
    run(r#"
        unmount
        rm -r $DB/data/default/t/.tabledesc
        mount_store
        fails 'cat $C'
        echo plan > $T/control/repair
        mentions $T/control/repair 'ERROR descriptor in table t' 'fix: +write one'
        fails 'cat $C'
        echo > $T/control/repair
        holds $C a
        echo undo > $M/control/repair
        fails 'cat $C'
        echo > $M/control/repair
        echo b > $C
        always 'history_is $C a b'
    "#);
}

#[test]
fn the_command_plans_repairs_and_undoes() {
    run(r#"
        rm -r $R; load 100000; echo > $T/control/major_compact
        unmount
        file=$(store_files)
        flip_byte $file $(($(grep -abo DATABLK $file | sed -n '10s/:.*//p') + 45))
        sums() { find $DB -type f -exec cksum {} + | sort; }
        before=$(sums)
        cellfs hbck $DB > report
        exits 1 cellfs hbck $DB --deep > report
        mentions report 'ERROR corrupt-file in table t' "path: .*$(basename $file)" "rows: from 'k00" 'fix: +keep its sound blocks'
        cellfs repair $DB --plan | diff - report
        exits 1 cellfs hbck $DB -checkCorruptHFiles -summary --json > report.json
        read -r start stop < <(python3 -c 'import json; [[r]] = [f["rows"] for f in json.load(open("report.json"))["findings"]]
print(r["start"][:8], r["stop"][:8])')
        is "$(sums)" "$before"

        cellfs hbck $DB -fixMeta -fixAssignments -details > report
        cellfs hbck $DB --deep > report
        numbered_rows 100000 | cut -f 1 | sort | comm -23 - <(cellfs scan $DB t keys) | grep ^k > lost
        below 0 $(wc -l < lost)
        is "$(awk -v start=$start -v stop=$stop '$0 < start || $0 > stop' lost)" ''
        cellfs repair $DB --undo > report
        is "$(sums)" "$before"
        fails 'cellfs repair $DB --undo' 'no repair to undo'
    "#);
}

#[test]
fn the_command_reaches_a_live_store() {
    run(r#"
        cellfs hbck $DB t --details > report
        mentions report '^Table t$' '^Status: OK$'
        rm $DB/hbase.version
        exits 1 cellfs hbck $M > report
        mentions report 'ERROR version-file'
        cellfs repair $M > report
        cellfs hbck $M > report
        fails 'cellfs hbck $M nowhere' 'nowhere'
        fails 'echo depe > $M/control/hbck' "not 'depe'"
        exits 2 cellfs hbck $M -fixEverything 2> /dev/null
    "#);
}

#[test]
fn a_read_only_mount_checks_and_does_not_repair() {
    run(r#"
        unmount
        rm $DB/hbase.version
        mount_store --read-only
        fails 'echo > $M/control/hbck' 'inconsistencies'
        echo plan > $M/control/repair
        fails 'echo > $M/control/repair' 'read-only'
        absent $DB/hbase.version
    "#);
}

#[test]
fn repair_mends_what_stops_a_mount() {
    run(r#"
        for value in needle later last; do echo $value | dd of=$C conv=fsync status=none; done
        kill_daemon
        cellfs umount $M
        log=$(grep -l needle $DB/WALs/*.wal)
        flip_byte $log $(grep -abo needle $log | cut -d : -f 1)
        echo garbage > $DB/cellfs.intent
        fails 'cellfs mount $DB $M' 'damaged' 'cellfs repair'
        cellfs repair $DB > report 2>&1
        mentions report 'ERROR corrupt-log' 'intent of the last commit is unreadable'
        mount_store
        history_is $C a later last
    "#);
}

#[test]
fn a_busy_store_has_no_findings() {
    run(r#"
        load 20000
        for key in $(seq -f k%07g 1000 1000 19000); do
            printf '%s\tcf:v\tnew\n' $key > $T/put
            echo $key > $T/control/split
            echo > $T/control/major_compact
        done &
        changes=$!
        while kill -0 $changes 2> /dev/null; do cellfs hbck $M --deep > report || complain "$(cat report)"; done
        wait $changes
    "#);
}
