"""Works on the table $T from 32 processes for SECONDS, checking every answer and the daemon's size."""

import contextlib
import itertools
import os
import random
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

TABLE = Path(os.environ["T"])
ROWS = TABLE / "rows"
DAEMON = Path("/proc", os.environ["PID"])
END = time.monotonic() + int(sys.argv[1])
WORKERS_PER_JOB = 4
APPENDS_PER_ROW = 200


def sealed(number: int) -> str:
    """A value that shows if it is torn."""
    return f"{number}." * (number % 300 + 1)


def check_sealed(value: str) -> None:
    assert value == sealed(int(value.partition(".")[0])), value


def write(worker: int, step: int) -> None:
    cell = ROWS / f"shared{step % 8}" / "cf:v"
    cell.write_text(sealed(random.randrange(10**6)))
    check_sealed(cell.read_text())


def put(worker: int, step: int) -> None:
    row = f"put{worker}-{step % 2000}"
    (TABLE / "put").write_text(f"{row}\tcf:v\t{sealed(step)}\n")
    assert (ROWS / row / "cf:v").read_text() == sealed(step)


def append(worker: int, step: int) -> None:
    cell = ROWS / "appended" / f"cf:{step // APPENDS_PER_ROW}"
    with cell.open("a") as file:
        file.write(f"{worker} {step}\n")


def increment(worker: int, step: int) -> None:
    (TABLE / "incr").write_text("counter\tcf:n\t1\n")


def rename(worker: int, step: int) -> None:
    names = [f"a-moving{worker}", f"z-moving{worker}"]
    (ROWS / names[step % 2]).rename(ROWS / names[1 - step % 2])


def scan(worker: int, step: int) -> None:
    rows = [line.split("\t") for line in (TABLE / "stream/columns=cf:v/rows.tsv").read_text().splitlines()]
    keys = [key for key, _ in rows[1:]]
    assert keys == sorted(set(keys))
    assert sum("moving" in key for key in keys) == WORKERS_PER_JOB
    imported = {value for key, value in rows if key.startswith(f"imported{worker}-")}
    assert len(imported) <= 1, imported
    for _, value in rows[1:]:
        check_sealed(value)


def load(worker: int, step: int) -> None:
    records = "".join(f"imported{worker}-{row}\t{sealed(step)}\n" for row in range(300))
    (TABLE / f"import/{worker}.tsv").write_text("id\tv\n" + records)


def reshape(worker: int, step: int) -> None:
    regions = [line.partition("\t")[0] for line in (TABLE / "regions").read_text().splitlines()]
    if worker > 0:
        (TABLE / "control" / ["", "flush", "compact", "major_compact"][worker]).write_text("\n")
    elif len(regions) < 12:
        (TABLE / "control/split").write_text(f"put{step % WORKERS_PER_JOB}-{random.randrange(2000)}\n")
    else:
        # The daemon may have split one of them since.
        with contextlib.suppress(FileNotFoundError):
            (TABLE / "control/merge").write_text(" ".join(regions[:6]) + "\n")
    time.sleep(0.2)


def repeat(job: Callable[[int, int], None], worker: int) -> int:
    for step in itertools.takewhile(lambda _: time.monotonic() < END, itertools.count()):
        job(worker, step)
    return step + 1


def daemon_size() -> tuple[int, int]:
    """Resident megabytes, and descriptors."""
    return int((DAEMON / "statm").read_text().split()[1]) >> 8, len(list((DAEMON / "fd").iterdir()))


def main() -> None:
    workers = range(WORKERS_PER_JOB)
    rows = [f"shared{row}" for row in range(8)] + [f"a-moving{worker}" for worker in workers] + ["appended"]
    (TABLE / "put").write_text("".join(f"{row}\tcf:v\t{sealed(0)}\n" for row in rows))
    jobs = [write, put, append, increment, rename, scan, load, reshape]
    with ProcessPoolExecutor(len(jobs) * WORKERS_PER_JOB) as pool:
        running = {job: [pool.submit(repeat, job, worker) for worker in workers] for job in jobs}
        sizes = []
        while time.monotonic() < END:
            sizes.append(daemon_size())
            time.sleep(0.5)
    steps = {job: [future.result() for future in futures] for job, futures in running.items()}

    assert int((ROWS / "counter/cf:n").read_text()) == sum(steps[increment])
    cells = (cell for cell in (ROWS / "appended").iterdir() if cell.name != "cf:v")
    appended = sorted(line for cell in cells for line in cell.read_text().splitlines())
    assert appended == sorted(f"{w} {step}" for w in workers for step in range(steps[append][w]))
    print({job.__name__: sum(counts) for job, counts in steps.items()})
    for half in sizes[: len(sizes) // 2], sizes[len(sizes) // 2 :]:
        megabytes, descriptors = map(max, zip(*half, strict=True))
        print(f"peak of a half: {megabytes} MB, {descriptors} descriptors")
        assert megabytes < 300 and descriptors < 1000


main()
