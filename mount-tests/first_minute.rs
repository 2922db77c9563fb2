//! The tour that a new user takes first.

use crate::fixture::run;

#[test]
fn mount_write_read_import_scan_flush_unmount() {
    run(r#"
        printf 'id,name,age\n120,other,40\n111,laosan,18\n' > people.csv

        cellfs mount db mnt; detached mnt
        T=mnt/data/default/users
        mkdir -p $T/rows/110
        echo laoda > $T/rows/110/info:name
        echo laoer > $T/rows/110/info:name
        holds $T/rows/110/info:name laoer
        grep . $T/rows/110/info:name@/* > versions
        mentions versions '@/[0-9]{13}:laoda$' '@/[0-9]{13}:laoer$'
        cp people.csv $T/import/
        holds $T/scan/prefix=11/limit=10/rows.csv row,info:age,info:name 110,,laoer 111,18,laosan
        echo > $T/control/flush
        echo 50 > $T/control/split
        ls $T/*/info > files
        mentions files '^[0-9a-f]{32}\.[0-9a-f]{32}$'
        echo > mnt/control/hbck
        mentions mnt/control/hbck '^Status: OK$'
        cellfs umount mnt
        lists mnt
    "#);
}
