"""Whether a run, where it stands and with what it has done, can go on in another version."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ensue.definition import reach
from ensue.definition.plan import ActionStep, Call, ForEach, Parallel, Plan, Step, Trigger, WaitForEvent
from ensue.language.jsoncodec import dumps


class Standing(NamedTuple):
    trigger: str | None
    at: frozenset[str]  # the steps that its strands are at
    reached: frozenset[str]  # every step that it has a record of


class Edition(NamedTuple):
    plan: Plan
    steps: dict[str, Any]  # as the document has them


def obstacle(old: Edition, new: Edition, run: Standing) -> str | None:
    """As the rest of a sentence that begins with a number of runs."""
    return next(_obstacles(old, new, run), None)


def _obstacles(old: Edition, new: Edition, run: Standing) -> Iterator[str]:
    before, after = old.plan.steps, new.plan.steps
    if run.trigger is None and new.plan.triggers:
        yield "began as a subroutine, which this version is not"
    elif run.trigger and _event_of(after.get(run.trigger)) != _event_of(before[run.trigger]):
        yield f"began at the trigger '{run.trigger}', which is removed or has another event"
    for key in sorted(run.at):
        if key not in after:
            yield f"wait on the removed step '{key}'"
        elif _frame(before[key]) != _frame(after[key]):
            yield f"wait on the step '{key}', which has another type, place or event"
    done = {key for key in run.reached if key in before} | run.at
    ahead = reach.ahead_of(new.plan, run.at)
    for key in sorted(ahead & done):  # it is passed by its record, which must then be of the same step
        if _frame(before[key])[:2] != _frame(after[key])[:2]:
            yield f"have done the step '{key}', which now lies ahead with another type or place"
    acted = {_wording(old, key): key for key in done if isinstance(before[key], ActionStep | Call) and key not in after}
    for key in sorted(ahead - before.keys()):
        if twin := acted.get(_wording(new, key)):
            yield f"have done the step '{twin}', and would do it again as '{key}'"
    # A step that was behind in the old version too, and was not reached, is on a branch that the run did not take.
    missing = after.keys() - ahead - done - (before.keys() - reach.ahead_of(old.plan, run.at))
    for name, holder in [*((f"'{key}'", after[key]) for key in sorted(ahead)), ("the outputs", new.plan.outputs)]:
        for key in sorted(reach.steps_read_by(new.plan, holder) & missing):
            yield f"are past the step '{key}', whose result {name} would read"


def _event_of(step: Step | None) -> Any:
    return (step.event_name, step.kind, bool(step.schedule)) if isinstance(step, Trigger) else None


def _frame(step: Step) -> tuple[Any, ...]:
    """All that a waiting strand's stored state takes for granted."""
    detail: Any = None
    if isinstance(step, WaitForEvent):
        detail = {
            each.event_name: {n: e.source for n, e in each.match.items()} if each.match is not None else None
            for each in step.listens
        }
    elif isinstance(step, Parallel):
        detail = len(step.branches)
    elif isinstance(step, ForEach):
        detail = step.body is None
    return step.type, step.within, detail


def _wording(edition: Edition, key: str) -> str:
    step = edition.steps.get(key, {"type": key})
    return dumps([step["type"], sorted(step.get("config", {}).items())])
