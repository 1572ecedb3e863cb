"""The operations of `transform_text`. Each raises ValueError for what it cannot do."""

import base64
import hashlib
import re
import unicodedata
from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any
from urllib.parse import quote, unquote_plus

from ensue.features.data.html_text import strip_html

Options = Mapping[str, Any]
Operation = Callable[[str, Options], dict[str, Any]]

MAX_TEXT = 262_144
MAX_RESULT = 1_048_576
_MAX_PATTERN = 1000
_MAX_MATCHES = 10_000
_SEARCH_BUDGET = 200_000_000  # each search is linear, but may read all the rest of the text
_GROUP = re.compile(r"\$(\$|[0-9]{1,2}|\{\w{1,100}\})", re.ASCII)
_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)*")
_LATIN_ACCENT = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
_PLAIN_LETTERS = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "'": "", "’": ""})


@lru_cache(maxsize=128)
def compile_pattern(pattern: str) -> Any:
    import re2  # type: ignore[import-untyped]

    if len(pattern) > _MAX_PATTERN:
        raise ValueError(f"the pattern is longer than the limit of {_MAX_PATTERN:,} characters")
    options = re2.Options()
    options.log_errors, options.max_mem = False, 1 << 20
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        raise ValueError(f"RE2 cannot read the pattern ({cause[:100]})") from None


def check_size(size: int) -> None:
    if size > MAX_RESULT:
        raise ValueError(f"the result is longer than the limit of {MAX_RESULT:,} characters")


def _needed(options: Options, name: str) -> Any:
    if options.get(name) in (None, ""):
        raise ValueError(f"it needs '{name}'")
    return options[name]


def _replace(text: str, options: Options) -> str:
    find, replacement = _needed(options, "find"), options.get("replacement") or ""
    check_size(len(text) + text.count(find) * (len(replacement) - len(find)))
    return text.replace(find, replacement)


def _split(text: str, options: Options) -> list[str]:
    return text.split(options.get("separator") or None) if text else []


def _truncate(text: str, options: Options) -> str:
    length = _needed(options, "length")
    ending = (options.get("ending") or "")[:length]
    return text if len(text) <= length else text[: length - len(ending)] + ending


def _padding(text: str, options: Options) -> str:
    length, fill = _needed(options, "length"), options.get("fill") or " "
    check_size(length)
    if len(fill) != 1:
        raise ValueError("'fill' must be one character")
    return str(fill * (length - len(text)))


def _slugify(text: str, options: Options) -> str:
    """Latin letters lose their accents, and other scripts are kept."""
    bare = _LATIN_ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_PLAIN_LETTERS)
    kept = (each if unicodedata.category(each)[0] in "LMN" else " " for each in unicodedata.normalize("NFC", bare))
    words, separator = "".join(kept).split(), options.get("separator")
    check_size(len(words) * len(separator or ""))
    return ("-" if separator is None else separator).join(words)


def _matches(text: str, pattern: Any) -> list[Any]:
    most = min(_MAX_MATCHES, _SEARCH_BUDGET // (len(text) + 1))
    found = list(islice(pattern.finditer(text), most + 1))
    if len(found) > most:
        raise ValueError(f"the pattern matches more often than the limit of {most:,} times for a text this long")
    return found


def _regex_extract(text: str, options: Options) -> dict[str, Any]:
    pattern = compile_pattern(_needed(options, "pattern"))
    found = _matches(text, pattern)
    results = [match.group(min(1, pattern.groups)) for match in found]
    groups = {str(n): found[0].group(n) for n in range(pattern.groups + 1)} | found[0].groupdict() if found else {}
    check_size(sum(len(group or "") for group in groups.values()))
    return {"result": next(iter(results), None), "matches": results, "groups": groups}


def _regex_replace(text: str, options: Options) -> str:
    pattern = compile_pattern(_needed(options, "pattern"))
    pieces = _GROUP.split(options.get("replacement") or "")
    template = [_group_number(pattern, piece) if index % 2 else piece for index, piece in enumerate(pieces)]
    parts, size, position = [], 0, 0
    for match in _matches(text, pattern):
        parts.append(text[position : match.start()])
        for piece in template:
            parts.append(piece if isinstance(piece, str) else match.group(piece) or "")
            size += len(parts[-1]) or 1
            check_size(size)
        position = match.end()
    return "".join(parts) + text[position:]


def _group_number(pattern: Any, reference: str) -> int | str:
    if reference == "$":
        return "$"
    name = reference.strip("{}")
    number: int | None = int(name) if name.isdigit() else pattern.groupindex.get(name)
    if number is None or number > pattern.groups:
        raise ValueError(f"the pattern has no group {name}; write $$ for a dollar sign")
    return number


def _base64_decode(text: str, _: Options) -> str:
    digits = "".join(text.split()).rstrip("=")
    try:
        raw = base64.b64decode(digits + "=" * (-len(digits) % 4), altchars=b"-_", validate=True)
    except ValueError:
        raise ValueError("the text is not base64") from None
    return raw.decode()


def _result(operation: Callable[[str, Options], Any]) -> Operation:
    return lambda text, options: {"result": operation(text, options)}


OPERATIONS: dict[str, Operation] = {
    "upper": _result(lambda text, _: text.upper()),
    "lower": _result(lambda text, _: text.lower()),
    "title": _result(lambda text, _: _WORD.sub(lambda word: word[0].capitalize(), text)),
    "capitalize": _result(lambda text, _: text[:1].title() + text[1:]),
    "trim": _result(lambda text, _: text.strip()),
    "replace": _result(_replace),
    "split": _result(_split),
    "truncate": _result(_truncate),
    "pad_start": _result(lambda text, options: _padding(text, options) + text),
    "pad_end": _result(lambda text, options: text + _padding(text, options)),
    "slugify": _result(_slugify),
    "regex_extract": _regex_extract,
    "regex_replace": _result(_regex_replace),
    "strip_html": _result(lambda text, _: strip_html(text)),
    "url_encode": _result(lambda text, _: quote(text, safe="")),
    "url_decode": _result(lambda text, _: unquote_plus(text, errors="strict")),
    "base64_encode": _result(lambda text, _: base64.b64encode(text.encode()).decode()),
    "base64_decode": _result(_base64_decode),
    "hash": _result(lambda text, options: hashlib.new(options.get("algorithm") or "sha256", text.encode()).hexdigest()),
}
