"""From Resend's steps and connections to the native document."""

import re
from collections.abc import Callable, Collection, Iterable
from itertools import count
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from ensue.catalog.fields import describe
from ensue.core.errors import Invalid
from ensue.definition.grammar import MAX_NAME_LENGTH, RESERVED_KEYS
from ensue.definition.plan import RECORD_NAMES
from ensue.language.errors import suggest
from ensue.language.jsoncodec import dumps
from ensue.resend.wire import Json

MAX_STEPS = 150
RESERVED_PREFIX = "resend:"
_EMAIL_EVENTS = ("sent", "delivered", "opened", "clicked", "bounced", "complained", "failed", "suppressed")
# A step with one of these keys would hide what the name means in a rule or a reference.
_TAKEN_KEYS = frozenset({*RESERVED_KEYS, *RECORD_NAMES, "trigger", "event", "email", "vars", "links", "inputs"})
_CONTACT_FIELDS = ("id", "email", "first_name", "last_name", "unsubscribed", "properties")
_MERGE_TAG = re.compile(r"(\{\{\{\s*[\w.-]+\s*(?:\|[^{}]*)?\}\}\})")
_BRACES = re.compile(r"\{{2,}|\{\Z")
_FIXED_BRACES = re.compile(r'\{\{"(\{+)"\}\}')
_MERGED = ("from", "subject", "html", "text")


class Step(Struct, forbid_unknown_fields=True):
    key: Annotated[str, Meta(min_length=1)]
    type: str
    config: Json = {}


class Connection(Struct, forbid_unknown_fields=True):
    source: str = field(name="from")
    to: str
    type: str = "default"


Steps = Annotated[list[Step], Meta(min_length=1, max_length=MAX_STEPS)]


class Graph(Struct):
    steps: Steps
    connections: list[Connection]


def free_name(wanted: str, taken: Collection[str]) -> str:
    return next(name for n in count(1) if (name := wanted if n == 1 else f"{wanted}-{n}") not in taken)


def native_name(name: str, taken: Collection[str]) -> str:
    words = " ".join(re.sub(r"[^\w.-]+", " ", name).split())[: MAX_NAME_LENGTH - 8].strip(" .-_")
    return free_name(words or "automation", taken)


def native_keys(steps: Iterable[Step]) -> dict[str, str]:
    keys: dict[str, str] = {}
    taken = set(_TAKEN_KEYS)
    for step in steps:
        if step.key in keys:
            raise Invalid(f"Two steps have the key {describe(step.key)}.")
        wanted = re.sub(r"[^\w-]+", "_", step.key)[: MAX_NAME_LENGTH - 8]
        is_trigger = wanted == step.type == "trigger" and wanted not in keys.values()
        keys[step.key] = wanted if is_trigger else free_name(wanted, taken)
        taken.add(keys[step.key])
    return keys


def translate(name: str, graph: Graph) -> Json:
    keys = native_keys(graph.steps)
    if not any(step.type == "trigger" for step in graph.steps):
        raise Invalid("An automation needs a step of the type 'trigger'.")
    if len(graph.steps) > 1 and not graph.connections:  # the native document would run them top to bottom
        raise Invalid("'connections' is empty, so nothing leads from the trigger to the other steps.")
    connections = []
    for connection in graph.connections:
        for end in (connection.source, connection.to):
            if end not in keys:
                raise Invalid(f"A connection names the step {describe(end)}, and there is none.{suggest(end, keys)}")
        connections.append({"from": keys[connection.source], "to": keys[connection.to], "type": connection.type})
    return {"name": name, "steps": [_step(step, keys) for step in graph.steps], "connections": connections}


def _step(step: Step, keys: dict[str, str]) -> Json:
    try:
        if step.type not in _CONFIGS:
            raise Invalid(f"{describe(step.type)} is not one of Resend's step types.{suggest(step.type, _CONFIGS)}")
        config = _CONFIGS[step.type](dict(step.config))
    except Invalid as error:
        raise Invalid(f"step '{step.key}': {error}") from error
    if isinstance(config.get("email_step"), str):
        config["email_step"] = keys.get(config["email_step"], config["email_step"])
    return {"key": keys[step.key], "type": step.type, "config": config}


def _trigger(config: Json) -> Json:
    name = config.get("event_name")
    if isinstance(name, str) and name.startswith(RESERVED_PREFIX):
        known = [f"{RESERVED_PREFIX}email.{what}" for what in _EMAIL_EVENTS]
        if name not in known:
            raise Invalid(f"Ensue has no event {describe(name)}.{suggest(name, known)}")
        config["event_name"] = name.removeprefix(RESERVED_PREFIX)
    return config


def _wait(config: Json) -> Json:
    if (rule := config.pop("filter_rule", None)) is not None:
        config["condition"] = {"match": "all", "rules": [_rule(rule)]}
    return _trigger(config)


def _condition(config: Json) -> Json:
    about = {"email_step": config.pop("email_step")} if "email_step" in config else {}
    rule = _rule(config)
    return (rule if "rules" in rule else {"match": "all", "rules": [rule]}) | about


def _rule(given: Any) -> Json:
    if not isinstance(given, dict):
        raise Invalid(f"a rule is an object, not {describe(given)}.")
    rule = dict(given)
    if isinstance(rule.get("rules"), list):
        if rule.get("type") in ("and", "or"):
            rule["match"] = "all" if rule.pop("type") == "and" else "any"
        return rule | {"rules": list(map(_rule, rule["rules"]))}
    if rule.get("type") == "rule":
        del rule["type"]
    if isinstance(rule.get("field"), str):
        rule["field"] = ".".join(_path(rule["field"]))
    return rule | ({"value": _value(rule["value"])} if "value" in rule else {})


def _send_email(config: Json) -> Json:
    template = config.pop("template", None)
    if template is not None:
        if not isinstance(template, dict) or "id" not in template or template.keys() - {"id", "variables"}:
            raise Invalid("'template' is an object with an 'id' and, if need be, 'variables'.")
        config["template_id"] = template["id"]
        if template.get("variables") is not None:
            config["variables"] = template["variables"]
    if "reply_to" in config:
        config["reply_to"] = one_address(config["reply_to"], "reply_to")
    return {
        name: with_merge_tags(value) if name in _MERGED and isinstance(value, str) else _value(value)
        for name, value in config.items()
        if value is not None
    }


def _contact_update(config: Json) -> Json:
    """A variable that the event lacks fails the step: null would clear the field."""
    return {name: _value(value, if_absent="") for name, value in config.items()}


def _plain(config: Json) -> Json:
    return {name: _value(value) for name, value in config.items()}


def one_address(given: Any, name: str) -> Any:
    if not isinstance(given, list):
        return given
    if len(given) > 1:
        raise Invalid(f"Ensue takes one address in '{name}', and this has {len(given)}.")
    return given[0] if given else None


def _value(value: Any, if_absent: str = " ?? nil") -> Any:
    if isinstance(value, dict) and value.keys() == {"var"}:
        return "{{" + _reference(value["var"]) + if_absent + "}}"
    if isinstance(value, dict):
        return {name: _value(item, if_absent) for name, item in value.items()}
    if isinstance(value, list):
        return [_value(item, if_absent) for item in value]
    return fixed(value) if isinstance(value, str) else value


def _reference(variable: Any) -> str:
    root, *names = _path(variable) if isinstance(variable, str) else [""]
    if root not in ("event", "contact") or not names or not all(names):
        raise Invalid(f"a 'var' is event.<field> or contact.<field>, not {describe(variable)}.")
    return root + "".join(f"[{name}]" if re.fullmatch(r"0|[1-9][0-9]*", name) else f"[{dumps(name)}]" for name in names)


def _path(text: str) -> list[str]:
    path = text.strip().split(".")
    if path[0] == "properties":
        return ["contact", *path]
    if path[0] == "contact" and path[1:] and path[1] not in _CONTACT_FIELDS:
        return ["contact", "properties", *path[1:]]
    return path


def fixed(text: str) -> str:
    """Text that the native document will give back as it is: its braces open no reference."""
    return _BRACES.sub(lambda braces: '{{"' + braces[0] + '"}}', text)


def as_typed(text: str) -> str:
    """Undo `fixed`."""
    return _FIXED_BRACES.sub(r"\1", text)


def with_merge_tags(text: str) -> str:
    """As `fixed`, but {{{KEY}}} stays a merge tag."""
    return "".join(part if number % 2 else fixed(part) for number, part in enumerate(_MERGE_TAG.split(text)))


_CONFIGS: dict[str, Callable[[Json], Json]] = {
    "trigger": _trigger,
    "delay": _plain,
    "wait_for_event": _wait,
    "condition": _condition,
    "send_email": _send_email,
    "contact_update": _contact_update,
    "contact_delete": _plain,
    "add_to_segment": _plain,
    "topic_update": _plain,
    "skip_repeats": _plain,
}
