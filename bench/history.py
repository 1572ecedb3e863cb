"""Each list with much history against the same list with little, on two servers that are asked in turn."""

import argparse
import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, closing
from functools import partial
from typing import Any

import history_data
import httpx
from compare import NewDatabase, databases
from history_pages import BY_LOCATION, COMMANDS, PAGES, TOOLS, left_out
from on_ensue import KEY, serving

import ensue

_TARGET = 2
_ROUNDS = 9


class Reader:
    def __init__(self, base: str) -> None:
        self._base = base
        self._http = httpx.Client(base_url=base, headers={"authorization": f"Bearer {KEY}"}, timeout=60)
        self._run = self.get("/api/v1/runs?automation=rare")["data"][0]["id"]
        wanted = {"name": "branches", "role": "viewer", "locations": ["quiet", "empty"]}
        self._key = self._http.post("/api/v1/keys", json=wanted).raise_for_status().json()["key"]

    def get(self, page: str, **headers: str) -> Any:
        answer = self._http.get(page.format(run=self._run) if "{" in page else page, headers=headers)
        assert answer.is_success, f"{page}: {answer.text}"
        return answer.json()

    def _command(self, arguments: tuple[str, ...]) -> None:
        environment = os.environ | {"ENSUE_URL": self._base, "ENSUE_API_KEY": KEY}
        subprocess.run([sys.executable, "-m", "ensue", *arguments], env=environment, check=True, stdout=subprocess.PIPE)

    def _tool(self, name: str, arguments: dict[str, str]) -> None:
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        answer = self._http.post("/mcp", json=call, headers={"accept": "application/json, text/event-stream"})
        assert not answer.json()["result"]["isError"], answer.text

    def reads(self) -> Iterator[tuple[str, Callable[[], Any], int]]:
        """Each with its name, and how often to time it."""
        for page in PAGES:
            yield page.removeprefix("/api/v1/"), partial(self.get, page), _ROUNDS
        for page in BY_LOCATION:
            read = partial(self.get, page, authorization=f"Bearer {self._key}")
            yield f"{page.removeprefix('/api/v1/')}, for two locations", read, _ROUNDS
        for name, arguments in TOOLS:
            yield f"MCP {name} {' '.join(arguments.values())}", partial(self._tool, name, arguments), _ROUNDS
        for command in COMMANDS:
            yield f"ensue {' '.join(command)}", partial(self._command, command), 1


def _milliseconds(read: Callable[[], Any]) -> float:
    start = time.perf_counter()
    read()
    return (time.perf_counter() - start) * 1000


def measure(label: str, bases: list[str], opts: argparse.Namespace) -> str:
    small, large = map(Reader, bases)
    missing = list(left_out(small.get("/api/v1/openapi.json")))
    assert not missing, f"not measured: {', '.join(missing)}"
    print(f"{label + ': ms with rows:':60}{opts.small:>10,}{opts.large:>10,}     ratio  rows shown")
    ratios = {}
    for (name, few, rounds), (_, many, _) in zip(small.reads(), large.reads(), strict=True):
        if opts.match in name:
            answers = few(), many()  # which also warms both up
            times = [(_milliseconds(few), _milliseconds(many)) for _ in range(rounds)]
            little, much = map(statistics.median, zip(*times, strict=True))
            ratios[name] = much / little
            shown = " and ".join(str(len(answer["data"])) for answer in answers if answer and "data" in answer)
            print(f"{name:60}{little:10.1f}{much:10.1f}{ratios[name]:10.1f}  {shown}", flush=True)
    over = ", ".join(f"{name} ({ratio:.1f})" for name, ratio in ratios.items() if ratio > _TARGET)
    figures = f"median ratio {statistics.median(ratios.values()):.2f}, worst {max(ratios.values()):.1f}"
    return f"{label}: {len(ratios)} pages, {figures}. Over {_TARGET}: {over or 'none'}"


async def compare(label: str, new_database: NewDatabase, opts: argparse.Namespace) -> str:
    async with AsyncExitStack() as stack:
        bases = []
        for size in (opts.small, opts.large):
            started, home = time.monotonic(), stack.enter_context(tempfile.TemporaryDirectory())
            url = stack.enter_context(new_database()) or f"sqlite:///{home}/ensue.db"
            async with serving(url, home) as (base, _):
                with ensue.Client(base, KEY) as client:
                    history_data.seed(client)
            history_data.fill(url, size)
            print(f"{label}: {size:,} rows filled in {time.monotonic() - started:.0f} s", flush=True)
            bases.append((await stack.enter_async_context(serving(url, home)))[0])
        return await asyncio.to_thread(measure, label, bases, opts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["sqlite", "postgresql"])
    parser.add_argument("--small", type=int, default=10_000)
    parser.add_argument("--large", type=int, default=1_000_000)
    parser.add_argument("--match", default="", help="only the pages whose name contains this")
    opts = parser.parse_args()
    with closing(databases(opts.only)) as kinds:  # so that a failure stops PostgreSQL too
        lines = [asyncio.run(compare(label, new_database, opts)) for label, new_database in kinds]
    print("", *lines, sep="\n")


if __name__ == "__main__":
    main()
