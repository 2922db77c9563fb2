//! Roots that real HBase leaves behind, under settings that the sample root lacks. `SEED` gives other histories.

use crate::fixture::run;

#[track_caller]
fn with_root(settings: &str, last_step: &str, checks: &str) {
    run(&format!(
        r#"
        unmount
        SETTINGS='{settings}' start_hbase
        hbase_java FillRoot expected ${{SEED:-1}} {last_step}
        # is_whole PLACE [QUALIFIER]   but for the cells of that qualifier
        is_whole() {{
            rm -rf out; cellfs export $1 out 2> err; holds err
            sed -i "/:${{2:-none}}\t/d" out/*/*/cells.tsv expected/*
            for table in plain listed mob wide; do as_hbase_scanned out/default/$table/cells.tsv default.$table; done
        }}
        {checks}
        "#
    ));
}

const KILL_AND_SPLIT: &str = r#"
        $PROJECT/tools/hbase stop hbase; cp -r hbase/root root
        is_whole root
        cellfs adopt root db; cellfs shell db -c "major_compact 'plain'"
        cellfs shell db -c "major_compact 'mob'"; is_whole db
        for DB in root db; do
            mount_store -o memory=16M; as_hbase_scanned $D/wide/stream/cells.tsv default.wide
            for name in plain mob; do as_hbase_scanned $M/snapshots/$name/stream/cells.tsv snapshot.$name; done
            unmount
        done
        for form in edits hfiles; do
            cp -r root $form; hbase_java SplitLogs $W/$form $form
            is "$(find $form/WALs -type f)" ''; find $form -path "*/recovered.$form/*" -size +1 | grep -c .
        done
        is_whole edits
        # HBase itself drops tags as it writes these files, and with them each cell's own TTL.
        for file in $(find hfiles/data/default/plain -path '*/recovered.hfiles/[0-9a-f]*'); do
            is "$(cellfs hfile --meta $file | grep -c MAX_TAGS_LEN || true)" 0
        done
        is_whole hfiles ttl
"#;

#[test]
#[ignore = "needs Java and HBase"]
fn compressed_logs_are_replayed_before_and_after_hbase_splits_them() {
    let settings = "hbase.regionserver.wal.enablecompression=true hbase.regionserver.wal.value.enablecompression=true \
                    hbase.regionserver.wal.value.compression.type=lz4 hbase.hstore.checksum.algorithm=CRC32";
    with_root(settings, "", KILL_AND_SPLIT);
}

#[test]
#[ignore = "needs Java and HBase"]
fn a_cluster_that_stopped_cleanly_needs_no_logs() {
    with_root(
        "",
        "shutdown",
        r#"
        has_no_logs() { [ -z "$(find hbase/root/WALs -type f)" ]; }
        until has_no_logs; do sleep 0.2; done
        $PROJECT/tools/hbase stop hbase
        is_whole hbase/root
        "#,
    );
}
