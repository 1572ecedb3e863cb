"""`exit_on`: events that end a run wherever it stands."""

from ensue.language.errors import ExpressionError, Unavailable
from ensue.machine.correlation import listening_keys
from ensue.machine.messages import ExitCandidate, ListenForExit
from ensue.machine.scope import Scope
from ensue.machine.state import TRIGGER, Watch
from ensue.machine.turn import Turn


def watch(turn: Turn) -> None:
    state = turn.state
    for listen in turn.plan.exit_on:
        try:
            keys = listening_keys(listen, state, Scope(turn.plan, state), turn.now)
        except (ValueError, Unavailable) as problem:
            keys = []
            if trigger := state.records.get(TRIGGER):
                trigger.outputs = {**(trigger.outputs or {}), f"exit_on {listen.event_name}": f"cannot fire: {problem}"}
        state.run.exits.append(Watch(keys, state.run.origin.seq))
    if state.run.exits:
        turn.commands.append(ListenForExit())


def reason_to_exit(turn: Turn, signal: ExitCandidate) -> str | None:
    listen, event = turn.plan.exit_on[signal.entry], signal.event
    turn.state.run.exits[signal.entry].seq = event.seq
    if listen.condition is not None:
        try:
            if not listen.condition.check(Scope(turn.plan, turn.state, event=event.payload), turn.now).satisfied:
                return None
        except (ExpressionError, Unavailable) as problem:
            message = f"whether '{event.name}' ends the run could not be decided: {problem}"
            turn.state.run.error = {"message": message, "step": None, "status": None}
            turn.finish("error")
            return None
    return f"exited on '{event.name}' (event {event.id})"
