"""What a walk ahead passes, and how to say what an effect depends on."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from ensue.automations.kinds import Kind
from ensue.automations.upcoming.entries import State
from ensue.definition.plan import RECORD_NAMES, ConditionStep, Paths, Plan, Step, WaitForEvent
from ensue.machine.replay import is_beside
from ensue.machine.state import Place, RunState
from ensue.store.tables import RunRow

Route = tuple[tuple[Plan, Place], ...]  # from the outermost run's call down to a step
Fork = tuple[str, str]  # an automation's name and a step's key
What = Literal["delay", "wait", "choice", "effect", "hold"]

_CHANGING = frozenset({*RECORD_NAMES, "email", "vars", "steps", "source"})


@dataclass(slots=True)
class Passed:
    route: Route
    id: str  # as an entry's
    at: int
    what: What
    words: str | None = None  # what the steps after it depend on
    either_way: str | None = None  # the same, for steps that every branch leads to
    others: tuple[str, ...] = ()  # the branches that were not taken

    @property
    def fork(self) -> Fork:
        plan, (step, _) = self.route[-1]
        return plan.name, step

    def is_before(self, route: Route) -> bool:
        """Given that it came earlier in time: whether it is on the way, and not in another branch or item."""
        for (plan, place), (_, other) in zip(self.route, route, strict=False):
            if place != other:
                return not is_beside(plan, place, other)
        return True


@dataclass(slots=True)
class Foreseen:
    id: str
    at: int
    kind: Kind | None
    state: State
    row: RunRow
    route: Route
    before: list[Passed]
    needs: list[str]  # what it depends on, besides the way to it
    details: dict[str, Any] = field(default_factory=dict)
    is_likeliest: bool = True  # it is on the way that the run takes if nothing changes


def wait_words(step: Step, taken: str, deadline: str) -> tuple[str, str]:
    if isinstance(step, WaitForEvent):
        awaited = " or ".join(f"'{listen.event_name}'" for listen in step.listens)
    else:
        awaited = f"the end of the latch at '{step.key}'" if step.type == "wait_for_latch" else f"'{step.key}'"
    verb = {"wait_for_approval": "being approved", "wait_for_form": "being answered"}.get(step.type, "arriving")
    how = {"timed_out": f"not {verb}", "rejected": "being rejected"}.get(taken, verb)
    return f"{awaited} {how} by {deadline}", f"the wait for {awaited}, which may end before {deadline}"


def choices(state: RunState, step: Step, outputs: Mapping[str, Any]) -> Iterator[tuple[str, list[str]]]:
    """The choices that a finished step made on data that may change: each in words, with the other branches."""
    forced = state.guesses.force.get(step.key) if state.guesses else None
    checks = outputs["paths"] if "led_to" in outputs else ()
    if isinstance(step, ConditionStep) and step.condition and "result" in outputs:
        if forced or _may_change(state, outputs):
            result = outputs["result"]
            yield f"`{step.condition.source}` being {str(result).lower()}", ["else" if result else "then"]
    elif (forced and any(path.condition for path in step.next)) or any(_may_change(state, c) for c in checks):
        taken = forced or outputs.get("led_to")
        yield _path_words(step.next, taken), [path.to for path in step.next if path.to and path.to != taken]


def _path_words(paths: Paths, taken: str | None) -> str:
    for path in paths:
        if path.to == taken and path.condition:
            return f"`{path.condition.source}` being true"
    return " and ".join(f"`{path.condition.source}` being false" for path in paths if path.condition)


def _may_change(state: RunState, check: Mapping[str, Any]) -> bool:
    """The trigger, and steps that are already done, are fixed. Records and steps still to come are not."""
    names = {path.partition(".")[0].partition("[")[0] for path in (*check["values"], *check["absent"])}
    return not names.isdisjoint(_CHANGING | {key for key, _ in state.records})
