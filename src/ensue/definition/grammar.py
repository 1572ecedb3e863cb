"""The fields of a document outside any step's config. Validation and the JSON Schema both read these."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, get_args

from ensue.catalog.fields import Field, FieldType

MAX_STEPS = 1_000
MAX_NAME_LENGTH = 100
RESERVED_KEYS = ("steps", "item", "index")
FIELD_TYPES: tuple[FieldType, ...] = get_args(FieldType)


@dataclass(frozen=True, slots=True)
class Setting(Field):
    """A field that is read when the document is compiled, where a plain `Field` is a template filled in at run time."""

    schema: Mapping[str, Any] | None = None  # for a shape that `type` cannot say


def ref(definition: str) -> dict[str, Any]:
    """Point to a shape that `schema.py` defines."""
    return {"$ref": f"#/$defs/{definition}"}


def list_of(shape: Mapping[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": shape}


def _word_schema(punctuation: str) -> dict[str, Any]:
    # \w is ASCII in JSON Schema's patterns, so all other characters are let through.
    return {"type": "string", "pattern": rf"^([A-Za-z0-9{punctuation}]|[^\x00-\x7f])+$", "maxLength": MAX_NAME_LENGTH}


def check_name(name: str) -> None:
    if len(name) > MAX_NAME_LENGTH or not re.fullmatch(r"[\w .-]+", name) or not name.strip(" .-_"):
        raise ValueError(f"a name is up to {MAX_NAME_LENGTH} letters and digits, with spaces, '_', '-' and '.'")


def _check_key(key: str) -> None:
    if len(key) > MAX_NAME_LENGTH or not re.fullmatch(r"[\w-]+", key):
        raise ValueError(f"a key is up to {MAX_NAME_LENGTH} letters, digits, '_' and '-'")
    if key in RESERVED_KEYS:
        raise ValueError(f"'{key}' is reserved for references; choose another key")


def check_event_name(name: str) -> None:
    if not name.strip():
        raise ValueError("it is empty")
    if "{{" in name:
        raise ValueError("it is fixed text, and cannot hold a reference")


def _check_location(location_id: str) -> None:
    check_event_name(location_id)
    if not location_id.isprintable():
        raise ValueError("it holds a control character")


def check_dot_path(path: str) -> None:
    if not all(path.split(".")) or "{{" in path or path != path.strip():
        raise ValueError("name a payload field without {{ }}, such as accountId or customer.id")


_TEXT = {"type": "string"}

NAME = Setting("name", "string", "What `apply` knows it by.", True, check=check_name, schema=_word_schema("_ .-"))
DESCRIPTION = Setting("description", "string", "A note for people.")
KEY = Setting(
    "key", "string", "The step's name, unique at any depth.", True, check=_check_key, schema=_word_schema("_-")
)
TYPE = Setting("type", "string", "A control step or the name of an action.", required=True)
CONFIG = Setting("config", "object", "The settings of this type of step.")
ON_ERROR = Setting("on_error", "any", "What a failure leads to.", schema=ref("on_error"))
ON_ERROR_MODES = ("stop", "continue", "continue_non_critical")
ON_ERROR_CALL = Setting("call", "string", "The subroutine that handles the error.", required=True, check=check_name)
STEP = (KEY, TYPE, CONFIG, DESCRIPTION, ON_ERROR)

CONDITION = Setting("condition", "any", "An expression, or several joined by an operator.", schema=ref("condition"))
CONDITION_FORMS = (
    CONDITION,
    Setting("match", "any", "Whether all or any of `rules` must hold.", schema={"enum": ["all", "any"]}),
    Setting("rules", "any", "Comparisons of one field with one value.", schema=ref("rules")),
)

EVENT_NAME = Setting("event_name", "string", "The event to listen for.", required=True, check=check_event_name)
MATCH = Setting(
    "match",
    "any",
    "Payload fields that must equal the trigger's, or an object of fields and the expressions they must equal.",
    schema={"anyOf": [_TEXT, list_of(_TEXT), {"type": "object"}]},
)
LISTEN = (EVENT_NAME, MATCH, CONDITION)

CONNECTION_FROM = Setting("from", "string", "The key of the step that it leaves.", required=True)
CONNECTION_TO = Setting("to", "string", "The key of the step that it leads to.", required=True)

INPUT_TYPE = Setting("type", "string", "The type of the value.", default="any", choices=FIELD_TYPES)
INPUT_REQUIRED = Setting("required", "boolean", "True unless there is a default.")
INPUT = (INPUT_TYPE, INPUT_REQUIRED, Setting("default", "any", "The value when none is given."), DESCRIPTION)

SCHEMA_ADDRESS = Setting("$schema", "string", "Where an editor finds the JSON Schema.")
OUTPUTS = Setting("outputs", "object", "What a run gives to its caller, by name.")
MAX_CONCURRENT_RUNS = Setting(
    "max_concurrent_runs", "integer", "Further runs wait until one has ended.", minimum=1, maximum=1000
)
STORE_DATA = Setting("store_data", "boolean", "Whether history keeps what runs read and sent.", default=True)
LOCATION = Setting("location", "string", "The id of the one location that it belongs to.", check=_check_location)
DOCUMENT = (
    NAME,
    DESCRIPTION,
    LOCATION,
    Setting("steps", "array", "Triggers, then the steps.", True, schema={**list_of(ref("step")), "minItems": 1}),
    Setting("connections", "array", "Makes the steps a graph.", schema=list_of(ref("connection"))),
    Setting("exit_on", "array", "Events that end a run as a success.", schema=list_of(ref("exit"))),
    Setting("inputs", "any", "What a subroutine takes.", schema=ref("inputs")),
    OUTPUTS,
    MAX_CONCURRENT_RUNS,
    STORE_DATA,
    SCHEMA_ADDRESS,
)


def names(fields: tuple[Field, ...]) -> tuple[str, ...]:
    return tuple(field.name for field in fields)
