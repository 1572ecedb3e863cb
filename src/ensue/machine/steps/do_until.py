"""`do_until`: source, check, body, interval, and again."""

from typing import Any

from ensue.definition.plan import MAX_ITEMS, DoUntil
from ensue.machine.messages import StrandSignal
from ensue.machine.scope import Scope
from ensue.machine.state import Children, Strand, path_text
from ensue.machine.turn import StepError, Turn

_TEST_ROUNDS = 25


def enter(turn: Turn, strand: Strand, step: DoUntil) -> None:
    inputs = turn.open(strand, step)
    if step.until is not None:
        inputs["until"] = step.until.source
    most = inputs.get("max_iterations")
    if turn.state.run.test:  # with assumed answers and no pauses, the condition may never hold
        most = min(most or _TEST_ROUNDS, _TEST_ROUNDS)
    strand.children = Children(most, interval=inputs.get("interval"))
    _begin_round(turn, strand, step, strand.children)


def resume(turn: Turn, strand: Strand, step: DoUntil, signal: StrandSignal) -> None:
    assert strand.children is not None and strand.until is not None
    if strand.waiting == "timer":
        strand.mark = strand.mark.at_timer(min(strand.until, turn.now))
    turn.unpark(strand)
    if strand.children.in_source:  # the source has run, and the check could not read its data
        _check_and_run(turn, strand, step, strand.children)
    else:
        _begin_round(turn, strand, step, strand.children)


def child_ended(
    turn: Turn, strand: Strand, step: DoUntil, child: Strand, error: dict[str, Any] | None
) -> dict[str, Any] | None:
    rounds = strand.children
    assert rounds is not None
    if error is not None:
        return error
    if rounds.in_source:
        _check_and_run(turn, strand, step, rounds)
    elif step.source is None and _is_satisfied(turn, strand, step, rounds):
        _complete(turn, strand, step, rounds, satisfied=True)
    elif rounds.started == rounds.total:
        _complete(turn, strand, step, rounds, satisfied=False)
    elif rounds.interval is not None and not _is_pause_skipped(turn, strand, step, rounds):
        turn.sleep(strand, "timer", turn.after(rounds.interval, turn.now))
    else:
        _begin_round(turn, strand, step, rounds)
    return None


def _is_pause_skipped(turn: Turn, strand: Strand, step: DoUntil, rounds: Children) -> bool:
    """A test run never pauses, and a run that is walked again has paused before any round that it began."""
    run, first = turn.state.run, (step.source or step.body or "", path_text((*strand.path, rounds.started)))
    return run.test is not None or bool(run.replays and turn.state.history.status(first))


def _begin_round(turn: Turn, strand: Strand, step: DoUntil, rounds: Children) -> None:
    if step.source is None:
        _check_and_run(turn, strand, step, rounds)
    else:
        rounds.in_source = True
        _spawn(turn, strand, rounds, step.source, step.source)


def _check_and_run(turn: Turn, strand: Strand, step: DoUntil, rounds: Children) -> None:
    satisfied = _is_satisfied(turn, strand, step, rounds)
    if satisfied or rounds.started == rounds.total:
        _complete(turn, strand, step, rounds, satisfied)
    elif rounds.started == MAX_ITEMS:
        raise StepError(f"'until' was not met within the limit of {MAX_ITEMS:,} rounds")
    else:
        rounds.in_source = False
        _spawn(turn, strand, rounds, step.key, step.body)
        rounds.started += 1


def _spawn(turn: Turn, strand: Strand, rounds: Children, name: str, first: str | None) -> None:
    turn.spawn(strand, f"{name}:{rounds.started}", first, (*strand.path, rounds.started), strand.item)
    rounds.live += 1
    turn.park(strand, "children")


def _is_satisfied(turn: Turn, strand: Strand, step: DoUntil, rounds: Children) -> bool:
    path = (*strand.path, rounds.started)
    # A round that was begun before a retry is walked again, whatever the condition would say now.
    was_begun = turn.state.run.replays and step.body and turn.state.history.status((step.body, path_text(path)))
    if step.until is None or was_begun:
        return False
    source = turn.state.outputs((step.source, path_text(path))) if step.source else None
    scope = Scope(turn.plan, turn.state, (*step.loops, step.key), path, strand.item, source, between_rounds=step)
    return step.until.check(scope, turn.now).satisfied


def _complete(turn: Turn, strand: Strand, step: DoUntil, rounds: Children, satisfied: bool) -> None:
    turn.complete(strand, step, {"iterations": rounds.started, "satisfied": satisfied})
