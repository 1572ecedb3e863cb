"""Ensue: a self-hosted automation engine. The public names load on first use, so importing this costs nothing."""

import time
from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ensue.client import Client, ClientError
    from ensue.language.errors import ExpressionError
    from ensue.language.schedules import occurrences

__all__ = ["Client", "ClientError", "ExpressionError", "evaluate", "occurrences"]

_HOMES = {
    "Client": "ensue.client",
    "ClientError": "ensue.client",
    "ExpressionError": "ensue.language.errors",
    "occurrences": "ensue.language.schedules",
}


def evaluate(expression: str, data: Mapping[str, Any] | None = None, *, now: int | None = None) -> Any:
    """The value of an expression over `data`. `now` is in milliseconds since the epoch; the default is the clock."""
    from ensue.language import expressions

    return expressions.evaluate(expression, data, now=time.time_ns() // 1_000_000 if now is None else now)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
