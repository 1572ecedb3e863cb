"""How a function is declared."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ensue.language.errors import ExpressionError

MANY = 10_000


class Function(NamedTuple):
    # Takes the frame and then the arguments; a predicate function takes its loop in place of the first three.
    run: Callable[..., Any]
    fewest: int = 1
    most: int = 1
    # The fixed cost of a call. A cost that grows with the arguments is spent by `run`.
    weight: int = 3
    pointers: tuple[str, ...] = ("#",)
    is_test: bool = False

    def check_count(self, name: str, count: int) -> None:
        if not self.fewest <= count <= self.most:
            wanted = str(self.fewest)
            if self.most != self.fewest:
                wanted += " or more" if self.most == MANY else f" to {self.most}"
            raise ExpressionError(f"{name}() takes {wanted} argument{'s' * (wanted != '1')}, got {count}")
