//! Many processes at once, through splits and compactions. `CELLFS_STRESS_SECONDS` makes it longer.

use crate::fixture::run_for;
use crate::setting;

#[test]
fn thirty_two_processes_lose_and_tear_nothing() {
    let seconds = setting("CELLFS_STRESS_SECONDS", 10);
    run_for(
        seconds + 300,
        &format!(
            r#"
        remount -o memory=64M
        printf 'cf VERSIONS=2\nMAX_FILESIZE=2M MEMSTORE_FLUSHSIZE=1M\n' > $T/schema
        python3 $PROJECT/mount-tests/stress.py {seconds}
        holds <(sed '/control.merge.*has no region/d' $M/errors)
        echo deep > $M/control/hbck
    "#
        ),
    );
}
