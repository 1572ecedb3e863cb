"""The `poll` trigger: any JSON API, with its ways of paging and of carrying a cursor."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any
from urllib.parse import quote, unquote_plus, urljoin, urlsplit

from ensue.catalog.fields import describe
from ensue.catalog.outcomes import Fault
from ensue.definition.plan import Trigger
from ensue.engine.engine import Engine
from ensue.engine.errands import Errand
from ensue.features.data.credentials import authorized_request
from ensue.features.inbound.deliveries import at_path, id_at
from ensue.features.inbound.polling import rounds
from ensue.features.inbound.polling.arming import arm_polls
from ensue.features.inbound.polling.rounds import Asking, Fetched
from ensue.language.instants import format_instant, parse_instant
from ensue.language.jsoncodec import JsonError, loads
from ensue.language.values import to_text
from ensue.outbound.http_url import parse_http_url
from ensue.outbound.transports import HttpRequest, HttpResponse, raise_for_status
from ensue.store.tables import Automation
from ensue.store.transaction import Transaction

MAX_PAGE_BYTES = 10 * 1024 * 1024

_WHAT_IS_POLLED = ("url", "connection", "headers", "items", "id", "paging", "cursor")
_LINK = re.compile(r"<([^<>]*)>([^<]*)")
_RELATIONS = re.compile(r';\s*rel\s*=\s*"?([^";,]*)', re.IGNORECASE)
_NUMERAL = re.compile(r"-?[0-9]+(\.[0-9]+)?")


def arm(tx: Transaction, automation: Automation, triggers: Sequence[Trigger]) -> None:
    arm_polls(tx, automation, triggers, kind="poll", handler=f"{__name__}:poll", subject=_WHAT_IS_POLLED)


async def poll(engine: Engine, errand: Errand) -> None:
    await rounds.poll(engine, errand, fetch)


async def fetch(asking: Asking) -> Fetched:
    engine, settings, url = asking.engine, asking.settings, _page_url(asking)
    if asking.connection and asking.connection.kind != "http":
        raise Fault(f"The connection '{asking.connection.name}' is not of the kind 'http'")
    given = {name.lower(): to_text(value) for name, value in (settings["headers"] or {}).items()}
    request = HttpRequest("GET", url, {"accept": "application/json", **given}, max_bytes=MAX_PAGE_BYTES)
    response = await authorized_request(engine.services, engine.write, asking.connection, request)
    raise_for_status(response, engine.services.clock.now())
    return await asyncio.to_thread(_read_page, asking, url, response)


def _page_url(asking: Asking) -> str:
    paging, cursor, position = asking.settings["paging"] or {}, asking.settings["cursor"], asking.progress.position
    if position is not None and not paging.get("parameter"):
        return str(position)
    url: str = asking.settings["url"]
    if cursor and (since := cursor.get("start") if asking.cursor is None else asking.cursor) is not None:
        url = _with_parameter(url, cursor["parameter"], since)
    if paging.get("type") == "page":
        position = _page_number(asking)
    return url if position is None else _with_parameter(url, paging["parameter"], position)


def _page_number(asking: Asking) -> int:
    first = asking.settings["paging"].get("first")
    return asking.progress.pages + (1 if first is None else int(first))


def _with_parameter(url: str, name: str, value: Any) -> str:
    """The rest of the query stays exactly as it was written."""
    parts = urlsplit(url)
    others = [pair for pair in parts.query.split("&") if pair and unquote_plus(pair.partition("=")[0]) != name]
    pair = f"{quote(name, safe='[]')}={quote(to_text(value), safe='')}"
    return parts._replace(query="&".join([*others, pair])).geturl()


def _read_page(asking: Asking, url: str, response: HttpResponse) -> Fetched:
    if response.cut:
        raise Fault("A page is larger than the limit of 10 MB; ask the API for smaller pages")
    if response.status == 204:
        return Fetched([], None, _next_cursor(asking, None, []))
    try:
        body = loads(response.body)
    except JsonError as error:
        raise Fault(f"The answer cannot be read: {error}") from None
    records = _records(body, asking.settings["items"])
    return Fetched(records, _following(asking, url, response, body, records), _next_cursor(asking, body, records))


def _records(body: Any, path: str | None) -> list[Any]:
    found = at_path(body, path) if path else body
    if isinstance(found, list):
        return found
    if not path:
        raise Fault(f"The answer is {describe(body)}, not a list; set 'items' to the path of its records")
    outer, _, name = path.rpartition(".")
    holder = at_path(body, outer) if outer else body
    if not isinstance(holder, dict) or name not in holder:
        raise Fault(f"The answer has nothing at '{path}', which 'items' names")
    if found is not None:
        raise Fault(f"The answer has {describe(found)} at '{path}', not a list")
    return []


def _following(asking: Asking, url: str, response: HttpResponse, body: Any, records: list[Any]) -> Any:
    paging = asking.settings["paging"]
    if not paging or (paging.get("more") and at_path(body, paging["more"]) is False):
        return None
    if paging["type"] == "page":
        return _page_number(asking) + 1 if records else None
    if paging["type"] == "cursor":
        return id_at(body, paging["path"])
    link = id_at(body, paging["path"]) if paging["type"] == "next_url" else _next_link(response.headers)
    return _on_same_server(url, link) if link else None


def _next_link(headers: Mapping[str, str]) -> str | None:
    for target, parameters in _LINK.findall(headers.get("link", "")):
        if (relations := _RELATIONS.search(parameters)) and "next" in relations[1].lower().split():
            return str(target)
    return None


def _on_same_server(url: str, link: str) -> str:
    """The trigger's headers may hold a key, so they follow no link to another server."""
    try:
        following = urljoin(url, link)
    except ValueError:
        raise Fault("The URL of the next page is not valid") from None
    ours, theirs = parse_http_url(url)[0], parse_http_url(following)[0]
    if (ours.scheme, ours.address) != (theirs.scheme, theirs.address):
        raise Fault(f"The next page is on another server, {theirs.scheme}://{theirs.address}, so it was not fetched")
    return following


def _next_cursor(asking: Asking, body: Any, records: list[Any]) -> str | None:
    cursor = asking.settings["cursor"]
    if not cursor:
        return None
    if path := cursor.get("from_response"):
        return id_at(body, path)
    if path := cursor.get("from_record"):
        values = [asking.progress.cursor, *(id_at(record, path) for record in records)]
        return max((value for value in values if value is not None), key=_rank, default=None)
    return format_instant(asking.progress.started_at // 1000 * 1000)


def _rank(value: str) -> tuple[Decimal | int, str]:
    """Numbers and times go by their value, whatever their length or offset; other text goes by its characters."""
    if _NUMERAL.fullmatch(value):
        return Decimal(value), value
    with suppress(ValueError):
        return parse_instant(value), value
    return 0, value
