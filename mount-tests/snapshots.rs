//! Snapshots, and the operations that take one first.

use crate::fixture::run;

#[test]
fn a_snapshot_copies_no_data_and_reads_as_the_table_was() {
    run(r#"
        load 1000; flush; files=$(store_files); cp $T/scan/cells.tsv before
        echo monday > $T/control/snapshot; S=$M/snapshots/monday
        is "$(store_files)" "$files"
        echo b > $C; rm -r $T/rows/k0000001; flush; echo > $T/control/major_compact
        always 'cmp $S/scan/cells.tsv before; holds $S/rows/r1/cf:q a; history_is $S/rows/r1/cf:q a'
        lists $M/snapshots monday; lists $S rows scan schema stream
        cmp $S/schema $T/schema
    "#);
}

#[test]
fn a_snapshot_cannot_be_changed_but_for_rmdir() {
    run(r#"
        echo s > $T/control/snapshot; export S=$M/snapshots/s
        for change in 'echo b > $S/rows/r1/cf:q' 'rm -f $S/rows/r1/cf:q' 'mkdir $S/rows/r2' 'echo g > $S/schema' 'mv $S/rows/r1 $S/rows/r2'; do
            refused "$change" 'only be read'
        done
        refused 'mkdir $M/snapshots/other' control/snapshot
        refused 'echo s > $T/control/snapshot' exists
        refused 'echo a/b > $T/control/snapshot' 'cannot name a snapshot'
        refused 'echo > $T/control/snapshot' name
        refused 'echo none > $T/control/restore' 'no snapshot'
        echo > $T/control/major_compact; exits 1 archive_is_empty; mentions <(find $M/archive) /cf/
        rmdir $S; absent $S/rows/r1/cf:q; archive_is_empty
        always 'lists $M/snapshots'
    "#);
}

#[test]
fn restore_brings_back_rows_schema_and_regions_and_can_be_undone() {
    run(r#"
        load 100; echo > $T/control/split; cp $T/scan/cells.tsv old
        echo s > $T/control/snapshot
        echo longer > $C; echo geo >> $T/schema; echo v > $R/geo:x; echo z > $T/control/split; cp $T/scan/cells.tsv new
        echo s > $T/control/restore
        always 'cmp $T/scan/cells.tsv old; holds $C a; absent $R/geo:x; starts_are k0000050'
        refused 'echo v > $R/geo:x' 'unknown family'
        echo b > $C; history_is $C a b
        ls $M/snapshots | grep t-before-restore > $T/control/restore
        always 'cmp $T/scan/cells.tsv new'
    "#);
}

#[test]
fn restoring_into_an_empty_table_clones() {
    run(r#"
        load 100; echo > $T/control/split; cp $T/scan/cells.tsv old; echo s > $T/control/snapshot
        clone=$M/data/shop/clone; mkdir -p $clone; echo s > $clone/control/restore
        lists $M/snapshots s; mentions <(ls $clone/*/cf) '^t=[0-9a-f]+-'
        echo t > $T/control/drop; rmdir $M/snapshots/*
        always 'cmp $clone/scan/cells.tsv old'
        echo again > $clone/control/snapshot; echo k0000020 > $clone/control/split
        mkdir $T; echo again > $T/control/restore; rmdir $M/snapshots/again
        echo > $M/control/major_compact; archive_is_empty
        cmp $clone/scan/cells.tsv old; cmp $T/scan/cells.tsv old
    "#);
}

#[test]
fn truncate_and_drop_need_the_name_and_leave_a_snapshot() {
    run(r#"
        echo m > $T/control/split
        for file in truncate drop; do
            for line in '' 1 other; do refused "echo $line > $T/control/$file" "table's name"; done
        done
        refused 'rmdir $T' control/drop
        echo t > $T/control/truncate
        mentions $T/control/truncate 'snapshots/t-before-truncate-'
        always 'absent $C; lists $T/rows; starts_are m; holds $M/snapshots/t-before-truncate-*/rows/r1/cf:q a'
        mkdir $R; echo b > $C; history_is $C b
        echo default:t > $T/control/drop
        always 'absent $T; holds $M/snapshots/t-before-drop-*/rows/r1/cf:q b'
        mkdir $T; always 'lists $T/rows'
    "#);
}

#[test]
fn a_schema_change_that_discards_cells_takes_a_snapshot_first() {
    run(r#"
        echo b > $C; echo old > $R/cf:old@/1000
        echo 'cf COMPRESSION=ZSTD' > $T/schema; lists $M/snapshots
        echo 'cf VERSIONS=1' > $T/schema; history_is $C b
        history_is $M/snapshots/t-before-alter-*/rows/r1/cf:q a b; rmdir $M/snapshots/*
        echo 'cf TTL=30d' > $T/schema; always 'lists $R cf:q'
        holds $M/snapshots/t-before-alter-*/rows/r1/cf:old old
    "#);
}

#[test]
fn readers_and_appenders_survive_two_hundred_truncations() {
    run(r#"
        hammer() { until [ -e stop ]; do mkdir -p $R; echo x >> $C; cat $C; done > /dev/null 2>&1 || true; }
        for _ in 1 2 3 4; do hammer & pids+=" $!"; done
        for _ in $(seq 200); do echo t > $T/control/truncate; done
        touch stop; wait $pids
        mkdir -p $R; echo v > $C; holds $C v
        rmdir $M/snapshots/*; eventually archive_is_empty
    "#);
}
