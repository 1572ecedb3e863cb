"""What differs between two documents, step by step."""

from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct

from ensue.definition.controls import CONTROLS
from ensue.language.jsoncodec import dumps

_NESTED = {"steps", "branches", *(arm.name for control in CONTROLS.values() for arm in control.arms)}
_ABSENT = object()


class Change(Struct):
    kind: Literal["added", "removed", "changed", "moved"]
    step: str | None  # None for a field of the document
    field: str | None = None
    before: Any = None
    after: Any = None


def diff(before: dict[str, Any], after: dict[str, Any]) -> list[Change]:
    (old_steps, old_places), (new_steps, new_places) = _flattened(before), _flattened(after)
    changes = list(_fields(None, "", _without_steps(before), _without_steps(after)))
    changes += [Change("removed", key, before=step) for key, step in old_steps.items() if key not in new_steps]
    shared = old_steps.keys() & new_steps.keys()
    for key, step in new_steps.items():
        if key not in shared:
            changes.append(Change("added", key, after=step))
            continue
        changes += _fields(key, "", old_steps[key], step)
        if (was := _position(key, old_places, shared)) != (now := _position(key, new_places, shared)):
            changes.append(Change("moved", key, before=was, after=now))
    return changes


def steps_by_key(document: dict[str, Any]) -> dict[str, Any]:
    return _flattened(document)[0]


def _flattened(document: dict[str, Any]) -> tuple[dict[str, Any], dict[str, tuple[str, list[str]]]]:
    """By key: each step without its nested steps; and the list that it is in, with the keys above it there."""
    steps, places = {}, {}
    lists = [("steps", document.get("steps"))]
    for name, listed in lists:
        above: list[str] = []
        for step in listed or ():
            key, config = step.get("key"), step.get("config") or {}
            steps[key] = {**_without_steps(step), "config": _without_steps(config)}
            places[key], above = (name, above), [*above, key]
            for arm, nested in (*step.items(), *config.items()):
                if arm == "branches":
                    lists += [(f"{key}.branches[{number}]", branch) for number, branch in enumerate(nested or ())]
                elif arm in _NESTED:
                    lists.append((f"{key}.{arm}", nested))
    return steps, places


def _position(key: str, places: dict[str, tuple[str, list[str]]], shared: set[str]) -> str:
    """By the steps that both versions have, so that adding one does not move the next."""
    name, above = places[key]
    previous = next((other for other in reversed(above) if other in shared), None)
    return f"after {previous} in {name}" if previous else f"first in {name}"


def _without_steps(holder: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in holder.items() if name not in _NESTED}


def _fields(step: str | None, path: str, before: Any, after: Any) -> Iterator[Change]:
    if isinstance(before, dict) and isinstance(after, dict):
        for name in {**before, **after}:
            yield from _fields(
                step, f"{path}.{name}" if path else name, before.get(name, _ABSENT), after.get(name, _ABSENT)
            )
    elif before is _ABSENT:
        yield Change("added", step, path, after=after)
    elif after is _ABSENT:
        yield Change("removed", step, path, before)
    elif dumps(before) != dumps(after):
        yield Change("changed", step, path, before, after)
