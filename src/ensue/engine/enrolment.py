"""Whether an event starts a run. Every automation that it reaches leaves a decision, with the values behind it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ensue.core.references import read_record
from ensue.definition.plan import Trigger
from ensue.engine.intake import Received
from ensue.engine.metrics import Tally
from ensue.engine.services import Services
from ensue.language.errors import ExpressionError, Unavailable
from ensue.language.instants import format_instant
from ensue.language.jsoncodec import dumps
from ensue.language.values import identity
from ensue.machine.correlation import value_at
from ensue.machine.scope import entry_scope
from ensue.machine.state import Mark, Run
from ensue.store.ids import new_id
from ensue.store.tables import Automation, Decision, RunRow, Seen, StoredEvent
from ensue.store.transaction import Transaction

MAX_CHAIN_DEPTH = 10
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
    once_key: tuple[int, str] | None = None


def enrol(
    tx: Transaction, services: Services, events: Sequence[Received], tally: Tally
) -> list[tuple[RunRow, Run, dict[str, Any]]]:
    """Record the decisions, and give the runs to start, each with its payload."""
    candidates = [candidate for received in events for candidate in _consider(tx, services, received)]
    _claim_once_keys(tx, candidates)
    starts, decisions = [], []
    for candidate in candidates:
        (event, row), automation, run_id = candidate.received, candidate.automation, None
        if candidate.outcome == "started":
            run = new_run(automation, row, tx.now)
            starts.append((run, Run(Mark(row.received_at, row.seq), candidate.detail["trigger"]), event.payload))
            run_id = run.id
        which = row.workspace_id, row.seq, automation.id, automation.version or 0, row.id, row.name
        about = row.contact_id, row.account_id, row.location_id, row.cause, row.depth
        decisions.append(Decision(*which, tx.now, candidate.outcome, run_id, *about, dumps(candidate.detail)))
    tx.insert(decisions)
    tally.events += len(events)
    tally.decisions += (decision.outcome for decision in decisions)
    return starts


def new_run(automation: Automation, event: StoredEvent | None, now: int) -> RunRow:
    run_id = new_id("run")
    which = automation.workspace_id, run_id, automation.id, automation.version or 0, run_id, None, 0
    if event is None:
        return RunRow(*which, None, None, None, None, None, None, 0, now)
    about = event.contact_id, event.account_id, event.location_id, event.cause, event.depth
    return RunRow(*which, event.seq, event.id, *about, now)


def _consider(tx: Transaction, services: Services, received: Received) -> Iterator[_Candidate]:
    event, registry = received.event, services.registry
    only = [registry.by_id(event.workspace_id, event.only[0])] if event.only else None
    for automation in only or registry.started_by(event.workspace_id, event.name):
        if not automation.is_on:
            yield _Candidate(received, automation, "automation_off", {})
        elif event.depth >= MAX_CHAIN_DEPTH:
            reason = f"it ends a chain of {event.depth} runs that each caused the next"
            yield _Candidate(received, automation, "loop_guard", {"reason": reason})
        else:
            plan = registry.plan(tx, event.workspace_id, automation.id, automation.version or 0)
            verdicts = [
                _judge(tx, services, _Candidate(received, automation, "started", {"trigger": trigger.key}), trigger)
                for trigger in plan.triggers
                if (trigger.key == event.only[1] if event.only else trigger.event_name == event.name)
            ]
            # One event starts one run, however many of the automation's triggers it satisfies.
            yield from [verdict for verdict in verdicts if verdict.outcome == "started"][:1] or verdicts[:1]


def _judge(tx: Transaction, services: Services, candidate: _Candidate, trigger: Trigger) -> _Candidate:
    (event, row), detail = candidate.received, candidate.detail
    scope = entry_scope(event.payload, lambda kind: read_record(tx, row, kind, event.payload, at_trigger=True))
    try:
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
