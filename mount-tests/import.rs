//! Bulk loads through `import/`.

use crate::fixture::run;

#[test]
fn csv_and_tsv_load_by_copy_or_redirection() {
    run(r#"
        printf 'id,p,q\nc,1,2\nb,3,4\n' > people.csv
        cp people.csv $T/import/
        printf 'id\tp\tq\nd\t5\t6\n' > $T/import/more.tsv
        printf 'id,p,q\ne,7,8' | busybox cat > $T/import/unended.csv
        always 'holds $T/scan/rows.csv row,cf:p,cf:q b,3,4 c,1,2 d,5,6 e,7,8 r1,,a'
    "#);
}

#[test]
fn the_same_name_loads_again() {
    run(r#"
        for value in 1 2; do
            printf 'id,q\nr1,%s\n' $value > people.csv
            cp people.csv $T/import/
        done
        history_is $C a 1 2
    "#);
}

#[test]
fn csv_is_read_as_rfc_4180_says() {
    run(r#"
        printf 'id,q\r\n"a,b","say ""hi"""\r\nc,"two\nlines"\r\n北京, spaced \r\n' > $T/import/x.csv
        holds_bytes $T/rows/a,b/cf:q 'say "hi"'
        holds_bytes $T/rows/c/cf:q 'two\nlines'
        holds_bytes $T/rows/北京/cf:q ' spaced '
    "#);
}

#[test]
fn an_empty_field_stores_no_cell() {
    run(r#"
        printf 'id,p,q\nr1,1,\nr2,,\n' > $T/import/x.csv
        always 'holds $(cells) "r1\tcf:p\t1" "r1\tcf:q\ta\\\\n"'
    "#);
}

#[test]
fn a_bare_column_goes_to_the_only_family_or_to_info() {
    run(r#"
        printf 'id,name\nr,v\n' > x.csv
        mkdir $D/new
        cp x.csv $T/import/; cp x.csv $D/new/import/
        lists $T/rows/r cf:name
        lists $D/new/rows/r info:name
        echo second >> $T/schema
        refused 'cp x.csv $T/import/' 'family'
    "#);
}

#[test]
fn an_import_goes_straight_to_store_files_and_shows_at_once() {
    run(r#"
        flush
        holds $C a; absent $T/rows/r2
        printf 'id,q\nr1,much-longer\nr2,v\n' > $T/import/x.csv
        is $(stat -c %s $C) 11
        holds_bytes $T/rows/r2/cf:q v
        holds $(region)/cf/memstore
        always 'history_is $C a much-longer'
    "#);
}

#[test]
fn unflushed_writes_before_and_after_an_import_survive_a_crash() {
    run(r#"
        echo before > $R/cf:p
        printf 'id,q\nr1,imported\n' > $T/import/x.csv
        echo after > $C
        always 'history_is $C a imported after; holds $R/cf:p before'
    "#);
}

#[test]
fn every_output_format_reads_back() {
    run(r#"
        printf '%s\tcf:%s\t%s\n' 北京 q 'say "hi", twice' 'a\tb' p 'two\nlines' c q 'C:\\dir' > $T/put
        echo b > $C
        for format in rows.{csv,tsv,jsonl,parquet,xlsx} cells.{tsv,jsonl}; do
            copy=$D/${format/./_}
            mkdir $copy; cp $T/schema $copy/schema
            cp $T/scan/prefix=none/$format $copy/import/
            holds $copy/scan/count 0
            cp $T/scan/$format $copy/import/
            cmp $T/scan/${format%.*}.tsv $copy/scan/${format%.*}.tsv
        done
    "#);
}

#[test]
fn typed_output_reads_back_under_the_same_types() {
    run(r#"
        types=types=row:long+int,o:cents:long,o:rate:double,o:paid:bool
        mkdir $D/orders
        printf 'id,o:cents,o:rate,o:paid\n7+1,266,0.1,true\n7+-2,9007199254740993,2,false\n' > $D/orders/import/$types/x.csv
        for format in rows.{csv,tsv,jsonl,parquet,xlsx} cells.{tsv,jsonl}; do
            copy=$D/${format/./_}
            mkdir $copy
            cp $D/orders/scan/$types/$format $copy/import/$types/
            is "$(< $(cells $copy))" "$(< $(cells $D/orders))"
        done
    "#);
}

#[test]
fn a_backup_restores_any_bytes() {
    run(r#"
        for byte in $(seq 0 255); do printf '\\x%02X\tcf:\\x%02X\t\\x%02X\n' $byte $byte $byte; done > $T/put
        printf 'empty\tcf:\t\n' > $T/put
        mkdir $D/copy
        cp $T/scan/cells.tsv $D/copy/import/
        always 'cmp $T/scan/cells.tsv $D/copy/scan/cells.tsv'
    "#);
}

#[test]
fn a_backup_with_more_versions_than_the_family_keeps_is_refused() {
    run(r#"
        for value in b c d; do echo $value > $C; done
        cp $T/scan/cells.tsv cells.tsv
        mkdir $D/copy; echo cf > $D/copy/schema
        refused 'cp cells.tsv $D/copy/import/' 'versions'
    "#);
}

#[test]
fn a_malformed_record_is_refused_and_its_line_is_named() {
    run(r#"
        printf 'id,q\ngood,1\nbad,2,3\n' > fields.csv
        printf 'id,q\ngood,1\nbad,"never closed\n' > quote.csv
        printf 'id,q\ngood,1\n,2\n' > key.csv
        printf 'id\tq\ngood\t1\nbad\t2\t3\n' > fields.tsv
        for file in fields.csv quote.csv key.csv fields.tsv; do
            refused "cp $file \$T/import/" 'line 3'
            mentions $T/import/$file.failed 'line 3'
        done
    "#);
}

#[test]
fn a_repeated_key_is_refused() {
    run(r#"
        printf 'id,q\ntwice,1\nonce,2\ntwice,3\n' > x.csv
        refused 'cp x.csv $T/import/' 'twice'
        mentions $T/import/x.csv.failed twice 'line'
    "#);
}

#[test]
fn errors_come_from_write_so_that_a_shells_own_printf_fails() {
    run(r#"
        refused 'printf "id,q\nr,1,2\n" > $T/import/x.csv' 'line 2'
        refused 'printf "id,nofamily:q\nr,1\n" > $T/import/x.csv' 'unknown family'
        refused 'printf "id,q\ntwice,1\ntwice,2\n" > $T/import/x.csv' 'twice'
        refused 'printf "id,q\nr,1\n" > $T/import/x.doc' 'csv'
    "#);
}

#[test]
fn a_value_over_the_limit_is_refused() {
    run(r#"
        { printf 'id,q\ngood,1\nlarge,'; head -c 11M /dev/zero | tr '\0' x; echo; } > x.csv
        refused 'cp x.csv $T/import/' 'limit'
    "#);
}

#[test]
fn a_fault_at_the_end_of_a_large_file_loads_nothing() {
    run(r#"
        remount -o memory=64M
        numbered_rows 300000 > good
        { cat good; printf 'k0000007\tagain\n'; } > repeated.tsv
        { cat good; printf 'too\tmany\tfields\n'; } > malformed.tsv
        files=$(store_files)
        refused 'cp repeated.tsv $T/import/' 'k0000007'
        refused 'cp malformed.tsv $T/import/' 'line 300002'
        is "$(store_files)" "$files"
    "#);
}

#[test]
fn a_failed_first_import_gives_the_table_no_family() {
    run(r#"
        mkdir $D/new
        printf 'id,typo:q\ntwice,1\ntwice,2\n' > x.csv
        refused 'cp x.csv $D/new/import/' 'twice'
        holds $D/new/schema
    "#);
}

#[test]
fn each_programs_close_loads_what_it_added() {
    run(r#"
        { env printf 'id,q\nr2,v\n'; lists $T/rows r1 r2; env printf 'r3,v\n'; } > $T/import/x.csv
        always 'lists $T/rows r1 r2 r3'
    "#);
}

#[test]
fn no_reader_sees_half_an_import() {
    run(r#"
        numbered_rows 200000 > rows.tsv
        cp rows.tsv $T/import/ &
        while count=$(cat $T/stream/count); [ $count = 1 ] && kill -0 $! 2> /dev/null; do sleep 0.01; done
        [ $count = 1 ] || is $count 200001
        wait $!
        holds $T/stream/count 200001
    "#);
}

#[test]
fn a_part_gathers_from_many_writers_and_loads_at_its_rename() {
    run(r#"
        printf 'q,id\n' > $T/import/x.csv.part
        { env printf '1,a\n'; env printf '2,'; } >> $T/import/x.csv.part
        printf 'b\n' >> $T/import/x.csv.part
        lists $T/import README x.csv.part
        is $(stat -c %s $T/import/x.csv.part) 13
        holds $T/import/x.csv.part q,id 1,a 2,b
        lists $T/rows r1
        mv $T/import/x.csv.part $T/import/key=id/x.csv
        lists $T/import README
        absent $T/import/x.csv.part

        printf 'q,id\n3,c\n' > $T/import/key=id/x.csv.part
        mv $T/import/key=id/x.csv.part $T/import/x.csv
        printf 'id,q\nd,4\n' > $T/import/x.csv
        always 'lists $T/rows a b c d r1'
    "#);
}

#[test]
fn a_rename_that_fails_keeps_the_part_and_says_why() {
    run(r#"
        printf 'id,q\nk,1\nk,2' > $T/import/x.part
        refused 'mv $T/import/x.part $T/import/x.csv' 'line 3'
        refused 'mv $T/import/x.part $T/import/x.doc' 'names no format'
        mentions $T/import/x.csv.failed 'line 3' duplicates=last
        rm $T/import/x.doc.failed
        mv $T/import/x.part $T/import/y.part
        lists $T/import README x.csv.failed y.part
        mv $T/import/y.part $T/import/duplicates=last/x.csv
        holds_bytes $T/rows/k/cf:q 2
        lists $T/import README

        echo dropped > $T/import/x.part
        rm $T/import/x.part
        lists $T/import README
        is "$(find $DB -name 'scratch-*' -size 8c)" ''
    "#);
}

#[test]
fn a_part_whose_writer_was_killed_must_be_written_again() {
    run(r#"
        exits 137 bash -c 'exec > $T/import/x.part; printf "id,q\nk,cut"; kill -9 $$'
        refused 'mv $T/import/x.part $T/import/x.csv' 'killed'
        printf 'id,q\nk,whole\n' > $T/import/x.part
        mv $T/import/x.part $T/import/x.csv
        holds_bytes $T/rows/k/cf:q whole
    "#);
}

#[test]
fn rsync_loads_by_its_rename() {
    run(r#"
        printf 'q,id\n1,a\n' > x.csv
        rsync -a x.csv $T/import/key=id/
        rsync -a x.csv $T/import/key=id/
        history_is $T/rows/a/cf:q 1 1
        printf 'id,q\nb,1\nb,2\n' > x.csv
        refused 'rsync x.csv $T/import/' 'line 3'
        lists $T/import README x.csv.failed
    "#);
}

#[test]
fn an_import_across_many_regions_is_whole_or_absent() {
    run(r#"
        seq -f 'k%07g' 1000 1000 29000 > $T/control/split
        numbered_rows 30000 > rows.tsv
        { cat rows.tsv; printf 'k0029999\tagain'; } > late.tsv
        refused 'cp late.tsv $T/import/' 'k0029999'
        for delay in 0.05 0.15 0.3 0.6; do
            cp rows.tsv $T/import/ 2> /dev/null &
            copier=$!
            sleep $delay
            kill_daemon
            wait $copier || true
            mount_store
            [ $(rows_in $T) = 1 ] || is $(rows_in $T) 30001
        done
        cp rows.tsv $T/import/
        always 'is $(rows_in $T) 30001'
    "#);
}

#[test]
fn small_imports_do_not_pile_up_files() {
    run(r#"
        for n in $(seq 200); do
            printf 'id,q\nk%s,v\n' $n > $T/import/x.csv
            below $(store_files 2> /dev/null | wc -l) 20
        done
        is $(rows_in $T) 201
    "#);
}

#[test]
fn a_mistyped_option_is_explained_and_a_file_with_such_a_name_loads() {
    run(r#"
        printf 'id,v\nk,1\n' > day=31.csv
        cp day=31.csv $T/import/; holds $M/errors; holds_bytes $T/rows/k/cf:v 1
        refused 'cp day=31.csv $T/import/kye=id/' 'no option of an import'
    "#);
}

#[test]
fn the_reason_stays_last_in_errors_when_the_writer_removes_its_file() {
    run(r#"
        exits 1 python3 -c 'import sys, pyarrow, pyarrow.parquet
        pyarrow.parquet.write_table(pyarrow.table({"id": [1, 1], "v": [1, 2]}), sys.argv[1])' $T/import/x.parquet 2> /dev/null
        causes | tail -n 1 > last; mentions last 'also on row 1'; mentions $T/import/x.parquet.failed 'also on row 1'
    "#);
}
