"""Checking what is given for a record of a declared kind, and filling in what is shown of it."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from ensue.catalog.declarations import RecordKind, resolve
from ensue.catalog.fields import Field, describe, problems
from ensue.catalog.record_fields import CONTACT_DETAILS
from ensue.core.errors import Invalid
from ensue.core.happenings import Fields, Surroundings
from ensue.core.identifiers import identifier, tag_list
from ensue.language.instants import parse_instant

Receipt = Literal["created", "changed", "unchanged", "stale"]

_CLOCK_SKEW_MS = 3_600_000
_LARGEST = Decimal("1e30")
_EMPTY: dict[str, type] = {"array": list, "object": dict}
_NOT_KEPT = frozenset(field.name for field in CONTACT_DETAILS)
NOT_FIELDS = ("id", "updatedAt", "stale", "version", "created_at", "updated_at")


class Entry(NamedTuple):
    id: str
    changes: Fields
    as_of: int | None
    version: int | None  # of the read that is being put back


def read(kind: RecordKind, given: Any, now: int) -> Entry:
    """What is only ever read is dropped, so that a record can be read, changed and put back."""
    if not isinstance(given, Mapping):
        raise Invalid(f"A {kind.name} must be an object with an 'id', not {describe(given)}.")
    record_id, changes = identifier(given.get("id"), "id"), dict(given)
    for name in (*NOT_FIELDS, *(field.name for field in kind.computed)):
        changes.pop(name, None)
    fields = [field for field in kind.fields if field.name in changes]
    try:
        for field in fields:
            if field.name.endswith("Id") and changes[field.name] is not None:
                changes[field.name] = identifier(changes[field.name], field.name)
        # An unknown name needs every field, to find the nearest spelling.
        found = problems(fields if len(fields) == len(changes) else kind.fields, changes, closed=True)
        if found := [problem for problem in found if problem.split("'")[1] in changes]:
            raise Invalid("; ".join(found))
        changes.update({field.name: _normal(field, changes[field.name]) for field in fields})
        version = given.get("version")
        version = version if type(version) is int and 0 < version < 2**31 else None
        return Entry(record_id, changes, as_of(given.get("updatedAt"), now), version)
    except Invalid as error:
        raise Invalid(f"The {kind.name} '{record_id}' is not valid: {error}") from None


def as_of(updated_at: Any, now: int) -> int | None:
    try:
        instant = None if updated_at is None else parse_instant(updated_at)
    except ValueError as error:
        raise Invalid(f"'updatedAt' is not valid: {error}") from None
    if instant is not None and instant > now + _CLOCK_SKEW_MS:
        raise Invalid("'updatedAt' is in the future, which would make every later update stale")
    return instant


def require(kind: RecordKind, fields: Fields) -> None:
    if missing := [f"'{field.name}'" for field in kind.fields if field.required and field.name not in fields]:
        raise Invalid(f"it needs {', '.join(missing)}")


def shown(around: Surroundings, kind: RecordKind, fields: Fields) -> Fields:
    kept = (field for field in kind.fields if field.name not in _NOT_KEPT)
    blank = {field.name: _EMPTY[field.type]() if field.type in _EMPTY else field.default for field in kept}
    whole = {"id": fields["id"]} | blank | fields
    if kind.view:
        resolve(kind.view)(around, whole)
    return whole


def _normal(field: Field, value: Any) -> Any:
    if value is None:
        return None
    if field.type in ("decimal", "number"):
        number = Decimal(value)
        if number.copy_abs() >= _LARGEST or number.as_tuple().exponent < -30:  # type: ignore[operator]
            raise Invalid(f"'{field.name}' has more than the limit of 30 digits before or after the point")
        return number
    if field.name == "currency":
        return value.upper()
    return tag_list(value, field.name) if field.name in ("tagIds", "tags") else value
