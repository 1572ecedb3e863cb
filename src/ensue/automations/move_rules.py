"""Whether a run, where it stands and with what it has done, can go on in another version."""

from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import chain
from typing import Any, NamedTuple

from ensue.definition.plan import ActionStep, Call, ForEach, Parallel, Plan, Step, Trigger, WaitForEvent
from ensue.definition.reach import Reach, after, steps_read_by
from ensue.language.jsoncodec import dumps


class Standing(NamedTuple):
    trigger: str | None
    at: frozenset[str]  # the steps that its strands are at
    reached: frozenset[str]  # every step that it has a record of
    passed: frozenset[str] = frozenset()  # the new steps that earlier moves put behind it


class Edition:
    def __init__(self, plan: Plan, steps: dict[str, Any]) -> None:
        self.plan, self.reach = plan, Reach(plan)
        self.frames = {key: _frame(step) for key, step in plan.steps.items()}
        self.wordings = {key: _wording(step) for key, step in steps.items()}  # `steps` are as the document has them


class Verdict(NamedTuple):
    obstacle: str | None  # as the rest of a sentence that begins with a number of runs
    passed: dict[str, str | None]  # see `Run.passed`


def verdict(lived: Sequence[Edition], new: Edition, run: Standing) -> Verdict:
    """`lived` are the versions that the run has been on, in order."""
    obstacle = next(
        chain(_at_position(lived[-1], new, run), _repeats(lived, new, run), _gaps(lived[-1], new, run)), None
    )
    return Verdict(obstacle, {} if obstacle else _passed(lived[-1], new, run))


def _at_position(old: Edition, new: Edition, run: Standing) -> Iterator[str]:
    if run.trigger is None and new.plan.triggers:
        yield "began as a subroutine, which this version is not"
    elif run.trigger and _event_of(new.plan.steps.get(run.trigger)) != _event_of(old.plan.steps[run.trigger]):
        yield f"began at the trigger '{run.trigger}', which is removed or has another event"
    for key in sorted(run.at):
        if key not in new.frames:
            yield f"wait on the removed step '{key}'"
        elif old.frames[key] != new.frames[key]:
            yield f"wait on the step '{key}', which has another type, place or event"


def _repeats(lived: Sequence[Edition], new: Edition, run: Standing) -> Iterator[str]:
    done = {key: edition for edition in lived for key in (run.reached | run.at) & edition.frames.keys()}
    ahead = new.reach.ahead_of(run.at)
    for key in sorted(ahead & done.keys()):  # it is passed by its record, which must then be of the same step
        if done[key].frames[key][:2] != new.frames[key][:2]:
            yield f"have done the step '{key}', which now lies ahead with another type or place"
    for twin, key in renamed(done, new, ahead & _strangers(lived[-1], new, run)):
        yield f"have done the step '{twin}', and would do it again as '{key}'"


def renamed(done: Mapping[str, Edition], new: Edition, among: Set[str]) -> Iterator[tuple[str, str]]:
    """The old and the new key of each action that was done, and now stands word for word under another key."""
    gone = ((key, done[key]) for key in sorted(done.keys() - new.frames.keys()))
    acted = {old.wordings.get(key): key for key, old in gone if isinstance(old.plan.steps[key], ActionStep | Call)}
    for key in sorted(among & new.wordings.keys()):
        if twin := acted.get(new.wordings[key]):
            yield twin, key


def _gaps(old: Edition, new: Edition, run: Standing) -> Iterator[str]:
    """Within the present pass of each body that the run is in."""
    entered = _entered(old, run)
    ahead = new.reach.ahead_of(run.at, entered)
    # A step that was behind in the old version too, and was not reached, is on a branch that the run did not take.
    untaken = old.frames.keys() - old.reach.ahead_of(run.at, entered) - run.passed
    missing = new.frames.keys() - ahead - run.reached - untaken
    readers = [(f"'{key}'", new.reach.reads[key]) for key in sorted(ahead)] if missing else []
    for name, reads in (*readers, ("the outputs", steps_read_by(new.plan, new.plan.outputs))):
        for key in sorted(reads & missing):
            yield f"are past the step '{key}', whose result {name} would read"


def _passed(old: Edition, new: Edition, run: Standing) -> dict[str, str | None]:
    steps, entered = new.plan.steps, _entered(old, run)
    behind = _strangers(old, new, run) - run.reached - new.reach.ahead_of(run.at, entered)
    for_good = (key for key in behind if entered.isdisjoint(steps[key].loops))  # in a loop, later passes do it
    return detours(new, {key for key in for_good if not isinstance(steps[key], Trigger)}, run.at)


def detours(new: Edition, passed: Set[str], towards: Set[str]) -> dict[str, str | None]:
    """See `Run.passed`."""
    ways = new.reach.ways_to(towards) if passed else {}
    return {key: ways.get(key) or next(iter(after(new.plan.steps[key])), None) for key in sorted(passed)}


def _strangers(old: Edition, new: Edition, run: Standing) -> set[str]:
    return new.frames.keys() - (old.frames.keys() - run.passed)


def _entered(old: Edition, run: Standing) -> set[str]:
    return {container for key in run.at for container, _ in old.plan.steps[key].within}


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


def _wording(step: dict[str, Any]) -> str:
    return dumps([step["type"], sorted((step.get("config") or {}).items())])
