//! Past a limit the refusal names it, and takes little memory however large the input is.

use crate::fixture::run;

const CAPPED: &str = r#"
        remount -o memory=64M
        stays_small() { below $(awk '/VmHWM/ { print $2 }' /proc/$PID/status) 300000; holds $C a; }
        export endless='tr "\0" x < /dev/zero'
"#;

#[test]
fn input_that_never_ends_is_refused_wherever_it_is_written() {
    run(&[CAPPED, r#"
        for file in $C $R/cf:q~ $T/{put,delete,incr,schema,control/split,import/{a.csv,a.jsonl,cells.tsv}} $M/control/shell; do
            echo "$file"
            refused "$endless > $file" 'limit'
            stays_small
            remount -o memory=64M
        done
        refused "{ echo id,v; echo 1,'\"'; yes; } > $T/import/a.csv" 'limit'
        refused "tr '\0' , < /dev/zero > $T/import/a.csv" 'fields'
        refused "truncate -s 1T $C" 'limit'
        refused "echo x | dd of=$C bs=1 seek=1T conv=notrunc" 'limit'
        stays_small
    "#].concat());
}

#[test]
fn a_small_file_that_decompresses_to_a_huge_one_is_refused() {
    run(&[CAPPED, r#"
        head -c 2G /dev/zero | tr '\0' x | zstd -1 > a.csv.zst
        python3 - <<'END'
        import pyarrow as pa, pyarrow.parquet as pq, zipfile
        pq.write_table(pa.table({"id": ["k"], "v": ["x" * 400_000_000]}), "a.parquet", compression="zstd", write_statistics=False)
        with zipfile.ZipFile("a.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book, book.open("xl/sharedStrings.xml", "w") as part:
            for _ in range(600):
                part.write(b"<si><t>xyz</t></si>" * 55_000)
        END
        for file in a.*; do refused "cp $file $T/import/" 'limit'; done
        stays_small
    "#].concat());
}

#[test]
fn keys_filters_and_statements_have_limits() {
    run(&[
        CAPPED,
        r#"
        repeated() { head -c $1 /dev/zero | tr '\0' $2; }
        printf '%s\tcf:%s\tv\n' $(repeated 32767 k) $(repeated 65536 q) > $T/put
        refused "echo '$(repeated 32768 k)	cf:q	v' > $T/put" 'row key' 32767
        refused "echo 'k	cf:$(repeated 65537 q)	v' > $T/put" 'qualifier' 65536
        refused "echo $(repeated 128 f) >> $T/schema" 'family'
        nested() { echo "$(repeated $1 '(')KeyOnlyFilter()$(repeated $1 ')')"; }
        holds "$T/scan/filter=$(nested 60)/count" 2
        refused "cat '$T/scan/filter=$(nested 65)/count'" '64 levels'
        refused "cat '$T/scan/where=cf:q~(((x{99}){99}){99}){99}/count'" 'limit'
        rejects "scan 't', FILTER => '$(nested 40000)'" 65535
        rejects "get $(repeated 40000 '[')" 'nested'
                patterns=$(for _ in $(seq 60); do echo -n "ValueFilter(=,'regexstring:((x{99}){99}){10}') OR "; done)
        rejects "scan 't', FILTER => \"$patterns KeyOnlyFilter()\"" 'limit'
        refused "yes NUMREGIONS=100000 SPLITALGO=HexStringSplit > $T/control/split" 100000
        refused "echo cf VERSIONS=$(repeated 100000 a) > $T/schema" 'aaa\.\.\.'
        refused "echo NUMREGIONS=4000000000 SPLITALGO=HexStringSplit > $T/control/split" 100000
        stays_small
    "#,
    ]
    .concat());
}

#[test]
fn open_results_and_temporary_files_are_counted() {
    run(r#"
        load 30000
        unmount; (ulimit -n 256; cellfs mount $DB $M); detached $M
        cat > hold.py <<'END'
        import itertools, os, sys
        held = []
        try:
            for n in itertools.count():
                held.append(open(sys.argv[1].format(n)))
        except OSError:
            os.system("echo b > $C && echo > $T/control/flush && cat $M/errors > reasons")
            print(len(held))
        END
                        for path in $(ls -d $(region)/cf/* | grep _SeqId_) $T/{scan,stream}/offset={}/cells.tsv; do

            is $(python3 hold.py "$path") 32
            mentions reasons '32 results .*are open'
            eventually cat $T/scan/count
        done
                holds $C b
        head -c 10M /dev/zero > $R/cf:large
        is $(python3 hold.py $R/cf:large) 102
        mentions reasons 'open files hold'
        made=0
        while echo x > $R/$made~; do below $((made += 1)) 2000; done
        is $made 1000
        mentions $M/errors temporary
        cellfs umount $M
    "#);
}

#[test]
fn keys_and_values_put_no_control_code_on_a_terminal_and_forge_no_line() {
    run(r#"
        nasty='\x1B[2J\xC2\x9B\x07\r\n2030-01-01T00:00:00Z\t1\tforged\t'
        escaped=$(printf %b "$nasty" | perl -0pe 's/\W/sprintf "%%%02X", ord $&/ge')
        echo "$nasty	cf:$nasty	$nasty" > $T/put
        echo "$nasty" > $T/control/split
        printf %b "id,v\n\"$nasty\",1\n\"$nasty\",2\n" > bad.csv
        for command in "cp bad.csv $T/import/" "cat $T/scan/sum=cf:$escaped" "cat $T/scan/columns=$escaped/keys" \
            "cat $T/scan/filter=$escaped/keys" "echo > $R/$escaped:q" "mkdir $D/$escaped" "cat bad.csv > $T/schema" \
            "cat bad.csv > $T/control/snapshot" "cat bad.csv > $M/control/shell" "cellfs import $M t bad.csv"; do
            echo "$command"; exits 1 bash -c "$command" 2>> shown
        done
        exits 1 mkdir $D/"$(printf %b "$nasty")" 2> /dev/null
        {
            find $T/rows
            cat $T/scan/{cells.{tsv,jsonl},rows.{tsv,jsonl},table,keys} $T/{regions,*/region,import/bad.csv.failed} $M/{errors,control/shell}
            hb "scan 't'" "scan 't', FORMATTER => 'toString'" "list_regions 't'" "get_splits 't'"
            cellfs hbck $M
            for file in $(store_files); do cellfs hfile $file; done
            cellfs wal $DB/WALs/*
        } >> shown
        is "$(grep -aP '[\x00-\x08\x0b-\x1f\x7f]|\xc2[\x80-\x9f]|^2030' shown | head -n 3 | cat -v)" ''
        is "$(awk -F '\t' '{ print NF }' $M/errors | sort -u)" 4
        below 10 $(wc -l < $M/errors)
    "#);
}
