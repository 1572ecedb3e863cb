"""Which steps of a plan can follow which, and which steps each one reads."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import fields, is_dataclass
from typing import Any

from ensue.catalog.declarations import Action
from ensue.catalog.fields import Field
from ensue.definition.plan import Path, Plan, Step


class Reach:
    """Worked out once for a plan, since it is asked about from many positions."""

    def __init__(self, plan: Plan) -> None:
        self._after = {key: after(step) for key, step in plan.steps.items()}
        self._before: dict[str, list[str]] = defaultdict(list)
        self._inside: dict[str, list[str]] = defaultdict(list)
        for key, step in plan.steps.items():
            for following in self._after[key]:
                self._before[following].append(key)
            if step.within:
                self._inside[step.within[-1][0]].append(key)
        self.reads = {key: steps_read_by(plan, step) for key, step in plan.steps.items()}

    def ahead_of(self, keys: Iterable[str], entered: Collection[str] = ()) -> set[str]:
        """These steps, and every step that can come after one of them, or inside one that is not `entered`."""
        found, unseen = set[str](), list(keys)
        while unseen:
            if (key := unseen.pop()) not in found:
                found.add(key)
                unseen += self._after[key]
                unseen += () if key in entered else self._inside.get(key, ())
        return found

    def ways_to(self, keys: Iterable[str]) -> dict[str, str]:
        """For each step that leads to one of these: the next on the shortest way there."""
        ways: dict[str, str] = {}
        queue = deque(sorted(keys))
        while queue:
            key = queue.popleft()
            nearer = [earlier for earlier in self._before.get(key, ()) if earlier not in ways]
            ways |= dict.fromkeys(nearer, key)
            queue += nearer
        return ways


def after(step: Step) -> list[str]:
    return [part.to for part in _parts(step) if isinstance(part, Path) and part.to]


def steps_read_by(plan: Plan, holder: Any) -> set[str]:
    """`holder` is a step, or any other part of a plan."""
    paths = [reference.path for part in _parts(holder) for reference in getattr(part, "references", ())]
    named = (path[1:] if path[0] == "steps" else path for path in paths if path)
    return {
        path[0]
        for path in named
        if len(path) > 1 and path[0] in plan.steps and str(path[1]).startswith(("input", "output"))
    }


def _parts(value: Any) -> Iterator[Any]:
    yield value
    if isinstance(value, tuple | dict):
        inner = list(value.values() if isinstance(value, dict) else value)
    else:
        is_ours = is_dataclass(value) and not isinstance(value, Action | Field)
        inner = [getattr(value, field.name) for field in fields(value)] if is_ours else []
    for part in inner:
        yield from _parts(part)
