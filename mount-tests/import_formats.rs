//! Imports of the files that other programs write.

use crate::fixture::run;

#[test]
fn text_loads_from_pythons_csv_module_and_through_compressors() {
    run(r#"
        python3 - <<'END'
        import csv
        with open('x.csv', 'w', newline='', encoding='utf-8-sig') as file:
            csv.writer(file, quoting=csv.QUOTE_ALL).writerows([['id', 'q', 'p'], ['007', 'a,"b"\r\n北', '']])
        END
        gzip -k x.csv
        cp x.csv x.csv.gz $T/import/
        zstd < x.csv > $T/import/format=csv.zst/input
        value=$'a,"b"\r\n北'
        history_is $T/rows/007/cf:q "$value" "$value" "$value"
        lists $T/rows/007 cf:q
        head -c -1 x.csv.gz > cut.csv.gz
        refused 'cp cut.csv.gz $T/import/' 'cut short'
    "#);
}

#[test]
fn duckdbs_files_load_with_every_type_as_text() {
    run(r#"
        python3 - <<'END'
        import duckdb, os
        duckdb.sql(r"""copy (select 'k' id, true a, -1::tinyint b, 4294967295::uinteger c, 18446744073709551615::ubigint d,
            0.1::float e, 1e300::double f, -0.05::decimal(4,2) g, '12345678901234567890123456789.000000010'::decimal(38,9) h,
            date '1969-12-31' i, time '09:30:00.25' j, timestamp '2027-01-31 09:30' k, timestamptz '2027-01-31 09:30+08' l,
            timestamp_ns '1969-12-31 23:59:59.999999999' m, uuid '00112233-4455-6677-8899-aabbccddeeff' n, '\x00\xFF'::blob o,
            interval '14 months 2 days 1.5 seconds' p, null::int q, '北京' r) to '""" + os.environ['T'] + "/import/x.parquet'")
        duckdb.sql("copy (select 'k' id, [1, 2] tags) to 'nested.parquet'")
        many = "select format('m{:05}', range) id, if(range % 3 = 0, null, range) v, 'x' w from range(5000)"
        duckdb.sql(f"copy ({many}) to 'many.parquet' (row_group_size 2048, compression zstd)")
        duckdb.sql(f"copy ({many}) to 'many.jsonl'; copy ({many}) to 'many.csv'; copy ({many} limit 0) to 'none.parquet'")
        END
        cat $T/scan/prefix=k/cells.tsv | cut -f 4 > values
        holds values true -1 4294967295 18446744073709551615 0.1 1e300 -0.05 12345678901234567890123456789.000000010 \
            1969-12-31 09:30:00.25 2027-01-31T09:30:00 2027-01-31T01:30:00Z 1969-12-31T23:59:59.999999999 \
            00112233-4455-6677-8899-aabbccddeeff '\\x00\\xFF' P14M2DT1.5S 北京
        cp none.parquet $T/import/
        for format in parquet jsonl; do
            mkdir $D/$format; cp many.$format $D/$format/import/
            cmp <(tail -n +2 many.csv) <(tail -n +2 $D/$format/scan/rows.csv)
        done
        refused 'cat nested.parquet > $T/import/x.parquet' "'tags'" to_json
        refused 'cat many.parquet > $T/import/key=w/x.parquet' 'is also on row'
        refused 'cat many.csv > $T/import/x.parquet' 'no Parquet file'
        head -c -1 many.parquet > cut.parquet
        refused 'cp cut.parquet $T/import/' 'cut short'
    "#);
}

#[test]
fn duckdb_writes_large_files_straight_into_import() {
    run(r#"
        python3 - <<'END'
        import duckdb, os
        for number, name in enumerate(['x.csv', 'x.parquet', 'x.csv.gz', 'x.part']):
            rows = f"select '{number}_' || range id, repeat(md5(range::text), 10) v from range(20000)"
            options = '(row_group_size 2048)' if name == 'x.parquet' else ''
            duckdb.sql(f"copy ({rows}) to '{os.environ['T']}/import/{name}' {options}")
        END
        mv $T/import/x.part $T/import/x.csv
        is $(rows_in $T) 80001
    "#);
}

#[test]
fn a_data_frames_index_is_its_key() {
    run(r#"
        python3 - <<'END'
        import numpy, pandas
        frame = pandas.DataFrame({'id': ['a', 'b', 'c'], 'h': numpy.float16([1.5, 2, 'nan']), 'at': pandas.Timestamp('2027-01-31')})
        frame.to_parquet('plain.parquet', use_deprecated_int96_timestamps=True)
        frame.set_index('id').to_parquet('named.parquet')
        frame.set_index('id').rename_axis(None).to_parquet('unnamed.parquet')
        frame.iloc[[2, 0, 1]].to_parquet('shuffled.parquet')
        END
        refused 'cp shuffled.parquet $T/import/' key=id key=__index_level_0__
        at=2027-01-31T00:00:00
        for path in plain named unnamed key=id/shuffled; do
            name=${path#*/}; mkdir $D/$name; cp $name.parquet $D/$name/import/$path.parquet
            holds $D/$name/scan/rows.csv row,info:at,info:h a,$at,1.5 b,$at,2.0 c,$at,
        done
    "#);
}

#[test]
fn a_damaged_file_never_ends_the_daemon() {
    run(r#"
        python3 - <<'END'
        import os, pandas
        frame = pandas.DataFrame({'id': ['a', 'b'], 'v': [1, None]})
        frame.to_parquet('x.parquet', compression=None)
        whole, refused = open('x.parquet', 'rb').read(), 0
        for at in range(min(len(whole), 400)):
            try:
                with open(os.environ['T'] + '/import/family=cf/x.parquet', 'wb') as file:
                    file.write(whole[:at] + bytes([whole[at] ^ 0x0f]) + whole[at + 1:])
            except OSError as error:
                assert error.strerror in ('Invalid argument', 'Operation not supported'), (at, error)
                refused += 1
        assert refused > 50, refused
        END
        is $(status pid) $PID
    "#);
}

#[test]
fn workbooks_load_as_they_are_shown() {
    run(r#"
        python3 - <<'END'
        import datetime as dt, openpyxl, os, pandas
        values = [18, 1.5, 13800138000, '000111', True, dt.date(2027, 1, 31), dt.datetime(2027, 1, 31, 9, 30, 1),
                  dt.time(9, 30), dt.timedelta(hours=26), 'two\nlines']
        def save(name, *sheets):
            book = openpyxl.Workbook()
            for title, rows in zip('AB', sheets):
                sheet = book.create_sheet(title)
                for row in rows: sheet.append(row)
            book.save(name)
        save('types.xlsx', [[], [None, ' id ', *'abcdefghij'], [], [None, 'k', *values], [None, 'short', 1]])
        save('two.xlsx', [['id', 'q'], ['a', 1]], [['People'], ['id', 'q'], ['b', 2]])
        save('error.xlsx', [['id', 'q'], ['a', '#DIV/0!']])
        save('formula.xlsx', [['id', 'q'], ['a', '=1+1']])
        save('empty.xlsx')
        pandas.DataFrame({'id': ['p'], 'q': [3]}).to_excel(os.environ['T'] + '/import/x.xlsx', index=False)
        END
        holds_bytes $T/rows/p/cf:q 3
        cp types.xlsx empty.xlsx $T/import/
        cat $T/scan/prefix=k/cells.tsv | cut -f 4 > values
        holds values 18 1.5 13800138000 000111 true 2027-01-31 2027-01-31T09:30:01 09:30:00 26:00:00 'two\\nlines'
        lists $T/rows/short cf:a
        refused 'cat two.xlsx > $T/import/x.xlsx' 'A, B' sheet=
        refused 'cp two.xlsx $T/import/sheet=b/' 'row 2' skip=1
        cp two.xlsx $T/import/sheet=b/skip=1/
        holds_bytes $T/rows/b/cf:q 2
        refused 'cp error.xlsx $T/import/' 'row 2: field 2' DIV/0
        refused 'cp formula.xlsx $T/import/' 'row 2: field 2' formula
    "#);
}

#[test]
fn a_store_file_loads_across_regions_with_its_timestamps() {
    run(r#"
        load 3000; echo b > $C; echo > $T/control/flush; echo > $T/control/major_compact
        file=$(ls -d $(region)/cf/* | grep -v memstore)
        mkdir $D/copy; seq -f 'k%07g' 500 500 2500 > $D/copy/control/split
        cp $file $D/copy/import/
        cmp $T/scan/cells.tsv $D/copy/scan/cells.tsv

        cat $file > x.hfile
        mkdir $D/one; echo 'cf VERSIONS=1' > $D/one/schema
        refused 'cat x.hfile > $D/one/import/x.hfile' VERSIONS=all
        flip_byte x.hfile 100
        refused 'cat x.hfile > $T/import/x.hfile' 'imported file: damaged'

        rm $C; flush
        export marked=$(ls -d $(region)/cf/* | grep -v -e memstore -e $file)
        refused 'cp $marked $D/copy/import/' 'delete marker'
    "#);
}
