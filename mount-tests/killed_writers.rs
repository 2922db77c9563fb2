//! A writer that is killed stores nothing more, and only a process that wrote counts.

use crate::fixture::run;

#[test]
fn the_old_value_stands() {
    run(r#"
        exits 137 timeout -s KILL 1 perl -e 'open F, ">", shift; syswrite F, "half"; sleep 9' $C
        mentions $M/errors 'cf:q.*(killed|died)'
        always 'history_is $C a'
    "#);
}

#[test]
fn any_fatal_signal_counts() {
    run(r#"
        for signal in INT TERM HUP KILL; do
            export signal
            refused 'perl -e "open F, q(>), shift; syswrite F, q(half); kill q($signal), \$\$; sleep 9" $C' 'killed|died'
        done
    "#);
}

#[test]
fn a_new_cell_is_not_made() {
    run(r#"
        exits 137 perl -e 'open F, ">", shift; syswrite F, "half"; kill KILL => $$' $R/cf:new
        eventually test ! -e $R/cf:new
        always 'lists $R cf:q'
    "#);
}

#[test]
fn what_was_synced_before_stays() {
    run(r#"
        exits 137 perl -MIO::Handle -e '
            open F, ">", shift; syswrite F, "whole\n"; F->sync or die; syswrite F, "half"; kill KILL => $$' $C
        always 'history_is $C a whole'
    "#);
}

#[test]
fn later_writes_on_the_handle_fail() {
    run(r#"
        exec 3> $C
        exits 137 perl -e 'syswrite STDOUT, "half"; kill KILL => $$' >&3
        exits 1 echo more >&3
        exec 3>&-
        always 'history_is $C a'
    "#);
}

#[test]
fn a_killed_child_that_only_inherited_the_handle_drops_nothing() {
    run(r#"
        perl -e '
            open F, ">", shift; syswrite F, "one\n";
            fork or kill KILL => $$; wait;
            syswrite F, "two\n" or die $!; close F or die $!' $C
        history_is $C a $'one\ntwo'
    "#);
}

#[test]
fn a_finished_child_that_only_inherited_the_handle_stores_nothing() {
    run(r#"
        exits 137 perl -e 'open F, ">", shift; syswrite F, "half"; fork or exit; wait; kill KILL => $$' $C
        always 'history_is $C a'
    "#);
}

#[test]
fn a_writer_that_exits_without_closing_has_finished() {
    run(r#"
        exits 3 perl -MPOSIX -e 'open F, ">", shift; syswrite F, "whole\n"; POSIX::_exit 3' $C
        history_is $C a whole
    "#);
}

#[test]
fn a_write_from_one_thread_is_stored_by_the_close_in_another() {
    run(r#"
        python3 - $C <<'END'
        import os, sys, threading
        cell = os.open(sys.argv[1], os.O_WRONLY | os.O_TRUNC)
        writer = threading.Thread(target=os.write, args=(cell, b"whole\n"))
        writer.start()
        writer.join()
        os.close(cell)
        END
        crash_and_mount
        history_is $C a whole
    "#);
}

#[test]
fn put_keeps_whole_lines_and_drops_the_unfinished_one() {
    run(r#"
        exits 137 perl -e 'open F, ">", shift; syswrite F, "r2\tcf:q\twhole\nr3\tcf:q\tha"; kill KILL => $$' $T/put
        always 'lists $T/rows r1 r2'
    "#);
}

#[test]
fn an_import_loads_nothing() {
    run(r#"
        exits 137 perl -e 'open F, ">", shift; syswrite F, "id,v\nr2,x\n"; kill KILL => $$' $T/import/half.csv
        mentions $M/errors 'half.csv.*(killed|died)'
        always 'lists $T/rows r1'
    "#);
}
