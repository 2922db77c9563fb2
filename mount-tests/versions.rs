//! Versions, timestamps and deletes, whose answers never depend on a flush.

use crate::fixture::run;

#[test]
fn the_versions_directory_resolves_but_is_not_listed() {
    run(r#"
        echo b > $C
        lists $R cf:q
        history_is $C a b
        for timestamp in $(timestamps $C); do is $(stat -c %.3Y $C@/$timestamp | tr -d .) $timestamp; done
    "#);
}

#[test]
fn writes_within_one_millisecond_are_each_a_version() {
    run(r#"
        for n in $(seq 100); do echo $n > $C; done
        always 'history_is $C a $(seq 100)'
    "#);
}

#[test]
fn a_write_at_a_timestamp_takes_its_place_in_history() {
    run(r#"
        echo old > $C@/1528188707239
        echo absent-before > $R/cf:new@/5
        echo replaced > $R/cf:new@/5
        always 'history_is $C old a; holds $C a; lists $R/cf:new@ 5; holds $R/cf:new replaced'
    "#);
}

#[test]
fn a_write_at_a_later_timestamp_shows_in_the_cell_at_once() {
    run(r#"
        holds $C a
        absent $R/cf:new
        echo much-longer | tee $C@/4000000000000 > $R/cf:new@/5
        is "$(stat -c %s $C $R/cf:new)" $'12\n12'
        holds $C much-longer
    "#);
}

#[test]
fn a_write_is_the_newest_whatever_the_clock_says() {
    run(r#"
        echo future > $C@/4000000000000
        echo b > $C
        flush
        echo c > $C
        printf 'r1\tcf:q\td\n' > $T/put
        printf 'id,q\nr1,e\n' > $T/import/e.csv
        always 'history_is $C a future b c d e'
    "#);
}

#[test]
fn a_write_just_after_a_delete_is_visible() {
    run(r#"
        for n in $(seq 100); do
            rm $C; echo $n > $C
            is "$(< $C)" $n
        done
        always 'history_is $C 100'
    "#);
}

#[test]
fn a_name_that_is_no_timestamp_is_refused() {
    run(r#"
        for name in yesterday -1 1.5 99999999999999999999; do refused "echo v > \$C@/$name"; done
    "#);
}

#[test]
fn rm_of_a_cell_deletes_all_its_versions() {
    run(r#"
        echo b > $C; flush; echo c > $C; echo future > $C@/4000000000000
        echo other > $R/cf:other
        rm $C
        always 'absent $C; lists $R cf:other; holds $(cells) "r1\tcf:other\tother\\\\n"'
    "#);
}

#[test]
fn rm_of_a_version_deletes_only_that_one() {
    run(r#"
        echo b > $C; flush; echo c > $C; echo longest > $C
        set -- $(timestamps $C)
        rm $C@/$2 $C@/$4
        is $(stat -c %s $C) 2
        always 'history_is $C a c; holds $C c'
    "#);
}

#[test]
fn rm_of_the_only_version_deletes_the_cell() {
    run(r#"
        holds $C a
        rm $C@/$(timestamps $C)
        always 'absent $C; holds $T/scan/count 0'
    "#);
}

#[test]
fn rm_r_deletes_a_row() {
    run(r#"
        echo other >> $T/schema
        echo v > $R/other:q; flush; echo v > $R/cf:p
        rm -r $R
        always 'absent $R; lists $T/rows; holds $T/scan/count 0'
    "#);
}

#[test]
fn a_delete_hides_only_what_was_written_before_it() {
    run(r#"
        echo b > $C
        cp $T/scan/cells.tsv cells.tsv
        rm -r $R
        cp cells.tsv $T/import/
        always 'cmp cells.tsv $T/scan/cells.tsv'
        rm -r $R
        cat cells.tsv > $T/put
        always 'cmp cells.tsv $T/scan/cells.tsv'
    "#);
}

#[test]
fn a_version_pushed_past_the_limit_never_returns() {
    run(r#"
        echo 'one VERSIONS=1' >> $T/schema
        echo first > $R/one:q@/1; flush
        echo second > $R/one:q@/2
        rm $R/one:q@/2
        always 'absent $R/one:q'
    "#);
}

#[test]
fn deleting_the_newest_of_three_uncovers_no_fourth() {
    run(r#"
        echo three >> $T/schema
        for n in 1 2 3 4; do echo $n > $R/three:q@/$n; done
        rm $R/three:q@/4
        always 'history_is $R/three:q 2 3'
    "#);
}
