"""How a value is written in a cell, and read back."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

from ensue.core.errors import Invalid
from ensue.language.jsoncodec import JsonError, dumps, loads

# Read with another separator, a cell starts after each semicolon, tab or line break.
_FORMULA = r"(?=['\"\s]*+[=+\-@\uff1d\uff0b\uff0d\uff20])"
_NEEDS_GUARD = re.compile(rf"(?:^|(?<=[;\t\r\n])){_FORMULA}|^(?=[\t\r\n])")
_GUARD = re.compile(rf"(?:^|(?<=[;\t\r\n]))'{_FORMULA}|^'(?=[\t\r\n])")
_SEPARATOR = re.compile(r"[,;|\n]")
_WRAPPED_ADDRESS = re.compile(r"[^<>@]*<([^<>]+)>|mailto:(.+)", re.IGNORECASE)
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u202a\u202c\u202d\u2060\ufeff"))
_DASHES = dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2212"), "-")


def guarded(text: str) -> str:
    """With an apostrophe before whatever a spreadsheet would run as a formula."""
    return _NEEDS_GUARD.sub("'", text)


def unguarded(text: str) -> str:
    return _GUARD.sub("", text) if "'" in text else text


def csv_text(rows: Iterable[Sequence[str]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(guarded, row) for row in rows)
    return text.getvalue()


def write_list(names: list[str]) -> str:
    is_plain = not any(_SEPARATOR.search(name) or name[0] in '["' for name in names)
    return ", ".join(names) if names and is_plain else dumps(names)


def read_list(text: str) -> list[str]:
    if text == "[]" or text.startswith('["'):
        names: list[str] = read_json(text)
        return names
    names = [name.strip() for name in _SEPARATOR.split(text)]
    return [name.strip('"') if name[0] == '"' else name for name in names if name]


def read_address(text: str) -> str:
    """Without what comes along when it is copied from a mail program or a web page."""
    text = text if text.isascii() else text.translate(_INVISIBLE)
    wrapped = _WRAPPED_ADDRESS.fullmatch(text)
    return wrapped[1] or wrapped[2] if wrapped else text


def read_phone(text: str) -> str:
    return text if text.isascii() else text.translate(_INVISIBLE | _DASHES)


def read_json(text: str) -> Any:
    try:
        return loads(text, max_depth=62)  # it ends up two levels inside a contact
    except JsonError as error:
        raise Invalid(f"This is not valid JSON: {error}") from error
