"""The JSON Schema of a document, for editors. It checks shapes; only the compiler checks keys and references."""

from collections.abc import Collection, Iterable
from copy import deepcopy
from typing import Any

from ensue.catalog.declarations import Action, Catalog
from ensue.catalog.fields import Field
from ensue.definition import grammar
from ensue.definition.controls import CONTROLS, Control, step_kinds
from ensue.definition.grammar import Setting, list_of, ref
from ensue.definition.wiring import CONNECTION
from ensue.language.conditions import CONDITION_SCHEMA, RULES_SCHEMA
from ensue.language.schedules import SCHEDULE_SCHEMA

Schema = dict[str, Any]

_NULL = {"type": "null"}
_OBJECT = {"type": "object"}
_TYPES: dict[str, Schema] = {
    "decimal": {"type": ["number", "string"]},
    "duration": {"type": ["string", "number", "object"]},
    "any": {},
}
_STEPS = {"anyOf": [list_of(ref("step")), _NULL]}
_BODIES = {"steps": _STEPS, "branches": {"anyOf": [list_of(_STEPS), _NULL]}}


def json_schema(catalog: Catalog) -> Schema:
    kinds = step_kinds(catalog)
    actions = [name for name in kinds if name not in CONTROLS]
    input_shapes = [{"enum": [*grammar.FIELD_TYPES, None]}, _object(grammar.INPUT)]
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Ensue automation",
        **_object(grammar.DOCUMENT),
        "$defs": {
            "step": {**_one_of_kinds(kinds), "required": ["key", "type"]},
            "source": {**_one_of_kinds(actions), "required": ["type"]},
            "connection": _object(CONNECTION),
            "exit": _object(grammar.LISTEN),
            # The language accepts more spellings than its schemas offer, and all that compiles must pass.
            "condition": {"anyOf": [CONDITION_SCHEMA, _OBJECT]},
            "rules": {"anyOf": [RULES_SCHEMA, list_of(_OBJECT)]},
            "schedule": {"anyOf": [SCHEDULE_SCHEMA, _OBJECT]},
            "on_error": {"anyOf": [{"enum": list(grammar.ON_ERROR_MODES)}, _object([grammar.ON_ERROR_CALL])]},
            "inputs": {
                "anyOf": [
                    list_of({"type": "string"}),
                    {"type": "object", "additionalProperties": {"anyOf": input_shapes}},
                ]
            },
            "reference": {"type": "string", "pattern": r"\{\{"},
            **{f"trigger.{name}": _object(kind.settings) for name, kind in catalog.triggers.items()},
            **{f"step.{name}": _step(kind) for name, kind in kinds.items()},
        },
    }
    return deepcopy(schema)  # parts of it are the declarations' own objects


def _one_of_kinds(names: Collection[str]) -> Schema:
    """Choose by `type`, so that an editor reports the faults of the one type meant."""
    cases = [
        {"if": {"properties": {"type": {"const": name}}, "required": ["type"]}, "then": ref(f"step.{name}")}
        for name in names
    ]
    return {"type": "object", "properties": {"type": {"enum": list(names)}}, **({"allOf": cases} if cases else {})}


def _given(name: str) -> Schema:
    return {"required": [name], "properties": {name: {"not": {"type": "null"}}}}


def _step(kind: Control | Action) -> Schema:
    config = _object(kind.parameters)
    if kind.one_of:
        how_many = "oneOf" if isinstance(kind, Action) and kind.only_one else "anyOf"
        config["allOf"] = [{how_many: list(map(_given, group))} for group in kind.one_of]
    step = {"description": kind.description, **_object(grammar.STEP), "required": ["type"]}
    step["properties"] |= {"key": _nullable(step["properties"]["key"]), "config": config}
    if "required" in config or kind.one_of:
        step["required"].append("config")
    else:
        config["type"] = ["object", "null"]
    if isinstance(kind, Control):
        step["properties"] |= {arm.name: _STEPS for arm in kind.arms}
        if kind.body:
            step["properties"][kind.body] = config["properties"][kind.body] = _BODIES[kind.body]
    return step


def _object(fields: Iterable[Field]) -> Schema:
    fields = list(fields)
    required = [field.name for field in fields if field.required and field.default is None]
    return {
        "type": "object",
        "properties": {field.name: _field(field) for field in fields},
        **({"required": required} if required else {}),
        "additionalProperties": False,
    }


def _field(field: Field) -> Schema:
    shapes = [dict(field.schema) if isinstance(field, Setting) and field.schema else _value(field)]
    if not isinstance(field, Setting) and (field.choices or field.type not in ("string", "decimal", "duration", "any")):
        shapes.append(ref("reference"))
    if not field.required or field.default is not None:
        shapes.append(_NULL)
    schema = shapes[0] if len(shapes) == 1 or not shapes[0] else {"anyOf": shapes}
    notes = {"description": field.description or None, "default": field.default}
    return {**{name: note for name, note in notes.items() if note is not None}, **schema}


def _value(field: Field) -> Schema:
    bounds = {"enum": list(field.choices) or None, "minimum": field.minimum, "maximum": field.maximum}
    return {
        **_TYPES.get(field.type, {"type": field.type}),
        **{name: bound for name, bound in bounds.items() if bound is not None},
    }


def _nullable(schema: Schema) -> Schema:
    return {"anyOf": [schema, _NULL]}
