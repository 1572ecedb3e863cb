"""`call`: run a subroutine or another automation."""

from ensue.definition.plan import Call
from ensue.machine.messages import Completed, StrandSignal
from ensue.machine.state import Strand
from ensue.machine.turn import Turn


def enter(turn: Turn, strand: Strand, step: Call) -> None:
    inputs = turn.open(strand, step)
    turn.call(strand, inputs["automation"], inputs.get("inputs") or {}, inputs["wait"])


def resume(turn: Turn, strand: Strand, step: Call, signal: StrandSignal) -> None:
    if isinstance(signal, Completed):
        strand.called = None
        strand.mark = strand.mark.join(signal.mark or strand.mark)
        turn.complete(strand, step, signal.outputs)
