"""`call`: run a subroutine or another automation."""

from ensue.definition.plan import Call
from ensue.machine.correlation import latch_key
from ensue.machine.messages import CallRun, Completed, StrandSignal
from ensue.machine.state import Strand
from ensue.machine.turn import Turn


def enter(turn: Turn, strand: Strand, step: Call) -> None:
    called_before = turn.earlier_inputs(strand).get("run_id")
    inputs = turn.open(strand, step)
    if (assumed := turn.assumed(step)) is not None:
        turn.complete(strand, step, assumed)
        return
    name = inputs.get("latch")
    latch = None if name is None else latch_key(turn.plan, turn.state, name, inputs.get("latch_scope"))
    wait = inputs["wait"] = inputs["wait"] and latch is None
    turn.call(CallRun(strand, inputs["automation"], inputs.get("inputs") or {}, wait, latch, called_before))


def resume(turn: Turn, strand: Strand, step: Call, signal: StrandSignal) -> None:
    if isinstance(signal, Completed):
        strand.called = None
        strand.mark = strand.mark.join(signal.mark or strand.mark)
        turn.complete(strand, step, signal.outputs)
