//! Splits and merges, and the catalog tables that follow them.

use crate::fixture::run;

#[test]
fn four_keys_make_five_regions() {
    run(r#"
        printf '10\r\n20\r\n\r\n40\r\n30\r\n' > splits.txt
        cat splits.txt > $T/control/split
        mkdir $T/rows/000111; echo laoda > $T/rows/000111/cf:name
        mentions $T/$(head -n 1 $T/regions | cut -f 1)/cf/memstore 000111
        mentions $T/$(head -n 1 $T/regions | cut -f 1)/region '^start_key $' '^end_key 10$'
        cat splits.txt > $T/control/split
        always 'starts_are 10 20 30 40; holds $C a; holds $T/rows/000111/cf:name laoda'
    "#);
}

#[test]
fn the_three_algorithms_give_the_bounds_of_hbase() {
    run(r#"
        echo NUMREGIONS=15 SPLITALGO=HexStringSplit > $T/control/split
        starts_are $(for digit in 1 2 3 4 5 6 7 8 9 a b c d e; do printf "$digit%.0s" {1..8}; echo; done)
        T=$D/decimal; mkdir $T; echo SPLITALGO=DecimalStringSplit NUMREGIONS=3 > $T/control/split
        starts_are 33333333 66666666
        T=$D/uniform; mkdir $T; echo numregions=2 splitalgo=uniformsplit > $T/control/split
        starts_are '\x80\x00\x00\x00\x00\x00\x00\x00'
        fails 'echo NUMREGIONS=15 > $D/t/control/split' SPLITALGO
        fails 'echo NUMREGIONS=15 SPLITALGO=Even > $D/t/control/split' HexStringSplit
        fails 'echo NUMREGIONS=99999999 SPLITALGO=UniformSplit > $D/t/control/split' 100000
    "#);
}

#[test]
fn a_split_goes_through_references_that_a_compaction_rewrites() {
    run(r#"
        load 999; flush; before=$(cksum < $T/stream/cells.tsv); parent=$(basename $(region))
        echo > $T/control/split
        starts_are k0000500
        ls $T/*/cf > files; mentions files "^[0-9a-f]{32}.*\.$parent$"
        mentions $(ls -d $T/*/cf/*.$parent | head -n 1)@/meta "^target data/default/t/$parent/cf/"
        is $(for file in $T/*/cf/*.$parent; do cat $file@/cells; done | wc -l) 1000
        mentions $M/data/hbase/meta/scan/prefix=t,/cells.tsv "$parent.*info:splitA" "$parent.*info:splitB" CLOSED
        crash_and_mount; is "$(cksum < $T/stream/cells.tsv)" "$before"

        echo > $T/control/compact
        is "$(find $T/*/cf $DB/data/default $DB/archive -name "*$parent*")" ''
        is $(cat $M/data/hbase/meta/scan/prefix=t,/count) 2
        always 'is "$(cksum < $T/stream/cells.tsv)" "$before"'
    "#);
}

#[test]
fn an_empty_line_splits_one_region_or_all_and_says_if_it_cannot() {
    run(r#"
        fails 'echo > $T/control/split' 'no midpoint'
        load 7; echo > $T/control/split; starts_are k0000004
        first=$T/$(head -n 1 $T/regions | cut -f 1)
        fails "echo z > $first/control/split" 'not in this region'
        echo > $first/control/split; starts_are k0000002 k0000004
        absent $first
        { echo x; echo; } > $T/control/split; starts_are k0000002 k0000004 x
        echo > $T/control/split; starts_are k000000{1,2,3,4,6} x
        is $(rows_in $T) 8
    "#);
}

#[test]
fn adjacent_regions_merge() {
    run(r#"
        load 100; printf 'k0000030\nk0000060\n' > $T/control/split; echo > $T/control/compact
        before=$(cksum < $T/stream/cells.tsv)
        read -r first second third < <(cut -f 1 $T/regions | xargs)
        fails "echo $first $third > $T/control/merge" 'follow one another'
        fails "echo $first $first > $T/control/merge" 'follow one another'
        fails "echo $first > $T/control/merge" 'two regions'
        fails "echo $first abc > $T/control/merge" 'no region abc'
        echo $second $first > $T/control/merge; starts_are k0000060
        mentions $M/data/hbase/meta/scan/rows.tsv merge0000 merge0001
        echo > $T/control/compact; exits 1 grep -a merge0 $M/data/hbase/meta/scan/rows.tsv
        cut -f 1 $T/regions > $T/control/merge
        always 'starts_are; is "$(cksum < $T/stream/cells.tsv)" "$before"'
    "#);
}

#[test]
fn a_list_of_regions_that_comes_in_several_writes_makes_one_region() {
    run(r#"
        load 100; seq -f k%07g 10 10 60 > $T/control/split; cut -f 1 $T/regions > names
        { sed -n 1,2p names; sed -n 3,5p names; sed -n 6p names; } > $T/control/merge
        starts_are k0000060; is $(rows_in $T) 101
    "#);
}

#[test]
fn the_catalog_follows_every_operation() {
    run(r#"
        meta_is_true() {
            is "$(awk -F '\t' '$2 == "info:state" && $4 == "OPEN" && $1 !~ /^hbase:/ { sub(/\.$/, "", $1); sub(/.*\./, "", $1); print $1 }' \
                $M/data/hbase/meta/scan/cells.tsv | grep -vFf <(grep -a CLOSED $M/data/hbase/meta/scan/cells.tsv | cut -f 1 | sed "s/.$//; s/.*[.]//"; echo none) | sort)" "$(cut -f 1 $M/data/{default,shop}/*/regions | sort)"
        }
        mkdir -p $M/data/shop/orders; holds $M/data/hbase/namespace/scan/keys default hbase shop
        load 100
        for line in 'echo > split' 'echo s > snapshot' 'cut -f 1 ../regions > merge' 'echo t > truncate' 'echo s > restore'; do
            (cd $T/control; eval "$line"); meta_is_true
        done
        mkdir $D/other; echo t > $T/control/drop; always meta_is_true
        absent $M/data/hbase/meta/rows/t
        absent $M/data/hbase/meta/control/split
    "#);
}

#[test]
fn a_region_splits_by_itself_past_max_filesize() {
    run(r#"
        printf 'cf COMPRESSION=NONE\nMAX_FILESIZE=2M\n' > $T/schema
        load 400000
        is_split() { awk -F '\t' '$4 > 2097152 { exit 1 }' $T/regions; }
        eventually is_split
        below 2 $(wc -l < $T/regions); is $(rows_in $T) 400001
    "#);
}

#[test]
fn a_thousand_regions_work_under_256_descriptors() {
    run(r#"
        unmount; ulimit -n 256; mount_store
        seq -f k%07g 20 20 19980 > $T/control/split
        is $(wc -l < $T/regions) 1000
        load 20000
        seq -f $'k%07g\tcf:w\tx' 0 10 19999 > $T/put
        crash_and_mount; flush
        is $(rows_in $T) 20001; is $(grep -c x $T/scan/rows.csv) 2000
        echo s > $T/control/snapshot; is $(rows_in $M/snapshots/s) 20001
        echo > $T/control/major_compact; holds $T/rows/k0019990/cf:w 'x\c'
        holds $M/errors
    "#);
}

#[test]
fn imports_clones_and_snapshots_run_beside_splits_and_merges() {
    run(r#"
        load 2000; mkdir $D/clone
        import() { for n in $(seq 20); do seq -f "k%07g,$n" 0 100 1999 | sed "1i id,c$n" > $T/import/a.csv; done; }
        clone() {
            for n in $(seq 10); do
                echo s > $T/control/snapshot; echo s > $D/clone/control/restore; rmdir $M/snapshots/*
                echo > $M/control/major_compact; is $(rows_in $D/clone) 2001
            done
        }
        churn() { for n in $(seq 20); do mkdir $D/brief; echo brief > $D/brief/schema; rmdir $D/brief; done; }
        import & pids=$!; clone & pids+=" $!"; churn & pids+=" $!"
        for _ in 1 2 3 4 5; do
            echo > $T/control/split; echo > $T/control/split; flush; cut -f 1 $T/regions > $T/control/merge
        done
        for pid in $pids; do wait $pid; done
        holds $M/errors
        always 'is $(grep -c cf:c $T/stream/cells.tsv) 400; is $(rows_in $D/clone) 2001'
    "#);
}

#[test]
fn readers_and_writers_see_no_error_gap_or_repeat() {
    run(r#"
        load 20000; cut -f 1 $T/stream/keys | grep ^k > keys
        write() { for ((n = 0; ; n++)); do [ ! -e stop ] || break; printf 'k%07d\tcf:w%d_%d\tx\n' $((n * 37 % 20000)) $1 $n; done > $T/put; echo $n > written$1; }
        append() { for ((n = 0; ; n++)); do [ ! -e stop ] || break; echo $n >> $R/cf:log; sleep 0.01; done; seq 0 $((n - 1)) | cmp - $R/cf:log; }
        scan() { until [ -e stop ]; do cmp $T/$1/prefix=k/keys keys; holds_bytes $T/rows/k0012345/cf:v 12345; done; }
        write 1 & pids=$!; append & pids+=" $!"; scan stream & pids+=" $!"
        for round in 1 2 3; do
            echo > $T/control/split; flush; echo > $T/control/compact
            printf 'k0001000\nk0002000\nk0003000\n' > $T/control/split
            echo s$round > $T/control/snapshot; rmdir $M/snapshots/s$round
            cut -f 1 $T/regions | tail -n 2 > $T/control/merge
            echo > $T/control/major_compact
            cut -f 1 $T/regions > $T/control/merge
        done
        touch stop; for pid in $pids; do wait $pid; done
        is $(grep -c cf:w1_ $T/stream/cells.tsv) $(< written1)
        holds $M/errors
    "#);
}
