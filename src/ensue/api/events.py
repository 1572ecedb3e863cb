"""Sending events, and reading what was decided about them."""

from typing import Annotated, Any

from fastapi import Depends
from msgspec import Struct

from ensue.automations import decisions
from ensue.automations.decisions import DecisionView, EventView, Outcome
from ensue.automations.filters import Filters
from ensue.core.access import Permission
from ensue.core.events import MAX_BATCH_BYTES, MAX_EVENT_BYTES, parse_batch, parse_event
from ensue.routing.caller import Door, Paged
from ensue.routing.router import Router
from ensue.store.paging import Page

router = Router("events")


class Event(Struct, forbid_unknown_fields=True):
    name: str
    id: str | int | None = None
    email: str | None = None
    phone: str | None = None
    contact_id: str | None = None
    payload: dict[str, Any] | None = None


class Receipt(Struct):
    id: str
    duplicate: bool


class Receipts(Struct):
    data: list[Receipt]


async def _filters(automation: str | None = None, contact: str | None = None, account: str | None = None) -> Filters:
    return Filters(automation, contact, account)


Filtered = Annotated[Filters, Depends(_filters)]


@router.post("/events", Permission.SEND_EVENTS, status=202, body=Event, by_location=True)
async def send_event(caller: Door) -> Receipt:
    """The answer comes once the event is committed. The same `id` again changes nothing."""
    event = parse_event(await caller.json("event", MAX_EVENT_BYTES), caller.actor.workspace_id, caller.services.catalog)
    [is_new] = await caller.engine.receive([event])
    return Receipt(event.id, not is_new)


@router.post("/events/batch", Permission.SEND_EVENTS, status=202, body=list[Event], by_location=True)
async def send_events(caller: Door) -> Receipts:
    """Up to 1,000 events, accepted or refused whole."""
    given = await caller.batch(MAX_BATCH_BYTES)
    events = parse_batch(given, caller.actor.workspace_id, caller.services.catalog)
    are_new = await caller.engine.receive(events)
    return Receipts([Receipt(event.id, not is_new) for event, is_new in zip(events, are_new, strict=True)])


@router.get("/events", Permission.READ, by_location=True)
async def list_events(
    caller: Door, paging: Paged, name: str | None = None, contact: str | None = None, account: str | None = None
) -> Page[EventView]:
    return await caller.read(decisions.events, paging, Filters(None, contact, account), name)


@router.get("/events/{event_id:path}", Permission.READ, by_location=True)
async def get_event(caller: Door, event_id: str) -> EventView:
    return await caller.read(decisions.event, event_id)


@router.get("/decisions", Permission.READ, by_location=True)
async def list_decisions(
    caller: Door, paging: Paged, filters: Filtered, outcome: Outcome | None = None
) -> Page[DecisionView]:
    return await caller.read(decisions.decisions, paging, filters, outcome)
