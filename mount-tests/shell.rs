//! The commands of the HBase shell, and what they print.

use crate::fixture::run;

#[test]
fn tables_are_made_and_split_as_typed_with_or_without_spaces() {
    run(r#"
        printf '\xEF\xBB\xBFaaaa\r\n\r\ncccc\r\nbbbb \r\n\\xFF' > splits.txt
        cat > typed <<'END'
        create 'ts2','info',SPLITS => ['10','20','30','40']
        create 'ts3','partition',SPLITS_FILE => 'splits.txt'
        create 'ts4','info',{NUMREGIONS => 15, SPLITALGO => 'HexStringSplit'}
        create 'order',{NAME => 'cf', VERSIONS => 3}
        put 'ts2','000111','info:name','laoda'
        put 'order','水果_001_荔枝','cf:name','荔枝',5
        put 'order','水果_002_苹果','cf:name','苹果',5
        scan 'order',{STARTROW => '水果_001', STOPROW => '水果_002'}
        scan 'hbase:meta'
        END
        tr -d ' ' < typed > tight; cellfs shell bare tight > /dev/null
        cellfs shell $M typed > printed
        mentions printed '^Created table ts2$' '^=> Hbase::Table - ts2$' '^Took 0\.[0-9]{4} seconds$' \
            '^ 水果_001_荔枝 column=cf:name, timestamp=1970-01-01T..:..:00.005, value=荔枝$' \
            "^ ts2,10,[0-9]+\.[0-9a-f]{32}\. column=info:regioninfo, .* value=\{ENCODED => .* STARTKEY => '10', ENDKEY => '20'\}$"
        exits 1 grep 苹果 printed
        T=$D/ts2 starts_are 10 20 30 40; T=$D/ts3 starts_are aaaa bbbb cccc '\xFF'; is $(wc -l < $D/ts4/regions) 15
        mentions $D/ts2/schema 'VERSIONS=1 .*NEW_VERSION_BEHAVIOR=true'; holds_bytes $D/ts2/rows/000111/info:name laoda
        prints "get_splits 'ts2'" 'Total number of splits = 5' 10 20 30 40 '=> ["10", "20", "30", "40"]'
        holds <(cellfs shell bare -c "get_splits 'ts4'" | sed -n 2,3p) 11111111 22222222
    "#);
}

#[test]
fn cells_are_put_read_and_deleted_as_in_hbase() {
    run(r#"
        hb "create 'u', {NAME => 'f', VERSIONS => 5}, 'g'" "put 'u', 'r', 'f:a', \"\\xFF\\\\\\n\", 1" "put 'u', 'r', 'f:a', 2, 2" \
            "put 'u', 'r', 'f:a', 'three', 3" "put 'u', 'r', 'f:b:c', 'colon', 2" "put 'u', 'r', 'g', 'bare', 2" > /dev/null
        prints "get 'u', 'r'" 'COLUMN  CELL' ' f:a timestamp=3, value=three' ' f:b:c timestamp=2, value=colon' ' g: timestamp=2, value=bare' '1 row(s)'
        prints "get 'u', 'r', {COLUMN => 'f:a', VERSIONS => 9, TIMERANGE => [1, 3]}" 'COLUMN  CELL' \
            ' f:a timestamp=2, value=2' ' f:a timestamp=1, value=\xFF\x5C\x0A' '1 row(s)'
        prints "get 'u', 'r', {TIMESTAMP => 3, MAXLENGTH => 21}" 'COLUMN  CELL' ' f:a timestamp=3, value=th' '1 row(s)'
        prints "get 'u', 'none', 'f', ['g']" 'COLUMN  CELL' '0 row(s)'

        holds_bytes $D/u/rows/r/f:a three
        prints "delete 'u', 'r', 'f:a'"; holds_bytes $D/u/rows/r/f:a 2
        prints "delete 'u', 'r', 'f', 2"; lists $D/u/rows/r f:a g:
        prints "scan 'u', {RAW => true, COLUMNS => 'f', VERSIONS => 1}" 'ROW  COLUMN+CELL' ' r column=f:, timestamp=2, type=DeleteFamilyVersion' \
            ' r column=f:a, timestamp=3, type=Delete' ' r column=f:a, timestamp=3, value=three' ' r column=f:b:c, timestamp=2, value=colon' '1 row(s)'
        prints "deleteall 'u', 'r', 'g', 1"; lists $D/u/rows/r f:a g:
        prints "deleteall 'u', 'r', 'f:a'"; lists $D/u/rows/r g:
        prints "deleteall 'u', 'r'"; absent $D/u/rows/r
        load 5000; prints "deleteall 't', {ROWPREFIXFILTER => 'k', CACHE => 10}"; holds $T/scan/keys r1
    "#);
}

#[test]
fn counters_appends_and_formatters() {
    run(r#"
        prints "incr 't', 'c', 'cf:n'" 'COUNTER VALUE = 1'
        prints "incr 't', 'c', 'cf:n', 265" 'COUNTER VALUE = 266'
        prints "get_counter 't', 'c', 'cf:n'" 'COUNTER VALUE = 266'
        prints "get_counter 't', 'c', 'cf:none'" 'No counter found at specified coordinates'
        prints "append 't', 'r1', 'cf:q', '北京'" 'CURRENT VALUE = a\x0A北京'
        value() { hb "$1" | sed -n 's/.*value=//p'; }
        is $(value "get 't', 'c'") '\x00\x00\x00\x00\x00\x00\x01\x0A'
        is $(value "get 't', 'c', 'cf:n:toLong'") 266
        is $(value "scan 't', COLUMNS => ['cf:n:c(org.apache.hadoop.hbase.util.Bytes).toLong']") 266
        is $(value "scan 't', STOPROW => 'd', FORMATTER => 'toLong'") 266
        is $(value "get 't', 'r1', FORMATTER => 'toStringBinary'") 'a\x0A\xE5\x8C\x97\xE4\xBA\xAC'
        rejects "incr 't', 'r1', 'cf:q', 'many'" 'whole number'
        echo a > $C; rejects "incr 't', 'r1', 'cf:q'" '8 bytes'; rejects "get 't', 'r1', 'cf:q:toLong'" "cf:q in row 'r1'"
        rejects "get 't', 'r1', 'cf:q:toYaml'" toLong
    "#);
}

#[test]
fn the_bounds_of_a_scan_keep_hbases_meaning() {
    run(r#"
        rm -r $R; printf '%s\tcf:q\tv\n' a b ba c d > $T/put
        finds() { is "$(hb "scan 't', $1" | awk '/^ / { print $1 }' | xargs)" "$2"; }
        finds "STARTROW => 'b', STOPROW => 'd', CACHE => 1" 'b ba c'
        finds "STARTROW => 'b', ENDROW => 'b'" b
        finds "REVERSED => true, STARTROW => 'c', STOPROW => 'a'" 'c ba b'
        finds "REVERSED => true, STARTROW => 'a', STOPROW => 'c'" ''
        finds "REVERSED => true, LIMIT => 2" 'd c'
        finds "ROWPREFIXFILTER => 'b', STARTROW => 'c'" 'b ba'
        finds "REVERSED => true, FILTER => \"PrefixFilter('b')\"" 'ba b'
        prints "count 't', INTERVAL => 2" 'Current count: 2, row: b' 'Current count: 4, row: c' '5 row(s)' '=> 5'
        prints "count 't', FILTER => \"RowFilter(>, 'binary:b')\"" '3 row(s)' '=> 3'
        rejects "scan 't', FILTER => 'Prefix(1)'" 'column 1'
        rejects "scan 't', LIMT => 1" 'LIMT is unknown'
        rejects "scan 't', COLUMNS => 'fc'" 'Valid column names: cf:\*'
    "#);
}

#[test]
fn a_row_of_17_columns_comes_in_batches_of_5_5_5_and_2() {
    run(r#"
        rm -r $R; seq -f $'r\tcf:%02.0f\tv' 17 > $T/put
        parts() { hb "scan 't', {BATCH => 5, LIMIT => 1, FILTER => \"ColumnPaginationFilter($1, 0)\"}" | tail -n 1; }
        is "$(for cells in 5 6 10 11 15 16 17; do parts $cells; done | cut -d ' ' -f 1 | xargs)" '1 2 2 3 3 4 4'
        hb "scan 't', BATCH => 5" > printed; is $(grep -c column= printed) 17; mentions printed '^4 row\(s\)$'
    "#);
}

#[test]
fn what_describe_prints_can_be_pasted_into_create() {
    run(r#"
        hb "create 'u', {NAME => 'f', TTL => 90061, COMPRESSION => 'gz', REPLICATION_SCOPE => 1, CONFIGURATION => {'a.b' => 'it\\'s'}}, 'g', MAX_FILESIZE => '134217728'" > /dev/null
        hb "describe 'u'" > described
        mentions described '^Table u is ENABLED$' "^u, \{TABLE_ATTRIBUTES => \{MAX_FILESIZE => '134217728 B \(128MB\)'\}\}$" \
            '^COLUMN FAMILIES DESCRIPTION$' "^\{NAME => 'f', INDEX_BLOCK_ENCODING => 'NONE', VERSIONS => '1', KEEP_DELETED_CELLS => 'FALSE', " \
            "TTL => '90061 SECONDS \(1 DAY 1 HOUR 1 MINUTE 1 SECOND\)', MIN_VERSIONS => '0', REPLICATION_SCOPE => '1'" "TTL => 'FOREVER'" '^2 row\(s\)$'
        hb "create 'copy', $(grep '^{' described | paste -sd ,)" > /dev/null
        is "$(hb "desc 'copy'" | grep '^{')" "$(grep '^{' described)"
        rejects "create 'u', 'f'" exists; rejects "create 'v'" 'at least one'; rejects "create 'none:v', 'f'" 'no namespace none'
        rejects "create 'v', {NAME => 'f', VERSION => 3}" "unknown option 'VERSION'"
        rejects "create 'v', 'f', VERSIONS => 3" 'option of a family'
        rejects "create 'v', {NAME => 'f', ENCRYPTION => 'AES'}" ENCRYPTION
        rejects "put 't', 'r', 'cf:q', 'v', {TTL => 5}" TTL
    "#);
}

#[test]
fn alter_adds_changes_and_deletes_families() {
    run(r#"
        prints "alter 't', 'g', {NAME => 'h', VERSIONS => 2}, MAX_FILESIZE => '2G'" 'Updating all regions with the new schema...' '1/1 regions updated.' Done.
        mentions $T/schema '^g VERSIONS=1 ' '^h VERSIONS=2 ' MAX_FILESIZE=2G
        echo old > $R/g:q; printf 'z\tcf:q\tv\n' > $T/put; echo > $T/control/split; echo new > $R/g:q
        hb "alter 't', 'delete' => 'g'" "alter 't', METHOD => 'table_att_unset', NAME => 'MAX_FILESIZE'" > /dev/null
        absent $R/g:q; holds $M/snapshots/t-before-alter-*/rows/r1/g:q new; rmdir $M/snapshots/*
        echo g >> $T/schema
        always 'holds $(cells) "r1\tcf:q\ta\\\\n" "z\tcf:q\tv"; starts_are z; exits 1 grep MAX_ $T/schema; holds $M/errors'
        mkdir $D/empty; rejects "put 'empty', 'r', 'f:q', 1" 'add one with alter'
        rejects "alter 't', NAME => 'none', METHOD => 'delete'" 'no family none'
        rejects "alter 't', 'delete' => ['cf', 'g', 'h']" 'only family'
    "#);
}

#[test]
fn a_table_is_disabled_enabled_truncated_and_dropped() {
    run(r#"
        rejects "drop 't'" 'Disable it first'
        prints "disable 't'; is_enabled 't'; is_disabled 't'" false '=> false' true '=> true'
        always 'rejects "scan \"t\"" disabled; refused "echo v > $C" disabled; holds $C a'
        refused "echo id,q > $T/import/x.csv" disabled
        mentions $M/data/hbase/meta/scan/prefix=t/versions=1/cells.tsv 'table:state.*\\x08\\x01'
        prints "enable 't'; split 't', 'm'"
        prints "truncate_preserve 't'" "Truncating 't' table (it may take a while):" 'Disabling table...' 'Truncating table...'
        absent $R; starts_are m; hb "truncate 't'" > /dev/null; starts_are
        prints "exists 't'; list" 'Table t does exist' '=> true' TABLE t '1 row(s)' '=> ["t"]'
        prints "disable 't'; drop 't'; exists 't'" 'Table t does not exist' '=> false'; absent $T

        hb "create 'a1', 'f'; create 'a2', 'f'; create 'b', 'f'" "disable_all 'a.'" y "drop_all 'a.*'" n "drop_all 'a2'" y > printed
        mentions printed '^Disable the above 2 tables \(y/n\)\?$' '^1 tables successfully dropped$'; lists $D a1 b
        rejects "drop_all 'a1'; list" 'y or n' < /dev/null
    "#);
}

#[test]
fn namespaces_have_tables_and_properties() {
    run(r#"
        hb "create_namespace 'shop', {'owner' => 'ann', 'a' => 1}" "create 'shop:orders', 'f'" \
            "alter_namespace 'shop', {METHOD => 'set', 'owner' => 'bob'}, {METHOD => 'unset', NAME => 'a'}" > /dev/null
        crash_and_mount
        prints "describe_namespace 'shop'" DESCRIPTION "{NAME => 'shop', owner => 'bob'}" 'Quota is disabled'
        prints list_namespace NAMESPACE default hbase shop '3 row(s)'
        prints "list_namespace_tables 'shop'" TABLE orders '1 row(s)' '=> ["orders"]'
        prints "list 'shop:.*'" TABLE shop:orders '1 row(s)' '=> ["shop:orders"]'
        prints "list 'default:.*'" TABLE t '1 row(s)' '=> ["t"]'
        rejects "drop_namespace 'shop'" 'still has tables'
        prints "disable 'shop:orders'; drop 'shop:orders'; drop_namespace 'shop'"; absent $M/data/shop
    "#);
}

#[test]
fn regions_are_flushed_split_merged_and_listed() {
    run(r#"
        load 100; prints "flush 't'; split 't'; major_compact 't', 'cf'"; starts_are k0000050
        read -r first second < <(cut -f 1 $T/regions | xargs)
        prints "list_regions 't', {}, ['start_key', 'SIZE']" '  START_KEY |  SIZE |' ' ---------- | ----- |' \
            '            |     0 |' '   k0000050 |     0 |' ' 2 rows'
        hb "list_regions 't'" "locate_region 't', 'z'" status version whoami show_filters help "help 'scan'" > printed
        mentions printed 'SERVER_NAME \| +REGION_NAME \|' "localhost \{ENCODED => $second" '^1 active master.* 4.0000 average load$' \
            '^2\.6, cellfs' "^$(id -un) \(auth:SIMPLE\)$" '^PrefixFilter$' 'Group name: dml' ROWPREFIXFILTER
        prints "compact '$first'; merge_region '$first', '$(sed -n 's/^name //p' $T/$second/region)', true"; starts_are
        rejects "flush 'none'" 'no table or region none'
    "#);
}

#[test]
fn snapshots_are_taken_cloned_restored_and_deleted() {
    run(r#"
        prints "snapshot 't', 'monday'; clone_snapshot 'monday', 'copy'"; holds $D/copy/rows/r1/cf:q a
        echo b > $C; rejects "restore_snapshot 'monday'" 'Disable it first'; rejects "clone_snapshot 'none', 'u'" 'no snapshot'
        prints "disable 't'; restore_snapshot 'monday'; is_disabled 't'; enable 't'" true '=> true'; holds $C a
        hb "list_snapshots 'mon.*'" "list_table_snapshots 'copy'" > printed
        mentions printed '^SNAPSHOT  TABLE \+ CREATION TIME$' '^ monday t \([0-9-]{10} [0-9:]{8} [+-][0-9]{4}\)$' '^=> \["monday"\]$' '^=> \[\]$'
        hb "disable 't'; drop 't'; restore_snapshot 'monday'; delete_snapshot 'monday'" "delete_all_snapshot 't-before-r.*'" y \
            "delete_table_snapshots 't'" y > /dev/null
        holds $C a; lists $M/snapshots
    "#);
}

#[test]
fn nil_is_an_empty_value_and_removes_a_setting() {
    run(r#"
        prints "put 't', 'r', 'cf:q', nil, 1; put 't', 'r', \"cf:\\uFEFFq\", 0.00001, 1"
        prints "get 't', 'r', 'cf', {VERSIONS => 2}" 'COLUMN  CELL' ' cf:q timestamp=1, value=' ' cf:\xEF\xBB\xBFq timestamp=1, value=1.0e-05' '1 row(s)'
        hb "alter 't', {NAME => 'cf', CONFIGURATION => {'a' => 1, 'b' => 2}}, METADATA => {'c' => 3}" \
            "alter 't', {NAME => 'cf', CONFIGURATION => {'a' => nil}}, METADATA => {'c' => ''}" "describe 't'" > printed
        mentions printed '^t$' "METADATA => \{'b' => '2'\}"
    "#);
}

#[test]
fn no_error_passes_a_control_code_on() {
    run(r#"
        for statement in 'create "u", {NAME => "f", "\e" => []}' 'create_namespace "n", {"\e" => []}' 'describe_namespace "\e"' \
            'drop_namespace "\e"' 'create "u", "f", SPLITS_FILE => "\e"' 'delete_snapshot "\e"' 'flush "t", "\e"'; do
            exits 1 cellfs shell bare -c "$statement" 2> reason; exits 1 grep $'\e' reason
        done
    "#);
}

#[test]
fn options_that_cannot_be_honoured_are_refused_and_tuning_is_only_kept() {
    run(r#"
        rejects "scan 't', LIMT => 1" LIMT; rejects "scan 't', ALL_METRICS => true" ALL_METRICS
        rejects "put 't', 'r', 'cf:q', 1, {TTL => 5}" TTL; rejects "put 't', 'r', 'cf:q', 1, {VISIBILITY => 'A'}" VISIBILITY
        rejects "alter 't', READONLY => true" READONLY; rejects "alter 't', NAME => 'cf', ENCRYPTION => 'AES'" ENCRYPTION
        rejects "snapshot 't', 's', TTL => 5" TTL; rejects "get 't', 'r1', 'cf:q:toBigDecimal'" toBigDecimal
        hb "alter 't', SPLIT_ENABLED => false" "describe 't'" "split 't', 'm'" > printed
        mentions printed "'SPLIT_ENABLED' => 'false'"; starts_are m
    "#);
}

#[test]
fn what_discards_cells_takes_a_snapshot_first() {
    run(r#"
        hb "snapshot 't', 's'; truncate 't'" > /dev/null; holds $M/snapshots/t-before-truncate-*/rows/r1/cf:q a
        hb "put 't', 'r', 'cf:q', 'b'; disable 't'; restore_snapshot 's'; drop 't'" > /dev/null
        holds_bytes $M/snapshots/t-before-restore-*/rows/r/cf:q b; holds $M/snapshots/t-before-drop-*/rows/r1/cf:q a
    "#);
}

#[test]
fn a_compaction_is_done_when_it_returns_and_only_neighbours_merge() {
    run(r#"
        prints "flush 't'; put 't', 'r', 'cf:q', 1; flush 't'"; is $(store_files | wc -l) 2
        prints "major_compact 't'"; is $(store_files | wc -l) 1
        prints "split 't', 'm'; split 't', 'x'"; read -r first _ third < <(cut -f 1 $T/regions | xargs)
        rejects "merge_region '$first', '$third', true" 'follow one another'; starts_are m x
    "#);
}

#[test]
fn a_delete_that_would_do_nothing_is_refused_and_any_scan_is_answered() {
    run(r#"
        rejects "delete 't', 'r1', 'cf'" 'deleteall deletes all'
        rm -r $R; printf 'r\tcf:%s\t1\tv\n' a b > $T/put
        cells=(' r column=cf:a, timestamp=1, value=v' ' r column=cf:b, timestamp=1, value=v')
        prints "scan 't', BATCH => 1, FILTER => \"SingleColumnValueFilter('cf', 'b', =, 'binary:v')\"" 'ROW  COLUMN+CELL' "${cells[@]}" '2 row(s)'
        prints "scan 't', RAW => true, COLUMNS => 'cf:b', STOPROW => 'r0'" 'ROW  COLUMN+CELL' "${cells[1]}" '1 row(s)'
    "#);
}
