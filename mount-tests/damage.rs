//! Damage is an error, never a wrong or shorter answer; and so is a full disk.

use crate::fixture::run;

#[test]
fn a_damaged_block_fails_every_read_of_it() {
    run(r#"
        unmount
        export file=$(store_files)
        flip_byte $file 45
        before=$(cksum $file)
        fails 'cellfs hfile $file' 'damaged' $(basename $file)
        mount_store
        for read in 'cat $C' 'ls $T/rows' 'cat $T/'{scan,stream}/{cells.tsv,rows.csv,keys,count}; do
            fails "$read" 'damaged' $(basename $file)
        done
        unmount
        is "$(cksum $file)" "$before"
    "#);
}

#[test]
fn damage_in_the_middle_never_shortens_a_scan_in_silence() {
    run(r#"
        rm -r $R; flush
        numbered_rows 100000 > $T/import/rows.tsv
        unmount
        file=$(store_files | xargs ls -S | sed -n 1p)
        tenth_block=$(grep -abo DATABLK $file | sed -n '10s/:.*//p')
        flip_byte $file $((tenth_block + 45))
        mount_store
        fails 'cat $T/stream/rows.tsv' 'damaged'
        fails 'cp $T/scan/rows.tsv copy' 'damaged'
        fails 'cat $T/stream/count' 'damaged'
        fails 'ls -f $T/rows' 'damaged'
        holds_bytes $T/rows/k0000000/cf:v 0
        holds_bytes $T/rows/k0099999/cf:v 99999
    "#);
}

#[test]
fn a_store_file_cut_short_leaves_other_tables_usable() {
    run(r#"
        mkdir -p $D/other/rows/r; echo v > $D/other/rows/r/cf:q
        unmount
        truncate -s -100 $(store_files)
        mount_store
        fails 'cat $C' 'damaged'
        fails 'cat $T/scan/count' 'damaged'
        echo w >> $D/other/rows/r/cf:q
        holds $D/other/rows/r/cf:q v w
    "#);
}

#[test]
fn a_damaged_regioninfo_leaves_other_tables_usable() {
    run(r#"
        mkdir -p $D/other/rows/r; echo v > $D/other/rows/r/cf:q
        unmount
        truncate -s 7 $DB/data/default/t/*/.regioninfo
        mount_store
        holds $D/other/rows/r/cf:q v
        if count=$(cat $T/scan/count); then is $count 1; else mentions $M/errors 'damaged'; fi
    "#);
}

#[test]
fn damage_to_the_synced_part_of_the_log_is_reported() {
    run(r#"
        for value in needle later last; do echo $value | dd of=$C conv=fsync status=none; done
        kill_daemon
        IFS=: read -r log offset _ < <(grep -rabo needle $DB/WALs)
        flip_byte $log $offset
        before=$(cksum $log)
        fails 'cellfs mount $DB $M' 'damaged' $(basename $log)
        is "$(cksum $log)" "$before"
    "#);
}

#[test]
#[ignore = "needs root, or sudo"]
fn a_full_disk_fails_the_shells_own_write_and_loses_nothing() {
    run(r#"
        unmount
        mkdir small
        as_root mount -t tmpfs -o size=256M,uid=$(id -u) tmpfs small
        trap 'as_root umount --lazy $W/small' EXIT
        DB=$W/small/db
        mount_store
        mkdir -p $R; echo a > $C
        exits 1 cat /dev/zero > small/ballast
        value=$(head -c 1M /dev/zero | tr '\0' x)
        stored=0
        while printf %s $value > $R/cf:$stored; do below $((stored += 1)) 256; done
        mentions $M/errors 'space|full'
        rm small/ballast
        crash_and_mount
        for ((n = 0; n < stored; n++)); do is $(stat -c %s $R/cf:$n) 1048576; done
        absent $R/cf:$stored
    "#);
}
