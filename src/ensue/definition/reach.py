"""Which steps of a plan can follow which, and which steps each one reads."""

from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass
from typing import Any

from ensue.catalog.declarations import Action
from ensue.catalog.fields import Field
from ensue.definition.plan import Path, Plan, Step


def ahead_of(plan: Plan, keys: Iterable[str]) -> set[str]:
    """These steps, and every step that can come after or inside one of them."""
    found, unseen = set[str](), list(keys)
    while unseen:
        if (key := unseen.pop()) not in found:
            found.add(key)
            unseen += after(plan.steps[key])
            unseen += (step.key for step in plan.steps.values() if step.within and step.within[-1][0] == key)
    return found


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
