"""Requests to Stripe, and the faults that its answers stand for."""

import re
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

import msgspec

from ensue.catalog.outcomes import Fault
from ensue.connectors.stripe.objects import Named, Page, Problem
from ensue.language.jsoncodec import JsonError, loads
from ensue.outbound.transports import Http, HttpRequest, HttpResponse, raise_for_status

T = TypeVar("T")
N = TypeVar("N", bound=Named)
Parameters = Mapping[str, str | int | list[str] | None]

BASE_URL = "https://api.stripe.com"
VERSION = "2026-12-16.endive"
PAGE_SIZE = 100
_MAX_BYTES = 32 * 1024 * 1024  # a page of invoices carries their lines
_API_KEY = re.compile(r"\b[sr]k_(live|test)_\S+")


class Refusal(Fault):
    """Stripe answered with an error."""

    def __init__(self, fault: Fault, problem: Problem) -> None:
        super().__init__(fault.message, fault.kind, status=fault.status, retry_after=fault.retry_after)
        self.problem = problem


class OddAnswer(Fault):
    """An answer that is not what Stripe documents. Nothing is concluded from it."""

    def __init__(self, request: str, cause: str) -> None:
        super().__init__(f"Stripe's answer to {request} cannot be understood: {cause}", "passing")


def path(collection: str, object_id: str) -> str:
    return f"{collection}/{quote(object_id, safe='').replace('.', '%2E')}"


class Stripe:
    def __init__(self, http: Http, settings: Mapping[str, Any], now: Callable[[], int]) -> None:
        self._http = http
        self._key: str = settings["api_key"]
        self._base_url: str = (settings.get("base_url") or BASE_URL).rstrip("/")
        self._now = now
        self.answered_at = now() // 1000  # the time of the last answer, by Stripe's clock where it says
        self.exchanges: list[tuple[dict[str, Any], dict[str, Any]]] | None = None  # noted where this is a list

    async def account(self) -> str:
        """Test and live data have one account id, and nothing else in common."""
        mode = "test" if "_test_" in self._key else "live"
        return f"{(await self.request('GET', 'account', Named)).id} ({mode} mode)"

    async def find(self, collection: str, object_id: str, shape: type[N]) -> N | None:
        try:
            found = await self.request("GET", path(collection, object_id), shape)
        except Refusal as refusal:
            if refusal.status == 404 and refusal.problem.code == "resource_missing":
                return None
            raise
        if found.id != object_id:
            raise OddAnswer(f"GET /v1/{path(collection, object_id)}", f"it is about {found.id}")
        return found

    async def page(
        self, collection: str, shape: type[N], filters: Parameters, after: str | None = None, limit: int = PAGE_SIZE
    ) -> Page[N]:
        """Newest first."""
        wanted = {**filters, "limit": limit, "starting_after": after}
        page: Page[N] = await self.request("GET", collection, Page[shape], wanted)  # type: ignore[valid-type]
        if page.has_more and (not page.data or any(item.id == after for item in page.data)):
            raise OddAnswer(f"GET /v1/{collection}", "its paging does not move on")
        return page

    async def every(self, collection: str, shape: type[N], filters: Parameters) -> AsyncIterator[N]:
        after = None
        while True:
            page = await self.page(collection, shape, filters, after)
            for item in page.data:
                yield item
            if not page.has_more:
                return
            after = page.data[-1].id

    async def request(
        self, method: str, where: str, shape: type[T], parameters: Parameters | None = None, key: str | None = None
    ) -> T:
        given = {name: value for name, value in (parameters or {}).items() if value is not None}
        form, url, body = urlencode(given, doseq=True), f"{self._base_url}/v1/{where}", None
        headers = {"Authorization": f"Bearer {self._key}", "Stripe-Version": VERSION}
        if method == "POST":
            body, headers["Content-Type"] = form.encode(), "application/x-www-form-urlencoded"
        elif form:
            url += f"?{form}"
        if key:
            headers["Idempotency-Key"] = key
        asked = f"{method} /v1/{where}"
        answered: dict[str, Any] = {}
        if self.exchanges is not None:
            noted = {"method": method, "path": f"/v1/{where}", "parameters": given, "idempotency_key": key}
            self.exchanges.append((noted, answered))
        response = await self._http.request(HttpRequest(method, url, headers, body, max_bytes=_MAX_BYTES))
        answered.update(status=response.status, request_id=response.headers.get("request-id"))
        self.answered_at = _date_of(response) or self._now() // 1000
        try:
            raise_for_status(response, self._now())
        except Fault as fault:
            raise self._refusal(asked, response, fault) from None
        if response.cut:
            raise OddAnswer(asked, "it is too large")
        try:
            return msgspec.convert(loads(response.body), shape)
        except (JsonError, msgspec.ValidationError) as error:
            raise OddAnswer(asked, str(error)[:300]) from None

    def _refusal(self, asked: str, response: HttpResponse, fault: Fault) -> Refusal:
        problem = Problem()
        with suppress(JsonError, msgspec.ValidationError, KeyError, TypeError):
            problem = msgspec.convert(loads(response.body)["error"], Problem)
        if problem.message:  # Stripe quotes part of a key that it refuses
            problem.message = _API_KEY.sub("[key]", problem.message.replace(self._key, "[key]")).replace("\0", "")[:500]
        advice = response.headers.get("stripe-should-retry")
        is_busy = response.status == 409 or problem.code in ("rate_limit", "lock_timeout")
        # A 5xx stays passing whatever the advice: its outcome is unknown, and only a later attempt can find it out.
        if fault.kind == "permanent" and (advice == "true" or (is_busy and advice != "false")):
            fault.kind = "passing"
        fault.message = f"Stripe answered {response.status} to {asked}" + (
            f": {problem.message}" * bool(problem.message)
        )
        return Refusal(fault, problem)


def _date_of(response: HttpResponse) -> int | None:
    try:
        return int(parsedate_to_datetime(response.headers.get("date", "")).timestamp())
    except (ValueError, OverflowError):
        return None
