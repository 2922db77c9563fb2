//! The line file `incr`, and reading results back through a handle.

use crate::fixture::run;

#[test]
fn a_counter_is_exact_decimal_text() {
    run(r#"
        echo 18 > $R/cf:age; stat $R/cf:age > /dev/null
        printf 'r1\tcf:%s\t%s\n' age 982 sum 0.10 sum 0.2 debt -5 id 9007199254740993 zero -1.5 zero +1.5 > $T/incr
        is $(stat -c %s $R/cf:age) 4
        always 'history_is $R/cf:age 18 1000; history_is $R/cf:sum 0.10 0.30; holds_bytes $R/cf:debt -5
            holds_bytes $R/cf:id 9007199254740993; holds_bytes $R/cf:zero 0.0'
    "#);
}

#[test]
fn a_long_is_hbases_eight_bytes() {
    run(r#"
        exec 3<> $T/incr
        for step in '266 266' '-267 -1'; do
            printf 'r1\tcf:n\t%s\tlong\n' ${step% *} >&3
            read -r n <&3; is $n ${step#* }
        done
        exec 3>&-
        is $(cat $R/cf:n@/* | od -An -v -tx1 | tr -d ' \n') 000000000000010affffffffffffffff
    "#);
}

#[test]
fn a_new_table_takes_the_family() {
    run(r#"
        mkdir $D/hits
        printf 'home\tday:mon\t1\n' > $D/hits/incr
        holds_bytes $D/hits/rows/home/day:mon 1
    "#);
}

#[test]
fn a_write_with_one_bad_line_or_value_changes_nothing() {
    run(r#"
        printf 'r1\tcf:%s\t%s\n' big 79228162514264337593543950335 empty '' > $T/put
        printf 'r1\tcf:long\t9223372036854775807\tlong\n' > $T/incr
        bad() { printf "r1\tcf:good\t1\nr1\t$1\n" > lines; refused 'cat lines > $T/incr' "${@:2}"; }
        bad 'cf:q\t1' "cf:q of row 'r1'" 'no decimal number'
        bad 'cf:empty\t1' 'no decimal number'
        bad 'cf:long\t1' 'use long'
        bad 'cf:q\t1\tlong' '8 bytes'
        bad 'cf:big\t1' 'overflows'
        bad 'cf:big\t-0.5' 'overflows'
        bad 'cf:long\t1\tlong' 'overflows'
        bad 'cf:n\tone' 'line 2' 'not an amount'
        bad 'cf:n\t1e300' 'not an amount'
        bad 'cf:n\t0.5\tlong' 'whole number'
        bad 'cf:n\t1\tint' 'only be long'
        bad 'cf:n' 'found 2'
        bad 'cff:n\t1' 'unknown family'
    "#);
}

#[test]
fn writers_at_once_each_draw_numbers_of_their_own() {
    run(r#"
        draw='exec 3<> $T/incr; for _ in $(seq 100); do printf "r1\tcf:n\t1\n" >&3; read -r n <&3; echo $n; done'
        for shell in bash dash bash 'busybox sh'; do $shell -c "$draw" >> drawn & shells+=($!); done
        for pid in ${shells[@]}; do wait $pid; done
        sort -n drawn | cmp - <(seq 400)
        always 'holds_bytes $R/cf:n 400'
    "#);
}

#[test]
fn results_wait_their_turn_however_reads_and_writes_alternate() {
    run(r#"
        cat > script <<'END'
        add() { for _ in $(seq $1); do printf '%s\tcf:n\t1\n' $row; done >&3; }
        take() { for _ in $(seq $1); do read -r n <&3; echo $n; done; }
        row=$1; exec 3<> $T/incr
        add 3; take 1; add 2; take 2; head -n 1 <&3; add 1500; take 1400; add 1; cat <&3; cat <&3; add 1; take 1
        END
        for shell in bash dash; do $shell script $shell | cmp - <(seq 1507); done
        holds $T/incr
    "#);
}

#[test]
fn a_program_may_buffer_rewind_or_append() {
    run(r#"
        python3 - <<'END'
        import os
        path = os.environ["T"] + "/incr"
        for mode in ("r+b", "w+b", "a+b"):
            with open(path, mode) as file:
                for n in range(1, 20):
                    file.write(mode.encode() + b"\tcf:n\t1\n")
                    file.flush()
                    assert int(file.readline()) == n, mode
        handle = os.open(path, os.O_RDWR)
        for n in range(1, 20):
            os.pwrite(handle, b"rewound\tcf:n\t1\n", 0)
            assert int(os.pread(handle, 100, 0)) == n
        END
    "#);
}

#[test]
fn results_from_before_a_failure_can_still_be_read() {
    run(r#"
        exec 3<> $T/incr
        printf 'r1\tcf:n\t7\n' >&3
        exits 1 printf 'r1\tcf:q\t1\n' >&3
        read -r n <&3; is $n 7
        exits 1 cat <&3
        exec 3>&-
    "#);
}
