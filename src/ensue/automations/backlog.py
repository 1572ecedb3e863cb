"""The records whose deadline had come before an automation was turned on. It takes them only when asked to."""

from collections.abc import AsyncIterator
from dataclasses import replace
from functools import partial
from itertools import islice

from msgspec import Struct

from ensue.automations import lifecycle, starting
from ensue.catalog.declarations import Watcher
from ensue.core import derivation, ledger
from ensue.core.access import Actor
from ensue.core.events import NewEvent
from ensue.core.happenings import Surroundings
from ensue.engine import enrolment
from ensue.engine.engine import Engine
from ensue.engine.services import Services
from ensue.store.scope import of_location
from ensue.store.tables import Automation, Decision, Seen, StoredEvent
from ensue.store.transaction import Transaction

_PAGE = 500


class Backlog(Struct):
    count: int


async def pages(engine: Engine, actor: Actor, name: str) -> AsyncIterator[list[NewEvent]]:
    """The events that would enrol them, each for this automation only."""
    automation = await engine.read(lambda tx: lifecycle.find(tx, actor, name))
    plan = await engine.read(lambda tx: starting.live_plan(tx, automation))
    own = replace(actor, locations=of_location(automation.location_id))
    for watcher in engine.services.catalog.watchers:
        if any(trigger.event_name in watcher.events for trigger in plan.triggers):
            for columns in [{"status": status} for status in watcher.statuses] or [{}]:
                after: str | None = ""
                while after is not None:
                    events, after = await engine.read(partial(_standing, own, watcher, columns, after))
                    if events := await engine.read(partial(_wanted, engine.services, automation, events)):
                        yield events


def _standing(
    actor: Actor, watcher: Watcher, columns: dict[str, str], after: str, tx: Transaction
) -> tuple[list[NewEvent], str | None]:
    with tx.within(actor.locations):
        found = list(islice(ledger.scan(tx, actor.workspace_id, watcher.kind, after, **columns), _PAGE))
    around = Surroundings(tx, actor, found)
    begun = [
        (derivation.event_of(around, fields, deadline.happening), deadline.end)
        for fields in found
        for deadline in derivation.deadlines_of(around, [watcher], fields)
        if deadline.name and deadline.start <= tx.now < max(deadline.end, deadline.late_until)
    ]
    # One that is within its time and has not been seen is about to be emitted, and needs no help.
    seen = {row.key for row in tx.fetch(Seen, [(actor.workspace_id, f"event {event.id}") for event, _ in begun])}
    events = [event for event, end in begun if end <= tx.now or f"event {event.id}" in seen]
    return events, found[-1]["id"] if len(found) == _PAGE else None


def _wanted(services: Services, automation: Automation, events: list[NewEvent], tx: Transaction) -> list[NewEvent]:
    workspace_id, plan, ending = automation.workspace_id, starting.live_plan(tx, automation), f"@{automation.id}"
    keys = [(workspace_id, f"event {event.id}{ending}") for event in events]
    seen = {row.key.removeprefix("event ") for row in tx.fetch(Seen, keys)}
    stored = tx.fetch(StoredEvent, [(workspace_id, event.id) for event in events], by=("workspace_id", "id"))
    decisions = tx.fetch(Decision, [(workspace_id, row.seq, automation.id) for row in stored])
    started = {decision.event_id for decision in decisions if decision.outcome == "started"}
    wanted = []
    for event in (e for e in events if e.id + ending not in seen and e.id not in started):
        if trigger := enrolment.would_start(tx, services, automation, plan, event):
            event.id, event.only = event.id + ending, (automation.id, trigger.key)
            wanted.append(event)
    return wanted
