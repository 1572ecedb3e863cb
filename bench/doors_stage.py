"""What the jobs of `doors.py` work with: a server, a receiver, a mail server and a verified sender domain."""

import asyncio
import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unittest.mock import patch

import aiohttp
import dkim
import harness
import on_ensue
import psutil
import psycopg
from prometheus_client.parser import text_string_to_metric_families

import ensue

sys.path.append(str(Path(__file__).parents[1]))
from tests.features.deliverability.nameserver import Nameserver
from tests.support.mailserver import MailServer

Json = dict[str, Any]

SENDERS = 32
DOMAIN = "example.com"


@dataclass
class Stage:
    url: str
    servers: list[psutil.Process]
    client: ensue.Client
    http: aiohttp.ClientSession
    receiver: str
    mail: MailServer
    dkim_record: str
    folder: Path
    numbers: Iterator[int] = field(default_factory=itertools.count)

    def new_name(self) -> str:
        return f"n{next(self.numbers)}"

    def automation(self, steps: list[Json], trigger: Json | None = None) -> str:
        """Turn on a new automation and give its name. By default, the event of that name starts it."""
        name = self.new_name()
        start = {"key": "start", "type": "trigger", "config": trigger or {"event_name": name}}
        self.client.apply({"name": name, "steps": [start, *steps]}, on=True)
        return name

    async def post(self, path: str, body: Any, headers: dict[str, str] | None = None) -> Any:
        async with self.http.post(path, json=body, headers=headers) as response:
            assert response.ok, await response.text()
            return await response.json()

    async def call_tool(self, name: str, arguments: Json) -> None:
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        answer = await self.post("/mcp", call, {"accept": "application/json, text/event-stream"})
        assert not answer["result"].get("isError"), answer

    async def command(self, *arguments: str) -> None:
        environment = os.environ | {"ENSUE_URL": self.url, "ENSUE_API_KEY": on_ensue.KEY}
        command = sys.executable, "-m", "ensue", *arguments
        await asyncio.to_thread(subprocess.run, command, env=environment, check=True, stdout=subprocess.DEVNULL)

    async def runs_ended(self) -> int:
        async with self.http.get("/metrics", raise_for_status=True) as response:
            families = text_string_to_metric_families(await response.text())
        samples = [each for family in families for each in family.samples if each.name == "ensue_runs_finished_total"]
        ended = {each.labels["status"]: int(each.value) for each in samples}
        assert ended.keys() <= {"success"}, next(self.client.runs(status="error"), ended)
        return ended.get("success", 0)

    async def wait_for_runs(self, total: int) -> None:
        began = time.monotonic()
        while (ended := await self.runs_ended()) < total:
            if (waited := time.monotonic() - began) > harness.PATIENCE_S:
                raise TimeoutError(f"{total - ended} runs have not ended")
            await asyncio.sleep(max(0.02, waited / 30))  # asking costs the server time too

    def check_mail(self, count: int) -> None:
        """This many have come since the last check, and the last one's signature holds."""
        assert len(self.mail.messages) == count, len(self.mail.messages)
        assert dkim.verify(self.mail.messages[-1].content, dnsfunc=lambda *_, **__: self.dkim_record)
        self.mail.messages.clear()


async def by_many_senders(send: Callable[[Any], Awaitable[object]], bodies: Iterable[Any]) -> None:
    rest = iter(bodies)

    async def sender() -> None:
        for body in rest:
            await send(body)

    await asyncio.gather(*(sender() for _ in range(SENDERS)))


def verify_domain(client: ensue.Client) -> str:
    """Gives the DKIM record."""
    domain = client.request("POST", "/domains", {"name": DOMAIN})
    with Nameserver() as nameserver:
        nameserver.publish_key(domain)
        client.request("POST", f"/domains/{DOMAIN}/verify", {"nameserver": nameserver.address})
    return str(domain["records"][0]["value"])


def postmaster(database: str) -> psutil.Process:
    with psycopg.connect(database) as connection:
        return psutil.Process(connection.info.backend_pid).parent()


@asynccontextmanager
async def staged(database: str | None) -> AsyncIterator[Stage]:
    async with AsyncExitStack() as stack:
        receiver, mail = await stack.enter_async_context(harness.receiver()), stack.enter_context(MailServer())
        with patch.dict(os.environ, ENSUE_SMTP_URL=mail.url, ENSUE_URL=f"https://ensue.{DOMAIN}"):
            url, pid = await stack.enter_async_context(on_ensue.serving(database))
        client = stack.enter_context(ensue.Client(url, on_ensue.KEY))
        headers = {"authorization": f"Bearer {on_ensue.KEY}"}
        http = await stack.enter_async_context(aiohttp.ClientSession(url, headers=headers))
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        servers = [psutil.Process(pid), *([postmaster(database)] if database else [])]
        yield Stage(url, servers, client, http, receiver, mail, verify_domain(client), folder)
