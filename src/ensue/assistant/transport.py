"""Carries the `anthropic` package's requests over the engine's HTTP, which is guarded, and shut in the demo."""

from collections.abc import AsyncGenerator, AsyncIterator

import httpx2

from ensue.outbound.transports import Http, HttpRequest, HttpResponse

_TIMEOUT_S = 300
_MAX_BYTES = 16 * 1024 * 1024
# No others, since the package adds whatever the server's ANTHROPIC_CUSTOM_HEADERS holds, a key included.
_PASSED_ON = ("accept", "content-type", "user-agent", "anthropic-version")


class EngineTransport(httpx2.AsyncBaseTransport):
    def __init__(self, http: Http, key: str) -> None:
        self._http, self._key = http, key

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        headers = {name: request.headers[name] for name in _PASSED_ON if name in request.headers}
        headers["authorization"] = f"Bearer {self._key}"
        body = await request.aread() or None
        parts = self._http.stream(HttpRequest(request.method, str(request.url), headers, body, _TIMEOUT_S, _MAX_BYTES))
        head = await anext(parts)
        # The body is already decompressed.
        kept = [(name.encode(), value.encode()) for name, value in head.headers.items() if name != "content-encoding"]
        return httpx2.Response(head.status, headers=kept, stream=_Body(parts))


class _Body(httpx2.AsyncByteStream):
    def __init__(self, parts: AsyncGenerator[HttpResponse]) -> None:
        self._parts = parts

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for part in self._parts:
            yield part.body

    async def aclose(self) -> None:
        await self._parts.aclose()
