//! What goes wrong only between processes, threads, or a write and its close.

use crate::fixture::run;

#[test]
fn a_reader_is_told_the_size_of_the_value_that_it_opened() {
    run(r#"
        printf 'a much longer value' > $C
        python3 - <<'END'
import os, subprocess
cell = os.environ["C"]
fd = os.open(cell, os.O_RDONLY)
subprocess.run(["sh", "-c", 'printf short > "$C"; test $(stat -c %s "$C") = 5'], check=True)
assert os.read(fd, os.fstat(fd).st_size) == b"a much longer value"
assert os.stat(cell).st_size == 5
END
    "#);
}

#[test]
fn a_writer_killed_before_it_writes_leaves_the_value_whichever_process_opened_it() {
    run(r#"
        exits 137 dash -c 'sh -c "kill -9 \$\$" > $C'
        exits 137 python3 -c '
import os, threading
opener = threading.Thread(target=lambda: os.open(os.environ["C"], os.O_WRONLY | os.O_TRUNC))
opener.start(); opener.join(); os.kill(os.getpid(), 9)'
        history_is $C a
        eventually grep -q 'killed before it wrote' $M/errors
    "#);
}

#[test]
fn a_program_that_exits_with_threads_running_is_not_taken_for_killed() {
    run(r#"
        for i in $(seq 20); do
            python3 -c '
import os, sys, threading, time
for _ in range(4): threading.Thread(target=time.sleep, args=(9,)).start()
os.write(1, sys.argv[1].encode()); os._exit(0)' $i > $C
            holds_bytes $C $i
        done
    "#);
}

#[test]
fn a_process_reads_its_own_writes_after_a_stat_whichever_thread_wrote() {
    run(r#"
        python3 - <<'END'
import os, pathlib, threading
table = pathlib.Path(os.environ["T"])
(table / "scan/count").stat()
writer = threading.Thread(target=(table / "put").write_text, args=("r3\tcf:q\tv\n",))
writer.start(); writer.join()
assert (table / "scan/count").read_text() == "2\n"
END
    "#);
}

#[test]
fn a_staging_name_does_not_mix_the_histories_of_its_targets() {
    run(r#"
        for i in 1 2 3; do echo v$i > $R/cf:tmp; mv $R/cf:tmp $R/cf:c$i; done
        for i in 1 2 3; do history_is $R/cf:c$i v$i; done
    "#);
}

#[test]
fn a_renamed_cell_that_is_deleted_never_returns() {
    run(r#"
        mv $C $R/cf:other; rm -r $R; mkdir $R; echo new > $C
        history_is $C new
    "#);
}

#[test]
#[ignore = "needs root, or sudo"]
fn on_a_full_disk_every_accepted_write_is_stored_and_the_store_still_mounts() {
    run(r#"
        unmount; mkdir small; as_root mount -t tmpfs -o size=16m,uid=$(id -u) tmpfs small
        trap 'as_root umount -l $W/small' EXIT
        cp -a $DB small/db; DB=$W/small/db; mount_store
        python3 - <<'END'
import os, subprocess
files = [open(f"{os.environ['R']}/cf:big{n}", "wb", buffering=0) for n in range(2)]
for file in files: file.write(b"x" * 2_000_000)
subprocess.run('echo b > $C; echo > $T/control/flush; ! cat /dev/zero > small/filler', shell=True, check=True)
for file in files: file.close()
END
        fails 'head -c 3000000 /dev/zero > $C' 'No space'
        cat /dev/zero >> small/filler || true
        crash_and_mount
        is "$(cat $R/cf:big? | wc -c)" 4000000
        fails 'echo c > $C' 'No space'
        rm small/filler; echo c > $C; history_is $C a b c
    "#);
}
