"""Timers that become events: a schedule's occurrences, and the events that steps emit."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import msgspec
from sqlalchemy import Select, bindparam, select

from ensue.core.events import NewEvent
from ensue.definition.plan import Plan, Trigger
from ensue.engine import deadlines
from ensue.engine.enrolment import new_run
from ensue.engine.errands import Errand
from ensue.engine.services import Services
from ensue.engine.work import Ring
from ensue.language.instants import format_instant
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.machine.state import Mark, Run
from ensue.store.ids import next_rank
from ensue.store.tables import Automation, RunRow, Timer
from ensue.store.transaction import Transaction

_LATEST_START_MS = 3_600_000
_TIMERS_PER_TRANSACTION = 500
_MISSED_PER_TRANSACTION = 1000

_timers = Timer.table.c
_DUE = (
    select(Timer.table)
    .where(_timers.due_at <= bindparam("now"))
    .order_by(_timers.due_at, _timers.rank)
    .limit(_TIMERS_PER_TRANSACTION)
    # Waiting for another process's timers means that the events they stand for are stored before this one sends.
    .with_for_update()
)
_decode_event = msgspec.json.Decoder(NewEvent, float_hook=Decimal).decode


def _schedule_prefix(automation: Automation) -> str:
    return f"schedule {automation.id} "


def schedule_timers(automation: Automation) -> Select[*tuple[Any, ...]]:
    prefix = _schedule_prefix(automation)
    ours = _timers.workspace_id == automation.workspace_id, _timers.key > prefix, _timers.key < prefix[:-1] + "!"
    return select(Timer.table).where(*ours)


def set_schedules(tx: Transaction, automation: Automation, plan: Plan | None) -> None:
    """Keep one timer for each schedule of an automation that is on. An occurrence that is already due stays so."""
    pending = {timer.key: timer for timer in tx.select(Timer, schedule_timers(automation).with_for_update())}
    tx.delete(Timer, [(automation.workspace_id, key) for key in pending])
    for trigger in plan.triggers if plan and automation.is_on else ():
        if trigger.schedule is not None:
            key = _schedule_prefix(automation) + trigger.key
            since = min(tx.now, pending[key].due_at - 1) if key in pending else tx.now
            if (due_at := trigger.schedule.next_after(since)) is not None:
                data = dumps([automation.id, trigger.key])
                tx.insert([Timer(automation.workspace_id, key, due_at, next_rank(), "schedule", data)])


def pick(tx: Transaction) -> list[Ring]:
    return [Ring(timer) for timer in tx.select(Timer, _DUE, now=tx.now)]


def ring(
    tx: Transaction, services: Services, rings: Sequence[Ring]
) -> tuple[list[NewEvent], list[NewEvent], list[Errand]]:
    """The emitted events, the occurrences of schedules, and the errands that these timers stand for."""
    keys = [(item.timer.workspace_id, item.timer.key) for item in rings]
    timers = [timer for timer in tx.fetch(Timer, keys, lock="skip") if timer.due_at <= tx.now]
    timers.sort(key=lambda timer: (timer.due_at, timer.rank))
    tx.delete(Timer, [(timer.workspace_id, timer.key) for timer in timers if timer.kind == "event"])
    deadlines.reach(tx, [timer for timer in timers if timer.kind == "deadline"])
    emitted = [_decode_event(timer.data) for timer in timers if timer.kind == "event"]
    emitted = [event for event in emitted if not event.if_heard or services.registry.hears(event)]
    ticks = [event for timer in timers if timer.kind == "schedule" and (event := _tick(tx, services, timer))]
    return emitted, ticks, [Errand.lease_out(tx, timer) for timer in timers if timer.kind == "errand"]


def _tick(tx: Transaction, services: Services, timer: Timer) -> NewEvent | None:
    """The latest occurrence runs if it is under an hour late. The others are recorded as missed."""
    automation_id, trigger_key = loads_stored(timer.data)
    # Read afresh: the timer may be newer than this process's registry.
    automation = tx.get(Automation, timer.workspace_id, automation_id)
    assert automation is not None and automation.version is not None
    trigger = services.registry.plan(tx, timer.workspace_id, automation_id, automation.version).steps[trigger_key]
    assert isinstance(trigger, Trigger) and trigger.schedule is not None
    event, missed = None, list[RunRow]()
    occurrence: int | None = timer.due_at
    while occurrence is not None and occurrence <= tx.now and len(missed) < _MISSED_PER_TRANSACTION:
        following = trigger.schedule.next_after(occurrence)
        if (following is None or following > tx.now) and tx.now - occurrence < _LATEST_START_MS:
            at = format_instant(occurrence)
            event_id = f"{automation_id}:{trigger_key}:{at}"
            only = automation_id, trigger_key
            event = NewEvent(timer.workspace_id, "schedule", event_id, {"scheduledAt": at}, only=only)
        else:
            missed.append(_missed_run(automation, trigger_key, occurrence, tx.now))
        occurrence = following
    tx.insert(missed)
    if occurrence is None:
        tx.delete(Timer, [(timer.workspace_id, timer.key)])
    else:
        timer.due_at = occurrence
        tx.upsert([timer])  # the same row, so that `set_schedules`, waiting for its lock, still finds it
    return event


def _missed_run(automation: Automation, trigger_key: str, occurrence: int, now: int) -> RunRow:
    row = new_run(automation, None, occurrence)
    reason = f"due at {format_instant(occurrence)}, and not reached until {format_instant(now)}"
    row.status, row.finished_at = "missed", now
    row.state = dumps(Run(Mark(occurrence, 0), trigger_key, ended="missed", reason=reason))
    return row
