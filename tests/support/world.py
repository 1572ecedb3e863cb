"""A real engine on a real database, driven through the HTTP API on a virtual clock."""

import asyncio
import copy
import tempfile
from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path

import httpx
from sqlalchemy.util import LRUCache

from ensue.api.app import create_app, create_worker_app, with_event_shortcut
from ensue.assembly.engine import build_engine
from ensue.assembly.features import CATALOG
from ensue.engine.clock import VirtualClock
from ensue.language.durations import parse_duration
from ensue.language.instants import format_instant, parse_instant
from ensue.language.jsoncodec import dumps, exact, loads_stored
from ensue.settings import Settings
from ensue.store.database import Database
from tests.support.steps import RECEIVER

KEY = "the-owners-key"
START = "2027-03-01T09:00:00Z"


@cache
def _migrated_sqlite():
    with tempfile.TemporaryDirectory() as folder:
        with closing(Database(f"sqlite:///{folder}/ensue.db", lambda: 0, durable=False)) as database:
            database.migrate()
        return Path(folder, "ensue.db").read_bytes()


_first_app = []


def _app_for(engine):
    """The routes are the same for every engine, and putting them together takes longer than most tests."""
    if not _first_app:
        _first_app.append(create_app(engine))
    app = copy.copy(_first_app[0])
    app.state = create_worker_app(engine).state
    return app


class _SharedStatements(LRUCache):
    """SQLAlchemy compiles each statement anew for each engine, which is a fifth of what a short test costs."""

    def get(self, key, default=None):
        return super().get((key[0].name, *key[1:]), default)

    def __setitem__(self, key, compiled):
        super().__setitem__((key[0].name, *key[1:]), compiled)


_STATEMENTS = _SharedStatements(3000)


class World:
    def __init__(self, home, database_url, receiver):
        file = home / "ensue.db"
        if database_url == f"sqlite:///{file}" and home.exists() and not file.exists():
            file.write_bytes(_migrated_sqlite())  # migrating takes longer than most tests
        self.settings = Settings(
            home,
            database_url,
            api_key=KEY,
            allow_hosts=("127.0.0.1",),
            url="https://ensue.example",
            relay_domains=("example.com",),
        )
        self.catalog = CATALOG
        self.clock = VirtualClock(parse_instant(START))
        self.receiver = receiver
        self._open()

    def _open(self):
        self.engine = build_engine(self.settings, clock=self.clock, catalog=self.catalog, durable=False)
        self.engine.services.database.dialect.engine.update_execution_options(compiled_cache=_STATEMENTS)
        self.app = _app_for(self.engine)
        transport = httpx.ASGITransport(with_event_shortcut(self.app), raise_app_exceptions=False)
        headers = {"authorization": f"Bearer {KEY}"}
        self.http = httpx.AsyncClient(transport=transport, base_url="http://ensue/api/v1", headers=headers)

    async def restart(self, *, downtime="0 seconds", catalog=None, **settings):
        """Stop as a kill would, dropping any call under way, and start again."""
        await self.engine.close(grace=0)
        self.clock.instant = parse_duration(downtime).after(self.clock.instant, "UTC")
        self.settings, self.catalog = replace(self.settings, **settings), catalog or self.catalog
        self._open()

    async def cut_short(self, server, arrivals):
        """Work until the server has had this many calls, and be killed with the last one unanswered."""
        server.hold()
        working = asyncio.create_task(self.engine.settle())
        await server.until(arrivals)
        working.cancel()
        await self.restart()
        server.release()

    async def api(self, method, path, body=None, *, expect=None, **query):
        content = None if body is None else dumps(exact(body)).replace(RECEIVER, self.receiver.url)
        response = await self.http.request(method, path, content=content, params=query)
        assert response.status_code == expect if expect else response.is_success, response.text
        return loads_stored(response.content)

    async def listed(self, path, **query):
        """A whole list, oldest first."""
        return (await self.api("GET", path, limit=1000, **query))["data"][::-1]

    async def apply(self, *steps, name="flow", on=True, **document):
        return await self.api("POST", "/automations", {"name": name, "steps": steps, **document}, on=on)

    async def send(self, name="go", payload=None, *, settle=True, **fields):
        receipt = await self.api("POST", "/events", {"name": name, "payload": payload, **fields})
        if settle:
            await self.engine.settle()
        return receipt

    async def send_together(self, *events):
        receipts = await self.api("POST", "/events/batch", events)
        await self.engine.settle()
        return receipts["data"]

    async def advance(self, duration):
        end = parse_duration(duration).after(self.clock.instant, "UTC")
        await self.engine.settle()
        while self.engine.next_at is not None and self.engine.next_at <= end:
            self.clock.instant = max(self.clock.instant, self.engine.next_at)
            await self.engine.settle()
        self.clock.instant = end

    async def run(self, **query):
        """The only run, in full."""
        [run] = await self.listed("/runs", **query)
        return await self.api("GET", f"/runs/{run['id']}")

    async def step(self, key, **query):
        [found] = [step for step in (await self.run(**query))["steps"] if step["key"] == key]
        return found

    async def statuses(self, **query):
        return [run["status"] for run in await self.listed("/runs", **query)]

    async def outcomes(self):
        return [decision["outcome"] for decision in await self.listed("/decisions")]

    @property
    def calls(self):
        return [request.path[1:] for request in self.receiver.requests]

    @property
    def bodies(self):
        return [loads_stored(request.body) for request in self.receiver.requests]

    @property
    def times(self):
        """When each call was made, by the engine's clock, as "03-01T09:00:00"."""
        stamps = (int(request.headers["webhook-timestamp"]) for request in self.receiver.requests)
        return [format_instant(stamp * 1000)[5:-1] for stamp in stamps]
