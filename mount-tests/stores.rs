//! A store of every released format opens whole. `stores/make` made them.

use crate::fixture::run;

#[test]
fn a_store_of_each_format_version_opens_whole() {
    run(r#"
        test -e $PROJECT/mount-tests/stores/$(cat $DB/cellfs.version).tar.gz
        for archive in $PROJECT/mount-tests/stores/*.tar.gz; do
            unmount; rm -rf $W/*; tar xzf $archive
            DB=$W/db; mount_store
            always 'rm -rf found; cellfs export $M found; diff -r expected found
                cmp snapshot.tsv $M/snapshots/before/scan/cells.tsv; echo deep > $M/control/hbck'
            mentions found/shop/orders/cells.tsv 'only in the log' flushed imported
        done
    "#);
}

#[test]
fn a_newer_format_is_refused_by_name_and_left_alone() {
    run(r#"
        unmount
        echo 2 > $DB/cellfs.version
        before=$(find $DB -printf '%p %s %T@\n')
        for command in 'mount $DB $M' 'scan $DB t keys' 'repair $DB'; do fails "cellfs $command" 'format version 2'; done
        is "$(find $DB -printf '%p %s %T@\n')" "$before"
    "#);
}
