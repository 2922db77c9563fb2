//! Editors and copying tools: a save is one version, and leaves nothing behind.

use crate::fixture::run;

#[test]
fn sed_adds_one_version() {
    run(r#"
        sed -i s/a/b/ $C
        busybox sed -i s/b/c/ $C
        always 'history_is $C a b c; lists $R cf:q'
    "#);
}

#[test]
fn sed_with_a_backup_keeps_the_history() {
    run(r#"
        sed -i s/a/b/ $C; sed -i.bak s/b/c/ $C
        always 'history_is $C a b c; lists $R cf:q cf:q.bak; holds $C.bak b'
        sed -i.bak s/c/d/ $C
        always 'history_is $C a b c d; lists $R cf:q cf:q.bak; holds $C.bak c'
    "#);
}

#[test]
fn a_cell_renamed_and_at_once_written_again_keeps_its_history() {
    run(r#"
        echo b > $C
        mv $C $C.old; echo c > $C
        always 'history_is $C a b c; holds $C.old b'
    "#);
}

#[test]
fn vim_adds_one_version_however_it_makes_its_backup() {
    run(r#"
        edit() { vim -u NONE -i NONE -N -es -c "set backupskip= $1" -c $2 -c wq $C; }
        edit '' s/a/b/
        edit backupcopy=yes s/b/c/
        edit backupcopy=no s/c/d/
        edit 'updatecount=1 swapfile' s/d/e/
        lists $R cf:q
        always 'history_is $C a b c d e; is "$(cut -f 2 $T/scan/cells.tsv | uniq)" cf:q'
    "#);
}

#[test]
fn vim_makes_a_new_cell() {
    run(r#"
        vim -u NONE -i NONE -N -es -c 'set backupskip=' -c 'call setline(1, "v")' -c wq $R/cf:new
        always 'history_is $R/cf:new v; lists $R cf:new cf:q'
    "#);
}

#[test]
fn perl_edits_in_place() {
    run(r#"
        perl -pi -e s/a/b/ $C
        always 'history_is $C a b; lists $R cf:q'
    "#);
}

#[test]
fn rsync_adds_one_version_and_then_has_nothing_to_send() {
    run(r#"
        mkdir -p rows/r1 rows/r2
        echo longer > rows/r1/cf:q; echo v > rows/r2/cf:q
        rsync -a $W/rows/ $T/rows/
        rsync -aci $W/rows/ $T/rows/ > changes
        exits 1 grep '^[<>]f' changes
        diff -r rows $T/rows
        always 'history_is $C a longer; history_is $T/rows/r2/cf:q v'
    "#);
}

#[test]
fn an_old_mtime_does_not_hide_a_copy() {
    run(r#"
        echo copied > f; touch -d 2001-01-01 f
        cp -p f $C; chmod 644 $C
        always 'history_is $C a copied'
    "#);
}

#[test]
fn rows_survive_a_trip_through_tar_and_cp() {
    run(r#"
        mkdir $T/rows/r2; echo v > $T/rows/r2/cf:p
        mkdir $D/untarred $D/copied
        tar cf rows.tar -C $T/rows .
        tar xf rows.tar -C $D/untarred/rows
        cp -a $T/rows/. $D/copied/rows/
        always 'diff -r $T/rows $D/untarred/rows; diff -r $T/rows $D/copied/rows'
    "#);
}

#[test]
fn a_temporary_file_never_reaches_the_store() {
    run(r#"
        for temporary in $(mktemp $R/tmpXXXXXX) $R/notes~; do
            echo scratch > $temporary
            holds $temporary scratch
        done
        holds $(cells) 'r1\tcf:q\ta\\n'
        remount
        lists $R cf:q
    "#);
}

#[test]
fn a_temporary_file_renamed_onto_a_cell_is_one_put() {
    run(r#"
        temporary=$(mktemp $R/tmpXXXXXX)
        echo draft > $temporary; echo b > $temporary
        mv $temporary $C
        always 'history_is $C a b; lists $R cf:q'
    "#);
}

#[test]
fn a_mistyped_column_never_swallows_data() {
    run(r#"
        echo v > f
        refused 'echo v > $R/name' 'family:qualifier'
        refused 'cp f $R/name' 'family:qualifier'
        refused 'touch $R/.hidden'
        refused 'echo v > $R/:q'
        echo v > $R/draft~
        refused 'mv $R/draft~ $R/name'
        refused 'mv $R/draft~ $R/nofamily:q' 'unknown family'
        holds $R/draft~ v
    "#);
}
