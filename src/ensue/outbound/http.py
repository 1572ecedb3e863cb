"""HTTP calls that reach only the addresses that the guard admits."""

import math
import re
import socket
import ssl
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from functools import lru_cache

import aiohttp

from ensue.catalog.outcomes import Fault
from ensue.outbound.causes import describe_cause
from ensue.outbound.guard import AddressGuard
from ensue.outbound.http_url import Origin, parse_http_url
from ensue.outbound.transports import HttpRequest, HttpResponse, Unanswered

_TOKEN = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_FORBIDDEN_IN_VALUE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]")
# A wrong one would garble the next request on a shared connection.
_FRAMING_HEADERS = {"content-length", "transfer-encoding"}


class _Dialling:
    """What the guard made of one request's addresses. A name may resolve to both admitted and refused ones."""

    refusal: Fault | None = None
    admitted = False

    def __init__(self, host: str) -> None:
        self.host = host


# aiohttp tells its socket factory the address, but not the request that it is for.
_dialling: ContextVar[_Dialling] = ContextVar("dialling")


class GuardedHttp:
    """Keeps connections alive; uses no proxy, keeps no cookies and follows no redirect."""

    def __init__(self, guard: AddressGuard, *, tls_context: ssl.SSLContext | None = None) -> None:
        self._guard = guard
        self._tls_context = tls_context
        self._session: aiohttp.ClientSession | None = None

    async def request(self, request: HttpRequest) -> HttpResponse:
        async with self._exchange(request) as response:
            return await _read(response, request.max_bytes)

    async def stream(self, request: HttpRequest) -> AsyncGenerator[HttpResponse]:
        async with self._exchange(request) as response:
            headers, size = _plain_headers(response), 0
            yield HttpResponse(response.status, headers, b"")
            async for chunk in response.content.iter_any():
                if (size := size + len(chunk)) > request.max_bytes:
                    raise Fault(f"The answer is longer than {request.max_bytes:,} bytes")
                yield HttpResponse(response.status, headers, chunk)

    @asynccontextmanager
    async def _exchange(self, request: HttpRequest) -> AsyncIterator[aiohttp.ClientResponse]:
        origin, url = parse_http_url(request.url)
        method = _checked_method(request.method)
        headers = _checked_headers(request.headers, origin)
        timeout = _checked_timeout(request.timeout)
        session = self._session or self._open_session()
        dialling = _Dialling(origin.host)
        _dialling.set(dialling)
        try:
            response = await session.request(
                method, url, headers=headers, data=request.body, timeout=timeout, allow_redirects=False
            )
            try:
                yield response
            finally:
                response.release()  # closes the connection if part of the body is unread
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError, ValueError) as error:
            if dialling.refusal and not dialling.admitted:
                raise dialling.refusal from None
            # Not chained: aiohttp's errors quote the URL and the headers.
            raise _fault_for(error, origin, request.timeout) from None

    async def close(self) -> None:
        session, self._session = self._session, None
        if session:
            await session.close()

    def _open_session(self) -> aiohttp.ClientSession:
        connector = aiohttp.TCPConnector(limit=0, socket_factory=self._open_socket, ssl=self._tls_context or True)
        self._session = aiohttp.ClientSession(
            connector=connector, cookie_jar=aiohttp.DummyCookieJar(), trust_env=False, headers={"User-Agent": "Ensue"}
        )
        return self._session

    def _open_socket(self, address_info: aiohttp.AddrInfoType) -> socket.socket:
        """Check the very address to be dialled, so that no later DNS answer can change it."""
        family, kind, protocol, _, address = address_info
        dialling = _dialling.get()
        try:
            self._guard.check(dialling.host, str(address[0]), int(address[1]))
        except Fault as refusal:
            dialling.refusal = refusal
            raise OSError("address not allowed") from None  # aiohttp goes on to the name's next address
        dialling.admitted = True
        return socket.socket(family, kind, protocol)


@lru_cache(maxsize=64)
def _checked_method(method: str) -> str:
    if not _TOKEN.fullmatch(method) or method.upper() == "CONNECT":
        raise Fault(f"{method!r} is not a usable HTTP method")
    return method


@lru_cache(maxsize=64)
def _checked_timeout(seconds: float) -> aiohttp.ClientTimeout:
    if not 0 < seconds < math.inf:  # aiohttp takes 0 to mean no limit
        raise Fault("The timeout must be a positive number of seconds")
    return aiohttp.ClientTimeout(total=seconds)


def _checked_headers(headers: dict[str, str], origin: Origin) -> dict[str, str]:
    for name, value in headers.items():
        _check_header_name(name)
        if not value.isprintable() and _FORBIDDEN_IN_VALUE.search(value):
            raise Fault(f"The header {name} holds a line break or another character that cannot be sent")
    if origin.authorization is None:
        return headers
    if any(name.lower() == "authorization" for name in headers):
        raise Fault("Give credentials in the URL or in an Authorization header, not both")
    return {**headers, "Authorization": origin.authorization}


@lru_cache(maxsize=1024)
def _check_header_name(name: str) -> None:
    if not _TOKEN.fullmatch(name):
        # Cut at a colon, in case a whole "Name: secret" line was typed as the name.
        raise Fault(f"The header name starting {name.partition(':')[0]!r} is not valid")
    if name.lower() in _FRAMING_HEADERS:
        raise Fault(f"The header {name} is worked out from the body and cannot be set")


async def _read(response: aiohttp.ClientResponse, max_bytes: int) -> HttpResponse:
    # Chunk by chunk, as aiohttp then decompresses no further ahead than we read.
    content = response.content
    chunks = []
    size = 0
    while size <= max_bytes and not content.at_eof():
        chunk = await content.readany()
        chunks.append(chunk)
        size += len(chunk)
    cut = size > max_bytes
    if cut:
        response.close()
    return HttpResponse(response.status, _plain_headers(response), b"".join(chunks)[:max_bytes], cut)


def _plain_headers(response: aiohttp.ClientResponse) -> dict[str, str]:
    headers: dict[str, str] = {}
    for raw_name, raw_value in response.raw_headers:
        # aiohttp's own decoding leaves lone surrogates, which cannot be stored.
        name, value = raw_name.decode("latin-1").lower(), raw_value.decode("utf-8", "replace")
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    return headers


def _fault_for(error: Exception, origin: Origin, timeout: float) -> Fault:
    if isinstance(error, aiohttp.ClientConnectorError):
        return Fault(f"Could not connect to {origin.address}: {describe_cause(error) or 'no connection'}", "passing")
    if isinstance(error, TimeoutError):
        return Unanswered(f"Timed out after {timeout:g} s waiting for {origin.address}")
    if isinstance(error, aiohttp.ClientPayloadError):
        return Unanswered(f"The answer from {origin.address} broke off or could not be decoded")
    if isinstance(error, aiohttp.ClientResponseError | aiohttp.http.HttpProcessingError):
        return Unanswered(f"The answer from {origin.address} is not valid HTTP")
    if isinstance(error, ValueError):
        return Fault(f"The request to {origin.address} has a URL or header that cannot be sent")
    return Unanswered(f"The connection to {origin.address} was dropped before it answered")
