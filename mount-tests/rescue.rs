//! Roots that HBase wrote: mounted, exported and adopted, whole and damaged.

use crate::fixture::run;

/// `root/` is that of a killed cluster, `expected/` has HBase's own scans, and nothing is mounted.
#[track_caller]
fn with_sample(script: &str) {
    run(&format!(
        r#"
        unmount
        tar xzf $CELLFS_SAMPLES/hbase-2.6.4-killed.tar.gz
        DB=$W/root; U=root/data/default
        META_LOG=$(echo root/WALs/*/*.meta); LOG=$(grep -l shop:orders root/WALs/*/*[0-9] | head -n 1)
        # all_match DIR FILE   every table in DIR/NAMESPACE/TABLE/FILE
        all_match() {{
            for name in $(ls expected | grep -v snapshot | sed s/.tsv//); do as_hbase_scanned $1/${{name/.//}}/$2 $name; done
        }}
        # exports PLACE STATUS   with its messages in err
        exports() {{ rm -rf out; exits $2 cellfs export $1 out 2> err || complain "$(cat err)"; }}
        is_whole() {{ exports $1 0; all_match out cells.tsv; }}
        {script}
        "#
    ));
}

#[test]
#[ignore = "needs the public samples"]
fn a_killed_root_shows_what_hbase_did_and_is_never_changed() {
    with_sample(
        r#"
        cp -r root original; find root -print0 > names; xargs -0 touch -d 2020-01-01 < names
        times() { xargs -0 stat -c '%n %x %y %z' < names; }; times > before
        mount_store -o memory=16M
        all_match $M/data stream/cells.tsv
        as_hbase_scanned $M/snapshots/before/stream/cells.tsv snapshot.before
        holds $M/errors; is "$(status hbase_root) $(status read_only) $(status lost)" 'true true '
        cmp $M/${LOG#root/} original/${LOG#root/}; diff -r -x '.*' $M/archive original/archive
        fails "mkdir $D/new" adopt; fails "echo v > $D/bulk/put" 'Read-only|adopt'
        unmount

        is_whole root; holds err
        holds <(cellfs scan root shop:orders types=row:long+int,o:cents:long prefix=99 columns=o:cents rows.csv) \
            row,o:cents 99+0,101386 99+1,101642 99+2,101898 99+3,102154
        cellfs shell root -c "count 'shop:orders'" > said; mentions said '^400 row'
        fails "cellfs shell root -c \"put 'bulk', 'r', 'f:a', 'v'\"" adopt
        fails "echo id,a | cellfs import root new - format=csv" adopt
        cellfs adopt root db
        times | diff before -; diff -r root original
        "#,
    );
}

#[test]
#[ignore = "needs the public samples"]
fn an_adopted_root_is_an_ordinary_store() {
    with_sample(
        r#"
        cellfs adopt root db 2> err; holds err
        DB=$W/db; mount_store
        catalog_is_true() {
            diff <(grep -oE '[0-9a-f]{32}\.$' $M/data/hbase/meta/stream/keys | tr -d . | sort) \
                <(ls -d db/data/*/*/*/ | grep -oE '[0-9a-f]{32}' | sort)
        }
        catalog_is_true; holds $M/data/hbase/namespace/stream/keys default hbase shop
        fails "echo v > $D/disabled/rows/row1/f:a" disabled; hb "enable 'disabled'"
        for table in $D/* $M/data/shop/*; do echo > $table/control/major_compact; done
        remount; all_match $M/data stream/cells.tsv; catalog_is_true
        as_hbase_scanned $M/snapshots/before/stream/cells.tsv snapshot.before
        printf 'row1\tf:a\t1700000011000\tnew\n' > $D/unflushed/put; mkdir $M/data/shop/new
        crash_and_mount; is "$(cat $D/unflushed/rows/row1/f:a@/1700000011000)" new; catalog_is_true; holds $M/errors
        "#,
    );
}

#[test]
#[ignore = "needs the public samples"]
fn adopt_replaces_nothing_and_leaves_no_store_half_made() {
    with_sample(
        r#"
        fails 'cellfs adopt root expected' 'not empty'; fails 'cellfs adopt root root/db' inside
        fails 'cellfs export root root/out' inside; absent root/out
        fails 'cellfs adopt expected db' 'not a root'; absent db
        (ulimit -c 0 -f 60; TMPDIR=$W; rm -r root/WALs/*/*[0-9]; ! cellfs adopt root db --accept-loss 2> /dev/null)
        fails 'cellfs mount db m' 'has not finished'; fails 'cellfs scan db bulk count' 'has not finished'
        fails 'cellfs adopt root db' 'remove the directory'
        "#,
    );
}

#[test]
#[ignore = "needs the public samples"]
fn torn_closed_repeated_and_splitting_logs_lose_nothing() {
    with_sample(
        r#"
        header=$(($(od -An -tu1 -j4 -N1 $LOG) + 5))
        { cat $LOG; printf '\0\0\0\0LAWP'; } > $LOG.0
        dd if=$LOG.0 bs=1 skip=$header count=90 status=none >> $LOG
        touch $(dirname $LOG)/.log.crc
        for server in root/WALs/*; do mv $server $server-splitting; done
        is_whole root; holds err
        "#,
    );
}

#[test]
#[ignore = "needs the public samples"]
fn recovered_edits_are_replayed_from_either_place() {
    with_sample(
        r#"
        for region in root/data/{default/unflushed,shop/orders,hbase/*}/*/; do
            [[ $region = *shop* ]] && region=root/${region#root/data/}
            mkdir -p $region/recovered.edits; number=1000000000000000000
            for log in root/WALs/*/*; do cp $log $region/recovered.edits/$((number += 1)); done
            echo unfinished > $region/recovered.edits/$number-log.temp
        done
        rm -r root/WALs/*
        is_whole root; holds err
        "#,
    );
}

#[test]
#[ignore = "needs the public samples"]
fn a_missing_or_damaged_log_is_said_everywhere() {
    with_sample(
        r#"
        is_lossy() {
            mount_store 2> err; mentions err "lost: .*$1"; mentions $M/status "^lost .*$1"
            exports $M 3; mentions out/LOST "$1"; unmount
            as_hbase_scanned out/default/codecs/cells.tsv default.codecs
            rm -rf db; fails 'cellfs adopt root db' "$1" accept-loss; absent db
            cellfs adopt root db --accept-loss; exports db 0
        }
        cellfs wal $LOG > whole; mentions whole $'^shop:orders\t[0-9a-f]{32}\t[0-9]+\t.*\to:cents\t.*\tPut$' METAFAMILY
        at=$(grep -abo shop:orders $LOG | sed -n '60s/:.*//p'); flip_byte $LOG $at
        exits 1 cellfs wal $LOG > rest 2> err; mentions err "damaged at byte $((at - 37))" 'goes on at'
        below $(diff whole rest | grep -c '^[<>]') 3
        is_lossy 'damaged at byte'
        truncate -s 0 $LOG; is_lossy 'no header'
        rm $LOG; is_lossy 'has no log, though table shop:orders'
        rm -r root/WALs; is_lossy 'no log of hbase:meta'
        "#,
    );
}

#[test]
#[ignore = "needs the public samples"]
fn a_table_cloned_under_its_old_name_gets_none_of_the_old_edits() {
    with_sample(
        r#"
        # As if dropped, and cloned from a snapshot of when it was empty.
        region=$(echo $U/disabled/*/); rm $region/f/*; mv $region/recovered.edits/{8,1}.seqid
        is "$(cellfs scan root disabled count 2>&1)" 0
        # Edits that come after the close are the clone's, though their ids are lower.
        python3 - $(grep -l $'\x08disabled' root/WALs/*/*[0-9]) <<'END'
        import re, sys
        for name in sys.argv[1:]:
            log = bytearray(open(name, "rb").read())
            for key in list(re.finditer(rb"\x12\x08disabled\x18.\x20.{6}", log, re.S))[-1:]:
                log[key.end() - 1] -= 1
            open(name, "wb").write(log)
        END
        is_whole root
        "#,
    );
}

#[test]
#[ignore = "needs the public samples"]
fn files_that_a_logged_compaction_replaced_are_passed_over() {
    with_sample(
        r#"
        store=$(echo $U/bulk/*/f); cp $U/disabled/*/f/* $store/abcd
        python3 - $LOG $(basename $(dirname $store)) $(ls $store | grep -E '^.{32}$') <<'END'
        import struct, sys
        log, region, own = sys.argv[1], sys.argv[2].encode(), sys.argv[3].encode()
        field = lambda number, value: bytes([number << 3 | 2, len(value)]) + value
        # The second has lost its output, so its input is still needed.
        for seq, replaced, output in (100, b"abcd", own), (101, own, b"ef"):
            key = field(1, region) + field(2, b"bulk") + bytes([0x18, seq, 0x20, 1, 0x38, 1])
            column = b"\0\1\0\x0aMETAFAMILYHBASE::COMPACTION" + struct.pack(">qB", 1, 4)
            value = field(3, b"f") + field(4, replaced) + field(5, output)
            lengths = struct.pack(">3i", 8 + len(column + value), len(column), len(value))
            open(log, "ab").write(bytes([len(key)]) + key + lengths + column + value)
        END
        is_whole root; holds err
        "#,
    );
}

#[test]
#[ignore = "needs the public samples"]
fn a_table_that_only_meta_knows_is_lost() {
    with_sample(
        r#"
        rm -r $U/clone/cafd*; exports root 3; mentions out/LOST '^clone'
        exits 3 cellfs adopt root holed 2> err
        rm -r $U/clone; exports root 3; mentions out/LOST '^clone.*meta has the table'
        fails 'cellfs adopt root db' 'default/clone is missing' accept-loss
        "#,
    );
}

#[test]
#[ignore = "needs the public samples"]
fn leftover_markers_and_capitals_in_a_host_name_are_no_loss() {
    with_sample(
        r#"
        for region in $U/{dropped,bulk}/{aa,bb}; do mkdir -p $region/recovered.edits; touch $region/recovered.edits/9.seqid; done
        sed -i s/localhost:/LocalHost:/g $META_LOG
        is_whole root; is "$(grep -v dropped/.tabledesc err)" ''
        "#,
    );
}

#[test]
#[ignore = "needs the public samples"]
fn missing_logs_are_noticed_with_the_markers_of_hbase_1() {
    with_sample(
        r#"
        mv root/data/hbase/meta/*/recovered.edits/1.seqid root/data/hbase/meta/1588230740/recovered.edits/3.seqid
        for region in $U/unflushed/*/; do rm $region/f/*; mv $region/recovered.edits/{1,2}.seqid; done
        rm -r root/WALs
        exports root 3; mentions out/LOST 'no log of hbase:meta' '^unflushed.*has no log'
        "#,
    );
}

#[test]
#[ignore = "needs the public samples"]
fn without_meta_references_tell_parents_from_overlaps() {
    with_sample(
        r#"
        rm -r root/data/hbase/meta root/hbase.version; is_whole root
        rm $META_LOG; is_whole root
        cellfs adopt root db; is_whole db
        # A split that never got its second daughter.
        rm -r $U/split/fa104a*; rm $(find $U/split/7f2b37*/f -type f ! -name '*.*')
        exports root 3; mentions err '7f2b37.* is left out'; mentions out/LOST 7f2b37
        is $(cellfs scan root split start=row5 limit=1 count) 1
        cellfs adopt root again --accept-loss; diff -r -x .tmp $U/split/7f2b37* again/.hbck/adopted/data/default/split/7f2b37*
        "#,
    );
}

#[test]
#[ignore = "needs the public samples"]
fn lost_descriptors_are_inferred_and_dead_files_passed_over() {
    with_sample(
        r#"
        rm -r $U/unflushed/.tabledesc; rm $U/unflushed/*/.regioninfo
        mv $U/codecs/.tabledesc/.tableinfo.0000000001{.*,}; echo > $U/codecs/.tabledesc/.tableinfo.0000000002.1
        touch $(echo $U/bulk/*/f)/{abc,.abc.crc}
        cp $U/disabled/*/f/* $U/tracked/*/f/
        is_whole root; mentions err 'unflushed/.tabledesc has no' 'taken from meta' 'abc has no bytes' 0000000002
        mkdir -p root/.tmp/data/default; mv $U/origin root/.tmp/data/default/
        rm -r $META_LOG root/data/hbase/meta; rm root/data/shop/orders/9d9170*/.regioninfo
        exports root 3; mentions err "inferred from the region's neighbours"
        mentions out/LOST '^unflushed.*cannot be told'; is $(grep -vc ^unflushed out/LOST) 0
        as_hbase_scanned out/shop/orders/cells.tsv shop.orders; as_hbase_scanned out/default/clone/cells.tsv default.clone
        "#,
    );
}

#[test]
#[ignore = "needs the public samples"]
fn hbck_checks_a_root_and_adopt_mends_its_copy() {
    with_sample(
        r#"
        is_clean() { cellfs hbck $1 --deep > report || complain "$(cat report)"; }
        is_clean root; is_clean $CELLFS_SAMPLES/public/hbase-2.2.3-root
        mount_store; is_clean $M; fails 'echo > $M/control/repair' adopt; unmount
        fails 'cellfs repair root' adopt

        rm -r root/hbase.version $U/unflushed/*/.regioninfo root/data/hbase/meta
        truncate -s -100 $(ls $U/disabled/*/f/* | head -n 1)
        exits 1 cellfs hbck root > report
        mentions report 'ERROR version-file' 'ERROR region-info in table unflushed' 'ERROR corrupt-file in table disabled' 'ERROR (meta-|not-on)'
        cellfs adopt root db 2> err; mentions err 'corrupt-file' 'repaired'
        is_clean db; is_whole db

        flip_byte $(ls $U/disabled/*/f/* | head -n 1) 45
        exits 3 cellfs adopt root partial 2> err; mentions err 'cells are lost'
        is_clean partial
        "#,
    );
}

#[test]
#[ignore = "needs the public samples"]
fn a_root_of_hbase_2_2_opens() {
    run(r#"
        root=$CELLFS_SAMPLES/public/hbase-2.2.3-root
        holds <(cellfs scan $root hbase:namespace keys 2>&1) default hbase
        is $(cellfs wal $root/WALs/*/*.meta | wc -l) 15
        cellfs adopt $root db; holds <(cellfs scan db hbase:namespace keys 2>&1) default hbase
    "#);
}

#[test]
fn wal_prints_our_own_log_and_goes_on_after_damage() {
    run(r#"
        for value in first second third; do echo $value > $C; sync $C; done; kill_daemon
        log=$(echo $DB/WALs/*.wal)
        holds <(cellfs wal $log | cut -f 1,4,5,7,8 | tail -n 1) $'t\tr1\tcf:q\tthird\\\\n\tPut'
        flip_byte $log $(grep -abo first $log | cut -d: -f1)
        exits 1 cellfs wal $log > rest 2> err; mentions err 'damaged at byte [0-9]+'; mentions rest second third
        fails "cellfs wal $DB/hbase.id" 'not a log'
        cellfs umount $M
    "#);
}
