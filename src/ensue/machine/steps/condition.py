"""`condition`: choose a branch, and record the values behind the choice."""

from collections.abc import Mapping
from typing import Any

from ensue.definition.plan import ConditionStep
from ensue.machine.scope import View
from ensue.machine.state import Strand
from ensue.machine.turn import Turn


def enter(turn: Turn, strand: Strand, step: ConditionStep) -> None:
    if step.condition is None:
        turn.record(strand.place, step.type, {})
        turn.complete(strand, step, {})
        return
    turn.record(strand.place, step.type, {"condition": step.condition.source})
    if (forced := turn.forced(step)) in ("then", "else"):
        turn.complete(
            strand, step, {"result": forced == "then", "forced": True}, by="met" if forced == "then" else "not_met"
        )
        return
    scope: Mapping[str, Any] = turn.scope(strand, step)
    if step.reads_email:
        fared, names = turn.state.history.engagement(step.email_step), scope
        scope = View(lambda name: fared if name == "email" else names[name], lambda: names)
    verdict = step.condition.check(scope, turn.now)
    outputs = {"result": verdict.satisfied, "values": verdict.values, "absent": verdict.absent, "note": verdict.error}
    turn.complete(strand, step, outputs, by="met" if verdict.satisfied else "not_met")
