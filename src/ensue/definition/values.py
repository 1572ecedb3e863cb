"""Compiles the values that hold expressions: templates, conditions and matches."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

from ensue.catalog.fields import Field, describe
from ensue.definition import grammar
from ensue.definition.places import Place
from ensue.definition.plan import Listen
from ensue.definition.references import awkward_key_hint, check_references, unknown_field
from ensue.definition.scopes import Scope, Shape, event_payload
from ensue.definition.typed_rules import check_rule
from ensue.language.conditions import Condition, compile_condition
from ensue.language.errors import ExpressionError
from ensue.language.expressions import Expression, compile_expression
from ensue.language.templates import Template, compile_template, literal_template

Compiled = TypeVar("Compiled", Template, Expression, Condition)

_NEVER_TEXT = ("array", "object", "boolean", "integer", "number")


def read_template(field: Field, place: Place, scope: Scope) -> Template | None:
    """Compile a parameter, and check all that can be known of its value before a run."""
    if field.literal:
        return literal_template(place.value) if place.fits(field) else None

    def build(value: Any) -> Template:
        return compile_template(value, escape=field.escape, merge_tags=field.merge_tags)

    problems, known = place.problems, len(place.problems)
    template = _compile(build, place.value, place, scope, field.name)
    if of_whole := problems[known:]:  # each text is compiled alone, so that each problem is found, on its own line
        del problems[known:]
        for text in _texts_with_braces(place):
            _compile(build, text.value, text, scope, field.name)
        problems += of_whole if len(problems) == known else ()
    if template is None:
        return None
    if template.is_constant:
        place.fits(field)
    elif not isinstance(place.value, str):
        if field.type != "duration" or isinstance(place.value, list):
            place.fits(Field(field.name, field.type))
    elif not template.is_lone and field.type in _NEVER_TEXT:
        expected = str(Field(field.name, field.type).problem("")).partition(", not")[0]
        place.report(f"'{field.name}' {expected}, and text around a reference makes it text; leave only the {{{{ }}}}")
    return template


def _texts_with_braces(place: Place) -> Iterator[Place]:
    value = place.value
    if isinstance(value, str) and "{{" in value:
        yield place
    elif isinstance(value, dict | list):
        for name, part in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(part, dict | list) or (isinstance(part, str) and "{{" in part):
                yield from _texts_with_braces(place.at(name))


def read_condition(holder: Place, scope: Scope) -> Condition | None:
    """Compile the `condition`, or the `match` and `rules`, of an object."""
    config = {name: holder.value[name] for name in grammar.names(grammar.CONDITION_FORMS) if holder.has(name)}
    if "match" in config and "rules" not in config:
        holder.at("match").report("'match' here is all or any, and needs 'rules' beside it")
        del config["match"]
    name = "condition" if "condition" in config else "rules"
    return _condition(config, holder.at(name), scope, name) if config else None


def read_until(place: Place, scope: Scope) -> Condition | None:
    if any(place.has(name) for name in grammar.names(grammar.CONDITION_FORMS)):
        place.refuse_unknown(grammar.names(grammar.CONDITION_FORMS), "'until'")
        return read_condition(place, scope)
    return None if place.value is None else _condition({"condition": place.value}, place, scope, "until")


def _condition(config: dict[str, Any], place: Place, scope: Scope, name: str) -> Condition | None:
    scope = replace(scope, bare_names=True)
    reported = len(place.problems)
    # As with templates, the members of a list are tried one by one first.
    if "rules" in config and "condition" not in config and isinstance(place.value, list):
        for rule in place.entries("'rules'"):
            if _compile(_build_condition, {"match": "all", "rules": [rule.value]}, rule, scope, name):
                check_rule(rule, scope)
    elif isinstance(place.at("expressions").value, list):
        for member in place.at("expressions").entries("'expressions'"):
            _compile(_build_condition, {"condition": member.value}, member, scope, name)
    return _compile(_build_condition, config, place, scope, name) if len(place.problems) == reported else None


def _build_condition(config: dict[str, Any]) -> Condition:
    condition = compile_condition(config)
    if condition is None:
        raise ExpressionError("it is empty")
    return condition


def read_listen(holder: Place, event_name: str | None, scope: Scope) -> Listen:
    """Compile which events a wait or an `exit_on` entry counts."""
    arriving = event_payload(event_name, scope.catalog)
    condition = None
    if holder.has("condition"):
        place = holder.at("condition")
        condition = _condition({"condition": place.value}, place, replace(scope, event=arriving), "condition")
    match = _read_match(holder.at("match"), arriving, scope) if holder.has("match") else None
    return Listen(event_name or "", match, condition)


def _read_match(place: Place, arriving: Shape, scope: Scope) -> dict[str, Expression]:
    if isinstance(place.value, dict):
        entries = [(name, place.at(name)) for name in place.value]
    else:
        entries = [(at.value, at) for at in (place.entries("'match'") if isinstance(place.value, list) else [place])]
    match = {}
    for name, at in entries:
        if not _is_payload_field(name, arriving, at):
            continue
        text = at.value if isinstance(place.value, dict) else "trigger.inputs" + "".join(map(_member, name.split(".")))
        if type(text) in (dict, list) or text is None:
            at.report(f"'match' needs an expression for {describe(name)}, not {describe(text)}")
            continue
        if isinstance(text, bool):
            text = describe(text)
        if expression := _compile(compile_expression, str(text), at, replace(scope, bare_names=True), "match"):
            match[name] = expression
    return match


def _is_payload_field(name: Any, payload: Shape, place: Place) -> bool:
    if not isinstance(name, str):
        place.report(f"'match' takes a field's name, a list of names or {{field: expression}}, not {describe(name)}")
        return False
    problem = Field("match", check=grammar.check_dot_path).problem(name)
    problem = f"'match' {problem}" if problem else unknown_field(payload, name.split("."), place)
    if problem:
        place.report(problem)
    return not problem


def _member(name: str) -> str:
    return f".{name}" if name.isascii() and name.isidentifier() else f"[{json.dumps(name, ensure_ascii=False)}]"


def _compile(build: Callable[[Any], Compiled], value: Any, place: Place, scope: Scope, name: str) -> Compiled | None:
    try:
        compiled = build(value)
    except ExpressionError as error:
        place.report(awkward_key_hint(scope, place) or f"'{name}' is not valid: {error}")
        return None
    check_references(compiled.references, scope, place)
    return compiled
