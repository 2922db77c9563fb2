"""Time one load of the orders into a new DuckDB database: sorted by key, and durable.

Usage: duckdb_load.py ORDERS ROWS DATABASE. Prints `workload figure` lines for the benchmark's driver.
"""

import sys
import time
from pathlib import Path

import duckdb


def peak_memory_bytes() -> int:
    """From procfs, because getrusage also counts the process that started this one."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) * 1024


def main() -> None:
    orders, rows, database = sys.argv[1], int(sys.argv[2]), Path(sys.argv[3])
    with duckdb.connect(database) as connection:
        start = time.perf_counter()
        connection.execute(
            "CREATE TABLE orders AS FROM read_csv(?, delim = '\t', header = true, all_varchar = true) ORDER BY id",
            [orders],
        )
        connection.execute("CHECKPOINT")
        seconds = time.perf_counter() - start
        loaded = connection.execute("SELECT count(*) FROM orders").fetchone()
    if loaded != (rows,):
        sys.exit(f"DuckDB loaded {loaded} rows of {rows}")
    print("import", rows / seconds)
    print("import-memory", peak_memory_bytes())
    print("disk", database.stat().st_size)


if __name__ == "__main__":
    main()
