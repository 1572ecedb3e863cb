"""What every stage of an effect shares: its context, its attempts on record, and how it ends or waits."""

from decimal import Decimal
from typing import TYPE_CHECKING, Any

import msgspec

from ensue.catalog.declarations import Action, resolve
from ensue.catalog.outcomes import Effect, Fault
from ensue.core.errors import Refused
from ensue.engine.context import Context
from ensue.engine.workset import OpenRun, run_of
from ensue.language.errors import ExpressionError, Unavailable
from ensue.language.jsoncodec import dumps
from ensue.machine.messages import Completed, Postponed
from ensue.machine.state import Place, StepRecord, StepStatus
from ensue.store.ids import next_rank
from ensue.store.scope import OutOfScope
from ensue.store.tables import Attempt, Due, UnknownOutcome

if TYPE_CHECKING:
    from ensue.engine.driver import Driver

_FIRST_HOLD_CHECK_MS = 15_000
HOLD_CHECK_MS = 3_600_000
STEP_FAILURES = (Fault, Refused, OutOfScope, ExpressionError, Unavailable)
_decode_effect = msgspec.json.Decoder(Effect, float_hook=Decimal).decode


def effect_of(due: Due) -> Effect:
    """The effect itself, also while a gate's check has its row."""
    effect = _decode_effect(due.effect or "")
    return effect.then or effect


def postpone(driver: "Driver", run: OpenRun, due: Due, until: int | None, reason: str, hold: str | None = None) -> None:
    driver.workset.leave_active(due)
    # A release that commits beside a new hold does not see it, so the first check comes soon.
    check = HOLD_CHECK_MS if due.hold == hold else _FIRST_HOLD_CHECK_MS
    due.state, due.ticket, due.hold = "asleep", None, hold
    due.due_at = driver.tx.now + check if until is None else until
    driver.workset.save_due(due)
    driver.signal(run, Postponed(due.id, until, reason))


def conclude(
    driver: "Driver",
    run: OpenRun,
    due: Due,
    action: Action,
    effect: Effect,
    status: StepStatus,
    outputs: dict[str, Any],
) -> None:
    driver.workset.finish_due(due)
    tell_recorder(driver, run, due, action, effect, status)
    if run.state.strand(due.id) is not None:
        driver.signal(run, Completed(due.id, outputs, status))
    else:
        record_late(driver, run, due, status, outputs)


def conclude_unknown(driver: "Driver", run: OpenRun, due: Due, action: Action, effect: Effect, why: str) -> None:
    driver.tally.unknown.append((run.row.id, due.step or "", why))
    driver.tx.insert_new([UnknownOutcome(due.workspace_id, next_rank(), run.row.id)])
    conclude(driver, run, due, action, effect, "outcome_unknown", {"outcome_unknown": True, "reason": why})


def record_late(driver: "Driver", run: OpenRun, due: Due, status: StepStatus, outputs: dict[str, Any]) -> None:
    """The run has moved on, and the step's record must still say what happened."""
    run.state.run.tasks += status == "success" and driver.services.catalog.action(due.action or "").is_task
    record = run.state.records.setdefault(place_of(due), StepRecord(due.action or ""))
    record.status, record.outputs, record.finished_at = status, {**outputs, "error": None}, driver.tx.now
    run.state.run.unknown += status == "outcome_unknown"
    run.state.run.unseen += status == "outcome_unknown"


def tell_recorder(driver: "Driver", run: OpenRun, due: Due, action: Action, effect: Effect, status: str) -> None:
    if recorder := driver.services.catalog.carrier(action, effect.then or effect).recorder:
        resolve(recorder)(context_of(driver, run, place_of(due)), effect.then or effect, status)


def record_attempt(driver: "Driver", due: Due, finished_at: int, outcome: str, detail: dict[str, Any]) -> None:
    key = (due.workspace_id, run_of(due.id), *place_of(due), due.attempts)
    if driver.workset.run(*key[:2]).state.run.private:
        detail = {}
    driver.workset.attempts[key] = Attempt(*key, due.due_at, finished_at, outcome, dumps(detail))


def may_repeat(action: Action, effect: Effect) -> bool:
    return action.kind == "repeatable" or effect.repeatable


def place_of(due: Due) -> Place:
    return due.step or "", due.path


def context_of(driver: "Driver", run: OpenRun, place: Place, action: Action | None = None) -> Context:
    return Context(driver.tx, driver.services, run.row, run.state, place, action)
