"""Doing an action that stays inside, or fixing the request of one that goes out."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import msgspec

from ensue.catalog.declarations import Action, resolve
from ensue.catalog.outcomes import Batch, Effect, Skip
from ensue.engine.context import Context
from ensue.engine.effects.gating import obey, pass_gates
from ensue.engine.effects.recording import HOLD_CHECK_MS, STEP_FAILURES, context_of, place_of, record_attempt
from ensue.engine.workset import OpenRun
from ensue.language.jsoncodec import dumps
from ensue.machine.messages import Completed, Failed, Perform, Postponed
from ensue.store.ids import next_rank
from ensue.store.tables import Attempt, Due

if TYPE_CHECKING:
    from ensue.engine.driver import Driver


def perform(driver: "Driver", run: OpenRun, command: Perform) -> None:
    """Do a pure or local action now. For any other, fix its request and queue it in its lane."""
    action, strand, row = command.action, command.strand, run.row
    handler: Callable[[Context, dict[str, Any]], Any] = resolve(action.handler)
    context, test = context_of(driver, run, command.place), run.state.run.test
    is_pretended = test is not None and not test.real and not action.is_harmless
    is_outside = action.kind in ("repeatable", "once") and not is_pretended
    if action.is_task and not is_outside and (ruling := driver.allowance.take(row.workspace_id)):
        driver.signal(run, Failed(strand.id, ruling.reason) if test else Postponed(strand.id, None, ruling.reason))
        if not test:
            driver.workset.sleep(run, strand.id, driver.tx.now + HOLD_CHECK_MS, strand.step, ruling.key)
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
    except STEP_FAILURES as failure:
        driver.signal(run, Failed(strand.id, str(failure)))


def _attempts_before(driver: "Driver", run: OpenRun, due: Due) -> int:
    key = due.workspace_id, run.row.id, *place_of(due)
    return len(driver.tx.fetch(Attempt, [key])) if run.state.run.replays else 0


def _pretend(driver: "Driver", run: OpenRun, due: Due, action: Action, effect: Effect) -> None:
    """A test run records what it would have sent. Of the gates, only a skip counts."""
    with driver.tx.savepoint(keep=False):
        ruling = pass_gates(context_of(driver, run, place_of(due), action), action, effect)
    if ruling and ruling.verdict == "skip":
        obey(driver, run, due, effect, ruling)
        return
    due.attempts += 1
    request = action.redact(effect.request) if action.redact else effect.request
    record_attempt(driver, due, driver.tx.now, "not_sent", {"request": request, "reason": "this is a test run"})
    driver.signal(run, Completed(due.id, dict.fromkeys(field.name for field in action.outputs) | {"not_sent": True}))
