"""Passing the gates, and doing as they rule."""

from typing import TYPE_CHECKING

from ensue.catalog.declarations import Action, resolve
from ensue.catalog.outcomes import Effect, Ruling
from ensue.core import connections
from ensue.core.tables import Connection
from ensue.engine import checks
from ensue.engine.context import Context
from ensue.engine.effects.recording import postpone, record_attempt
from ensue.engine.workset import OpenRun
from ensue.machine.messages import Completed
from ensue.store.holds import NEVER
from ensue.store.tables import Due

if TYPE_CHECKING:
    from ensue.engine.driver import Driver


def pass_gates(context: Context, action: Action, effect: Effect) -> Ruling | None:
    """A claim has no scope, so an opt-out or a payment counts at whichever location it is recorded."""
    tags = context.services.catalog.carrier(action, effect).tags
    for gate in context.services.catalog.gates:
        if not tags.isdisjoint(gate.tags):
            ruling: Ruling | None = resolve(gate.handler)(context, effect)
            if ruling is not None and not (gate.gives_way and context.state.run.is_ordered(context.place, "send_now")):
                return ruling
    return None


def tell_counters(context: Context, action: Action, effect: Effect, *, goes: bool) -> None:
    tags = context.services.catalog.carrier(action, effect).tags
    for gate in context.services.catalog.gates if tags else ():
        if gate.counter and not tags.isdisjoint(gate.tags):
            resolve(gate.counter)(context, effect, goes)


def check_connection(effect: Effect, connection: Connection | None) -> Ruling | None:
    if effect.connection is None or (connection and not connection.broken):
        return None
    why = f"is broken: {connection.broken}" if connection else "has been removed"
    return Ruling("hold", f"connection '{effect.connection}' {why}", key=connections.hold_key(effect.connection))


def obey(driver: "Driver", run: OpenRun, due: Due, effect: Effect, ruling: Ruling) -> None:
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
        record_attempt(driver, due, driver.tx.now, ruling.verdict, {"reason": ruling.reason})
    postpone(driver, run, due, ruling.until, ruling.reason, ruling.key)
    if ruling.for_person:
        due.due_at = NEVER
