"""`exit_on`: events that end a run wherever it stands."""

from contextlib import suppress

from ensue.language.errors import ExpressionError, Unavailable
from ensue.machine.correlation import is_about_another, listening_keys
from ensue.machine.messages import ExitCandidate, ListenForExit
from ensue.machine.scope import Scope
from ensue.machine.state import Watch
from ensue.machine.turn import Turn


def watch(turn: Turn) -> None:
    state = turn.state
    for listen in turn.plan.exit_on:
        keys = []
        with suppress(ValueError, Unavailable):  # with no subject or no value to match, no event can be the run's own
            keys = listening_keys(listen, state, Scope(turn.plan, state), turn.now)
        state.run.exits.append(Watch(keys, state.run.origin.seq))
    if state.run.exits:
        turn.commands.append(ListenForExit())


def reason_to_exit(turn: Turn, signal: ExitCandidate) -> str | None:
    listen, event = turn.plan.exit_on[signal.entry], signal.event
    turn.state.run.exits[signal.entry].seq = event.seq
    if is_about_another(listen, turn.state, event):
        return None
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
