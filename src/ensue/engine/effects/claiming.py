"""Committing the intent to make an attempt."""

import logging
from decimal import Decimal
from typing import TYPE_CHECKING

import msgspec

from ensue.catalog.declarations import Action
from ensue.catalog.outcomes import Effect
from ensue.core import connections
from ensue.core.tables import Connection
from ensue.engine import checks
from ensue.engine.context import Call
from ensue.engine.effects.gating import check_connection, obey, pass_gates, tell_counters
from ensue.engine.effects.recording import (
    STEP_FAILURES,
    conclude_unknown,
    context_of,
    may_repeat,
    place_of,
    record_attempt,
    tell_recorder,
)
from ensue.engine.lanes import ISOLATED
from ensue.engine.workset import OpenRun
from ensue.language.jsoncodec import dumps
from ensue.machine.messages import Failed, Resumed
from ensue.store.tables import Due

if TYPE_CHECKING:
    from ensue.engine.driver import Driver

log = logging.getLogger(__name__)
_CLAIMS_BEFORE_ISOLATION = 3
_CLAIMS_BEFORE_FAILURE = 8
_decode_effect = msgspec.json.Decoder(Effect, float_hook=Decimal).decode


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
    context, now = context_of(driver, run, place_of(due), action), driver.tx.now
    connection = driver.tx.get(Connection, due.workspace_id, effect.connection) if effect.connection else None
    request = effect.request
    try:
        ruling = None if effect.then else pass_gates(context, action, effect)
        if ruling is None or ruling.check:
            ruling = check_connection(effect, connection) or (None if checks.is_fresh(due, effect, now) else ruling)
        if ruling is None and action.is_task and not is_repeat and not effect.then:
            ruling = driver.allowance.take(due.workspace_id)
    except STEP_FAILURES as failure:
        driver.workset.finish_due(due)
        driver.signal(run, Failed(due.id, str(failure)))
        return None
    if ruling is not None:
        if ruling.verdict == "skip" and effect.checked:  # it had passed every gate, and one may keep a place for it
            tell_recorder(driver, run, due, action, effect, "skipped")
        if ruling.verdict == "skip" and due.attempts:
            tell_counters(context, action, effect, goes=False)
        obey(driver, run, due, effect, ruling)
        return None
    if not effect.then:
        tell_counters(context, action, effect, goes=True)
    if strand.waiting == "postponed":
        driver.signal(run, Resumed(due.id))
    if effect.request is not request:  # a gate brought it up to date
        due.effect = dumps(effect)
    if not is_repeat:
        due.attempts += 1
        due.claims += 1
    due.state, due.ticket, due.hold, due.due_at = "active", ticket, due.hold if effect.then else None, now
    driver.workset.save_due(due)
    services = driver.services
    secrets = connections.settings_of(services.keyring, connection) if connection else {}
    automation = services.registry.name_of(due.workspace_id, run.row.automation_id)
    return Call(services, due, automation, action, effect, context.key, driver.tx.now, connection, secrets)


def _recover(driver: "Driver", run: OpenRun, due: Due, action: Action, effect: Effect) -> bool:
    """An earlier attempt never reported back. Say whether another may be made now."""
    message = "the process stopped before the result was recorded"
    record_attempt(driver, due, driver.tx.now, "interrupted", {"request": None, "response": None, "error": message})
    driver.tally.attempts.append((action.name, "interrupted"))
    due.ticket = None
    if not may_repeat(action, effect):
        conclude_unknown(driver, run, due, action, effect, message)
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
