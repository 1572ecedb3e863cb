"""The machine's one entry point, and the flow between steps: paths, the ends of bodies, and errors."""

from collections.abc import Callable
from typing import Any

from ensue.definition.plan import ForEach, Paths, Plan, Step
from ensue.language.errors import ExpressionError, Unavailable
from ensue.machine import exits, replay
from ensue.machine.messages import (
    Abort,
    Command,
    Completed,
    Elapsed,
    ExitCandidate,
    Failed,
    Halt,
    Moved,
    Replay,
    Signal,
    Start,
    StrandSignal,
)
from ensue.machine.retries import retry_wait
from ensue.machine.scope import Scope
from ensue.machine.state import TRIGGER, Mark, RunState, Strand
from ensue.machine.steps import BODIES, ENTER, RESUME
from ensue.machine.turn import StepError, Turn

_QUEUED = {
    "cap": "waiting for an earlier run to end (max_concurrent_runs)",
    "line": "waiting behind deliveries that came before it",
}


def advance(plan: Plan, state: RunState, signal: Signal, now: int, may_go_on: Callable[[], bool]) -> list[Command]:
    """Apply a signal. The new state and step records are left in `state`; the commands say what is to be done.

    Once `may_go_on` says no, strands wait for their next turn, so that a long stretch of steps gives way to other runs.
    """
    if state.run.ended and not isinstance(signal, Replay):
        return []
    turn = Turn(plan, state, now)
    match signal:
        case Start():
            _start(turn, signal)
        case Replay():
            replay.reopen(state.run)
            _set_out(turn, Mark(now, state.run.origin.seq))
        case Moved():
            state.run.moves.append(signal.move)
            state.run.replays, state.run.passed = state.run.replays + 1, signal.passed
            state.run.private, state.run.exits = state.run.private or not plan.stores_data, []
            exits.watch(turn)
        case Halt():
            turn.finish("halted", reason=signal.reason)
        case Abort():
            state.run.error = _error(signal.message, None)
            turn.finish("error")
        case ExitCandidate():
            if reason := exits.reason_to_exit(turn, signal):
                _succeed(turn, None, reason)
        case _:
            if (strand := state.strand(signal.strand_id)) and strand.waiting:
                _guarded(turn, strand, _resume, signal)
    _work(turn, may_go_on)
    return turn.commands


def _start(turn: Turn, signal: Start) -> None:
    record = turn.record(TRIGGER, "trigger", signal.payload)
    record.status, record.finished_at = "success", turn.now
    _set_out(turn, turn.state.run.origin)


def _set_out(turn: Turn, mark: Mark) -> None:
    state, run = turn.state, turn.state.run
    root = Strand(state.id, run.trigger or turn.plan.entry, mark, leaving="next" if run.trigger else None)
    state.strands[root.id] = root
    if run.test is None:
        exits.watch(turn)
    if run.place is None:
        turn.agenda.append(root)
    else:
        turn.park(root, "queue", reason=_QUEUED[run.place])


def _work(turn: Turn, may_go_on: Callable[[], bool]) -> None:
    while turn.agenda:
        strand = turn.agenda.popleft()
        if turn.state.strands[strand.id] is None:
            continue
        if may_go_on():
            _guarded(turn, strand, _move)
        else:
            turn.sleep(strand, "turn", turn.now)


def _move(turn: Turn, strand: Strand) -> None:
    if strand.leaving == "stop":
        _stop(turn, strand)
        return
    if strand.leaving:
        step = turn.step_of(strand)
        strand.step = _choose(turn, strand, step, getattr(step, strand.leaving) or ())
        strand.leaving, strand.tries = None, 0
    while strand.step in turn.state.run.passed:
        strand.step = turn.state.run.passed[strand.step]
    if strand.step is None:
        _end_body(turn, strand)
    else:
        step = turn.step_of(strand)
        if not (turn.state.run.replays and replay.reuse(turn, strand, step)):
            ENTER[type(step)](turn, strand, step)


def _choose(turn: Turn, strand: Strand, step: Step, paths: Paths) -> str | None:
    if any(path.condition for path in paths):
        decided = turn.forced(step) or replay.path_taken(turn, strand, step)
        if any(path.to == decided for path in paths):
            return decided
    chosen, checks = None, []
    for path in paths:
        if path.condition is not None:
            verdict = path.condition.check(turn.scope(strand, step), turn.now)
            checks.append(
                {"to": path.to, "condition": path.condition.source, "result": verdict.satisfied}
                | {"values": verdict.values, "absent": verdict.absent, "note": verdict.error}
            )
        if path.condition is None or checks[-1]["result"]:
            chosen = path.to
            break
    record = turn.state.records.get(TRIGGER if step.type == "trigger" else strand.place)
    if checks and record:
        record.outputs = {**(record.outputs or {}), "paths": checks, "led_to": chosen}
    return chosen


def _resume(turn: Turn, strand: Strand, signal: StrandSignal) -> None:
    if strand.recovering is not None:
        error, handler = strand.recovering, strand.called
        strand.recovering = strand.called = None
        if isinstance(signal, Completed):
            strand.mark = strand.mark.join(signal.mark or strand.mark)
            turn.close(strand, turn.step_of(strand), "error", {"error": error, "handler": handler})
            turn.leave(strand)
        elif isinstance(signal, Failed):
            _escalate(turn, strand, {**error, "message": f"{error['message']}; then {signal.message}"})
    elif isinstance(signal, Failed):
        strand.called = None
        _fail(turn, strand, _error(signal.message, strand.step, signal.status))
    elif isinstance(signal, Elapsed) and strand.waiting in ("queue", "turn", "data") and strand.children is None:
        turn.unpark(strand)
        turn.agenda.append(strand)
    else:
        step = turn.step_of(strand)
        RESUME[type(step)](turn, strand, step, signal)


def _guarded(turn: Turn, strand: Strand, move: Callable[..., None], *arguments: Any) -> None:
    """Make a move; data that cannot be read snoozes the strand where a retry can help, and anything else fails it."""
    try:
        move(turn, strand, *arguments)
    except (Unavailable, StepError, ExpressionError) as problem:
        can_retry = isinstance(problem, Unavailable) and problem.retry and strand.watch is None
        wait = retry_wait(strand.tries + 1) if can_retry else None
        if wait is not None:
            strand.tries += 1
            turn.sleep(strand, "data", turn.now + wait, str(problem))
        elif strand.leaving:
            _escalate(turn, strand, _error(f"no path could be chosen: {problem}", strand.step))
        else:
            _fail(turn, strand, _error(str(problem), strand.step))


def _error(message: str, step: str | None, status: int | None = None) -> dict[str, Any]:
    return {"message": message, "step": step, "status": status}


def _fail(turn: Turn, strand: Strand, error: dict[str, Any]) -> None:
    step = turn.step_of(strand)
    turn.close(strand, step, "error", {"error": error})
    if step.on_error.passes_over(error):
        turn.leave(strand)
    elif step.on_error.subroutine:
        turn.call_handler(strand, step.on_error.subroutine, error)
    else:
        _escalate(turn, strand, error)


def _escalate(turn: Turn, strand: Strand, error: dict[str, Any]) -> None:
    """Nothing at this step deals with the error, so it goes to the enclosing step, or ends the run."""
    turn.forget_children(strand)
    turn.remove(strand)
    if strand.id == turn.state.id:
        turn.state.run.error = error
        turn.finish("error", strand.mark)
    else:
        _report(turn, strand, error)


def _end_body(turn: Turn, strand: Strand) -> None:
    turn.remove(strand)
    if strand.id == turn.state.id:
        _succeed(turn, strand.mark)
    else:
        _report(turn, strand, None)


def _report(turn: Turn, child: Strand, error: dict[str, Any] | None) -> None:
    parent = turn.state.strand(child.parent_id)
    assert parent is not None and parent.children is not None
    parent.mark = parent.mark.join(child.mark)
    parent.children.live -= 1
    _guarded(turn, parent, _child_ended, child, error)


def _child_ended(turn: Turn, parent: Strand, child: Strand, error: dict[str, Any] | None) -> None:
    step = turn.step_of(parent)
    if failure := BODIES[type(step)](turn, parent, step, child, error):
        _fail(turn, parent, failure)


def _stop(turn: Turn, strand: Strand) -> None:
    """End the nearest `for_each` item, or else the run."""
    outputs = turn.state.outputs(strand.place) or {}
    mark, reason = strand.mark, outputs.get("reason") or f"stopped at '{strand.step}'"
    while parent := strand.parent_id and turn.state.strand(strand.parent_id):
        if isinstance(turn.step_of(parent), ForEach):
            strand.mark = strand.mark.join(mark)
            turn.cancel(strand)
            _report(turn, strand, None)
            return
        strand = parent
    _succeed(turn, mark, reason)


def _succeed(turn: Turn, mark: Mark | None, reason: str | None = None) -> None:
    run, scope = turn.state.run, Scope(turn.plan, turn.state)
    output = {}
    for name, template in turn.plan.outputs.items():
        try:
            output[name] = template.render(scope, turn.now)
        except (ExpressionError, Unavailable) as problem:
            if reason is None:
                run.error = _error(f"output '{name}' could not be worked out: {problem}", None)
                turn.finish("error", mark)
                return
            output[name] = None  # the run was ended early, on purpose
    run.output = output or None
    turn.finish("success", mark, reason)
