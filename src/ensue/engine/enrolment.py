"""Whether an event starts a run. Every automation that it reaches leaves a decision, with the values behind it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from msgspec.structs import replace
from sqlalchemy import bindparam, select

from ensue.catalog.declarations import resolve
from ensue.core.events import NewEvent
from ensue.core.references import read_record
from ensue.definition.plan import Plan, Trigger
from ensue.engine import errands, lanes
from ensue.engine.intake import Received, keys_of
from ensue.engine.metrics import Tally
from ensue.engine.services import Services
from ensue.language.errors import ExpressionError, Unavailable
from ensue.language.instants import format_instant
from ensue.language.jsoncodec import dumps
from ensue.language.values import identity, to_text
from ensue.machine.correlation import value_at
from ensue.machine.scope import entry_scope
from ensue.machine.state import Mark, Run
from ensue.store.ids import new_id
from ensue.store.scope import of_location
from ensue.store.tables import Automation, Decision, Kept, RunRow, Seen, StoredEvent
from ensue.store.transaction import Transaction

MAX_CHAIN_DEPTH = 10
_DATA = ("values", "value", "note")
_KEPT_RECHECK_MS = 5000
_ANY_KEPT = (
    select(Kept.table).filter_by(workspace_id=bindparam("workspace"), automation_id=bindparam("automation")).limit(1)
)
# These stand beside an event's payload, and `once_per` may name them all the same.
_EVENT_FIELDS: dict[tuple[str, ...], tuple[str, str]] = {
    ("email",): ("contact", "email"),
    ("phone",): ("contact", "phone"),
    ("contact_id",): ("contact", "id"),
}


@dataclass(slots=True)
class _Candidate:
    received: Received
    automation: Automation
    outcome: str
    detail: dict[str, Any]
    stores_data: bool = True
    follows_kept: bool = False
    once_key: tuple[int, str] | None = None


class _Line:
    """Where kept deliveries stand. A new one must not overtake them."""

    def __init__(self, tx: Transaction, *, is_moving: bool) -> None:
        self._tx = tx
        self._is_moving = is_moving
        self._known: dict[str, str | None] = {}

    def state(self, automation: Automation) -> str | None:
        """Whether any is still "stored", or "queued" to run."""
        if not self._is_moving and automation.id not in self._known:
            stored = self._tx.execute(_ANY_KEPT, workspace=automation.workspace_id, automation=automation.id).first()
            queued = lanes.has_kept_in_line(self._tx, automation.workspace_id, automation.id)
            self._known[automation.id] = "stored" if stored else "queued" if queued else None
        return self._known.get(automation.id)


def enrol(
    tx: Transaction, services: Services, events: Sequence[Received], tally: Tally, *, again: bool = False
) -> list[tuple[RunRow, Run, dict[str, Any]]]:
    """Record the decisions, and give the runs to start, each with its payload. `again` is for kept deliveries."""
    line = _Line(tx, is_moving=again)
    candidates = [candidate for received in events for candidate in _consider(tx, services, received, line)]
    _claim_once_keys(tx, candidates)
    starts, decisions = [], []
    for candidate in candidates:
        (event, row), automation, run_id = candidate.received, candidate.automation, None
        if candidate.outcome == "started":
            run = new_run(automation, row, tx.now)
            header = Run(Mark(tx.now, row.seq), candidate.detail["trigger"], was_kept=again)
            header.chases = chased(services, event)
            header.place = "line" if again or candidate.follows_kept else None
            starts.append((run, header, event.payload))
            run_id = run.id
        if not candidate.stores_data:
            candidate.detail = {name: value for name, value in candidate.detail.items() if name not in _DATA}
            candidate.detail["private"] = True
        which = row.workspace_id, row.seq, automation.id, automation.version or 0, row.id, row.name
        about = row.contact_id, row.account_id, row.location_id, row.cause, row.depth
        decisions.append(Decision(*which, tx.now, candidate.outcome, run_id, *about, dumps(candidate.detail)))
    (tx.upsert if again else tx.insert)(decisions)
    _keep(tx, [candidate for candidate in candidates if candidate.detail.get("kept")])
    _forget_payloads(tx, services, candidates)
    tally.events += 0 if again else len(events)
    tally.decisions += (decision.outcome for decision in decisions)
    return starts


def would_start(
    tx: Transaction, services: Services, automation: Automation, plan: Plan, event: NewEvent
) -> Trigger | None:
    """The trigger by which an event that is not stored would start a run just now."""
    about = event.contact_id, event.account_id, event.location_id, None, 0, None, ""
    received = Received(event, StoredEvent(event.workspace_id, 0, event.id, event.name, tx.now, *about))
    for trigger in (trigger for trigger in plan.triggers if trigger.hears(event.name, event.payload)):
        verdict = _judge(tx, services, _Candidate(received, automation, "started", {}), trigger)
        if verdict.outcome == "started":
            return None if verdict.once_key and tx.get(Seen, *verdict.once_key) else trigger
    return None


def chased(services: Services, event: NewEvent) -> str | None:
    declared = services.catalog.events.get(event.name)
    named = declared.chases(event.payload) if declared and declared.chases else None
    return None if named is None else to_text(named)  # a sender's own payload may give a number


def new_run(automation: Automation, event: StoredEvent | None, now: int) -> RunRow:
    run_id = new_id("run")
    which = automation.workspace_id, run_id, automation.id, automation.version or 0, run_id, None, 0
    if event is None:
        return RunRow(*which, None, None, None, None, automation.location_id, None, 0, now)
    about = event.contact_id, event.account_id, event.location_id, event.cause, event.depth
    return RunRow(*which, event.seq, event.id, *about, now)


def _consider(tx: Transaction, services: Services, received: Received, line: _Line) -> Iterator[_Candidate]:
    event, registry = received.event, services.registry
    only = [registry.by_id(event.workspace_id, event.only[0])] if event.only else None
    for automation in only or registry.started_by(event.workspace_id, event.name):
        if automation.location_id not in (None, received.row.location_id):
            continue
        plan = registry.plan(tx, event.workspace_id, automation.id, automation.version or 0)
        triggers = [
            t for t in plan.triggers if (t.key == event.only[1] if event.only else t.hears(event.name, event.payload))
        ]
        if not triggers and not event.only:
            continue  # it is for another number of days
        keeps = any(trigger.kind and trigger.kind.keeps for trigger in triggers)
        ahead = line.state(automation) if keeps else None
        decided = partial(_Candidate, received, automation, stores_data=plan.stores_data, follows_kept=bool(ahead))
        if not automation.is_on or ahead == "stored":
            yield decided("automation_off", {"kept": True} if keeps else {})
        elif event.depth >= MAX_CHAIN_DEPTH:
            yield decided("loop_guard", {"reason": f"it ends a chain of {event.depth} runs that each caused the next"})
        elif event.only and not triggers:
            yield decided("ineligible", {"reason": f"the active version has no trigger '{event.only[1]}'"})
        else:
            verdicts = [_judge(tx, services, decided("started", {"trigger": t.key}), t) for t in triggers]
            # One event starts one run, however many of the automation's triggers it satisfies.
            yield from [verdict for verdict in verdicts if verdict.outcome == "started"][:1] or verdicts[:1]


def _keep(tx: Transaction, candidates: Sequence[_Candidate]) -> None:
    tx.insert_new([Kept(c.automation.workspace_id, c.automation.id, c.received.row.seq) for c in candidates])
    for automation in {candidate.automation.id: candidate.automation for candidate in candidates}.values():
        if automation.is_on:
            release_kept(tx, automation.workspace_id, automation.id, tx.now)
        elif tx.dialect.is_shared:  # another process may be turning it on just now, and not see these
            release_kept(tx, automation.workspace_id, automation.id, tx.now + _KEPT_RECHECK_MS)


def release_kept(tx: Transaction, workspace_id: int, automation_id: str, at: int) -> None:
    errands.schedule(tx, workspace_id, new_id("kept"), at, "ensue.engine.kept:release", automation_id)


def _forget_payloads(tx: Transaction, services: Services, candidates: Sequence[_Candidate]) -> None:
    """A run has its own copy, so an event that reached only automations that store no data keeps none."""
    private = {c.received.row.seq: c.received for c in candidates if not c.stores_data}
    wanted = {c.received.row.seq for c in candidates if c.stores_data or c.detail.get("kept")} if private else ()
    rows = [row for event, row in private.values() if row.seq not in wanted and not keys_of(services, row, event)]
    tx.upsert([replace(row, payload="{}") for row in rows], only=("payload",))


def _judge(tx: Transaction, services: Services, candidate: _Candidate, trigger: Trigger) -> _Candidate:
    (event, row), detail = candidate.received, candidate.detail

    def read(kind: str) -> Any:
        with tx.within(of_location(candidate.automation.location_id)):
            return read_record(tx, row, kind, event.payload, at_trigger=True)

    scope = entry_scope(event.payload, read)
    declared = services.catalog.events.get(event.name)
    try:
        if declared and declared.screen and (objection := resolve(declared.screen)(tx, event)):
            raise Unavailable(objection)
        if trigger.condition is not None:
            verdict = trigger.condition.check(scope, tx.now)
            detail.update(condition=trigger.condition.source, values=verdict.values)
            if verdict.absent or verdict.error:
                detail.update(absent=verdict.absent, note=verdict.error)
            if not verdict.satisfied:
                candidate.outcome = "condition_not_met"
                return candidate
        if trigger.once_per is not None:
            detail["once_per"] = ".".join(trigger.once_per)
            value = value_at(scope, trigger.once_per)
            if value is None and row.contact_id and trigger.once_per in _EVENT_FIELDS:
                value = value_at(scope, _EVENT_FIELDS[trigger.once_per])
            if value is None or value == "":
                raise Unavailable(f"the event has no '{detail['once_per']}', which once_per needs")
            text = identity(value)
            detail["value"] = value if len(text) <= 200 else text[:200]
            if declared and declared.once_scope:
                text += identity(declared.once_scope(event.payload))
            digest = services.keyring.digest("once_per", f"{candidate.automation.id} {text}")
            candidate.once_key = row.workspace_id, "once " + digest
    except (Unavailable, ExpressionError) as problem:
        candidate.outcome, detail["reason"] = "ineligible", str(problem)
    return candidate


def _claim_once_keys(tx: Transaction, candidates: Sequence[_Candidate]) -> None:
    keys = {candidate.once_key for candidate in candidates if candidate.once_key}
    unseen = tx.insert_new([Seen(*key, tx.now) for key in sorted(keys)])
    handled_at = {(row.workspace_id, row.key): row.at for row in tx.fetch(Seen, keys - unseen)}
    for candidate in candidates:
        if candidate.once_key in unseen:
            unseen.remove(candidate.once_key)
        elif candidate.once_key:
            candidate.outcome = "already_handled"
            candidate.detail["handled_at"] = format_instant(handled_at.get(candidate.once_key, tx.now))
