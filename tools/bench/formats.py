"""Time each format in and out, and the kinds of query, beside DuckDB. `tools/benchmark formats` runs this.

Usage: formats.py CELLFS DIRECTORY [ROWS]. Prints Markdown tables. Every result is checked by its number of rows.
"""

import gzip
import itertools
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import duckdb

SMALL_ROWS = 100
WORKBOOK_ROWS = 200_000
# DuckDB's options for writing each format, and its function for reading it.
FORMATS = {
    "rows.csv": ("FORMAT csv", "read_csv('{}', all_varchar = true)"),
    "rows.tsv": ("FORMAT csv, DELIMITER '\t'", "read_csv('{}', all_varchar = true, delim = '\t')"),
    "rows.jsonl": ("FORMAT json", "read_json('{}')"),
    "rows.parquet": ("FORMAT parquet", "read_parquet('{}')"),
    "rows.xlsx": None,
    "cells.tsv": None,
    "cells.jsonl": None,
}
QUERIES = {
    "sum=info:amount": 'SELECT sum("info:amount"::DECIMAL(18, 2)) FROM orders',
    "where=info:amount>9999/rows.csv": 'FROM orders WHERE "info:amount"::DECIMAL(18, 2) > 9999',
    "where=info:customer=user77/rows.csv": "FROM orders WHERE \"info:customer\" = 'user77'",
    "filter=SingleColumnValueFilter('info','customer',=,'binary:user77')/rows.csv": None,
    "columns=info:city/rows.csv": None,
    "reverse/rows.tsv": None,
    "keys": None,
    "table": None,
}


def best_seconds(work: Callable[[], object], rounds: int = 3) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(rounds))


def read_all(path: Path) -> None:
    with path.open("rb", buffering=0) as file:
        while file.read(128 << 10):
            pass


def copy(source: Path, target: Path) -> None:
    """As `cat` does. `shutil.copyfile` goes by the size, which a stream has not."""
    with source.open("rb", buffering=0) as reader, target.open("wb") as writer:
        shutil.copyfileobj(reader, writer, 128 << 10)


def rate(rows: int, seconds: float) -> str:
    per_second = rows / seconds
    return f"{per_second / 1e6:.2f}M" if per_second >= 1e6 else f"{per_second / 1e3:.0f}k"


def ratio(ours: float, peers: float | None) -> str:
    return "" if peers is None else f"{peers / ours:.2f}x"


def print_row(*fields: str) -> None:
    print("|", " | ".join(fields), "|", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|---|" + "--:|" * (len(names) - 1))


class Store:
    def __init__(self, mount: Path) -> None:
        self.mount = mount
        self.numbers = itertools.count()

    def load(self, file: Path, rows: int) -> tuple[Path, float]:
        table = self.mount / f"data/default/t{next(self.numbers)}"
        table.mkdir()
        seconds = best_seconds(lambda: copy(file, table / "import" / file.name), 1)
        if int((table / "stream/count").read_text()) != rows:
            sys.exit(f"{file} did not load as {rows} rows")
        return table, seconds

    def time_import(self, file: Path, rows: int, rounds: int) -> float:
        times = []
        for _ in range(rounds):
            table, seconds = self.load(file, rows)
            times.append(seconds)
            (table / "control/drop").write_text(table.name + "\n")
            for snapshot in (self.mount / "snapshots").iterdir():
                snapshot.rmdir()
        return min(times)

    def peak_megabytes(self) -> str:
        pid = dict(line.split(" ", 1) for line in (self.mount / "status").read_text().splitlines())["pid"]
        status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
        return f"{int(status['VmHWM'].split()[0]) * 1024 / 1e6:.0f} MB"


@contextmanager
def mounted(cellfs: str, directory: Path) -> Iterator[Store]:
    subprocess.run([cellfs, "mount", directory / "db", directory / "mnt"], check=True)
    try:
        yield Store(directory / "mnt")
    finally:
        subprocess.run([cellfs, "umount", directory / "mnt"], check=True)


def time_duckdb_load(source: str, database: Path) -> float:
    with duckdb.connect(database) as connection:
        load = f"CREATE OR REPLACE TABLE orders AS FROM {source} ORDER BY 1; CHECKPOINT"
        return best_seconds(lambda: connection.execute(load), 2)


def measure_formats(store: Store, table: Path, rows: int, work: Path) -> None:
    print_header("Format", "Out, small", "Out, rows/s", "DuckDB", "In, small", "In, rows/s", "DuckDB")
    for name, duck in FORMATS.items():
        count = min(rows, WORKBOOK_ROWS) if name == "rows.xlsx" else rows
        small_path = table / f"stream/limit={SMALL_ROWS}" / name
        large_path = table / "stream" / ("" if count == rows else f"limit={count}") / name
        small, large = work / f"small.{name}", work / f"large.{name}"
        small_out = best_seconds(partial(copy, small_path, small), 20)
        large_out = best_seconds(partial(copy, large_path, large))
        small_in, large_in = store.time_import(small, SMALL_ROWS, 5), store.time_import(large, count, 2)
        duck_out = duck_in = None
        if duck:
            with duckdb.connect(work / "orders.duckdb") as connection:
                duck_out = best_seconds(
                    partial(connection.execute, f"COPY orders TO '{work}/out' ({duck[0]})")
                )
            duck_in = time_duckdb_load(duck[1].format(large), work / "loaded.duckdb")
        outs = f"{small_out * 1e3:.2f} ms", rate(count, large_out), ratio(large_out, duck_out)
        print_row(
            f"`{name}`", *outs, f"{small_in * 1e3:.1f} ms", rate(count, large_in), ratio(large_in, duck_in)
        )
        if name == "rows.csv":
            measure_compressed(store, small, large, rows, work)
        large.unlink()


def measure_hfiles(store: Store, table: Path, rows: int, work: Path) -> None:
    small_table, _ = store.load(work / "small.rows.csv", SMALL_ROWS)
    times = []
    for source, count in (small_table, SMALL_ROWS), (table, rows):
        for step in "flush", "major_compact":
            (source / "control" / step).write_text("\n")
        [file] = (path for path in source.glob("*/info/*") if path.name != "memstore")
        times.append(store.time_import(shutil.copyfile(file, work / "store.hfile"), count, 3))
    print_row("HFile", "", "", "", f"{times[0] * 1e3:.1f} ms", rate(rows, times[1]), "")


def measure_compressed(store: Store, small: Path, large: Path, rows: int, work: Path) -> None:
    for plain in small, large:
        Path(f"{plain}.gz").write_bytes(gzip.compress(plain.read_bytes(), 1))
        for command in ["zstd", "-qf"], ["brotli", "-f1"]:
            subprocess.run([*command, plain], check=True)
    for suffix in "gz", "zst", "br":
        small_in = store.time_import(Path(f"{small}.{suffix}"), SMALL_ROWS, 5)
        large_in = store.time_import(Path(f"{large}.{suffix}"), rows, 2)
        source = f"read_csv('{large}.{suffix}', all_varchar = true)"
        duck_in = None if suffix == "br" else time_duckdb_load(source, work / "loaded.duckdb")
        ins = f"{small_in * 1e3:.1f} ms", rate(rows, large_in), ratio(large_in, duck_in)
        print_row(f"`rows.csv.{suffix}`", "", "", "", *ins)


def measure_queries(table: Path, rows: int, work: Path) -> None:
    print_header("Query", "Rows scanned a second", "DuckDB")
    with duckdb.connect(work / "orders.duckdb") as connection:
        for path, sql in QUERIES.items():
            ours = best_seconds(partial(read_all, table / "stream" / path))
            peers = (
                best_seconds(partial(lambda text: connection.execute(text).fetchall(), sql)) if sql else None
            )
            print_row(f"`{path}`", rate(rows, ours), ratio(ours, peers))


def measure_growth(cellfs: str, rows: int, work: Path) -> None:
    print_header("Table", "`limit=10`", "In reverse", "Peak memory of the import", "Of a full stream")
    for count, width in (rows // 100, 1), (rows * 10, 1), (1, 1_000_000):
        file, directory = work / "numbered.cells.tsv", Path(tempfile.mkdtemp(dir=work))
        with file.open("w") as out:
            places = itertools.product(range(count), range(width))
            out.writelines(f"{row * 7919 % count:09}\tf:{column}\t{row}\n" for row, column in places)
        with mounted(cellfs, directory) as store:
            table, _ = store.load(file, count)
            import_peak = store.peak_megabytes()
        with mounted(cellfs, directory) as store:
            read_all(table / "stream/cells.tsv")
            stream_peak, medians = store.peak_megabytes(), []
            for bound in "start=", "reverse/stop=":
                keys = [random.randrange(count) + 1 for _ in range(2000)]
                paths = [table / f"stream/{bound}{key:09}/limit=10/keys" for key in keys]
                medians.append(statistics.median(best_seconds(partial(read_all, path), 1) for path in paths))
        title = f"{count:,} rows" if width == 1 else f"A row of {width:,} columns"
        print_row(title, *(f"{median * 1e6:.0f} µs" for median in medians), import_peak, stream_peak)
        shutil.rmtree(directory)


def main() -> None:
    cellfs, rows = sys.argv[1], int(sys.argv[3]) if len(sys.argv) > 3 else 2_000_000
    with tempfile.TemporaryDirectory(dir=sys.argv[2]) as name:
        work = Path(name)
        with (work / "orders.tsv").open("w") as orders:
            subprocess.run([Path(__file__).parent.parent / "orders", str(rows)], stdout=orders, check=True)
        with mounted(cellfs, work) as store:
            table, _ = store.load(work / "orders.tsv", rows)
            time_duckdb_load(f"read_parquet('{table}/scan/rows.parquet')", work / "orders.duckdb")
            measure_queries(table, rows, work)
            measure_formats(store, table, rows, work)
            measure_hfiles(store, table, rows, work)
        measure_growth(cellfs, rows, work)


if __name__ == "__main__":
    main()
