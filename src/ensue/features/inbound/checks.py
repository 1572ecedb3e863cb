"""Checks on the settings of triggers. Each raises ValueError."""

import re
from typing import Any
from urllib.parse import urlsplit

from ensue.catalog.fields import Field, problems
from ensue.definition.places import Place
from ensue.definition.source import Source
from ensue.definition.subroutines import read_inputs
from ensue.language.durations import parse_duration

IDEMPOTENCY_KEY = "idempotency_key"  # an argument of every tool

_LONGEST_WAIT_MS = 300_000
_SHORTEST_INTERVAL_MS = 10_000
_PAGING_NEEDS = {"next_url": {"path"}, "link_header": set(), "cursor": {"path", "parameter"}, "page": {"parameter"}}


def milliseconds(duration: Any) -> int:
    return parse_duration(duration).after(0, "UTC")


def not_blank(text: str) -> None:
    if not text.strip():
        raise ValueError("it is empty")


def dot_path(path: str) -> None:
    if not all(path.split(".")) or "{{" in path:
        raise ValueError("a path is names joined by dots, such as data.id")


def header_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+", name):
        raise ValueError(f"{name[:60]!r} is not the name of a header")


def headers(given: dict[str, Any]) -> None:
    for name, value in given.items():
        header_name(name)
        if value is None or isinstance(value, dict | list) or "{{" in str(value):
            raise ValueError(f"the header '{name}' must be fixed text")


def http_url(url: str) -> None:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("a URL begins with https:// or http:// and a host")
    if "{{" in url:
        raise ValueError("it is fixed text, as there is no run to read from; 'cursor' adds a value that changes")


def intake(settings: dict[str, Any]) -> None:
    for name, needed in (
        ("signature_header", "connection"),
        ("signature_encoding", "signature_header"),
        ("signature_prefix", "signature_header"),
    ):
        if settings[name] and not settings[needed]:
            raise ValueError(f"'{name}' needs '{needed}'")
    if settings["id_header"] and settings["id_path"]:
        raise ValueError("give 'id_header' or 'id_path', not both")


def timeout(settings: dict[str, Any]) -> None:
    if milliseconds(settings["timeout"]) > _LONGEST_WAIT_MS:
        raise ValueError("'timeout' is longer than the limit of 5 minutes")


def web_service(settings: dict[str, Any]) -> None:
    intake(settings)
    timeout(settings)


def inputs(declared: dict[str, Any]) -> tuple[Field, ...]:
    """A tool's inputs, which are declared as a subroutine's are."""
    place = Place(Source(declared), [])
    fields = read_inputs(place) or ()
    if place.problems:
        raise ValueError("; ".join(problem.message for problem in place.problems))
    for name in declared:
        if name == IDEMPOTENCY_KEY or not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
            raise ValueError(f"an input's name is up to 64 of A-Z, a-z, 0-9, '_' and '-', and not {IDEMPOTENCY_KEY}")
    return fields


def interval(every: Any) -> None:
    if milliseconds(every) < _SHORTEST_INTERVAL_MS:
        raise ValueError("it must be at least 10 seconds")


def paging(given: dict[str, Any]) -> None:
    _check_fields(
        given,
        Field("type", required=True, choices=tuple(_PAGING_NEEDS)),
        Field("path", check=dot_path),
        Field("parameter", check=not_blank),
        Field("first", "integer", minimum=0),
        Field("more", check=dot_path),
    )
    kind, named = given["type"], {name for name, value in given.items() if value is not None}
    if missing := _PAGING_NEEDS[kind] - named:
        raise ValueError(f"the type {kind} needs '{min(missing)}'")
    if unused := named - _PAGING_NEEDS[kind] - {"type", "more"} - ({"first"} if kind == "page" else set()):
        raise ValueError(f"the type {kind} takes no '{min(unused)}'")


def cursor(given: dict[str, Any]) -> None:
    _check_fields(
        given,
        Field("parameter", required=True, check=not_blank),
        Field("from_record", check=dot_path),
        Field("from_response", check=dot_path),
        Field("start", "any"),
    )
    if given.get("from_record") and given.get("from_response"):
        raise ValueError("give 'from_record' or 'from_response', not both")
    if isinstance(given.get("start"), dict | list | bool):
        raise ValueError("'start' must be text or a number")


def _check_fields(given: dict[str, Any], *fields: Field) -> None:
    if found := problems(fields, given, closed=True):
        raise ValueError("; ".join(found))
