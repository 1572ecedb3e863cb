"""A JSON or YAML text read to plain, exact JSON values that remember their lines."""

import re
from dataclasses import dataclass, field
from typing import Any

from ensue.definition.json_reader import read_json, split_refusal
from ensue.definition.positions import MAX_DOCUMENT_BYTES, Position, Unreadable
from ensue.definition.problems import InvalidDocument, Problem
from ensue.language.jsoncodec import dumps, exact, loads

__all__ = ["MAX_DOCUMENT_BYTES", "Source", "read_source"]

_STARTS_LIKE_JSON = re.compile(r'[\s\[]*\{\s*["}]')


@dataclass(frozen=True, slots=True)
class Source:
    value: Any
    file: str | None = None
    position: Position | None = field(default=None, repr=False, compare=False)

    @classmethod
    def of(cls, value: Any, file: str | None = None) -> "Source":
        """Wrap a value that is already parsed. It has no lines."""
        try:
            return cls(loads(dumps(exact(value))), file)  # the round trip applies the codec's limits
        except ValueError as error:
            raise InvalidDocument([Problem(split_refusal(error)[0], file)]) from None

    def line(self, *path: str | int) -> int | None:
        """The line of a part. For one that is missing, the line of the nearest part around it."""
        position = self.at(*path).position
        return position.line if position else None

    def at(self, *path: str | int) -> "Source":
        """A nested part, with the same file and lines. One that is missing has the value None."""
        value, position = self.value, self.position
        for name in path:
            if isinstance(value, list) and isinstance(name, int):
                value = value[name] if 0 <= name < len(value) else None
            else:
                value = value.get(name) if isinstance(value, dict) else None
            position = position and position.parts.get(name, Position(position.line))
        return Source(value, self.file, position)


def read_source(data: bytes | str, file: str | None = None) -> Source:
    """Read one JSON or YAML document, or raise `InvalidDocument`."""
    try:
        value, position = _read(_text(data), (file or "").lower())
    except Unreadable as error:
        raise InvalidDocument([Problem(error.message, file, error.line)]) from None
    return Source(value, file, position)


def _text(data: bytes | str) -> str:
    if isinstance(data, str):
        data = data[: MAX_DOCUMENT_BYTES + 1].encode("utf-8", "surrogatepass")
    if len(data) > MAX_DOCUMENT_BYTES:
        raise Unreadable("the document is larger than the limit of 2 MB", None)
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Unreadable("the document is not UTF-8 text; save it as UTF-8", line) from None
    return text.replace("\r\n", "\n")


def _read(text: str, file: str) -> tuple[Any, Position]:
    if file.endswith(".json") or _STARTS_LIKE_JSON.match(text):
        try:
            return read_json(text)
        except Unreadable:
            if not file.endswith((".yaml", ".yml")):
                raise
    from ensue.definition.yaml_reader import read_yaml  # PyYAML is slow to import

    return read_yaml(text)
