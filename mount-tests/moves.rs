//! `mv` of cells and rows.

use crate::fixture::run;

#[test]
fn a_cell_carries_its_versions() {
    run(r#"
        echo b > $C; flush; echo c > $C
        before=$(timestamps $C)
        mkdir $T/rows/r2
        mv $C $R/cf:p
        mv $R/cf:p $T/rows/r2/cf:moved
        always '
            history_is $T/rows/r2/cf:moved a b c
            is "$(timestamps $T/rows/r2/cf:moved)" "$before"
            holds $T/scan/keys r2
        '
    "#);
}

#[test]
fn a_row_carries_its_cells_and_their_versions() {
    run(r#"
        echo other >> $T/schema
        echo b > $C; flush; echo v > $R/other:q
        mv $R $T/rows/r2
        always 'lists $T/rows r2; history_is $T/rows/r2/cf:q a b; holds $T/rows/r2/other:q v'
    "#);
}

#[test]
fn a_moved_row_is_written_under_its_new_name() {
    run(r#"
        holds $C a
        mv $R $T/rows/r2
        echo b > $T/rows/r2/cf:q
        always 'absent $R; history_is $T/rows/r2/cf:q a b'
    "#);
}

#[test]
fn moving_there_and_back_changes_nothing() {
    run(r#"
        echo b > $C
        cp $T/scan/cells.tsv before
        mv $C $R/cf:p; mv $R/cf:p $C
        mv $R $T/rows/r2; mv $T/rows/r2 $R
        always 'cmp before $T/scan/cells.tsv'
    "#);
}

#[test]
fn onto_a_cell_it_is_one_put_and_the_target_keeps_its_history() {
    run(r#"
        echo x > $R/cf:source; echo y > $R/cf:source
        echo b > $C
        mv $R/cf:source $C
        always 'history_is $C a b y; lists $R cf:q'
    "#);
}

#[test]
fn a_move_that_must_not_replace_does_not() {
    run(r#"
        echo x > $R/cf:source
        mv -n $R/cf:source $C || true # Versions of mv differ on whether this is a failure.
        history_is $C a
        holds $R/cf:source x
    "#);
}

#[test]
fn a_move_that_would_lose_data_is_refused() {
    run(r#"
        mkdir $T/rows/r2; echo v > $T/rows/r2/cf:p
        refused 'mv -T $R $T/rows/r2' 'not empty|exists'
        refused 'mv $C $R/nofamily:q' 'unknown family'
        refused 'mv $C $R/typo' 'column'
    "#);
}

#[test]
fn a_move_to_another_table_is_refused_since_it_could_not_be_atomic() {
    run(r#"
        mkdir -p $D/other/rows/r
        refused 'mv $C $D/other/rows/r/' 'table'
        refused 'mv $R $D/other/rows/' 'table'
    "#);
}

#[test]
fn no_scan_sees_half_a_move() {
    run(r#"
        echo b > $R/cf:p
        (until [ -e stop ]; do mv $R $T/rows/r2; mv $T/rows/r2 $R; done) &
        for _ in $(seq 100); do
            is "$(cut -f 1 $T/stream/cells.tsv | uniq -c | awk '{ print $1 }')" 2
        done
        touch stop; wait $!
    "#);
}
