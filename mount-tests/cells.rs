//! Reading and writing cell files: redirections, descriptors, appends and attributes.

use crate::fixture::run;

#[test]
fn a_missing_row_or_cell_is_absent() {
    run(r#"
        absent $T/rows/nobody
        absent $R/cf:nothing
        refused 'echo v > $T/rows/nobody/cf:q' 'No such file|nonexistent'
        lists $T/rows r1
    "#);
}

#[test]
fn an_empty_row_lives_in_memory_until_its_first_cell() {
    run(r#"
        mkdir $T/rows/empty $T/rows/filled $T/rows/removed
        lists $T/rows empty filled r1 removed
        lists $T/rows/empty
        holds $T/scan/keys r1
        echo v > $T/rows/filled/cf:q
        rmdir $T/rows/removed
        absent $T/rows/removed
        remount
        lists $T/rows filled r1
    "#);
}

#[test]
fn a_row_with_cells_is_neither_made_again_nor_removed_by_rmdir() {
    run(r#"
        refused 'mkdir $R' 'exists'
        refused 'rmdir $R' 'not empty'
        refused 'mkdir $R/cf:directory'
        refused 'echo v > $T/rows/file'
        refused 'ln -s cf:q $R/cf:link'
        refused 'ln $C $R/cf:link'
    "#);
}

#[test]
fn a_cell_holds_exact_bytes() {
    run(r#"
        perl -e 'print map { chr } 0..255 for 1..5000' > binary
        cp binary $R/cf:binary
        printf 'no newline' > $R/cf:bare
        printf 'two\n\n' > $R/cf:two
        always '
            cmp binary $R/cf:binary
            is $(stat -c %s $R/cf:binary) 1280000
            holds_bytes $R/cf:bare "no newline"
            holds $R/cf:two two ""
        '
    "#);
}

#[test]
fn a_new_cell_has_one_version_and_no_empty_one_before_it() {
    run(r#"
        for shell in bash dash 'busybox sh'; do
            $shell -c 'echo 1 > $R/cf:new'
            holds $R/cf:new 1
            history_is $R/cf:new 1
            rm $R/cf:new
        done
    "#);
}

#[test]
fn several_programs_behind_one_redirection_make_one_version() {
    run(r#"
        for shell in bash dash; do
            $shell -c '{ echo a; env echo b; env true; echo c; } > $C'
        done
        always "history_is \$C a $'a\nb\nc' $'a\nb\nc'"
    "#);
}

#[test]
#[ignore = "needs root, or sudo"]
fn a_daemon_that_cannot_see_its_callers_pids_makes_one_version_too() {
    run(r#"
        unmount
        as_root unshare --pid --fork --kill-child setpriv --reuid $(id -u) --regid $(id -g) --keep-groups \
            $CASE/bin/cellfs mount $DB $M --foreground &
        eventually test -e $M/status
        { echo a; env echo b; env true; echo c; } > $C
        history_is $C a $'a\nb\nc'
        cellfs umount $M
        wait $!
    "#);
}

#[test]
fn a_child_that_dies_of_sigpipe_holding_the_descriptor_loses_nothing() {
    run(r#"
        for shell in bash dash; do
            $shell -c '{ echo a; yes | head -1; echo c; } > $C 2>&1'
        done
        history_is $C a $'a\ny\nc' $'a\ny\nc'
    "#);
}

#[test]
fn each_close_stores_the_content_so_far_under_one_timestamp() {
    run(r#"
        exec 3> $C
        echo one >&3
        holds $C one
        first=$(timestamps $C)
        echo two >&3
        exec 3>&-
        is "$(timestamps $C)" "$first"
        always "history_is \$C a $'one\ntwo'"
    "#);
}

#[test]
fn an_open_that_was_overtaken_becomes_the_newest_again() {
    run(r#"
        exec 3> $C; echo a >&3; echo b > $C; echo z >&3; exec 3>&-
        always 'holds $C a z'
    "#);
}

#[test]
fn a_write_to_a_removed_cell_succeeds_and_does_not_bring_it_back() {
    run(r#"
        exec 3<> $C; rm $C; echo x >&3; exec 3>&-
        always 'absent $C'
    "#);
}

#[test]
fn fsync_adds_no_version_of_its_own() {
    run(r#"
        echo v | dd of=$C conv=fsync status=none
        sync $R $C $T
        always 'history_is $C a v'
    "#);
}

#[test]
fn a_reader_keeps_the_whole_value_that_it_opened() {
    run(r#"
        seq 100000 > long
        cp long $C
        exec 3< $C 4< $C
        head -c 10 <&3 > read
        echo short > $C
        cat <&3 >> read
        cmp read long
        rm $C
        cmp - long <&4
        exec 3<&- 4<&-
    "#);
}

#[test]
fn a_longer_value_is_read_whole_at_once() {
    run(r#"
        holds $C a
        echo much-longer > $C
        is $(stat -c %s $C) 12
        is $(busybox cat $C) much-longer
    "#);
}

#[test]
fn an_append_adds_to_the_value() {
    run(r#"
        echo foo > $C; echo bar >> $C
        echo first >> $R/cf:new
        always 'holds $C foo bar; holds $R/cf:new first'
    "#);
}

#[test]
fn appends_from_four_shells_are_all_kept_whole() {
    run(r#"
        echo log >> $T/schema
        for writer in 1 2 3 4; do
            (for n in $(seq 100); do echo "writer $writer line $n" >> $R/log:lines; done) &
            writers+=($!)
        done
        for pid in ${writers[@]}; do wait $pid; done
        for writer in 1 2 3 4; do seq -f "writer $writer line %g" 100; done | sort > expected
        always 'sort $R/log:lines | cmp - expected'
    "#);
}

#[test]
fn appends_through_two_open_descriptors_interleave() {
    run(r#"
        exec 3>> $C 4>> $C
        echo b >&3; echo c >&4; echo d >&3
        exec 3>&- 4>&-
        always 'holds $C a b c d'
    "#);
}

#[test]
fn truncating_or_touching_a_new_name_stores_an_empty_value() {
    run(r#"
        : > $C
        touch $R/cf:touched
        : > $R/cf:new
        for cell in $C $R/cf:touched $R/cf:new; do holds $cell; done
        stored() { [ $(wc -l < $T/stream/cells.tsv) = 4 ]; }
        eventually stored
        always 'history_is $C a ""; history_is $R/cf:touched ""; history_is $R/cf:new ""'
    "#);
}

#[test]
fn an_empty_value_never_lands_on_top_of_the_next_write() {
    run(r#"
        for n in $(seq 200); do
            : > $C
            echo $n > $C
            is "$(< $C)" $n
        done
        always 'holds $C 200'
    "#);
}

#[test]
fn a_write_in_place_changes_only_its_bytes() {
    run(r#"
        echo abcdef > $C
        printf XY | dd of=$C bs=1 seek=2 conv=notrunc status=none
        holds $C abXYef
        truncate -s 3 $C
        always 'history_is $C a abcdef abXYef abX'
    "#);
}

#[test]
fn opening_for_writing_without_a_write_adds_no_version() {
    run(r#"
        exec 3<> $C 4>> $C; exec 3>&- 4>&-
        always 'history_is $C a'
    "#);
}

#[test]
fn the_mtime_is_the_timestamp_and_attributes_change_nothing() {
    run(r#"
        timestamp=$(timestamps $C)
        before=$(stat -c '%a %u %.3Y' $C)
        is $(stat -c %.3Y $C | tr -d .) $timestamp
        chmod 400 $C; chown $(id -u):$(id -g) $C; touch -d 2001-01-01 $C; touch $C
        always 'is "$(stat -c "%a %u %.3Y" $C)" "$before"; is $(timestamps $C) $timestamp'
    "#);
}

#[test]
fn a_value_over_the_limit_is_refused_in_write() {
    run(r#"
        head -c $((10 << 20)) /dev/zero | tr '\0' x > largest
        { cat largest; echo; } > too-large
        refused 'cp too-large $C' 'limit'
        refused 'cat too-large > $R/cf:new' 'limit'
        refused 'printf "%s\n" "$(cat too-large)" > $C' 'limit'
        refused 'truncate -s 1T $C' 'limit'
        cp largest $C
        refused 'echo more >> $C' 'limit'
        always 'cmp largest $C; lists $R cf:q'
    "#);
}
