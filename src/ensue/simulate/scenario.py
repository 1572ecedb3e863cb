"""Reading a scenario file."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ensue.assembly.features import CATALOG
from ensue.catalog.fields import Field, problems
from ensue.definition.problems import InvalidDocument, Problem
from ensue.definition.source import MAX_DOCUMENT_BYTES, Source, read_source
from ensue.language.errors import suggest
from ensue.language.instants import check_zone, parse_instant

_FIELDS = (
    Field("name"),
    Field("description"),
    Field("automations", "array", required=True),
    Field("start", required=True, check=parse_instant),
    Field("timezone", check=check_zone),
    Field("phone_country"),
    Field("contacts", "array"),
    Field("records", "array"),
    Field("connections", "object"),
    Field("responses", "object"),
    Field("timeline", "array"),
    Field("expect", "object"),
    *(Field(f"{name}s", "array") for name in CATALOG.scenario_items),
)
_EXPECTABLE = tuple(Field(name, "array") for name in ("effects", "runs", "decisions"))


def read_file(path: Path) -> Source:
    try:
        with path.open("rb") as file:
            return read_source(file.read(MAX_DOCUMENT_BYTES + 1), str(path))
    except OSError as error:
        raise InvalidDocument([Problem(f"cannot be read: {error.strerror}", str(path))]) from error


def problem_at(source: Source, message: str) -> InvalidDocument:
    return InvalidDocument([Problem(message, source.file, source.line())])


def parts(source: Source) -> list[Source]:
    return [source.at(number) for number in range(len(source.value or ()))]


def check_fields(source: Source, fields: tuple[Field, ...], what: str) -> None:
    if not isinstance(source.value, dict):
        raise problem_at(source, f"{what} must be an object")
    found = [
        Problem(message, source.file, source.line(message.split("'")[1]))
        for message in problems(fields, source.value, closed=True)
    ]
    if found:
        raise InvalidDocument(found)


def read_scenario(path: Path) -> Source:
    return checked_scenario(read_file(path))


def checked_scenario(scenario: Source) -> Source:
    check_fields(scenario, _FIELDS, "a scenario")
    if scenario.at("expect").value is not None:
        check_fields(scenario.at("expect"), _EXPECTABLE, "'expect'")
    return scenario


def timeline_item(item: Source, kinds: Iterable[str]) -> tuple[str, Source]:
    known = list(kinds)
    value: Any = item.value
    if not isinstance(value, dict) or len(value) != 1:
        raise problem_at(item, f"a timeline item has exactly one of: {', '.join(known)}")
    [kind] = value
    if kind not in known:
        raise problem_at(item, f"'{kind}' is not a timeline item ({', '.join(known)}).{suggest(kind, known)}")
    return kind, item.at(kind)
