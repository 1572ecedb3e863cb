"""Transports that reach nothing, and answer as the scenario says."""

from collections import Counter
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
        self._answers: dict[str, list[HttpResponse]] = {}
        self._asked: Counter[str] = Counter()
        for url in responses.value or ():
            listed = responses.at(url)
            self._answers[url] = list(map(_answer, parts(listed) if isinstance(listed.value, list) else [listed]))

    async def request(self, request: HttpRequest) -> HttpResponse:
        parse_http_url(request.url)
        url = request.url if request.url in self._answers else request.url.partition("?")[0]
        answers = self._answers.get(url)
        if not answers:
            return _answer(Source(200))
        self._asked[url] += 1
        return answers[min(self._asked[url], len(answers)) - 1]

    async def close(self) -> None:
        """There is nothing to close."""


class AcceptingSmtp:
    async def send(self, url: str, mail: Mail) -> str:
        return "250 accepted by the simulator"

    async def close(self) -> None:
        """There is nothing to close."""


def _answer(source: Source) -> HttpResponse:
    given: dict[str, Any] = source.value if isinstance(source.value, dict) else {"status": source.value}
    check_fields(Source(given, source.file, source.position), _ANSWER, "a response")
    body = given.get("body", {})
    headers = {"content-type": "text/plain" if isinstance(body, str) else "application/json"}
    headers |= {name.lower(): to_text(value) for name, value in (given.get("headers") or {}).items()}
    return HttpResponse(given.get("status") or 200, headers, (body if isinstance(body, str) else dumps(body)).encode())
