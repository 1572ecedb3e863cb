"""`wait_for_event`: correlation keys and a deadline."""

from ensue.definition.plan import WaitForEvent
from ensue.machine.correlation import listening_keys
from ensue.machine.messages import Arrived, Elapsed, Listen, Occurrence, StrandSignal
from ensue.machine.state import Mark, Strand, Watch
from ensue.machine.turn import StepError, Turn


def enter(turn: Turn, strand: Strand, step: WaitForEvent) -> None:
    inputs = turn.open(strand, step)
    inputs["event_name"] = step.listen.event_name
    try:
        keys = listening_keys(step.listen, turn.state, turn.scope(strand, step), turn.now)
    except ValueError as problem:
        raise StepError(str(problem)) from problem
    since = turn.state.run.origin if step.since_trigger else strand.mark
    strand.watch = Watch(keys, since.seq, since.floor)
    deadline = turn.after(inputs["timeout"], strand.mark.at)
    turn.park(strand, "event", deadline, f"waiting for '{step.listen.event_name}'")
    turn.commands.append(Listen(strand))


def resume(turn: Turn, strand: Strand, step: WaitForEvent, signal: StrandSignal) -> None:
    assert strand.watch is not None and strand.until is not None
    if isinstance(signal, Elapsed):
        strand.mark = strand.mark.at_timer(min(strand.until, turn.now))
        outputs = {"received": False, "payload": None, "event_id": None, "event_name": None}
        turn.complete(strand, step, outputs, by="timed_out")
    elif isinstance(signal, Arrived):
        event = signal.event
        strand.watch.seq = event.seq
        if _counts(turn, strand, step, event):
            strand.mark = strand.mark.join(Mark(event.at, event.seq))
            received = {"received": True, "payload": event.payload, "event_id": event.id, "event_name": event.name}
            turn.complete(strand, step, received, by="received")


def _counts(turn: Turn, strand: Strand, step: WaitForEvent, event: Occurrence) -> bool:
    condition = step.listen.condition
    return condition is None or condition.check(turn.scope(strand, step, event.payload), turn.now).satisfied
