//! Compaction, expiry and the archive, as a user sees them.

use crate::fixture::run;

#[test]
fn compaction_works_at_every_level() {
    run(r#"
        for control in $M/control $T/control $(region)/control $(region)/cf/control; do
            for file in compact major_compact; do
                echo v > $C; echo > $control/flush; echo v > $C; flush
                echo > $control/$file
                is $(store_files | wc -l) 1
            done
        done
        lists $M/control compact flush hbck major_compact repair shell
        lists $(region)/control compact flush major_compact split
        lists $T/control compact drop flush hbck major_compact merge repair restore snapshot split truncate
    "#);
}

#[test]
fn files_merge_and_the_archive_empties_unasked() {
    run(r#"
        for n in $(seq 20); do echo $n > $C; flush; done
        are_few() { [ $(store_files | wc -l) -lt 3 ] && archive_is_empty; }
        eventually are_few
        history_is $C a $(seq 20)
    "#);
}

#[test]
fn ten_rewrites_take_no_more_disk_than_one_load() {
    run(r#"
        # The timestamps of puts differ, and so compress less well than an import's one.
        echo 'cf VERSIONS=1 COMPRESSION=NONE' > $T/schema; rmdir $M/snapshots/*
        size() { du -sb --exclude WALs $DB | cut -f 1; }
        load 100000; fresh=$(size)
        numbered_rows 100000 | tail -n +2 | sed 's/\t/\tcf:v\t/' > lines
        for _ in 1 2 3 4 5; do load 100000; cat lines > $T/put; done
        flush; echo > $T/control/major_compact
        below $(size) $((fresh * 11 / 10))
    "#);
}

#[test]
fn writers_are_slowed_and_not_refused_under_a_small_budget() {
    run(r#"
        remount -o memory=16M
        seq -f $'k%07.0f\tcf:q\tsome-value-of-ordinary-length' 400000 > $T/put
        is $(rows_in $T) 400001; below 10 $(status flushes); below $(store_files | wc -l) 20
        holds $M/errors
    "#);
}

#[test]
fn a_cell_expires_at_once_and_min_versions_keeps_the_newest() {
    run(r#"
        printf 'brief TTL=1\nlast TTL=1 MIN_VERSIONS=1\n' >> $T/schema
        for value in 1 2; do echo $value > $R/brief:q; echo $value > $R/last:q; done
        sleep 1.2
        always 'lists $R cf:q last:q; history_is $R/last:q 2'
    "#);
}

#[test]
fn a_full_scan_leaves_the_cache_to_the_gets() {
    run(r#"
        load 600000; remount -o memory=16M
        get_some() { cat $T/scan/prefix=k0{1,2,3,4,5}00000/keys > /dev/null; }
        get_some; cat $T/stream/rows.tsv > /dev/null
        misses=$(status block_cache_misses); get_some
        is $(status block_cache_misses) $misses
    "#);
}

#[test]
fn in_memory_and_blockcache_decide_what_a_scan_leaves_in_the_cache() {
    run(r#"
        load 50000
        cached_under() {
            echo cf $@ > $T/schema; remount; cat $T/stream/rows.tsv > /dev/null
            cached=$(status block_cache_bytes)
        }
        cached_under IN_MEMORY=false; usual=$cached
        cached_under IN_MEMORY=true; below $((usual * 2)) $cached
        cached_under BLOCKCACHE=false; below $cached $usual
    "#);
}

#[test]
fn a_region_is_flushed_past_memstore_flushsize_and_the_tree_shows_it() {
    run(r#"
        echo MEMSTORE_FLUSHSIZE=1M > $T/schema; is "$(store_files)" ''
        lists $M/WALs $(ls $DB/WALs); mentions <(cat $M/WALs/*) r1
        head -c 1100000 /dev/zero > $C
        eventually grep -qx 'cellfs_flushes_total 1' $M/metrics
        is $(store_files | wc -l) 1
    "#);
}
