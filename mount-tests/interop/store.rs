//! Real HBase on the files of a real mount.

use std::path::PathBuf;

use crate::{checker, fixture};

#[test]
#[ignore = "needs Java and HBase"]
fn hbase_reads_flushed_imported_and_compacted_files() {
    let out = tempfile::tempdir().unwrap();
    let script = r#"
        keep() { cp -n $(find $DB/data -type f -regex '.*/[0-9a-f]+\(_SeqId_[0-9]+_\)?') $OUT; }
        printf '北京\tcf:\t7\t\\x00\\xFF\nr1\tcf:q\t5\told\nr2\tcf:gone\tv\n' > $T/put
        rm $T/rows/r2/cf:gone $C@/5
        cp $T/*/cf/memstore unflushed; flush
        cellfs hfile $(store_files) | cmp - unflushed
        numbered_rows 60000 > rows.tsv; cp rows.tsv $T/import/
        cellfs hfile $T/*/cf/*SeqId* | cut -f 1,4 | cmp - <(tail -n +2 rows.tsv | sort)
        remount --read-only; keep
        remount; echo > $T/control/major_compact
        remount --read-only; keep
    "#;
    fixture::run(&format!("OUT={}\n{script}", out.path().display()));
    let files: Vec<PathBuf> = out.path().read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(files.len() >= 6, "three of the table's, and the catalog's: {files:?}");
    checker::assert_hbase_agrees(&files);
}

#[test]
#[ignore = "needs Java and HBase"]
fn hbase_bulk_loads_each_encoding_bloom_filter_and_codec() {
    fixture::run(
        r#"
        T=$D/all; mkdir $T in
        for family in {NONE,PREFIX,DIFF,FAST_DIFF,ROW_INDEX_V1}-{NONE,ROW,ROWCOL}-{NONE,GZ,SNAPPY,LZ4,ZSTD}; do
            IFS=- read -r encoding bloom codec <<< $family
            echo $family BLOCKSIZE=1K DATA_BLOCK_ENCODING=$encoding BLOOMFILTER=$bloom COMPRESSION=$codec >> families
            for row in $(seq 100); do printf 'r%d\t%s:q%d\tvalue-%d\n' $row $family $((row % 3)) $row; done >> lines
        done
        cat families > $T/schema; cat lines > $T/put; flush
        cp -r $DB/data/default/all/*/*-*-* in/
        start_hbase
        is "$(hbase_java BulkLoad $W/in $T/scan/cells.tsv)" '7500 7500'
    "#,
    );
}

#[test]
#[ignore = "needs Java and HBase"]
fn hbase_scans_snapshots_of_files_references_and_links() {
    fixture::run(
        r#"
        load 3000; echo b > $C; rm -r $T/rows/k0000007; echo plain > $T/control/snapshot
        echo > $T/control/split; echo c > $C; echo split > $T/control/snapshot
        echo > $T/control/major_compact; cut -f 1 $T/regions > $T/control/merge; echo merged > $T/control/snapshot
        mkdir $D/clone; echo plain > $D/clone/control/restore; echo linked > $D/clone/control/snapshot
        cat $M/snapshots/{plain,split,merged,linked}/scan/cells.tsv > ours
        unmount
        hbase_java ScanSnapshot $DB $W/restored plain split merged linked | diff - ours | head
    "#,
    );
}
