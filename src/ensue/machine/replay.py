"""Walking a run again, for a retry or a restart: a step that was done is passed by its record."""

from ensue.definition.plan import Bulk, ForEach, Parallel, Plan, Step
from ensue.machine.state import TRIGGER, Departure, Place, Run, Strand
from ensue.machine.turn import Turn

DONE = ("success", "skipped", "outcome_unknown")


def reopen(run: Run) -> None:
    run.replays += 1
    run.ended = run.reason = run.error = run.output = None
    run.exits, run.dismissed = [], False


def reuse(turn: Turn, strand: Strand, step: Step) -> bool:
    """Leave the step as it was left before, if it was done or its error dealt with."""
    status, left = turn.state.history.status(strand.place), turn.state.history.departure(strand.place)
    if left is None and status in DONE:  # its call ended after the run had
        left = Departure("next", strand.mark)
    if left is not None and (left.by == "stop" or hasattr(step, left.by)):
        strand.mark = strand.mark.join(left.mark)
        turn.leave(strand, left.by)
        return True
    outputs = (status == "error" and turn.state.outputs(strand.place)) or {}
    if outputs.get("handler") and step.on_error.subroutine:  # what failed in the end was the handler
        turn.call_handler(strand, step.on_error.subroutine, outputs["error"], resume=outputs["handler"])
        return True
    return False


def path_taken(turn: Turn, strand: Strand, step: Step) -> str | None:
    """Where a step led before. Its conditions may read records that have changed since."""
    outputs = turn.state.run.replays and turn.state.outputs(TRIGGER if step.type == "trigger" else strand.place)
    return outputs.get("led_to") if outputs else None


def encloses(plan: Plan, outer: Place, inner: Place) -> bool:
    return any(key == outer[0] for key, _ in _within(plan, inner)) and _leads(_numbers(outer), _numbers(inner))


def is_beside(plan: Plan, one: Place, other: Place) -> bool:
    """Whether two steps are in different items of one `for_each`, or different branches of one `parallel`."""
    paths, depth = (_numbers(one), _numbers(other)), 0
    for (key, body), (other_key, other_body) in zip(_within(plan, one), _within(plan, other), strict=False):
        container = plan.steps[key]
        if key != other_key:
            break
        if isinstance(container, Parallel):
            if body != other_body:
                return True
            continue
        if paths[0][depth : depth + 1] != paths[1][depth : depth + 1]:
            return isinstance(container, ForEach | Bulk)
        depth += 1
    return False


def _within(plan: Plan, place: Place) -> tuple[tuple[str, int], ...]:
    """A run that was moved has records of steps that its plan lacks."""
    return plan.steps[place[0]].within if place[0] in plan.steps else ()


def _numbers(place: Place) -> list[str]:
    return place[1].split(".") if place[1] else []


def _leads(start: list[str], whole: list[str]) -> bool:
    return whole[: len(start)] == start
