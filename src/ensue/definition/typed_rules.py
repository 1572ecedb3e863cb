"""Checks that a rule's operator and value suit its field, where the field's type is declared."""

from typing import Any

from ensue.catalog.fields import Field, describe
from ensue.definition.places import Place, listed
from ensue.definition.scopes import Scope
from ensue.language.rules import canonical_operator

_PRESENCE = ("exists", "not_exists", "is_empty")
_EQUALITY = ("eq", "neq", *_PRESENCE)
_ORDER = ("gt", "gte", "lt", "lte")
_MEMBERSHIP = ("contains", "not_contains")
_CONTACT_TAGS = Field("tags", "array")


def operators_for(field: Field) -> tuple[str, ...] | None:
    """None where any will do."""
    if field.choices or field.type == "boolean":
        return _EQUALITY
    if field.type in ("integer", "number", "decimal"):
        return (*_ORDER, *_EQUALITY)
    return (*_MEMBERSHIP, *_PRESENCE) if field.type == "array" else None


def check_rule(rule: Place, scope: Scope) -> None:
    """The rule is known to compile."""
    for nested in rule.at("rules").entries("'rules'"):
        check_rule(nested, scope)
    path = str(rule.at("field").value).strip()
    if not rule.has("field") or (field := _declared(path.split("."), rule, scope)) is None:
        return
    operator, allowed, value = canonical_operator(rule.value["operator"]), operators_for(field), rule.at("value").value
    if allowed and operator not in allowed:
        rule.at("operator").report(f"'{operator}' does not apply to {path}, which takes {listed(allowed)}")
    elif allowed and operator in ("eq", "neq", *_ORDER) and not _suits(field, value):
        wanted = (
            f"one of {listed(field.choices)}"
            if field.choices
            else "true or false"
            if field.type == "boolean"
            else "a number"
        )
        rule.at("value").report(
            f"{path} is {wanted}, so it is never {describe(value)}.{rule.suggest(str(value), field.choices)}"
        )


def _suits(field: Field, value: Any) -> bool:
    if value is None or (isinstance(value, str) and "{{" in value):
        return True
    if field.choices or field.type == "boolean":
        return str(value).casefold() in (field.choices or ("true", "false"))
    return Field(field.name, "decimal").problem(value) is None


def _declared(path: list[str], rule: Place, scope: Scope) -> Field | None:
    if path == ["contact", "tags"]:
        return _CONTACT_TAGS
    events = [scope.catalog.events.get(str(each.config.at("event_name").value)) for each in scope.outline.triggers]
    if not events or None in events:  # another payload may have an `invoice` or a `status` of its own
        return None
    is_open = any(event and event.is_open for event in events)  # it may be posted with fields of the sender's own
    if len(path) == 2 and path[0] in scope.catalog.records and path[0] not in scope.outline.by_key:
        kind = scope.catalog.records[path[0]]
        fields = {field.name: field for field in (Field("id"), *kind.fields, *kind.computed)}
        if path[1] not in fields and (not is_open or rule.nearest(path[1], fields)):
            hint = rule.suggest(path[1], fields) or f" Known: {listed(fields)}."
            own = f" For a payload's own field, write event.{'.'.join(path)}." if is_open else ""
            rule.at("field").report(f"{describe(path[1])} is not a field of {kind.name}.{hint}{own}")
        return fields.get(path[1])
    is_in_payload = path[:-1] in ([], ["trigger"], ["trigger", "inputs"]) or (path[:-1] == ["event"] and not is_open)
    found = {f for event in events if event for f in event.payload if is_in_payload and f.name == path[-1]}
    return found.pop() if len(found) == 1 else None
