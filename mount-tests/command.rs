//! `cellfs mount` and `cellfs umount`.

use crate::fixture::run;

#[test]
fn mount_returns_once_usable_even_inside_a_substitution() {
    run(r#"
        unmount
        out=$(cellfs mount $DB $M 2>&1); detached $M
        holds $C a
        cellfs umount $M
    "#);
}

#[test]
fn umount_flushes_and_returns_once_the_store_is_free() {
    run(r#"
        unmount
        for n in $(seq 10); do
            cellfs mount $DB $M; detached $M
            echo $n > $C
            cellfs umount $M
            exits 1 is_mounted $M
            store_files | xargs -n 1 cellfs hfile > printed
            mentions printed $'\t'$n'\\n'
        done
    "#);
}

#[test]
fn mount_clears_its_own_dead_mount() {
    run(r#"
        echo v > $C; kill_daemon
        fails 'ls $M' 'not connected'
        cellfs mount $DB $M; detached $M
        holds $C v
        cellfs umount $M
        exits 1 is_mounted $M
    "#);
}

#[test]
fn umount_clears_a_dead_mount() {
    run(r#"
        kill_daemon
        cellfs umount $M
        exits 1 is_mounted $M
    "#);
}

#[test]
fn sigint_and_sigterm_unmount_and_exit_cleanly() {
    run(r#"
        for signal in INT TERM; do
            echo $signal > $C
            kill -s $signal $PID
            daemon_exits 0
            exits 1 is_mounted $M
            mount_store
            holds $C $signal
        done
    "#);
}

#[test]
fn sigterm_ends_the_daemon_though_a_file_is_open() {
    run(r#"
        exec 3> $C
        echo b >&3
        kill $PID
        daemon_exits 0
        exec 3>&-
        exits 1 is_mounted $M
        mount_store
        holds $C b
    "#);
}

#[test]
fn the_systems_own_unmount_ends_the_daemon() {
    run(r#"
        fusermount3 -u $M
        daemon_exits 0
        mount_store
        holds $C a
    "#);
}

#[test]
fn a_second_daemon_on_the_store_is_refused() {
    run(r#"
        refused 'cellfs mount $DB $W/second' 'in use'
        refused 'cellfs mount $DB $M' 'in use|mounted'
        exits 1 is_mounted $W/second
        is $(status pid) $PID
    "#);
}

#[test]
fn a_live_mount_is_not_covered_by_another() {
    run(r#"
        refused 'cellfs mount $W/other $M' 'mounted|in use'
        is $(status pid) $PID
    "#);
}

#[test]
fn a_store_beneath_its_mount_point_is_refused() {
    run(r#"
        mkdir mnt; ln -s mnt link
        for store in mnt/db mnt link/db; do fails "cellfs mount $store mnt" 'beneath|inside|under|within'; done
        exits 1 is_mounted $W/mnt
        lists mnt
    "#);
}

#[test]
fn a_mount_that_cannot_work_fails_at_once_with_the_cause() {
    run(r#"
        touch file
        exits 1 cellfs mount db file
        fails 'out=$(cellfs mount db file 2>&1) || { echo "$out" >&2; exit 1; }' 'file' 'directory'
        fails 'cellfs mount file mnt' 'file' 'directory|exists'
        fails 'cellfs mount db mnt -o memory=lots' 'memory'
        fails 'cellfs mount db mnt -o colour=red' 'colour'
        exits 1 is_mounted $W/mnt
    "#);
}

#[test]
fn wrong_usage_exits_2() {
    run(r#"
        exits 2 cellfs
        exits 2 cellfs frobnicate
        exits 2 cellfs mount db
        cellfs --help > help
        mentions help mount umount hfile
    "#);
}

#[test]
fn umount_refuses_what_is_not_a_mount() {
    run(r#"
        exits 1 cellfs umount $W
        fails 'cellfs umount $W' 'mount'
        fails 'cellfs umount $W/missing' 'missing'
    "#);
}

#[test]
fn a_read_only_mount_reads_the_log_and_changes_no_byte() {
    run(r#"
        flush; echo b > $C; kill_daemon
        store() { find $DB -printf '%p\n' -type f -exec cksum {} \; | sort; }
        before=$(store)
        mount_store --read-only
        history_is $C a b
        for change in 'echo v > $C' 'echo v >> $C' 'rm -f $C' 'mv $C $R/cf:p' 'mkdir $T/rows/r2' 'mkdir $D/new' \
            'echo cf2 >> $T/schema' 'printf "r\tcf:q\tv\n" > $T/put' 'printf "id,q\nr,v\n" > $T/import/x.csv' \
            'echo > $T/control/flush'; do
            refused "$change" 'read-only'
        done
        unmount
        is "$(store)" "$before"
    "#);
}

#[test]
fn readers_and_appenders_never_hang_while_the_table_is_flushed() {
    run(r#"
        echo log >> $T/schema
        for shell in 1 2 3 4; do
            (until [ -e stop ]; do echo $shell >> $R/log:q; echo $shell >> appended; cat $R/log:q > /dev/null; done) &
            shells+=($!)
        done
        eventually test -e appended
        for _ in $(seq 200); do flush; done
        touch stop
        for pid in ${shells[@]}; do wait $pid; done
        sort $R/log:q | cmp - <(sort appended)
    "#);
}
