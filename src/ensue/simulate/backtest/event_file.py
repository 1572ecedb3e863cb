"""Reading a JSON Lines file of events, each as the API takes it plus a time."""

from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

from ensue.catalog.declarations import Catalog
from ensue.core.errors import Invalid, Refused
from ensue.core.events import MAX_EVENT_BYTES, NewEvent, parse_event
from ensue.language.instants import parse_local_time
from ensue.language.jsoncodec import JsonError, loads

_TIME_FIELDS = ("at", "time", "timestamp", "occurred_at", "received_at", "created_at")
_PROBLEMS_SHOWN = 20
_EARLIEST_S, _LATEST_S = 10**8, 10**10  # 1973 and 2286: a number beyond that counts milliseconds


def read_events(file: Path, workspace_id: int, catalog: Catalog, zone: str) -> Iterator[tuple[int, NewEvent]]:
    """In the file's order. At its end, raises `Invalid` if any line was bad."""
    problems, count = list[str](), 0
    is_empty = True
    for number, line in enumerate(_lines(file), 1):
        if line and line.strip(" \t\n[") == "{":
            raise Invalid(f"The event on line {number} takes several lines. The file must have one event a line.")
        try:
            if line is None:
                raise Invalid("The event is larger than the limit of 1 MB. The file must have one event a line.")
            if text := line.strip().lstrip("\ufeff[").rstrip(",]").strip():  # also a list with one event a line
                is_empty, given = False, loads(text.encode())
                if not isinstance(given, dict):
                    raise Invalid("Each line must be one event, as a JSON object.")
                yield _take_time(given, zone), parse_event(given, workspace_id, catalog, is_sample=True)
        except (Refused, JsonError, ValueError) as error:
            count += 1
            why = "This is not UTF-8. Save the file as UTF-8." if isinstance(error, UnicodeError) else error
            problems += [f"line {number}: {why}"] * (count <= _PROBLEMS_SHOWN)
    if count:
        more = [f"and {count - len(problems):,} more"] * (count > len(problems))
        raise Invalid("\n".join(["The file of events is not valid:", *problems, *more]))
    if is_empty:
        raise Invalid("The file of events is empty.")


def _lines(file: Path) -> Iterator[str | None]:
    """None stands for a line that is too long."""
    with file.open(encoding="utf-8-sig", errors="surrogateescape") as text:
        while line := text.readline(MAX_EVENT_BYTES):
            is_cut = len(line) == MAX_EVENT_BYTES and not line.endswith("\n")
            yield None if is_cut else line
            while is_cut and line and not line.endswith("\n"):
                line = text.readline(MAX_EVENT_BYTES)


def _take_time(given: dict[str, Any], zone: str) -> int:
    times = [value for name in _TIME_FIELDS if (value := given.pop(name, None)) is not None]
    if not times:
        raise Invalid('The event has no time. Add one such as "at": "2027-03-01T09:00:00Z".')
    value = times[0]
    if isinstance(value, str):
        if not (value.isdecimal() and len(value) > 8):
            return parse_local_time(value, zone)
        value = int(value)
    if not isinstance(value, int | Decimal) or not _EARLIEST_S <= value < _LATEST_S * 1000:
        raise Invalid("The time must be such as 2027-03-01T09:00:00Z, or seconds or milliseconds since 1970.")
    return int(value * 1000 if value < _LATEST_S else value)
