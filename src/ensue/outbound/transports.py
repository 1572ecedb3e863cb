"""What the engine needs from the network. It imports no client library, so stand-ins load quickly."""

from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import Any, Protocol

from msgspec import Struct

from ensue.catalog.outcomes import Fault
from ensue.language.jsoncodec import JsonError, loads

MAX_BODY_BYTES = 256 * 1024
MAX_RETRY_AFTER_MS = 24 * 60 * 60 * 1000
_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class HttpRequest(Struct):
    method: str
    url: str
    headers: dict[str, str]
    body: bytes | None = None
    timeout: float = 30  # seconds, for the whole exchange
    max_bytes: int = MAX_BODY_BYTES  # of the answer's body; a longer one is cut


class HttpResponse(Struct):
    status: int
    headers: dict[str, str]  # names in lower case
    body: bytes
    cut: bool = False


class Mail(Struct):
    """An envelope of bare addresses, and the message as it goes on the wire."""

    sender: str
    recipients: list[str]
    content: bytes


class Unanswered(Fault):
    """An HTTP request may have arrived but got no whole answer: passing, unless it must never be repeated."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "passing")


class Http(Protocol):
    async def request(self, request: HttpRequest) -> HttpResponse:
        """Give the answer, whatever its status. Raise a `Fault` when there is none."""

    def stream(self, request: HttpRequest) -> AsyncGenerator[HttpResponse]:
        """The answer as it comes: first with no body, then with each next part of it. Close it to hang up."""

    async def close(self) -> None: ...


class Smtp(Protocol):
    """A `guarded` server may not be at an internal address."""

    async def send(self, url: str, mail: Mail, *, guarded: bool) -> str:
        """Give the reply with which the server accepted the mail, or raise a `Fault`."""

    async def check(self, url: str, *, guarded: bool) -> None:
        """Connect and log in afresh, sending no mail, or raise a `Fault`."""

    async def close(self) -> None: ...


@dataclass
class Transports:
    http: Http
    smtp: Smtp

    async def close(self) -> None:
        try:
            await self.http.close()
        finally:
            await self.smtp.close()


def json_object(response: HttpResponse) -> dict[str, Any]:
    """Empty where the body is anything else."""
    with suppress(JsonError):
        if isinstance(answer := loads(response.body), dict):
            return answer
    return {}


def raise_for_status(response: HttpResponse, now_ms: int) -> None:
    """Raise the `Fault` that any status but 2xx stands for."""
    status = response.status
    if 200 <= status < 300:
        return
    message = f"The server answered {status} {_PHRASES.get(status, '')}".rstrip()
    if status == 429 or 500 <= status < 600:
        retry_after = _retry_after_ms(response.headers.get("retry-after", "").strip(), now_ms)
        raise Fault(message, "passing", status=status, retry_after=retry_after)
    if status == 401:
        raise Fault(message, "unauthorized", status=status)
    if 300 <= status < 400:
        message += "; redirects are not followed, so use the final URL"
    raise Fault(message, status=status)


def _retry_after_ms(header: str, now_ms: int) -> int | None:
    if header.isascii() and header.isdigit():
        wait = float(header) * 1000  # int() refuses very long numerals
    else:
        try:
            moment = parsedate_to_datetime(header)
        except (ValueError, OverflowError):
            return None
        wait = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000 - now_ms
    return int(min(max(wait, 0), MAX_RETRY_AFTER_MS))
