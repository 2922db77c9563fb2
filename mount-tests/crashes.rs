//! `kill -9` of the daemon loses nothing that was acknowledged, and leaves nothing half done.

use crate::fixture::{run, run_for};
use crate::setting;

#[test]
fn kills_during_writes_lose_no_acknowledged_write() {
    let rounds = setting("CELLFS_KILLS", 100);
    run_for(
        300 + 3 * rounds,
        &r#"
        echo log >> $T/schema
        # Writes until it fails, and prints each cell that was acknowledged. A value repeats its key.
        cat > writer.pl <<'END'
        ($how, $round) = @ARGV;
        $| = 1;
        open PUT, ">", "$ENV{T}/put" or exit if $how eq "put";
        for ($n = 1; ; $n++) {
            $key = "$round-$how-$n";
            $line = "$key\tcf:q\t" . $key x 20 . "\n";
            if ($how eq "put") {
                syswrite PUT, $line or exit;
                select undef, undef, undef, 0.0002;
            } elsif ($how eq "cell") {
                $row = "$ENV{T}/rows/$key";
                mkdir $row and open F, ">", "$row/cf:q" and syswrite F, $key x 20 and close F or exit;
            } else {
                open F, ">>", "$ENV{R}/log:$round" and syswrite F, "$n\n" and close F or exit;
            }
            print $line;
        }
        END
        check_cells() {
            cut -f 1,2,4 $T/stream/$1/cells.tsv | sort > stored
            is "$(sort "${@:2}" | comm -23 - stored | head -n 3)" ''
            perl -ne '/^(\S+)\tcf:q\t\1{20}$/ or die "torn: $_"' stored
        }
        check_appends() {
            local stored=$(wc -l < $R/log:$1) acknowledged=$(wc -l < append.$1)
            seq $stored | cmp - $R/log:$1
            [ $stored = $acknowledged ] || is $stored $((acknowledged + 1))
        }

        RANDOM=1
        for round in $(seq ROUNDS); do
            writers=()
            for how in cell put append; do perl writer.pl $how $round > $how.$round & writers+=($!); done
            (while sleep 0.0$((RANDOM % 9 + 1)) && flush; do :; done 2> /dev/null) & writers+=($!)
                        # Splits, compactions and scans are cut short too.
            (while sleep 0.0$((RANDOM % 9 + 1)) && { ((round % 10)) || echo $round-d > $T/control/split; } &&
                echo > $T/control/compact && cat $T/stream/count; do :; done &> /dev/null) & writers+=($!)
            eventually test -s cell.$round -a -s put.$round -a -s append.$round
            sleep 0.0$((RANDOM % 10))$((RANDOM % 10))
            kill_daemon
            wait ${writers[@]}
            mount_store -o memory=64M
            check_cells prefix=$round- cell.$round put.$round
            check_appends $round
        done
        check_cells stop=a cell.* put.*
        for round in $(seq ROUNDS); do check_appends $round; done
                below 0 $(store_files | wc -l)
        echo deep > $M/control/hbck
    "#
        .replace("ROUNDS", &rounds.to_string()),
    );
}

#[test]
fn a_kill_during_an_import_loads_all_or_nothing() {
    run(r#"
        numbered_rows 100000 > rows.tsv
        for delay in 0 0.01 0.02 0.03 0.05 0.07 0.1 0.15 0.2 0.3; do
            table=$D/after$delay
            mkdir $table
            cp rows.tsv $table/import/ & copy=$!
            sleep $delay
            kill_daemon
            if wait $copy; then allowed='100000'; else allowed='0|100000'; fi
            mount_store
            mentions $table/scan/count "^($allowed)$"
        done
    "#);
}

#[test]
fn a_kill_during_moves_leaves_the_row_whole_under_one_name() {
    run(r#"
        echo b > $C; echo v > $R/cf:p
        cut -f 2- $T/scan/cells.tsv > expected
        for round in $(seq 10); do
            perl -e 'chdir shift; ($from) = <*>; $from++ while rename $from, ++($to = $from)' $T/rows & mover=$!
            sleep 0.05
            kill_daemon; wait $mover; mount_store
            holds $T/scan/count 1
            cut -f 2- $T/scan/cells.tsv | cmp - expected
        done
    "#);
}

#[test]
fn a_kill_during_recovery_loses_nothing() {
    run(r#"
        seq -f $'k%g\tcf:q\tv' 200000 > $T/put
        kill_daemon
        for delay in 0.005 0.01 0.02 0.05 0.1 0.2; do
            cellfs mount $DB $M --foreground & PID=$!
            sleep $delay
            kill_daemon
        done
        mount_store
        holds $T/scan/count 200001
    "#);
}

#[test]
fn a_family_that_syncs_every_write_works_like_any_other() {
    run(r#"
        echo 'safe DURABILITY=FSYNC_WAL' >> $T/schema
        echo v > $R/safe:q
        always 'mentions $T/schema "^safe .*DURABILITY=FSYNC_WAL"; holds $R/safe:q v'
    "#);
}
