"""Twilio connections: which one a text leaves by, and the URLs of their webhooks."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct

from ensue.catalog.outcomes import Fault
from ensue.connectors.twilio import Twilio
from ensue.core import connections, links, records
from ensue.core.access import Actor
from ensue.core.errors import Invalid, NotFound
from ensue.core.tables import Connection
from ensue.engine.context import Context
from ensue.engine.engine import Engine
from ensue.engine.services import Services
from ensue.store.transaction import Transaction

KIND = "twilio"
PATH = "/twilio/"


class WebhookUrls(Struct):
    messages: str
    calls: str
    delivery: str
    is_public: bool  # false without ENSUE_URL, when Twilio cannot reach them


def choose(context: Context, name: str | None, location_id: str | None, reached: str | None) -> Connection | None:
    """The named one, else the number that the person reached, else the location's, else the oldest without one."""
    if name is not None:
        named = connections.find(context.tx, context.workspace_id, name)
        if named.kind != KIND:
            raise Fault(f"the connection '{name}' is not of the kind '{KIND}'")
        if not _is_usable(context, connections.settings_of(context.services.keyring, named)):
            raise Fault(f"the connection '{name}' is another location's")
        return named
    rows = connections.of_kinds(context.tx, context.workspace_id, (KIND,))
    chosen = next(_suited(context, rows, location_id, reached), None)
    if rows and chosen is None:
        whose = f"the location '{location_id}'" if location_id else "a run without a location"
        raise Fault(f"no twilio connection is for {whose}. Add one, or name one in 'connection'")
    return chosen


def _suited(
    context: Context, rows: list[Connection], location_id: str | None, reached: str | None
) -> Iterator[Connection]:
    opened = [(row, connections.settings_of(context.services.keyring, row)) for row in rows]
    opened = [(row, settings) for row, settings in opened if _is_usable(context, settings)]
    yield from (row for row, settings in opened if reached and settings.get("from") == reached)
    for place in (location_id, None):
        yield from (row for row, settings in opened if settings.get("location") == place)


def _is_usable(context: Context, settings: Mapping[str, Any]) -> bool:
    return context.tx.scope is None or settings.get("location") in (None, *context.tx.scope)


async def check(engine: Engine, connection: Connection, settings: Mapping[str, Any]) -> str:
    return await client(engine.services, settings).identify()


def client(services: Services, settings: Mapping[str, Any]) -> Twilio:
    return Twilio(services.transports.http, settings, services.clock.now())


def validate(tx: Transaction, workspace_id: int, settings: Mapping[str, Any]) -> None:
    if not (settings.get("from") or settings.get("messaging_service_sid")):
        raise Invalid("A twilio connection needs 'from' or 'messaging_service_sid'.")
    if settings.get("location") is not None:
        try:
            records.find(tx, workspace_id, "location", settings["location"])
        except NotFound as error:
            raise Invalid(str(error)) from None


def url(services: Services, connection: Connection, hook: str) -> str:
    return links.url(services.settings, f"{PATH}{connections.token(services.keyring, connection)}/{hook}")


def urls(tx: Transaction, actor: Actor, services: Services, name: str) -> WebhookUrls:
    connection = connections.find(tx, actor.workspace_id, name)
    if connection.kind != KIND:
        raise NotFound(f"The connection '{name}' is of the kind {connection.kind}, not {KIND}.")
    messages, calls, delivery = (url(services, connection, hook) for hook in ("messages", "calls", "delivery"))
    return WebhookUrls(messages, calls, delivery, services.settings.url is not None)
