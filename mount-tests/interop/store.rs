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
