//! `scan/` and `stream/`.

use crate::fixture::run;

#[test]
fn segments_narrow_a_query_in_any_order() {
    run(r#"
        printf '%s\tcf:q\tv\n' a ab abc b ba c > $T/put
        always 'for kind in scan stream; do
            holds $T/$kind/keys a ab abc b ba c r1
            holds $T/$kind/start=ab/stop=ba/keys ab abc b
            holds $T/$kind/prefix=ab/keys ab abc
            holds $T/$kind/limit=2/start=aa/keys ab abc
            holds $T/$kind/start=aa/limit=2/keys ab abc
            holds $T/$kind/stop=abc/prefix=a/start=aa/keys ab
            holds $T/$kind/prefix=b/count 2
            holds $T/$kind/limit=3/count 3
        done'
    "#);
}

#[test]
fn a_query_that_finds_nothing_is_empty() {
    run(r#"
        for kind in scan stream; do
            holds $T/$kind/prefix=z/keys
            holds $T/$kind/prefix=z/cells.tsv
            holds $T/$kind/prefix=z/count 0
            holds $T/$kind/start=r1/stop=r1/count 0
        done
    "#);
}

#[test]
fn segment_values_take_escapes() {
    run(r#"
        printf '%s\tcf:q\tv\n' a/b a/c '\xFF' '\xFF\xFF' 北京 > $T/put
        holds $T/scan/prefix=a%2F/keys a/b a/c
        holds $T/scan/prefix=%FF/count 2
        holds $T/scan/prefix=北/keys 北京
    "#);
}

#[test]
fn a_limit_counts_rows_and_not_cells() {
    run(r#"
        echo b > $C; echo v > $R/cf:p
        printf 'r2\tcf:q\tv\n' > $T/put
        is "$(cut -f 1 $T/scan/limit=1/cells.tsv | xargs)" 'r1 r1 r1'
    "#);
}

#[test]
fn cells_tsv_has_every_version_newest_first() {
    run(r#"
        rm -r $R
        printf 'r\tcf:q\t%s\tv%s\n' 1 1 3 3 2 2 > $T/put
        printf 'r\tcf:p\t9\tline\\n\n' > $T/put
        always 'holds $T/scan/cells.tsv "r\tcf:p\t9\tline\\\\n" "r\tcf:q\t3\tv3" "r\tcf:q\t2\tv2" "r\tcf:q\t1\tv1"'
    "#);
}

#[test]
fn rows_have_the_newest_values_under_a_header_in_hbases_order() {
    run(r#"
        echo age >> $T/schema
        echo b > $C; echo 18 > $R/age:years
        printf 'r2\tcf:p\t18\n' > $T/put
        always 'for kind in scan stream; do
            holds $T/$kind/rows.csv row,age:years,cf:p,cf:q r1,18,,b r2,,18,
            holds $T/$kind/rows.tsv "row\tage:years\tcf:p\tcf:q" "r1\t18\t\tb" "r2\t\t18\t"
        done'
    "#);
}

#[test]
fn tsv_and_keys_escape_and_csv_quotes() {
    run(r#"
        rm -r $R
        printf '%s\tcf:q\t%s\n' 'a\tb' 'x\ty\r\\z\x01' c 'say "hi", twice' d 'two\nlines\n' e '\xFF\n' > $T/put
        holds $T/scan/keys 'a\\tb' c d e
        holds $T/scan/rows.tsv 'row\tcf:q' 'a\\tb\tx\\ty\\r\\\\z\\x01' 'c\tsay "hi", twice' 'd\ttwo\\nlines' 'e\t\\xFF\\n'
        holds $T/scan/start=c/stop=e/rows.csv row,cf:q 'c,"say ""hi"", twice"' 'd,"two\nlines"'
        mentions $T/scan/prefix=e/rows.csv '\\xFF'
    "#);
}

#[test]
fn text_output_is_valid_utf8_whatever_the_bytes() {
    run(r#"
        for byte in $(seq 0 255); do printf '\\x%02X\tcf:\\x%02X\t\\x%02X\n' $byte $byte $byte; done > $T/put
        for format in cells.tsv rows.tsv rows.csv keys; do iconv -f UTF-8 -t UTF-8 $T/scan/$format > /dev/null; done
    "#);
}

#[test]
fn only_a_readme_is_listed_and_it_names_the_formats() {
    run(r#"
        for dir in scan stream scan/prefix=r/limit=1; do
            lists $T/$dir README
            mentions $T/$dir/README cells.tsv rows.csv rows.tsv keys count
        done
    "#);
}

#[test]
fn a_bad_query_is_refused_with_its_reason() {
    run(r#"
        for kind in scan stream; do
            refused "cat \$T/$kind/limit=ten/keys" 'number'
            refused "cat \$T/$kind/colour=red/keys" 'segment'
            refused "cat \$T/$kind/rows.doc"
            refused "echo v > \$T/$kind/keys"
        done
    "#);
}

#[test]
fn a_scan_is_an_ordinary_file_of_true_size() {
    run(r#"
        numbered_rows 20000 > $T/import/rows.tsv
        cat $T/stream/rows.tsv > expected
        result=$T/scan/rows.tsv
        is $(stat -c %s $result) $(wc -c < expected)
        busybox cat $result | cmp - expected
        tar cf - -C $T/scan rows.tsv | tar xOf - | cmp - expected
        rsync $result copy; cmp copy expected
        tac $result | cmp - <(tac expected)
        python3 -c 'import mmap, sys; sys.stdout.buffer.write(mmap.mmap(0, 0, prot=mmap.PROT_READ))' < $result | cmp - expected
    "#);
}

#[test]
fn a_scan_is_whole_each_time_with_a_writer_running() {
    run(r#"
        printf 'z\tcf:q\t1\tlast\n' > $T/put
        (n=0; until [ -e stop ]; do printf 'k%d\tcf:q\tv\n' $((n += 1)); sleep 0.001; done > $T/put) &
        for _ in $(seq 30); do
            cp $T/scan/cells.tsv copy
            is "$(tail -n 1 copy)" $'z\tcf:q\t1\tlast'
            is "$(tail -n 1 $T/scan/cells.tsv)" $'z\tcf:q\t1\tlast'
            is "$(busybox cat $T/scan/cells.tsv | tail -n 1)" $'z\tcf:q\t1\tlast'
        done
        touch stop; wait $!
    "#);
}

#[test]
fn a_stat_and_the_open_after_it_get_one_snapshot() {
    run(r#"
        perl -e '
            ($result, $put) = @ARGV;
            @before = (stat $result)[1, 7];
            system(qq(printf "r2\tcf:q\tv\n" > $put)) == 0 or die;
            open F, $result or die $!;
            @after = (stat F)[1, 7];
            "@before" eq "@after" or die "inode and size went from @before to @after";
            print <F>' $T/scan/keys $T/put > read
        holds read r1
        holds $T/scan/keys r1 r2
    "#);
}

#[test]
fn a_later_command_sees_later_writes() {
    run(r#"
        for n in 2 3 4 5; do
            printf 'r%d\tcf:q\tv\n' $n > $T/put
            is $(cat $T/scan/count) $n
            is $(cat $T/stream/count) $n
        done
    "#);
}

#[test]
fn a_shell_that_reads_for_itself_sees_its_later_writes() {
    run(r#"
        for n in 2 3 4 5; do
            printf 'r%d\tcf:q\tv\n' $n > $T/put
            read -r count < $T/scan/count
            is $count $n
        done
    "#);
}

#[test]
fn a_stream_has_no_size_and_keeps_its_snapshot() {
    run(r#"
        numbered_rows 100000 > $T/import/rows.tsv
        is $(stat -c %s $T/stream/keys) 0
        cat $T/stream/keys > expected
        exec 3< $T/stream/keys
        dd bs=9 count=1 status=none <&3 > read
        rm -r $R $T/rows/k0099999; printf 'z\tcf:q\tv\n' > $T/put; flush
        cat <&3 >> read
        exec 3<&-
        cmp read expected
    "#);
}

#[test]
fn programs_that_try_to_seek_read_a_stream_without_complaint() {
    run(r#"
        numbered_rows 20000 > $T/import/rows.tsv
        is "$(head -n 1 $T/stream/keys 2>&1)" k0000000
        is "$(tail -n 1 $T/stream/keys 2>&1)" r1
        is "$(wc -c < $T/stream/keys 2>&1)" 180003
        is "$({ read -r first; read -r second; echo $first $second; } < $T/stream/keys 2>&1)" 'k0000000 k0000001'
        cp $T/stream/keys copy
        cmp copy $T/scan/keys
    "#);
}

#[test]
fn a_result_cannot_be_written_but_its_copy_can() {
    run(r#"
        for kind in scan stream; do
            cp $T/$kind/keys $kind
            is $(stat -c %A $kind | cut -c 3) w
            refused "echo x > $T/$kind/keys" 'only be read'
        done
    "#);
}
