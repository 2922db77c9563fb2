//! The `salvage` segment, and what only HBase writes: tags and MOB files.

use crate::fixture::run;

#[test]
fn salvage_gives_the_rest_in_every_form_and_names_the_loss() {
    run(r#"
        rm -r $R; flush; load 20000
        cat $T/scan/keys > whole; cat $T/scan/salvage/keys | cmp - whole; holds $T/scan/lost
        unmount
        file=$(store_files | xargs ls -S | sed -n 1p)
        flip_byte $file $(($(grep -abo DATABLK $file | sed -n '10s/:.*//p') + 45))
        mount_store
        S=$T/scan/salvage
        cat $S/keys > kept
        is $(causes | grep -c 'deleted or older cells may show') 1
        IFS=$'\t' read -r start stop cause < $T/scan/lost
        sed "/^$start$/,/^${stop%'\x00'}$/{//!d}" whole | cmp - kept
        below $(wc -l < kept) 20000
        holds $T/stream/salvage/count $(wc -l < kept)
        tac $S/reverse/keys | cmp - kept
        tail -n +2 $S/where=cf:v'>=0'/rows.tsv | cut -f 1 | cmp - kept
        ls -f $S/rows | grep ^k | cmp - kept
        holds_bytes $S/rows/$start/cf:v $((10#${start#k}))
        fails 'cat $T/scan/keys' damaged
    "#);
}

#[test]
fn salvage_passes_over_a_lost_tail_and_a_lost_region() {
    run(r#"
        rm -r $R; flush; printf '%s\n' k0001000 k0002000 > $T/control/split; load 3000
        first=$(sed -n 1p $T/regions | cut -f 1) second=$(sed -n 2p $T/regions | cut -f 1)
        echo new > $T/rows/k0000007/cf:v
        unmount
        truncate -s -100 $DB/data/default/t/$first/cf/*
        rm -r $DB/data/default/t/$second
        mount_store
        holds $T/scan/salvage/count 2000
        holds <(cut -f 1,2 $T/scan/lost) $'k0001000\tk0002000'
        holds $T/scan/salvage/start=k0000007/limit=1/rows.csv row,cf:v k0000007,new
        holds $T/scan/start=k0002000/lost
    "#);
}

/// Gives the store two tables of HBase's, and `agrees TABLE`, which compares one with HBase's own scan.
const HBASE_TABLES: &str = r#"
        tar -xzf $CELLFS_SAMPLES/hbase-2.6.4-killed.tar.gz
        unmount
        cp -r root/data/default/{tags,mob} $DB/data/default; cp -r root/mobdir $DB
        mount_store
        decoded() { sed 's/\\t/\\x09/g; s/\\n/\\x0A/g; s/\\r/\\x0D/g' | while IFS= read -r line; do printf '%b\n' "$line"; done | cksum; }
        agrees() { is "$(sed 's/\\\\/\\x5C/g' ${2:-$D/$1}/scan/cells.tsv | decoded)" "$(decoded < expected/default.$1.tsv)"; }
"#;

#[test]
#[ignore = "needs CELLFS_SAMPLES"]
fn a_cells_own_ttl_outlasts_rewrites() {
    run(&format!(
        r#"{HBASE_TABLES}
        agrees tags
        mkdir $D/copy; cat $D/tags/schema > $D/copy/schema
        for file in $(store_files tags); do cp $file $D/copy/import/file.hfile; done
        agrees tags $D/copy
        echo > $D/tags/control/split; echo > $D/tags/control/major_compact
        agrees tags
        for file in $(store_files tags) $(store_files copy); do mentions <(cellfs hfile $file --meta) 'MAX_TAGS_LEN.11'; done
    "#
    ));
}

#[test]
#[ignore = "needs CELLFS_SAMPLES"]
fn mob_values_are_fetched_and_then_inlined() {
    run(&format!(
        r#"{HBASE_TABLES}
        agrees mob
        echo s > $D/mob/control/snapshot; agrees mob $M/snapshots/s
        rows=$(cat $D/mob/scan/count)
        holds "$D/mob/scan/filter=ValueFilter(=,'substring:d41d8cd98f')/count" 0

        unmount; mv $DB/mobdir away; mount_store
        holds $D/mob/scan/count $rows
        fails 'cat $D/mob/scan/cells.tsv' 'mobdir.*d41d8cd98f.*missing'
        mentions $D/mob/scan/lost 'MOB file is missing'
        below $(wc -l < $D/mob/scan/salvage/cells.tsv) $(wc -l < expected/default.mob.tsv)
        echo > $D/mob/control/major_compact

        unmount; mkdir -p $DB/archive; cp -r away/data $DB/archive; mount_store
        agrees mob
        echo > $D/mob/control/major_compact
        unmount; rm -r $DB/archive/data/default/mob/$(ls away/data/default/mob); mount_store
        agrees mob
    "#
    ));
}
