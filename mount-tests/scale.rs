//! Listings, scans and loads of more rows than fit any buffer. `CELLFS_ROWS` raises some.

use crate::fixture::{run, run_for};
use crate::setting;

#[test]
fn the_first_names_and_rows_come_without_reading_the_rest() {
    run(r#"
        numbered_rows 300000 > $T/import/rows.tsv
        remount
        bytes_read() { awk '$1 == "rchar:" { print $2 }' /proc/$PID/io; }
        before=$(bytes_read)
        perl -e 'opendir D, shift; print scalar readdir D, "\n" for 1..5' $T/rows > names
        mentions names k0000000
        is $(head -n 1 $T/stream/keys) k0000000
        holds $T/scan/start=k0150000/limit=1/keys k0150000
        below $(($(bytes_read) - before)) $(($(store_files | xargs cat | wc -c) / 2))
    "#);
}

#[test]
fn a_listing_is_complete_and_takes_little_memory() {
    run_for(
        300 + setting("CELLFS_ROWS", 0) / 2000,
        r#"
        rows=${CELLFS_ROWS:-300000}
        numbered_rows $rows > $T/import/rows.tsv
        remount -o memory=64M
        { ls -f $T/rows || true; } | head -n 3 > first
        is $(wc -l < first) 3
        ls -U $T/rows | cmp - <(seq -f k%07.0f 0 $((rows - 1)); echo r1)
        below $(status resident_bytes) $((64 << 20))
    "#,
    );
}

#[test]
fn a_walk_that_looks_at_every_row_stays_under_the_memory_budget() {
    run_for(
        300 + setting("CELLFS_ROWS", 0) / 2000,
        r#"
        rows=${CELLFS_ROWS:-200000}
        numbered_rows $rows > $T/import/rows.tsv
        remount -o memory=64M
        is $(find $T/rows -type f -size +0 | wc -l) $((rows + 1))
        below $(status resident_bytes) $((64 << 20))
    "#,
    );
}

#[test]
fn a_listing_misses_nothing_while_its_rows_are_deleted() {
    run(r#"
        numbered_rows 5000 > $T/import/rows.tsv
        perl -e '
            chdir shift; opendir D, ".";
            while ($row = readdir D) { $row =~ /^k/ or next; unlink "$row/cf:v" and rmdir $row or die "$row: $!" }' $T/rows
        lists $T/rows r1
    "#);
}

#[test]
fn a_listing_can_go_back() {
    run(r#"
        numbered_rows 20000 > $T/import/rows.tsv
        perl -e '
            opendir D, shift; readdir D for 1..100;
            $place = telldir D; @rest = readdir D;
            seekdir D, $place; @again = readdir D;
            "@rest" eq "@again" or die "the rest differs after seekdir";
            rewinddir D; @all = readdir D;
            @all == @rest + 100 or die "rewinddir lost names"' $T/rows
    "#);
}

#[test]
fn a_wide_row_is_listed_and_scanned_whole() {
    run(r#"
        seq -f $'wide\tcf:%06g\tv' 100000 > $T/put
        always '
            ls -U $T/rows/wide | cmp - <(seq -f cf:%06g 100000)
            is $(wc -l < $T/stream/start=w/limit=1/cells.tsv) 100000
            holds $T/stream/count 2
        '
    "#);
}

#[test]
fn an_import_larger_than_memory_is_sorted_within_the_budget() {
    run(r#"
        remount -o memory=64M
        rm -r $R
        numbered_rows 400000 | awk '{ printf "%s%s\n", $0, (NR > 1 ? sprintf("%0300d", NR) : "") }' > rows.tsv
        cp rows.tsv $T/import/
        tail -n +2 $T/stream/rows.tsv | cmp - <(tail -n +2 rows.tsv | sort)
        below $(awk '$1 == "VmHWM:" { print $2 }' /proc/$PID/status) $((2 * 64 << 10))
    "#);
}

#[test]
fn writes_beyond_the_memory_budget_are_flushed_in_the_background() {
    run(r#"
        remount -o memory=64M
        before=$(store_files)
        lines() { awk 'BEGIN { for (i = 0; i < 3e5; i++) printf "k%07d\tcf:q\t%0400d\n", i, i }'; }
        lines > $T/put
        [ "$(store_files)" != "$before" ]
        below $(status resident_bytes) $((2 * 64 << 20))
        crash_and_mount
        cut -f 1,2,4 $T/stream/prefix=k/cells.tsv | cmp - <(lines)
    "#);
}
