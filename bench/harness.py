"""The dunning workload, its receiver and its clock, shared by every engine under test.

One run: event in, condition (amount > 100), HTTP call, durable delay, HTTP call.
Throughput is runs / (last second call - first event sent - delay).
"""

import argparse
import asyncio
import json
import multiprocessing
import secrets
import socket
import statistics
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

import aiohttp
import psutil
import uvloop
from aiohttp import web

Send = Callable[[dict[str, Any]], Awaitable[object]]

PATIENCE_S = 480


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


async def wait_for_port(port: int, seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        await asyncio.sleep(0.05)
    raise TimeoutError(f"nothing listens on port {port}")


def _serve_receiver(port: int) -> None:
    arrivals: dict[str, dict[str, float]] = {"first": {}, "second": {}}
    repeats = 0

    async def handle(request: web.BaseRequest) -> web.Response:
        nonlocal repeats
        if request.path == "/counts":
            return web.json_response({call: len(seen) for call, seen in arrivals.items()})
        if request.path == "/arrivals":
            return web.json_response({**arrivals, "repeats": repeats})
        seen, run = arrivals[request.path[1:]], json.loads(await request.read())["id"]
        repeats += run in seen
        seen.setdefault(run, time.time())
        return web.Response(body=b"{}", content_type="application/json")

    async def serve() -> None:
        server = web.Server(handle, access_log=None)
        await asyncio.get_running_loop().create_server(server, "127.0.0.1", port, backlog=2048)
        await asyncio.Event().wait()

    uvloop.run(serve())


@asynccontextmanager
async def receiver() -> AsyncIterator[str]:
    """Run the receiver in a process of its own and yield its URL."""
    port = free_port()
    process = multiprocessing.get_context("spawn").Process(target=_serve_receiver, args=(port,))
    process.start()
    try:
        await wait_for_port(port)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.kill()


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    parser.add_argument("mode", choices=["throughput", "latency"])
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--senders", type=int, default=32)
    parser.add_argument("--database", help="a PostgreSQL URL; SQLite where left out")
    parser.add_argument("--backlog", type=int, default=0, help="Ensue only: runs first queued for a dead endpoint")
    parser.add_argument("--home", help="Ensue only: a data folder to keep; a scratch one where left out")
    parser.set_defaults(delay=1)
    return parser.parse_args()


def own_mb(pid: int) -> float:
    """Resident memory without mapped files, whose pages the kernel may drop at any time."""
    memory = psutil.Process(pid).memory_info()
    return float(memory.rss - getattr(memory, "shared", 0)) / 2**20


async def measure(name: str, send: Send, url: str, opts: argparse.Namespace, **also: float) -> None:
    """Send the events, wait for every call to arrive, and print one JSON line."""
    sent: dict[str, float] = {}
    numbers, own = iter(range(opts.runs)), secrets.token_hex(4)  # a database may serve several rounds

    async def sender() -> None:
        for number in numbers:
            sent[f"{own}-{number}"] = time.time()
            await send({"id": f"{own}-{number}", "amount": 150 + number % 50, "currency": "USD"})
            if opts.mode == "latency":
                await asyncio.sleep(0.1)

    start = time.time()
    await asyncio.gather(*(sender() for _ in range(1 if opts.mode == "latency" else opts.senders)))
    async with aiohttp.ClientSession() as http:
        while (counts := await (await http.get(url + "/counts")).json())["second"] < opts.runs:
            if time.time() - start > PATIENCE_S:
                raise TimeoutError(f"{name}: only {counts} of {opts.runs} arrived")
            await asyncio.sleep(0.2)
        arrivals = await (await http.get(url + "/arrivals")).json()

    result = {"engine": name, "mode": opts.mode, "runs": opts.runs, "repeats": arrivals["repeats"]}
    if opts.mode == "throughput":
        result["runs_per_s"] = round(opts.runs / (max(arrivals["second"].values()) - start - opts.delay), 1)
    else:
        waits = [(arrivals["first"][run] - at) * 1000 for run, at in sent.items()]
        result["p50_ms"] = round(statistics.median(waits), 1)
        result["p99_ms"] = round(statistics.quantiles(waits, n=100)[98], 1)
    print(json.dumps(result | also), flush=True)
