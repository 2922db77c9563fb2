//! `cellfs scan`, `import` and `export`, each at a mount point, a mounted store and a bare store.

use crate::fixture::run;

/// Runs `checks` with `$P` as each kind of place, and `$N` as a name that is new each time.
#[track_caller]
fn at_each_place(set_up: &str, checks: &str) {
    run(&format!(
        r#"
        {set_up}
        # says STATUS PATTERN COMMAND...   in one line on standard error
        says() {{ exits $1 "${{@:3}}" > out 2> err; mentions err "$2"; is $(wc -l < err) 1; }}
        checks() {{
            export P=$1 N=$2; echo "checking at: $N" >> $CASE/log
            {checks}
        }}
        checks $M point; checks $DB mounted; unmount; checks $DB bare
        "#
    ));
}

#[test]
fn scan_prints_what_the_tree_shows() {
    at_each_place(
        r#"load 30000; for format in rows.{csv,parquet} cells.tsv keys count; do cp $T/scan/$format $format; done"#,
        r#"
        for format in rows.{csv,parquet} cells.tsv keys count; do cellfs scan $P t $format | cmp - $format; done
        holds <(cellfs scan $P default:t start=k0000007 limit=2 rows.csv) row,cf:v k0000007,7 k0000008,8
        holds <(cellfs scan $P hbase:namespace keys) default hbase
        cellfs scan $P t cells.tsv 2> err | head -n 1 > /dev/null; holds err
        "#,
    );
}

#[test]
fn a_segment_may_hold_a_slash_and_be_long() {
    at_each_place(
        r#"long=$(printf %0900d 7); printf '%s\tcf:q\tv\n' a/b/c a/c 'a b' $long > $T/put"#,
        r#"
        holds <(cellfs scan $P t prefix=a/b keys) a/b/c
        holds <(cellfs scan $P t prefix=a%20 keys) 'a b'
        holds <(cellfs scan $P t prefix=$long count) 1
        if [ $N = bare ]; then holds <(cellfs scan $P t start=a$(printf %09000d 0) keys) r1
        else says 1 'longer than' cellfs scan $P t start=a$(printf %09000d 0) keys; fi
        "#,
    );
}

#[test]
fn scan_says_why_it_failed() {
    at_each_place(
        r#"unmount; flip_byte $(store_files) 45; mount_store"#,
        r#"
        says 1 'damaged at byte' cellfs scan $P t keys
        says 1 'no table nope' cellfs scan $P nope keys
        says 1 'no table no:t' cellfs scan $P no:t keys
        says 1 'cannot write' bash -c 'cellfs scan $P hbase:meta keys > /dev/full'
        says 2 'whole number' cellfs scan $P t limit=ten keys
        says 2 'no segment' cellfs scan $P t .. keys
        says 2 'no format' cellfs scan $P t limit=1
        says 2 'directory' cellfs scan $P t rows
        exits 2 cellfs scan $P t
        exits 2 cellfs scan $P a/b keys
        "#,
    );
}

#[test]
fn a_place_that_is_none_is_named_and_left_alone() {
    run(r#"
        mkdir other; printf 'id,q\nr,v\n' > other/x.csv
        fails 'cellfs scan missing t keys' 'missing' 'No such file'
        fails 'cellfs export missing out' 'missing'
        fails 'cellfs import other t other/x.csv' 'not a cellfs store'
        fails 'cellfs import $M/data t other/x.csv' 'inside a mount'
        fails 'cellfs import new t missing.csv' 'missing.csv'
        fails 'cellfs import new t other' 'Is a directory'
        lists . other; lists other x.csv
        kill_daemon
        fails 'cellfs scan $M t keys' 'has ended'
        holds <(cellfs scan $DB t keys) r1
        cellfs umount $M
        cellfs import $M t other/x.csv 2> err; mentions err 'nothing is mounted'
        fails 'cellfs mount $DB $M' 'would hide'
    "#);
}

#[test]
fn only_a_terminal_gets_a_progress_bar_and_it_gets_no_binary() {
    run(r#"
        numbered_rows 1000 > rows.tsv
        on_terminal() { TERM=xterm python3 -c 'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))' "$@" > seen; }
        on_terminal cellfs import $M t rows.tsv; mentions seen 'reading|storing'
        cellfs import $M t rows.tsv &> seen; holds seen
        exits 2 on_terminal cellfs scan $M t rows.parquet; mentions seen binary
    "#);
}

#[test]
fn readers_share_a_bare_store_and_change_no_byte_of_it() {
    run(r#"
        load 30000; echo b > $C; kill_daemon; cellfs umount $M
        store() { find $DB -printf '%p %T@\n' -type f -exec cksum {} \; | sort; }
        before=$(store)
        exec 3< <(cellfs scan $DB t cells.tsv); read -r _ <&3
        holds <(cellfs scan $DB t prefix=r rows.csv) row,cf:q r1,b
        cellfs export $DB out
        printf 'id,q\nr,v\n' > x.csv
        exits 1 cellfs import $DB t x.csv 2> err; mentions err 'in use'
        is $(wc -l <&3) 30001
        is "$(store)" "$before"
    "#);
}

#[test]
fn import_makes_what_is_missing() {
    at_each_place(
        r#"printf 'name,id\nlaoda,1/0\n' > people.csv; cp people.csv key=x.csv; numbered_rows 50000 > rows.tsv"#,
        r#"
        cellfs import $P $N:people people.csv key=id family=who
        holds <(cellfs scan $P $N:people rows.csv) row,who:name 1/0,laoda
        cellfs import $P $N rows.tsv; cellfs import $P $N key=x.csv
        holds <(cellfs scan $P $N count) 50001
        printf 'id,q\nr,v\n' | cellfs import $P piped$N - format=csv; holds <(cellfs scan $P piped$N keys) r
        cellfs import stores/$N t people.csv
        holds <(cellfs scan stores/$N t keys) laoda
        "#,
    );
}

#[test]
fn a_failed_import_says_why_and_leaves_nothing() {
    at_each_place(
        r#"{ numbered_rows 50000; printf 'k0000001\tagain\n'; } > twice.tsv; printf 'id,q\nr,"open' > cut.csv
        printf 'id,q\nr,v\n' | tee x.csv x.csv.part > x.doc"#,
        r#"
        for table in t new space:new; do
            says 1 'line 50002' cellfs import $P $table twice.tsv
            says 1 'quote' cellfs import $P $table cut.csv
            says 1 'format' cellfs import $P $table x.doc
            says 1 'format' cellfs import $P $table x.csv.part
        done
        says 1 'unknown family' cellfs import $P t x.csv family=nope
        says 1 'only be read' cellfs import $P hbase:meta x.csv
        says 2 'no segment' cellfs import $P t x.csv colour=red
        says 2 'format=csv' cellfs import $P t -
        holds <(cellfs scan $P t keys) r1
        lists $DB/data default hbase; lists $DB/data/default t
        "#,
    );
}

#[test]
fn an_interrupted_import_loads_nothing_though_its_input_then_ends() {
    at_each_place(
        "mkfifo pipe.tsv",
        r#"
        for step in 't INT 130' 'new INT 130' 'new TERM 143' 't KILL 137'; do
            read -r table signal status <<< $step
            cellfs import $P $table pipe.tsv 2> err & importer=$!
            exec 3> pipe.tsv
            numbered_rows 50000 >&3
            kill -s $signal $importer; exec 3>&-
            exits $status wait $importer
            [ $signal = KILL ] || mentions err 'nothing was loaded'
        done
        holds <(cellfs scan $P t keys) r1
        lists $DB/data/default t
        "#,
    );
}

#[test]
fn an_input_that_fails_part_of_the_way_loads_nothing() {
    run(r#"
        rm -r $R; flush; load 30000; unmount
        file=$(store_files | xargs ls -S | sed -n 1p)
        flip_byte $file $(($(grep -abo DATABLK $file | sed -n '40s/:.*//p') + 45))
        mount_store
        exits 1 cat $T/stream/cells.tsv > sound; test -s sound
        for place in $M bare; do
            exits 1 cellfs import $place copy $T/stream/cells.tsv 2> err; mentions err 'cannot read'
            exits 1 cellfs scan $place copy count 2> err; mentions err 'no table'
        done
    "#);
}

#[test]
fn many_small_imports_do_not_pile_up_files_in_a_bare_store() {
    run(r#"
        unmount
        for n in $(seq 60); do printf "id,q\nk$n,v\n" > x.csv; cellfs import $DB t x.csv; done
        holds <(cellfs scan $DB t count) 61
        below $(store_files | wc -l) 30
    "#);
}

#[test]
fn an_export_restores_every_version_and_option() {
    at_each_place(
        r#"seq -f $'r1\tcf:q\t%g' 9 > $T/put; printf '%s\tcf:%s\t%s\n' '\xFF\t' '\x00' '\n\\' > $T/put
        mkdir -p $M/data/LOST/empty $M/data/shop/orders; echo 'o TTL=30d COMPRESSION=ZSTD' > $M/data/shop/orders/schema
        numbered_rows 30000 > $M/data/shop/orders/import/rows.tsv"#,
        r#"
        cellfs export $P $N
        lists $N %4COST default shop; lists $N/default/t cells.tsv schema
        diff -r point $N
        says 1 'not empty' cellfs export $P $N
        if [ $N = bare ]; then
            DB=$W/restored; mount_store
            for dir in bare/*/*; do
                table=$M/data/${dir#bare/}; table=${table/\%4C/L}
                mkdir -p $table; cat $dir/schema > $table/schema; cp $dir/cells.tsv $table/import/
            done
            history_is $C a $(seq 9)
            cellfs export $M again; diff -r bare again
        fi
        "#,
    );
}

#[test]
fn an_export_names_what_it_lost_and_saves_the_rest() {
    at_each_place(
        r#"numbered_rows 30000 > rows.tsv; for table in torn shapeless; do cellfs import $M $table rows.tsv; done
        cp $D/torn/scan/cells.tsv whole; unmount
        file=$(store_files torn); flip_byte $file $(($(grep -abo DATABLK $file | sed -n '40s/:.*//p') + 45))
        truncate -s 7 $DB/data/default/shapeless/.tabledesc/.tableinfo*
        mount_store"#,
        r#"
        exits 3 cellfs export $P $N 2> err
        mentions err 'torn.*damaged' 'shapeless.*damaged'
        holds <(cut -f 1 $N/LOST) shapeless torn
        lists $N/default/t cells.tsv schema; lists $N/default/torn cells.tsv schema
        start=$(sed -n 2p $N/LOST | cut -f 2) stop=$(sed -n 2p $N/LOST | cut -f 3)
        sed "/^$start\t/,/^${stop%'\x00'}\t/{//!d}" whole | cmp - $N/default/torn/cells.tsv
        below $(wc -l < $N/default/torn/cells.tsv) 30000

        exits 3 cellfs scan $P torn salvage cells.tsv > out 2> err
        cmp out $N/default/torn/cells.tsv; mentions err "from '$start' up to.*damaged"; is $(wc -l < err) 1
        exits 0 cellfs scan $P torn salvage stop=$start count > out 2> err; holds err
        "#,
    );
}

#[test]
fn an_export_that_cannot_finish_is_marked_and_has_no_half_file() {
    run(r#"
        load 30000
        exits 1 bash -c 'trap "" XFSZ; ulimit -f 100; cellfs export $M out' 2> err
        mentions err 'cannot write' 'too large'
        mentions out/LOST 'did not finish'
        lists out/default/t
    "#);
}
