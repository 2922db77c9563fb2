//! The ways in to the shell: `cellfs shell` with a script or on a terminal, and `control/shell`.

use crate::fixture::run;

#[test]
fn a_failed_statement_stops_a_script_with_its_line_and_cause() {
    run(r#"
        printf '%s\n' "create 'u', 'f' # first" '' "put 'u', 'a'," "  'f:q', 1" "put 'none', 'r', 'f:q', 1" "put 'u', 'b', 'f:q', 1" > script
        for way in "$M script" 'bare script' 'piped - < script' 'given -c "$(cat script)"'; do
            eval "exits 1 cellfs shell $way" > printed 2> reason
            holds reason 'cellfs: line 5: there is no table none'; mentions printed 'Created table u'
            holds <(cellfs scan ${way%% *} u keys) a
        done
        printf '%s\n' "put 't', 'r', 'cf:q', 1" '(1..9).each { |i| list }' > ruby
        refused 'cellfs shell $M ruby' 'line 2: the expression'
        fails 'cellfs shell $M -c list -c bogus' "line 2: 'bogus' is not a command"
        exits 7 cellfs shell $M -c 'exit 7; bogus'; echo $'quit\nbogus' | cellfs shell $M
    "#);
}

#[test]
fn a_scan_streams_and_ends_quietly_with_its_pipe() {
    run(r#"
        load 200000
        cellfs shell $M -c "scan 't'" | head -n 2 > printed; is $(wc -l < printed) 2
        is "$(hb "scan 't'" | tail -n 1)" '200001 row(s)'
        unmount; before=$(find $DB -printf '%p %T@\n' | cksum)
        is "$(cellfs shell $DB -c "count 't'" | tail -n 1)" '=> 200001'
        is "$(find $DB -printf '%p %T@\n' | cksum)" "$before"
    "#);
}

#[test]
fn a_script_runs_to_its_end_when_the_reader_of_its_output_has_gone() {
    run(r#"
        load 20000
        printf '%s\n' "scan 't'" "disable_all 't'" y "enable 't'" "incr 't', 'c', 'cf:n'" 'exit 7' > script
        for way in script '< script'; do
            { status=0; eval "cellfs shell $M $way" || status=$?; echo $status > status; } | head -n 1 > /dev/null
            holds status 7
        done
        prints "get_counter 't', 'c', 'cf:n'" 'COUNTER VALUE = 2'; holds $M/errors
    "#);
}

#[test]
fn scripts_run_as_editors_save_them() {
    run(r#"
        printf '\xEF\xBB\xBF# 说明\r\nput "t", "r1", "cf:q", "北京";\r\nexit true\r\n' > utf8
        iconv -f UTF-8 -t UTF-16LE utf8 > utf16
        for way in utf8 '< utf8' utf16; do rm $C; eval "cellfs shell $M $way" > /dev/null; holds_bytes $C 北京; done
        exits 1 cellfs shell $M -c 'exit false'
        exits 1 cellfs shell $M < /dev/zero 2> reason; mentions reason statement
    "#);
}

#[test]
fn a_question_is_answered_by_the_script_or_standard_input_or_else_fails() {
    run(r#"
        hb "create 'a1', 'f'; create 'a2', 'f'; create 'a3', 'f'" "drop_all 'none'" y "delete_all_snapshot 'none'" y > /dev/null
        fails "cellfs shell $M -c \"disable_all 'a.'\" < /dev/null" 'line 1: .*y or n'
        fails "echo \"disable_all 'a.'\" | cellfs shell $M" 'line 1: .*y or n'
        fails "echo \"disable_all 'a.'; exit\" | cellfs shell $M" 'line 1: .*y or n'
        echo y | cellfs shell $M -c "disable_all 'a[13]'" -c list > /dev/null
        exits 1 cellfs shell $M -c "drop_all 'a.'" -c y > /dev/null 2> reason
        mentions reason '2 tables were dropped, and 1 were not: Table a2 is enabled'; lists $D a2 t
    "#);
}

#[test]
fn times_are_in_the_callers_zone() {
    run(r#"
        printf 'r\tcf:%s\t%s\tv\n' a 1798848000000 b 1798848001000 c 1798848001052 d 9000000000000000000 > $T/put
        is "$(TZ=CST-8 cellfs shell $M -c "get 't', 'r'" | grep -o 'timestamp=[^,]*' | cut -d= -f 2 | xargs)" \
            '2027-01-02T08:00 2027-01-02T08:00:01 2027-01-02T08:00:01.052 9000000000000000000'
    "#);
}

#[test]
fn many_short_commands_do_not_pile_up_files() {
    run(r#"
        unmount
        for n in $(seq 40); do cellfs shell $DB -c "put 't', 'k$n', 'cf:q', 'v'"; done > /dev/null
        below $(store_files | wc -l) 18; holds <(cellfs scan $DB t count) 41
    "#);
}

#[test]
fn the_control_file_runs_statements_and_reads_back_their_output() {
    run(r#"
        S=$M/control/shell
        { echo "put 't', 'r1',"; echo "'cf:q', 'b'"; printf "get 't', 'r1'"; } > $S
        holds_bytes $C b; mentions $S '^#  cf:q timestamp=.*, value=b$'; exits 1 grep -v '^#' $S
        cat $S > copy; cat copy > $S; history_is $C a b

        exec 3<> $S
        echo "incr 't', 'c', 'cf:n', 5" >&3; read -r line <&3; is "$line" 'COUNTER VALUE = 5'
        echo "exists 't'" >&3; cat <&3 > printed; mentions printed '^Table t does exist$'
        exec 3>&-

        printf '%s\n' "put 't', 'r', 'cf:q', 1" bogus > script
        refused 'cat script > $M/control/shell' "line 2: 'bogus'"; mentions $S "^# ERROR: line 2"
        refused "echo \"create 'u', 'f', SPLITS_FILE => '$W/script'\" > $S" 'opens no file'
        refused "touch $S"
        remount --read-only; echo list > $S; mentions $S '^# t$'; rejects "put 't', 'r', 'cf:q', 1" read-only
    "#);
}

#[test]
fn a_terminal_gets_completion_history_wrapping_and_survives_errors() {
    run(r#"
        printf '北京北京北京\tcf:q\t5\t%s\n' $(printf 'x%.0s' {1..30}) > $T/put
        XDG_STATE_HOME=$W/state TERM=xterm python3 - <<'END'
        import fcntl, os, pty, re, struct, termios
        def session(*steps, status=0):
            pid, terminal = pty.fork()
            if pid == 0:
                fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", 24, 40, 0, 0))
                os.execvp("cellfs", ["cellfs", "shell", os.environ["M"]])
            for keys, expected in (("", "cellfs:001> "), *steps):
                os.write(terminal, os.fsencode(keys))
                seen = b""
                while not re.search(expected.encode(), seen, re.S):
                    seen += os.read(terminal, 4096)
            if status == 0:
                os.write(terminal, b"\x04")
            assert os.waitpid(pid, 0)[1] == status << 8
        session(("set_output EPOCH => true\r", "002> "),
                ("bogus\r", "ERROR: 'bogus' is not a command.*003> "),
                ("scan 'open\r", r"004\* "), ("\x03", "005> "),
                ("sca\t 't', {STARTR\t => 's',\r", r"006\* "),
                ("}\r", " 北京北京北 column=cf:q, timestamp=5, va\r\n 京         lue=x{24}\r\n {12}x{6}\r\n.*007> "),
                ("disable_all 't'\r", r"y/n.*008> "), ("\x03", "009> "),
                ("is_enabled 't'\rlist ]\r", "=> true.*ERROR: line 1: expected.*011> "),
                ("exists 'hbase:m\t'\r", "Table hbase:meta does exist.*012> "))
        session(("\x1b[A\r", "Table hbase:meta does exist.*002> "))
        session(("\udcb1", "not UTF-8"), status=1)
        END
    "#);
}
