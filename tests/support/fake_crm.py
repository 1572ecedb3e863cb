"""What the HubSpot and Salesforce fakes share: records on the test's clock, and ways to misbehave.

Both take the kinds "opportunity", "company" and "contact", with the vendor's own field names.
"""

import asyncio
import itertools
import threading
from dataclasses import dataclass, field

from aiohttp import web

from ensue.language.jsoncodec import dumps
from tests.support.receiver import Answer, Drop, Receiver, Request


@dataclass
class Stored:
    id: str
    versions: list = field(default_factory=list)  # (when, fields), oldest first
    company: str | None = None

    @property
    def fields(self):
        return self.versions[-1][1]


class Refusal(Exception):
    def __init__(self, status, body):
        self.answer = Answer(status, body)


class FakeCrm(Receiver):
    """Carries a request out when it arrives, so one whose answer is held or lost has still had its effect."""

    def __init__(self, clock):
        super().__init__()
        self.clock = clock
        self.records = {"opportunity": {}, "company": {}, "contact": {}}
        self.writes = []  # the requests that would change a record
        self.before_write = None  # called once, just before the next write is carried out
        self._numbers = itertools.count(101)
        self._failures = []
        self._lost = 0
        self._holds_reads = True
        self._lock = threading.RLock()

    def add(self, kind, company=None, **fields):
        """A person creates a record. Gives its id."""
        with self._lock:
            record = Stored(self._new_id(kind), [(self.clock.now(), fields)], company)
            self.records[kind][record.id] = record
            return record.id

    def edit(self, kind, record_id, **fields):
        """A person changes a record."""
        with self._lock:
            record = self.records[kind][record_id]
            record.versions.append((self.clock.now(), record.fields | fields))

    def remove(self, kind, record_id):
        with self._lock:
            del self.records[kind][record_id]

    def fields(self, kind, record_id):
        return self.records[kind][record_id].fields

    def every(self, kind):
        return [record.fields for record in self.records[kind].values()]

    def fail(self, *answers, writes_only=False):
        """Give these (a status, an `Answer` or `DROP`) to the next requests, without carrying those out."""
        self._failures += [(Answer(each) if isinstance(each, int) else each, writes_only) for each in answers]

    def lose_answers(self, count=1):
        """Carry out the next writes, and drop the line in place of their answers."""
        self._lost += count

    def hold(self, *, writes_only=False):
        self._holds_reads = not writes_only
        super().hold()

    async def until_written(self, count, timeout=10):
        def progress():
            return f"{len(self.writes)} of {count} writes arrived"

        await asyncio.to_thread(self._wait, lambda: len(self.writes) >= count, timeout, progress)

    async def kill_at_write(self, world, count=1):
        """Work until this many writes were carried out in all, and kill the engine before it hears of the last."""
        self.hold(writes_only=True)
        working = asyncio.create_task(world.engine.settle())
        await self.until_written(count)
        working.cancel()
        await world.restart()
        self.release()

    def _new_id(self, kind):
        raise NotImplementedError

    def _serve(self, request):
        raise NotImplementedError

    def _is_write(self, request):
        return request.method != "GET" and not request.path.endswith(("/search", "/token"))

    def _answer(self, request):
        is_write = self._is_write(request)
        if self._failures and (is_write or not self._failures[0][1]):
            return self._failures.pop(0)[0]
        if is_write and self.before_write:
            meddle, self.before_write = self.before_write, None
            meddle()
        try:
            answer = self._serve(request)
        except Refusal as refusal:
            answer = refusal.answer
        if is_write:
            self.writes.append(request)
            if self._lost:
                self._lost -= 1
                return Drop()
        return answer

    async def _handle(self, raw):
        transport = raw.transport
        if transport is None:
            return web.Response()
        path, _, query = raw.raw_path.partition("?")
        headers = {name.lower(): value for name, value in raw.headers.items()}
        request = Request(raw.method, path, query, headers, await raw.content.read(), 0)
        with self._lock:
            answer = self._answer(request)
        self._record(request)
        if self._holds_reads or self._is_write(request):
            await self._released.wait()
        if isinstance(answer, Drop):
            transport.write(answer.after)
            transport.close()
            return web.Response()
        body = dumps(answer.body) if isinstance(answer.body, dict | list) else answer.body
        content = body.encode() if isinstance(body, str) else body
        return web.Response(status=answer.status, body=content, headers=answer.headers)
