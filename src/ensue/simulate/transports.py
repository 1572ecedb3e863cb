"""Transports that reach nothing, and answer as the scenario says."""

from collections import Counter
from collections.abc import AsyncGenerator
from typing import Any

from ensue.catalog.fields import Field
from ensue.definition.source import Source
from ensue.language.jsoncodec import dumps
from ensue.language.values import to_text
from ensue.outbound.http_url import parse_http_url
from ensue.outbound.transports import HttpRequest, HttpResponse, Mail
from ensue.simulate.scenario import check_fields, parts

_ANSWER = (Field("status", "integer", minimum=100, maximum=599), Field("headers", "object"), Field("body", "any"))


class ScriptedHttp:
    """Gives each URL's answers in turn, the last one again and again. Any other URL answers 200."""

    def __init__(self, responses: Source) -> None:
        self.usual_bodies: dict[str, Any] = {}  # by URL: what a connection's service says when all is well
        self._answers: dict[str, list[dict[str, Any]]] = {}
        self._asked: Counter[str] = Counter()
        for url in responses.value or ():
            listed = responses.at(url)
            self._answers[url] = list(map(_checked, parts(listed) if isinstance(listed.value, list) else [listed]))

    async def request(self, request: HttpRequest) -> HttpResponse:
        parse_http_url(request.url)
        is_known = request.url in self._answers or request.url in self.usual_bodies
        url = request.url if is_known else request.url.partition("?")[0]
        given: dict[str, Any] = {}
        if answers := self._answers.get(url):
            self._asked[url] += 1
            given = answers[min(self._asked[url], len(answers)) - 1]
        if url in self.usual_bodies and given.get("status") in (None, 200):
            given = {"body": self.usual_bodies[url], **given}
        return _answer(given)

    async def stream(self, request: HttpRequest) -> AsyncGenerator[HttpResponse]:
        whole = await self.request(request)
        yield HttpResponse(whole.status, whole.headers, b"")
        yield whole

    async def close(self) -> None:
        """There is nothing to close."""


class AcceptingSmtp:
    async def send(self, url: str, mail: Mail, *, guarded: bool) -> str:
        return "250 accepted by the simulator"

    async def check(self, url: str, *, guarded: bool) -> None:
        """Every login works."""

    async def close(self) -> None:
        """There is nothing to close."""


def _checked(source: Source) -> dict[str, Any]:
    given: dict[str, Any] = source.value if isinstance(source.value, dict) else {"status": source.value}
    check_fields(Source(given, source.file, source.position), _ANSWER, "a response")
    return given


def _answer(given: dict[str, Any]) -> HttpResponse:
    body = given.get("body", {})
    headers = {"content-type": "text/plain" if isinstance(body, str) else "application/json"}
    headers |= {name.lower(): to_text(value) for name, value in (given.get("headers") or {}).items()}
    return HttpResponse(given.get("status") or 200, headers, (body if isinstance(body, str) else dumps(body)).encode())
