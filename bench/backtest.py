"""A backtest's speed against live intake, and the server's speed with a backtest against without.

Live is the dunning workload, from the first event sent until the last run has ended. The backtest replays those same
events through a changed draft and through the live version, and its time includes starting its process. It runs
at the lowest priority, so on a busy machine only the ratio of processor times means anything.
"""

import argparse
import asyncio
import json
import statistics
import time
from itertools import count
from typing import Any

import aiohttp
import harness
import psutil
import uvloop
from on_ensue import KEY, dunning, serving

_SENDERS = 32
_PROBES = 200


class Bench:
    def __init__(self, http: aiohttp.ClientSession, receiver: str) -> None:
        self._http, self._receiver = http, receiver
        self._numbers, self._runs = count(), 0

    async def call(self, method: str, path: str, body: Any = None) -> Any:
        async with self._http.request(method, f"/api/v1{path}", json=body, raise_for_status=True) as response:
            return await response.json()

    async def _send(self) -> None:
        number = next(self._numbers)
        payload = {"id": f"e{number}", "amount": 150 + number % 50}
        event = {"name": "charge.declined", "email": f"c{number % 1000}@example.com", "payload": payload}
        await self.call("POST", "/events", event)
        self._runs += 1

    async def _drain(self) -> None:
        async with aiohttp.ClientSession() as http:
            while (await (await http.get(self._receiver + "/counts")).json())["second"] < self._runs:  # noqa: ASYNC110
                await asyncio.sleep(0.05)

    async def live_rate(self, events: int) -> float:
        left, start = iter(range(events)), time.monotonic()

        async def sender() -> None:
            for _ in left:
                await self._send()

        await asyncio.gather(*(sender() for _ in range(_SENDERS)))
        await self._drain()
        return events / (time.monotonic() - start - 1)  # less the run's own delay

    async def latency(self) -> float:
        waits = []
        for _ in range(_PROBES):
            start = time.monotonic()
            await self._send()
            waits.append(time.monotonic() - start)
            await asyncio.sleep(0.005)
        await self._drain()
        return statistics.median(waits)

    async def backtest_rate(self, draft: dict[str, Any]) -> float:
        start, job = time.monotonic(), await self.call("POST", "/backtests", {"document": draft})
        while job["status"] == "running":
            await asyncio.sleep(0.05)
            job = await self.call("GET", f"/backtests/{job['id']}")
        assert job["status"] == "done", job["error"]
        assert job["report"]["totals"]["runs"]["live"] == self._runs
        assert job["report"]["recorded_results"]["live"] == 2 * self._runs
        return self._runs / (time.monotonic() - start)


async def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--events", type=int, default=20_000)
    parser.add_argument("--database", help="a PostgreSQL URL; SQLite where left out")
    options, headers = parser.parse_args(), {"authorization": f"Bearer {KEY}"}
    async with (
        serving(options.database) as (base, pid),
        harness.receiver() as url,
        aiohttp.ClientSession(base, headers=headers) as http,
    ):
        bench, draft = Bench(http, url), dunning(url, 1)
        await bench.call("POST", "/automations?on=true", draft)
        before = psutil.Process(pid).cpu_times()
        live = await bench.live_rate(options.events)
        between = psutil.Process(pid).cpu_times()
        draft["steps"][1]["config"]["condition"] = "trigger.amount > 155"
        replayed = await bench.backtest_rate(draft)
        after = psutil.Process(pid).cpu_times()

        alone = await bench.live_rate(options.events), await bench.latency()
        draft["steps"][0]["config"] = {"schedule": {"interval": {"every": "1 minute"}}}  # it outlasts the measuring
        draft["steps"][1]["config"]["condition"] = "true"
        job = await bench.call("POST", "/backtests", {"document": draft, "since": "9 years"})
        beside = await bench.live_rate(options.events), await bench.latency()
        assert (await bench.call("GET", f"/backtests/{job['id']}"))["status"] == "running"
        await bench.call("DELETE", f"/backtests/{job['id']}")
    result = {"events": options.events, "live_per_s": round(live), "backtest_per_s": round(replayed)}
    ratios = {"backtest_to_live": replayed / live, "throughput_beside": beside[0] / alone[0]}
    live_cpu = between.user + between.system - before.user - before.system
    ratios["backtest_cpu_to_servers"] = (after.children_user + after.children_system) / live_cpu
    ratios["latency_beside"] = beside[1] / alone[1]
    print(json.dumps(result | {name: round(ratio, 2) for name, ratio in ratios.items()}))


if __name__ == "__main__":
    uvloop.run(main())
