"""Running a select in a process of its own, which ends itself at a limit.

DuckDB's `memory_limit` overlooks what functions such as `repeat` allocate, and its interrupt waits
for them, so neither can hold a query that runs in our process.
"""

import json
import os
import subprocess
import sys
import threading
import time
from dataclasses import astuple, replace
from typing import NoReturn

import duckdb
import psutil
import pyarrow as pa

from posterity.errors import InputError, PosterityError
from posterity.limits import QUERY_MEGABYTES, QUERY_ROWS, QUERY_SECONDS, Limit

SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "enable_external_access": False,
    "python_enable_replacements": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
    # On several threads, sums of doubles and the order of groups vary from run to run.
    "threads": 1,
}
_MEGABYTE = 1_000_000
_COPIES_OF_SOURCE = 5  # As sent, as DuckDB's table, sorted or joined, and as the result.
_BATCH_ROWS = 100_000
_WATCH_SECONDS = 0.02


def select_confined(query: str, table: pa.Table, projection: str) -> pa.Table:
    """Run `query`, whose table `source` is the SQL `projection` of `table`."""
    megabytes = QUERY_MEGABYTES.most + _COPIES_OF_SOURCE * table.nbytes // _MEGABYTE
    limits = (
        QUERY_SECONDS,
        replace(QUERY_MEGABYTES, most=megabytes),
        replace(QUERY_ROWS, most=max(QUERY_ROWS.most, table.num_rows)),
    )
    request = json.dumps([query, projection, [astuple(limit) for limit in limits]])
    sent = pa.BufferOutputStream()
    _write(table.replace_schema_metadata({"request": request}), sent)
    command = [sys.executable, "-P", "-m", __name__]
    ended = subprocess.run(
        command, input=memoryview(sent.getvalue()).cast("B"), capture_output=True
    )
    said = ended.stderr.decode(errors="replace").strip()
    if ended.returncode == InputError.exit_status:
        raise InputError(said)
    if ended.returncode:
        cause = said.rpartition("\n")[2]
        raise PosterityError(f"The query ended with status {ended.returncode}. {cause}".strip())
    return pa.ipc.open_stream(ended.stdout).read_all()


def _write(table: pa.Table, sink: object) -> None:
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)


def _answer() -> None:
    table = pa.ipc.open_stream(sys.stdin.buffer).read_all()
    query, projection, limits = json.loads(table.schema.metadata[b"request"])
    seconds, megabytes, rows = (Limit(*limit) for limit in limits)
    threading.Thread(target=_watch, args=(seconds, megabytes), daemon=True).start()
    try:
        result = _select(query, table, projection, rows)
    except (duckdb.Error, OSError, InputError) as error:  # Arrow relays DuckDB's as OSError.
        _refuse(error)
    _write(result, sys.stdout.buffer)


def _select(query: str, table: pa.Table, projection: str, rows: Limit) -> pa.Table:
    with duckdb.connect(config=SETTINGS) as connection:
        # Given the table itself, DuckDB would import pandas, which doubles the time to start.
        connection.from_arrow(table.__arrow_c_stream__()).project(projection).create("source")
        connection.execute(
            "set TimeZone = 'UTC'; set enable_progress_bar = false; select setseed(0); "
            "set lock_configuration = true"
        ).fetchall()
        reader = connection.sql(query).to_arrow_reader(_BATCH_ROWS)
        batches, count = [], 0
        for batch in reader:
            batches.append(batch)
            count += batch.num_rows
            rows.check(count, "It")
        return pa.Table.from_batches(batches, reader.schema)


def _watch(seconds: Limit, megabytes: Limit) -> None:
    process, start = psutil.Process(), time.monotonic()
    try:
        while True:
            seconds.check(int(time.monotonic() - start), "It")
            megabytes.check(process.memory_info().rss // _MEGABYTE, "It")
            time.sleep(_WATCH_SECONDS)
    except InputError as error:
        _refuse(error)


def _refuse(error: Exception) -> NoReturn:
    os.write(sys.stderr.fileno(), str(error).encode())
    os._exit(InputError.exit_status)


if __name__ == "__main__":
    _answer()
