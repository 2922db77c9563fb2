//! Ctrl-C ends long work, other signals do not, and one caller's wait is nobody else's.

use crate::fixture::run;

/// A table, and a query that takes long on it: no automaton of a fair size matches `$slow`.
const SLOW: &str = r#"
        perl -e 'srand 1; print "id\tv\n";
            printf "k%05d\t%s\n", $_, unpack "b*", pack "C*", map rand 256, 1..125 for 1..20000' > bits.tsv
        cp bits.tsv $T/import/
        slow='cf:v~(?:[01]{1,2}){300}1[01]{99}(?:00|11){40}'
        # ends_by SIGNAL COMMAND...   the daemon stops the work, and says so
        ends_by() {
            local before=$(causes | wc -l)
            exits 124 timeout -s $1 ${AFTER:-0.3} env --default-signal "${@:2}" > /dev/null
            is "$(causes | tail -n +$((before + 1)) | sort -u)" 'interrupted by a signal'
        }
"#;

#[test]
fn ctrl_c_ends_a_long_scan_however_it_is_asked_for() {
    run(&[SLOW, r#"
                for signal in INT TERM HUP; do ends_by $signal cat "$T/scan/where=$slow/limit=1/rows.csv"; done
        ends_by INT cat "$T/stream/where=$slow/salvage/count"

        
        ends_by INT ls "$T/scan/where=$slow/rows"
        AFTER=1 ends_by INT python3 -c 'import sys; open(sys.argv[1]).read()' "$T/stream/where=$slow/limit=1/keys" 2> /dev/null
        ends_by INT cellfs shell $M -c "count 't', FILTER => \"ValueFilter(=, 'regexstring:${slow#*\~}')\""
        lists $DB/.tmp
        holds $T/scan/count 20001
    "#].concat());
}

#[test]
fn a_timer_ends_nothing_and_a_read_can_be_tried_again_after_ctrl_c() {
    run(&[
        SLOW,
        r#"
        cat > read.py <<'END'
        import os, signal, sys, threading
        number, path = getattr(signal, sys.argv[1]), sys.argv[2]
        signal.signal(number, lambda *_: None)
        threading.Timer(0.05, signal.pthread_kill, [threading.get_ident(), number]).start()
        print(open(path).read().strip() if path.endswith("count") else len(os.listdir(path)))
        END
        query="$T/stream/stop=k00600/where=${slow%\{40\}*}"
        expected=$(cat "$query/count")
        is $(python3 read.py SIGALRM "$query/count") $expected
        holds $M/errors
        is $(python3 read.py SIGINT "$query/count") $expected
        mentions $M/errors interrupted
    "#,
    ]
    .concat());
}

#[test]
fn ctrl_c_ends_a_compaction_and_a_wait_for_one_and_loses_nothing() {
    run(&[
        SLOW,
        r#"
        for copy in $(seq 3); do cp bits.tsv "$T/import/key={id}_$copy/"; done
        echo 'cf COMPRESSION=BROTLI' > $T/schema
        before=$(cksum < $T/stream/cells.tsv) files=$(store_files)
        ends_by INT sh -c 'echo > $T/control/major_compact'
        is "$(store_files)" "$files"

        echo > $T/control/major_compact & compaction=$!
        is_compacting() { [ -n "$(ls $DB/.tmp)" ]; }
        eventually is_compacting
        ends_by INT sh -c 'echo k1 > $T/control/split'
        wait $compaction
        starts_are
        always 'is "$(cksum < $T/stream/cells.tsv)" "$before"'
    "#,
    ]
    .concat());
}

#[test]
fn readers_that_stall_hold_up_nobody() {
    run(r#"
        load 200000
        for _ in $(seq 80); do
            exec {reader}< $T/stream/keys
            read -ru $reader key
        done
        mkfifo pipe; exec 3<> pipe
        cat $T/stream/cells.tsv > pipe & stalled=$!
        echo b > $C; flush
        echo k01 > $T/control/split; echo > $T/control/major_compact; echo t > $T/control/truncate
        holds $T/scan/count 0
        is $(wc -l <&$reader) 200000
        kill $stalled
        kill -TERM $PID; daemon_exits 0
    "#);
}
