"""Reads one step's config against the fields that its type declares."""

from typing import Any, TypedDict

from ensue.catalog.declarations import Action
from ensue.catalog.fields import Field, describe
from ensue.definition import grammar
from ensue.definition.controls import DEFAULT_EXIT, Control
from ensue.definition.order import Order
from ensue.definition.outline import Draft
from ensue.definition.places import Place
from ensue.definition.plan import OnError, Path, Paths
from ensue.definition.scopes import Scope
from ensue.definition.values import read_condition, read_template
from ensue.language.templates import Template, compile_template

Inputs = tuple[tuple[Field, Template], ...]


class Common(TypedDict):
    """What every step of a plan has."""

    key: str
    type: str
    next: Paths
    loops: tuple[str, ...]
    within: tuple[tuple[str, int], ...]
    on_error: OnError
    inputs: Inputs


class Config:
    def __init__(self, draft: Draft, kind: Control | Action, document: Scope, order: Order) -> None:
        self.draft = draft
        self.kind = kind
        self.order = order
        self.place = draft.config
        self.scope = document.of_step(draft, order)
        self._paths: dict[int, Paths] = {}
        self.excused = self._check_names()
        self.settings: dict[str, Any] = {
            field.name: self.place.read(field, self.excused)
            for field in kind.parameters
            if isinstance(field, grammar.Setting)
        }

    def common(self, values: Place | None = None) -> Common:
        """Compile the parts that every step has. `values` stands in for the config where a builder reshapes it."""
        draft = self.draft
        return Common(
            key=draft.key,
            type=self.kind.name,
            next=self.paths(DEFAULT_EXIT),
            loops=tuple(outer.key for outer in draft.ancestors if outer.control and outer.control.loop_names),
            within=tuple((outer.key, outer.body_of(draft)) for outer in draft.ancestors),
            on_error=_read_on_error(draft.place.at("on_error")),
            inputs=self._inputs(values or self.place),
        )

    def paths(self, exit_type: str) -> Paths:
        edges = self.draft.exits.get(exit_type, [])
        # Exits may share their edges, whose problems are reported once.
        if edges and id(edges) not in self._paths:
            scope = self.scope.of_paths(self.draft, self.order)
            paths = (Path(edge.to.key, read_condition(edge.guard, scope) if edge.guard else None) for edge in edges)
            self._paths[id(edges)] = tuple(paths)
        return self._paths[id(edges)] if edges else ()

    def _check_names(self) -> set[str]:
        """Refuse unknown fields and check `one_of`. Gives the fields whose absence has been accounted for."""
        known = grammar.names(self.kind.parameters)
        excused = set(self.draft.excused)
        if isinstance(self.place.value, dict):
            control = self.draft.control
            body = [control.body] if control and control.body else []
            outside = ["on_error", "description", *(arm.name for arm in self.draft.arms)]
            misplaced = dict.fromkeys(outside, "belongs beside 'config', not inside it")
            excused |= self.place.refuse_unknown([*known, *body], self.kind.name, misplaced)
        elif self.place.value is not None:
            excused.add("config")
        if "config" in excused:
            excused.update(known)
        for group in self.kind.one_of:
            if not any(self.place.has(name) or name in excused for name in group):
                self.place.report(f"{self.kind.name} needs {' or '.join(map(repr, group))}", is_missing=True)
            elif isinstance(self.kind, Action) and self.kind.only_one and sum(map(self.place.has, group)) > 1:
                self.place.report(f"{self.kind.name} takes only one of {', '.join(map(repr, group))}")
        return excused

    def _inputs(self, values: Place) -> Inputs:
        given = values.value if isinstance(values.value, dict) else {}
        inputs = []
        for field in self.kind.parameters:
            if isinstance(field, grammar.Setting):
                continue
            # An action may give null a meaning, such as clearing a field.
            keeps_null = isinstance(self.kind, Action) and field.name in given and field.default is None
            if values.has(field.name) or keeps_null:
                template = read_template(field, values.at(field.name), self.scope)
            elif (default := values.read(field, self.excused)) is not None:
                template = compile_template(default, escape=field.escape, merge_tags=field.merge_tags)
            else:
                continue
            if template is not None:
                inputs.append((field, template))
        return tuple(inputs)


def _read_on_error(place: Place) -> OnError:
    if place.value in (None, "stop"):
        return OnError()
    if place.value in ("continue", "continue_non_critical"):
        return OnError(place.value)
    if isinstance(place.value, dict):
        excused = place.refuse_unknown(["call"], "'on_error'")
        return OnError("call", place.read(grammar.ON_ERROR_CALL, excused))
    modes = ", ".join(grammar.ON_ERROR_MODES)
    hint = place.suggest(place.value, grammar.ON_ERROR_MODES) if isinstance(place.value, str) else ""
    place.report(f"'on_error' must be {modes} or {{call: <subroutine>}}, not {describe(place.value)}.{hint}")
    return OnError()
