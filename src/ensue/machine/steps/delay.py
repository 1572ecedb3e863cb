"""`delay` and `snooze`: pause for a duration, or until a time."""

from ensue.definition.plan import Delay
from ensue.language.instants import format_instant, parse_local_time
from ensue.machine.messages import Elapsed, StrandSignal
from ensue.machine.state import Strand
from ensue.machine.turn import StepError, Turn

_LONGEST = "10 years"


def enter(turn: Turn, strand: Strand, step: Delay) -> None:
    inputs = turn.open(strand, step)
    if "until" in inputs:
        due = parse_local_time(inputs["until"], turn.state.history.zone())
        if due > turn.after(_LONGEST, turn.now):
            raise StepError(f"'until' is more than the limit of {_LONGEST} away")
    else:
        due = turn.after(inputs["duration"], turn.now)
    if turn.state.run.test:
        turn.complete(strand, step, {"until": format_instant(due), "skipped": True})
    elif turn.state.run.is_ordered(strand.place, "cut_short"):
        turn.sleep(strand, "timer", turn.now)
    else:
        turn.sleep(strand, "timer", max(due, turn.now))


def resume(turn: Turn, strand: Strand, step: Delay, signal: StrandSignal) -> None:
    if isinstance(signal, Elapsed) and strand.until is not None:
        due = min(strand.until, turn.now)
        strand.mark = strand.mark.at_timer(due)
        turn.complete(strand, step, {"until": format_instant(due)})
