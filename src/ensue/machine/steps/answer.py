"""`wait_for_approval` and `wait_for_form`: a deadline, and one answer, which is given under the run's lock."""

from typing import Any

from ensue.definition.plan import WaitForAnswer
from ensue.machine.messages import Completed, Elapsed, StrandSignal
from ensue.machine.state import Strand
from ensue.machine.turn import Turn


def enter(turn: Turn, strand: Strand, step: WaitForAnswer) -> None:
    inputs = turn.open(strand, step)
    if turn.state.run.test:
        assumed, forced = turn.assumed(step), turn.forced(step)
        answer: dict[str, Any] = {"approved": forced != "rejected"} if _is_approval(step) else {"values": {}}
        is_answered = forced != "timed_out" and (forced is not None or assumed is not None)
        _leave(turn, strand, step, answer | (assumed or {}) if is_answered else None)
        return
    inputs["strand"] = strand.id  # how an answer finds it
    # From now and not from the mark: a person cannot answer before being asked.
    reason = "waiting for approval" if _is_approval(step) else "waiting for a form"
    turn.sleep(strand, "answer", turn.after(inputs["timeout"], turn.now), reason)


def resume(turn: Turn, strand: Strand, step: WaitForAnswer, signal: StrandSignal) -> None:
    if isinstance(signal, Completed | Elapsed):
        strand.mark = strand.mark.at_timer(min(turn.now, strand.until or turn.now))
        _leave(turn, strand, step, signal.outputs if isinstance(signal, Completed) else None)


def _leave(turn: Turn, strand: Strand, step: WaitForAnswer, answer: dict[str, Any] | None) -> None:
    branch = "timed_out" if answer is None else "rejected" if answer.get("approved") is False else "received"
    outputs = {"received": answer is not None, **({"approved": False} if _is_approval(step) else {}), **(answer or {})}
    if getattr(step, branch) is None:
        reason = f"'{step.key}' was {'rejected' if answer else 'not approved in time'}"
        turn.complete(strand, step, {**outputs, "reason": reason}, by="stop")
    else:
        turn.complete(strand, step, outputs, by=branch)


def _is_approval(step: WaitForAnswer) -> bool:
    return step.type == "wait_for_approval"
