"""Templates: JSON values whose strings may hold `{{ references }}` and, in messages, `{{{MERGE|tags}}}`."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

from ensue.language.errors import AbsentError, ExpressionError
from ensue.language.escaping import ESCAPERS, Escape, Landing
from ensue.language.expr.access import Reference
from ensue.language.expr.compiler import Compiler
from ensue.language.expr.frame import Code, Frame, Meter
from ensue.language.expr.kinds import deeper
from ensue.language.expr.parser import parse_reference, too_deep
from ensue.language.expressions import within_stack
from ensue.language.values import adopt, plain, to_text

__all__ = ["Escape", "MergeText", "Template", "compile_template"]

_MERGE_TAG = re.compile(r"\{\{\{([^{}|]++)(?:\|([^{}]*+))?\}\}\}")
# Elsewhere a lone reference is the whole URL, query or file, which escaping would destroy.
_ESCAPED_WHEN_LONE = ("html", "header", "slack")

# The meter pays for output, apart from the frame's budget for work.
_Render = Callable[[Frame, Meter], Any]


class _Tag(NamedTuple):
    written: str
    key: str
    fallback: str | None
    escaper: Callable[[str], str]


class _Value(NamedTuple):
    code: Code
    escaper: Callable[[str], str]


class MergeText(str):
    """Rendered text whose merge tags wait for a recipient. As a str it shows them unfilled."""

    _parts: Sequence[str | _Tag] = ()

    @classmethod
    def of(cls, parts: Sequence[str | _Tag]) -> Self:
        text = cls("".join(part.written if isinstance(part, _Tag) else part for part in parts))
        text._parts = parts
        return text

    @property
    def tags(self) -> tuple[str, ...]:
        """The keys that `fill` will look up."""
        return tuple(dict.fromkeys(part.key for part in self._parts if isinstance(part, _Tag)))

    @property
    def required_tags(self) -> set[str]:
        """The keys that have no fallback."""
        return {part.key for part in self._parts if isinstance(part, _Tag) and part.fallback is None}

    def fill(self, lookup: Callable[[str], Any]) -> str:
        """`lookup` gives a key's value, or raises KeyError."""
        output = Meter()
        texts = []
        for part in self._parts or [str(self)]:
            if not isinstance(part, _Tag):
                texts.append(part)
                continue
            try:
                value = lookup(part.key)
            except KeyError:
                if part.fallback is None:
                    raise AbsentError(part.key, f"give it a fallback, as in {{{{{{{part.key}|text}}}}}}") from None
                value = None
            is_blank = value is None or value == ""
            texts.append(part.fallback or "" if is_blank else _embed(value, part.escaper, output))
        return "".join(texts)


class Template:
    __slots__ = ("_render", "is_constant", "is_lone", "references")

    def __init__(self, value: Any, escape: Escape, merge_tags: bool, *, in_condition: bool = False) -> None:
        builder = _Builder(escape, merge_tags, in_condition)
        with within_stack():
            self._render = builder.build(value, 0)
        self.references: tuple[Reference, ...] = tuple(builder.references)
        self.is_constant: bool = builder.is_constant
        self.is_lone: bool = builder.is_lone

    def render(self, data: Mapping[str, Any], now: int) -> Any:
        """Plain JSON values. An absent path raises AbsentError, unless its reference provides for that."""
        return self.render_in(Frame(data, now, strict=True))

    def render_in(self, frame: Frame) -> Any:
        try:
            return self._render(frame, Meter())
        except RecursionError:
            raise too_deep() from None


def compile_template(value: Any, *, escape: Escape = "text", merge_tags: bool = False) -> Template:
    return Template(value, escape, merge_tags)


def literal_template(value: Any) -> Template:
    """A template that gives this value as it is, braces and all."""
    template = Template(None, "text", merge_tags=False)
    template._render = lambda frame, output: value
    return template


def _embed(value: Any, escaper: Callable[[str], str], output: Meter) -> str:
    text = to_text(value, output)
    output.build_text(len(text))
    return escaper(text)


class _Builder:
    def __init__(self, escape: Escape, merge_tags: bool, in_condition: bool) -> None:
        self.references: dict[Reference, None] = {}
        self.is_constant = True
        self.is_lone = False
        self._escape = escape
        self._merge_tags = merge_tags
        self._in_condition = in_condition

    def build(self, value: Any, depth: int) -> _Render:
        if isinstance(value, str):
            return self._string(str(value), depth)
        if isinstance(value, Mapping):
            fields = [(to_text(key), self.build(item, deeper(depth))) for key, item in value.items()]
            return lambda frame, output: {key: render(frame, output) for key, render in fields}
        if isinstance(value, list | tuple):
            items = [self.build(item, deeper(depth)) for item in value]
            return lambda frame, output: [render(frame, output) for render in items]
        constant = adopt(value)
        return lambda frame, output: constant

    def _string(self, text: str, depth: int) -> _Render:
        parts = list(self._split(text))
        merge_tags = self._merge_tags
        if all(isinstance(part, str) for part in parts):
            constant = MergeText.of([self._literal(text)]) if merge_tags else self._literal(text)
            return lambda frame, output: constant
        self.is_constant = False
        if len(parts) == 1 and isinstance(parts[0], _Value):
            self.is_lone = depth == 0
            return self._lone(parts[0].code)

        def render(frame: Frame, output: Meter) -> str:
            rendered: list[Any] = [
                _embed(part.code(frame), part.escaper, output) if isinstance(part, _Value) else part for part in parts
            ]
            return MergeText.of(rendered) if merge_tags else "".join(rendered)

        return render

    def _lone(self, code: Code) -> _Render:
        escape, merge_tags = self._escape, self._merge_tags

        def render(frame: Frame, output: Meter) -> Any:
            value = plain(code(frame), output)
            if not isinstance(value, str):
                return value
            text = ESCAPERS[escape](value) if escape in _ESCAPED_WHEN_LONE else value
            return MergeText.of([text]) if merge_tags else text

        return render

    def _literal(self, text: str) -> str:
        """The author's own text is never escaped, but no header can hold a line break."""
        return ESCAPERS["header"](text) if self._escape == "header" else text

    def _split(self, text: str) -> Iterator[str | _Tag | _Value]:
        compiler = Compiler(text, in_condition=self._in_condition)
        landing, position = Landing(self._escape), 0
        while (start := text.find("{{", position)) >= 0:
            if start > position:
                landing.passed(text[position:start])
                yield self._literal(text[position:start])
            if text.startswith("{{{", start):
                tag = self._tag(text, start, landing)
                position = start + len(tag.written)
                yield tag
            else:
                node, position = parse_reference(text, start)
                yield _Value(compiler.compile(node), landing.escaper())
        if position < len(text):
            yield self._literal(text[position:])
        self.references |= compiler.references

    def _tag(self, text: str, start: int, landing: Landing) -> _Tag:
        found = _MERGE_TAG.match(text, start)
        if not self._merge_tags:
            cause = (
                "a merge tag such as {{{KEY}}} only works in a message; a reference has two braces: {{contact.email}}"
            )
        elif found is None or not found[1].strip():
            cause = "a merge tag is written {{{KEY}}} or {{{KEY|fallback}}}"
        else:
            return _Tag(found[0], found[1].strip(), found[2] and self._literal(found[2].strip()), landing.escaper())
        raise ExpressionError(cause).locate(text, start)
