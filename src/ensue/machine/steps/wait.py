"""`wait_for_event`: correlation keys and a deadline."""

from typing import Any

from ensue.definition.plan import WaitForEvent
from ensue.machine.correlation import listening_keys
from ensue.machine.messages import Arrived, Elapsed, Listen, Occurrence, StrandSignal
from ensue.machine.state import Mark, Strand, Watch
from ensue.machine.turn import StepError, Turn

_NOTHING: dict[str, Any] = {"received": False, "payload": None, "event_id": None, "event_name": None}


def enter(turn: Turn, strand: Strand, step: WaitForEvent) -> None:
    inputs, names = turn.open(strand, step), [listen.event_name for listen in step.listens]
    inputs["events"] = names
    if turn.state.run.test:
        _assume(turn, strand, step)
        return
    try:
        scope = turn.scope(strand, step)
        keys = [key for listen in step.listens for key in listening_keys(listen, turn.state, scope, turn.now)]
    except ValueError as problem:
        raise StepError(str(problem)) from problem
    since = turn.state.run.origin if step.since_trigger else strand.mark
    strand.watch = Watch(keys, since.seq, since.floor)
    deadline = turn.after(inputs["timeout"], strand.mark.at)
    turn.park(strand, "event", deadline, f"waiting for {' or '.join(map(repr, names))}")
    turn.commands.append(Listen(strand))


def resume(turn: Turn, strand: Strand, step: WaitForEvent, signal: StrandSignal) -> None:
    assert strand.watch is not None and strand.until is not None
    if isinstance(signal, Elapsed) and turn.forced(step):
        strand.mark = strand.mark.at_timer(turn.now)
        _assume(turn, strand, step)
    elif isinstance(signal, Elapsed):
        strand.mark = strand.mark.at_timer(min(strand.until, turn.now))
        turn.complete(strand, step, _NOTHING, by="timed_out")
    elif isinstance(signal, Arrived):
        event = signal.event
        strand.watch.seq = event.seq
        if _counts(turn, strand, step, event):
            strand.mark = strand.mark.join(Mark(event.at, event.seq))
            received = {"received": True, "payload": event.payload, "event_id": event.id, "event_name": event.name}
            turn.complete(strand, step, received, by="received")


def _counts(turn: Turn, strand: Strand, step: WaitForEvent, event: Occurrence) -> bool:
    condition = next(listen.condition for listen in step.listens if listen.event_name == event.name)
    return condition is None or condition.check(turn.scope(strand, step, event.payload), turn.now).satisfied


def _assume(turn: Turn, strand: Strand, step: WaitForEvent) -> None:
    assumed = turn.assumed(step)
    branch = turn.forced(step) or ("timed_out" if assumed is None else "received")
    if branch == "received":
        received = {"received": True, "payload": {}, "event_name": step.listens[0].event_name}
        turn.complete(strand, step, {**_NOTHING, **received, **(assumed or {})}, by="received")
    else:
        turn.complete(strand, step, _NOTHING, by="timed_out")
