"""Edits to a document, by the keys of its steps. The document may have any problem, before and after."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal

from msgspec import Meta

from ensue.authoring.arguments import Arguments, Word
from ensue.core.errors import Invalid
from ensue.definition.controls import CONTROLS
from ensue.language.errors import suggest

Step = dict[str, Any]

_LISTS = (*dict.fromkeys(arm.name for control in CONTROLS.values() for arm in control.arms), "steps")
_PLACES = ("after", "before", "into", "arm", "branch")
_TAKES = {
    "add": ("step", *_PLACES),
    "change": ("key", "fields"),
    "move": ("key", *_PLACES),
    "remove": ("key",),
    "set": ("fields",),
}


class Operation(Arguments):
    op: Annotated[
        Literal["add", "change", "move", "remove", "set"],
        Meta(description="add(step, place), change(key, fields), move(key, place), remove(key), set(fields)."),
    ]
    step: Annotated[Step | None, Meta(description="The new step: {key, type, config, ...}.")] = None
    key: Annotated[Word | None, Meta(description="The step to change, move or remove, at any depth.")] = None
    fields: Annotated[
        dict[str, Any] | None,
        Meta(description="Of the step, or for set, of the document. Null removes. `config` is merged, one level deep."),
    ] = None
    after: Annotated[Word | None, Meta(description="Place: after this step. With no place, at the very end.")] = None
    before: Annotated[Word | None, Meta(description="Place: before this step.")] = None
    into: Annotated[Word | None, Meta(description="Place: at the end of this step's `arm` or `branch`.")] = None
    arm: Annotated[Word | None, Meta(description=f"With into: {', '.join(_LISTS)}.")] = None
    branch: Annotated[int | None, Meta(description="With into a parallel: its branch, from 0, or one more.")] = None


def apply_all(document: dict[str, Any], operations: Sequence[Operation]) -> None:
    for number, operation in enumerate(operations, 1):
        try:
            _apply(document, operation)
        except Invalid as error:
            raise Invalid(f"Operation {number} ({operation.op}): {error} None of the operations was kept.") from error


def find_step(document: dict[str, Any], key: str) -> Step:
    siblings, position = _locate(document, key)
    return siblings[position]


def _apply(document: dict[str, Any], operation: Operation) -> None:
    takes = _TAKES[operation.op]
    for name in Operation.__struct_fields__[1:]:
        is_given = getattr(operation, name) is not None
        if is_given and name not in takes:
            raise Invalid(f"It takes no '{name}', only {', '.join(takes)}.")
        if not is_given and name in takes and name not in _PLACES:
            raise Invalid(f"It needs '{name}'.")
    key, fields = operation.key or "", operation.fields or {}
    match operation.op:
        case "add":
            step = operation.step or {}
            _check_free(document, step.get("key"))
            _place(document, step, operation)
        case "change":
            _change(document, find_step(document, key), fields)
        case "move" | "remove":
            siblings, position = _locate(document, key)
            step = siblings.pop(position)
            if operation.op == "move":
                inside = [own[at].get("key") for own, at in _walk({"steps": [step]})]
                if (target := operation.after or operation.before or operation.into) and target in inside:
                    raise Invalid(f"'{key}' cannot go beside or inside itself.")
                _place(document, step, operation)
        case "set":
            if fields.get("name", document["name"]) != document["name"]:
                raise Invalid("A draft's name is fixed. Begin a draft of the other name.")
            _merge(document, fields)


def _change(document: dict[str, Any], step: Step, fields: dict[str, Any]) -> None:
    if fields.get("key", step["key"]) != step["key"]:
        _check_free(document, fields["key"])
    if isinstance(fields.get("config"), dict) and isinstance(step.get("config"), dict):
        _merge(step["config"], fields["config"])
        fields = fields | {"config": step["config"]}
    _merge(step, fields)


def _merge(target: dict[str, Any], fields: dict[str, Any]) -> None:
    for name, value in fields.items():
        if value is None:
            target.pop(name, None)
        else:
            target[name] = value


def _check_free(document: dict[str, Any], key: object) -> None:
    if not isinstance(key, str) or not key:
        raise Invalid("A step needs a 'key', which is text.")
    if key in _keys(document):
        raise Invalid(f"There is a step '{key}' already. Change that one, or choose another key.")


def _place(document: dict[str, Any], step: Step, where: Operation) -> None:
    if sum(name is not None for name in (where.after, where.before, where.into)) > 1:
        raise Invalid("Give only one of 'after', 'before' and 'into'.")
    if (where.arm is not None) + (where.branch is not None) != (where.into is not None):
        raise Invalid("'into' goes with either 'arm' or 'branch'.")
    if beside := where.after or where.before:
        siblings, position = _locate(document, beside)
        siblings.insert(position + bool(where.after), step)
    elif where.into and where.arm:
        if where.arm not in _LISTS:
            raise Invalid(f"'arm' must be one of {', '.join(_LISTS)}.{suggest(where.arm, _LISTS)}")
        _list_of(find_step(document, where.into), where.arm).append(step)
    elif where.into and where.branch is not None:
        branches = _list_of(find_step(document, where.into), "branches")
        if where.branch == len(branches):
            branches.append([])
        if not 0 <= where.branch < len(branches) or not isinstance(branches[where.branch], list):
            raise Invalid(f"'branch' must be one of the step's lists of steps, or {len(branches)} for a new one.")
        branches[where.branch].append(step)
    else:
        _list_of(document, "steps").append(step)


def _holder(step: Step, name: str) -> dict[str, Any]:
    config = step.get("config")
    return config if name in ("steps", "branches") and isinstance(config, dict) and name in config else step


def _list_of(step: Step, name: str) -> list[Any]:
    holder = _holder(step, name)
    if holder.get(name) is None:
        holder[name] = []
    if not isinstance(found := holder[name], list):
        raise Invalid(f"'{name}' is not a list there. Set it to one first.")
    return found


def _walk(step: Step) -> Iterator[tuple[list[Step], int]]:
    """Where each step inside this one is."""
    branches = _holder(step, "branches").get("branches")
    for steps in (*(_holder(step, name).get(name) for name in _LISTS), *(branches if type(branches) is list else ())):
        if not isinstance(steps, list):
            continue
        for position, inner in enumerate(steps):
            if isinstance(inner, dict):
                yield steps, position
                yield from _walk(inner)


def _keys(document: dict[str, Any]) -> list[str]:
    return [key for steps, position in _walk(document) if isinstance(key := steps[position].get("key"), str)]


def _locate(document: dict[str, Any], key: str) -> tuple[list[Step], int]:
    for steps, position in _walk(document):
        if steps[position].get("key") == key:
            return steps, position
    keys = _keys(document)
    raise Invalid(f"There is no step '{key}'.{suggest(key, keys) or f' The steps are: {keys[:50]}.'}")
