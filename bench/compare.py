"""Ensue beside DBOS and Temporal in one run: throughput in interleaved rounds, then latency."""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).parents[1]))
from tests.support import postgres

ENGINES = ("ensue", "dbos")
NewDatabase = Callable[[], AbstractContextManager[str | None]]


def measure(new_database: NewDatabase, engine: str, mode: str, runs: int, *options: str) -> dict[str, Any]:
    command = [sys.executable, str(Path(__file__).with_name(f"on_{engine}.py")), mode, "--runs", str(runs), *options]
    with new_database() as url:
        command += ["--database", url] if url else []
        line = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()[-1]
    print(line, flush=True)
    result: dict[str, Any] = json.loads(line)
    return result


def compare(name: str, new_database: NewDatabase, opts: argparse.Namespace) -> Iterator[str]:
    rounds = [
        [measure(new_database, engine, "throughput", opts.runs)["runs_per_s"] for engine in ENGINES]
        for _ in range(opts.rounds)
    ]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    yield f"{name}: runs a second: Ensue {ours:.0f}, DBOS {theirs:.0f}: {ours / theirs:.1f} times"
    ours, theirs = (measure(new_database, engine, "latency", 100)["p50_ms"] for engine in ENGINES)
    yield f"{name}: event to first call, idle, median: Ensue {ours} ms, DBOS {theirs} ms"
    if shutil.which("temporal"):
        theirs = measure(nullcontext, "temporal", "latency", 100)["p50_ms"]
        yield f"{name}: the same on Temporal's development server: {theirs} ms, {theirs / ours:.1f} times Ensue's"
    else:
        yield f"{name}: `temporal` is not on PATH, so it is not measured."
    if opts.backlog:
        behind = measure(new_database, "ensue", "latency", 100, "--backlog", str(opts.backlog))["p50_ms"]
        yield f"{name}: Ensue with {opts.backlog:,} runs queued for a dead endpoint: {behind} ms"


def databases(only: str | None) -> Iterator[tuple[str, NewDatabase]]:
    if only != "postgresql":
        yield "SQLite", nullcontext
    if only != "sqlite" and postgres.PROGRAMS:
        with postgres.Postgres() as server:
            yield "PostgreSQL", server.database
    elif only != "sqlite":
        print("PostgreSQL is not installed, so it is not measured.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["sqlite", "postgresql"])
    parser.add_argument("--runs", type=int, default=2000, help="runs in each round of throughput")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--backlog", type=int, default=100_000, help="runs to queue for a dead endpoint; 0 for none")
    opts = parser.parse_args()

    lines = [line for name, new_database in databases(opts.only) for line in compare(name, new_database, opts)]
    print("", *lines, sep="\n")


if __name__ == "__main__":
    main()
