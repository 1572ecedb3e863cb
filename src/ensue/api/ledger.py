"""Invoices, subscriptions and the other kinds of record that a business keeps current."""

from typing import Annotated, Any

from fastapi import Query

from ensue.automations import backlog
from ensue.automations.backlog import Backlog
from ensue.catalog.fields import describe
from ensue.core import arrivals, record_views
from ensue.core.access import Actor, Permission
from ensue.core.arrivals import Arrived
from ensue.core.errors import Invalid
from ensue.core.events import MAX_BATCH_BYTES
from ensue.core.identifiers import identifier
from ensue.core.record_views import RevisionView
from ensue.routing.caller import Door, Paged
from ensue.routing.router import Router
from ensue.store.paging import Page
from ensue.store.transaction import Transaction

router = Router("records")

Fields = dict[str, Any]
Baseline = Annotated[bool, Query(description="Emit nothing for what has already happened.")]


@router.post("/records/{kind}", Permission.EDIT_RECORDS, body=list[Fields], by_location=True)
async def put_records(caller: Door, kind: str, baseline: Baseline = False) -> Arrived:
    """Create or change up to 1,000 records, each with its `id`. They are accepted or refused together."""
    entries = await caller.batch(MAX_BATCH_BYTES)
    if not isinstance(entries, list):
        raise Invalid(f"A batch must be a list of records, not {describe(entries)}.")
    return await caller.write(arrivals.take, kind, entries, baseline=baseline, is_bulk=True)


@router.put("/records/{kind}/{record_id:path}", Permission.EDIT_RECORDS, body=Fields, by_location=True)
async def put_record(caller: Door, kind: str, record_id: str, baseline: Baseline = False) -> Fields:
    """Fields that are left out stay, and null removes one. With an older `updatedAt` than the last, it is `stale`."""
    given = await caller.body(Fields)
    if identifier(given.setdefault("id", record_id), "id") != record_id:
        raise Invalid(f"The record's 'id' is not the '{record_id}' that the URL names.")

    def put(tx: Transaction, actor: Actor) -> Fields:
        arrived = arrivals.take(tx, actor, kind, [given], baseline=baseline)
        return record_views.shown(tx, actor, kind, record_id) | {"stale": bool(arrived.stale)}

    return await caller.write(put)


@router.get("/records/{kind}", Permission.READ, by_location=True)
async def list_records(
    caller: Door,
    kind: str,
    paging: Paged,
    account: str | None = None,
    status: str | None = None,
    contact: str | None = None,
) -> Page[Fields]:
    return await caller.read(record_views.many, kind, paging, account, status, contact)


@router.get("/records/{kind}/{record_id:path}/revisions", Permission.READ, by_location=True)
async def list_record_revisions(caller: Door, kind: str, record_id: str, paging: Paged) -> Page[RevisionView]:
    return await caller.read(record_views.revisions, kind, record_id, paging)


@router.get("/records/{kind}/{record_id:path}", Permission.READ, by_location=True)
async def get_record(caller: Door, kind: str, record_id: str) -> Fields:
    return await caller.read(record_views.shown, kind, record_id)


@router.get("/automations/{name}/backlog", Permission.READ, by_location=True)
async def count_backlog(caller: Door, name: str) -> Backlog:
    """How many records were already overdue, or inside their window, and would have started it."""
    return Backlog(sum([len(events) async for events in backlog.pages(caller.engine, caller.actor, name)]))


@router.post("/automations/{name}/backlog", Permission.MANAGE_AUTOMATIONS, status=202, by_location=True)
async def enrol_backlog(caller: Door, name: str) -> Backlog:
    """Start it for those records. Asking again starts nothing more."""
    pages = backlog.pages(caller.engine, caller.actor, name)
    return Backlog(sum([sum(await caller.engine.receive(events)) async for events in pages]))
