"""What follows from an attempt's result."""

from typing import TYPE_CHECKING

from ensue.catalog.outcomes import Fault
from ensue.core import connections
from ensue.engine import checks
from ensue.engine.context import Call
from ensue.engine.effects.gating import tell_counters
from ensue.engine.effects.recording import (
    conclude,
    conclude_unknown,
    context_of,
    may_repeat,
    place_of,
    postpone,
    record_attempt,
    record_late,
    tell_recorder,
)
from ensue.engine.work import Result
from ensue.engine.workset import OpenRun, run_of
from ensue.machine.messages import Failed
from ensue.machine.retries import retry_wait
from ensue.store.tables import Due

if TYPE_CHECKING:
    from ensue.engine.driver import Driver


def settle(driver: "Driver", result: Result) -> None:
    call, fault = result.call, result.fault
    due = driver.workset.loaded_due(result)
    detail = {"request": call.request, "response": call.response, "error": fault and fault.message}
    outcome = fault.kind if fault else "checked" if call.effect.then else "success"
    record_attempt(driver, call.due, result.finished_at, outcome, detail)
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
            tell_counters(context_of(driver, run, place_of(due), call.action), call.action, call.effect, goes=False)
        conclude(driver, run, due, call.action, call.effect, "success", result.outputs)
    elif fault.kind == "unknown" and not may_repeat(call.action, call.effect):
        conclude_unknown(driver, run, due, call.action, call.effect, fault.message)
    elif strand is None:
        driver.workset.finish_due(due)
    elif fault.kind == "unauthorized" and call.connection is not None:
        connections.mark_broken(driver.tx, call.connection, fault.message)
        postpone(driver, run, due, driver.tx.now, fault.message)  # the next claim finds it broken, or mended
    else:
        _retry_or_fail(driver, run, due, call, fault, result.finished_at)


def _amend_unknown(driver: "Driver", result: Result) -> None:
    """A worker that was given up for dead reports success after all, so the outcome is known."""
    call, due = result.call, result.call.due
    run = driver.workset.run(due.workspace_id, run_of(due.id))
    if (run.state.outputs(place_of(due)) or {}).get("outcome_unknown"):
        run.state.run.unknown -= 1
        run.state.run.unseen = max(0, run.state.run.unseen - 1)
        tell_recorder(driver, run, due, call.action, call.effect, "success")
        record_late(driver, run, due, "success", result.outputs)


def _retry_or_fail(driver: "Driver", run: OpenRun, due: Due, call: Call, fault: Fault, failed_at: int) -> None:
    due.failures += 1
    wait = retry_wait(due.failures, fault.retry_after) if fault.kind in ("passing", "unknown") else None
    if wait is not None:
        postpone(driver, run, due, failed_at + wait, f"attempt {due.attempts} failed: {fault.message}")
        return
    driver.workset.finish_due(due)
    tell_recorder(driver, run, due, call.action, call.effect, "error")
    gave_up = f" (gave up after {due.failures} attempts)" if due.failures > 1 else ""
    driver.signal(run, Failed(due.id, fault.message + gave_up, fault.status))
