"""Each door that starts runs or sends, and each feature, on a small and a large input, on one `ensue serve`.

A rate is items a second, from the first request until the last run has ended. The plain rate is that of the first row:
the dunning workload with its delay set to zero, one event a request. CPU time is the server's, PostgreSQL's and any
command's. Growth is an item's CPU time on the large input over that on the small one.
"""

import argparse
import resource
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import NamedTuple

import psutil
import uvloop
from compare import databases
from doors_jobs import PLAIN, ROWS, Row
from doors_stage import Stage, staged
from rich import box
from rich.console import Console
from rich.table import Table


class Timing(NamedTuple):
    rate: float
    cpu_ms: float


def cpu_seconds(stage: Stage) -> float:
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    for server in stage.servers:
        for process in (server, *server.children()):
            with suppress(psutil.NoSuchProcess):
                seconds += sum(process.cpu_times()[:4])  # with its children that have ended
    return float(seconds)


async def timed(stage: Stage, row: Row, size: int) -> Timing:
    job, ended = await row.prepare(stage, size), await stage.runs_ended()
    began, cpu = time.perf_counter(), cpu_seconds(stage)
    await job.work()
    await stage.wait_for_runs(ended + job.runs)
    seconds, cpu = time.perf_counter() - began, cpu_seconds(stage) - cpu
    job.check()
    return Timing(job.items / seconds, cpu * 1000 / job.items)


async def measure(database: str | None, rows: list[Row]) -> AsyncIterator[list[str]]:
    async with staged(database) as stage:
        for row in rows:
            _warming, small, large = [await timed(stage, row, size) for size in (row.small, row.small, row.large)]
            if row is PLAIN:
                plain = large.rate
            sizes = f"{row.small:,} / {row.large:,} {row.sized_in}"
            rates = f"{small.rate:,.1f}", f"{large.rate:,.1f}", f"{large.rate / plain:.3f}"
            yield [row.name, row.item, sizes, *rates, f"{large.cpu_ms:.2f}", f"{large.cpu_ms / small.cpu_ms:.1f}"]


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["sqlite", "postgresql"])
    parser.add_argument("--rows", nargs="+", choices=[row.name for row in ROWS], help="besides the plain one")
    opts = parser.parse_args()
    rows = [row for row in ROWS if row is PLAIN or not opts.rows or row.name in opts.rows]

    table = Table("Database", "Row", "Item", "Small / large", box=box.MARKDOWN)
    for heading in ("Rate, small", "Rate, large", "Large to plain", "CPU ms, large", "Growth"):
        table.add_column(heading, justify="right")
    with Console(stderr=True).status("Starting") as status:
        for label, new_database in databases(opts.only):
            with new_database() as database:
                async for cells in measure(database, rows):
                    table.add_row(label, *cells)
                    status.update(f"{label}: {cells[0]} is done")
    Console(width=200).print(table)


if __name__ == "__main__":
    uvloop.run(main())
