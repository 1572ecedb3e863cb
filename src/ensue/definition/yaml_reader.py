"""Reads YAML. Values are built from libyaml's events, so only JSON's types can come of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from yaml import CBaseLoader, MarkedYAMLError, events, parse
from yaml.reader import ReaderError

from ensue.definition.json_reader import split_refusal
from ensue.definition.positions import MAX_DOCUMENT_BYTES, QUOTE_REFERENCE, Position, Unreadable, duplicate_key
from ensue.language.jsoncodec import MAX_DEPTH, JsonError, loads

# Only what JSON would read as a number is one: 02134, +4420 and 0x1F would lose characters.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_STANDARD_TAG = "tag:yaml.org,2002:"
_QUOTED = re.compile(r""""[^"]*"|'[^']*'""")
_NO_BREAK_SPACE = re.compile(r"^[ -]*\xa0|:\xa0")  # as pasted from a web page, where YAML needs a space
_USE_A_SPACE = "YAML does not allow a no-break space (U+00A0) here; use an ordinary space"
_TOO_DEEP = f"the document is nested deeper than the limit of {MAX_DEPTH} levels"


@dataclass(slots=True)
class _Node:
    value: Any
    position: Position
    size: int = 1  # about the length of its text with aliases written out
    depth: int = 0


def read_yaml(text: str) -> tuple[Any, Position]:
    stream = _events(text)
    root: _Node | None = None
    for event in stream:
        if isinstance(event, events.DocumentStartEvent):
            if root:
                raise Unreadable("a file holds one document, and a second one starts here", _line(event))
            root = _Builder(stream).node(next(stream), 0)
    return (root.value, root.position) if root else (None, Position(1))


class _Builder:
    def __init__(self, stream: Iterator[Any]) -> None:
        self._stream = stream
        self._anchors: dict[str, _Node] = {}
        self._aliased = 0

    def node(self, event: Any, depth: int) -> _Node:
        """Build the value that an event begins, inside `depth` lists and objects."""
        if isinstance(event, events.AliasEvent):
            return self._alias(event, depth)
        if isinstance(event, events.ScalarEvent):
            node = _Node(_scalar(event), Position(_line(event)), len(event.value) + 1)
        elif depth >= MAX_DEPTH:
            raise Unreadable(_TOO_DEEP, _line(event))
        elif isinstance(event, events.SequenceStartEvent):
            node = self._list(event, depth + 1)
        else:
            node = self._object(event, depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _alias(self, event: Any, depth: int) -> _Node:
        node = self._anchors.get(event.anchor)
        if node is None:
            message = f"the alias *{event.anchor[:60]} has no finished anchor before it; if it is text, quote it"
            raise Unreadable(message, _line(event))
        self._aliased += node.size
        if self._aliased > MAX_DOCUMENT_BYTES:
            raise Unreadable("aliases expand the document past the limit of 2 MB", _line(event))
        if depth + node.depth > MAX_DEPTH:
            raise Unreadable(_TOO_DEEP, _line(event))
        return _Node(node.value, Position(_line(event), node.position.parts), node.size, node.depth)

    def _list(self, start: Any, depth: int) -> _Node:
        _check_tag(start, "seq")
        node = _Node([], Position(_line(start)), depth=1)
        while not isinstance(event := next(self._stream), events.SequenceEndEvent):
            item = self._part(node, event, depth)
            node.position.parts[len(node.value)] = item.position
            node.value.append(item.value)
        return node

    def _object(self, start: Any, depth: int) -> _Node:
        _check_tag(start, "map")
        node = _Node({}, Position(_line(start)), depth=1)
        merged: _Node | None = None
        while not isinstance(event := next(self._stream), events.MappingEndEvent):
            key = _key(event)
            node.size += len(key)
            entry = self._part(node, next(self._stream), depth)
            if key == "<<" and not event.style:
                if merged:
                    raise duplicate_key(key, _line(event), merged.position)
                merged = entry
            elif key in node.value:
                raise duplicate_key(key, _line(event), node.position.parts[key])
            else:
                node.value[key] = entry.value
                node.position.parts[key] = Position(_line(event), entry.position.parts)
        if merged:
            _merge(node, merged)
        return node

    def _part(self, parent: _Node, event: Any, depth: int) -> _Node:
        part = self.node(event, depth)
        parent.size += part.size
        parent.depth = max(parent.depth, part.depth + 1)
        return part


def _merge(node: _Node, merged: _Node) -> None:
    """Apply `<<`: an object's own keys win, then those of the earlier objects merged."""
    objects = [(merged.value, merged.position)]
    if isinstance(merged.value, list):
        objects = list(zip(merged.value, merged.position.parts.values(), strict=True))
    for value, position in objects:
        if not isinstance(value, dict):
            raise Unreadable("'<<' merges an object, or a list of objects", merged.position.line)
        for key, entry in value.items():
            node.value.setdefault(key, entry)
            node.position.parts.setdefault(key, position.parts[key])


def _key(event: Any) -> str:
    if isinstance(event, events.MappingStartEvent) and event.flow_style:
        raise Unreadable(QUOTE_REFERENCE, _line(event))  # YAML reads {{x}} as an object whose key is {x}
    if not isinstance(event, events.ScalarEvent):
        raise Unreadable("a key must be text", _line(event))
    _check_tag(event, "str")
    if "\xa0" in event.value and not event.style and _NO_BREAK_SPACE.search(event.value):
        raise Unreadable(_USE_A_SPACE, _line(event))
    return str(event.value)


def _scalar(event: Any) -> Any:
    _check_tag(event, "str", "int", "float", "bool", "null")
    text = event.value
    if event.tag == f"{_STANDARD_TAG}str" or (event.style and not event.tag):
        return text
    if not _NUMBER.fullmatch(text):
        return _WORDS.get(text, text)
    try:
        return loads(text)
    except JsonError as error:
        raise Unreadable(f"{split_refusal(error)[0]}; if it is text, quote it", _line(event)) from None


def _check_tag(event: Any, *allowed: str) -> None:
    if event.tag and event.tag.removeprefix(_STANDARD_TAG) not in allowed:
        tag = event.tag.replace(_STANDARD_TAG, "!!")[:60]
        raise Unreadable(f"the tag {tag!r} is not supported; text that begins with '!' must be in quotes", _line(event))


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _events(text: str) -> Iterator[Any]:
    event = None
    try:
        for event in parse(text, CBaseLoader):
            yield event
    except UnicodeDecodeError:
        raise Unreadable("not valid YAML: a tag's % escapes are not UTF-8", _line(event)) from None
    except MarkedYAMLError as error:
        raise _explain(text, error) from None
    except ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise Unreadable(f"not valid YAML: the character U+{error.character:04X} is not allowed", line) from None


def _explain(text: str, error: Any) -> Unreadable:
    mark = error.problem_mark or error.context_mark
    lines = text.split("\n")
    written = lines[min(mark.line, len(lines) - 1)]
    cause = str(error.problem or error.context)[:200]
    if cause == "exceeded maximum nesting depth":
        return Unreadable(_TOO_DEEP, mark.line + 1)
    if written[mark.column :].startswith("\t") or "\t" in written[: len(written) - len(written.lstrip())]:
        return Unreadable("YAML does not allow a tab here; use spaces", mark.line + 1)
    for number, line in enumerate(lines[: mark.line + 1][-2:], max(mark.line, 1)):  # YAML may notice it a line late
        if _NO_BREAK_SPACE.search(_QUOTED.sub("", line)):
            return Unreadable(_USE_A_SPACE, number)
    if "{{" in _QUOTED.sub("", written):
        return Unreadable(QUOTE_REFERENCE, mark.line + 1)
    if cause == "found invalid Unicode character escape code":
        cause = "an escape is out of range or half of a surrogate pair; write the character itself"
    elif cause == "mapping values are not allowed in this context":
        cause += "; check the indentation, and quote text that has ': ' in it"
    elif error.context and error.context_mark and error.context_mark.line != mark.line:
        cause += f", {error.context} that begins on line {error.context_mark.line + 1}"
    return Unreadable(f"not valid YAML: {cause}", mark.line + 1)
