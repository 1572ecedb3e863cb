"""Ensue beside DBOS in one run: throughput in interleaved rounds, then latency and the memory of parked runs."""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

ENGINES = ("ensue", "dbos")


def measure(engine: str, mode: str, runs: int) -> dict[str, Any]:
    command = [sys.executable, str(Path(__file__).with_name(f"on_{engine}.py")), mode, "--runs", str(runs)]
    line = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()[-1]
    print(line, flush=True)
    result: dict[str, Any] = json.loads(line)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000, help="runs in each round of throughput")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--parked", type=int, default=100_000, help="runs to park; 0 leaves that out")
    opts = parser.parse_args()

    rounds = [
        [measure(engine, "throughput", opts.runs)["runs_per_s"] for engine in ENGINES] for _ in range(opts.rounds)
    ]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    waits = [measure(engine, "latency", 100)["p50_ms"] for engine in ENGINES]
    parked = measure("ensue", "parked", opts.parked) if opts.parked else None

    print(f"\nRuns a second: Ensue {ours:.0f}, DBOS {theirs:.0f}: {ours / theirs:.1f} times")
    print(f"Event to first call, idle, median: Ensue {waits[0]} ms, DBOS {waits[1]} ms")
    if parked:
        print(f"{opts.parked:,} parked runs add {parked['parked_mb'] - parked['idle_mb']} MB to {parked['idle_mb']} MB")


if __name__ == "__main__":
    main()
