"""A loopback HTTP server that records requests and answers as scripted."""

import asyncio
import json
import ssl
import threading
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any, Generic, Self, TypeVar

from aiohttp import web

T = TypeVar("T")


class Script(Generic[T]):
    """Gives its items in turn, the last one repeating."""

    def __init__(self, *items: T) -> None:
        assert items, "a script needs at least one item"
        self._items = list(items)

    def next(self) -> T:
        return self._items.pop(0) if len(self._items) > 1 else self._items[0]


class BackgroundServer(Generic[T]):
    """Serves from its own thread, so that sync and async tests can both use it in a `with` block."""

    port: int

    def __init__(self) -> None:
        self._received: list[T] = []
        self._changed = threading.Condition()
        self._released = asyncio.Event()
        self._released.set()

    def __enter__(self) -> Self:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name=type(self).__name__, daemon=True)
        self._thread.start()
        self._server = self._run(self._listen())
        self.port = self._server.sockets[0].getsockname()[1]
        return self

    def __exit__(self, *_: object) -> None:
        self._run(self._stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def wait_for(self, count: int, timeout: float = 60) -> list[T]:
        """Block until `count` have arrived, and give all so far."""
        self._wait(lambda: len(self._received) >= count, timeout, lambda: f"{len(self._received)} of {count} arrived")
        return list(self._received)

    async def until(self, count: int, timeout: float = 60) -> list[T]:
        """`wait_for`, for a test whose own event loop has to do the sending."""
        return await asyncio.to_thread(self.wait_for, count, timeout)

    def hold(self) -> None:
        """Keep recording, but answer nothing until `release`."""
        self._call(self._released.clear)

    def release(self) -> None:
        self._call(self._released.set)

    def drop_connections(self) -> None:
        self._call(self._abort_connections)

    async def _listen(self) -> asyncio.Server:
        raise NotImplementedError

    def _abort_connections(self) -> None:
        raise NotImplementedError

    def _record(self, item: T) -> None:
        with self._changed:
            self._received.append(item)
            self._changed.notify_all()

    def _wait(self, ready: Callable[[], bool], timeout: float, progress: Callable[[], str]) -> None:
        with self._changed:
            if not self._changed.wait_for(ready, timeout):
                raise TimeoutError(f"{type(self).__name__}: {progress()} within {timeout} s")

    def _run(self, coroutine: Coroutine[Any, Any, Any]) -> Any:
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    def _call(self, function: Callable[[], None]) -> None:
        async def call() -> None:
            function()

        self._run(call())

    async def _stop(self) -> None:
        self._server.close()
        while True:  # a connection accepted just now shows up only as its task runs
            self._abort_connections()
            tasks = asyncio.all_tasks() - {asyncio.current_task()}
            if not tasks:
                return
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)


@dataclass(frozen=True)
class Request:
    method: str
    path: str  # as sent, without the query
    query: str
    headers: dict[str, str]  # names in lower case
    body: bytes
    client_port: int  # the same for requests that shared a connection

    @property
    def json(self) -> Any:
        return json.loads(self.body)


@dataclass(frozen=True)
class Answer:
    status: int = 200
    body: bytes | str | dict[str, Any] | list[Any] = b""  # a dict or list is sent as JSON
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Drop:
    """Close the line in place of an answer, having written these raw bytes."""

    after: bytes = b""


DROP = Drop()


class Receiver(BackgroundServer[Request]):
    """Answers 200 on any path that has no script."""

    def __init__(self, *, tls: ssl.SSLContext | None = None) -> None:
        super().__init__()
        self._tls = tls
        self._scripts: dict[str, Script[Answer | Drop]] = {}

    @property
    def url(self) -> str:
        return f"{'https' if self._tls else 'http'}://127.0.0.1:{self.port}"

    @property
    def requests(self) -> list[Request]:
        return self._received

    def answer(self, path: str, *answers: int | Answer | Drop) -> None:
        """Answer requests for `path` with these in turn, the last one repeating."""
        self._scripts[path] = Script(*(Answer(each) if isinstance(each, int) else each for each in answers))

    async def _listen(self) -> asyncio.Server:
        self._http = web.Server(self._handle, access_log=None)
        return await self._loop.create_server(self._http, "127.0.0.1", 0, ssl=self._tls, backlog=4096)

    def _abort_connections(self) -> None:
        for connection in self._http.connections:
            if connection.transport:
                connection.transport.abort()

    async def _handle(self, request: web.BaseRequest) -> web.Response:
        transport = request.transport
        if transport is None:  # the client has already gone
            return web.Response()
        client_port = transport.get_extra_info("peername")[1]
        body = await request.content.read()
        path, _, query = request.raw_path.partition("?")
        headers = {name.lower(): value for name, value in request.headers.items()}
        answer = self._scripts[path].next() if path in self._scripts else Answer()
        self._record(Request(request.method, path, query, headers, body, client_port))
        await self._released.wait()
        if isinstance(answer, Drop):
            transport.write(answer.after)
            transport.close()
            return web.Response()
        if isinstance(answer.body, dict | list):
            as_json = {"Content-Type": "application/json", **{k.title(): v for k, v in answer.headers.items()}}
            return web.Response(status=answer.status, body=json.dumps(answer.body).encode(), headers=as_json)
        content = answer.body.encode() if isinstance(answer.body, str) else answer.body
        return web.Response(status=answer.status, body=content, headers=answer.headers)
