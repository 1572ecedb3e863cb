"""`delay`: pause for a duration."""

from ensue.definition.plan import Delay
from ensue.language.instants import format_instant
from ensue.machine.messages import Elapsed, StrandSignal
from ensue.machine.state import Strand
from ensue.machine.turn import Turn


def enter(turn: Turn, strand: Strand, step: Delay) -> None:
    turn.sleep(strand, "timer", turn.after(turn.open(strand, step)["duration"], turn.now))


def resume(turn: Turn, strand: Strand, step: Delay, signal: StrandSignal) -> None:
    if isinstance(signal, Elapsed) and strand.until is not None:
        due = min(strand.until, turn.now)
        strand.mark = strand.mark.at_timer(due)
        turn.complete(strand, step, {"until": format_instant(due)})
