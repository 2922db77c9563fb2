//! Other users, a store that cannot be written, and a clock that is set back.

use crate::fixture::run;

#[test]
#[ignore = "needs root, or sudo"]
fn another_user_gets_nothing_from_a_mount_or_its_store() {
    run(r#"
        chmod 755 $CASE
        as_stranger ls $W
        flush
        mkdir -m 755 made exported
        cellfs import made t <(numbered_rows 3) format=tsv
        cellfs export made exported
        for path in $M $C $DB $(store_files) made exported; do
            exits 2 as_stranger ls $path 2> complaint
            mentions complaint 'Permission denied'
        done
    "#);
}

#[test]
#[ignore = "needs root, or sudo"]
fn with_allow_other_another_user_reads_and_can_change_nothing() {
    run(r#"
        chmod 755 $CASE
        unmount
        as_root $CASE/bin/cellfs mount $DB $M -o allow_other
        trap 'as_root $CASE/bin/cellfs umount $M; as_root chown -R $(id -u) $DB' EXIT
        is "$(as_stranger cat $C $T/scan/count)" $'a\n1'
        before=$(every_table)
        for command in "echo b > $C" "echo b >> $C" "echo b > $R/cf:new" "rm -f $C" "mv $C $R/cf:p" "chmod 666 $C" \
            "truncate -s 0 $C" "mkdir $T/rows/r2" "mkdir $D/u" "echo r1 > $T/delete" "echo g > $T/schema" \
            "echo id,v > $T/import/a.csv" "echo t > $T/control/drop" "echo > $M/control/repair" \
            "echo list > $M/control/shell" "echo > $M/control/flush"; do
            exits 1 as_stranger bash -c "$command" 2> complaint
            mentions complaint 'Permission denied|not permitted'
        done
        is "$(every_table)" "$before"
    "#);
}

#[test]
#[ignore = "needs root, or sudo"]
fn a_store_that_cannot_be_written_is_read_whole_and_refuses_writes() {
    run(r#"
        load 30000; echo b > $C
        kill_daemon
        mkdir frozen
        as_root mount --bind -o ro $DB frozen
        trap 'as_root umount --lazy $W/frozen' EXIT
        export DB=$W/frozen
                fails 'cellfs shell $DB -c "put \"t\", \"r\", \"cf:q\", 1"' 'cannot be written' 'read-only'

        is $(cellfs scan $DB t count) 30001
        cellfs hbck $DB --deep
        mount_store
        history_is $C a b
        is $(wc -l < $T/scan/cells.tsv) 30002
        refused 'echo c > $C' 'read-only'
        unmount
    "#);
}

#[test]
fn a_clock_that_is_set_back_reorders_and_loses_nothing() {
    run(r#"
        unmount
        echo +0 > offset
        FAKETIME_TIMESTAMP_FILE=$W/offset FAKETIME_NO_CACHE=1 FAKETIME_DONT_FAKE_MONOTONIC=1 \
            LD_PRELOAD=$(faketime now printenv LD_PRELOAD) mount_store
        echo b > $C; echo k > $T/control/split; echo old > $R/cf:gone; rm $R/cf:gone
        echo -400d > offset
        echo c > $C; echo new > $R/cf:gone; echo v > $R/cf:fresh
        below $(timestamps $R/cf:fresh) $(($(date +%s) - 86400))000
        echo s > $T/control/split; cut -f 1 $T/regions > $T/control/merge; echo > $T/control/major_compact
        echo kept > $T/control/snapshot; echo t > $T/control/truncate; echo kept > $T/control/restore
        always 'history_is $C a b c; history_is $R/cf:gone new; starts_are; echo deep > $M/control/hbck'
    "#);
}
