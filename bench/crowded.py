"""The dunning workload on a crowded database against an empty one: many parked runs, then many other automations."""

import argparse
import asyncio
import statistics
import tempfile
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial

import harness
import on_ensue
from compare import NewDatabase, databases, measure

import ensue

Fill = Callable[[ensue.Client], None]
NOWHERE = "https://example.com"  # never called: each run here waits for days, or never starts


def park(runs: int, client: ensue.Client) -> None:
    steps = [
        {"key": "sent", "type": "trigger", "config": {"event_name": "invoice.mailed"}},
        {"key": "grace", "type": "delay", "config": {"duration": "3 days"}},
        {"key": "chase", "type": "send_webhook", "config": {"url": NOWHERE, "body": "{{trigger.inputs}}"}},
    ]
    client.apply({"name": "parked", "steps": steps}, on=True)
    for start in range(0, runs, 1000):
        numbers = range(start, min(runs, start + 1000))
        client.send_batch([{"name": "invoice.mailed", "payload": {"invoice": f"in_{n}", "amount": n}} for n in numbers])


def apply_others(count: int, client: ensue.Client) -> None:
    for number in range(count):
        other = on_ensue.dunning(NOWHERE, 1) | {"name": f"other-{number}"}
        other["steps"][0]["config"]["event_name"] = f"other.event_{number}"
        client.apply(other, on=True)


async def fill_once(database: str | None, home: str, fill: Fill) -> float:
    """Gives the memory that filling added to the server, in MB."""
    async with on_ensue.serving(database, home) as (url, pid):
        before = harness.own_mb(pid)
        with ensue.Client(url, on_ensue.KEY, timeout=120) as client:
            fill(client)
        return harness.own_mb(pid) - before


def against_empty(new_database: NewDatabase, fill: Fill, opts: argparse.Namespace) -> Iterator[str]:
    with (
        new_database() as crowded,
        new_database() as empty,
        tempfile.TemporaryDirectory() as crowded_home,
        tempfile.TemporaryDirectory() as empty_home,
    ):
        asyncio.run(fill_once(empty, empty_home, lambda _: None))  # so that no round pays for the migration
        yield f"filling added {asyncio.run(fill_once(crowded, crowded_home, fill)):.0f} MB to the server"
        rounds = [
            [
                measure(partial(nullcontext, url), "ensue", "throughput", opts.runs, "--home", home)
                for url, home in ((crowded, crowded_home), (empty, empty_home))
            ]
            for _ in range(opts.rounds)
        ]
    for label, key in (("runs a second", "runs_per_s"), ("seconds to start", "start_s"), ("MB at start", "start_mb")):
        full, bare = (statistics.median(result[key] for result in side) for side in zip(*rounds, strict=True))
        yield f"{label}: {full:g} against {bare:g}: {full / bare:.2f} times"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["sqlite", "postgresql"])
    parser.add_argument("--parked", type=int, default=1_000_000)
    parser.add_argument("--automations", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=3000, help="runs in each round of throughput")
    parser.add_argument("--rounds", type=int, default=5)
    opts = parser.parse_args()

    crowds = ("parked runs", park, opts.parked), ("other automations", apply_others, opts.automations)
    lines = [
        f"{name}, {count:,} {label}: {line}"
        for name, new_database in databases(opts.only)
        for label, fill, count in crowds
        if count
        for line in against_empty(new_database, partial(fill, count), opts)
    ]
    print("", *lines, sep="\n")


if __name__ == "__main__":
    main()
