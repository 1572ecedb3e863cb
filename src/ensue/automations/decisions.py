"""Reading events, and what each automation decided about them."""

from typing import Any, Literal, get_args

from msgspec import Struct
from sqlalchemy import text

from ensue.automations import listing
from ensue.automations.filters import Filters
from ensue.automations.why import wording
from ensue.core.access import Actor
from ensue.core.errors import NotFound
from ensue.language.instants import format_instant
from ensue.language.jsoncodec import loads_stored
from ensue.store.paging import Page, Paging, each_of, page
from ensue.store.tables import NOT_STARTED, Decision, StoredEvent
from ensue.store.transaction import Transaction

Outcome = Literal["started", "condition_not_met", "already_handled", "automation_off", "loop_guard", "ineligible"]
OUTCOMES = get_args(Outcome)


class DecisionView(Struct):
    automation: str
    version: int
    event: str
    event_name: str
    at: str
    outcome: str
    run_id: str | None
    detail: dict[str, Any]
    note: str  # the outcome and its reason, in words


class EventView(Struct):
    id: str
    name: str
    received_at: str
    contact_id: str | None
    account_id: str | None
    cause: str | None
    payload: dict[str, Any]
    decisions: list[DecisionView]


def decisions(
    tx: Transaction, actor: Actor, paging: Paging, filters: Filters, outcome: Outcome | None
) -> Page[DecisionView]:
    indexed: list[Any] = [text(NOT_STARTED)] if outcome not in (None, "started") else []
    order = "event_seq", "automation_id"
    outcomes = each_of(Decision, "outcome", OUTCOMES if filters.is_automation_alone and not outcome else ())
    rows = page(tx, Decision, order, paging, *indexed, any_of=outcomes, outcome=outcome, **filters.columns(tx, actor))
    return Page(_decision_views(tx, actor, rows.data), rows.next)


def events(tx: Transaction, actor: Actor, paging: Paging, filters: Filters, name: str | None) -> Page[EventView]:
    rows = page(tx, StoredEvent, ("seq",), paging, name=name, **filters.columns(tx, actor))
    return Page(_event_views(tx, actor, rows.data), rows.next)


def event(tx: Transaction, actor: Actor, event_id: str) -> EventView:
    rows = tx.fetch(StoredEvent, [(actor.workspace_id, event_id)], by=("workspace_id", "id"))
    if not rows:
        raise NotFound(f"There is no event '{event_id}'.")
    return _event_views(tx, actor, rows)[0]


def _decision_views(tx: Transaction, actor: Actor, rows: list[Decision]) -> list[DecisionView]:
    names = listing.names(tx, actor, {row.automation_id for row in rows})
    withheld = listing.withheld(tx, actor, set(names))
    details = [{"private": True} if row.automation_id in withheld else loads_stored(row.detail) for row in rows]
    return [
        DecisionView(
            names[row.automation_id],
            row.version,
            row.event_id,
            row.event_name,
            format_instant(row.at),
            row.outcome,
            row.run_id,
            detail,
            wording.decision(row.outcome, detail, "a run"),
        )
        for row, detail in zip(rows, details, strict=True)
    ]


def _event_views(tx: Transaction, actor: Actor, rows: list[StoredEvent]) -> list[EventView]:
    views = {}
    for row in rows:
        about = row.contact_id, row.account_id, row.cause
        views[row.seq] = EventView(
            row.id, row.name, format_instant(row.received_at), *about, loads_stored(row.payload), []
        )
    decided = tx.fetch(Decision, [(actor.workspace_id, row.seq) for row in rows])
    for decision, view in zip(decided, _decision_views(tx, actor, decided), strict=True):
        views[decision.event_seq].decisions.append(view)
    return list(views.values())
