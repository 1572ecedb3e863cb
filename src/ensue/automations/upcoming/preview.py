"""One action, ahead of time: its real handler and gates, on a transaction that drops what they write."""

from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import asdict

from ensue.catalog.declarations import Action, resolve
from ensue.catalog.outcomes import Batch, Effect, Fault, Skip
from ensue.core.errors import Refused
from ensue.engine.context import Context
from ensue.engine.effects import pass_gates
from ensue.language.errors import ExpressionError, Unavailable
from ensue.machine.state import NOT_YET_KNOWN
from ensue.store.scope import OutOfScope

_FAILURES = (Fault, Refused, OutOfScope, ExpressionError, Unavailable, ValueError)
_MOST_DEFERRALS = 4


@dataclass(slots=True)
class Preview:
    at: int
    effect: Effect | None = None
    outputs: dict[str, Any] | None = None  # where they can be known, and nothing is sent
    needs: list[str] = field(default_factory=list)


def prepare(context: Context, action: Action, inputs: dict[str, Any]) -> Preview:
    preview = Preview(context.tx.now)
    if not (action.kind == "pure" or action.is_harmless or action.tags or action.each):
        return preview
    has_gaps = NOT_YET_KNOWN in inputs.values()
    if has_gaps and "mail" not in action.tags:  # a mail's recipient is worth knowing, even if its words are not
        return preview
    try:
        answer = resolve(action.handler)(context, inputs)
    except _FAILURES as failure:
        preview.needs += [] if has_gaps else [f"this being put right: {failure}"]
        return preview
    if isinstance(answer, Effect):
        preview.effect = answer
    elif isinstance(answer, Skip):
        preview.outputs = {"skipped": True, "reason": answer.reason}
    else:
        preview.outputs = {"batch": asdict(answer)} if isinstance(answer, Batch) else answer
    return preview


def consult_gates(context: Context, action: Action, effect: Effect, preview: Preview) -> None:
    """Move it to when the gates would let it go, as things stand."""
    for _ in range(_MOST_DEFERRALS):
        context.tx.now = preview.at
        try:
            ruling = pass_gates(context, action, effect)
        except _FAILURES as failure:
            preview.needs.append(f"this being put right: {failure}")
            return
        if ruling is None or ruling.verdict == "check":
            return
        if ruling.verdict == "skip":
            preview.outputs = effect.if_skipped | {"skipped": True, "reason": ruling.reason}
            return
        if ruling.until is None:
            preview.needs.append(f"a hold being lifted: {ruling.reason}")
            return
        preview.at = ruling.until
    preview.needs.append(f"this being over: {ruling and ruling.reason}")
