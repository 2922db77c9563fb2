//! The files that show the store's insides, and `cellfs hfile`.

use crate::fixture::run;

#[test]
fn the_root_has_a_manual_and_a_status() {
    run(r#"
        mentions $M/README rows import scan
        mentions $M/status '^pid [0-9]+$' '^inodes [0-9]+$' '^resident_bytes [0-9]+$'
        exits 1 grep -vE '^[a-z_]+ .' $M/status
        refused 'echo v > $M/status'
        refused 'rm -f $M/README'
    "#);
}

#[test]
fn a_read_is_never_shorter_than_the_size_just_reported() {
    run(r#"
        (until [ -e stop ]; do seq -f $'k%g\tcf:q\tv' 1000 > $T/put; flush; sleep 0.05; done) &
        for _ in $(seq 50); do rsync -I $M/status $M/errors $(region)/cf/memstore $W/; done
        touch stop; wait $!
        mentions status '^pid '
    "#);
}

#[test]
fn df_shows_the_backing_disk() {
    run(r#"
        is "$(df --output=size $M)" "$(df --output=size $DB)"
        below 0 $(df --output=avail $M | tail -n 1)
    "#);
}

#[test]
fn a_region_shows_hbases_bytes_and_the_same_in_words() {
    run(r#"
        name=$(basename $(region))
        mentions <(echo $name) '^[0-9a-f]{32}$'
        lists $(region) .regioninfo cf control region
        cmp $(region)/.regioninfo $DB/data/default/t/$name/.regioninfo
        mentions $(region)/region $name
    "#);
}

#[test]
fn the_store_has_hbases_layout() {
    run(r#"
        flush
        is "$(head -qc 4 $DB/data/default/t/.tabledesc/.tableinfo.* $DB/data/default/t/*/.regioninfo)" PBUFPBUF
        mentions <(store_files) '/data/default/t/[0-9a-f]{32}/cf/[0-9a-f]{32}$'
        is "$(tail -c 1 $(store_files) | od -An -tu1 | xargs)" 3
    "#);
}

#[test]
fn memstore_shows_unflushed_cells_and_delete_markers() {
    run(r#"
        flush
        echo v > $R/cf:p@/7; rm $C
        mentions $(region)/cf/memstore $'^r1\tcf:p\t7\tv\\\\n\tPut$' $'^r1\tcf:q\t[0-9]+\t\tDeleteColumn$'
        is $(wc -l < $(region)/cf/memstore) 2
    "#);
}

#[test]
fn a_store_file_is_its_own_bytes_and_is_read_only() {
    run(r#"
        flush
        name=$(basename $(store_files))
        export file=$(region)/cf/$name
        lists $(region)/cf memstore $name
        refused 'echo v > $file'
        refused 'echo v >> $file'
        refused 'rm -f $file'
        cmp $file $(store_files)
    "#);
}

#[test]
fn a_store_file_reads_as_text() {
    run(r#"
        flush
        file=$(region)/cf/$(basename $(store_files))
        lists $file@ cells meta
        holds $file@/cells "r1\tcf:q\t$(timestamps $C)\ta\\\\n\tPut"
        cellfs hfile --meta $file | cmp - $file@/meta
    "#);
}

#[test]
fn hfile_prints_cells_and_markers_with_no_mount() {
    run(r#"
        echo v > $R/cf:p@/7; flush
        first=$(store_files)
        rm $C; unmount
        cellfs hfile $first > printed
        mentions printed $'^r1\tcf:p\t7\tv\\\\n\tPut$' $'^r1\tcf:q\t[0-9]+\ta\\\\n\tPut$'
        for file in $(store_files); do cellfs hfile $file; done > printed
        mentions printed $'\tDeleteColumn$'
        cellfs hfile --meta $first > meta
        mentions meta '^[a-z_]*(cells|entries|count) 2$' '^compression '
    "#);
}

#[test]
fn hfile_ends_quietly_at_a_closed_pipe() {
    run(r#"
        numbered_rows 50000 > $T/import/rows.tsv
        { cellfs hfile $(store_files | xargs ls -S | sed -n 1p) 2> complaints || true; } | head -n 1 > first
        mentions first '^k0000000'
        holds complaints
    "#);
}

#[test]
fn hfile_refuses_what_is_no_hfile() {
    run(r#"
        seq 5000 > text; : > empty
        for file in text empty missing .; do exits 1 cellfs hfile $file; done
        fails 'cellfs hfile text' 'text' 'HFile|damaged|trailer'
        fails 'cellfs hfile missing' 'missing' 'No such file'
    "#);
}
