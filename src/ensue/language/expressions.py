"""Expressions: expr-lang over exact numbers. docs/expressions.md is the manual."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from ensue.language.errors import ExpressionError, quote
from ensue.language.expr.access import Reference
from ensue.language.expr.compiler import Compiler
from ensue.language.expr.frame import Frame, Meter
from ensue.language.expr.parser import parse, too_deep
from ensue.language.values import adopt, plain

__all__ = ["Expression", "Reference", "compile_expression", "evaluate", "within_stack"]


@contextmanager
def within_stack() -> Iterator[None]:
    """The depth limits fit Python's stack, unless the caller has already used most of it."""
    try:
        yield
    except RecursionError:
        raise too_deep() from None


class Expression:
    """A compiled expression. It holds no state, so runs and threads can share it. Results are plain JSON values."""

    __slots__ = ("_claimed_names", "_code", "references", "source")

    def __init__(self, source: str) -> None:
        compiler = Compiler(source)
        with within_stack():
            self._code = compiler.compile(parse(source))
        self._claimed_names = compiler.claimed_names
        self.source = source
        self.references: tuple[Reference, ...] = tuple(compiler.references)

    def __repr__(self) -> str:
        return f"Expression({self.source!r})"

    def evaluate(self, data: Mapping[str, Any], now: int) -> Any:
        """An absent path is nil."""
        return self._run(Frame(data, now))

    def require(self, data: Mapping[str, Any], now: int) -> Any:
        """An absent path raises AbsentError, unless the expression provides for it."""
        return self._run(Frame(data, now, strict=True))

    def refuse_shadowing(self, data: Mapping[str, Any]) -> None:
        """expr's rule that a field hides the function of the same name. The engine does not apply it."""
        for name, at in self._claimed_names.items():
            if name in data:
                cause = f"'{name}' is a field of the data, so it is not also a function or a variable"
                raise ExpressionError(f"{cause}; ::{name}() calls the function").locate(self.source, at)

    def _run(self, frame: Frame) -> Any:
        try:
            value = self._code(frame)
            return value if type(value) is bool else plain(value, Meter())
        except RecursionError:
            raise too_deep() from None


def compile_expression(source: str) -> Expression:
    if not isinstance(source, str):
        raise ExpressionError(f"an expression is text, not {quote(source)}")
    return _compile_cached(str(source))


_compile_cached = lru_cache(maxsize=256)(Expression)


def evaluate(expression: str, data: Mapping[str, Any] | None = None, *, now: int = 0) -> Any:
    """Evaluate once, over ordinary Python data. `ensue.evaluate` is this with the real clock."""
    if not isinstance(data, Mapping | None):
        raise ExpressionError(f"the data must be a mapping, not {quote(data)}")
    compiled = compile_expression(expression)
    exact_data = _ExactView({} if data is None else data)
    compiled.refuse_shadowing(exact_data)
    return compiled.evaluate(exact_data, now)


class _ExactView(Mapping[str, Any]):
    """Python data as JSON values, converted only when read."""

    def __init__(self, source: Mapping[str, Any]) -> None:
        self._source = source
        self._converted: dict[str, Any] = {}

    def __getitem__(self, key: str) -> Any:
        if key not in self._converted:
            value = self._source[key]
            is_lazy = isinstance(value, Mapping) and not isinstance(value, dict)
            self._converted[key] = _ExactView(value) if is_lazy else adopt(value)
        return self._converted[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._source)

    def __len__(self) -> int:
        return len(self._source)
