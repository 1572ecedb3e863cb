"""An action's life: performed or prepared, passed through the gates, claimed, and settled by its result."""

import logging
from collections.abc import Callable
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import msgspec

from ensue.catalog.declarations import Action, resolve
from ensue.catalog.outcomes import Batch, Effect, Fault, Ruling, Skip
from ensue.core import connections
from ensue.core.errors import Refused
from ensue.core.tables import Connection
from ensue.engine import checks
from ensue.engine.context import Call, Context
from ensue.engine.lanes import ISOLATED
from ensue.engine.work import Result
from ensue.engine.workset import OpenRun, run_of
from ensue.language.errors import ExpressionError, Unavailable
from ensue.language.jsoncodec import dumps
from ensue.machine.messages import Completed, Failed, Perform, Postponed, Resumed
from ensue.machine.retries import retry_wait
from ensue.machine.state import Place, StepRecord, StepStatus
from ensue.store.holds import NEVER
from ensue.store.ids import next_rank
from ensue.store.scope import OutOfScope
from ensue.store.tables import Attempt, Due, UnknownOutcome

if TYPE_CHECKING:
    from ensue.engine.driver import Driver

log = logging.getLogger(__name__)

_CLAIMS_BEFORE_ISOLATION = 3
_CLAIMS_BEFORE_FAILURE = 8
_FIRST_HOLD_CHECK_MS = 15_000
_HOLD_CHECK_MS = 3_600_000
_STEP_FAILURES = (Fault, Refused, OutOfScope, ExpressionError, Unavailable)

_decode_effect = msgspec.json.Decoder(Effect, float_hook=Decimal).decode


def perform(driver: "Driver", run: OpenRun, command: Perform) -> None:
    """Do a pure or local action now. For any other, fix its request and queue it in its lane."""
    action, strand, row = command.action, command.strand, run.row
    handler: Callable[[Context, dict[str, Any]], Any] = resolve(action.handler)
    context, test = _context(driver, run, command.place), run.state.run.test
    is_pretended = test is not None and not test.real and not action.is_harmless
    is_outside = action.kind in ("repeatable", "once") and not is_pretended
    if action.is_task and not is_outside and (ruling := driver.allowance.take(row.workspace_id)):
        driver.signal(run, Failed(strand.id, ruling.reason) if test else Postponed(strand.id, None, ruling.reason))
        if not test:
            driver.workset.sleep(run, strand.id, driver.tx.now + _HOLD_CHECK_MS, strand.step, ruling.key)
        return
    try:
        if action.kind == "local" or is_pretended:
            with driver.tx.savepoint(keep=not is_pretended):
                answer = handler(context, command.inputs)
        else:
            answer = handler(context, command.inputs)
        if isinstance(answer, Effect):
            lane, when = run.lane(answer.target), (driver.tx.now, next_rank())
            due = Due(row.workspace_id, strand.id, row.root_id, lane, "ready", *when, *command.place, action.name)
            due.target, due.effect, due.attempts = answer.target, dumps(answer), _attempts_before(driver, run, due)
            if is_pretended:
                _pretend(driver, run, due, action, answer)
            else:
                driver.workset.save_due(due)
        elif isinstance(answer, Skip):
            driver.signal(run, Completed(strand.id, {"skipped": True, "reason": answer.reason}, "skipped"))
        elif isinstance(answer, Batch):
            answer.items = [] if is_pretended else answer.items  # what they are about has been undone
            driver.signal(run, Completed(strand.id, {"batch": msgspec.structs.asdict(answer)}))
        else:
            driver.signal(run, Completed(strand.id, answer))
    except _STEP_FAILURES as failure:
        driver.signal(run, Failed(strand.id, str(failure)))


def _attempts_before(driver: "Driver", run: OpenRun, due: Due) -> int:
    key = due.workspace_id, run.row.id, *_place(due)
    return len(driver.tx.fetch(Attempt, [key])) if run.state.run.replays else 0


def _pretend(driver: "Driver", run: OpenRun, due: Due, action: Action, effect: Effect) -> None:
    """A test run records what it would have sent. Of the gates, only a skip counts."""
    with driver.tx.savepoint(keep=False):
        ruling = pass_gates(_context(driver, run, _place(due), action), action, effect)
    if ruling and ruling.verdict == "skip":
        _obey(driver, run, due, effect, ruling)
        return
    due.attempts += 1
    request = action.redact(effect.request) if action.redact else effect.request
    _record_attempt(driver, due, driver.tx.now, "not_sent", {"request": request, "reason": "this is a test run"})
    driver.signal(run, Completed(due.id, dict.fromkeys(field.name for field in action.outputs) | {"not_sent": True}))


def claim(driver: "Driver", due: Due, ticket: str) -> Call | None:
    """Commit the intent to make an attempt, if the run still wants it and the gates allow it."""
    run, strand = driver.open(due)
    action, effect = driver.services.catalog.action(due.action or ""), _decode_effect(due.effect or "")
    # The same ticket means that an earlier commit of this very claim went through unheard; nothing was sent.
    is_repeat = due.ticket == ticket
    if due.ticket is not None and not is_repeat and not _recover(driver, run, due, action, effect):
        return None
    if strand is None:
        driver.workset.finish_due(due)
        return None
    context, now = _context(driver, run, _place(due), action), driver.tx.now
    connection = driver.tx.get(Connection, due.workspace_id, effect.connection) if effect.connection else None
    try:
        ruling = None if effect.then else pass_gates(context, action, effect)
        if ruling is None or ruling.check:
            ruling = _check_connection(effect, connection) or (None if checks.is_fresh(due, effect, now) else ruling)
        if ruling is None and action.is_task and not is_repeat and not effect.then:
            ruling = driver.allowance.take(due.workspace_id)
    except _STEP_FAILURES as failure:
        driver.workset.finish_due(due)
        driver.signal(run, Failed(due.id, str(failure)))
        return None
    if ruling is not None:
        if ruling.verdict == "skip" and effect.checked:  # it had passed every gate, and one may keep a place for it
            _tell_recorder(driver, run, due, action, effect, "skipped")
        if ruling.verdict == "skip" and due.attempts:
            _tell_counters(context, action, effect, goes=False)
        _obey(driver, run, due, effect, ruling)
        return None
    if not effect.then:
        _tell_counters(context, action, effect, goes=True)
    if strand.waiting == "postponed":
        driver.signal(run, Resumed(due.id))
    if not is_repeat:
        due.attempts += 1
        due.claims += 1
    due.state, due.ticket, due.hold, due.due_at = "active", ticket, due.hold if effect.then else None, now
    driver.workset.save_due(due)
    services = driver.services
    secrets = connections.settings_of(services.keyring, connection) if connection else {}
    automation = services.registry.name_of(due.workspace_id, run.row.automation_id)
    return Call(services, due, automation, action, effect, context.key, driver.tx.now, connection, secrets)


def settle(driver: "Driver", result: Result) -> None:
    call, fault = result.call, result.fault
    due = driver.workset.loaded_due(result)
    detail = {"request": call.request, "response": call.response, "error": fault and fault.message}
    outcome = fault.kind if fault else "checked" if call.effect.then else "success"
    _record_attempt(driver, call.due, result.finished_at, outcome, detail)
    if due is None or due.ticket != call.due.ticket:
        if outcome == "success":
            _amend_unknown(driver, result)
        return  # another worker has taken over; the attempt is on record, and moves nothing
    driver.tally.attempts.append((call.action.name, outcome))
    run, strand = driver.open(due)
    due.ticket, due.claims = None, 0
    if fault is None and call.effect.then:
        checks.end(driver.workset, run, due, call.effect.then, result.finished_at)
    elif fault is None:
        if result.outputs.get("skipped"):
            _tell_counters(_context(driver, run, _place(due), call.action), call.action, call.effect, goes=False)
        _conclude(driver, run, due, call.action, call.effect, "success", result.outputs)
    elif fault.kind == "unknown" and not _may_repeat(call.action, call.effect):
        _conclude_unknown(driver, run, due, call.action, call.effect, fault.message)
    elif strand is None:
        driver.workset.finish_due(due)
    elif fault.kind == "unauthorized" and call.connection is not None:
        connections.mark_broken(driver.tx, call.connection, fault.message)
        _postpone(driver, run, due, driver.tx.now, fault.message)  # the next claim finds it broken, or mended
    else:
        _retry_or_fail(driver, run, due, call, fault, result.finished_at)


def _amend_unknown(driver: "Driver", result: Result) -> None:
    """A worker that was given up for dead reports success after all, so the outcome is known."""
    call, due = result.call, result.call.due
    run = driver.workset.run(due.workspace_id, run_of(due.id))
    if (run.state.outputs(_place(due)) or {}).get("outcome_unknown"):
        run.state.run.unknown -= 1
        run.state.run.unseen = max(0, run.state.run.unseen - 1)
        _tell_recorder(driver, run, due, call.action, call.effect, "success")
        _record_late(driver, run, due, "success", result.outputs)


def _record_late(driver: "Driver", run: OpenRun, due: Due, status: StepStatus, outputs: dict[str, Any]) -> None:
    """The run has moved on, and the step's record must still say what happened."""
    run.state.run.tasks += status == "success" and driver.services.catalog.action(due.action or "").is_task
    record = run.state.records.setdefault(_place(due), StepRecord(due.action or ""))
    record.status, record.outputs, record.finished_at = status, {**outputs, "error": None}, driver.tx.now
    run.state.run.unknown += status == "outcome_unknown"
    run.state.run.unseen += status == "outcome_unknown"


def _retry_or_fail(driver: "Driver", run: OpenRun, due: Due, call: Call, fault: Fault, failed_at: int) -> None:
    due.failures += 1
    wait = retry_wait(due.failures, fault.retry_after) if fault.kind in ("passing", "unknown") else None
    if wait is not None:
        _postpone(driver, run, due, failed_at + wait, f"attempt {due.attempts} failed: {fault.message}")
        return
    driver.workset.finish_due(due)
    _tell_recorder(driver, run, due, call.action, call.effect, "error")
    gave_up = f" (gave up after {due.failures} attempts)" if due.failures > 1 else ""
    driver.signal(run, Failed(due.id, fault.message + gave_up, fault.status))


def _recover(driver: "Driver", run: OpenRun, due: Due, action: Action, effect: Effect) -> bool:
    """An earlier attempt never reported back. Say whether another may be made now."""
    message = "the process stopped before the result was recorded"
    _record_attempt(driver, due, driver.tx.now, "interrupted", {"request": None, "response": None, "error": message})
    driver.tally.attempts.append((action.name, "interrupted"))
    due.ticket = None
    if not _may_repeat(action, effect):
        _conclude_unknown(driver, run, due, action, effect, message)
    elif due.claims >= _CLAIMS_BEFORE_FAILURE:
        driver.workset.finish_due(due)
        driver.signal(run, Failed(due.id, f"{due.claims} attempts in a row were cut short: {message}"))
    elif due.claims >= _CLAIMS_BEFORE_ISOLATION and due.target != ISOLATED:
        # It may be what kills the process. One at a time, the guilty one is told from those that were beside it.
        log.warning("an effect is isolated", extra={"run": run.row.id, "step": due.step, "claims": due.claims})
        driver.workset.leave_active(due)
        due.state, due.target, due.lane = "ready", ISOLATED, run.lane(ISOLATED)
        driver.workset.save_due(due)
    else:
        return True
    return False


def pass_gates(context: Context, action: Action, effect: Effect) -> Ruling | None:
    """A claim has no scope, so an opt-out or a payment counts at whichever location it is recorded."""
    tags = context.services.catalog.carrier(action, effect).tags
    for gate in context.services.catalog.gates:
        if not tags.isdisjoint(gate.tags):
            ruling: Ruling | None = resolve(gate.handler)(context, effect)
            if ruling is not None and not (gate.gives_way and context.state.run.is_ordered(context.place, "send_now")):
                return ruling
    return None


def _tell_counters(context: Context, action: Action, effect: Effect, *, goes: bool) -> None:
    tags = context.services.catalog.carrier(action, effect).tags
    for gate in context.services.catalog.gates if tags else ():
        if gate.counter and not tags.isdisjoint(gate.tags):
            resolve(gate.counter)(context, effect, goes)


def _check_connection(effect: Effect, connection: Connection | None) -> Ruling | None:
    if effect.connection is None or (connection and not connection.broken):
        return None
    why = f"is broken: {connection.broken}" if connection else "has been removed"
    return Ruling("hold", f"connection '{effect.connection}' {why}", key=connections.hold_key(effect.connection))


def _obey(driver: "Driver", run: OpenRun, due: Due, effect: Effect, ruling: Ruling) -> None:
    if ruling.check:
        checks.begin(driver.workset, run, due, effect, ruling.check)
        return
    if ruling.verdict == "skip":
        driver.workset.finish_due(due)
        driver.signal(run, Completed(due.id, effect.if_skipped | {"skipped": True, "reason": ruling.reason}, "skipped"))
        return
    if due.hold is None or due.hold != ruling.key:
        due.attempts += 1
        due.due_at = driver.tx.now
        _record_attempt(driver, due, driver.tx.now, ruling.verdict, {"reason": ruling.reason})
    _postpone(driver, run, due, ruling.until, ruling.reason, ruling.key)
    if ruling.for_person:
        due.due_at = NEVER


def effect_of(due: Due) -> Effect:
    """The effect itself, also while a gate's check has its row."""
    effect = _decode_effect(due.effect or "")
    return effect.then or effect


def is_on_its_way(due: Due) -> bool:
    return due.ticket is not None and _decode_effect(due.effect or "").then is None


def discard(driver: "Driver", run: OpenRun, due: Due, reason: str) -> None:
    """Skip, for a person, an effect that no worker has."""
    action, effect = driver.services.catalog.action(due.action or ""), effect_of(due)
    _tell_recorder(driver, run, due, action, effect, "skipped")  # a gate may keep a place for it
    _tell_counters(_context(driver, run, _place(due), action), action, effect, goes=False)
    _obey(driver, run, due, effect, Ruling("skip", reason))


def hold(driver: "Driver", run: OpenRun, due: Due, reason: str, key: str) -> None:
    """Hold, for a person, an effect that no worker has."""
    _obey(driver, run, due, effect_of(due), Ruling("hold", reason, key=key, for_person=True))


def let_go(driver: "Driver", run: OpenRun, due: Due, reason: str, *, past_brakes: bool = False) -> None:
    """Have the gates asked again now, for a person, about an effect that is asleep."""
    if past_brakes:
        due.effect = dumps(msgspec.structs.replace(effect_of(due), released=True))
    due.attempts, due.due_at = due.attempts + 1, driver.tx.now
    _record_attempt(driver, due, driver.tx.now, "released", {"reason": reason})
    _postpone(driver, run, due, driver.tx.now, reason)


def _postpone(
    driver: "Driver", run: OpenRun, due: Due, until: int | None, reason: str, hold: str | None = None
) -> None:
    driver.workset.leave_active(due)
    # A release that commits beside a new hold does not see it, so the first check comes soon.
    check = _HOLD_CHECK_MS if due.hold == hold else _FIRST_HOLD_CHECK_MS
    due.state, due.ticket, due.hold = "asleep", None, hold
    due.due_at = driver.tx.now + check if until is None else until
    driver.workset.save_due(due)
    driver.signal(run, Postponed(due.id, until, reason))


def _conclude(
    driver: "Driver",
    run: OpenRun,
    due: Due,
    action: Action,
    effect: Effect,
    status: StepStatus,
    outputs: dict[str, Any],
) -> None:
    driver.workset.finish_due(due)
    _tell_recorder(driver, run, due, action, effect, status)
    if run.state.strand(due.id) is not None:
        driver.signal(run, Completed(due.id, outputs, status))
    else:
        _record_late(driver, run, due, status, outputs)


def _conclude_unknown(driver: "Driver", run: OpenRun, due: Due, action: Action, effect: Effect, why: str) -> None:
    driver.tally.unknown.append((run.row.id, due.step or "", why))
    driver.tx.insert_new([UnknownOutcome(due.workspace_id, next_rank(), run.row.id)])
    _conclude(driver, run, due, action, effect, "outcome_unknown", {"outcome_unknown": True, "reason": why})


def _tell_recorder(driver: "Driver", run: OpenRun, due: Due, action: Action, effect: Effect, status: str) -> None:
    if recorder := driver.services.catalog.carrier(action, effect.then or effect).recorder:
        resolve(recorder)(_context(driver, run, _place(due)), effect.then or effect, status)


def _record_attempt(driver: "Driver", due: Due, finished_at: int, outcome: str, detail: dict[str, Any]) -> None:
    key = (due.workspace_id, run_of(due.id), *_place(due), due.attempts)
    if driver.workset.run(*key[:2]).state.run.private:
        detail = {}
    driver.workset.attempts[key] = Attempt(*key, due.due_at, finished_at, outcome, dumps(detail))


def _may_repeat(action: Action, effect: Effect) -> bool:
    return action.kind == "repeatable" or effect.repeatable


def _place(due: Due) -> Place:
    return due.step or "", due.path


def _context(driver: "Driver", run: OpenRun, place: Place, action: Action | None = None) -> Context:
    return Context(driver.tx, driver.services, run.row, run.state, place, action)
