"""Whether ten times the work in one run takes ten times as long, on `ensue serve`."""

import argparse
import asyncio
import time
from typing import Any

import on_ensue
from compare import databases

import ensue

START = {"key": "start", "type": "trigger", "config": {"manual": {}}}
CHILD = {"name": "child", "steps": [{"key": "pause", "type": "delay", "config": {"duration": "0 seconds"}}]}
LAUNCH = {"key": "launch", "type": "call", "config": {"automation": "child", "latch": "all"}}
ROUND = [
    {"key": "count", "type": "set_variable", "config": {"name": "n", "operation": "add", "value": 1}},
    {"key": "shape", "type": "transform", "config": {"outputs": {"n": "{{vars.n}}"}}},
]
FLOWS: dict[str, list[dict[str, Any]]] = {
    "fan-out": [
        {"key": "each", "type": "for_each", "config": {"items": "{{1..trigger.size}}"}, "steps": [LAUNCH]},
        {"key": "join", "type": "wait_for_latch", "config": {"latch": "all"}},
    ],
    "do_until": [
        {"key": "loop", "type": "do_until", "config": {"until": "shape.outputs.n == trigger.size"}, "steps": ROUND}
    ],
}


def seconds_for(client: ensue.Client, name: str, size: int) -> float:
    started = time.monotonic()
    client.run_now(name, {"size": size})
    while (status := client.request("GET", "/runs", automation=name, limit=1)["data"][0]["status"]) != "success":
        assert status in ("running", "snoozed") and time.monotonic() - started < 600, status
        time.sleep(0.02)
    return time.monotonic() - started


async def measure(label: str, database: str | None, size: int) -> None:
    async with on_ensue.serving(database) as (url, _):
        with ensue.Client(url, on_ensue.KEY) as client:
            client.apply(CHILD)
            for name, steps in FLOWS.items():
                client.apply({"name": name, "steps": [START, *steps]}, on=True)
                _, small, large = (seconds_for(client, name, count) for count in (10, size // 10, size))
                print(f"{label}: {name}: {small:.2f} s, and {large:.2f} s for {size:,}: {large / small:.1f} times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["sqlite", "postgresql"])
    parser.add_argument("--size", type=int, default=10_000)
    opts = parser.parse_args()
    for label, new_database in databases(opts.only):
        with new_database() as database:
            asyncio.run(measure(label, database, opts.size))


if __name__ == "__main__":
    main()
