"""Checking a batch of contacts. It needs no transaction, so it can be kept off the writer thread."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any
from zoneinfo import available_timezones

from msgspec import Struct

from ensue.catalog.fields import describe
from ensue.core import subjects
from ensue.core.errors import Invalid
from ensue.core.identifiers import email_address, identifier, tag_list
from ensue.features.audience.transfer.results import Rejection
from ensue.language.errors import suggest

_FIELDS = {field.name: field for field in subjects.CONTACT_FIELDS if field.name != "billing"}
_PLAIN_ADDRESS = re.compile(r"([a-z0-9_+-]+(?:\.[a-z0-9_+-]+)*)@[a-z0-9.-]+", re.IGNORECASE | re.ASCII)
_SHORT_ADDRESS = 64  # within every limit on an address's length


class CheckedRow(Struct):
    index: int
    changes: dict[str, Any]
    segments: list[str]
    id: str | None = None
    is_rejected: bool = False  # only its opt-out is left


class Batch(Struct):
    rows: list[CheckedRow] = []
    rejected: list[Rejection] = []


def check(rows: Sequence[Any]) -> Batch:
    batch = Batch()
    for index, row in enumerate(rows):
        changes, rejection = _check_row(index, row)
        if rejection is None:
            segments, contact_id = changes.pop("segments", []), changes.pop("id", None)
            batch.rows.append(CheckedRow(index, changes, segments, contact_id))
            continue
        batch.rejected.append(rejection)
        if opt_out := opt_out_of(changes):
            batch.rows.append(CheckedRow(index, opt_out, [], is_rejected=True))
    return batch


def opt_out_of(changes: dict[str, Any]) -> dict[str, Any] | None:
    """What must be stored even of a row that is rejected."""
    handle = next((name for name in ("email", "phone") if name in changes), None)
    return {handle: changes[handle], "unsubscribed": True} if handle and changes.get("unsubscribed") else None


def _check_row(index: int, row: Any) -> tuple[dict[str, Any], Rejection | None]:
    if not isinstance(row, dict):
        return {}, Rejection(index, None, f"A contact must be an object, not {describe(row)}.")
    changes, rejection = {}, None
    for name, value in row.items():
        if value is not None:
            try:
                changes[name] = _CHECKS[name](value) if name in _CHECKS else _field(name, value)
            except Invalid as error:
                rejection = rejection or Rejection(index, name, str(error))
    if rejection is None and "email" not in changes and "phone" not in changes:
        rejection = Rejection(index, None, "A contact needs an email or a phone.")
    return changes, rejection


def _field(name: str, value: Any) -> Any:
    if name not in _FIELDS:
        raise Invalid(f"A contact has no field {describe(name)}.{suggest(name[:100], _FIELDS)}")
    return subjects.checked("contact", (_FIELDS[name],), {name: value})[name]


def _email(value: Any) -> str:
    """Nearly all that it costs to validate an address goes on its domain, and a list has few of those."""
    if isinstance(value, str) and len(value) <= _SHORT_ADDRESS and (plain := _PLAIN_ADDRESS.fullmatch(value)):
        with suppress(Invalid):
            return plain[1].lower() + _at_domain(value[plain.end(1) :])
    return email_address(value)


@lru_cache(maxsize=20_000)
def _at_domain(text: str) -> str:
    return email_address("a" + text)[1:]


def _timezone(value: Any) -> Any:
    if not isinstance(value, str):
        return _field("timezone", value)
    name, problem = _zone_named(value[:100])
    if problem:
        raise Invalid(f"'timezone' {problem}")
    return name


@lru_cache(maxsize=2000)  # finding the nearest spelling is slow, and a column repeats its mistakes
def _zone_named(text: str) -> tuple[str, str | None]:
    name = _zones().get(text.lower(), text)
    return name, _FIELDS["timezone"].problem(name)


@cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


def _segments(value: Any) -> list[str]:
    if not isinstance(value, list):
        raise Invalid(f"'segments' must be a list of names, not {describe(value)}.")
    return tag_list([identifier(name, "segments") for name in value], "segments")


_CHECKS: dict[str, Callable[[Any], Any]] = {"email": _email, "timezone": _timezone, "segments": _segments}
