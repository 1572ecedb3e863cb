"""The dunning workload on `ensue serve` with default settings, one event a request."""

import asyncio
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext
from typing import Any

import aiohttp
import harness
import uvloop

import ensue

KEY = "benchmark"


def dunning(url: str, delay: int) -> dict[str, Any]:
    def call(key: str) -> dict[str, Any]:
        return {"key": key, "type": "send_webhook", "config": {"url": f"{url}/{key}", "body": "{{trigger.inputs}}"}}

    chase = [
        call("first"),
        {"key": "pause", "type": "delay", "config": {"duration": f"{delay} seconds"}},
        call("second"),
    ]
    return {
        "name": "dunning",
        "steps": [
            {"key": "failed", "type": "trigger", "config": {"event_name": "charge.declined"}},
            {"key": "large", "type": "condition", "config": {"condition": "trigger.amount > 100"}, "then": chase},
        ],
    }


def queue_backlog(client: ensue.Client, url: str, runs: int) -> None:
    if runs:
        stuck = dunning(url, 1) | {"name": "stuck"}
        stuck["steps"][0]["config"]["event_name"] = "stuck"
        client.apply(stuck, on=True)
    for start in range(0, runs, 1000):
        client.send_batch([{"name": "stuck", "payload": {"amount": 500}}] * min(1000, runs - start))


@asynccontextmanager
async def serving(database: str | None, home: str | None = None) -> AsyncIterator[tuple[str, int]]:
    """Start `ensue serve`, by default on a scratch data folder, and yield its URL and process id once it answers."""
    with nullcontext(home) if home else tempfile.TemporaryDirectory() as folder:
        port = harness.free_port()
        settings = {"HOME": folder, "API_KEY": KEY, "ALLOW_HOSTS": "127.0.0.1", "DATABASE_URL": database or ""}
        environment = os.environ | {f"ENSUE_{name}": value for name, value in settings.items()}
        command = sys.executable, "-m", "ensue", "serve", "--port", str(port)
        server = await asyncio.create_subprocess_exec(*command, env=environment, stdout=subprocess.DEVNULL)
        try:
            await harness.wait_for_port(port)
            async with aiohttp.request("GET", f"http://127.0.0.1:{port}/healthz", raise_for_status=True):
                pass
            yield f"http://127.0.0.1:{port}", server.pid
        finally:
            (server.terminate if home else server.kill)()
            await server.wait()


async def main() -> None:
    opts, headers = harness.options(), {"authorization": f"Bearer {KEY}"}
    async with AsyncExitStack() as stack:
        url, began = await stack.enter_async_context(harness.receiver()), time.perf_counter()
        base, pid = await stack.enter_async_context(serving(opts.database, opts.home))
        started = {"start_s": round(time.perf_counter() - began, 2), "start_mb": round(harness.own_mb(pid))}
        http = await stack.enter_async_context(aiohttp.ClientSession(base, headers=headers))
        dead = socket.create_server(("127.0.0.1", 0), backlog=1024)  # takes calls and answers none
        with ensue.Client(base, KEY) as client:
            client.apply(dunning(url, opts.delay), on=True)
            queue_backlog(client, f"http://127.0.0.1:{dead.getsockname()[1]}", opts.backlog)

        async def send(event: dict[str, Any]) -> None:
            body = {"name": "charge.declined", "id": event["id"], "payload": event}
            async with http.post("/api/v1/events", json=body, raise_for_status=True) as response:
                await response.read()

        await harness.measure("ensue", send, url, opts, **started)


if __name__ == "__main__":
    uvloop.run(main())
