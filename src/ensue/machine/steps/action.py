"""An action: the engine does the work and reports back."""

from ensue.definition.plan import ActionStep
from ensue.machine.messages import Completed, Elapsed, Perform, Postponed, Resumed, StrandSignal
from ensue.machine.state import Strand
from ensue.machine.turn import Turn


def enter(turn: Turn, strand: Strand, step: ActionStep) -> None:
    inputs = turn.open(strand, step)
    if (assumed := turn.assumed(step)) is not None:
        turn.complete(strand, step, assumed)
        return
    turn.park(strand, "action")
    turn.commands.append(Perform(strand, strand.place, step.action, inputs))


def resume(turn: Turn, strand: Strand, step: ActionStep, signal: StrandSignal) -> None:
    match signal:
        case Completed():
            turn.state.run.unknown += signal.status == "outcome_unknown"
            turn.state.run.unseen += signal.status == "outcome_unknown"
            turn.state.run.tasks += signal.status == "success" and step.action.is_task
            stops = step.action.may_stop and signal.outputs.get("stop")
            turn.complete(strand, step, signal.outputs, "stop" if stops else "next", signal.status)
        case Postponed():
            turn.park(strand, "postponed", signal.until, signal.reason)
        case Elapsed():  # a local action was held, and is entered again
            turn.unpark(strand)
            turn.agenda.append(strand)
        case Resumed():
            turn.park(strand, "action")
